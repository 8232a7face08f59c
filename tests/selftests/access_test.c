// SPDX-License-Identifier: GPL-2.0
/* Who may trace and read: root, in the first user namespace, on a kernel that is not locked down. */
#include <fcntl.h>
#include <linux/capability.h>
#include <sched.h>
#include <sys/stat.h>

#include "kselftest_harness.h"
#include "tally.h"

#define NOBODY	 65534
#define LOCKDOWN "/sys/kernel/security/lockdown"

/* Descriptors that root opened, and has passed on. */
FIXTURE(access)
{
	int session;
	struct channel *channel;
};

FIXTURE_SETUP(access)
{
	self->session = session_create(0);
	self->channel = numbered_channel(self->session, 0, 4096, 2);
	channel_enable(self->channel, 0, false);
}

FIXTURE_TEARDOWN_PARENT(access)
{
	chmod(SPOOR_DEVICE, 0600);
}

#define REFUSED(call) CHECK(ERRNO(call) == EPERM)

static void expect_refusals(FIXTURE_DATA(access) * self)
{
	int channel = self->channel->fd;

	REFUSED(open(SPOOR_DEVICE, O_RDONLY));
	REFUSED(open(SPOOR_DEVICE, O_RDWR));
	REFUSED(REQUEST(raw_device(), SPOOR_CREATE_SESSION, 0));
	REFUSED(CALL(raw_device(), SPOOR_DESCRIBE_EVENT, describe_event,
		     .source = "sched:sched_switch"));
	REFUSED(CALL(self->session, SPOOR_CREATE_CHANNEL, create_channel, .id = 99,
		     .subbuf_size = 65536, .nr_subbufs = 2));
	REFUSED(CALL(self->session, SPOOR_FOLLOW, follow, .target = 1));
	REFUSED(CALL(channel, SPOOR_ADD_EVENT, add_event, .id = 9, .source = "sched:sched_switch"));
	REFUSED(CALL(channel, SPOOR_ENABLE_EVENT, enable_event));
	REFUSED(CALL(channel, SPOOR_OPEN_STREAM, open_stream));
	REFUSED(REQUEST(self->session, SPOOR_START, 0));

	/* Anybody who holds a session may end it. */
	session_stop(self->session);
}

TEST(the_device_is_roots_alone)
{
	struct stat status;

	MUST(stat(SPOOR_DEVICE, &status));
	EXPECT_EQ(S_IFCHR | 0600, status.st_mode);
	EXPECT_EQ(0, status.st_uid);
	MUST(setuid(NOBODY));
	EXPECT_EQ(EACCES, ERRNO(open(SPOOR_DEVICE, O_RDONLY)));
	EXPECT_EQ(EACCES, ERRNO(open(SPOOR_DEVICE, O_WRONLY)));
}

TEST_F(access, a_user_is_refused_whatever_the_devices_mode)
{
	MUST(chmod(SPOOR_DEVICE, 0666));
	MUST(setuid(NOBODY));
	expect_refusals(self);
}

TEST_F(access, root_without_the_capability_is_refused)
{
	struct __user_cap_header_struct header = { _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct data[2];

	MUST(syscall(SYS_capget, &header, data));
	data[0].effective &= ~(1U << CAP_SYS_ADMIN);
	MUST(syscall(SYS_capset, &header, data));
	expect_refusals(self);
}

TEST_F(access, the_root_of_a_user_namespace_is_refused)
{
	MUST(unshare(CLONE_NEWUSER));
	write_file("/proc/self/uid_map", "0 0 1");
	ASSERT_EQ(0, getuid());
	expect_refusals(self);
}

TEST_F(access, a_user_who_may_write_can_mark_and_no_more)
{
	struct stream *stream = channel_stream(self->channel, 0);
	char byte;
	int fd;

	channel_add(self->channel, SPOOR_PROBE_MARK, "mark");
	session_start(self->session);
	pin_to_cpu(0);
	MUST(chmod(SPOOR_DEVICE, 0622));
	MUST(setuid(NOBODY));

	fd = MUST(open(SPOOR_DEVICE, O_WRONLY));
	EXPECT_EQ(5, write(fd, "hello", 5));
	EXPECT_EQ(EBADF, ERRNO(read(fd, &byte, 1)));
	EXPECT_EQ(EPERM, ERRNO(CALL(fd, SPOOR_GET_INFO, info)));
	EXPECT_EQ(EPERM, ERRNO(REQUEST(fd, SPOOR_CREATE_SESSION, 0)));
	session_stop(self->session);
	stream_drain(stream);
	EXPECT_EQ(1, count_records(self->channel, "mark"));
}

/* This has to be the last. */
TEST_F(access, a_locked_down_kernel_refuses_root)
{
	if (access("/run/guest", F_OK) || access(LOCKDOWN, W_OK))
		SKIP(return, "this needs a throw-away guest whose kernel has lockdown");

	/* That level guards against writing to the kernel, not against looking. */
	write_file(LOCKDOWN, "integrity");
	close(session_create(0));

	write_file(LOCKDOWN, "confidentiality");
	expect_refusals(self);
}

TEST_HARNESS_MAIN
