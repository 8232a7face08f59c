/* SPDX-License-Identifier: GPL-2.0 */
/* The module's trace session, and what the recorder knows of the machine that it traces. */
#ifndef SPOOR_RECORD_SESSION_H
#define SPOOR_RECORD_SESSION_H

#include "tools/catalog/catalog.h"
#include "tools/record/host.h"
#include "tools/record/options.h"
#include "tools/record/pidns.h"
#include "tools/trace/metadata.h"

/**
 * struct session - what every part of the recorder may consult
 * @options: what is to be recorded
 * @device: /dev/spoor
 * @fd: the session in the module
 * @info: the module's limits and features
 * @catalog: what the kernel can record
 * @metadata: the declarations and notes that all traces of the recording share
 * @host: the CPUs
 * @pidns: the recorder's PID namespace
 * @started: when tracing began
 * @stopped: when it ended, or 0 while it runs
 */
struct session {
	const struct record_options *options;
	int device;
	int fd;
	struct spoor_info info;
	struct spoor_catalog *catalog;
	struct spoor_metadata *metadata;
	struct host host;
	struct pidns pidns;
	uint64_t started;
	uint64_t stopped;
};

void session_open(struct session *session, const struct record_options *options);
void session_start(struct session *session);
bool session_records_cpu(const struct session *session, unsigned int cpu);

#endif
