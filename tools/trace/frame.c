// SPDX-License-Identifier: GPL-2.0
/* The output that is a stream of frames. receiver.c is its other end. */
#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "abi/spoor_packet.h"
#include "tools/common/message.h"
#include "tools/trace/frame.h"
#include "tools/trace/output.h"

#define PIPE_SIZE (1 << 20)

/**
 * struct frames - the sending end
 * @output: its operations
 * @fd: where frames go
 * @lock: held for the whole of a frame
 * @error: the first; nothing may follow a torn frame
 */
struct frames {
	struct trace_output output;
	int fd;
	pthread_mutex_t lock;
	int error;
};

/* A small head travels with the frame's header, which saves a write for each packet. */
static int write_frame(int fd, const struct frame *frame, const char *name,
		       const struct payload *payload, struct mover *mover)
{
	char lead[sizeof(*frame) + FILE_NAME_SIZE + sizeof(struct spoor_packet)];
	struct payload joined = *payload;
	char *end = mempcpy(mempcpy(lead, frame, sizeof(*frame)), name, strlen(name));
	int err;

	if (payload->head_size == sizeof(struct spoor_packet)) {
		joined.head = lead;
		joined.head_size = (char *)mempcpy(end, payload->head, payload->head_size) - lead;
		return mover_move(mover, &joined, fd, NULL);
	}
	err = write_fully(fd, lead, end - lead, NULL);
	return err ?: mover_move(mover, payload, fd, NULL);
}

static int send_frame(struct trace_output *output, enum frame_type type,
		      const struct trace_dir *trace, const char *name,
		      const struct payload *payload, struct mover *mover)
{
	struct frames *frames = (struct frames *)output;
	uint64_t size = (uint64_t)payload->head_size + payload->rest;
	struct frame frame = {
		.type = type,
		.kind = trace->kind,
		.name_size = htole16(strlen(name)),
		.number = htole32(trace->number),
		.payload_size = htole64(size),
	};
	int err;

	if (size > FRAME_MAX_PAYLOAD)
		return -EFBIG;

	pthread_mutex_lock(&frames->lock);
	if (!frames->error)
		frames->error = write_frame(frames->fd, &frame, name, payload, mover);
	err = frames->error;
	pthread_mutex_unlock(&frames->lock);
	return err;
}

static int send_bare(struct trace_output *output, enum frame_type type,
		     const struct trace_dir *trace)
{
	return send_frame(output, type, trace, "", &(struct payload){}, NULL);
}

static int frames_begin(struct trace_output *output, struct trace_dir *trace)
{
	return send_bare(output, FRAME_BEGIN, trace);
}

static int frames_put(struct trace_output *output, const struct trace_dir *trace, const char *name,
		      const struct payload *payload, struct mover *mover)
{
	return send_frame(output, FRAME_PUT, trace, name, payload, mover);
}

static int frames_append(struct trace_output *output, const struct trace_dir *trace,
			 struct stream_file *file, const struct payload *payload,
			 struct mover *mover)
{
	return send_frame(output, FRAME_APPEND, trace, file->name, payload, mover);
}

static int frames_share(struct trace_output *output, const char *name,
			const struct payload *payload, struct mover *mover)
{
	return send_frame(output, FRAME_SHARE, &(struct trace_dir){}, name, payload, mover);
}

static int frames_link(struct trace_output *output, const struct trace_dir *trace, const char *name)
{
	return send_frame(output, FRAME_LINK, trace, name, &(struct payload){}, NULL);
}

static int frames_pass_time(struct trace_output *output, uint64_t time)
{
	uint64_t number = htole64(time);

	return send_frame(output, FRAME_TIME, &(struct trace_dir){}, "",
			  &(struct payload){ .head = &number, .head_size = sizeof(number) }, NULL);
}

static int frames_finish(struct trace_output *output, struct trace_dir *trace)
{
	return send_bare(output, FRAME_FINISH, trace);
}

static int frames_remove(struct trace_output *output, const struct trace_dir *trace)
{
	return send_bare(output, FRAME_REMOVE, trace);
}

static int frames_close(struct trace_output *output)
{
	int err = send_bare(output, FRAME_CLOSE, &(struct trace_dir){});

	free(output);
	return err;
}

/**
 * frames_open() - greet the receiver
 * @fd: a pipe, a socket or a file
 * @name: for messages
 *
 * Return: the output, or NULL after a message.
 */
struct trace_output *frames_open(int fd, const char *name)
{
	struct frames *frames;
	int err;

	if (isatty(fd)) {
		message("%s is a terminal; pipe it to \"spoor receive DIR\", or use -o DIR", name);
		return NULL;
	}
	err = write_fully(fd, FRAME_GREETING, FRAME_GREETING_SIZE, NULL);
	if (err) {
		message("cannot write to %s: %s; pipe it to \"spoor receive DIR\"", name,
			strerror(-err));
		return NULL;
	}
	/* If it is a pipe, a larger one means fewer switches to its reader. */
	fcntl(fd, F_SETPIPE_SZ, PIPE_SIZE);

	frames = xcalloc(1, sizeof(*frames));
	frames->fd = fd;
	pthread_mutex_init(&frames->lock, NULL);
	frames->output = (struct trace_output){
		.name = name,
		.begin = frames_begin,
		.put = frames_put,
		.append = frames_append,
		.share = frames_share,
		.link = frames_link,
		.pass_time = frames_pass_time,
		.finish = frames_finish,
		.remove = frames_remove,
		.close = frames_close,
	};
	return &frames->output;
}
