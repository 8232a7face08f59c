// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <netinet/in.h>
#include <sys/file.h>
#include <sys/mount.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "busy.h"
#include "chores.h"
#include "util.h"

#define CGROUP	  "/sys/fs/cgroup"
#define COMPACT	  "/proc/sys/vm/compact_memory"
#define SCSI_DISK "/sys/bus/pseudo/drivers/scsi_debug/adapter0/host*/target*/*/block"

void chores_load_modules(void)
{
	run("guest-expect 'scsi_debug: trim poll_queues|Power-on or device reset'");
	run("modprobe -qa sd_mod scsi_debug nfsv4");
}

static void lock_a_file(const char *dir)
{
	int fd = MUST(open(format("%s/lock", dir), O_RDWR | O_CREAT, 0600));
	struct flock range = { .l_type = F_WRLCK, .l_start = 10, .l_len = 20 };

	MUST(fcntl(fd, F_SETLEASE, F_WRLCK));
	MUST(fcntl(fd, F_SETLEASE, F_UNLCK));
	MUST(fcntl(fd, F_SETLK, &range));
	MUST(flock(fd, LOCK_EX));
	close(fd);
}

static void visit_a_cgroup(void)
{
	MUST(mkdir(CGROUP "/spoor-chores", 0700));
	CHECK(!run("echo 0 >" CGROUP
		   "/spoor-chores/cgroup.procs; echo 7 >/proc/self/oom_score_adj"));
	MUST(rmdir(CGROUP "/spoor-chores"));
}

static void overfill_a_socket(void)
{
	struct sockaddr_in address;
	int fd = loopback_socket(SOCK_DGRAM, &address), size = 1;
	static char datagram[2048];

	MUST(setsockopt(fd, SOL_SOCKET, SO_RCVBUF, &size, sizeof(size)));
	for (int i = 0; i < 4; i++)
		MUST(sendto(fd, datagram, sizeof(datagram), 0, (struct sockaddr *)&address,
			    sizeof(address)));
	close(fd);
}

/* A machine without a clock that can wake it may refuse. */
static void set_an_alarm(void)
{
	int fd = timerfd_create(CLOCK_BOOTTIME_ALARM, 0);

	timerfd_settime(fd, 0, &(struct itimerspec){ .it_value.tv_sec = 1000 }, NULL);
	close(fd);
}

/* The port is bound but does not listen, so the call is refused at once. */
static void call_an_absent_server(const char *dir)
{
	struct sockaddr_in address;
	int fd = loopback_socket(SOCK_STREAM, &address);

	CHECK(mount("127.0.0.1:/", dir, "nfs4", 0,
		    format("addr=127.0.0.1,clientaddr=127.0.0.1,port=%d",
			   ntohs(address.sin_port))));
	close(fd);
}

void chores_round(const char *dir)
{
	lock_a_file(dir);
	visit_a_cgroup();
	overfill_a_socket();
	set_an_alarm();
	call_an_absent_server(dir);
	run("cd " SCSI_DISK " && dd if=/dev/$(ls) of=/dev/null count=4 iflag=direct status=none");
	run("cat /sys/class/rtc/rtc0/time >\"$SPOOR_OUT/chores\" 2>&1; rm \"$SPOOR_OUT/chores\"");
	if (!access(COMPACT, F_OK))
		write_file(COMPACT, "1");
}
