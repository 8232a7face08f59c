/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SPOOR_RECORD_MACHINE_H
#define SPOOR_RECORD_MACHINE_H

#include <stdbool.h>
#include <stdint.h>

/**
 * struct machine - the CPUs; each array is indexed by their numbers
 * @nr_cpus: the length of those arrays
 * @possible: it may ever come online
 * @was_online: when the recorder started
 * @isolated: it is kept free of the kernel's housekeeping, and so of ours
 */
struct machine {
	unsigned int nr_cpus;
	bool *possible;
	bool *was_online;
	bool *isolated;
};

void machine_init(struct machine *machine, unsigned int nr_cpus);
bool *machine_online(const struct machine *machine);
unsigned int machine_avoid_isolated(const struct machine *machine);
uint64_t machine_free_memory(void);
char *machine_cgroup_root(void);

#endif
