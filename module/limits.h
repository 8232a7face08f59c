/* SPDX-License-Identifier: GPL-2.0 */
/* The module's limits, but for those of the ring and those that the ABI fixes. */
#ifndef SPOOR_LIMITS_H
#define SPOOR_LIMITS_H

#include <linux/sizes.h>

#define SPOOR_MAX_CHANNELS    64 /* in a session */
#define SPOOR_MAX_CGROUPS     16 /* in a session's scope */
#define SPOOR_MAX_CONTEXTS    48 /* in a channel */
#define SPOOR_MAX_STACK_DEPTH 64

/* Without its NUL. The kernel's tracepoints cut a cgroup's path at one byte more. */
#define SPOOR_MAX_CGROUP_PATH 1022

#define SPOOR_MAX_FILTER_TESTS 256
#define SPOOR_MAX_FILTER_TEXT  SZ_4K

/* In a table of the threads that are being timed; between these, it goes by the machine's memory. */
#define SPOOR_MIN_THREAD_SLOTS SZ_16K
#define SPOOR_MAX_THREAD_SLOTS SZ_512K

/* For each CPU: all the records being built aside, nested ones together. */
#define SPOOR_SCRATCH_SIZE SZ_32K

/*
 * Rings and kprobes must leave available as much memory as they take, and the
 * least reserve; but one part in so many of the machine's is always enough.
 */
#define SPOOR_LEAST_RESERVE SZ_128M
#define SPOOR_RESERVE_PARTS 8

/* Sub-buffers of one stream that wait for a pipe or a socket to let go of them. */
#define SPOOR_MAX_LENT_SUBBUFS 4

/* How long a new module waits for its events to be added. */
#define SPOOR_MODULE_WAIT_MS 5000

#endif
