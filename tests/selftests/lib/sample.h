/* SPDX-License-Identifier: GPL-2.0 */
/* Loading and unloading modules, and driving modules/spoor_sample.c, whose events are bridged. */
#ifndef SELFTESTS_SAMPLE_H
#define SELFTESTS_SAMPLE_H

#include "decode.h"

#define SAMPLE_PARAMETERS "/sys/module/spoor_sample/parameters"

/* These four give 0 or an errno. */
int module_insert(const char *path, const char *parameters);
int test_module_insert(const char *name, const char *parameters);
int module_remove(const char *name);
int sample_insert(long generation);

/* A running session with one channel, with the module loaded and the caller on CPU 0. */
struct sample_trace {
	int session;
	struct channel *channel;
	struct cursor cursor;
};

void sample_trace_start(struct sample_trace *trace);
struct cursor *sample_trace_stop(struct sample_trace *trace);

void sample_load(void);
int sample_add(struct channel *channel, const char *event);
PRINTF(1) void sample_fire(const char *fmt, ...);
long spoor_users(void);

#endif
