/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Reading the current task's memory, for any probe. Each byte is read once, and
 * the caller has turned page faults off: a probe neither sleeps nor pages
 * anything in.
 */
#ifndef SPOOR_USER_MEMORY_H
#define SPOOR_USER_MEMORY_H

#include <linux/mm.h>
#include <linux/uaccess.h>
#include <asm/word-at-a-time.h>

#include "abi/spoor_ioctl.h"

/**
 * struct user_text - the outcome of reading a text
 * @length: of what was read
 * @status: enum spoor_read
 * @faulted: there may be more, once it is paged in
 */
struct user_text {
	u32 length;
	u8 status;
	bool faulted;
};

enum spoor_read user_peek(void *to, const void __user *from, size_t size);
struct user_text user_read_string(char *to, const char __user *from, size_t max);
struct user_text user_read_string_from(char *to, const char __user *from, size_t max, size_t done);
size_t user_text_placeholder(char *to, enum spoor_read status);

/* Where a word keeps a number of @size bytes. */
static inline void *low_bytes(unsigned long *word, size_t size)
{
	return (void *)word + (IS_ENABLED(CONFIG_CPU_BIG_ENDIAN) ? sizeof(*word) - size : 0);
}

/* Read an unsigned number of up to a word. */
static inline enum spoor_read user_peek_number(unsigned long *value, const void __user *from,
					       size_t size)
{
	*value = 0;
	return user_peek(low_bytes(value, size), from, size);
}

static __always_inline struct user_text user_text_faulted(size_t length)
{
	return (struct user_text){ length, length ? SPOOR_READ_CUT : SPOOR_READ_UNREADABLE, true };
}

static __always_inline struct user_text user_text_whole(size_t length)
{
	return (struct user_text){ length, length ? SPOOR_READ_OK : SPOOR_READ_EMPTY };
}

/*
 * Copy whole words up to a NUL, in half the instructions of strncpy_from_user().
 * They stay within one page, since a fault is dear. A word can fault all the
 * same where its first bytes would not, as memory tags cover 16 bytes each.
 *
 * Return: whether there was a NUL. *@length has grown by the bytes before it, or by all those read.
 */
static __always_inline bool user_copy_words(char *to, const char __user *from, size_t max,
					    size_t *length)
{
	const struct word_at_a_time constants = WORD_AT_A_TIME_CONSTANTS;
	size_t done = *length, size = min(max - done, PAGE_SIZE - offset_in_page(from + done));
	size_t end = done + round_down(size, sizeof(long));
	unsigned long word, zeros;

	if (!user_read_access_begin(from + done, size))
		return false;
	for (; done < end; done += sizeof(long)) {
		unsafe_get_user(word, (const unsigned long __user *)(from + done), out);
		__builtin_memcpy(to + done, &word, sizeof(word));
		if (has_zero(word, &zeros, &constants)) {
			user_read_access_end();
			zeros = prep_zero_mask(word, zeros, &constants);
			*length = done + find_zero(create_zero_mask(zeros));
			return true;
		}
	}
out:
	user_read_access_end();
	*length = done;
	return false;
}

/* user_read_string() for paths, which are worth a copy of the code. */
static __always_inline struct user_text user_copy_string(char *to, const char __user *from,
							 size_t max)
{
	size_t length = 0;

	if (unlikely(!from))
		return (struct user_text){ .status = SPOOR_READ_NULL };
	if (likely(user_copy_words(to, from, max, &length)))
		return user_text_whole(length);
	return user_read_string_from(to, from, max, length);
}

#endif
