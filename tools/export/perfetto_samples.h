/* SPDX-License-Identifier: GPL-2.0 */
/* Samples as Perfetto's own profiler writes them, from which the viewer draws flame graphs. */
#ifndef SPOOR_EXPORT_PERFETTO_SAMPLES_H
#define SPOOR_EXPORT_PERFETTO_SAMPLES_H

#include "tools/export/bytes.h"
#include "tools/stack/call_tree.h"

/* All zeroes is a valid start. Each table has the numbers of what has been written. */
struct sample_writer {
	struct call_tree stacks;
	struct table objects, functions;
	struct bytes packet;
};

void write_sample(struct sample_writer *writer, FILE *out, const struct event *event, int tid);

#endif
