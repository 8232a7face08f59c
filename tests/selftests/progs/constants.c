// SPDX-License-Identifier: GPL-2.0
/* Makes calls whose constants have names only in the light of another argument. */
#include <fcntl.h>
#include <linux/capability.h>
#include <linux/fs.h>
#include <linux/netlink.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define CLOSED 999

/* The child exits with 1 if @signal is 0. */
static void end_child(int signal)
{
	int status, child = fork();

	if (!child) {
		raise(signal);
		_exit(1);
	}
	waitpid(child, &status, WUNTRACED);
	if (WIFSTOPPED(status)) {
		kill(child, SIGKILL);
		waitpid(child, &status, 0);
	}
}

static void call_as_32_bit(void)
{
#ifdef __x86_64__
	long ioctl32 = 54;

	asm volatile("int $0x80"
		     : "+a"(ioctl32)
		     : "b"(CLOSED), "c"(FS_IOC32_GETFLAGS), "d"(0)
		     : "memory", "r8", "r9", "r10", "r11");
#endif
}

int main(void)
{
	int one = 1, fd = syscall(SYS_socket, AF_INET, SOCK_STREAM, IPPROTO_TCP);

	syscall(SYS_socket, AF_NETLINK, SOCK_RAW, NETLINK_ROUTE);
	syscall(SYS_setsockopt, fd, SOL_SOCKET, SO_DEBUG, &one, sizeof(one));
	syscall(SYS_setsockopt, fd, SOL_TCP, TCP_NODELAY, &one, sizeof(one));
	syscall(SYS_setsockopt, fd, 12345, 1, &one, sizeof(one));
	syscall(SYS_fcntl, fd, F_SETFD, FD_CLOEXEC);
	syscall(SYS_fcntl, fd, F_GETFD);
	syscall(SYS_fcntl, fd, F_SETFL, O_NONBLOCK);
	syscall(SYS_fcntl, fd, F_GETFL);
	syscall(SYS_fcntl, CLOSED, F_GETFL);
	syscall(SYS_fcntl, CLOSED, F_DUPFD, 1);
	ioctl(CLOSED, FIONREAD, &one);
	ioctl(CLOSED, 0x12345678, 0);
	call_as_32_bit();
	prctl(PR_CAPBSET_READ, CAP_KILL);
	prctl(PR_SET_PDEATHSIG, SIGTRAP);

	setrlimit(RLIMIT_CORE, &(struct rlimit){});
	end_child(0);
	end_child(SIGSEGV);
	end_child(SIGSTOP);
	return 0;
}
