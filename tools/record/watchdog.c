// SPDX-License-Identifier: GPL-2.0
/*
 * A thread that stops tracing when the others cannot, because they are stuck
 * in a frozen or dead file system. It touches no file, so a kill ends it at
 * once, and its own table of descriptors then stops the session.
 */
#include <errno.h>
#include <linux/close_range.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "tools/common/parse.h"
#include "tools/libspoor/spoor.h"
#include "tools/record/watchdog.h"
#include "tools/trace/metadata.h"

/* How long the main thread has to stop by itself. */
#define GRACE_SECONDS 1
#define STACK_SIZE    (256 << 10)

static struct {
	int session;
	sigset_t stop_signals;
	uint64_t duration;
	int err;
	sem_t ready;
	sem_t armed;
	atomic_ullong stop_time;
} watchdog;

/* Return: a descriptor that shows the signals without taking them, or a negative errno. */
static int set_up(void)
{
	int signals;

	if (syscall(SYS_close_range, watchdog.session + 1, ~0U, CLOSE_RANGE_UNSHARE) ||
	    syscall(SYS_close_range, 0, watchdog.session - 1, 0))
		return -errno;
	signals = signalfd(-1, &watchdog.stop_signals, 0);
	if (signals < 0)
		return -errno;
	return spoor_stop_on_close(watchdog.session) ?: signals;
}

static void *watch(void *unused)
{
	struct pollfd signals = { .fd = set_up(), .events = POLLIN };
	struct timespec duration;

	pthread_setname_np(pthread_self(), "spoor-watchdog");
	watchdog.err = signals.fd < 0 ? signals.fd : 0;
	sem_post(&watchdog.ready);
	if (signals.fd < 0)
		return NULL;

	TEMP_FAILURE_RETRY(sem_wait(&watchdog.armed));
	duration.tv_sec = watchdog.duration / NSEC_PER_SEC;
	duration.tv_nsec = watchdog.duration % NSEC_PER_SEC;
	TEMP_FAILURE_RETRY(ppoll(&signals, 1, watchdog.duration ? &duration : NULL, NULL));
	sleep(GRACE_SECONDS);
	watchdog.stop_time = spoor_clock_now();
	return NULL;
}

/**
 * watchdog_start() - create the thread, which then waits for watchdog_arm()
 * @session: not yet started
 * @stop_signals: blocked in every thread; they end the recording
 *
 * Return: 0 or a negative errno.
 */
int watchdog_start(int session, const sigset_t *stop_signals)
{
	pthread_attr_t attributes;
	pthread_t thread;
	int err;

	watchdog.session = session;
	watchdog.stop_signals = *stop_signals;
	sem_init(&watchdog.ready, 0, 0);
	sem_init(&watchdog.armed, 0, 0);

	pthread_attr_init(&attributes);
	pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
	pthread_attr_setstacksize(&attributes, STACK_SIZE);
	err = -pthread_create(&thread, &attributes, watch, NULL);
	pthread_attr_destroy(&attributes);
	if (err)
		return err;
	TEMP_FAILURE_RETRY(sem_wait(&watchdog.ready));
	return watchdog.err;
}

/**
 * watchdog_arm() - see that tracing, which has just started, stops whatever the other threads do
 * @duration: of the recording, or 0 if only a signal ends it
 */
void watchdog_arm(uint64_t duration)
{
	watchdog.duration = duration;
	sem_post(&watchdog.armed);
}

/**
 * watchdog_stop_time() - find out whether the watchdog came first
 *
 * Return: when it stopped tracing, or 0.
 */
uint64_t watchdog_stop_time(void)
{
	return watchdog.stop_time;
}
