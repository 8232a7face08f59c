/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A recorder shares its status through a memfd. By that, "spoor snapshot" knows a
 * recorder in /proc, and sees when the snapshot that it asked for is written.
 * Nothing is left behind when the recorder is killed.
 */
#ifndef SPOOR_RECORD_SNAPSHOT_STATUS_H
#define SPOOR_RECORD_SNAPSHOT_STATUS_H

#include <limits.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#define SNAPSHOT_STATUS_NAME "spoor-recorder"
/* A trigger may cause further snapshots before the one who asked has looked. */
#define SNAPSHOT_STATUS_HISTORY 256

/**
 * struct snapshot_status - the progress of a recorder's snapshots
 * @has_snapshots: it is a flight recorder
 * @begun: the number of the last snapshot that it began
 * @written: and of the last that it finished
 * @directory: its output as an absolute path, or empty
 * @empty: the numbers of recent snapshots that hold no events, each at its remainder
 *
 * A recorder may run on while spoor is upgraded, so members are only added at the end.
 */
struct snapshot_status {
	uint32_t has_snapshots;
	atomic_uint begun;
	atomic_uint written;
	char directory[PATH_MAX];
	atomic_uint empty[SNAPSHOT_STATUS_HISTORY];
};

struct snapshot_status *snapshot_status_create(void);
const struct snapshot_status *snapshot_status_find(int pid);
void snapshot_status_set_written(struct snapshot_status *status, uint32_t number, bool empty);
bool snapshot_status_is_empty(const struct snapshot_status *status, uint32_t number);
void warn_of_empty_snapshot(const char *name, uint32_t number);

#endif
