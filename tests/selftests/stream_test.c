// SPDX-License-Identifier: GPL-2.0
/* How packets leave the kernel: poll, read and splice, and data that outlives its ring. */
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <sys/param.h>

#include "busy.h"
#include "kselftest_harness.h"
#include "tally.h"
#include "sample.h"

#define SUBBUF_SIZE MAX(16384, getpagesize())

/* So many calls fill a sub-buffer, and begin the next. */
#define LOAD (SUBBUF_SIZE / 32)

/* A running session, and the stream of the one CPU that this test runs on. */
FIXTURE(stream)
{
	int session, fd, pipe[2];
	struct channel *channel;
	struct stream *stream;
};

FIXTURE_SETUP(stream)
{
	pin_to_cpu(0);
	self->session = session_create(0);
	self->channel = numbered_channel(self->session, 0, SUBBUF_SIZE, 4);
	self->stream = channel_stream(self->channel, 0);
	self->fd = self->stream->fd;
	MUST(pipe2(self->pipe, O_NONBLOCK));
	MUST(fcntl(self->pipe[0], F_SETPIPE_SZ, 64 * SUBBUF_SIZE));
	session_start(self->session);
}

FIXTURE_TEARDOWN(stream)
{
}

static int events_of(int fd)
{
	struct pollfd request = { .fd = fd, .events = POLLIN };

	MUST(poll(&request, 1, 0));
	return request.revents;
}

static void flush(int fd)
{
	MUST(REQUEST(fd, SPOOR_FLUSH, 0));
}

static size_t splice_all(int from, int to)
{
	size_t total = 0;
	ssize_t moved;

	while ((moved = splice(from, NULL, to, NULL, 1 << 20, SPLICE_F_NONBLOCK)) > 0)
		total += moved;
	CHECK(!moved || errno == EAGAIN);
	return total;
}

/* Append what a pipe or a socket holds to @stream. */
static void collect(struct stream *stream, int from)
{
	int own = stream->fd;

	stream->fd = from;
	stream_drain(stream);
	stream->fd = own;
}

static void expect_whole(struct tally tally, uint64_t calls)
{
	CHECK(tally.entries == calls && tally.exits == calls && tally.last == calls - 1);
}

TEST_F(stream, tells_nothing_yet_from_the_end)
{
	char byte;

	EXPECT_EQ(0, events_of(self->fd));
	flush(self->fd);
	numbered_calls(0, 10);
	EXPECT_EQ(0, events_of(self->fd));
	EXPECT_EQ(EAGAIN, ERRNO(read(self->fd, &byte, 1)));
	EXPECT_EQ(EAGAIN, ERRNO(splice(self->fd, NULL, self->pipe[1], NULL, 1, 0)));

	flush(self->fd);
	EXPECT_EQ(POLLIN, events_of(self->fd));
	EXPECT_EQ(1, stream_status(self->stream).packets);
	EXPECT_TRUE(stream_drain(self->stream));
	EXPECT_EQ(0, events_of(self->fd));

	numbered_calls(10, 10);
	session_stop(self->session);
	EXPECT_EQ(POLLIN | POLLHUP, events_of(self->fd));
	EXPECT_FALSE(stream_drain(self->stream));
	EXPECT_EQ(POLLHUP, events_of(self->fd));
	EXPECT_EQ(0, splice(self->fd, NULL, self->pipe[1], NULL, 1, 0));
	expect_whole(tally_close(self->session, self->channel), 20);
}

TEST_F(stream, a_full_packet_and_the_stop_wake_the_reader)
{
	for (int stop = 0; stop < 2; stop++) {
		pid_t child = MUST(fork());

		if (!child) {
			wait_until_asleep(getppid());
			if (stop)
				session_stop(self->session);
			else
				numbered_calls(0, LOAD);
			_exit(0);
		}
		EXPECT_TRUE(woken_in_time(self->fd, stop ? POLLHUP : POLLIN));
		EXPECT_EQ(0, wait_status(child));
		flush(self->fd);
		stream_drain(self->stream);
	}
	expect_whole(tally_close(self->session, self->channel), LOAD);
}

TEST_F(stream, read_and_splice_share_a_position_and_stop_at_a_packets_end)
{
	static char bytes[1 << 16];
	size_t packet_start = 0;
	uint64_t seed = 1;

	for (int round = 0; round < 20; round++) {
		numbered_calls(LOAD * round, LOAD);
		for (;;) {
			size_t size = 1 + random_next(&seed) % (1 << random_next(&seed) % 16);
			bool spliced = random_next(&seed) % 2;
			struct spoor_packet packet;
			ssize_t got;

			got = spliced ? splice(self->fd, NULL, self->pipe[1], NULL, size, 0) :
					read(self->fd, bytes, size);
			if (got < 0 && errno == EAGAIN)
				break;
			ASSERT_TRUE(got > 0 && got <= size);
			if (spliced)
				ASSERT_EQ(got, read(self->pipe[0], bytes, sizeof(bytes)));
			stream_append(self->stream, bytes, got);

			if (self->stream->size - packet_start < sizeof(packet))
				continue;
			memcpy(&packet, self->stream->data + packet_start, sizeof(packet));
			ASSERT_LE(self->stream->size - packet_start, packet.packet_size / 8);
			if (self->stream->size - packet_start == packet.packet_size / 8)
				packet_start = self->stream->size;
		}
	}
	expect_whole(tally_close(self->session, self->channel), 20 * LOAD);
}

TEST_F(stream, a_failed_transfer_loses_nothing)
{
	void *nowhere = mmap(NULL, SUBBUF_SIZE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	int broken[2];

	numbered_calls(0, 2 * LOAD);
	EXPECT_EQ(EFAULT, ERRNO(read(self->fd, nowhere, 100)));
	EXPECT_EQ(0, read(self->fd, nowhere, 0));

	signal(SIGPIPE, SIG_IGN);
	MUST(pipe(broken));
	close(broken[0]);
	EXPECT_EQ(EPIPE, ERRNO(splice(self->fd, NULL, broken[1], NULL, 100, 0)));

	MUST(fcntl(self->pipe[0], F_SETPIPE_SZ, getpagesize()));
	while (splice_all(self->fd, self->pipe[1]))
		collect(self->stream, self->pipe[0]);
	expect_whole(tally_close(self->session, self->channel), 2 * LOAD);
}

TEST_F(stream, a_new_reader_starts_at_a_packet)
{
	char part[100];

	numbered_calls(0, 2 * LOAD);
	ASSERT_EQ(sizeof(part), read(self->fd, part, sizeof(part)));
	close(self->fd);
	self->stream->fd = -1;
	expect_whole(tally_close(self->session, self->channel), 2 * LOAD);
}

TEST_F(stream, a_reader_without_wakeups_still_gets_its_packets)
{
	close(self->fd);
	self->stream->fd = MUST(CALL(self->channel->fd, SPOOR_OPEN_STREAM, open_stream,
				     .flags = SPOOR_STREAM_NO_WAKEUPS));
	numbered_calls(0, 2 * LOAD);
	EXPECT_EQ(POLLIN, events_of(self->stream->fd));
	expect_whole(tally_close(self->session, self->channel), 2 * LOAD);
}

/* Go round the ring many times, reading the packets into @later. */
static void lap(struct stream *later, long first)
{
	for (int round = 0; round < 20; round++) {
		numbered_calls(first + LOAD * round, LOAD);
		stream_drain(later);
	}
}

TEST_F(stream, pages_in_a_pipe_are_not_written_again)
{
	/* More packets than the ring has, and than the module keeps track of. */
	for (int round = 0; round < 30; round++) {
		numbered_calls(LOAD * round, LOAD);
		splice_all(self->fd, self->pipe[1]);
	}
	collect(self->stream, self->pipe[0]);
	expect_whole(tally_close(self->session, self->channel), 30 * LOAD);
}

TEST_F(stream, nor_are_those_that_tee_has_kept)
{
	struct stream later = { .fd = self->fd }, first = { .fd = self->pipe[0] };
	int copy[2];
	size_t size;

	MUST(pipe2(copy, O_NONBLOCK));
	numbered_calls(0, 2 * LOAD);
	size = splice_all(self->fd, self->pipe[1]);
	ASSERT_EQ(size, tee(self->pipe[0], copy[1], size, 0));
	stream_drain(&first);
	lap(&later, 2 * LOAD);

	collect(self->stream, copy[0]);
	ASSERT_EQ(size, self->stream->size);
	EXPECT_EQ(0, memcmp(first.data, self->stream->data, size));
	stream_append(self->stream, later.data, later.size);
	expect_whole(tally_close(self->session, self->channel), 22 * LOAD);
}

TEST_F(stream, nor_are_those_in_a_stalled_socket)
{
	struct stream later = { .fd = self->fd };
	int ends[2];
	size_t size;

	tcp_pair(ends);
	numbered_calls(0, 2 * LOAD);
	size = splice_all(self->fd, self->pipe[1]);
	ASSERT_EQ(size, splice_all(self->pipe[0], ends[0]));
	lap(&later, 2 * LOAD);

	close(ends[0]);
	collect(self->stream, ends[1]);
	ASSERT_EQ(size, self->stream->size);
	stream_append(self->stream, later.data, later.size);
	expect_whole(tally_close(self->session, self->channel), 22 * LOAD);
}

TEST_F(stream, data_in_a_pipe_outlives_the_module)
{
	numbered_calls(0, 2 * LOAD);
	flush(self->fd);
	splice_all(self->fd, self->pipe[1]);
	close(self->channel->fd);
	close(self->session);
	raw_device_close();
	EXPECT_EQ(EWOULDBLOCK, module_remove("spoor"));
	close(self->fd);
	ASSERT_EQ(0, module_remove("spoor"));
	ASSERT_EQ(0, module_insert(getenv("SPOOR_KO"), ""));

	/* New rings would get those pages, were they free. */
	channel_create(session_create(0), 0, 1 << 20, 4);
	collect(self->stream, self->pipe[0]);
	expect_whole(tally_of(self->channel), 2 * LOAD);
}

static void *read_to_the_end(void *argument)
{
	struct stream *stream = argument;

	while (stream_drain(stream))
		poll(&(struct pollfd){ .fd = stream->fd, .events = POLLIN }, 1, -1);
	return NULL;
}

static int by_number(const void *a, const void *b)
{
	struct spoor_packet x, y;

	memcpy(&x, *(char *const *)a, sizeof(x));
	memcpy(&y, *(char *const *)b, sizeof(y));
	return x.packet_seq_num < y.packet_seq_num ? -1 : 1;
}

TEST_F(stream, threads_that_share_it_get_each_packet_once)
{
	struct stream parts[3] = {};
	pthread_t threads[ARRAY_SIZE(parts)];
	static const char *packets[10000];
	struct spoor_packet packet;
	size_t count = 0;

	pin_to_cpu(-1);
	for (size_t i = 0; i < ARRAY_SIZE(parts); i++) {
		parts[i].fd = self->fd;
		ASSERT_EQ(0, pthread_create(&threads[i], NULL, read_to_the_end, &parts[i]));
	}
	pin_to_cpu(0);
	numbered_calls(0, 50000);
	session_stop(self->session);

	for (size_t i = 0; i < ARRAY_SIZE(parts); i++) {
		pthread_join(threads[i], NULL);
		for (size_t at = 0; at < parts[i].size; at += packet.packet_size / 8) {
			packets[count++] = parts[i].data + at;
			memcpy(&packet, parts[i].data + at, sizeof(packet));
			ASSERT_EQ(SPOOR_PACKET_MAGIC, packet.magic);
		}
	}
	qsort(packets, count, sizeof(*packets), by_number);
	for (size_t i = 0; i < count; i++) {
		memcpy(&packet, packets[i], sizeof(packet));
		stream_append(self->stream, packets[i], packet.packet_size / 8);
	}
	EXPECT_EQ(100000, tally_total(tally_close(self->session, self->channel)));
}

/* While the stream is open it records, whatever else has gone. The last close frees all. */
TEST(descriptors_close_in_every_order)
{
	pin_to_cpu(0);
	for (int order = 0; order < 4 * 3 * 2; order++) {
		int session = session_create(0);
		struct channel *channel = numbered_channel(session, 0, 4096, 4);
		struct stream *stream = channel_stream(channel, 0);
		int fds[] = { dup(raw_device()), session, channel->fd, stream->fd };
		long calls = 0;

		channel_add(channel, SPOOR_PROBE_TRACEPOINT, "sched:sched_switch");
		session_start(session);
		raw_device_close();
		for (int left = 4, code = order; left; code /= left--) {
			if (fds[code % left] == stream->fd)
				stream->fd = -1;
			close(fds[code % left]);
			fds[code % left] = fds[left - 1];

			if (stream->fd >= 0)
				stream_drain(stream);
			numbered_call(0, calls++);
			if (stream->fd < 0)
				continue;
			flush(stream->fd);
			stream_drain(stream);
			EXPECT_EQ(calls, tally_of(channel).entries);
		}
		ASSERT_EQ(0, spoor_users());
	}
}

TEST_HARNESS_MAIN
