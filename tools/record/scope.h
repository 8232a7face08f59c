/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SPOOR_RECORD_SCOPE_H
#define SPOOR_RECORD_SCOPE_H

#include "tools/record/session.h"

/**
 * struct scope - the processes that -p named
 * @pidfds: of those that have not been seen to end
 * @nr_pidfds: how many
 */
struct scope {
	int *pidfds;
	size_t nr_pidfds;
};

void scope_set(struct scope *scope, const struct session *session, pid_t command);
size_t scope_list_processes(const struct record_options *options, unsigned int **pids);
bool scope_has(const struct session *session, pid_t pid);

#endif
