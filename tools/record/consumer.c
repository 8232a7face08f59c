// SPDX-License-Identifier: GPL-2.0
/*
 * The threads that drain the continuous channels. They share one epoll set, in
 * which a stream is armed for one shot, so that only one thread has it at a
 * time. There is one thread until it falls behind; then there are more, up to
 * one for each CPU, which leave again when they have been idle for a while.
 */
#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/param.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "tools/record/catch_up.h"
#include "tools/record/consumer.h"
#include "tools/record/failure.h"

/* A turn is short, so that one busy ring cannot starve the others. */
#define PACKETS_IN_TURN	 4
#define IDLE_MS		 10000
#define POLL_ISOLATED_NS 10000000
#define STACK_SIZE	 (256 << 10)

/**
 * struct consumers - the threads
 * @streams: what they drain
 * @splice: they may move packets with splice()
 * @epoll: has the streams, @timer, @catch_up and @quit
 * @timer: says when to look at the isolated CPUs, which raise no wake-up; or -1
 * @catch_up: an eventfd that asks for all that happened until @catch_up_time
 * @catch_up_time: or 0 if that has been done, or a new chunk has come between
 * @quit: an eventfd that stays readable once they are to end
 * @turns: held for reading during a turn, and for writing during a pause
 * @lock: for @nr_threads and @max_threads
 * @gone: signalled when a thread has left
 * @nr_threads: how many there are
 * @max_threads: how many there may be
 * @nr_idle: how many wait for work
 * @first_to_resume: goes round the streams, so that each in turn is first in a new chunk
 */
struct consumers {
	const struct stream_set *streams;
	bool splice;
	int epoll;
	int timer;
	int catch_up;
	atomic_ullong catch_up_time;
	int quit;
	pthread_rwlock_t turns;
	pthread_mutex_t lock;
	pthread_cond_t gone;
	unsigned int nr_threads;
	unsigned int max_threads;
	atomic_uint nr_idle;
	size_t first_to_resume;
};

struct consumer {
	struct consumers *all;
	struct mover mover;
};

static int add_thread(struct consumers *all);

static int arm(struct consumers *all, int operation, int fd, void *what)
{
	struct epoll_event event = { .events = EPOLLIN | EPOLLONESHOT, .data.ptr = what };

	return epoll_ctl(all->epoll, operation, fd, &event);
}

static enum drained take_turn(struct consumer *self, struct stream *stream, unsigned int packets)
{
	enum drained drained;

	pthread_rwlock_rdlock(&self->all->turns);
	drained = stream_drain(stream, &self->mover, stream->end.packets + packets);
	if (drained == DRAINED_CHUNK_FULL) {
		stream->awaits_chunk = !stream->isolated;
		writer_ask_for_chunk(stream->writer);
	}
	pthread_rwlock_unlock(&self->all->turns);
	return drained;
}

static void serve_stream(struct consumer *self, struct stream *stream)
{
	enum drained drained = take_turn(self, stream,
					 MIN(PACKETS_IN_TURN, stream->channel->nr_subbufs));

	/* If no further thread can be started, the existing ones carry on. */
	if (drained == DRAINED_SOME && !self->all->nr_idle)
		add_thread(self->all);
	if (drained == DRAINED_SOME || drained == DRAINED_ALL)
		arm(self->all, EPOLL_CTL_MOD, stream->fd, stream);
}

static void serve_isolated(struct consumer *self)
{
	struct consumers *all = self->all;
	eventfd_t expirations;

	eventfd_read(all->timer, &expirations);
	for_each_stream(stream, all->streams)
		if (stream->isolated)
			take_turn(self, stream, stream->channel->nr_subbufs);
	arm(all, EPOLL_CTL_MOD, all->timer, &all->timer);
}

/* Frames have one consumer, so no other thread has any of the streams. */
static void serve_catch_up(struct consumer *self)
{
	struct consumers *all = self->all;
	eventfd_t requests;
	uint64_t time;

	eventfd_read(all->catch_up, &requests);
	pthread_rwlock_rdlock(&all->turns);
	time = atomic_exchange(&all->catch_up_time, 0);
	if (time)
		catch_up(all->streams, &self->mover, time);
	pthread_rwlock_unlock(&all->turns);
	arm(all, EPOLL_CTL_MOD, all->catch_up, &all->catch_up);
}

/* Return: true if the thread no longer counts in @all, which it must then not touch again. */
static bool leave(struct consumers *all, bool even_if_last)
{
	bool leaves;

	pthread_mutex_lock(&all->lock);
	leaves = even_if_last || all->nr_threads > 1;
	all->nr_threads -= leaves;
	pthread_cond_signal(&all->gone);
	pthread_mutex_unlock(&all->lock);
	return leaves;
}

static void *consume(void *argument)
{
	struct consumer *self = argument;
	struct consumers *all = self->all;
	int timeout = IDLE_MS;

	pthread_setname_np(pthread_self(), "spoor-consumer");
	for (;;) {
		struct epoll_event event;
		int ready;

		all->nr_idle++;
		ready = epoll_wait(all->epoll, &event, 1, timeout);
		all->nr_idle--;
		timeout = ready ? IDLE_MS : -1;

		if (ready < 0)
			continue;
		if (!ready || event.data.ptr == &all->quit) {
			if (leave(all, ready))
				break;
		} else if (event.data.ptr == &all->timer) {
			serve_isolated(self);
		} else if (event.data.ptr == &all->catch_up) {
			serve_catch_up(self);
		} else {
			serve_stream(self, event.data.ptr);
		}
	}
	mover_destroy(&self->mover);
	free(self);
	return NULL;
}

static int spawn(struct consumers *all)
{
	struct consumer *consumer = calloc(1, sizeof(*consumer));
	pthread_attr_t attributes;
	pthread_t thread;
	int err;

	if (!consumer)
		return -ENOMEM;
	consumer->all = all;
	err = mover_init(&consumer->mover, all->splice);
	if (!err) {
		pthread_attr_init(&attributes);
		pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
		pthread_attr_setstacksize(&attributes, STACK_SIZE);
		err = -pthread_create(&thread, &attributes, consume, consumer);
		pthread_attr_destroy(&attributes);
	}
	if (err) {
		mover_destroy(&consumer->mover);
		free(consumer);
	}
	return err;
}

static int add_thread(struct consumers *all)
{
	int err = 0;

	pthread_mutex_lock(&all->lock);
	if (all->nr_threads < all->max_threads) {
		err = spawn(all);
		all->nr_threads += !err;
	}
	pthread_mutex_unlock(&all->lock);
	return err;
}

static int add_isolated_timer(struct consumers *all)
{
	struct itimerspec period = { { .tv_nsec = POLL_ISOLATED_NS },
				     { .tv_nsec = POLL_ISOLATED_NS } };

	if (all->timer >= 0)
		return 0;
	all->timer = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK);
	return all->timer < 0 || timerfd_settime(all->timer, 0, &period, NULL) ||
	       arm(all, EPOLL_CTL_ADD, all->timer, &all->timer);
}

static int set_up_epoll(struct consumers *all)
{
	struct epoll_event quit = { .events = EPOLLIN, .data.ptr = &all->quit };

	all->epoll = epoll_create1(EPOLL_CLOEXEC);
	all->quit = eventfd(0, EFD_CLOEXEC);
	all->catch_up = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	if (all->epoll < 0 || all->quit < 0 || all->catch_up < 0 ||
	    arm(all, EPOLL_CTL_ADD, all->catch_up, &all->catch_up) ||
	    epoll_ctl(all->epoll, EPOLL_CTL_ADD, all->quit, &quit))
		return -errno;
	for_each_stream(stream, all->streams) {
		if (stream->isolated ? add_isolated_timer(all) :
				       arm(all, EPOLL_CTL_ADD, stream->fd, stream))
			return -errno;
	}
	return 0;
}

/**
 * consumers_start() - start draining
 * @streams: of the continuous trace, which has begun
 * @max_threads: how many threads there may be
 * @splice: they may move packets with splice()
 *
 * Return: the consumers, even if they could not start and have failed the recording.
 */
struct consumers *consumers_start(const struct stream_set *streams, unsigned int max_threads,
				  bool splice)
{
	struct consumers *all = xcalloc(1, sizeof(*all));
	pthread_rwlockattr_t attributes;
	int err;

	all->streams = streams;
	all->splice = splice;
	all->timer = -1;
	all->max_threads = max_threads;
	pthread_mutex_init(&all->lock, NULL);
	pthread_cond_init(&all->gone, NULL);
	pthread_rwlockattr_init(&attributes);
	pthread_rwlockattr_setkind_np(&attributes, PTHREAD_RWLOCK_PREFER_WRITER_NONRECURSIVE_NP);
	pthread_rwlock_init(&all->turns, &attributes);

	err = set_up_epoll(all) ?: add_thread(all);
	if (err)
		fail_recording("cannot start a consumer thread: %s%s", strerror(-err),
			       remedy_for(-err));
	return all;
}

/**
 * consumers_catch_up() - have all that has happened sent to a reader that waits for it
 * @all: the consumers, of whom there is one
 * @time: which has passed
 */
void consumers_catch_up(struct consumers *all, uint64_t time)
{
	all->catch_up_time = time;
	eventfd_write(all->catch_up, 1);
}

/**
 * consumers_pause() - take the continuous streams from their threads, between packets
 * @all: the consumers
 */
void consumers_pause(struct consumers *all)
{
	pthread_rwlock_wrlock(&all->turns);
	all->catch_up_time = 0;
}

/**
 * consumers_resume() - give them back, with those that were waiting for a new chunk
 * @all: the consumers
 */
void consumers_resume(struct consumers *all)
{
	size_t first = all->first_to_resume++;

	for (size_t i = 0; i < all->streams->count; i++) {
		struct stream *stream = all->streams->list[(first + i) % all->streams->count];

		if (stream->awaits_chunk)
			arm(all, EPOLL_CTL_MOD, stream->fd, stream);
		stream->awaits_chunk = false;
	}
	pthread_rwlock_unlock(&all->turns);
}

/**
 * consumers_stop() - end the threads, if there are any, and leave the rest to the caller
 * @all: the consumers
 */
void consumers_stop(struct consumers *all)
{
	if (!all)
		return;
	eventfd_write(all->quit, 1);
	pthread_mutex_lock(&all->lock);
	all->max_threads = 0;
	while (all->nr_threads)
		pthread_cond_wait(&all->gone, &all->lock);
	pthread_mutex_unlock(&all->lock);
}
