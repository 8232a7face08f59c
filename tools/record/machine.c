// SPDX-License-Identifier: GPL-2.0
/* What this machine has to offer a recorder: CPUs and memory. */
#include <mntent.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "tools/common/parse.h"
#include "tools/record/machine.h"

#define CPU_DIRECTORY "/sys/devices/system/cpu"

/* Return: false if the file is missing or lists none, as "(null)" does. */
static bool mark_cpus(const struct machine *machine, const char *path, bool *marks)
{
	struct spoor_error error;
	unsigned int *cpus;
	char line[1 << 15];
	size_t count;

	if (read_line(path, line, sizeof(line)) ||
	    parse_list(line, UINT16_MAX, &cpus, &count, &error))
		return false;
	for (size_t i = 0; i < count && cpus[i] < machine->nr_cpus; i++)
		marks[cpus[i]] = true;
	free(cpus);
	return true;
}

static bool *cpus_or_all(const struct machine *machine, const char *path)
{
	bool *marks = xcalloc(machine->nr_cpus, sizeof(*marks));

	if (!mark_cpus(machine, path, marks))
		memset(marks, true, machine->nr_cpus);
	return marks;
}

/**
 * machine_cgroup_root() - find the cgroup v2 file system
 *
 * Return: where it is mounted, for free(), or NULL.
 */
char *machine_cgroup_root(void)
{
	FILE *mounts = setmntent("/proc/self/mounts", "re");
	struct mntent *mount;
	char *root = NULL;

	if (!mounts)
		return NULL;
	while (!root && (mount = getmntent(mounts)))
		if (!strcmp(mount->mnt_type, "cgroup2"))
			root = xstrdup(mount->mnt_dir);
	endmntent(mounts);
	return root;
}

/**
 * machine_init() - learn about the CPUs
 * @machine: the result
 * @nr_cpus: as the module has it
 */
void machine_init(struct machine *machine, unsigned int nr_cpus)
{
	machine->nr_cpus = nr_cpus;
	machine->possible = cpus_or_all(machine, CPU_DIRECTORY "/possible");
	machine->was_online = machine_online(machine);
	machine->isolated = xcalloc(nr_cpus, sizeof(bool));
	mark_cpus(machine, CPU_DIRECTORY "/isolated", machine->isolated);
	mark_cpus(machine, CPU_DIRECTORY "/nohz_full", machine->isolated);
	mark_cpus(machine, "/sys/fs/cgroup/cpuset.cpus.isolated", machine->isolated);
}

/**
 * machine_online() - see which CPUs are online now
 * @machine: the machine
 *
 * Return: an array like those of @machine, for free().
 */
bool *machine_online(const struct machine *machine)
{
	return cpus_or_all(machine, CPU_DIRECTORY "/online");
}

/**
 * machine_avoid_isolated() - keep this thread, and those that it makes, off isolated CPUs
 * @machine: the machine
 *
 * Return: how many CPUs that leaves them.
 */
unsigned int machine_avoid_isolated(const struct machine *machine)
{
	unsigned int room = MAX(machine->nr_cpus, CPU_SETSIZE), count;
	size_t size = CPU_ALLOC_SIZE(room);
	cpu_set_t *set = xcalloc(1, size);

	sched_getaffinity(0, size, set);
	if (memchr(machine->isolated, true, machine->nr_cpus)) {
		for (unsigned int cpu = 0; cpu < machine->nr_cpus; cpu++)
			if (machine->isolated[cpu])
				CPU_CLR_S(cpu, size, set);
		/* "taskset -c 3 spoor record -- COMMAND" is meant for the command. */
		if (!CPU_COUNT_S(size, set))
			for (unsigned int cpu = 0; cpu < machine->nr_cpus; cpu++)
				if (!machine->isolated[cpu])
					CPU_SET_S(cpu, size, set);
		if (sched_setaffinity(0, size, set))
			message("cannot keep off the isolated CPUs: %m; start spoor outside their cpuset");
		sched_getaffinity(0, size, set);
	}
	count = CPU_COUNT_S(size, set);
	free(set);
	return MAX(count, 1);
}

/* The tightest limit on our cgroup and those above it, since the buffers are charged there. */
static uint64_t cgroup_memory_limit(void)
{
	char *root = machine_cgroup_root(), *group = read_keyed_line("/proc/self/cgroup", "0::");
	uint64_t least = UINT64_MAX;

	while (root && group) {
		char *path = xasprintf("%s%s/memory.max", root, group);
		char *parent_end = strrchr(group, '/');
		char line[32];

		if (!read_line(path, line, sizeof(line)) && strcmp(line, "max"))
			least = MIN(least, strtoull(line, NULL, 10));
		free(path);
		if (!parent_end)
			break;
		*parent_end = '\0';
	}
	free(root);
	free(group);
	return least;
}

/**
 * machine_free_memory() - estimate what this process could have
 *
 * Return: the bytes.
 */
uint64_t machine_free_memory(void)
{
	char *kibibytes = read_keyed_line("/proc/meminfo", "MemAvailable:");
	uint64_t available = kibibytes ? strtoull(kibibytes, NULL, 10) * 1024 :
					 (uint64_t)sysconf(_SC_AVPHYS_PAGES) * getpagesize();
	uint64_t limit = cgroup_memory_limit();

	free(kibibytes);
	return MIN(available, limit);
}
