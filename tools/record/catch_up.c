// SPDX-License-Identifier: GPL-2.0
/*
 * A reader at the end of a pipe gives events in the order of time, so it must hear from every ring,
 * and from the quiet ones too. A viewer is told up to which time all have been sent. "spoor record
 * -o -" keeps to the frames that every receiver knows, and says of each ring that it is idle.
 */
#include <stdlib.h>
#include <sys/param.h>

#include "tools/record/catch_up.h"
#include "tools/record/failure.h"

/* A probe reads the clock before it enters the ring, and may be interrupted in between. */
#define PROBE_DELAY_NS 25000000

/* Return: true if all that the ring had begun to record is now written. */
static bool drain_whole(struct stream *stream, struct mover *mover, void *buffer)
{
	enum drained drained = stream_drain(stream, mover,
					    stream->end.packets + stream->channel->nr_subbufs + 1);

	if (drained == DRAINED_ALL)
		drained = stream_drain_open(stream, mover, buffer);
	if (drained == DRAINED_CHUNK_FULL)
		writer_ask_for_chunk(stream->writer);
	return drained == DRAINED_ALL;
}

/* The reader takes an idle ring to have nothing before the end of the latest packet of any. */
static void tell_of_idle_rings(const struct stream_set *streams, struct mover *mover, void *buffer)
{
	for_each_stream(stream, streams) {
		uint64_t packets = stream->packets;

		if ((stream->listed || stream->begun) && drain_whole(stream, mover, buffer) &&
		    stream->packets == packets && !recording_failed())
			writer_append(stream->writer, &stream->file, &(struct payload){}, mover);
	}
}

/**
 * catch_up() - send what the rings hold, and tell the reader how far it may go
 * @streams: of the continuous trace, which no other thread is draining
 * @mover: the calling thread's
 * @time: which has passed
 */
void catch_up(const struct stream_set *streams, struct mover *mover, uint64_t time)
{
	struct writer *writer = streams->list[0]->writer;
	uint32_t largest = 0;
	void *buffer;

	for_each_stream(stream, streams)
		largest = MAX(largest, stream->channel->subbuf_size);
	buffer = xreallocarray(NULL, largest, 1);
	time -= PROBE_DELAY_NS;
	for_each_stream(stream, streams)
		if (!drain_whole(stream, mover, buffer))
			time = MIN(time, stream->end_time);

	if (!streams->list[0]->channel->session->options->live)
		tell_of_idle_rings(streams, mover, buffer);
	else if (!recording_failed())
		writer_check(writer, writer->output->pass_time(writer->output, time));
	free(buffer);
}
