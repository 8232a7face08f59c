// SPDX-License-Identifier: GPL-2.0
/* Only a socket's link is followed, since a file may be on a server that does not answer. */
#include <arpa/inet.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/kcmp.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "tools/record/open_files.h"

#define HEX_PER_WORD 8

int open_file_flags(int process, int fd)
{
	char text[128], *flags;
	ssize_t length;
	int info;

	snprintf(text, sizeof(text), "fdinfo/%d", fd);
	info = openat(process, text, O_RDONLY | O_CLOEXEC);
	if (info < 0)
		return -1;
	length = read(info, text, sizeof(text) - 1);
	close(info);
	text[length > 0 ? length : 0] = '\0';
	flags = strstr(text, "flags:");
	return flags ? strtol(flags + strlen("flags:"), NULL, 8) & INT32_MAX : -1;
}

bool open_file_is_unchanged(struct open_files *files, pid_t pid, const char *link,
			    const char *target)
{
	char *key = xasprintf("%d %s %s", pid, link, target);
	bool unchanged = table_find(&files->earlier, key, strlen(key));

	table_get(&files->present, key, strlen(key), 0);
	free(key);
	return unchanged;
}

static struct socket_ends *socket_at(struct open_files *files, uint64_t inode)
{
	return table_get(&files->sockets, &inode, sizeof(inode), sizeof(struct socket_ends));
}

/* "ADDRESS:PORT" in hexadecimal, where the address is words in this machine's byte order. */
static void parse_end(char end[END_SIZE], const char *text)
{
	size_t nr_words = strcspn(text, ":") / HEX_PER_WORD;
	char address[INET6_ADDRSTRLEN], digits[HEX_PER_WORD + 1] = {};
	unsigned long port;
	uint32_t words[4];

	if ((nr_words != 1 && nr_words != 4) || text[nr_words * HEX_PER_WORD] != ':')
		return;
	for (size_t i = 0; i < nr_words; i++) {
		memcpy(digits, text + i * HEX_PER_WORD, HEX_PER_WORD);
		words[i] = strtoul(digits, NULL, 16);
	}
	port = strtoul(text + nr_words * HEX_PER_WORD + 1, NULL, 16);
	inet_ntop(nr_words == 1 ? AF_INET : AF_INET6, words, address, sizeof(address));
	if (port)
		snprintf(end, END_SIZE, nr_words == 1 ? "%s:%lu" : "[%s]:%lu", address, port);
}

/* Takes @count words off a line, and returns the last; or "". */
static char *take_words(char **line, int count)
{
	char *word = "";

	while (count-- && *line) {
		*line += strspn(*line, " ");
		word = strsep(line, "\n ");
	}
	return word;
}

static void parse_internet(struct open_files *files, char *line)
{
	const char *local = take_words(&line, 2), *peer = take_words(&line, 1);
	uint64_t inode = strtoull(take_words(&line, 7), NULL, 10);

	if (!inode)
		return;
	parse_end(socket_at(files, inode)->local, local);
	parse_end(socket_at(files, inode)->peer, peer);
}

static void parse_unix(struct open_files *files, char *line)
{
	uint64_t inode = strtoull(take_words(&line, 7), NULL, 10);

	if (inode && line)
		snprintf(socket_at(files, inode)->local, END_SIZE, "%.*s", (int)strcspn(line, "\n"),
			 line);
}

/* A list may be long, so it is read only when one of its sockets turns up, and once. */
static void read_list(struct open_files *files, int process, const char *protocol)
{
	static const char *const lists[][2] = {
		{ "TCP", "net/tcp" },	 { "TCPv6", "net/tcp6" }, { "UDP", "net/udp" },
		{ "UDPv6", "net/udp6" }, { "UNIX*", "net/unix" },
	};
	char key[64], *line = NULL;
	const char *name = NULL;
	struct stat namespace;
	size_t room = 0;
	FILE *list;
	int fd;

	for (size_t i = 0; i < ARRAY_SIZE(lists); i++)
		if (like(protocol, lists[i][0]))
			name = lists[i][1];
	if (!name || fstatat(process, "ns/net", &namespace, 0))
		return;
	snprintf(key, sizeof(key), "%ju %s", (uintmax_t) namespace.st_ino, name);
	if (table_find(&files->socket_lists, key, strlen(key)))
		return;
	fd = openat(process, name, O_RDONLY | O_CLOEXEC);
	list = fd < 0 ? NULL : fdopen(fd, "r");
	if (!list) {
		if (fd >= 0)
			close(fd);
		return;
	}
	table_get(&files->socket_lists, key, strlen(key), 0);
	while (getline(&line, &room, list) > 0)
		(starts_with(protocol, "UNIX") ? parse_unix : parse_internet)(files, line);
	free(line);
	fclose(list);
}

const struct socket_ends *open_file_socket(struct open_files *files, int process, pid_t pid,
					   const char *link, const char *target)
{
	const char *inode = after_prefix(target, "socket:[");
	struct socket_ends *socket = inode ? socket_at(files, strtoull(inode, NULL, 10)) : NULL;
	char path[64], again[64] = {};

	if (!socket || *socket->protocol)
		return NULL;
	snprintf(path, sizeof(path), "/proc/%d/%s", pid, link);
	/* The descriptor may have gone to another socket meanwhile. */
	if (getxattr(path, "system.sockprotoname", socket->protocol, PROTOCOL_SIZE - 1) <= 0 ||
	    readlinkat(process, link, again, sizeof(again) - 1) < 0 || strcmp(again, target)) {
		memset(socket->protocol, 0, PROTOCOL_SIZE);
		return NULL;
	}
	read_list(files, process, socket->protocol);
	return socket;
}

void open_files_end_capture(struct open_files *files)
{
	table_clear(&files->earlier, NULL);
	table_clear(&files->sockets, NULL);
	table_clear(&files->socket_lists, NULL);
	*files = (struct open_files){ .earlier = files->present };
}

/* On a kernel without kcmp(), threads are taken to share both. */
int unshared_by_thread(pid_t pid, pid_t tid)
{
	if (pid == tid)
		return 0;
	return (syscall(SYS_kcmp, pid, tid, KCMP_FILES, 0, 0) > 0 ? CLONE_FILES : 0) |
	       (syscall(SYS_kcmp, pid, tid, KCMP_FS, 0, 0) > 0 ? CLONE_FS : 0);
}
