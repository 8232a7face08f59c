// SPDX-License-Identifier: GPL-2.0
/*
 * Moves an exact number of bytes from one descriptor to another: by splice, so
 * that they never enter this process, or by read and write where either end
 * refuses that. Short transfers, signals and non-blocking ends stop here.
 */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "tools/trace/mover.h"

#define PIPE_SIZE   (1 << 20)
#define BUFFER_SIZE ((size_t)1 << 18)

/* After a call on @fd has failed: wait if that helps, and say whether to try again. */
static bool should_retry(int fd, short events)
{
	struct pollfd wanted = { .fd = fd, .events = events };

	if (errno == EAGAIN)
		return poll(&wanted, 1, -1) >= 0 || errno == EINTR;
	return errno == EINTR;
}

static bool refuses_splice(int err)
{
	return err == EINVAL || err == EOPNOTSUPP;
}

/**
 * read_fully() - read exactly so many bytes
 * @fd: from where
 * @data: to where
 * @size: how many
 *
 * Return: 0, -ENODATA if the input ends first, or another negative errno.
 */
int read_fully(int fd, void *data, size_t size)
{
	for (size_t done = 0; done < size;) {
		ssize_t got = read(fd, (char *)data + done, size - done);

		if (got > 0)
			done += got;
		else if (!got)
			return -ENODATA;
		else if (!should_retry(fd, POLLIN))
			return -errno;
	}
	return 0;
}

/**
 * write_fully() - write exactly so many bytes
 * @fd: to where
 * @data: from where
 * @size: how many
 * @offset: the place in the file, which is advanced; NULL for its own position
 *
 * Return: 0 or a negative errno.
 */
int write_fully(int fd, const void *data, size_t size, off_t *offset)
{
	for (size_t done = 0; done < size;) {
		const char *from = (const char *)data + done;
		ssize_t put = offset ? pwrite(fd, from, size - done, *offset) :
				       write(fd, from, size - done);

		if (put > 0) {
			done += put;
			if (offset)
				*offset += put;
		} else if (!put) {
			return -EIO;
		} else if (!should_retry(fd, POLLOUT)) {
			return -errno;
		}
	}
	return 0;
}

static void give_up_splice(struct mover *mover)
{
	for (int i = 0; i < 2; i++) {
		if (mover->pipe[i] >= 0)
			close(mover->pipe[i]);
		mover->pipe[i] = -1;
	}
}

/**
 * mover_init() - prepare a mover
 * @mover: the mover
 * @splice: false to use read and write from the start
 *
 * Return: 0 or a negative errno.
 */
int mover_init(struct mover *mover, bool splice)
{
	*mover = (struct mover){ .pipe = { -1, -1 } };
	if (splice) {
		if (pipe2(mover->pipe, O_CLOEXEC))
			return -errno;
		/* A pipe of the usual size works too, with more calls. */
		fcntl(mover->pipe[1], F_SETPIPE_SZ, PIPE_SIZE);
	}
	mover->buffer = malloc(BUFFER_SIZE);
	if (mover->buffer)
		return 0;
	give_up_splice(mover);
	return -ENOMEM;
}

/**
 * mover_destroy() - release what mover_init() took
 * @mover: the mover
 */
void mover_destroy(struct mover *mover)
{
	give_up_splice(mover);
	free(mover->buffer);
	mover->buffer = NULL;
}

/* The buffer already holds @filled bytes, which go first. */
static int copy(struct mover *mover, size_t filled, int from, size_t size, int to, off_t *offset)
{
	int err = 0;

	while (!err && filled + size) {
		size_t step = MIN(size, BUFFER_SIZE - filled);

		err = read_fully(from, mover->buffer + filled, step);
		if (!err)
			err = write_fully(to, mover->buffer, filled + step, offset);
		size -= step;
		filled = 0;
	}
	return err;
}

/* Pass on what is in the pipe, and give splice up if @to refuses it. */
static int empty_pipe(struct mover *mover, size_t size, int to, off_t *offset)
{
	while (size) {
		ssize_t put = splice(mover->pipe[0], NULL, to, offset, size, 0);

		if (put > 0) {
			size -= put;
		} else if (!put || refuses_splice(errno)) {
			int err = copy(mover, 0, mover->pipe[0], size, to, offset);

			give_up_splice(mover);
			return err;
		} else if (!should_retry(to, POLLOUT)) {
			return -errno;
		}
	}
	return 0;
}

/* The head goes through the pipe too, so that a packet is one write to its file. */
static int move_by_splice(struct mover *mover, const struct payload *payload, int to, off_t *offset)
{
	size_t held = payload->head_size, rest = payload->rest;
	int err = write_fully(mover->pipe[1], payload->head, held, NULL);

	while (!err && rest && mover->pipe[0] >= 0) {
		ssize_t got = splice(payload->source, NULL, mover->pipe[1], NULL, rest, 0);

		if (got > 0) {
			err = empty_pipe(mover, held + got, to, offset);
			rest -= got;
			held = 0;
		} else if (!got) {
			err = -ENODATA;
		} else if (refuses_splice(errno)) {
			err = empty_pipe(mover, held, to, offset);
			give_up_splice(mover);
		} else if (!should_retry(payload->source, POLLIN)) {
			err = -errno;
		}
	}
	if (!err)
		return copy(mover, 0, payload->source, rest, to, offset);

	/* What is left in the pipe must not reach another file. */
	give_up_splice(mover);
	return err;
}

/**
 * mover_move() - write a payload
 * @mover: the calling thread's
 * @payload: the bytes
 * @to: where they go
 * @offset: as for write_fully()
 *
 * Return: 0, -ENODATA if the source ends first, or another negative errno.
 */
int mover_move(struct mover *mover, const struct payload *payload, int to, off_t *offset)
{
	if (!payload->rest || payload->head_size > PIPE_BUF) {
		int err = write_fully(to, payload->head, payload->head_size, offset);

		return err ?: copy(mover, 0, payload->source, payload->rest, to, offset);
	}
	if (mover->pipe[0] >= 0)
		return move_by_splice(mover, payload, to, offset);

	if (payload->head_size)
		memcpy(mover->buffer, payload->head, payload->head_size);
	return copy(mover, payload->head_size, payload->source, payload->rest, to, offset);
}
