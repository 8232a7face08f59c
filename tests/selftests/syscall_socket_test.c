// SPDX-License-Identifier: GPL-2.0
/* A socket's own ends, its options, and what messages carry. All stays on the loopback device. */
#include <arpa/inet.h>
#include <linux/netlink.h>
#include <poll.h>
#include <pthread.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#include "kselftest_harness.h"
#include "calls.h"

#define LOOPBACK "127 0 0 1"

static struct sockaddr_in bind_to_loopback(int fd)
{
	struct sockaddr_in name = { AF_INET, 0, { htonl(INADDR_LOOPBACK) } };
	socklen_t size = sizeof(name);

	MUST(syscall(SYS_bind, fd, &name, size));
	MUST(getsockname(fd, (struct sockaddr *)&name, &size));
	return name;
}

TEST(a_connection_has_both_ends)
{
	int server = MUST(socket(AF_INET, SOCK_STREAM, 0)), accepted;
	int client = MUST(socket(AF_INET, SOCK_STREAM, 0));
	struct tracing tracing = trace_calls("bind listen connect accept4");
	struct sockaddr_in to = bind_to_loopback(server), from;
	socklen_t size = sizeof(from);
	struct stat status;
	struct cursor at;

	MUST(syscall(SYS_listen, server, 1));
	MUST(syscall(SYS_connect, client, &to, sizeof(to)));
	accepted = MUST(syscall(SYS_accept4, server, NULL, NULL, 0));
	syscall(SYS_listen, MUST(memfd_create("no socket", 0)), 1);
	at = tracing_finish(tracing);
	MUST(getsockname(client, (struct sockaddr *)&from, &size));
	MUST(fstat(accepted, &status));

	TO_EXIT("bind");
	INT_IS("local_port", ntohs(to.sin_port));
	TO_EXIT("listen");
	INT_IS("sock_family", AF_INET);
	INT_IS("sock_type", SOCK_STREAM);
	INT_IS("sock_protocol", IPPROTO_TCP);
	LIST_IS("local_addr", LOOPBACK);
	LIST_IS("peer_addr", "%s", "");
	TO_EXIT("connect");
	INT_IS("local_port", ntohs(from.sin_port));
	INT_IS("peer_port", ntohs(to.sin_port));
	LIST_IS("peer_addr", LOOPBACK);
	TO_EXIT("accept4");
	INT_IS("sock_inode", status.st_ino);
	INT_IS("local_port", ntohs(to.sin_port));
	INT_IS("peer_port", ntohs(from.sin_port));
	TO_EXIT("listen");
	STATUS_IS("sock", NONE);
}

TEST(so_has_one_over_ipv6)
{
	struct sockaddr_in6 name = { AF_INET6, 0, 0, IN6ADDR_LOOPBACK_INIT };
	int fd = socket(AF_INET6, SOCK_DGRAM, 0);
	socklen_t size = sizeof(name);
	struct tracing tracing;
	struct cursor at;

	if (fd < 0 || bind(fd, (struct sockaddr *)&name, size))
		SKIP(return, "the loopback device has no IPv6 address");
	MUST(getsockname(fd, (struct sockaddr *)&name, &size));
	tracing = trace_calls("connect");
	MUST(syscall(SYS_connect, fd, &name, size));
	at = tracing_finish(tracing);

	TO_EXIT("connect");
	INT_IS("sock_protocol", IPPROTO_UDP);
	LIST_IS("local_addr", "0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 1");
	LIST_IS("peer_addr", "0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 1");
	INT_IS("peer_port", ntohs(name.sin6_port));
}

#define REUSED 50
#define ROUNDS 2000

static void *replace_sockets(void *unused)
{
	pin_to_cpu(sysconf(_SC_NPROCESSORS_ONLN) - 1);
	for (int i = 0; i < ROUNDS; i++) {
		int fd = MUST(
			socket(i % 2 ? AF_UNIX : AF_INET, i % 2 ? SOCK_SEQPACKET : SOCK_DGRAM, 0));

		MUST(dup2(fd, REUSED));
		close(fd);
	}
	return NULL;
}

TEST(a_socket_may_be_closed_meanwhile)
{
	struct tracing tracing = trace_calls("listen");
	int sockets = 0;
	pthread_t thread;

	ASSERT_EQ(0, pthread_create(&thread, NULL, replace_sockets, NULL));
	for (int i = 0; i < ROUNDS; i++)
		syscall(SYS_listen, REUSED, 1);
	pthread_join(thread, NULL);
	syscall(SYS_listen, REUSED, 1);

	for (struct cursor at = tracing_finish(tracing); next_record(&at);) {
		if (!record_is(&at, "syscall_exit_listen") || field_int(&at, "sock_status"))
			continue;
		INT_IS("sock_type",
		       field_int(&at, "sock_family") == AF_UNIX ? SOCK_SEQPACKET : SOCK_DGRAM);
		sockets++;
	}
	EXPECT_GT(sockets, 0);
}

/* No socket is needed for an entry. */
TEST(addresses_are_complete)
{
	struct sockaddr_in6 in6 = { AF_INET6, 0, htonl(5), IN6ADDR_LOOPBACK_INIT, 7 };
	struct sockaddr_un abstract = { AF_UNIX, "\0lab" }, file = { AF_UNIX, "@lab" };
	struct sockaddr_nl netlink = { AF_NETLINK, 0, 9, 1 };
	struct tracing tracing = trace_calls("bind");
	struct cursor at;

	syscall(SYS_bind, -1, &in6, sizeof(in6));
	syscall(SYS_bind, -1, &in6, offsetof(struct sockaddr_in6, sin6_scope_id));
	syscall(SYS_bind, -1, &abstract, 6);
	syscall(SYS_bind, -1, &file, 6);
	syscall(SYS_bind, -1, &netlink, sizeof(netlink));
	at = tracing_finish(tracing);

	NEXT("syscall_entry_bind");
	INT_IS("umyaddr_scope_id", 7);
	INT_IS("umyaddr_flowinfo", 5);
	NEXT("syscall_exit_bind");
	NEXT("syscall_entry_bind");
	INT_IS("umyaddr_scope_id", 0);
	for (int is_abstract = 1; is_abstract >= 0; is_abstract--) {
		NEXT("syscall_exit_bind");
		NEXT("syscall_entry_bind");
		EXPECT_STREQ("@lab", field_text(&at, "umyaddr_path"));
		INT_IS("umyaddr_abstract", is_abstract);
	}
	NEXT("syscall_exit_bind");
	NEXT("syscall_entry_bind");
	INT_IS("umyaddr_nl_pid", 9);
	INT_IS("umyaddr_nl_groups", 1);
}

TEST(options)
{
	struct sockaddr_in shut = bind_to_loopback(MUST(socket(AF_INET, SOCK_STREAM, 0)));
	struct pollfd polled = { MUST(socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK, 0)), POLLOUT };
	struct timeval timeout = { 3, 4 };
	struct linger linger = { 1, 5 };
	socklen_t size = sizeof(int);
	struct tracing tracing;
	struct cursor at;
	int value = -2;

	EXPECT_EQ(EINPROGRESS, ERRNO(connect(polled.fd, (struct sockaddr *)&shut, sizeof(shut))));
	MUST(poll(&polled, 1, -1));
	tracing = trace_calls("getsockopt setsockopt");
	syscall(SYS_setsockopt, polled.fd, SOL_SOCKET, SO_KEEPALIVE, &value, sizeof(value));
	syscall(SYS_setsockopt, polled.fd, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof(timeout));
	syscall(SYS_setsockopt, polled.fd, SOL_SOCKET, SO_LINGER, &linger, sizeof(linger));
	syscall(SYS_setsockopt, -1, IPPROTO_TCP, SO_LINGER, &linger, sizeof(linger));
	syscall(SYS_getsockopt, polled.fd, SOL_SOCKET, SO_ERROR, &value, &size);
	at = tracing_finish(tracing);

	NEXT("syscall_entry_setsockopt");
	INT_IS("optval_value", -2);
	NEXT("syscall_exit_setsockopt");
	NEXT("syscall_entry_setsockopt");
	STATUS_IS("optval", NONE);
	INT_IS("optval_timeout_sec", 3);
	INT_IS("optval_timeout_nsec", 4000);
	NEXT("syscall_exit_setsockopt");
	NEXT("syscall_entry_setsockopt");
	INT_IS("optval_linger_sec", 5);
	NEXT("syscall_exit_setsockopt");
	NEXT("syscall_entry_setsockopt");
	STATUS_IS("optval_linger", NONE);
	NEXT("syscall_exit_setsockopt");
	TO_EXIT("getsockopt");
	INT_IS("optval_value", ECONNREFUSED);
	INT_IS("optval_error", ECONNREFUSED);
}

TEST(descriptors_in_messages)
{
	char byte = 0, control[CMSG_SPACE(sizeof(struct ucred)) + CMSG_SPACE(2 * sizeof(int))] = {};
	struct iovec vector = { &byte, 1 };
	struct msghdr message = { NULL, 0, &vector, 1, control, CMSG_SPACE(2 * sizeof(int)) };
	struct cmsghdr *header = CMSG_FIRSTHDR(&message);
	struct tracing tracing;
	int ends[2], got[2];
	struct cursor at;

	MUST(socketpair(AF_UNIX, SOCK_DGRAM, 0, ends));
	MUST(setsockopt(ends[1], SOL_SOCKET, SO_PASSCRED, &(int){ 1 }, sizeof(int)));
	*header = (struct cmsghdr){ CMSG_LEN(sizeof(ends)), SOL_SOCKET, SCM_RIGHTS };
	memcpy(CMSG_DATA(header), ends, sizeof(ends));
	tracing = trace_calls("sendmsg recvmsg");
	MUST(syscall(SYS_sendmsg, ends[0], &message, 0));
	message.msg_controllen = sizeof(control);
	vector.iov_len = 0;
	MUST(syscall(SYS_recvmsg, ends[1], &message, 0));
	at = tracing_finish(tracing);
	/* The credentials come first. */
	memcpy(got, control + CMSG_SPACE(sizeof(struct ucred)) + CMSG_LEN(0), sizeof(got));

	NEXT("syscall_entry_sendmsg");
	LIST_IS("msg_rights", "%d %d", ends[0], ends[1]);
	LIST_IS("msg_iov_len", "1");
	NEXT("syscall_exit_sendmsg");
	TO_EXIT("recvmsg");
	LIST_IS("msg_rights", "%d %d", got[0], got[1]);
	INT_IS("msg_flags", MSG_TRUNC);
}

#define MESSAGES 40

TEST(batches)
{
	int receiver = MUST(socket(AF_INET, SOCK_DGRAM, 0)),
	    other = MUST(socket(AF_INET, SOCK_DGRAM, 0));
	struct sockaddr_in to[] = { bind_to_loopback(receiver), bind_to_loopback(other) }, from[2];
	char bytes[16] = "0123456789";
	struct iovec vectors[] = { { bytes, 3 }, { bytes, 5 }, { bytes, sizeof(bytes) } };
	struct mmsghdr out[MESSAGES], in[2];
	struct tracing tracing = tracing_prepare();
	struct sockaddr_in peer;
	const char *peers;
	struct cursor at;
	size_t size;

	for (int i = 0; i < MESSAGES; i++)
		out[i] = (struct mmsghdr){ { &to[i == 1], sizeof(*to), &vectors[!!i], 1 } };
	for (int i = 0; i < 2; i++)
		in[i] = (struct mmsghdr){ { &from[i], sizeof(*from), &vectors[2], 1 } };
	tracing_add(tracing, SPOOR_PROBE_SYSCALL, "sendmmsg recvmmsg");
	session_start(tracing.session);
	EXPECT_EQ(MESSAGES, syscall(SYS_sendmmsg, other, out, MESSAGES, 0));
	EXPECT_EQ(2, syscall(SYS_recvmmsg, receiver, in, 2, 0, NULL));
	EXPECT_EQ(0, syscall(SYS_sendmmsg, other, out, 0, 0));
	at = tracing_finish(tracing);

	NEXT("syscall_entry_sendmmsg");
	INT_IS("msg_port", ntohs(to[0].sin_port));
	NEXT("syscall_exit_sendmmsg");
	STATUS_IS("mmsg", CUT);
	INT_IS("bytes", 3 + 5 * (MESSAGES - 1));
	peers = field_bytes(&at, "mmsg_peers", &size);
	ASSERT_EQ(32 * sizeof(struct sockaddr_in6), size);
	memcpy(&peer, peers + sizeof(struct sockaddr_in6), sizeof(peer));
	EXPECT_EQ(to[1].sin_port, peer.sin_port);
	TO_EXIT("recvmmsg");
	INT_IS("msg_port", ntohs(to[1].sin_port));
	INT_IS("bytes", 8);
	LIST_IS("mmsg_len", "3 5");
	NEXT("syscall_entry_sendmmsg");
	STATUS_IS("msg", NONE);
}

TEST_HARNESS_MAIN
