/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What woke a thread. A wake-up is recorded as an event of whichever thread was on the CPU, but an
 * interrupt may have landed on that thread, so the events around it must tell which it was.
 */
#ifndef SPOOR_WAITS_WAKER_H
#define SPOOR_WAITS_WAKER_H

#include "tools/model/machine.h"

enum waker_kind {
	WAKER_UNSEEN,
	WAKER_THREAD,
	WAKER_DISK,
	WAKER_TIMER,
	WAKER_NETWORK,	 /* a packet that a device received */
	WAKER_INTERRUPT, /* any other */
};

/* Which interrupts the trace would not show, had they landed on the waking thread. */
enum doubt {
	DOUBT_NONE,
	DOUBT_TIMERS,
	DOUBT_INTERRUPTS,
};

struct waker {
	enum waker_kind kind;
	uint32_t device;       /* whose request had just completed, or 0 */
	const char *interrupt; /* its name, or NULL */
	bool by_packet;	       /* the kernel was delivering one */

	/* Only for a thread */
	int tid;
	char name[KERNEL_NAME_SIZE];
	enum doubt doubt;
	const char *call; /* that it was in, or NULL */
	bool exits, thaws, is_kernel;
	bool by_pipe, by_socket, by_other_file; /* the descriptor of that call */
};

/* All zeroes is a valid start. */
struct wakers {
	int64_t from; /* the events of interrupts are given from this time on */
	struct cpu_context *cpus;
	int nr_cpus;
	const struct declared *raise, *timer_entry, *timer_exit;
	uint64_t irq_channels; /* those that have every entry and exit of devices' handlers */
	bool sees_timers;
};

bool wakers_take(const struct kind *kind);

/* Is given the records that wakers_take(), and every switch, in their order. */
void wakers_follow(struct wakers *wakers, const struct event *event);

/* Finds what made a sched_waking event. Its thread has been off the CPUs since @since. */
void wakers_identify(struct wakers *wakers, const struct event *event, int64_t since,
		     struct waker *waker);

void wakers_clear(struct wakers *wakers);

/* The name of the interrupt that an event enters. It lasts for ever. */
const char *interrupt_name(const struct event *event);

/* A disk's name, or else its number. It lasts for ever. */
const char *disk_name(const struct machine *machine, uint32_t device);

#endif
