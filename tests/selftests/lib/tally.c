// SPDX-License-Identifier: GPL-2.0
#include "tally.h"

/* A channel with lseek as events 0 and 1, whose session follows this process. */
struct channel *numbered_channel(int session, unsigned int flags, size_t subbuf_size, int subbufs)
{
	struct channel *channel = channel_create(session, flags, subbuf_size, subbufs);

	channel_context(channel, "tid");
	channel_add(channel, SPOOR_PROBE_SYSCALL, "lseek");
	session_follow(session, getpid());
	return channel;
}

/* Of what has been read. On each CPU, each writer's numbers have to rise. */
struct tally tally_of(struct channel *channel)
{
	struct tally tally = { .first = INT64_MAX, .last = -1 };
	struct cursor cursor = cursor_on_channel(channel);
	int64_t next[RAW_MAX_CPUS][MAX_WRITERS] = {};

	while (next_record(&cursor)) {
		int64_t writer, number;

		if (record_is(&cursor, "syscall_exit_lseek")) {
			CHECK(field_int(&cursor, "ret") == -EBADF);
			tally.exits++;
		}
		if (!record_is(&cursor, "syscall_entry_lseek"))
			continue;

		writer = field_int(&cursor, "fd") - NUMBERED_FD;
		number = field_int(&cursor, "offset");
		CHECK(writer >= 0 && writer < MAX_WRITERS);
		CHECK(number >= next[cursor.packet.cpu_id][writer]);
		next[cursor.packet.cpu_id][writer] = number + 1;
		tally.entries++;
		tally.first = number < tally.first ? number : tally.first;
		tally.last = number > tally.last ? number : tally.last;
	}
	tally.records = cursor.records;
	tally.dropped = cursor.dropped;
	tally.overwritten = cursor.overwritten;
	return tally;
}

/* Stop, unless that is done, and read the rest. The module's own counts have to agree. */
struct tally tally_close(int session, struct channel *channel)
{
	uint64_t read = 0, dropped = 0, overwritten = 0;
	struct tally tally;

	if (!(session_state(session) & SPOOR_SESSION_STOPPED))
		session_stop(session);
	channel_drain(channel);
	tally = tally_of(channel);

	for (unsigned int cpu = 0; cpu < raw_info().nr_cpus; cpu++) {
		struct spoor_stream_status status = stream_status(&channel->streams[cpu]);

		CHECK(status.written == status.read + status.overwritten);
		read += status.read;
		dropped += status.dropped;
		overwritten += status.overwritten;
	}
	CHECK(read == tally.records);
	CHECK(dropped == tally.dropped);
	CHECK(overwritten == tally.overwritten);
	return tally;
}
