/* SPDX-License-Identifier: GPL-2.0 */
/* The processes of a recording: who made each, what it ran, and how it ended. */
#ifndef SPOOR_REPORT_PROCESS_TREE_H
#define SPOOR_REPORT_PROCESS_TREE_H

#include "tools/report/analysis.h"

#define MAX_COMMAND_LENGTH 1024

enum ending {
	ENDING_NONE,
	ENDING_UNKNOWN, /* it has ended, and nothing says how */
	ENDING_EXIT,
	ENDING_SIGNAL,
};

struct sent_signal {
	int number; /* or 0 */
	char name[KERNEL_NAME_SIZE];
	bool by_kernel;
	int sender_tid, sender_pid; /* or 0 */
	char sender[KERNEL_NAME_SIZE];
};

struct process {
	int pid, ppid; /* the second may be 0 */
	struct process *parent;
	char name[KERNEL_NAME_SIZE];
	char *command, *next_command; /* of its latest exec, and of one under way; or NULL */
	const char *cgroup;	      /* or NULL */
	bool chosen, has_threads, oom_killed;

	int64_t began, began_date, ended; /* each is 0 if it was not seen */
	uint64_t cpu_ns;
	uint64_t alone_ns; /* with no child, until @alone_since */
	int64_t alone_since;
	unsigned int nr_running; /* of its children */

	enum ending ending;
	int exit_code;
	struct sent_signal signal; /* the latest that may kill it, or the one that has */

	/* For the section that lists them */
	struct process *first_child, *next_sibling;
	bool listed;
};

struct process_tree {
	struct process **all; /* in the order in which they were first seen */
	size_t count;
	uint64_t nr_unlisted; /* births beyond MAX_TABLE_MEMORY */
};

extern struct process_tree process_tree;

bool process_tree_takes(const struct kind *kind);
void process_tree_step(struct report *report, const struct event *event);

#endif
