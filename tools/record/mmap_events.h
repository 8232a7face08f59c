/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SPOOR_RECORD_MMAP_EVENTS_H
#define SPOOR_RECORD_MMAP_EVENTS_H

#include <sys/types.h>

#include "tools/record/host.h"
#include "tools/trace/files.h"

enum mmap_event_type {
	MMAP_EVENT_MAP,
	MMAP_EVENT_FORK,
	MMAP_EVENT_EXEC,
	MMAP_EVENT_LOSS, /* from its time on, others may be missing */
};

/* Processes have their ids in the recorder's namespace. */
struct mmap_event {
	enum mmap_event_type type;
	uint64_t time;
	pid_t pid, parent;

	uint64_t start, end, offset;
	char build_id[CODE_ID_SIZE]; /* or "", and then the next two are known */
	dev_t device;
	uint64_t inode;
	char *path;
};

/**
 * struct mmap_events - what perf tells of every process's executable mappings
 * @host: the CPUs
 * @epoll: is readable when there are events
 * @rings: one for each CPU
 * @taken_until: all that happened before this has been handed out
 * @checked: when the CPUs were last seen to have their rings
 */
struct mmap_events {
	const struct host *host;
	int epoll;
	struct perf_ring *rings;
	uint64_t taken_until;
	uint64_t checked;
};

void mmap_events_open(struct mmap_events *events, const struct host *host);
uint64_t mmap_events_check_cpus(struct mmap_events *events);
void mmap_events_take(struct mmap_events *events,
		      void (*take)(void *data, const struct mmap_event *event), void *data);

#endif
