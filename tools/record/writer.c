// SPDX-License-Identifier: GPL-2.0
#include "tools/record/failure.h"
#include "tools/record/wakeup.h"
#include "tools/record/writer.h"

/**
 * writer_check() - fail the recording if an operation on the output has failed
 * @writer: whose output it is
 * @err: what the operation returned
 *
 * Return: true if it succeeded.
 */
bool writer_check(const struct writer *writer, int err)
{
	return !err || check_output(writer->output->name, err);
}

/**
 * writer_reserve() - count a packet against the size limit; an empty chunk takes any packet
 * @writer: the writer
 * @size: in bytes
 *
 * Return: false if the packet must wait for the next chunk.
 */
bool writer_reserve(struct writer *writer, uint64_t size)
{
	unsigned long long used;

	if (!writer->size_limit)
		return true;
	used = writer->size;
	do {
		if (used && used + size > writer->size_limit)
			return false;
	} while (!atomic_compare_exchange_weak(&writer->size, &used, used + size));
	return true;
}

/* For a packet that has not fitted. */
void writer_ask_for_chunk(struct writer *writer)
{
	if (!atomic_exchange(&writer->full, true))
		wake_main_thread();
}

/**
 * writer_append() - add a packet to a stream's file, or else fail the recording
 * @writer: the writer
 * @file: in the current trace
 * @payload: the packet; with no bytes, the file is only created
 * @mover: the calling thread's
 *
 * Return: true if it was written.
 */
bool writer_append(struct writer *writer, struct stream_file *file, const struct payload *payload,
		   struct mover *mover)
{
	struct trace_output *output = writer->output;

	return writer_check(writer, output->append(output, &writer->dir, file, payload, mover));
}

/**
 * writer_link() - give the current trace, if there is one, a shared file
 * @writer: the writer
 * @name: of the file
 */
void writer_link(const struct writer *writer, const char *name)
{
	if (writer->dir.open && !recording_failed())
		writer_check(writer, writer->output->link(writer->output, &writer->dir, name));
}
