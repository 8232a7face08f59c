/* SPDX-License-Identifier: GPL-2.0 */
/* The names of sockets' protocols and ends, from the fields of system calls. */
#ifndef SPOOR_MODEL_SOCKET_H
#define SPOOR_MODEL_SOCKET_H

#include "tools/decode/event.h"

/* Those of one socket address. Any may be NULL. */
struct address_fields {
	const struct field *family, *addr, *port, *path;
};

struct socket_fields {
	struct address_fields given;	   /* that the call takes or returns */
	struct address_fields local, peer; /* as the socket itself has them */
	const struct field *type, *protocol;
};

void socket_find_fields(struct socket_fields *fields, const struct kind *kind);

/* Such as "TCP", from the arguments of socket(). */
const char *socket_protocol(int64_t family, int64_t type, int64_t protocol);

/* Such as "10.0.0.1:80", for the caller to free. NULL if the event has no such address, or no port. */
char *socket_address(const struct event *event, const struct address_fields *fields);

#endif
