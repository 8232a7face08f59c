/* SPDX-License-Identifier: GPL-2.0 */
/* Writes a recording from a dump as an ordinary trace, which states what it lacks. */
#ifndef SPOOR_RECOVER_TRACE_H
#define SPOOR_RECOVER_TRACE_H

#include "tools/recover/recording.h"

/**
 * recover_trace() - write the trace, and say what it holds
 * @recording: the recording
 * @dir: an empty directory
 * @path: its name
 *
 * Return: 0, 1 if the dump lacked a part of it, or a negative errno.
 */
int recover_trace(const struct dump_recording *recording, int dir, const char *path);

#endif
