// SPDX-License-Identifier: GPL-2.0
/* The data of reads and writes goes to those who ask for it, and to nobody else. */
#include <sys/socket.h>
#include <sys/uio.h>

#include "kselftest_harness.h"
#include "calls.h"

static struct tracing trace_data(const char *names, uint32_t size)
{
	struct tracing tracing = tracing_prepare();

	tracing_add_data(tracing, SPOOR_PROBE_SYSCALL, names, size);
	session_start(tracing.session);
	return tracing;
}

TEST(only_what_was_transferred)
{
	char buffer[32], *constant = untouched("const");
	struct iovec out[] = { { strdup("abc"), 3 }, { NULL, 0 }, { strdup("defghij"), 7 } };
	struct iovec in[] = { { buffer, 2 }, { buffer + 16, 16 } };
	struct mmsghdr batch = { { .msg_iov = in, .msg_iovlen = 2 } };
	struct tracing tracing;
	struct cursor at;
	int ends[2];

	MUST(socketpair(AF_UNIX, SOCK_DGRAM | SOCK_NONBLOCK, 0, ends));
	memset(buffer, 'S', sizeof(buffer));
	tracing = trace_data("write read writev readv sendto recvfrom recvmmsg", 8);
	syscall(SYS_write, ends[0], constant, 5);
	syscall(SYS_read, ends[1], buffer, sizeof(buffer));
	syscall(SYS_read, ends[1], buffer, sizeof(buffer));
	syscall(SYS_writev, ends[0], out, 3);
	syscall(SYS_readv, ends[1], in, 2);
	syscall(SYS_sendto, ends[0], out[2].iov_base, 7, 0, NULL, 0);
	syscall(SYS_recvfrom, ends[1], buffer, 4, MSG_TRUNC | MSG_PEEK, NULL, NULL);
	syscall(SYS_recvmmsg, ends[1], &batch, 1, 0, NULL);
	syscall(SYS_write, ends[0], 8, 5);
	at = tracing_finish(tracing);

	NEXT("syscall_entry_write");
	TEXT_IS("data", UNREADABLE, "");
	NEXT("syscall_exit_write");
	TEXT_IS("data", OK, "const");
	TO_EXIT("read");
	TEXT_IS("data", OK, "const");
	TO_EXIT("read");
	TEXT_IS("data", NONE, "");
	NEXT("syscall_entry_writev");
	TEXT_IS("data", CUT, "abcdefgh");
	NEXT("syscall_exit_writev");
	TEXT_IS("data", NONE, "");
	TO_EXIT("readv");
	TEXT_IS("data", CUT, "abcdefgh");
	NEXT("syscall_entry_sendto");
	TEXT_IS("data", OK, "defghij");
	NEXT("syscall_exit_sendto");
	TO_EXIT("recvfrom");
	INT_IS("ret", 7);
	TEXT_IS("data", OK, "defg");
	TO_EXIT("recvmmsg");
	TEXT_IS("data", OK, "defghij");
	NEXT("syscall_entry_write");
	TEXT_IS("data", UNREADABLE, "");
	NEXT("syscall_exit_write");
	TEXT_IS("data", NONE, "");
}

/* The sessions without data stand both before and after the others in the call's list. */
TEST(each_session_gets_its_own_size)
{
	static const uint32_t sizes[] = { 0, SPOOR_DATA_MAX, 3, 0 };
	static char bytes[SPOOR_DATA_MAX + 1];
	struct tracing tracings[ARRAY_SIZE(sizes)];
	int fd = MUST(memfd_create("data", 0));

	memset(bytes, 'D', sizeof(bytes));
	for (int i = 0; i < ARRAY_SIZE(sizes); i++)
		tracings[i] = trace_data("pwrite64 pread64", sizes[i]);
	MUST(pwrite(fd, bytes, sizeof(bytes), 0));
	MUST(pread(fd, bytes, sizeof(bytes), 0));

	for (int i = 0; i < ARRAY_SIZE(sizes); i++) {
		struct cursor at = tracing_finish(tracings[i]);
		size_t size = 0, total = 0;

		while (next_record(&at)) {
			if (!sizes[i]) {
				EXPECT_GT(0, layout_find(at.event, "data"));
				EXPECT_EQ(NULL, memmem(at.fields, at.end - at.fields, "DDD", 3));
			} else if (record_is(&at, "syscall_entry_pwrite64") ||
				   record_is(&at, "syscall_exit_pread64")) {
				STATUS_IS("data", CUT);
				EXPECT_EQ(0,
					  memcmp(field_bytes(&at, "data", &size), bytes, sizes[i]));
				total += size;
			}
		}
		EXPECT_EQ(4, at.records);
		EXPECT_EQ(2 * sizes[i], total);
	}
}

TEST(bad_parameters_are_refused)
{
	struct spoor_syscall_params params = { SPOOR_DATA_MAX + 1 };
	struct spoor_add_event event = { .probe = SPOOR_PROBE_SYSCALL,
					 .source = "read",
					 .params = (uintptr_t)&params,
					 .params_size = sizeof(params) };
	struct tracing tracing = tracing_prepare();

	EXPECT_TRUE(raw_info().features & SPOOR_FEATURE_DATA);
	EXPECT_EQ(EINVAL, ERRNO(channel_try_add(tracing.channel, &event)));
	params.data_size = 1;
	event.params_size = 1;
	EXPECT_EQ(EINVAL, ERRNO(channel_try_add(tracing.channel, &event)));
	event.params_size = sizeof(params);
	event.flags = SPOOR_EVENT_TRIGGER;
	EXPECT_EQ(EINVAL, ERRNO(channel_try_add(tracing.channel, &event)));
	event.flags = 0;
	EXPECT_EQ(0, ERRNO(channel_try_add(tracing.channel, &event)));
}

TEST_HARNESS_MAIN
