/* SPDX-License-Identifier: GPL-2.0 */
/*
 * One run of "spoor record".
 *
 * The main thread sets it up, where any failure ends the program, and then
 * keeps the clock: flushes, rotations, snapshots, new modules. Consumer threads
 * move the packets of the continuous channels; the main thread touches those
 * streams only while it has paused them. Overwriting channels are its alone.
 */
#ifndef SPOOR_RECORD_RECORDING_H
#define SPOOR_RECORD_RECORDING_H

#include <signal.h>
#include <stdatomic.h>

#include "tools/trace/metadata.h"
#include "tools/record/child.h"
#include "tools/record/machine.h"
#include "tools/record/notice.h"
#include "tools/record/options.h"
#include "tools/record/pidns.h"
#include "tools/trace/output.h"
#include "tools/record/switches.h"

/* A source that has its ids, for a channel's records or for one of its triggers. */
struct known_source {
	const struct spoor_source *source;
	const struct trigger_options *trigger;
	unsigned int id;
};

struct channel {
	struct channel_options *options;
	struct spoor_metadata *metadata;
	unsigned int id;
	int fd;
	uint32_t subbuf_size;
	uint32_t nr_subbufs;
	struct known_source *sources;
	size_t nr_sources;
	unsigned int next_id;
	/* Counts a module's sources again each time that it is loaded. */
	size_t nr_attached;
	/* Its patterns have matched something, at the start or in a later module. */
	bool has_chosen;
	/* Why it could not see some of its events, for all or part of the time. */
	char **gaps;
	size_t nr_gaps;
};

/* A place in a ring's history, by its counts from the start. */
struct position {
	uint64_t packets;
	uint64_t records;
	uint64_t dropped;
};

/**
 * struct stream - the reader of one ring
 * @channel: its channel
 * @cpu: its CPU
 * @fd: from the module
 * @isolated: the CPU must not be interrupted, so it is polled and seldom flushed
 * @parked: it waits for the next chunk, out of the consumers' sight
 * @file: in the current trace
 * @packet: a header that has been read, while its records have not
 * @has_packet: there is such a header
 * @begun: the current trace has a packet of this stream
 * @listed: the current trace has had its file from the start
 * @overwritten: packets were overwritten before the first of the current trace
 * @window_begin: from when the current trace has all its events, or counts them as lost
 * @window_end: until when
 * @cut: the ring's counts when the current trace was cut
 * @origin: what the current trace counts from
 * @end: after the last packet written
 * @end_time: of that packet
 * @recorded: records written
 * @packets: packets written
 * @bytes: their size
 * @shortfall: bytes dropped since the ring last had room to spare
 * @worst_shortfall: the most that has come to
 * @calm: packets since the last one with drops
 */
struct stream {
	struct channel *channel;
	unsigned int cpu;
	int fd;
	bool isolated;
	bool parked;
	struct stream_file file;

	struct spoor_packet packet;
	bool has_packet;
	bool begun;
	bool listed;
	bool overwritten;
	uint64_t window_begin;
	uint64_t window_end;
	struct position cut;
	struct position origin;
	struct position end;
	uint64_t end_time;

	uint64_t recorded;
	uint64_t packets;
	uint64_t bytes;
	uint64_t shortfall;
	uint64_t worst_shortfall;
	uint64_t calm;
};

struct blob {
	char *data;
	size_t size;
};

/* The kernel's symbols, and the modules that were loaded when they were read. */
struct symbols {
	struct blob text;
	char *modules;
};

struct recording {
	struct record_options options;
	struct machine machine;
	struct pidns pidns;
	struct child child;

	int device;
	int session;
	struct spoor_info info;
	struct spoor_catalog *catalog;
	struct spoor_metadata *metadata;
	struct channel *channels;
	struct stream *streams;
	size_t nr_streams;
	/* Of the -p processes that have not been seen to end. */
	int *pidfds;
	size_t nr_pidfds;

	struct trace_output *output;
	struct trace_dir continuous;
	struct trace_dir snapshot;
	struct mover mover;
	/* There are too few descriptors to hold every stream's file open. */
	bool frugal;
	atomic_bool chunk_full;
	atomic_ullong chunk_bytes;
	struct consumers *consumers;
	struct symbols symbols;
	struct blob state;
	uint64_t state_expires;
	struct notice *notice;
	struct switches switches;
	int summary;
	unsigned int max_consumers;
	uint64_t started;
	uint64_t stopped;

	/* An eventfd, by which other threads call the main one. */
	int bell;
	atomic_bool failed;
	struct spoor_error failure;
};

#define for_each_stream(each, recording)                    \
	for (struct stream * (each) = (recording)->streams; \
	     (each) < (recording)->streams + (recording)->nr_streams; (each)++)

static inline bool stream_overwrites(const struct stream *stream)
{
	return stream->channel->options->overwrite;
}

static inline bool stream_belongs(const struct stream *stream, const struct trace_dir *trace)
{
	return stream_overwrites(stream) == (trace->kind == TRACE_SNAPSHOT);
}

/* The mean, in bytes. */
static inline uint64_t stream_record_size(const struct stream *stream)
{
	return stream->bytes / (stream->recorded ?: 1);
}

/* record.c */
const char *remedy_for(int err);
void ring_bell(struct recording *recording);
__printf(2, 3) void recording_fail(struct recording *recording, const char *format, ...);
bool check_output(struct recording *recording, int err);

/* channel.c */
void channels_create(struct recording *recording);
void streams_open(struct recording *recording);

/* context.c */
void contexts_add(struct recording *recording, struct channel *channel);

/* events.c */
int events_add(struct recording *recording, struct channel *channel, bool again,
	       struct spoor_error *error);
void events_add_new_modules(struct recording *recording);
void events_check_kprobes(struct recording *recording);

/* gaps.c */
__printf(2, 3) void gap_report(struct channel *channel, const char *format, ...);
void gaps_begin(struct recording *recording);
void gaps_end(struct recording *recording);
void gaps_fail_if_blind(struct recording *recording);

/* scope.c */
void scope_set(struct recording *recording);
bool scope_has(const struct recording *recording, pid_t pid);

/* stream.c */
enum drained {
	DRAINED_ALL,
	DRAINED_SOME, /* it stopped at the limit, and there may be more */
	DRAINED_CHUNK_FULL,
	DRAINED_END, /* for good: the session has stopped, or the recording failed */
};

enum drained stream_drain(struct recording *recording, struct stream *stream, struct mover *mover,
			  uint64_t limit);
struct spoor_stream_status stream_status(const struct stream *stream);
void stream_begin_trace(struct recording *recording, struct stream *stream, bool online);
void stream_create_file(struct recording *recording, struct stream *stream);

/* coverage.c */
void coverage_begin(const struct recording *recording, struct trace_dir *trace, const bool *online);
void coverage_end(const struct recording *recording, struct trace_dir *trace);

/* consumer.c */
void consumers_start(struct recording *recording);
void consumers_pause(struct recording *recording);
void consumers_resume(struct recording *recording);
void consumers_stop(struct recording *recording);

/* traces.c */
void traces_begin(struct recording *recording);
void traces_update_metadata(struct recording *recording);
void traces_flush(struct recording *recording);
void traces_rotate(struct recording *recording);
void traces_snapshot(struct recording *recording);
void traces_end(struct recording *recording);

/* state.c */
void state_declare(struct recording *recording);
void state_capture(struct recording *recording);

/* symbols.c */
bool symbols_update(struct symbols *symbols);

/* loop.c */
void stop_signals(sigset_t *signals);
int signals_take(void);
bool loop_run(struct recording *recording, int signals);

/* progress.c */
bool progress_wanted(const struct recording *recording);
void progress_show(const struct recording *recording);
void progress_clear(void);

/* summary.c */
bool summary_open(struct recording *recording);
void summary_write(struct recording *recording);
void summary_print(const struct recording *recording);

#endif
