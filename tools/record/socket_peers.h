/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SPOOR_RECORD_SOCKET_PEERS_H
#define SPOOR_RECORD_SOCKET_PEERS_H

#include <stdbool.h>
#include <stdint.h>

#include "tools/common/table.h"

/* The other end of a connected socket, where that is on this machine too. */
struct socket_peer {
	uint32_t inode;
	bool is_tcp;
	char name[128]; /* to which a Unix socket's peer is bound, or "" */
};

/* Fills an empty table, with as much as the kernel tells. */
void socket_peers_read(struct table *peers);

static inline const struct socket_peer *socket_peer(const struct table *peers, uint32_t inode)
{
	return table_find(peers, &inode, sizeof(inode));
}

#endif
