/* SPDX-License-Identifier: GPL-2.0 */
/* The stretch of one thread's time that is to be explained. */
#ifndef SPOOR_EXPLAIN_STALL_H
#define SPOOR_EXPLAIN_STALL_H

#include "tools/model/thread_choice.h"
#include "tools/model/window.h"
#include "tools/waits/cause.h"

enum stall_choice {
	STALL_WORST,
	STALL_TRIGGER,
	STALL_GIVEN,
	STALL_FUNCTION,
};

struct stall {
	enum stall_choice choice;
	int64_t from, to;
	int tid, pid;
	char name[THREAD_NAME_SIZE];
	const char *call; /* that it is the whole of, or NULL */
	char *subject;	  /* of that call, or NULL */
	uint32_t command; /* of that call, as in struct call_arguments; or 0 */
	bool is_function; /* the call is one of a probed function */
	bool is_busy;	  /* it lasts from one idle wait to the next */
};

static inline uint64_t stall_duration(const struct stall *stall)
{
	return stall->to - stall->from;
}

/*
 * Reads all of @input. @function is the name of the one whose slowest call is wanted, or NULL. Ends
 * the program if there is nothing to explain.
 */
void stall_find(struct stall *stall, struct input *input, const struct thread_choice *threads,
		const struct window *window, const char *function);

#endif
