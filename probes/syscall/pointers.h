/* SPDX-License-Identifier: GPL-2.0 */
/* Following the pointers in a caller's memory, which are narrow in a 32-bit program. */
#ifndef SPOOR_SYSCALL_POINTERS_H
#define SPOOR_SYSCALL_POINTERS_H

#include <linux/compat.h>

#include "probes/user_memory.h"
#include "syscall.h"

struct user_text syscall_read_argv(const struct syscall_plan *plan, char *to,
				   const void __user *argv);
struct user_text syscall_read_new_image(enum syscall_kind kind, char *to, long ret);

static inline size_t syscall_pointer_size(const struct syscall_plan *plan)
{
	return plan->compat ? sizeof(compat_uptr_t) : sizeof(void *);
}

static inline enum spoor_read syscall_peek_pointer(const struct syscall_plan *plan,
						   const void __user **to, const void __user *from)
{
	enum spoor_read status;
	compat_uptr_t narrow;

	if (!plan->compat)
		return user_peek(to, from, sizeof(*to));

	status = user_peek(&narrow, from, sizeof(narrow));
	*to = compat_ptr(narrow);
	return status;
}

#endif
