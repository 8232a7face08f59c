// SPDX-License-Identifier: GPL-2.0
/*
 * A trace session is set up, started once and stopped once. Its probes are
 * attached as events are added, which is slow, and are merely let through at
 * the start, so that all begin together.
 */
#include <linux/anon_inodes.h>
#include <linux/module.h>
#include <linux/poll.h>
#include <linux/slab.h>

#include "channel.h"
#include "clock.h"
#include "ioctl.h"
#include "scratch.h"
#include "session.h"
#include "source.h"

static void enter_phase(struct spoor_session *session, enum spoor_phase phase)
{
	struct spoor_channel *channel;

	session->phase = phase;
	list_for_each_entry(channel, &session->channels, node)
		spoor_sources_refresh(channel);
}

static void flush_all(struct spoor_session *session)
{
	struct spoor_channel *channel;

	list_for_each_entry(channel, &session->channels, node)
		spoor_buffers_flush(channel);
}

static void stop_tracing(struct spoor_session *session)
{
	struct spoor_channel *channel;
	bool detached;

	if (session->phase == SPOOR_RUNNING)
		spoor_dump_hide(&session->dump);
	enter_phase(session, SPOOR_STOPPED);
	spoor_watch_stop(&session->watch);
	/* Detaching is slow, and the last packets should not seem to cover that time. */
	flush_all(session);

	detached = spoor_scope_detach(&session->scope);
	detached |= spoor_exclusion_detach(&session->exclusion);
	list_for_each_entry(channel, &session->channels, node)
		detached |= spoor_sources_detach(channel);
	if (detached)
		spoor_synchronize();

	flush_all(session);
	/* END: pairs with session_ended(). */
	smp_store_release(&session->ended, true);
	list_for_each_entry(channel, &session->channels, node)
		spoor_buffers_wake(channel);
}

static int create_channel(struct file *file, union spoor_argument *arg)
{
	return spoor_channel_create(file, &arg->create_channel);
}

static int follow(struct file *file, union spoor_argument *arg)
{
	struct spoor_session *session = file->private_data;
	bool excludes = arg->follow.flags & (SPOOR_FOLLOW_EXCLUDE | SPOOR_FOLLOW_CHILDREN);
	int err;

	if (arg->follow.reserved)
		return -EINVAL;
	if (arg->follow.flags & SPOOR_FOLLOW_QUERY)
		return spoor_scope_query(&session->scope, &arg->follow);
	if (session->phase == SPOOR_STOPPED ||
	    (session->phase == SPOOR_RUNNING && (excludes || !spoor_scope_is_set(&session->scope))))
		return -EBUSY;
	if (spoor_check_privilege())
		return -EPERM;
	if (excludes)
		return spoor_exclusion_add(&session->exclusion, &arg->follow);

	err = spoor_scope_follow(&session->scope, &arg->follow);
	session->scope.widenings += !err;
	if (!err && session->phase == SPOOR_RUNNING)
		enter_phase(session, SPOOR_RUNNING);
	return err;
}

static int start(struct file *file, union spoor_argument *arg)
{
	struct spoor_session *session = file->private_data;

	if (session->phase != SPOOR_NEW)
		return -EBUSY;
	if (spoor_check_privilege())
		return -EPERM;
	spoor_dump_show(&session->dump);
	enter_phase(session, SPOOR_RUNNING);
	return 0;
}

static int stop(struct file *file, union spoor_argument *arg)
{
	struct spoor_session *session = file->private_data;

	if (session->phase == SPOOR_STOPPED)
		return -EBUSY;
	if (arg->request.flags & SPOOR_STOP_ON_CLOSE)
		WRITE_ONCE(session->stopper, current->files);
	else
		stop_tracing(session);
	return 0;
}

static int set_trigger(struct file *file, union spoor_argument *arg)
{
	struct spoor_session *session = file->private_data;
	bool armed = arg->request.flags & SPOOR_TRIGGER_ARMED;

	if (arg->request.flags & SPOOR_TRIGGER_HELD) {
		atomic_set(&session->trigger, armed ? SPOOR_HELD_ARMED : SPOOR_HELD);
		session->oops.time = 0;
	} else {
		atomic_set(&session->trigger, armed ? SPOOR_ARMED : SPOOR_IDLE);
		spoor_trigger_fire_for_oops(session);
	}
	return 0;
}

static void on_oops(struct spoor_oops_listener *listener, const struct spoor_trigger_cause *cause)
{
	struct spoor_session *session = container_of(listener, struct spoor_session, oops_listener);

	mutex_lock(&session->lock);
	if (session->phase == SPOOR_RUNNING && !session->oops.time) {
		session->oops = *cause;
		spoor_trigger_fire_for_oops(session);
	}
	mutex_unlock(&session->lock);
}

static int get_status(struct file *file, union spoor_argument *arg)
{
	struct spoor_session *session = file->private_data;
	/* Pairs with spoor_trigger_fire(). */
	int trigger = atomic_read_acquire(&session->trigger);
	u32 state = 0;

	if (session->phase != SPOOR_NEW)
		state |= SPOOR_SESSION_STARTED;
	if (session->phase == SPOOR_STOPPED)
		state |= SPOOR_SESSION_STOPPED;
	if (trigger == SPOOR_ARMED || trigger == SPOOR_HELD_ARMED)
		state |= SPOOR_SESSION_ARMED;
	if (trigger >= SPOOR_HELD)
		state |= SPOOR_SESSION_HELD;
	if (trigger == SPOOR_FIRED)
		state |= SPOOR_SESSION_FIRED;
	if (spoor_watch_needs_ack(&session->watch))
		state |= SPOOR_SESSION_NEW_MODULES;

	arg->session_status.state = state;
	arg->session_status.modules = READ_ONCE(session->watch.modules);
	arg->session_status.late = READ_ONCE(session->watch.late);
	arg->session_status.reserved = 0;
	arg->session_status.cause = trigger == SPOOR_FIRED ? session->cause :
							     (struct spoor_trigger_cause){};
	return 0;
}

static int ack_modules(struct file *file, union spoor_argument *arg)
{
	struct spoor_session *session = file->private_data;

	if (arg->ack_modules.reserved)
		return -EINVAL;
	return spoor_watch_ack(&session->watch, arg->ack_modules.modules);
}

static int attach(struct file *file, union spoor_argument *arg)
{
	struct spoor_session *session = file->private_data;

	return spoor_dump_attach(&session->dump, &arg->attach);
}

static const struct spoor_command session_commands[] = {
	SPOOR_ACTION(SPOOR_CREATE_CHANNEL, create_channel, SPOOR_CHANNEL_OVERWRITE, create_channel),
	SPOOR_ACTION(SPOOR_FOLLOW, follow,
		     SPOOR_FOLLOW_CGROUP | SPOOR_FOLLOW_FROM_EXEC | SPOOR_FOLLOW_QUERY |
			     SPOOR_FOLLOW_PATH | SPOOR_FOLLOW_EXCLUDE | SPOOR_FOLLOW_CHILDREN,
		     follow),
	SPOOR_ACTION(SPOOR_START, request, 0, start),
	SPOOR_ACTION(SPOOR_STOP, request, SPOOR_STOP_ON_CLOSE, stop),
	SPOOR_ACTION(SPOOR_SET_TRIGGER, request, SPOOR_TRIGGER_ARMED | SPOOR_TRIGGER_HELD,
		     set_trigger),
	SPOOR_QUERY(SPOOR_GET_SESSION_STATUS, session_status, 0, get_status),
	SPOOR_ACTION(SPOOR_ACK_MODULES, ack_modules, 0, ack_modules),
	SPOOR_ACTION(SPOOR_ATTACH, attach, 0, attach),
	{}
};

static long session_ioctl(struct file *file, unsigned int number, unsigned long address)
{
	struct spoor_session *session = file->private_data;
	long ret;

	if (mutex_lock_killable(&session->lock))
		return -EINTR;
	ret = spoor_dispatch(session_commands, file, number, address);
	mutex_unlock(&session->lock);
	return ret;
}

static __poll_t session_poll(struct file *file, poll_table *table)
{
	struct spoor_session *session = file->private_data;

	poll_wait(file, &session->wakeup.queue, table);
	if (atomic_read(&session->trigger) == SPOOR_FIRED || spoor_watch_needs_ack(&session->watch))
		return EPOLLIN | EPOLLRDNORM;
	return 0;
}

static void session_free(struct spoor_session *session)
{
	spoor_oops_unlisten(&session->oops_listener);
	if (session->phase != SPOOR_STOPPED)
		stop_tracing(session);
	spoor_dump_free(&session->dump);
	spoor_scope_free(&session->scope);
	spoor_exclusion_free(&session->exclusion);
	spoor_wakeup_finish(&session->wakeup);
	mutex_destroy(&session->lock);
	kfree(session);
	spoor_clock_release();
	spoor_scratch_release();
}

/* Every close comes here, and not only the last. */
static int session_flush(struct file *file, fl_owner_t table)
{
	struct spoor_session *session = file->private_data;

	if (!table || table != READ_ONCE(session->stopper))
		return 0;
	mutex_lock(&session->lock);
	if (session->phase != SPOOR_STOPPED)
		stop_tracing(session);
	mutex_unlock(&session->lock);
	return 0;
}

static int session_release(struct inode *inode, struct file *file)
{
	session_free(file->private_data);
	return 0;
}

static const struct file_operations session_fops = {
	.owner = THIS_MODULE,
	.flush = session_flush,
	.release = session_release,
	.poll = session_poll,
	.unlocked_ioctl = session_ioctl,
	.compat_ioctl = compat_ptr_ioctl,
};

/**
 * spoor_session_create() - make a trace session
 * @flags: of SPOOR_CREATE_SESSION
 *
 * Return: its descriptor, or a negative errno.
 */
int spoor_session_create(u32 flags)
{
	struct spoor_session *session = kzalloc(sizeof(*session), GFP_KERNEL_ACCOUNT);
	int ret;

	if (!session)
		return -ENOMEM;
	ret = spoor_dump_init(&session->dump) ?: spoor_scratch_acquire();
	if (ret) {
		spoor_dump_free(&session->dump);
		kfree(session);
		return ret;
	}

	spoor_clock_acquire();
	mutex_init(&session->lock);
	INIT_LIST_HEAD(&session->channels);
	spoor_wakeup_init(&session->wakeup);
	if (flags & SPOOR_SESSION_WATCH_MODULES)
		spoor_watch_start(&session->watch, &session->wakeup.queue);
	session->oops_listener.notify = on_oops;
	if (flags & SPOOR_SESSION_FIRE_ON_OOPS)
		spoor_oops_listen(&session->oops_listener);

	ret = anon_inode_getfd("[spoor-session]", &session_fops, session, O_RDONLY | O_CLOEXEC);
	if (ret < 0)
		session_free(session);
	return ret;
}
