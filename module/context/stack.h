/* SPDX-License-Identifier: GPL-2.0 */
/* The current task's stacks, for probes. Each of these functions is a callout. */
#ifndef SPOOR_CONTEXT_STACK_H
#define SPOOR_CONTEXT_STACK_H

#include <linux/types.h>

#include "abi/spoor_packet.h"
#include "module/limits.h"

/* In bytes, what each capture needs. A kernel stack begins with frames that are then left out. */
#define SPOOR_STACK_ROOM      ((SPOOR_MAX_STACK_DEPTH + 24) * sizeof(long))
#define SPOOR_USER_STACK_ROOM sizeof(struct spoor_user_stack)

/**
 * struct spoor_user_stack - a user stack, but for the copy, which goes straight into the ring
 * @nr_words: in @words
 * @copy_size: in bytes
 * @words: as in a record
 */
struct spoor_user_stack {
	u32 nr_words;
	u32 copy_size;
	u64 words[SPOOR_USTACK_MAX_REGISTERS + 2 * SPOOR_USTACK_MAX_FRAMES + SPOOR_USTACK_PC];
};

static inline size_t spoor_user_stack_size(const struct spoor_user_stack *stack)
{
	return stack->nr_words * sizeof(u64) + stack->copy_size;
}

unsigned int spoor_stack_capture(unsigned long *stack, unsigned long from);
void spoor_user_stack_capture(struct spoor_user_stack *stack, u32 copy_limit);
void spoor_user_stack_write(void *to, struct spoor_user_stack *stack);

#endif
