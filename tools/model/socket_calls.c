// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <stdlib.h>

#include "abi/spoor_ioctl.h"
#include "tools/model/socket_calls.h"

/* As Linux numbers them, whatever the machine that reads. */
#define MESSAGE_PEEK	0x2
#define MESSAGE_ON_EXEC 0x40000000

static void leave_pair(const struct event *event, const struct call *call, int result)
{
	const struct field *field = event->kind->file_binding->fds;
	const int64_t *arguments = call->files.arguments;
	struct value fds = field_value(event, field);
	bool is_pipe = starts_with(call->name, "pipe");
	const char *stem = is_pipe ? "pipe" :
				     socket_protocol(arguments[1], arguments[0], arguments[2]);
	struct file *ends[2];

	if (result || fds.length != 2 || field_number(event, field->status) != SPOOR_READ_OK)
		return;
	event->machine->files.nr_pairs++;
	for (int i = 0; i < 2; i++)
		ends[i] = file_new(is_pipe ? FILE_PIPE : FILE_SOCKET,
				   xasprintf("%s:#%" PRIu64, stem, event->machine->files.nr_pairs));
	file_pair(ends[0], ends[1]);
	for (int i = 0; i < 2; i++)
		install(event, call, value_item(fds, i).number, ends[i]);
}

static void leave_socket(const struct event *event, const struct call *call, int result)
{
	const int64_t *arguments = call->files.arguments;

	install(event, call, result,
		file_new_socket(socket_protocol(arguments[1], arguments[0], arguments[2])));
}

static struct file *socket_of(const struct call *call)
{
	return call->file && call->file->protocol ? (struct file *)call->file : NULL;
}

/* The socket's own ends outrank @local and @remote, if the exit has them. */
static void set_ends(const struct event *event, struct file *socket, const char *local,
		     const char *remote)
{
	const struct socket_fields *fields = &event->kind->file_binding->socket;
	char *own_local = socket_address(event, &fields->local);
	char *own_remote = socket_address(event, &fields->peer);

	file_set_ends(socket, own_local ?: local, own_remote ?: remote);
	free(own_local);
	free(own_remote);
}

/* The protocol that the exit tells of, or NULL. */
static const char *own_protocol(const struct event *event)
{
	const struct socket_fields *fields = &event->kind->file_binding->socket;
	int64_t family = field_number(event, fields->local.family);

	return family ? socket_protocol(family, field_number(event, fields->type),
					field_number(event, fields->protocol)) :
			NULL;
}

static bool is_wildcard(const char *address)
{
	return address && (starts_with(address, "0.0.0.0:") || starts_with(address, "[::]:"));
}

static void leave_accept(const struct event *event, const struct call *call, int result)
{
	const struct file *listener = socket_of(call);
	const char *protocol = own_protocol(event) ?: listener ? listener->protocol : "socket";
	struct file *socket;
	char *remote;

	if (result < 0)
		return;
	socket = file_new_socket(protocol);
	socket->accepted = true;
	remote = socket_address(event, &event->kind->file_binding->socket.given);
	set_ends(event, socket, listener ? listener->local : NULL, remote);
	install(event, call, result, socket);
	free(remote);
}

static void enter_address(const struct event *event, struct call *call)
{
	call->files.text = socket_address(event, &event->kind->file_binding->socket.given);
}

static void leave_bind(const struct event *event, const struct call *call, int result)
{
	struct file *socket = socket_of(call);

	if (result)
		return;
	touch(event, call->fd, UNKNOWN);
	if (socket)
		set_ends(event, socket, call->files.text ?: socket->local, socket->remote);
}

static bool is_error_among(const struct event *event, int result, const char *pattern)
{
	return like(dictionary_error(event->trace->abi, result) ?: "", pattern);
}

/* A connection that fails is still named by where it was to go, unless the socket had another. */
static void leave_connect(const struct event *event, const struct call *call, int result)
{
	struct file *socket = socket_of(call);

	touch(event, call->fd, UNKNOWN);
	if (!socket || (result && socket->remote &&
			!(starts_with(socket->protocol, "TCP") &&
			  !is_error_among(event, result, "@(EISCONN|EALREADY|EINVAL|EFAULT)"))))
		return;
	set_ends(event, socket, is_wildcard(socket->local) ? NULL : socket->local,
		 call->files.text);
}

static void leave_getname(const struct event *event, const struct call *call, int result)
{
	struct file *socket = socket_of(call);
	char *address;

	if (result || !socket)
		return;
	address = socket_address(event, &event->kind->file_binding->socket.given);
	if (address && !strcmp(call->name, "getsockname"))
		file_set_ends(socket, address, socket->remote);
	else if (address)
		file_set_ends(socket, socket->local, address);
	free(address);
}

static struct file_end *end_of(const struct file *file)
{
	return file ? file->end : NULL;
}

static struct file_end *receiver_of(const struct call *call)
{
	return end_of(call->file) ? end_of(call->file->end->other) : NULL;
}

/* The descriptors that a message carries. */
static struct value rights_of(const struct event *event)
{
	return field_value(event, event->kind->file_binding->fds);
}

/* Only a message that is alone on its way is sure to be the one that arrives. */
static void enter_sendmsg(const struct event *event, struct call *call)
{
	const struct field *field = event->kind->file_binding->fds;
	int status = field ? field_number(event, field->status) : SPOOR_READ_UNREADABLE;
	struct file_end *receiver = receiver_of(call);
	struct value fds = rights_of(event);

	if (!receiver || (!fds.length && status != SPOOR_READ_UNREADABLE))
		return;
	call->files.passes_files = true;
	file_drop_passed(receiver);
	if (receiver->nr_messages++ || event->kind->declared->filter)
		return;
	for (uint64_t i = 0; i < fds.length; i++) {
		const struct file *file = file_of(event, value_item(fds, i).number);

		/* Sockets that held each other would never be freed. */
		if (end_of(file) && file->type == FILE_SOCKET)
			file = NULL;
		*APPEND(receiver->passed, receiver->nr_passed) = file_get(file);
	}
}

static void end_message(struct file_end *receiver)
{
	file_drop_passed(receiver);
	receiver->nr_messages -= !!receiver->nr_messages;
}

static void leave_sendmsg(const struct event *event, const struct call *call, int result)
{
	if (result < 0 && call->files.passes_files && receiver_of(call))
		end_message(receiver_of(call));
}

/* Any message of a batch may carry descriptors. */
static void enter_sendmmsg(const struct event *event, struct call *call)
{
	struct file_end *receiver = receiver_of(call);

	if (!receiver)
		return;
	file_drop_passed(receiver);
	receiver->nr_messages = UINT32_MAX;
}

static void leave_recvmsg(const struct event *event, const struct call *call, int result)
{
	struct file_end *receiver = end_of(call->file);
	struct value fds = rights_of(event);
	bool is_known = receiver && receiver->nr_passed == fds.length;

	if (result < 0)
		return;
	for (uint64_t i = 0; i < fds.length; i++)
		install(event, call, value_item(fds, i).number,
			is_known ? file_get(receiver->passed[i]) : NULL);
	if (receiver && fds.length && !(call->files.arguments[0] & MESSAGE_PEEK))
		end_message(receiver);
}

/* clang-format off */
const struct file_rule socket_rules[] = {
	{ "pipe",		leave_pair },
	{ "pipe2",		leave_pair, { "flags" }, ON_EXEC },
	{ "socketpair",		leave_pair, { "type", "family", "protocol" }, ON_EXEC },
	{ "socket",		leave_socket, { "type", "family", "protocol" }, ON_EXEC },
	{ "accept",		leave_accept },
	{ "accept4",		leave_accept, { "flags" }, ON_EXEC },
	{ "@(bind|listen)",	leave_bind, .enter = enter_address },
	{ "connect",		leave_connect, .enter = enter_address },
	{ "get@(sock|peer)name", leave_getname },
	{ "sendmsg",		leave_sendmsg, .enter = enter_sendmsg },
	{ "sendmmsg",		.enter = enter_sendmmsg },
	{ "recvmsg",		leave_recvmsg, { "flags" }, MESSAGE_ON_EXEC },
	{}
};

/* clang-format on */
