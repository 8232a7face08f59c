/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A recorder keeps a notice in a memfd. By that, "spoor snapshot" knows a
 * recorder in /proc, and sees when the snapshot that it asked for is written.
 * Nothing is left behind when the recorder is killed.
 */
#ifndef SPOOR_RECORD_NOTICE_H
#define SPOOR_RECORD_NOTICE_H

#include <limits.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#define NOTICE_NAME "spoor-recorder"
/* A trigger may cause further snapshots before the one who asked has looked. */
#define NOTICE_HISTORY 256

/**
 * struct notice - what a recorder tells
 * @has_snapshots: it is a flight recorder
 * @begun: the number of the last snapshot that it began
 * @written: and of the last that it finished
 * @directory: its output as an absolute path, or empty
 * @empty: the numbers of recent snapshots that hold no events, each at its remainder
 *
 * A recorder may run on while spoor is upgraded, so members are only added at the end.
 */
struct notice {
	uint32_t has_snapshots;
	atomic_uint begun;
	atomic_uint written;
	char directory[PATH_MAX];
	atomic_uint empty[NOTICE_HISTORY];
};

struct notice *notice_post(void);
const struct notice *notice_find(int pid);
void notice_set_written(struct notice *notice, uint32_t number, bool empty);
bool notice_is_empty(const struct notice *notice, uint32_t number);
void notice_tell_empty(const char *name, uint32_t number);

#endif
