// SPDX-License-Identifier: GPL-2.0
/* Which tasks are recorded: the command, -p and --cgroup. */
#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/statfs.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "tools/record/failure.h"
#include "tools/record/scope.h"

/* How /proc/PID/cgroup starts the line of cgroup v2. */
#define UNIFIED_PREFIX "0::"

static int open_if_cgroup(const char *path)
{
	int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	struct statfs status;

	if (fd < 0 || (!fstatfs(fd, &status) && status.f_type == CGROUP2_SUPER_MAGIC))
		return fd;
	close(fd);
	return -1;
}

/* A directory, or a path from the root of the hierarchy as systemctl and /proc show it. */
static int open_cgroup(const char *name)
{
	int fd = open_if_cgroup(name);
	char *root, *path;

	if (fd >= 0)
		return fd;
	root = host_cgroup_root();
	if (!root)
		die("--cgroup: no cgroup v2 file system is mounted; mount one, or use -p");
	name = after_prefix(name, UNIFIED_PREFIX) ?: name;
	path = xasprintf("%s/%s", root, name);
	fd = open_if_cgroup(path);
	if (fd < 0)
		die("--cgroup: there is no cgroup %s; give a directory under %s, or a path from /proc/PID/cgroup",
		    name, root);
	free(path);
	free(root);
	return fd;
}

static void follow_cgroup(const struct session *session, const char *name)
{
	int fd = open_cgroup(name);
	int err = spoor_follow(session->fd, fd, SPOOR_FOLLOW_CGROUP | SPOOR_FOLLOW_PATH);

	if (err == -EOPNOTSUPP || err == -ENAMETOOLONG) {
		const char *why = err == -EOPNOTSUPP ? "the loaded module is too old for that" :
						       "its path is too long for that";

		err = spoor_follow(session->fd, fd, SPOOR_FOLLOW_CGROUP);
		if (!err)
			message("--cgroup: %s will not be followed if it is removed and made again: %s",
				name, why);
	}
	if (err)
		die("--cgroup: cannot follow %s: %s; give fewer cgroups, or one above them", name,
		    strerror(-err));
	close(fd);
}

static void follow_process(struct scope *scope, const struct session *session, pid_t pid)
{
	int fd = syscall(SYS_pidfd_open, pid, 0);
	int err = fd < 0 ? -errno : spoor_follow(session->fd, pid, 0);

	if (err == -ESRCH || !pid)
		die("--pid: there is no process %d; see ps for those that run", pid);
	if (fd < 0 && (err == -EINVAL || err == -ENOENT))
		die("--pid: %d is a thread; give its process, the Tgid in /proc/%d/status, and -f 'tid == %d' for that thread alone",
		    pid, pid, pid);
	if (err)
		die("--pid: cannot follow %d: %s%s", pid, strerror(-err), remedy_for(-err));
	*APPEND(scope->pidfds, scope->nr_pidfds) = fd;
}

static void note_process(const struct session *session, pid_t pid, const char *key)
{
	pid = pidns_kernel_pid(&session->pidns, pid);
	if (pid)
		spoor_metadata_add_number(session->metadata, pid, "%s", key);
}

static void note_followed_pids(const struct session *session)
{
	const struct record_options *options = session->options;
	char *list = xcalloc(options->nr_pids + 1, sizeof(" -2147483648")), *end = list;

	for (size_t i = 0; i < options->nr_pids; i++) {
		pid_t pid = pidns_kernel_pid(&session->pidns, options->pids[i]);

		if (pid)
			end += sprintf(end, " %d", pid);
	}
	if (*list)
		spoor_metadata_add_note(session->metadata, list + 1, "scope_pids");
	free(list);
}

static void note_scope(const struct session *session, pid_t command)
{
	const struct record_options *options = session->options;
	struct spoor_metadata *metadata = session->metadata;

	spoor_metadata_add_note(metadata, options->all ? "all" : "tasks", "scope");
	if (options->follows_command)
		note_process(session, command, "scope_command");
	note_followed_pids(session);
	for (size_t i = 0; i < options->nr_cgroups; i++)
		spoor_metadata_add_note(metadata, options->cgroups[i], "scope_cgroup_%zu", i);
	if (!options->own_calls)
		note_process(session, getpid(), "ignored_pid");
	if (!session->pidns.inode)
		return;
	spoor_metadata_add_number(metadata, session->pidns.inode, "pid_namespace");
	spoor_metadata_add_number(metadata, session->pidns.initial, "pid_namespace_initial");
}

/**
 * scope_set() - narrow the session as the options say
 * @scope: zeroed
 * @session: not yet started
 * @command: the process of the command, if any, still short of its exec
 */
void scope_set(struct scope *scope, const struct session *session, pid_t command)
{
	const struct record_options *options = session->options;
	int err = 0;

	for (size_t i = 0; i < options->nr_cgroups; i++)
		follow_cgroup(session, options->cgroups[i]);
	for (size_t i = 0; i < options->nr_pids; i++)
		follow_process(scope, session, options->pids[i]);
	if (options->follows_command)
		err = spoor_follow(session->fd, command, SPOOR_FOLLOW_FROM_EXEC);
	if (err)
		die("cannot follow the command: %s", strerror(-err));
	note_scope(session, command);
}

/**
 * scope_has() - whether a process is among those recorded
 * @session: the session
 * @pid: the process
 *
 * Return: true if it is.
 */
bool scope_has(const struct session *session, pid_t pid)
{
	return session->options->all || !spoor_follow(session->fd, pid, SPOOR_FOLLOW_QUERY);
}

/* It closes @cgroup. */
static void list_members(int cgroup, unsigned int **pids, size_t *count)
{
	int fd = openat(cgroup, "cgroup.procs", O_RDONLY | O_CLOEXEC);
	FILE *members = fd < 0 ? NULL : fdopen(fd, "r");
	DIR *listing = fdopendir(cgroup);
	const char *name;
	char line[32];

	while (members && fgets(line, sizeof(line), members))
		*APPEND(*pids, *count) = strtoul(line, NULL, 10);
	if (members)
		fclose(members);
	while (listing && (name = next_entry(listing))) {
		fd = openat(cgroup, name, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
		if (fd >= 0)
			list_members(fd, pids, count);
	}
	if (listing)
		closedir(listing);
}

/**
 * scope_list_processes() - list those of -p, and those that are now in the cgroups of --cgroup
 * @options: the recording's
 * @pids: the result, for free()
 *
 * Return: how many there are.
 */
size_t scope_list_processes(const struct record_options *options, unsigned int **pids)
{
	size_t count = 0;

	*pids = NULL;
	for (size_t i = 0; i < options->nr_pids; i++)
		*APPEND(*pids, count) = options->pids[i];
	for (size_t i = 0; i < options->nr_cgroups; i++)
		list_members(open_cgroup(options->cgroups[i]), pids, &count);
	return count;
}
