// SPDX-License-Identifier: GPL-2.0
/* The arguments of an exec, as one command line. */
#include "pointers.h"

static bool needs_escape(char c)
{
	return c == ' ' || c == '\\' || c == '\'';
}

/* Escape a word where it stands. Return: false if only its beginning fits in @max bytes. */
static bool escape_word(char *word, u32 *length, size_t max)
{
	size_t kept, size = 0;
	bool whole;

	for (kept = 0; kept < *length && size + 1 + needs_escape(word[kept]) <= max; kept++)
		size += 1 + needs_escape(word[kept]);
	whole = kept == *length;
	*length = size;

	while (size > kept) {
		word[--size] = word[--kept];
		if (needs_escape(word[size]))
			word[--size] = '\\';
	}
	return whole;
}

/*
 * Append one argument to a command line. Return: its own length with its NUL,
 * or 0 if the line ends here, with the reason in its status.
 */
static size_t append_word(char *to, struct user_text *line, const char __user *from)
{
	size_t start = line->length + !!line->length, taken;
	struct user_text word;

	if (start + strlen("''") > SYSCALL_ARGV_MAX) {
		line->status = SPOOR_READ_CUT;
		return 0;
	}

	word = user_read_string(to + start, from, SYSCALL_ARGV_MAX - start);
	if (word.status == SPOOR_READ_UNREADABLE) {
		*line = user_text_faulted(line->length);
		return 0;
	}

	taken = word.length + 1;
	if (!word.length) {
		to[start] = '\'';
		to[start + 1] = '\'';
		word.length = 2;
	} else if (!escape_word(to + start, &word.length, SYSCALL_ARGV_MAX - start)) {
		word.status = SPOOR_READ_CUT;
	}
	if (start)
		to[start - 1] = ' ';

	line->length = start + word.length;
	line->faulted = word.faulted;
	line->status = word.status == SPOOR_READ_CUT ? SPOOR_READ_CUT : SPOOR_READ_OK;
	return line->status == SPOOR_READ_OK ? taken : 0;
}

/* Join a vector of arguments into a command line of SYSCALL_ARGV_MAX bytes at most. */
struct user_text syscall_read_argv(const struct syscall_plan *plan, char *to,
				   const void __user *argv)
{
	struct user_text line = { .status = argv ? SPOOR_READ_EMPTY : SPOOR_READ_NULL };
	const void __user *word;

	for (; argv; argv += syscall_pointer_size(plan)) {
		if (syscall_peek_pointer(plan, &word, argv, 0) != SPOOR_READ_OK)
			return user_text_faulted(line.length);
		if (!word || !append_word(to, &line, word))
			break;
	}
	return line;
}

/* An exec leaves its arguments on the new stack, and its path just above the environment. */
struct user_text syscall_read_new_image(enum syscall_kind kind, char *to, long ret)
{
	const struct mm_struct *mm = current->mm;
	struct user_text line = { .status = SPOOR_READ_EMPTY };
	unsigned long at = mm->arg_start;
	size_t taken = 1;

	if (ret)
		return user_text_faulted(0);
	if (kind == SYSCALL_TEXT)
		return user_read_string(to, (const char __user *)mm->env_end, PATH_MAX);

	for (; taken && at < mm->arg_end; at += taken)
		taken = append_word(to, &line, (const char __user *)at);
	return line;
}
