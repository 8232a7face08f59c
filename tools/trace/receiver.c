// SPDX-License-Identifier: GPL-2.0
/*
 * Turns frames back into calls on a directory. The input is not trusted: a
 * frame names a trace by kind and number, never by path, a file's name is one
 * plain component, and nothing is allocated on the input's word.
 */
#include <endian.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "tools/common/message.h"
#include "tools/trace/frame.h"
#include "tools/trace/output.h"
#include "tools/trace/packet.h"
#include "tools/trace/receiver.h"

/**
 * struct receiver - the receiving end
 * @input: where frames come from
 * @output: the directory
 * @mover: for payloads
 * @traces: the latest of each kind
 * @described: whether each of those has its metadata
 * @frame: the one in hand, in this machine's byte order
 * @name: the file that it names
 * @position: of that frame in the input
 * @error: that ended the input, or 0
 * @fault: what is wrong with it, when a step returns -EPROTO
 */
struct receiver {
	int input;
	struct trace_output *output;
	struct mover mover;
	struct trace_dir traces[NR_TRACE_KINDS];
	bool described[NR_TRACE_KINDS];
	struct frame frame;
	char name[FILE_NAME_SIZE];
	uint64_t position;
	int error;
	const char *fault;
};

static int refuse(struct receiver *receiver, const char *fault)
{
	receiver->fault = fault;
	return -EPROTO;
}

static int read_frame(struct receiver *receiver)
{
	struct frame *frame = &receiver->frame;
	int err = read_fully(receiver->input, frame, sizeof(*frame));

	if (err)
		return err;
	frame->name_size = le16toh(frame->name_size);
	frame->number = le32toh(frame->number);
	frame->payload_size = le64toh(frame->payload_size);

	if (frame->type < FRAME_BEGIN || frame->type > FRAME_TIME || frame->kind >= NR_TRACE_KINDS)
		return refuse(receiver, "is of an unknown type");
	if (frame->payload_size > FRAME_MAX_PAYLOAD)
		return refuse(receiver, "is larger than the limit of 1 GiB");
	if (frame->name_size >= FILE_NAME_SIZE)
		return refuse(receiver, "has too long a name");
	if (frame->type != FRAME_PUT && frame->type != FRAME_APPEND && frame->type != FRAME_SHARE &&
	    ((frame->name_size && frame->type != FRAME_LINK) ||
	     frame->payload_size != (frame->type == FRAME_TIME ? sizeof(uint64_t) : 0)))
		return refuse(receiver, "has contents where none belong");

	receiver->name[frame->name_size] = '\0';
	err = read_fully(receiver->input, receiver->name, frame->name_size);
	if (!err && strlen(receiver->name) != frame->name_size)
		return refuse(receiver, "has a NUL in its name");
	return err;
}

static int begin(struct receiver *receiver, struct trace_dir *trace)
{
	const struct frame *frame = &receiver->frame;
	bool in_order = frame->kind == TRACE_WHOLE ?
				!frame->number && !receiver->described[TRACE_WHOLE] :
				frame->number > trace->number;
	int err;

	if (trace->open || !in_order)
		return refuse(receiver, "begins a trace out of order");
	*trace = (struct trace_dir){ .kind = frame->kind, .number = frame->number };
	receiver->described[frame->kind] = false;
	err = receiver->output->begin(receiver->output, trace);
	trace->open = !err;
	return err;
}

static bool is_whole_file(const char *name)
{
	return !strcmp(name, METADATA_FILE) || !strcmp(name, STATE_FILE) ||
	       !strcmp(name, SYMBOLS_FILE);
}

static int put(struct receiver *receiver, struct trace_dir *trace)
{
	struct payload payload = { .source = receiver->input,
				   .rest = receiver->frame.payload_size };
	int err;

	if (!is_whole_file(receiver->name))
		return refuse(receiver, "names a file that no trace has");
	err = receiver->output->put(receiver->output, trace, receiver->name, &payload,
				    &receiver->mover);
	receiver->described[trace->kind] |= !err;
	return err;
}

static int append(struct receiver *receiver, struct trace_dir *trace)
{
	struct payload payload = { .source = receiver->input };
	uint64_t size = receiver->frame.payload_size;
	struct stream_file file = { .fd = -1 };
	struct spoor_packet packet, head;
	int err, late;

	if (!strcmp(receiver->name, MAPPINGS_FILE)) {
		payload.rest = size;
	} else if (!is_stream_name(receiver->name) || is_whole_file(receiver->name)) {
		return refuse(receiver, "names a file that no trace has");
	} else if (size) {
		if (size < sizeof(packet))
			return refuse(receiver, "does not hold one whole packet");
		err = read_fully(receiver->input, &packet, sizeof(packet));
		if (err)
			return err;
		packet_load(&head, &packet);
		if (packet_fault(&head, NULL, size) || packet_bytes(&head) != size)
			return refuse(receiver, "does not hold one whole packet");
		payload.head = &packet;
		payload.head_size = sizeof(packet);
		payload.rest = size - sizeof(packet);
	}

	memcpy(file.name, receiver->name, sizeof(file.name));
	err = receiver->output->append(receiver->output, trace, &file, &payload, &receiver->mover);
	late = stream_file_close(&file);
	return err ?: late;
}

static int share(struct receiver *receiver)
{
	struct payload payload = { .source = receiver->input,
				   .rest = receiver->frame.payload_size };

	return receiver->output->share(receiver->output, receiver->name, &payload,
				       &receiver->mover);
}

static int pass_time(struct receiver *receiver)
{
	struct trace_output *output = receiver->output;
	uint64_t time;
	int err = read_fully(receiver->input, &time, sizeof(time));

	if (!err && le64toh(time) > MAX_PACKET_TIME)
		return refuse(receiver, "has an impossible time");
	return err || !output->pass_time ? err : output->pass_time(output, le64toh(time));
}

static int finish(struct receiver *receiver, struct trace_dir *trace)
{
	trace->open = false;
	return receiver->output->finish(receiver->output, trace);
}

static int remove_earlier(struct receiver *receiver, const struct trace_dir *latest)
{
	struct trace_dir trace = { .kind = receiver->frame.kind, .number = receiver->frame.number };

	if (!trace.number || trace.number >= latest->number)
		return refuse(receiver, "removes a trace that is not an earlier one");
	return receiver->output->remove(receiver->output, &trace);
}

static int dispatch_frame(struct receiver *receiver)
{
	const struct frame *frame = &receiver->frame;
	struct trace_dir *trace = &receiver->traces[frame->kind];

	if ((frame->type == FRAME_SHARE || frame->type == FRAME_LINK) &&
	    !is_shared_name(receiver->name))
		return refuse(receiver, "names a file that no traces share");
	if (frame->type == FRAME_SHARE)
		return share(receiver);
	if (frame->type == FRAME_TIME)
		return pass_time(receiver);
	if (frame->type == FRAME_BEGIN)
		return begin(receiver, trace);
	if (frame->type == FRAME_REMOVE)
		return remove_earlier(receiver, trace);

	if (!trace->open || frame->number != trace->number)
		return refuse(receiver, "is for a trace that is not open");
	if (frame->type == FRAME_FINISH)
		return finish(receiver, trace);
	if (!receiver->described[frame->kind] && strcmp(receiver->name, METADATA_FILE))
		return refuse(receiver, "comes before its trace's metadata");
	if (frame->type == FRAME_LINK)
		return receiver->output->link(receiver->output, trace, receiver->name);
	return frame->type == FRAME_PUT ? put(receiver, trace) : append(receiver, trace);
}

bool receiver_step(struct receiver *receiver)
{
	const struct frame *frame = &receiver->frame;
	int err = receiver->error ?: read_frame(receiver);

	if (!err && frame->type != FRAME_CLOSE) {
		err = dispatch_frame(receiver);
		if (!err) {
			receiver->position += sizeof(*frame) + frame->name_size +
					      frame->payload_size;
			return true;
		}
	}
	for (int kind = 0; kind < NR_TRACE_KINDS; kind++) {
		int late = receiver->traces[kind].open ? finish(receiver, &receiver->traces[kind]) :
							 0;

		err = err ?: late;
	}
	receiver->error = err;
	return false;
}

static bool read_greeting(int input)
{
	char greeting[FRAME_GREETING_SIZE];
	int err = read_fully(input, greeting, sizeof(greeting));

	if (err == -ENODATA)
		message("no trace arrived; pipe \"spoor record -o -\" to this command");
	else if (err)
		message("cannot read the input: %s", strerror(-err));
	else if (memcmp(greeting, FRAME_GREETING, sizeof(greeting) - 1))
		message("the input is not what \"spoor record -o -\" writes; let nothing else write to the pipe, and give ssh no -t");
	else if (memcmp(greeting, FRAME_GREETING, sizeof(greeting)))
		message("the input comes from a newer spoor; update this one");
	else
		return true;
	return false;
}

static void explain(const struct receiver *receiver, int err)
{
	const char *path = receiver->output->name;

	if (err == -EPROTO)
		message("refused the frame at byte %" PRIu64
			", which %s; what came before it is in %s",
			receiver->position, receiver->fault, path);
	else if (err == -ENODATA || err == -ECONNRESET)
		message("the input was cut short; every whole packet is in %s", path);
	else
		message("cannot receive into %s: %s; every whole packet so far is there", path,
			strerror(-err));
}

struct receiver *receiver_open(int input, struct trace_output *output)
{
	struct receiver *receiver;

	if (!read_greeting(input))
		return NULL;
	receiver = xcalloc(1, sizeof(*receiver));
	receiver->input = input;
	receiver->output = output;
	receiver->position = FRAME_GREETING_SIZE;
	receiver->error = mover_init(&receiver->mover, true);
	return receiver;
}

bool receiver_close(struct receiver *receiver)
{
	int err = receiver->error;

	if (err)
		explain(receiver, err);
	mover_destroy(&receiver->mover);
	free(receiver);
	return !err;
}

/**
 * receive_frames() - write the traces that a recorder sends
 * @input: what "spoor record -o -" writes
 * @path: a new or empty directory
 *
 * Return: true if all arrived. If not, a message says why, and what did can be read.
 */
bool receive_frames(int input, const char *path)
{
	struct trace_output *output = directory_open(path);
	struct receiver *receiver;
	bool whole;

	if (!output)
		return false;
	receiver = receiver_open(input, output);
	while (receiver && receiver_step(receiver))
		;
	whole = receiver && receiver_close(receiver);
	output->close(output);
	return whole;
}
