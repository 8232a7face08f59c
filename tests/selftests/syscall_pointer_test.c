// SPDX-License-Identifier: GPL-2.0
/* Socket addresses, times and results. */
#include <arpa/inet.h>
#include <linux/futex.h>
#include <linux/netlink.h>
#include <linux/sched.h>
#include <linux/time_types.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <time.h>

#include "kselftest_harness.h"
#include "busy.h"
#include "calls.h"

/* All that the record has of an address: "status family port bytes path". */
static char *address(const struct cursor *at, const char *name)
{
	static const char *const statuses[] = {
		"ok", "null", "empty", "unreadable", "cut", "none"
	};
	const unsigned char *bytes;
	char *hex = "";
	size_t size;

	bytes = field_bytes(at, format("%s_addr", name), &size);
	for (size_t i = 0; i < size; i++)
		hex = format("%s%02x", hex, bytes[i]);
	return format("%s %d %d %s %s", statuses[field_int(at, format("%s_status", name))],
		      (int)field_int(at, format("%s_family", name)),
		      (int)field_int(at, format("%s_port", name)), hex,
		      field_text(at, format("%s_path", name)));
}

#define CONNECTED_TO(text)                                     \
	do {                                                   \
		NEXT("syscall_entry_connect");                 \
		EXPECT_STREQ(text, address(&at, "uservaddr")); \
		NEXT("syscall_exit_connect");                  \
	} while (0)

/* No socket is needed for an entry, so nothing is sent anywhere. */
TEST(addresses_of_every_family)
{
	struct sockaddr_in in = { AF_INET, htons(8080), { htonl(INADDR_LOOPBACK) } };
	struct sockaddr_in6 in6 = { AF_INET6, htons(443), 0, IN6ADDR_LOOPBACK_INIT };
	struct sockaddr_un named = { AF_UNIX, "/run/a\0stale" }, abstract = { AF_UNIX, "\0a\0bc" };
	struct sockaddr_nl netlink = { AF_NETLINK, 0, 0x01010101, 0x02020202 };
	struct sockaddr_un *full = zalloc(1000);
	struct tracing tracing = trace_calls("connect");
	struct cursor at;

	memset(full, 'x', 1000);
	full->sun_family = AF_UNIX;
	syscall(SYS_connect, -1, &in, sizeof(in));
	syscall(SYS_connect, -1, &in6, sizeof(in6));
	syscall(SYS_connect, -1, &named, sizeof(named));
	syscall(SYS_connect, -1, &abstract, sizeof(sa_family_t) + 4);
	syscall(SYS_connect, -1, &named, sizeof(sa_family_t));
	syscall(SYS_connect, -1, &netlink, sizeof(netlink));
	syscall(SYS_connect, -1, &in, 5);
	syscall(SYS_connect, -1, full, 1000);
	syscall(SYS_connect, -1, NULL, sizeof(in));
	syscall(SYS_connect, -1, 8, sizeof(in));
	syscall(SYS_connect, -1, &in, -1);
	at = tracing_finish(tracing);

	CONNECTED_TO("ok 2 8080 7f000001 ");
	CONNECTED_TO("ok 10 443 00000000000000000000000000000001 ");
	CONNECTED_TO("ok 1 0  /run/a");
	CONNECTED_TO("ok 1 0  @a@b");
	CONNECTED_TO("ok 1 0  (unnamed)");
	CONNECTED_TO("ok 16 0 00000101010102020202 ");
	CONNECTED_TO("ok 2 0 1f907f ");
	CONNECTED_TO(format("cut 1 0  %.126s", full->sun_path));
	CONNECTED_TO("null 0 0  ");
	CONNECTED_TO("unreadable 0 0  ");
	CONNECTED_TO("none 0 0  ");
}

static char *loopback(const struct sockaddr_in *name)
{
	return format("ok 2 %d 7f000001 ", ntohs(name->sin_port));
}

TEST(accept_gives_the_peer_and_nothing_past_its_buffer)
{
	struct sockaddr_in server_name, client_name, peer;
	int server = loopback_socket(SOCK_STREAM | SOCK_NONBLOCK, &server_name);
	int client = loopback_socket(SOCK_STREAM, &client_name), fd;
	socklen_t size = sizeof(peer);
	struct tracing tracing;
	struct cursor at;

	MUST(listen(server, 1));
	tracing = trace_calls("accept4 getpeername");
	syscall(SYS_accept4, server, &peer, &size, 0);
	MUST(connect(client, (struct sockaddr *)&server_name, sizeof(server_name)));
	MUST(fcntl(server, F_SETFL, 0));
	fd = MUST(syscall(SYS_accept4, server, &peer, &size, 0));
	memset(&peer, 'S', sizeof(peer));
	size = 4;
	MUST(syscall(SYS_getpeername, fd, &peer, &size));
	at = tracing_finish(tracing);

	TO_EXIT("accept4");
	INT_IS("ret", -EAGAIN);
	EXPECT_STREQ("none 0 0  ", address(&at, "upeer_sockaddr"));
	NEXT("syscall_entry_accept4");
	INT_IS("upeer_sockaddr", (uintptr_t)&peer);
	NEXT("syscall_exit_accept4");
	EXPECT_STREQ(loopback(&client_name), address(&at, "upeer_sockaddr"));
	TO_EXIT("getpeername");
	EXPECT_STREQ(format("cut 2 0 %04x ", ntohs(client_name.sin_port)),
		     address(&at, "usockaddr"));
}

TEST(datagrams_name_their_ends)
{
	struct sockaddr_in to, from, peer;
	int receiver = loopback_socket(SOCK_DGRAM, &to),
	    sender = loopback_socket(SOCK_DGRAM, &from);
	struct msghdr out = { &to, sizeof(to) }, in = { &peer, sizeof(peer) };
	struct tracing tracing = trace_calls("sendto recvfrom sendmsg recvmsg");
	socklen_t size = sizeof(peer);
	struct cursor at;

	MUST(syscall(SYS_sendto, sender, "", 0, 0, &to, sizeof(to)));
	MUST(syscall(SYS_recvfrom, receiver, NULL, 0, MSG_PEEK, NULL, NULL));
	MUST(syscall(SYS_recvfrom, receiver, NULL, 0, 0, &peer, &size));
	MUST(syscall(SYS_sendmsg, sender, &out, 0));
	MUST(syscall(SYS_recvmsg, receiver, &in, 0));
	at = tracing_finish(tracing);

	NEXT("syscall_entry_sendto");
	EXPECT_STREQ(loopback(&to), address(&at, "addr"));
	NEXT("syscall_exit_sendto");
	TO_EXIT("recvfrom");
	EXPECT_STREQ("null 0 0  ", address(&at, "addr"));
	TO_EXIT("recvfrom");
	EXPECT_STREQ(loopback(&from), address(&at, "addr"));
	NEXT("syscall_entry_sendmsg");
	EXPECT_STREQ(loopback(&to), address(&at, "msg"));
	NEXT("syscall_exit_sendmsg");
	TO_EXIT("recvmsg");
	EXPECT_STREQ(loopback(&from), address(&at, "msg"));
}

#define TIME_IS(field, status, sec, nsec)                     \
	do {                                                  \
		INT_IS(field "_status", SPOOR_READ_##status); \
		INT_IS(field "_sec", sec);                    \
		INT_IS(field "_nsec", nsec);                  \
	} while (0)

/* On a 32-bit machine, the calls that take 64-bit times have names of their own. */
#ifdef SYS_ppoll_time64
#define TIME64		 "_time64"
#define SYS_TIME64(call) SYS_##call##_time64
#else
#define TIME64		 ""
#define SYS_TIME64(call) SYS_##call
#endif

TEST(time_outs)
{
	struct tracing tracing = trace_calls("ppoll" TIME64 " futex" TIME64);
	struct __kernel_timespec time = { 5000000000, 123456789 };
	struct cursor at;
	int word = 1;

	syscall(SYS_TIME64(ppoll), 8, 1, &time, 8, 8);
	syscall(SYS_TIME64(ppoll), 8, 1, NULL, NULL, 0);
	syscall(SYS_TIME64(ppoll), 8, 1, 8, NULL, 0);
	syscall(SYS_TIME64(futex), &word, FUTEX_WAIT_PRIVATE, 0, &time);
	syscall(SYS_TIME64(futex), &word, FUTEX_WAKE_PRIVATE, 0, &time);
	at = tracing_finish(tracing);

	NEXT("syscall_entry_ppoll" TIME64);
	TIME_IS("tsp", OK, 5000000000, 123456789);
	NEXT("syscall_exit_ppoll" TIME64);
	NEXT("syscall_entry_ppoll" TIME64);
	TIME_IS("tsp", NULL, 0, 0);
	NEXT("syscall_exit_ppoll" TIME64);
	NEXT("syscall_entry_ppoll" TIME64);
	TIME_IS("tsp", UNREADABLE, 0, 0);
	NEXT("syscall_exit_ppoll" TIME64);
	NEXT("syscall_entry_futex" TIME64);
	TIME_IS("utime", OK, 5000000000, 123456789);
	NEXT("syscall_exit_futex" TIME64);
	NEXT("syscall_entry_futex" TIME64);
	TIME_IS("utime", NONE, 0, 0);
}

static void handle(int signal)
{
}

TEST(times_that_calls_return)
{
	struct itimerval ticks = { { 0, 20000 }, { 0, 20000 } }, off = {};
	struct timespec now, nap = { 0, 1 }, sleep = { 1000, 0 }, left;
	struct sigaction action = { .sa_handler = handle };
	struct tracing tracing;
	struct timeval day;
	struct cursor at;

	MUST(sigaction(SIGALRM, &action, NULL));
	tracing = trace_calls("clock_gettime gettimeofday nanosleep");
	syscall(SYS_clock_gettime, CLOCK_REALTIME, &now);
	syscall(SYS_gettimeofday, &day, NULL);
	syscall(SYS_nanosleep, &nap, &left);
	MUST(setitimer(ITIMER_REAL, &ticks, NULL));
	syscall(SYS_nanosleep, &sleep, &left);
	MUST(setitimer(ITIMER_REAL, &off, NULL));
	at = tracing_finish(tracing);

	TO_EXIT("clock_gettime");
	TIME_IS("tp", OK, now.tv_sec, now.tv_nsec);
	TO_EXIT("gettimeofday");
	TIME_IS("tv", OK, day.tv_sec, day.tv_usec * 1000);
	NEXT("syscall_entry_nanosleep");
	TIME_IS("rqtp", OK, 0, 1);
	NEXT("syscall_exit_nanosleep");
	TIME_IS("rmtp", NONE, 0, 0);
	TO_EXIT("nanosleep");
	TIME_IS("rmtp", OK, left.tv_sec, left.tv_nsec);
}

TEST(results)
{
	char *link = format("%s/link", scratch_dir()), text[64];
	struct tracing tracing;
	int fds[2], status;
	struct cursor at;
	pid_t child = MUST(fork());

	if (!child)
		_exit(42);
	MUST(symlink("target", link));
	MUST(chdir("/tmp"));
	memset(text, 'S', sizeof(text));

	tracing = trace_calls("pipe2 wait4 readlinkat getcwd");
	MUST(syscall(SYS_pipe2, fds, 0));
	syscall(SYS_pipe2, fds, -1);
	MUST(syscall(SYS_wait4, child, &status, 0, NULL));
	MUST(syscall(SYS_readlinkat, AT_FDCWD, link, text, sizeof(text)));
	syscall(SYS_readlinkat, AT_FDCWD, strdup("/"), text, sizeof(text));
	MUST(syscall(SYS_getcwd, text, sizeof(text)));
	at = tracing_finish(tracing);

	TO_EXIT("pipe2");
	STATUS_IS("fildes", OK);
	EXPECT_EQ(fds[0], field_element(&at, "fildes", 0));
	EXPECT_EQ(fds[1], field_element(&at, "fildes", 1));
	TO_EXIT("pipe2");
	STATUS_IS("fildes", NONE);
	EXPECT_EQ(0, field_element(&at, "fildes", 1));
	TO_EXIT("wait4");
	INT_IS("stat_addr", W_EXITCODE(42, 0));
	NEXT("syscall_entry_readlinkat");
	TEXT_IS("pathname", OK, link);
	NEXT("syscall_exit_readlinkat");
	TEXT_IS("buf", OK, "target");
	TO_EXIT("readlinkat");
	TEXT_IS("buf", NONE, "");
	TO_EXIT("getcwd");
	TEXT_IS("buf", OK, "/tmp");
}

/* The kernel refuses a thread that shares no signal handlers, so none of these makes one. */
TEST(the_flags_of_clone3)
{
	struct clone_args args = { .flags = CLONE_THREAD | CLONE_CLEAR_SIGHAND };
	struct tracing tracing = trace_calls("clone3");
	struct cursor at;

	EXPECT_EQ(EINVAL, ERRNO(syscall(SYS_clone3, &args, sizeof(args))));
	EXPECT_EQ(EFAULT, ERRNO(syscall(SYS_clone3, 8, sizeof(args))));
	at = tracing_finish(tracing);

	NEXT("syscall_entry_clone3");
	STATUS_IS("uargs", OK);
	INT_IS("flags", CLONE_THREAD | CLONE_CLEAR_SIGHAND);
	NEXT("syscall_exit_clone3");
	NEXT("syscall_entry_clone3");
	STATUS_IS("uargs", UNREADABLE);
	INT_IS("flags", 0);
}

TEST_HARNESS_MAIN
