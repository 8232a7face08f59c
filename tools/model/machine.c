// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>

#include "tools/model/machine.h"

struct cpu *machine_add_cpu(struct machine *machine, int number)
{
	while (machine->nr_cpus <= number) {
		struct cpu *cpu = xcalloc(1, sizeof(*cpu));

		cpu->number = machine->nr_cpus;
		cpu->since = NEVER;
		snprintf(cpu->idle.name, sizeof(cpu->idle.name), "swapper/%d", cpu->number);
		machine->cpus = xgrow(machine->cpus, machine->nr_cpus, sizeof(void *));
		machine->cpus[machine->nr_cpus++] = cpu;
	}
	return machine->cpus[number];
}

/* A command comes into scope at its exec, and a cgroup's threads whenever they are moved there. */
void machine_follow(const struct machine *machine, struct thread *thread, int64_t time)
{
	bool may_be_new = !machine->stated || machine->by_cgroup ||
			  thread->tid == machine->command_pid;

	if (thread->followed || !thread->tid)
		return;
	thread->followed = true;
	thread->followed_since = may_be_new ? time : ALWAYS;
}
