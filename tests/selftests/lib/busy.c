// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <netinet/in.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/socket.h>
#include <unistd.h>

#include "busy.h"
#include "util.h"

static char block[16384];

/* A new ext4 on a loop device. It is in a mount namespace of the caller's, and goes with that. */
const char *busy_mount(void)
{
	const char *dir = scratch_dir();

	MUST(unshare(CLONE_NEWNS));
	MUST(mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL));
	run("modprobe -qa loop ext4 crc32c_generic");
	CHECK(!run("cd %s && mkdir ext4 && mkfs.ext4 -q image 16M >log && mount -o loop image ext4",
		   dir));
	return format("%s/ext4", dir);
}

/* A socket that is bound to a free port of 127.0.0.1. @address is set to its name. */
int loopback_socket(int type, struct sockaddr_in *address)
{
	int fd = MUST(socket(AF_INET, type, 0));
	socklen_t length = sizeof(*address);

	*address = (struct sockaddr_in){ AF_INET, 0, { htonl(INADDR_LOOPBACK) } };
	MUST(bind(fd, (struct sockaddr *)address, length));
	MUST(getsockname(fd, (struct sockaddr *)address, &length));
	return fd;
}

void tcp_pair(int ends[2])
{
	struct sockaddr_in address;
	int listener = loopback_socket(SOCK_STREAM | SOCK_CLOEXEC, &address);

	MUST(listen(listener, 1));
	ends[0] = MUST(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
	MUST(connect(ends[0], (struct sockaddr *)&address, sizeof(address)));
	ends[1] = MUST(accept4(listener, NULL, NULL, SOCK_CLOEXEC));
	close(listener);
}

static void use_a_file(const char *dir)
{
	char *name = format("%s/file", dir);
	int fd = MUST(open(name, O_RDWR | O_CREAT | O_EXCL, 0640));

	for (int i = 0; i < 4; i++)
		MUST(write(fd, block, sizeof(block)));
	MUST(fsync(fd));
	posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED);
	MUST(pread(fd, block, sizeof(block), 0));
	close(fd);
	MUST(unlink(name));
}

static void use_a_connection(void)
{
	int ends[2];

	tcp_pair(ends);
	for (int i = 0; i < 8; i++) {
		MUST(write(ends[i % 2], block, sizeof(block)));
		MUST(recv(ends[!(i % 2)], block, sizeof(block), MSG_WAITALL));
	}
	close(ends[0]);
	close(ends[1]);
}

void busy_round(const char *dir)
{
	pid_t child = MUST(fork());

	if (!child) {
		execl("/bin/true", "true", "with", "arguments", NULL);
		_exit(1);
	}
	use_a_file(dir);
	use_a_connection();
	CHECK(!wait_status(child));
}
