/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SPOOR_DECODE_DECODERS_H
#define SPOOR_DECODE_DECODERS_H

#include "tools/decode/trace.h"

/* Reads the traces that spoor wrote, which are the parts that are marked so. */
extern const struct decoder native_decoder;
/*
 * Takes in what has been added to a growing part. The trace's event may give way to an earlier one,
 * and a trace that had ended may go on.
 */
void native_resume(struct trace *trace);
/* Reads any trace in CTF 1.8. */
extern const struct decoder babeltrace_decoder;

#endif
