/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A recorder keeps a notice in a memfd. By that, "spoor snapshot" knows a
 * recorder in /proc, and sees when the snapshot that it asked for is written.
 * Nothing is left behind when the recorder is killed.
 */
#ifndef SPOOR_NOTICE_H
#define SPOOR_NOTICE_H

#include <limits.h>
#include <stdatomic.h>
#include <stdint.h>

#define NOTICE_NAME "spoor-recorder"

/**
 * struct notice - what a recorder tells
 * @has_snapshots: it is a flight recorder
 * @begun: the number of the last snapshot that it began
 * @written: and of the last that it finished
 * @directory: its output as an absolute path, or empty
 */
struct notice {
	uint32_t has_snapshots;
	atomic_uint begun;
	atomic_uint written;
	char directory[PATH_MAX];
};

struct notice *notice_post(void);
const struct notice *notice_find(int pid);

#endif
