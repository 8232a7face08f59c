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
#include "tools/record/host.h"

#define CPU_DIRECTORY "/sys/devices/system/cpu"

/* Return: false if the file is missing or lists none, as "(null)" does. */
static bool mark_cpus(const struct host *host, const char *path, bool *marks)
{
	struct spoor_error error;
	unsigned int *cpus;
	char line[1 << 15];
	size_t count;

	if (read_line(path, line, sizeof(line)) ||
	    parse_list(line, UINT16_MAX, &cpus, &count, &error))
		return false;
	for (size_t i = 0; i < count && cpus[i] < host->nr_cpus; i++)
		marks[cpus[i]] = true;
	free(cpus);
	return true;
}

static bool *cpus_or_all(const struct host *host, const char *path)
{
	bool *marks = xcalloc(host->nr_cpus, sizeof(*marks));

	if (!mark_cpus(host, path, marks))
		memset(marks, true, host->nr_cpus);
	return marks;
}

/**
 * host_cgroup_root() - find the cgroup v2 file system
 *
 * Return: where it is mounted, for free(), or NULL.
 */
char *host_cgroup_root(void)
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
 * host_init() - learn about the CPUs
 * @host: the result
 * @nr_cpus: as the module has it
 */
void host_init(struct host *host, unsigned int nr_cpus)
{
	host->nr_cpus = nr_cpus;
	host->possible = cpus_or_all(host, CPU_DIRECTORY "/possible");
	host->was_online = host_online(host);
	host->isolated = xcalloc(nr_cpus, sizeof(bool));
	mark_cpus(host, CPU_DIRECTORY "/isolated", host->isolated);
	mark_cpus(host, CPU_DIRECTORY "/nohz_full", host->isolated);
	mark_cpus(host, "/sys/fs/cgroup/cpuset.cpus.isolated", host->isolated);
}

/**
 * host_online() - see which CPUs are online now
 * @host: the machine
 *
 * Return: an array like those of @host, for free().
 */
bool *host_online(const struct host *host)
{
	return cpus_or_all(host, CPU_DIRECTORY "/online");
}

/**
 * host_avoid_isolated() - keep this thread, and those that it makes, off isolated CPUs
 * @host: the machine
 *
 * Return: how many CPUs that leaves them.
 */
unsigned int host_avoid_isolated(const struct host *host)
{
	unsigned int room = MAX(host->nr_cpus, CPU_SETSIZE), count;
	size_t size = CPU_ALLOC_SIZE(room);
	cpu_set_t *set = xcalloc(1, size);

	sched_getaffinity(0, size, set);
	if (memchr(host->isolated, true, host->nr_cpus)) {
		for (unsigned int cpu = 0; cpu < host->nr_cpus; cpu++)
			if (host->isolated[cpu])
				CPU_CLR_S(cpu, size, set);
		/* "taskset -c 3 spoor record -- COMMAND" is meant for the command. */
		if (!CPU_COUNT_S(size, set))
			for (unsigned int cpu = 0; cpu < host->nr_cpus; cpu++)
				if (!host->isolated[cpu])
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
	char *root = host_cgroup_root(), *group = read_keyed_line("/proc/self/cgroup", "0::");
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
 * host_free_memory() - estimate what this process could have
 *
 * Return: the bytes.
 */
uint64_t host_free_memory(void)
{
	char *kibibytes = read_keyed_line("/proc/meminfo", "MemAvailable:");
	uint64_t available = kibibytes ? strtoull(kibibytes, NULL, 10) * 1024 :
					 (uint64_t)sysconf(_SC_AVPHYS_PAGES) * getpagesize();
	uint64_t limit = cgroup_memory_limit();

	free(kibibytes);
	return MIN(available, limit);
}
