/* SPDX-License-Identifier: GPL-2.0 */
/* An event's stack, from the kernel down into the program. */
#ifndef SPOOR_STACK_STACK_H
#define SPOOR_STACK_STACK_H

#include <stdio.h>

#include "tools/decode/event.h"
#include "tools/stack/location.h"

#define MAX_KERNEL_FRAMES 128
#define MAX_USER_FRAMES	  512

/* Why a user stack ends where it does. */
enum stack_end {
	STACK_WHOLE, /* also if the event has no user stack */
	STACK_CUT,
	STACK_UNREADABLE,
	STACK_NO_MAPPING,
	STACK_NO_BINARY,
	STACK_NO_RULE,
	STACK_NO_FRAME_POINTER,
	STACK_UNSUPPORTED,
	STACK_IN_EXEC,
	STACK_TOO_DEEP,
	NR_STACK_ENDS
};

/* The innermost frame comes first. One that is not whole ends with a remark, which says why. */
struct stack {
	struct location *frames[MAX_KERNEL_FRAMES + MAX_USER_FRAMES + 2];
	size_t count;
	size_t nr_kernel;
	enum stack_end end;
	size_t first_unsure; /* the first frame that only a frame pointer vouches for; or 0 */
	int pid;	     /* or 0 */
};

static inline bool has_stack(const struct kind *kind)
{
	return kind->stack || kind->user_stack;
}

/* The result lasts until the next call. */
const struct stack *stack_of(const struct event *event);

/* "[cut: ...]", as in the remark. */
const char *stack_end_text(enum stack_end end);

/* "name+0x1c (libc.so.6) file.c:12", safe for a terminal. */
void stack_put_frame(FILE *out, const struct stack *stack, size_t index);

#endif
