// SPDX-License-Identifier: GPL-2.0
#include <arpa/inet.h>
#include <stdlib.h>

#include "abi/spoor_ioctl.h"
#include "tools/model/socket.h"

#define TYPE_MASK 0xf
#define ANY	  (-1)

/* By Linux's numbers. The names are those that the kernel gives in the state. */
static const struct {
	int family, type, protocol;
	const char *name;
} protocols[] = {
	{ 1, 1, ANY, "UNIX-STREAM" }, { 1, ANY, ANY, "UNIX" },	  { 2, 3, ANY, "RAW" },
	{ 2, 1, 0, "TCP" },	      { 2, 1, 6, "TCP" },	  { 2, 2, 0, "UDP" },
	{ 2, 2, 17, "UDP" },	      { 2, 2, 1, "PING" },	  { 2, ANY, 132, "SCTP" },
	{ 2, 1, 262, "MPTCP" },	      { 10, 3, ANY, "RAWv6" },	  { 10, 1, 0, "TCPv6" },
	{ 10, 1, 6, "TCPv6" },	      { 10, 2, 0, "UDPv6" },	  { 10, 2, 17, "UDPv6" },
	{ 10, 2, 58, "PINGv6" },      { 10, ANY, 132, "SCTPv6" }, { 10, 1, 262, "MPTCPv6" },
	{ 16, ANY, ANY, "NETLINK" },  { 17, ANY, ANY, "PACKET" }, { 40, ANY, ANY, "AF_VSOCK" },
};

const char *socket_protocol(int64_t family, int64_t type, int64_t protocol)
{
	for (size_t i = 0; i < ARRAY_SIZE(protocols); i++)
		if (protocols[i].family == family &&
		    (protocols[i].type == ANY || protocols[i].type == (type & TYPE_MASK)) &&
		    (protocols[i].protocol == ANY || protocols[i].protocol == protocol))
			return protocols[i].name;
	return "socket";
}

static const struct field *find_part(const struct kind *kind, struct text prefix, const char *part)
{
	char *name = xasprintf("%.*s_%s", (int)prefix.length, prefix.bytes, part);
	const struct field *field = fields_find(&kind->payload, name);

	free(name);
	return field;
}

static struct address_fields find_address(const struct kind *kind, const char *name, size_t length)
{
	struct text prefix = { name, length };

	return (struct address_fields){
		find_part(kind, prefix, "family"),
		find_part(kind, prefix, "addr"),
		find_part(kind, prefix, "port"),
		find_part(kind, prefix, "path"),
	};
}

void socket_find_fields(struct socket_fields *fields, const struct kind *kind)
{
	const struct field *field;

	fields->local = find_address(kind, "local", strlen("local"));
	fields->peer = find_address(kind, "peer", strlen("peer"));
	fields->local.family = fields_find(&kind->payload, "sock_family");
	fields->type = fields_find(&kind->payload, "sock_type");
	fields->protocol = fields_find(&kind->payload, "sock_protocol");
	for_each_field(field, &kind->payload)
		if (like(field->name, "*_family") && field != fields->local.family)
			fields->given = find_address(kind, field->name,
						     strlen(field->name) - strlen("_family"));
}

static bool was_read(const struct event *event, const struct field *field)
{
	return field && field_number(event, field->status) == SPOOR_READ_OK;
}

char *socket_address(const struct event *event, const struct address_fields *fields)
{
	struct value address = field_value(event, fields->addr);
	struct text path = field_text(event, fields->path);
	unsigned int port = field_number(event, fields->port);
	unsigned char bytes[sizeof(struct in6_addr)];
	char text[INET6_ADDRSTRLEN];

	/* The name of a socket that has none is in parentheses. */
	if (was_read(event, fields->path) && path.length && *path.bytes != '(')
		return xstrndup(path.bytes, path.length);
	if (!was_read(event, fields->addr) || !port || !value_is(address, TYPE_ARRAY) ||
	    (address.length != sizeof(struct in_addr) && address.length != sizeof(bytes)))
		return NULL;
	for (size_t i = 0; i < address.length; i++)
		bytes[i] = value_item(address, i).number;
	if (address.length == sizeof(bytes))
		return xasprintf("[%s]:%u", inet_ntop(AF_INET6, bytes, text, sizeof(text)), port);
	return xasprintf("%s:%u", inet_ntop(AF_INET, bytes, text, sizeof(text)), port);
}
