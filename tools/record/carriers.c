// SPDX-License-Identifier: GPL-2.0
/*
 * Follows this process's output through /proc, to all that pass it on: the rest of a pipeline, a
 * terminal, tmux and the terminal of its client, sudo, sshd and an ssh on this machine, and the
 * display server that draws a terminal.
 */
#include <fcntl.h>
#include <linux/major.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "tools/common/table.h"
#include "tools/common/util.h"
#include "tools/record/carriers.h"
#include "tools/record/socket_peers.h"

#define PTMX_MINOR     2
#define PROC_PATH_SIZE 64

#define REMOTE_SHELLS	"@(ssh*|dropbear|*telnet*)"
#define DISPLAY_SERVERS "*/@(.X11-unix/X*|wayland-*)"

/* One process's descriptor of a pipe, a socket, or either side of a pseudoterminal. */
struct end {
	pid_t pid;
	int fd;
	enum {
		END_PIPE,
		END_SOCKET,
		END_MASTER,
		END_SLAVE
	} type;
	dev_t device; /* with @inode, the same for both sides of a terminal or a pipe */
	ino_t inode;
	bool reads;
	bool followed;
};

struct search {
	struct end *ends;
	size_t nr_ends;
	struct table peers; /* struct socket_peer */
	struct carrier *carriers;
	size_t count;
};

/* Each container numbers its terminals for itself, so the slave is looked up in the holder's root. */
static bool find_slave(const struct end *end, struct stat *slave)
{
	char path[PROC_PATH_SIZE], *index;

	snprintf(path, sizeof(path), "/proc/%d/fdinfo/%d", end->pid, end->fd);
	index = read_keyed_line(path, "tty-index:");
	snprintf(path, sizeof(path), "/proc/%d/root/dev/pts/%ld", end->pid,
		 index ? strtol(index, NULL, 10) : -1);
	free(index);
	return !stat(path, slave);
}

static void add_end(struct search *search, int fds, const char *name, pid_t pid)
{
	struct end end = { pid, strtol(name, NULL, 10) };
	struct stat file, link;
	struct statx status;

	/* Any file may lie on a server that no longer answers, so only what is cached is asked for. */
	if (statx(fds, name, AT_STATX_DONT_SYNC, STATX_TYPE | STATX_INO, &status))
		return;
	file.st_dev = makedev(status.stx_dev_major, status.stx_dev_minor);
	file.st_ino = status.stx_ino;
	if (S_ISFIFO(status.stx_mode))
		end.type = END_PIPE;
	else if (S_ISSOCK(status.stx_mode))
		end.type = END_SOCKET;
	else if (S_ISCHR(status.stx_mode) && status.stx_rdev_major == UNIX98_PTY_SLAVE_MAJOR)
		end.type = END_SLAVE;
	else if (S_ISCHR(status.stx_mode) && status.stx_rdev_major == TTYAUX_MAJOR &&
		 status.stx_rdev_minor == PTMX_MINOR && find_slave(&end, &file))
		end.type = END_MASTER;
	else
		return;
	end.device = file.st_dev;
	end.inode = file.st_ino;
	end.reads = end.type == END_PIPE && !fstatat(fds, name, &link, AT_SYMLINK_NOFOLLOW) &&
		    link.st_mode & 0400;
	*APPEND(search->ends, search->nr_ends) = end;
}

static void list_ends(struct search *search)
{
	DIR *processes = open_listing(AT_FDCWD, "/proc", 0);
	const char *name;

	while (processes && (name = next_entry(processes))) {
		pid_t pid = strtol(name, NULL, 10);
		char path[PROC_PATH_SIZE];
		DIR *fds;

		snprintf(path, sizeof(path), "/proc/%d/fd", pid);
		fds = pid > 0 ? open_listing(AT_FDCWD, path, 0) : NULL;
		while (fds && (name = next_entry(fds)))
			add_end(search, dirfd(fds), name, pid);
		if (fds)
			closedir(fds);
	}
	if (processes)
		closedir(processes);
}

static const char *read_name(pid_t pid, char name[PROCESS_NAME_SIZE])
{
	char path[PROC_PATH_SIZE];

	snprintf(path, sizeof(path), "/proc/%d/comm", pid);
	return read_line(path, name, PROCESS_NAME_SIZE) ? "" : name;
}

static bool is_named(pid_t pid, const char *pattern)
{
	char name[PROCESS_NAME_SIZE];

	return like(read_name(pid, name), pattern);
}

static bool is_ancestor(pid_t pid)
{
	pid_t ancestor = getppid();

	while (ancestor > 0 && ancestor != pid)
		ancestor = last_in_status(ancestor, "PPid:");
	return ancestor == pid;
}

static bool receives(const struct search *search, const struct end *end, const struct end *from)
{
	const struct socket_peer *peer;

	if (from->type == END_SOCKET && end->type == END_SOCKET) {
		peer = socket_peer(&search->peers, from->inode);
		return peer && peer->inode == end->inode;
	}
	return end->device == from->device && end->inode == from->inode &&
	       (end->reads || end->type == END_MASTER);
}

/* Whether a process that gets the output through @input passes it on through @end. */
static bool passes_on(const struct search *search, const struct end *input, const struct end *end)
{
	const struct socket_peer *peer = end->type == END_SOCKET ?
						 socket_peer(&search->peers, end->inode) :
						 NULL;

	if (peer && peer->is_tcp && is_named(end->pid, REMOTE_SHELLS))
		return true;
	if (input->type == END_MASTER)
		return end->type == END_SLAVE || (peer && like(peer->name, DISPLAY_SERVERS)) ||
		       (end->type == END_PIPE && end->fd == STDOUT_FILENO);
	/* ssh writes to a copy of its standard output. */
	if (is_named(end->pid, "ssh"))
		return end->type != END_SOCKET && !end->reads;
	return input->fd == STDIN_FILENO && end->fd == STDOUT_FILENO;
}

static void add_carrier(struct search *search, const struct end *input)
{
	struct carrier *carrier = search->carriers;

	while (carrier != search->carriers + search->count && carrier->pid != input->pid)
		carrier++;
	if (carrier == search->carriers + search->count)
		carrier = APPEND(search->carriers, search->count);
	carrier->pid = input->pid;
	read_name(input->pid, carrier->name);
	carrier->in_pipeline |= input->type == END_PIPE && input->fd == STDIN_FILENO &&
				!is_ancestor(input->pid);
}

static void follow(struct search *search, struct end *output)
{
	const struct end *last = search->ends + search->nr_ends;

	if (output->followed)
		return;
	output->followed = true;
	for (struct end *input = search->ends; input < last; input++) {
		/* systemd keeps a copy of what a service writes to, and does not read it. */
		if (!receives(search, input, output) || input->pid == getpid() ||
		    (input->type == END_SOCKET && is_named(input->pid, "systemd")))
			continue;
		add_carrier(search, input);
		for (struct end *end = search->ends; end < last; end++)
			if (end->pid == input->pid && passes_on(search, input, end))
				follow(search, end);
	}
}

size_t carriers_find(struct carrier **carriers)
{
	struct search search = {};

	list_ends(&search);
	socket_peers_read(&search.peers);
	for (struct end *end = search.ends; end < search.ends + search.nr_ends; end++)
		if (end->pid == getpid() && end->fd == STDOUT_FILENO)
			follow(&search, end);
	table_clear(&search.peers, NULL);
	free(search.ends);
	*carriers = search.carriers;
	return search.count;
}
