/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Calls of probed functions. The kernel times each, and gives its entry and its return the same field
 * "began". So a return has its duration whatever was lost, and finds its entry through any recursion.
 */
#ifndef SPOOR_MODEL_FUNCTION_CALL_H
#define SPOOR_MODEL_FUNCTION_CALL_H

#include <sys/queue.h>

#include "tools/model/machine.h"

/* Beyond this many, the oldest is forgotten. Nothing tells of one that an exception has ended. */
#define MAX_OPEN_CALLS 65536

#define FUNCTION_RETURNS "[ku]probe_return_*"

/* What is kept of an entry. It may begin a larger structure. */
struct open_call {
	TAILQ_ENTRY(open_call) link;
	const char *function;
	char *arguments; /* is freed with it */
	int64_t time;
};

TAILQ_HEAD(open_call_list, open_call);

/* All zeroes is an empty set. */
struct open_calls {
	struct table by_key;
	struct open_call_list by_age;
};

static inline uint64_t function_duration(const struct event *return_event)
{
	return event_number(return_event, KEY(duration));
}

/* Whether that is only the time up to a jump into code that could not be followed. */
static inline bool left_by_tail_call(const struct event *return_event)
{
	return event_number(return_event, KEY(tail_call));
}

/* When the call of an entry or a return began, and when a return's ended. Neither is after the event. */
static inline int64_t function_began(const struct event *event)
{
	return event->time -
	       (event->clock - MIN((uint64_t)event_number(event, KEY(began)), event->clock));
}

static inline int64_t function_ended(const struct event *return_event)
{
	int64_t began = function_began(return_event);

	return began + MIN(function_duration(return_event), (uint64_t)(return_event->time - began));
}

/* Returns @size bytes, which are zero after the struct open_call. */
void *open_calls_add(struct open_calls *calls, const struct event *entry, size_t size);
/* Returns what the entry left, or NULL. */
void *open_calls_find(const struct open_calls *calls, const struct event *return_event);
void open_calls_remove(struct open_calls *calls, struct open_call *call);
void open_calls_move(struct open_calls *from, struct open_calls *to, struct open_call *call,
		     size_t size);
void open_calls_clear(struct open_calls *calls);

/* Keeps an entry's arguments, as text. For a return, gives those of its call for free(), or NULL. */
char *open_calls_follow(struct open_calls *calls, const struct event *event);

/* A return's result as text, or NULL if it has none. It lasts until the next call. */
const char *function_result(const struct event *return_event);

#endif
