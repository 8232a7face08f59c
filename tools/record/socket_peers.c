// SPDX-License-Identifier: GPL-2.0
/* Which sockets are connected to which: Unix ones by sock_diag, and TCP by /proc. */
#include <linux/rtnetlink.h>
#include <linux/sock_diag.h>
#include <linux/unix_diag.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <unistd.h>

#include "tools/common/util.h"
#include "tools/record/socket_peers.h"

#define STATE_ESTABLISHED 1

static struct socket_peer *entry_of(struct table *peers, uint32_t inode)
{
	return table_get(peers, &inode, sizeof(inode), sizeof(struct socket_peer));
}

static void add_unix_socket(struct table *peers, const struct nlmsghdr *header)
{
	struct unix_diag_msg *socket = NLMSG_DATA(header);
	int size = NLMSG_PAYLOAD(header, sizeof(*socket));
	struct socket_peer own = { socket->udiag_ino };
	uint32_t other = 0;

	for (struct rtattr *attribute = (void *)(socket + 1); RTA_OK(attribute, size);
	     attribute = RTA_NEXT(attribute, size)) {
		if (attribute->rta_type == UNIX_DIAG_PEER)
			memcpy(&other, RTA_DATA(attribute), sizeof(other));
		else if (attribute->rta_type == UNIX_DIAG_NAME)
			memcpy(own.name, RTA_DATA(attribute),
			       MIN(RTA_PAYLOAD(attribute), sizeof(own.name) - 1));
	}
	/* An abstract name begins with a NUL. */
	if (!*own.name && own.name[1])
		*own.name = '@';
	if (other)
		*entry_of(peers, other) = own;
}

static void read_unix_sockets(struct table *peers)
{
	struct {
		struct nlmsghdr header;
		struct unix_diag_req body;
	} request = {
		{ sizeof(request), SOCK_DIAG_BY_FAMILY, NLM_F_REQUEST | NLM_F_DUMP },
		{ AF_UNIX, .udiag_states = 1 << STATE_ESTABLISHED,
		  .udiag_show = UDIAG_SHOW_NAME | UDIAG_SHOW_PEER },
	};
	int fd = socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC, NETLINK_SOCK_DIAG);
	bool more = fd >= 0 && write(fd, &request, sizeof(request)) > 0;

	while (more) {
		struct nlmsghdr answers[2048], *answer = answers;
		int size = read(fd, answers, sizeof(answers));

		more = size > 0;
		for (; more && NLMSG_OK(answer, size); answer = NLMSG_NEXT(answer, size)) {
			more = answer->nlmsg_type == SOCK_DIAG_BY_FAMILY;
			if (more)
				add_unix_socket(peers, answer);
		}
	}
	if (fd >= 0)
		close(fd);
}

/* A line is "N: LOCAL REMOTE", six more words, and the inode. */
static void read_tcp_sockets(struct table *peers, const char *path)
{
	char line[256], local[40], remote[40], number[16], key[sizeof(local) + sizeof(remote)];
	FILE *file = fopen(path, "re");
	struct table inodes = {};

	while (file && fgets(line, sizeof(line), file)) {
		uint32_t inode, *other;

		if (sscanf(line, "%*s %39s %39s %*s %*s %*s %*s %*s %*s %15s", local, remote,
			   number) != 3)
			continue;
		inode = strtoul(number, NULL, 10);
		other = table_find(&inodes, key, sprintf(key, "%s %s", remote, local));
		if (other) {
			*entry_of(peers, inode) = (struct socket_peer){ *other, true };
			*entry_of(peers, *other) = (struct socket_peer){ inode, true };
		}
		*(uint32_t *)table_get(&inodes, key, sprintf(key, "%s %s", local, remote),
				       sizeof(inode)) = inode;
	}
	if (file)
		fclose(file);
	table_clear(&inodes, NULL);
}

void socket_peers_read(struct table *peers)
{
	read_unix_sockets(peers);
	read_tcp_sockets(peers, "/proc/net/tcp");
	read_tcp_sockets(peers, "/proc/net/tcp6");
}
