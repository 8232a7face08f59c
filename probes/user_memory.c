// SPDX-License-Identifier: GPL-2.0
/* Numbers and strings from the current task's memory. */
#include "user_memory.h"

/* Read @size bytes from @from, which may be NULL. Unless that goes well, @to is zeroed. */
enum spoor_read user_peek(void *to, const void __user *from, size_t size)
{
	size_t done = 0;

	if (!from) {
		memset(to, 0, size);
		return SPOOR_READ_NULL;
	}
	if (!user_read_access_begin(from, size))
		goto unreadable;
	for (; done + sizeof(u32) <= size; done += sizeof(u32)) {
		u32 word;

		unsafe_get_user(word, (const u32 __user *)(from + done), fault);
		__builtin_memcpy(to + done, &word, sizeof(word));
	}
	for (; done < size; done++)
		unsafe_get_user(((u8 *)to)[done], (const u8 __user *)from + done, fault);
	user_read_access_end();
	return SPOOR_READ_OK;

fault:
	user_read_access_end();
unreadable:
	memset(to, 0, size);
	return SPOOR_READ_UNREADABLE;
}

/* The rest of user_copy_string(), once words have failed after @done bytes. */
struct user_text user_read_string_from(char *to, const char __user *from, size_t max, size_t done)
{
	while (done < max) {
		if (user_peek(to + done, from + done, 1) != SPOOR_READ_OK)
			return user_text_faulted(done);
		if (!to[done])
			return user_text_whole(done);

		/* Words are worth another try in the next page. */
		if (!offset_in_page(from + done++) && user_copy_words(to, from, max, &done))
			return user_text_whole(done);
	}
	return (struct user_text){ max, SPOOR_READ_CUT };
}

/* Read up to a NUL, which need not be copied. A string of @max bytes or more is cut. */
struct user_text user_read_string(char *to, const char __user *from, size_t max)
{
	return user_copy_string(to, from, max);
}

/* Some readers show an earlier record's text in place of an empty one. */
size_t user_text_placeholder(char *to, enum spoor_read status)
{
	const char *text = status == SPOOR_READ_NULL  ? "(null)" :
			   status == SPOOR_READ_EMPTY ? "(empty)" :
							"(unreadable)";

	memcpy(to, text, strlen(text));
	return strlen(text);
}
