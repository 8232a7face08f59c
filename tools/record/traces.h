/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SPOOR_RECORD_TRACES_H
#define SPOOR_RECORD_TRACES_H

#include "tools/record/attachments.h"
#include "tools/record/consumer.h"
#include "tools/record/kallsyms.h"
#include "tools/record/series.h"
#include "tools/record/snapshot_status.h"
#include "tools/record/state.h"
#include "tools/record/user_code.h"

/**
 * struct traces - all that a recording writes
 * @session: of the recording
 * @output: the directory or the pipe
 * @mover: the main thread's
 * @continuous: takes the channels that discard when they are full
 * @snapshots: takes the channels that overwrite
 * @consumers: drain @continuous, once it has begun
 * @max_consumers: how many threads they may have
 * @snapshots_name_files: readers may follow descriptors through the snapshots
 * @state: goes into each trace, unless --no-state was given
 * @symbols: the kernel's, which go into each trace too once they are needed
 * @code: what names the user stacks, if there are any
 * @attachments: the module's copies, for a trace from a memory dump
 * @attached_state: as it was last read only for those
 * @mappings_due: when the mappings may be attached again
 * @status: tells "spoor snapshot" of @snapshots
 */
struct traces {
	const struct session *session;
	struct trace_output *output;
	struct mover mover;
	struct series continuous;
	struct series snapshots;
	struct consumers *consumers;
	unsigned int max_consumers;
	bool snapshots_name_files;
	struct state_dump state;
	struct kallsyms symbols;
	struct user_code code;
	struct attachments attachments;
	struct state_dump attached_state;
	uint64_t mappings_due;
	struct snapshot_status *status;
};

void traces_init(struct traces *traces, const struct session *session,
		 const struct stream_set *streams, struct snapshot_status *status);
void traces_budget_files(struct traces *traces, uint64_t limit, unsigned int nr_cpus);
bool traces_open_output(struct traces *traces, int viewer);
void traces_close_output(struct traces *traces);

void traces_begin(struct traces *traces);
void traces_update_metadata(struct traces *traces);
void traces_attach_state(struct traces *traces);
void traces_sweep(struct traces *traces);
void traces_flush(struct traces *traces);
void traces_rotate(struct traces *traces);
void traces_snapshot(struct traces *traces);
void traces_end(struct traces *traces);

#endif
