// SPDX-License-Identifier: GPL-2.0
/* SPOOR_PEEK: what it shows of the open packet, and what it refuses. */
#include "abi/spoor_packet.h"
#include "kselftest_harness.h"
#include "numbered.h"
#include "raw.h"

#define SUBBUF_SIZE 65536

static union {
	struct spoor_packet header;
	char bytes[SUBBUF_SIZE];
} seen, whole;

static int open_stream(const struct channel *channel, unsigned int flags)
{
	return CALL(channel->fd, SPOOR_OPEN_STREAM, open_stream, .flags = flags);
}

static int peek(int stream, uint32_t skip)
{
	return CALL(stream, SPOOR_PEEK, peek, .skip = skip, .buffer = (uintptr_t)&seen);
}

static int start_stream(unsigned int flags)
{
	int session = session_create(0), stream;
	struct channel *channel = channel_create(session, 0, SUBBUF_SIZE, 2);

	pin_to_cpu(0);
	channel_add(channel, SPOOR_PROBE_SYSCALL, "lseek");
	session_follow(session, getpid());
	stream = MUST(open_stream(channel, flags));
	session_start(session);
	return stream;
}

TEST(it_shows_the_bytes_that_are_read_later)
{
	int stream = start_stream(SPOOR_STREAM_PEEKABLE);
	size_t first, size;

	numbered_calls(0, 3);
	MUST(peek(stream, 0));
	EXPECT_EQ(6, seen.header.records);
	first = seen.header.content_size / 8 - sizeof(seen.header);
	numbered_calls(3, 2);
	EXPECT_EQ(EINVAL, ERRNO(peek(stream, SUBBUF_SIZE)));
	EXPECT_EQ(EFAULT, ERRNO(CALL(stream, SPOOR_PEEK, peek, .buffer = 8)));
	MUST(peek(stream, first));
	EXPECT_EQ(10, seen.header.records);
	size = seen.header.content_size / 8;

	MUST(REQUEST(stream, SPOOR_FLUSH, 0));
	EXPECT_EQ(EAGAIN, ERRNO(peek(stream, 0)));
	ASSERT_EQ(size, read(stream, &whole, sizeof(whole)));
	EXPECT_EQ(0, memcmp(seen.bytes + sizeof(seen.header),
			    whole.bytes + sizeof(seen.header) + first,
			    size - sizeof(seen.header) - first));
	MUST(peek(stream, 0));
	EXPECT_EQ(0, seen.header.records);
	EXPECT_EQ(10, seen.header.records_before);
}

TEST(an_ordinary_ring_shows_only_that_it_is_empty)
{
	int stream = start_stream(0);

	MUST(peek(stream, 0));
	EXPECT_EQ(0, seen.header.records);
	numbered_calls(0, 1);
	EXPECT_EQ(EAGAIN, ERRNO(peek(stream, 0)));
}

TEST(it_is_not_for_overwriting_rings_or_running_sessions)
{
	int session = session_create(0);
	struct channel *overwriting = channel_create(session, SPOOR_CHANNEL_OVERWRITE, SUBBUF_SIZE,
						     2);
	struct channel *discarding = channel_create(session, 0, SUBBUF_SIZE, 2);

	EXPECT_EQ(EINVAL, ERRNO(open_stream(overwriting, SPOOR_STREAM_PEEKABLE)));
	EXPECT_EQ(EINVAL, ERRNO(peek(MUST(open_stream(overwriting, 0)), 0)));
	session_start(session);
	EXPECT_EQ(EBUSY, ERRNO(open_stream(discarding, SPOOR_STREAM_PEEKABLE)));
}

TEST_HARNESS_MAIN
