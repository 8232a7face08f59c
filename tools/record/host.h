/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SPOOR_RECORD_HOST_H
#define SPOOR_RECORD_HOST_H

#include <stdbool.h>
#include <stdint.h>

/**
 * struct host - this machine's CPUs; each array is indexed by their numbers
 * @nr_cpus: the length of those arrays
 * @possible: it may ever come online
 * @was_online: when the recorder started
 * @isolated: it is kept free of the kernel's housekeeping, and so of ours
 */
struct host {
	unsigned int nr_cpus;
	bool *possible;
	bool *was_online;
	bool *isolated;
};

void host_init(struct host *host, unsigned int nr_cpus);
bool *host_online(const struct host *host);
unsigned int host_avoid_isolated(const struct host *host);
uint64_t host_free_memory(void);
char *host_cgroup_root(void);

#endif
