/* SPDX-License-Identifier: GPL-2.0 */
/* Following the pointers in a caller's memory, which are narrow in a 32-bit program. */
#ifndef SPOOR_SYSCALL_POINTERS_H
#define SPOOR_SYSCALL_POINTERS_H

#include <linux/compat.h>

#include "probes/user_memory.h"
#include "rules.h"

/* A record being filled. The next field goes to @fixed, and a dynamic one's elements to @tail. */
struct cursor {
	const struct syscall_plan *plan;
	struct syscall_state *state;
	char *fixed;
	char *tail;
	bool exit;
};

#define put(cursor, type, number) ((cursor)->fixed = spoor_put((cursor)->fixed, type, number))

/* Each fills a pointer's fields, which are zero until then, and returns their status. */
enum spoor_read syscall_put_structures(struct cursor *cursor, const struct syscall_pointer *pointer,
				       const void __user *from, u32 length);
enum spoor_read syscall_put_fd_set(struct cursor *cursor, const void __user *from);
enum spoor_read syscall_put_data(struct cursor *cursor, const struct syscall_pointer *pointer,
				 const void __user *from, unsigned long length);
enum spoor_read syscall_put_address(struct cursor *cursor, const void __user *from, int length);
enum spoor_read syscall_put_socket(struct cursor *cursor, int fd);
enum spoor_read syscall_put_rights(struct cursor *cursor, const void __user *from, u32 messages);
enum spoor_read syscall_put_batch(struct cursor *cursor, const void __user *from, u32 messages);

struct user_text syscall_read_argv(const struct syscall_plan *plan, char *to,
				   const void __user *argv);
struct user_text syscall_read_new_image(enum syscall_kind kind, char *to, long ret);

static inline size_t syscall_pointer_size(const struct syscall_plan *plan)
{
	return plan->compat ? sizeof(compat_uptr_t) : sizeof(void *);
}

static inline const void __user *syscall_argument(const struct cursor *cursor, unsigned int reg)
{
	unsigned long value = cursor->state->args[reg];

	return cursor->plan->compat ? compat_ptr(value) : (const void __user *)value;
}

/* Read word @index of those at @from. It is zero if that fails. */
static inline enum spoor_read syscall_peek_word(const struct syscall_plan *plan, unsigned long *to,
						const void __user *from, size_t index)
{
	enum spoor_read status;
	u32 narrow;

	if (!plan->compat)
		return user_peek(to, from + index * sizeof(*to), sizeof(*to));

	status = user_peek(&narrow, from + index * sizeof(narrow), sizeof(narrow));
	*to = narrow;
	return status;
}

static inline enum spoor_read syscall_peek_pointer(const struct syscall_plan *plan,
						   const void __user **to, const void __user *from,
						   size_t index)
{
	unsigned long word;
	enum spoor_read status = syscall_peek_word(plan, &word, from, index);

	*to = plan->compat ? compat_ptr(word) : (const void __user *)word;
	return status;
}

/* In struct mmsghdr, a header of seven words is followed by the length of the message. */
#define SYSCALL_MMSGHDR_WORDS 8

static inline enum spoor_read syscall_peek_msg_len(const struct syscall_plan *plan, u32 *to,
						   const void __user *from)
{
	return user_peek(to, from + (SYSCALL_MMSGHDR_WORDS - 1) * syscall_pointer_size(plan),
			 sizeof(*to));
}

/* End a dynamic field, whose elements are at the tail already. */
static __always_inline void put_count(struct cursor *cursor, size_t count, size_t size)
{
	put(cursor, u16, count);
	cursor->tail += count * size;
}

#endif
