/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Reading what a system call's arguments point to. Each byte is read once, and
 * the caller has turned page faults off: a probe neither sleeps nor pages
 * anything in.
 */
#ifndef SPOOR_SYSCALL_MEMORY_H
#define SPOOR_SYSCALL_MEMORY_H

#include <linux/compat.h>
#include <linux/mm.h>
#include <linux/uaccess.h>
#include <asm/word-at-a-time.h>

#include "syscall.h"

/**
 * struct syscall_text - the outcome of reading a text
 * @length: of what was read
 * @status: enum spoor_read
 * @faulted: there may be more, once it is paged in
 */
struct syscall_text {
	u32 length;
	u8 status;
	bool faulted;
};

enum spoor_read syscall_peek(void *to, const void __user *from, size_t size);
enum spoor_read syscall_peek_pointer(const struct syscall_plan *plan, const void __user **to,
				     const void __user *from);
struct syscall_text syscall_read_string(char *to, const char __user *from, size_t max);
struct syscall_text syscall_read_argv(const struct syscall_plan *plan, char *to,
				      const void __user *argv);
struct syscall_text syscall_read_new_image(enum syscall_kind kind, char *to, long ret);

static inline size_t syscall_pointer_size(const struct syscall_plan *plan)
{
	return plan->compat ? sizeof(compat_uptr_t) : sizeof(void *);
}

/*
 * Copy bytes of one page up to a NUL, and say how many came before it: @size if
 * there is none, and -EFAULT if the page cannot be read. This does the work of
 * strncpy_from_user() in half its instructions.
 */
static __always_inline long copy_within_page(char *to, const char __user *from, size_t size)
{
	const struct word_at_a_time constants = WORD_AT_A_TIME_CONSTANTS;
	size_t words = round_down(size, sizeof(long)), done;
	unsigned long word, zeros;

	if (!user_read_access_begin(from, size))
		return -EFAULT;
	for (done = 0; done < words; done += sizeof(long)) {
		unsafe_get_user(word, (const unsigned long __user *)(from + done), fault);
		syscall_put(to + done, unsigned long, word);
		if (has_zero(word, &zeros, &constants)) {
			user_read_access_end();
			zeros = prep_zero_mask(word, zeros, &constants);
			return done + find_zero(create_zero_mask(zeros));
		}
	}
	for (; done < size; done++) {
		unsafe_get_user(to[done], from + done, fault);
		if (!to[done])
			break;
	}
	user_read_access_end();
	return done;

fault:
	user_read_access_end();
	return -EFAULT;
}

static __always_inline struct syscall_text faulted_after(size_t length)
{
	return (struct syscall_text){ length, length ? SPOOR_READ_CUT : SPOOR_READ_UNREADABLE,
				      true };
}

/* syscall_read_string() for paths, which are worth a copy of the code. */
static __always_inline struct syscall_text syscall_copy_string(char *to, const char __user *from,
							       size_t max)
{
	size_t length = 0;

	if (unlikely(!from))
		return (struct syscall_text){ .status = SPOOR_READ_NULL };

	while (length < max) {
		size_t size = min(max - length, PAGE_SIZE - offset_in_page(from + length));
		long copied = copy_within_page(to + length, from + length, size);

		if (unlikely(copied < 0))
			return faulted_after(length);
		length += copied;
		if (likely(copied < size))
			return (struct syscall_text){ length,
						      length ? SPOOR_READ_OK : SPOOR_READ_EMPTY };
	}
	return (struct syscall_text){ length, SPOOR_READ_CUT };
}

#endif
