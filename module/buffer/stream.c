// SPDX-License-Identifier: GPL-2.0
/*
 * A stream delivers one ring's packets as bytes. splice() lends the packet's
 * own pages to the pipe, under the kernel's operations rather than ours, so
 * the data may outlive the stream, and the module too.
 */
#include <linux/anon_inodes.h>
#include <linux/file.h>
#include <linux/mm.h>
#include <linux/module.h>
#include <linux/pipe_fs_i.h>
#include <linux/poll.h>
#include <linux/slab.h>
#include <linux/splice.h>

#include "module/channel.h"
#include "module/ioctl.h"
#include "module/session.h"
#include "stream.h"

struct spoor_stream {
	struct spoor_buffer *buffer;
	struct spoor_session *session;
	struct file *channel_file;
	struct mutex lock; /* makes one reader of many threads */
};

/* Once this is true, what the rings have published is all that there will be. */
static bool session_ended(const struct spoor_session *session)
{
	/* END: pairs with stop_tracing(). */
	return smp_load_acquire(&session->ended);
}

/* Return: the bytes left in the current packet or the next; 0 at the end; or an errno. */
static ssize_t bytes_ready(struct spoor_stream *stream)
{
	struct spoor_buffer *buffer = stream->buffer;
	const struct spoor_packet *header;

	if (!buffer->packet) {
		struct spoor_subbuf *next;

		next = spoor_buffer_take(buffer, session_ended(stream->session));
		if (IS_ERR_OR_NULL(next))
			return PTR_ERR(next);
		WRITE_ONCE(buffer->packet, next);
		buffer->position = 0;
	}
	header = buffer->packet->data;
	return header->content_size / 8 - buffer->position;
}

static void advance(struct spoor_buffer *buffer, size_t bytes, size_t ready)
{
	buffer->position += bytes;
	if (bytes == ready)
		WRITE_ONCE(buffer->packet, NULL);
}

static ssize_t copy_out(struct spoor_buffer *buffer, char __user *to, size_t size)
{
	size -= copy_to_user(to, buffer->packet->data + buffer->position, size);
	return size ? (ssize_t)size : -EFAULT;
}

static ssize_t lend(struct spoor_buffer *buffer, struct pipe_inode_info *pipe, size_t size)
{
	struct spoor_subbuf *subbuf = buffer->packet;
	size_t done = 0;

	while (done < size) {
		size_t at = buffer->position + done;
		struct pipe_buffer piece = {
			.page = subbuf->pages[at >> PAGE_SHIFT],
			.offset = offset_in_page(at),
			.len = min(size - done, PAGE_SIZE - offset_in_page(at)),
			.ops = &nosteal_pipe_buf_ops,
		};
		ssize_t ret;

		/* The pipe drops this reference, even if it refuses the page. */
		get_page(piece.page);
		ret = add_to_pipe(pipe, &piece);
		if (ret < 0)
			return done ? (ssize_t)done : ret;
		subbuf->nr_lent = max_t(unsigned int, subbuf->nr_lent, (at >> PAGE_SHIFT) + 1);
		done += ret;
	}
	return done;
}

/* To @pipe if there is one, else to @to. */
static ssize_t deliver(struct spoor_stream *stream, struct pipe_inode_info *pipe, char __user *to,
		       size_t size)
{
	ssize_t ready, ret;

	if (!size)
		return 0;
	if (mutex_lock_interruptible(&stream->lock))
		return -ERESTARTSYS;

	ready = bytes_ready(stream);
	ret = ready;
	if (ready > 0) {
		size = min_t(size_t, size, ready);
		ret = pipe ? lend(stream->buffer, pipe, size) : copy_out(stream->buffer, to, size);
	}
	if (ret > 0)
		advance(stream->buffer, ret, ready);

	mutex_unlock(&stream->lock);
	return ret;
}

static ssize_t stream_read(struct file *file, char __user *to, size_t size, loff_t *pos)
{
	return deliver(file->private_data, NULL, to, size);
}

static ssize_t stream_splice_read(struct file *file, loff_t *pos, struct pipe_inode_info *pipe,
				  size_t size, unsigned int flags)
{
	return deliver(file->private_data, pipe, NULL, size);
}

static __poll_t stream_poll(struct file *file, poll_table *table)
{
	struct spoor_stream *stream = file->private_data;
	struct spoor_buffer *buffer = stream->buffer;
	struct ring *ring = &buffer->ring;
	__poll_t events = 0;
	bool ended;

	poll_wait(file, &buffer->wakeup.queue, table);
	ended = session_ended(stream->session);
	if (ended)
		events |= EPOLLHUP;
	if (READ_ONCE(buffer->packet) || ring_produced(ring) != READ_ONCE(ring->next) ||
	    (ended && ring_has_unreported_drops(ring)))
		events |= EPOLLIN | EPOLLRDNORM;
	return events;
}

static int flush(struct file *file, union spoor_argument *arg)
{
	struct spoor_stream *stream = file->private_data;

	spoor_buffer_flush(stream->buffer);
	return 0;
}

static int get_status(struct file *file, union spoor_argument *arg)
{
	struct spoor_stream_status *status = &arg->stream_status;
	struct spoor_stream *stream = file->private_data;
	struct ring *ring = &stream->buffer->ring;

	if (mutex_lock_killable(&stream->lock))
		return -EINTR;
	status->packets = ring_produced(ring);
	status->written = word_read(&ring->written);
	status->dropped = atomic64_read(&ring->dropped);
	status->read = ring->read;
	status->overwritten = ring->overwritten;
	status->missed = atomic64_read(&ring->missed);
	mutex_unlock(&stream->lock);
	return 0;
}

static int copy_view(struct spoor_buffer *buffer, struct spoor_peek *request)
{
	struct spoor_packet __user *to = u64_to_user_ptr(request->buffer);
	struct ring_view view;
	size_t size;

	if (buffer->packet || !ring_peek(&buffer->ring, &view))
		return -EAGAIN;
	size = view.header.content_size / 8 - sizeof(*to);
	if (request->skip > size)
		return -EINVAL;
	size -= request->skip;
	request->complete = view.complete;
	if (copy_to_user(to, &view.header, sizeof(*to)) ||
	    (size && copy_to_user(to + 1, view.packet + sizeof(*to) + request->skip, size)))
		return -EFAULT;
	return 0;
}

static int peek(struct file *file, union spoor_argument *arg)
{
	struct spoor_stream *stream = file->private_data;
	int err;

	if (stream->buffer->ring.hold)
		return -EINVAL;
	if (mutex_lock_killable(&stream->lock))
		return -EINTR;
	err = copy_view(stream->buffer, &arg->peek);
	mutex_unlock(&stream->lock);
	return err;
}

static const struct spoor_command stream_commands[] = {
	SPOOR_ACTION(SPOOR_FLUSH, request, 0, flush),
	SPOOR_QUERY(SPOOR_GET_STREAM_STATUS, stream_status, 0, get_status),
	SPOOR_QUERY(SPOOR_PEEK, peek, 0, peek),
	{}
};

static long stream_ioctl(struct file *file, unsigned int number, unsigned long address)
{
	return spoor_dispatch(stream_commands, file, number, address);
}

static void stream_free(struct spoor_stream *stream)
{
	spoor_buffer_set_wakeups(stream->buffer, false);
	/* The next reader gets a half-read packet from its start. */
	stream->buffer->position = 0;
	atomic_set_release(&stream->buffer->has_reader, false);

	fput(stream->channel_file);
	mutex_destroy(&stream->lock);
	kfree(stream);
}

static int stream_release(struct inode *inode, struct file *file)
{
	stream_free(file->private_data);
	return 0;
}

static const struct file_operations stream_fops = {
	.owner = THIS_MODULE,
	.release = stream_release,
	.read = stream_read,
	.splice_read = stream_splice_read,
	.poll = stream_poll,
	.unlocked_ioctl = stream_ioctl,
	.compat_ioctl = compat_ptr_ioctl,
};

/**
 * spoor_stream_open() - make the reader of a ring
 * @channel_file: the ring's channel
 * @request: of SPOOR_OPEN_STREAM
 *
 * Return: the stream's descriptor, or a negative errno.
 */
int spoor_stream_open(struct file *channel_file, const struct spoor_open_stream *request)
{
	struct spoor_channel *channel = channel_file->private_data;
	bool peekable = request->flags & SPOOR_STREAM_PEEKABLE;
	struct spoor_buffer *buffer;
	struct spoor_stream *stream;
	int fd;

	if (request->reserved || (peekable && channel->overwrite))
		return -EINVAL;
	if (peekable && channel->session->phase != SPOOR_NEW)
		return -EBUSY;
	if (request->cpu >= nr_cpu_ids || !cpumask_test_cpu(request->cpu, channel->cpus))
		return -ENODEV;
	stream = kzalloc(sizeof(*stream), GFP_KERNEL_ACCOUNT);
	if (!stream)
		return -ENOMEM;

	buffer = per_cpu_ptr(channel->buffers, request->cpu);
	if (atomic_xchg(&buffer->has_reader, true)) {
		kfree(stream);
		return -EBUSY;
	}
	stream->buffer = buffer;
	stream->session = channel->session;
	stream->channel_file = get_file(channel_file);
	mutex_init(&stream->lock);
	spoor_buffer_set_wakeups(buffer, !(request->flags & SPOOR_STREAM_NO_WAKEUPS));

	fd = anon_inode_getfd("[spoor-stream]", &stream_fops, stream, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		stream_free(stream);
	else if (peekable)
		ring_allow_peeking(&buffer->ring);
	return fd;
}
