// SPDX-License-Identifier: GPL-2.0
/* Socket addresses, a socket's own ends, and what messages carry beside their data. */
#include <linux/file.h>
#include <linux/in.h>
#include <linux/in6.h>
#include <net/sock.h>

#include "pointers.h"

#define CONTROL_MESSAGES 16 /* that are looked at, in one message */

static void put_bytes(struct cursor *cursor, const void *bytes, size_t count)
{
	memcpy(cursor->tail, bytes, count);
	put_count(cursor, count, 1);
}

/* A name in the abstract namespace begins with a NUL, and is shown with '@' for each. */
static void put_socket_path(struct cursor *cursor, char *path, size_t size)
{
	bool abstract = size && !path[0];

	if (!abstract)
		size = strnlen(path, size);
	for (size_t i = 0; i < size; i++)
		path[i] = path[i] ?: '@';
	put_bytes(cursor, size ? path : "(unnamed)", size ?: strlen("(unnamed)"));
	put(cursor, u8, abstract);
}

enum spoor_read syscall_put_address(struct cursor *cursor, const void __user *from, int length)
{
	union {
		struct sockaddr_in in;
		struct sockaddr_in6 in6;
		struct sockaddr_nl nl;
		struct {
			sa_family_t family;
			char data[sizeof(struct sockaddr_storage) - sizeof(sa_family_t)];
		};
	} address;
	int size = clamp_t(int, length, 0, min_t(int, cursor->state->room, sizeof(address)));
	size_t data_size = size - sizeof(sa_family_t);
	const void *data = address.data;
	__be16 port = 0;

	if (size < sizeof(sa_family_t))
		return size < length ? SPOOR_READ_CUT : SPOOR_READ_NONE;
	memset(&address.in6, 0, sizeof(address.in6));
	if (user_peek(&address, from, size))
		return SPOOR_READ_UNREADABLE;

	if (address.family == AF_INET && size >= offsetofend(struct sockaddr_in, sin_addr)) {
		port = address.in.sin_port;
		data = &address.in.sin_addr;
		data_size = sizeof(address.in.sin_addr);
	} else if (address.family == AF_INET6 &&
		   size >= offsetofend(struct sockaddr_in6, sin6_addr)) {
		port = address.in6.sin6_port;
		data = &address.in6.sin6_addr;
		data_size = sizeof(address.in6.sin6_addr);
	}

	put(cursor, u16, address.family);
	put(cursor, __be16, port);
	put_bytes(cursor, data, address.family == AF_UNIX ? 0 : data_size);
	if (address.family == AF_UNIX) {
		put_socket_path(cursor, address.data, data_size);
	} else {
		put(cursor, u16, 0);
		put(cursor, u8, false);
		put(cursor, u32, address.family == AF_INET6 ? address.in6.sin6_scope_id : 0);
		put(cursor, u32, address.family == AF_INET6 ? ntohl(address.in6.sin6_flowinfo) : 0);
		put(cursor, u32, address.family == AF_NETLINK ? address.nl.nl_pid : 0);
		put(cursor, u32, address.family == AF_NETLINK ? address.nl.nl_groups : 0);
	}
	return size < length ? SPOOR_READ_CUT : SPOOR_READ_OK;
}

static void put_ends(struct cursor *cursor, const struct sock *sk, int family)
{
	const void *local = &sk->sk_rcv_saddr, *peer = &sk->sk_daddr;
	size_t size = family == AF_INET ? sizeof(struct in_addr) : 0;
	u16 peer_port = ntohs(READ_ONCE(sk->sk_dport));

#if IS_ENABLED(CONFIG_IPV6)
	if (family == AF_INET6) {
		local = &sk->sk_v6_rcv_saddr;
		peer = &sk->sk_v6_daddr;
		size = sizeof(struct in6_addr);
	}
#endif
	if (!size)
		return;
	put_bytes(cursor, local, size);
	put(cursor, u16, READ_ONCE(sk->sk_num));
	put_bytes(cursor, peer, peer_port ? size : 0);
	put(cursor, u16, peer_port);
}

/*
 * The reference keeps the socket whole if another thread closes it. Taking and
 * dropping one needs no lock: the last is put on the way back to user space.
 */
enum spoor_read syscall_put_socket(struct cursor *cursor, int fd)
{
	int err;
	struct socket *socket = IS_ENABLED(CONFIG_NET) ? sockfd_lookup(fd, &err) : NULL;
	const struct sock *sk = socket ? READ_ONCE(socket->sk) : NULL;

	if (sk) {
		int family = READ_ONCE(sk->sk_family);

		put(cursor, u16, family);
		put(cursor, u16, sk->sk_type);
		put(cursor, u16, sk->sk_protocol);
		put(cursor, u64, SOCK_INODE(socket)->i_ino);
		put_ends(cursor, sk, family);
	}
	if (socket)
		sockfd_put(socket);
	return sk ? SPOOR_READ_OK : SPOOR_READ_NONE;
}

/* Append the descriptors that one message passes, which *@count counts. */
static enum spoor_read add_rights(struct cursor *cursor, const void __user *message, size_t *count)
{
	size_t word = syscall_pointer_size(cursor->plan), header = word + 2 * sizeof(int), fds;
	unsigned long left, length;
	const void __user *at;
	int kind[2];

	if (syscall_peek_pointer(cursor->plan, &at, message, 4) ||
	    syscall_peek_word(cursor->plan, &left, message, 5))
		return SPOOR_READ_UNREADABLE;

	for (int i = 0; at && left >= header; i++) {
		if (i == CONTROL_MESSAGES)
			return SPOOR_READ_CUT;
		if (syscall_peek_word(cursor->plan, &length, at, 0) ||
		    user_peek(kind, at + word, sizeof(kind)))
			return SPOOR_READ_UNREADABLE;
		if (length < header || length > left)
			break;
		fds = kind[0] == SOL_SOCKET && kind[1] == SCM_RIGHTS ?
			      (length - header) / sizeof(int) :
			      0;
		if (fds > SYSCALL_RIGHTS_MAX - *count)
			return SPOOR_READ_CUT;
		if (user_peek(cursor->tail + *count * sizeof(int), at + header, fds * sizeof(int)))
			return SPOOR_READ_UNREADABLE;
		*count += fds;
		length = min(ALIGN(length, word), left);
		at += length;
		left -= length;
	}
	return SPOOR_READ_OK;
}

enum spoor_read syscall_put_rights(struct cursor *cursor, const void __user *from, u32 messages)
{
	size_t stride = SYSCALL_MMSGHDR_WORDS * syscall_pointer_size(cursor->plan), count = 0;
	enum spoor_read status = SPOOR_READ_OK;

	for (u32 i = 0; i < min_t(u32, messages, SYSCALL_SCAN_MAX) && !status; i++)
		status = add_rights(cursor, from + i * stride, &count);
	put_count(cursor, count, sizeof(int));
	return count && status ? SPOOR_READ_CUT : status;
}

/* Copy a message's IPv4 or IPv6 address, padded with zeros, and say whether it has one. */
static bool read_peer(const struct cursor *cursor, char *to, const void __user *message)
{
	const void __user *name;
	sa_family_t family;
	u32 size;

	memset(to, 0, SYSCALL_PEER_SIZE);
	syscall_peek_pointer(cursor->plan, &name, message, 0);
	user_peek(&size, message + syscall_pointer_size(cursor->plan), sizeof(size));
	size = min3(size, (u32)cursor->state->room, (u32)SYSCALL_PEER_SIZE);
	if (size < sizeof(struct sockaddr_in) || user_peek(&family, name, sizeof(family)))
		return false;
	return (family == AF_INET || family == AF_INET6) && !user_peek(to, name, size);
}

enum spoor_read syscall_put_batch(struct cursor *cursor, const void __user *from, u32 messages)
{
	size_t stride = SYSCALL_MMSGHDR_WORDS * syscall_pointer_size(cursor->plan);
	u32 kept = min_t(u32, messages, SYSCALL_ELEMENTS), length, i;
	u64 bytes = 0;

	for (i = 0; i < min_t(u32, messages, SYSCALL_SCAN_MAX); i++) {
		if (syscall_peek_msg_len(cursor->plan, &length, from + i * stride))
			return SPOOR_READ_UNREADABLE;
		if (i < kept)
			spoor_put(cursor->tail + i * sizeof(u32), u32, length);
		bytes += length;
	}
	put(cursor, u64, bytes);
	put_count(cursor, kept, sizeof(u32));

	for (i = 0; i < kept; i++) {
		if (!read_peer(cursor, cursor->tail + i * SYSCALL_PEER_SIZE, from + i * stride))
			break;
	}
	put_count(cursor, i * SYSCALL_PEER_SIZE, 1);
	return kept < messages ? SPOOR_READ_CUT : SPOOR_READ_OK;
}
