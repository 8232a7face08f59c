// SPDX-License-Identifier: GPL-2.0
/*
 * descriptors all: makes, copies, shares and closes descriptors in every way.
 * descriptors pass: receives one from a child.
 * descriptors serve: keeps some open, and gives one number to two files in turn until it is killed.
 *
 * After each step it calls lseek() on its descriptors, with an offset that is used only once, and
 * prints that offset and the name that the kernel has for the descriptor, or "-" if it is closed.
 *
 * Sockets are made through syscall(), since on s390x the C library goes through socketcall().
 */
#include <arpa/inet.h>
#include <err.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/openat2.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/inotify.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/timerfd.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <sys/xattr.h>
#include <unistd.h>

#define NO_WHENCE  77
#define NR_FDS	   20
#define MUST(call) must(call, #call)

static int must(long result, const char *call)
{
	if (result < 0)
		err(1, "%s", call);
	return result;
}

static void put_end(char *text, int fd, const char *prefix, bool of_peer)
{
	union {
		struct sockaddr any;
		struct sockaddr_in in;
		struct sockaddr_in6 in6;
		struct sockaddr_un un;
	} end = {};
	socklen_t size = sizeof(end);
	char address[INET6_ADDRSTRLEN];

	if (of_peer ? getpeername(fd, &end.any, &size) : getsockname(fd, &end.any, &size))
		return;
	text += strlen(text);
	if (end.any.sa_family == AF_UNIX && *end.un.sun_path)
		sprintf(text, "%s%s", prefix, end.un.sun_path);
	else if (end.any.sa_family == AF_INET && end.in.sin_port)
		sprintf(text, "%s%s:%d", prefix, inet_ntoa(end.in.sin_addr),
			ntohs(end.in.sin_port));
	else if (end.any.sa_family == AF_INET6 && end.in6.sin6_port)
		sprintf(text, "%s[%s]:%d", prefix,
			inet_ntop(AF_INET6, &end.in6.sin6_addr, address, sizeof(address)),
			ntohs(end.in6.sin6_port));
}

static void name_socket(char name[PATH_MAX], int fd)
{
	char ends[2 * sizeof(struct sockaddr_un)] = "";

	MUST(fgetxattr(fd, "system.sockprotoname", name, PATH_MAX));
	put_end(ends, fd, "", false);
	put_end(ends, fd, "->", true);
	if (*ends)
		sprintf(name + strlen(name), ":[%s]", ends);
}

static void probe(int fd)
{
	static __thread unsigned int count;
	long offset = gettid() % 20000 * 100000L + count++;
	char link[64], name[PATH_MAX] = "";

	/* An exec begins the count again. */
	offset += getenv("EXECUTED") ? 50000 : 0;
	syscall(SYS_lseek, fd, offset, NO_WHENCE);
	sprintf(link, "/proc/thread-self/fd/%d", fd);
	if (readlink(link, name, sizeof(name) - 1) < 0)
		strcpy(name, "-");
	else if (!strncmp(name, "socket:", strlen("socket:")))
		name_socket(name, fd);
	else if (!strncmp(name, "pipe:", strlen("pipe:")))
		strcpy(name, "pipe");
	else if (!strncmp(name, "/memfd:", strlen("/memfd:")))
		*strchrnul(name, ' ') = '\0';
	dprintf(STDOUT_FILENO, "%ld %s\n", offset, name);
}

static void probe_all(void)
{
	for (int fd = 1; fd < NR_FDS; fd++)
		probe(fd);
}

static void probe_and_close(void)
{
	probe_all();
	MUST(close_range(3, ~0U, 0));
}

static int create(const char *name, int flags)
{
	return MUST(open(name, O_CREAT | O_RDWR | flags, 0600));
}

static void open_paths(void)
{
	struct open_how how = { .flags = O_RDONLY };
	int here = MUST(open(".", O_DIRECTORY)), sub;

	mkdir("sub", 0700);
	MUST(creat("./sub//made", 0600));
	sub = MUST(openat(here, "sub/", O_DIRECTORY));
	MUST(openat(sub, "made", O_RDONLY));
	MUST(syscall(SYS_openat2, sub, "made", &how, sizeof(how)));
	MUST(chdir("sub"));
	create("made", 0);
	if (!chdir("absent") || open("absent", O_RDONLY) >= 0)
		errx(1, "there is a file called absent");
	create("after a failure", 0);
	MUST(fchdir(here));
	create("back", 0);
	MUST(open("/dev/fd/4", O_RDONLY));
	MUST(open("/dev/null", O_RDONLY));
	probe_and_close();
}

static void copy(void)
{
	int one = create("one", 0), two = create("two", 0);

	MUST(dup(one));
	MUST(dup2(two, 10));
	MUST(dup3(one, 11, 0));
	MUST(fcntl(two, F_DUPFD, 12));
	MUST(fcntl(one, F_DUPFD_CLOEXEC, 12));
	probe_all();
	MUST(dup2(one, 10));
	MUST(dup2(two, two));
	if (dup2(19, 11) >= 0)
		errx(1, "descriptor 19 is open");
	MUST(close(one));
	MUST(close_range(12, 12, 0));
	probe_all();
	create("three", 0);
	probe_and_close();
}

static void make_others(void)
{
	sigset_t none;
	int ends[2];

	sigemptyset(&none);
	MUST(pipe(ends));
	MUST(syscall(SYS_socketpair, AF_UNIX, SOCK_STREAM, 0, ends));
	MUST(epoll_create1(0));
	MUST(eventfd(0, 0));
	MUST(signalfd(MUST(signalfd(-1, &none, 0)), &none, 0));
	MUST(timerfd_create(CLOCK_MONOTONIC, 0));
	MUST(inotify_init1(0));
	MUST(memfd_create("memory", 0));
	MUST(syscall(SYS_pidfd_open, getpid(), 0));
	MUST(syscall(SYS_socket, AF_NETLINK, SOCK_RAW, 0));
	probe_and_close();
}

static void connect_to_self(int family, int type, void *address, socklen_t size)
{
	int server = MUST(syscall(SYS_socket, family, type, 0)),
	    client = MUST(syscall(SYS_socket, family, type, 0));

	probe(client);
	MUST(syscall(SYS_bind, server, address, size));
	MUST(syscall(SYS_getsockname, server, address, &size));
	if (type == SOCK_STREAM)
		MUST(syscall(SYS_listen, server, 1));
	MUST(syscall(SYS_connect, client, address, size));
	if (type == SOCK_STREAM)
		MUST(syscall(SYS_accept4, server, NULL, NULL, 0));
}

static void connect_by_tcp(void)
{
	struct sockaddr_in in = { AF_INET, 0, { htonl(INADDR_LOOPBACK) } };

	connect_to_self(AF_INET, SOCK_STREAM, &in, sizeof(in));
}

static void connect_all(void)
{
	struct sockaddr_in6 in6 = { AF_INET6, .sin6_addr = IN6ADDR_LOOPBACK_INIT };
	struct sockaddr_in in = { AF_INET, 0, { htonl(INADDR_LOOPBACK) } };
	struct sockaddr_un un = { AF_UNIX, "socket" };

	unlink(un.sun_path);
	connect_by_tcp();
	connect_to_self(AF_INET6, SOCK_STREAM, &in6, sizeof(in6));
	connect_to_self(AF_INET, SOCK_DGRAM, &in, sizeof(in));
	connect_to_self(AF_UNIX, SOCK_STREAM, &un, sizeof(un));
	probe_and_close();
}

static void pass(void)
{
	union {
		struct cmsghdr head;
		char room[CMSG_SPACE(sizeof(int))];
	} control = { { CMSG_LEN(sizeof(int)), SOL_SOCKET, SCM_RIGHTS } };
	struct iovec byte = { &(char){ 0 }, 1 };
	struct msghdr message = { NULL, 0, &byte, 1, &control, sizeof(control) };
	int ends[2], fd;

	MUST(syscall(SYS_socketpair, AF_UNIX, SOCK_STREAM, 0, ends));
	if (!MUST(fork())) {
		fd = create("passed", 0);
		memcpy(CMSG_DATA(&control.head), &fd, sizeof(fd));
		MUST(syscall(SYS_sendmsg, ends[1], &message, 0));
		exit(0);
	}
	MUST(wait(NULL));
	MUST(syscall(SYS_recvmsg, ends[0], &message, MSG_DONTWAIT));
	probe_and_close();
}

/* Puts another file behind descriptor 3, from another directory. */
static int change(void *unshared)
{
	if (unshared)
		MUST(unshare(CLONE_FILES | CLONE_FS));
	probe(3);
	MUST(chdir("sub"));
	MUST(close(3));
	create("changed", 0);
	probe(3);
	return 0;
}

static void *change_in_thread(void *unshared)
{
	change(unshared);
	return NULL;
}

static void share(int clone_flags, bool unshared)
{
	static char stack[256 << 10] __attribute__((aligned(16)));
	pthread_t thread;
	int here;

	create("shared", 0);
	here = MUST(open(".", O_DIRECTORY));
	if (clone_flags & CLONE_THREAD) {
		if (pthread_create(&thread, NULL, change_in_thread, unshared ? "" : NULL) ||
		    pthread_join(thread, NULL))
			errx(1, "cannot run a thread");
	} else {
		MUST(clone(change, stack + sizeof(stack), clone_flags | SIGCHLD, NULL));
		MUST(wait(NULL));
	}
	probe(3);
	probe(create("where", 0));
	MUST(fchdir(here));
	MUST(close_range(3, ~0U, 0));
}

static void *execute(void *unused)
{
	execle("/proc/self/exe", "descriptors", "probe", NULL, (char *[]){ "EXECUTED=1", NULL });
	err(1, "exec");
}

static void inherit(bool from_thread)
{
	pthread_t thread;
	int ends[2];

	create("kept", 0);
	create("closed", O_CLOEXEC);
	MUST(fcntl(create("closed by fcntl", 0), F_SETFD, FD_CLOEXEC));
	MUST(fcntl(create("kept by fcntl", O_CLOEXEC), F_SETFD, 0));
	MUST(ioctl(create("closed by ioctl", 0), FIOCLEX));
	MUST(ioctl(create("kept by ioctl", O_CLOEXEC), FIONCLEX));
	MUST(close_range(create("closed by range", 0), 9, CLOSE_RANGE_CLOEXEC));
	MUST(dup(4));
	MUST(dup3(3, 15, O_CLOEXEC));
	MUST(pipe2(ends, O_CLOEXEC));
	if (!MUST(fork())) {
		probe_all();
		if (from_thread && !pthread_create(&thread, NULL, execute, NULL))
			pause();
		execute(NULL);
	}
	MUST(wait(NULL));
	probe_and_close();
}

static void do_all(void)
{
	open_paths();
	copy();
	make_others();
	connect_all();
	share(0, false);
	share(CLONE_FILES, false);
	share(CLONE_FS, false);
	share(CLONE_THREAD, false);
	share(CLONE_THREAD, true);
	inherit(false);
	inherit(true);
}

static _Noreturn void serve(void)
{
	int ends[2];

	create("lasting", 0);
	MUST(pipe(ends));
	connect_by_tcp();
	for (unsigned int turn = 0;; turn++) {
		int fd = create(turn % 2 ? "odd" : "even", 0);

		for (int other = 3; other <= fd; other++)
			probe(other);
		usleep(30000);
		probe(fd);
		MUST(close(fd));
	}
}

int main(int argc, char **argv)
{
	if (argc != 2)
		errx(2, "usage: descriptors all|pass|serve");
	if (!strcmp(argv[1], "probe")) {
		probe_all();
		probe(create("after the exec", 0));
		return 0;
	}
	MUST(close_range(3, ~0U, 0));
	if (!strcmp(argv[1], "serve"))
		serve();
	if (!strcmp(argv[1], "pass"))
		pass();
	else
		do_all();
	return 0;
}
