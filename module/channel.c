// SPDX-License-Identifier: GPL-2.0
/* A channel's descriptor: its making, its ioctls and its end. */
#include <linux/anon_inodes.h>
#include <linux/file.h>
#include <linux/mm.h>
#include <linux/module.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "channel.h"
#include "ioctl.h"
#include "session.h"
#include "source.h"
#include "buffer/stream.h"

static int add_context(struct file *file, union spoor_argument *arg)
{
	struct spoor_channel *channel = file->private_data;

	if (channel->session->phase == SPOOR_STOPPED || !xa_empty(&channel->sources))
		return -EBUSY;
	if (spoor_check_privilege())
		return -EPERM;
	return spoor_context_add(&channel->context, &arg->add_context, channel->cpus);
}

static int add_event(struct file *file, union spoor_argument *arg)
{
	struct spoor_channel *channel = file->private_data;

	if (channel->session->phase == SPOOR_STOPPED)
		return -EBUSY;
	return spoor_check_privilege() ?: spoor_source_add(channel, &arg->add_event);
}

static int enable_event(struct file *file, union spoor_argument *arg)
{
	struct spoor_channel *channel = file->private_data;
	struct spoor_enable_event *request = &arg->enable_event;

	if (request->reserved)
		return -EINVAL;
	if (channel->session->phase == SPOOR_STOPPED)
		return -EBUSY;
	if (request->flags & SPOOR_EVENT_DISABLED)
		return spoor_source_enable(channel, request->id, false);
	return spoor_check_privilege() ?: spoor_source_enable(channel, request->id, true);
}

static int open_stream(struct file *file, union spoor_argument *arg)
{
	return spoor_check_privilege() ?: spoor_stream_open(file, &arg->open_stream);
}

static const struct spoor_command channel_commands[] = {
	SPOOR_ACTION(SPOOR_ADD_CONTEXT, add_context, SPOOR_CONTEXT_PERF, add_context),
	SPOOR_ACTION(SPOOR_ADD_EVENT, add_event,
		     SPOOR_EVENT_DISABLED | SPOOR_EVENT_IGNORE_CALLER | SPOOR_EVENT_TRIGGER |
			     SPOOR_EVENT_SILENT | SPOOR_EVENT_TIMED,
		     add_event),
	SPOOR_ACTION(SPOOR_ENABLE_EVENT, enable_event, SPOOR_EVENT_DISABLED, enable_event),
	SPOOR_ACTION(SPOOR_OPEN_STREAM, open_stream,
		     SPOOR_STREAM_NO_WAKEUPS | SPOOR_STREAM_PEEKABLE, open_stream),
	{}
};

static long channel_ioctl(struct file *file, unsigned int number, unsigned long address)
{
	struct spoor_channel *channel = file->private_data;
	long ret;

	if (mutex_lock_killable(&channel->session->lock))
		return -EINTR;
	ret = spoor_dispatch(channel_commands, file, number, address);
	mutex_unlock(&channel->session->lock);
	return ret;
}

static void channel_free(struct spoor_channel *channel)
{
	spoor_buffers_destroy(channel);
	spoor_context_free(&channel->context);
	free_cpumask_var(channel->cpus);
	kfree(channel);
}

static int channel_release(struct inode *inode, struct file *file)
{
	struct spoor_channel *channel = file->private_data;
	struct file *session_file;
	bool detached;

	mutex_lock(&channel->session->lock);
	session_file = channel->session_file;
	list_del(&channel->node);
	detached = spoor_sources_detach(channel);
	mutex_unlock(&channel->session->lock);

	if (detached)
		spoor_synchronize();
	spoor_sources_free(channel);
	channel_free(channel);
	fput(session_file);
	return 0;
}

static const struct file_operations channel_fops = {
	.owner = THIS_MODULE,
	.release = channel_release,
	.unlocked_ioctl = channel_ioctl,
	.compat_ioctl = compat_ptr_ioctl,
};

static int check_request(struct spoor_session *session, const struct spoor_create_channel *request)
{
	struct spoor_channel *other;
	unsigned int count = 0;

	if (!request->subbuf_size || !PAGE_ALIGNED(request->subbuf_size) ||
	    request->subbuf_size > RING_MAX_SUBBUF_SIZE)
		return -EINVAL;
	if (request->nr_subbufs < RING_MIN_SUBBUFS || request->nr_subbufs > RING_MAX_SUBBUFS)
		return -EINVAL;
	if (session->phase != SPOOR_NEW)
		return -EBUSY;

	list_for_each_entry(other, &session->channels, node) {
		if (other->id == request->id)
			return -EEXIST;
		count++;
	}
	return count < SPOOR_MAX_CHANNELS ? spoor_check_privilege() : -ENOSPC;
}

/* The mask is bytes, not longs, so that it means the same to every kind of caller. */
static int read_cpus(struct cpumask *cpus, const struct spoor_create_channel *request)
{
	const u8 __user *bytes = u64_to_user_ptr(request->cpus);

	if (!request->cpus_size) {
		cpumask_copy(cpus, cpu_possible_mask);
		return 0;
	}
	if (request->cpus_size > PAGE_SIZE)
		return -EINVAL;

	for (unsigned int cpu = 0; cpu < request->cpus_size * 8; cpu++) {
		u8 byte;

		if (get_user(byte, bytes + cpu / 8))
			return -EFAULT;
		if (!(byte & BIT(cpu % 8)))
			continue;
		if (cpu >= nr_cpu_ids || !cpu_possible(cpu))
			return -EINVAL;
		cpumask_set_cpu(cpu, cpus);
	}
	return cpumask_empty(cpus) ? -EINVAL : 0;
}

/**
 * spoor_channel_create() - make a channel and its rings
 * @session_file: the session, whose lock is held
 * @request: of SPOOR_CREATE_CHANNEL
 *
 * Return: its descriptor, or a negative errno.
 */
int spoor_channel_create(struct file *session_file, const struct spoor_create_channel *request)
{
	struct spoor_session *session = session_file->private_data;
	struct spoor_channel *channel;
	int ret = check_request(session, request);

	if (ret)
		return ret;
	channel = kzalloc(sizeof(*channel), GFP_KERNEL_ACCOUNT);
	if (!channel)
		return -ENOMEM;

	channel->session = session;
	channel->id = request->id;
	channel->subbuf_size = request->subbuf_size;
	channel->nr_subbufs = request->nr_subbufs;
	channel->overwrite = request->flags & SPOOR_CHANNEL_OVERWRITE;
	xa_init(&channel->sources);

	ret = -ENOMEM;
	if (!zalloc_cpumask_var(&channel->cpus, GFP_KERNEL))
		goto err;
	ret = read_cpus(channel->cpus, request) ?: spoor_buffers_create(channel);
	if (ret)
		goto err;
	ret = anon_inode_getfd("[spoor-channel]", &channel_fops, channel, O_RDONLY | O_CLOEXEC);
	if (ret < 0)
		goto err;

	/* Its descriptor may be closed already, but that waits for our lock. */
	channel->session_file = get_file(session_file);
	list_add_tail(&channel->node, &session->channels);
	return ret;

err:
	channel_free(channel);
	return ret;
}
