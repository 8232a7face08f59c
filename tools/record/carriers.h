/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SPOOR_RECORD_CARRIERS_H
#define SPOOR_RECORD_CARRIERS_H

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

#define PROCESS_NAME_SIZE 32

/**
 * struct carrier - a process that passes this one's output on
 * @pid: its id
 * @name: or "" if it has gone
 * @in_pipeline: the output is its standard input, so its children work on it too
 */
struct carrier {
	pid_t pid;
	char name[PROCESS_NAME_SIZE];
	bool in_pipeline;
};

/* Returns how many there are. The caller frees *@carriers. */
size_t carriers_find(struct carrier **carriers);

#endif
