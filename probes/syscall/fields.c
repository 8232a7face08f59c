// SPDX-License-Identifier: GPL-2.0
/*
 * Fill a system call's fields from its registers and from what they point to.
 * Whatever a read does not deliver is zero, or is no part of the record, and a
 * status says why.
 */
#include <linux/socket.h>
#include <uapi/linux/futex.h>

#include "pointers.h"

static __always_inline struct user_text read_text(const struct cursor *cursor,
						  const struct syscall_pointer *pointer)
{
	if (unlikely(cursor->state->replaced))
		return syscall_read_new_image(pointer->kind, cursor->tail, cursor->state->ret);
	if (unlikely(pointer->kind == SYSCALL_ARGV))
		return syscall_read_argv(cursor->plan, cursor->tail,
					 syscall_argument(cursor, pointer->reg));
	return user_copy_string(cursor->tail, syscall_argument(cursor, pointer->reg), PATH_MAX);
}

static __always_inline enum spoor_read put_text(struct cursor *cursor, struct user_text text)
{
	if (!text.length && text.status != SPOOR_READ_NONE)
		text.length = user_text_placeholder(cursor->tail, text.status);
	put_count(cursor, text.length, 1);
	return text.status;
}

/* getcwd() counts its NUL, and readlink() writes none. */
static enum spoor_read put_string(struct cursor *cursor, const void __user *from, size_t size)
{
	struct user_text text = user_read_string(cursor->tail, from, min_t(size_t, size, PATH_MAX));

	if (text.length == size)
		text.status = SPOOR_READ_OK;
	return put_text(cursor, text);
}

static bool futex_waits(unsigned int op)
{
	op &= FUTEX_CMD_MASK;
	return op == FUTEX_WAIT || op == FUTEX_WAIT_BITSET || op == FUTEX_WAIT_REQUEUE_PI ||
	       op == FUTEX_LOCK_PI || op == FUTEX_LOCK_PI2;
}

/* For a late entry: whether the call may have put a result in the place of what it was given. */
static bool may_be_overwritten(const struct cursor *cursor, const struct syscall_pointer *pointer)
{
	const struct syscall_layout *exit = &cursor->plan->parts[SYSCALL_EXIT];
	const unsigned long *args = cursor->state->args;

	if (pointer->kind != SYSCALL_STRUCT && pointer->kind != SYSCALL_FD_SET)
		return false;
	for (unsigned int i = 0; i < exit->nr_pointers; i++)
		if (args[pointer->reg] && args[pointer->reg] == args[exit->pointers[i].reg])
			return true;
	return cursor->plan->rewrites;
}

static bool is_present(const struct cursor *cursor, const struct syscall_pointer *pointer)
{
	const struct syscall_state *state = cursor->state;
	const u32 *commands = pointer->rule->commands, *command;

	if (commands) {
		for (command = commands + 1; *command && *command != (u32)state->args[*commands];)
			command++;
		if (!*command ||
		    (pointer->kind == SYSCALL_OPTION && (int)state->args[1] != SOL_SOCKET))
			return false;
	}
	if (pointer->batch && !(u32)state->args[pointer->reg + 1])
		return false;
	if (!cursor->exit && state->late && may_be_overwritten(cursor, pointer))
		return false;
	if (!cursor->exit)
		return pointer->rule->when != SYSCALL_IF_WAITING || futex_waits(state->args[1]);

	switch (pointer->rule->when) {
	case SYSCALL_OUT:
		return true;
	case SYSCALL_IN_OUT:
	case SYSCALL_IF_POSITIVE:
		return state->ret > 0;
	case SYSCALL_IF_INTERRUPTED:
		return state->ret == -ERESTART_RESTARTBLOCK;
	case SYSCALL_IN_RETRIED:
		return state->ret >= 0 && state->unread & SYSCALL_UNREAD_OTHER;
	default:
		return state->ret >= 0;
	}
}

/* Find what a rule is about, and its length. */
static enum spoor_read locate(const struct cursor *cursor, const struct syscall_pointer *pointer,
			      const void __user **from, unsigned long *length)
{
	const void __user *at = syscall_argument(cursor, pointer->reg), *length_at;
	unsigned int next = min(pointer->reg + 1, SYSCALL_ARGS - 1), word = pointer->rule->word;
	const struct syscall_plan *plan = cursor->plan;
	u32 narrow;

	*from = at;
	*length = plan->compat ? (u32)cursor->state->args[next] : cursor->state->args[next];
	if (pointer->rule->length == SYSCALL_RESULT)
		*length = cursor->state->ret;
	else if (pointer->rule->length == SYSCALL_COMM)
		*length = TASK_COMM_LEN - 1;

	if (at && word && syscall_peek_pointer(plan, from, at, word - 1))
		return SPOOR_READ_UNREADABLE;
	if (!*from)
		return SPOOR_READ_NULL;
	if (word && pointer->kind != SYSCALL_ADDRESS)
		return syscall_peek_word(plan, length, at, word);
	if (!word && pointer->rule->length != SYSCALL_NEXT_POINTER)
		return SPOOR_READ_OK;

	/* The length of an address or an option is an int. */
	length_at = word ? at + word * syscall_pointer_size(plan) : syscall_argument(cursor, next);
	if (user_peek(&narrow, length_at, sizeof(narrow)))
		return length_at ? SPOOR_READ_UNREADABLE : SPOOR_READ_NULL;
	*length = narrow;
	return SPOOR_READ_OK;
}

/*
 * Measure the caller's buffer for an address that the call returns. The kernel
 * replaces that size by the address's own, even if that is greater, and what
 * lies beyond the buffer is not for the trace.
 */
noinline u8 syscall_address_room(const struct syscall_plan *plan, struct syscall_state *state)
{
	const struct syscall_pointer *pointer = &plan->parts[SYSCALL_EXIT].pointers[plan->nr_texts];
	struct cursor cursor = { plan, state };
	const void __user *address;
	unsigned long room;

	if (locate(&cursor, pointer, &address, &room) ||
	    (int)room >= (int)sizeof(struct sockaddr_storage))
		return SYSCALL_ROOM_AMPLE;
	return max_t(int, room, 0);
}

static enum spoor_read follow(struct cursor *cursor, const struct syscall_pointer *pointer)
{
	const struct syscall_state *state = cursor->state;
	const void __user *from;
	enum spoor_read status;
	unsigned long length;

	if (pointer->kind == SYSCALL_SOCKET)
		return syscall_put_socket(cursor, pointer->rule->length == SYSCALL_RESULT ?
							  state->ret :
							  state->args[pointer->reg]);
	status = locate(cursor, pointer, &from, &length);
	if (status)
		return status;

	switch (pointer->kind) {
	case SYSCALL_FD_SET:
		return syscall_put_fd_set(cursor, from);
	case SYSCALL_STRING:
		return put_string(cursor, from, length);
	case SYSCALL_ADDRESS:
		return syscall_put_address(cursor, from, length);
	case SYSCALL_RIGHTS:
		length = !pointer->batch ? 1 : cursor->exit ? state->ret : length;
		return syscall_put_rights(cursor, from, length);
	case SYSCALL_BATCH:
		return syscall_put_batch(cursor, from, length);
	case SYSCALL_DATA:
	case SYSCALL_VECTOR:
		return syscall_put_data(cursor, pointer, from, length);
	default:
		return syscall_put_structures(cursor, pointer, from, length);
	}
}

/* Append all but the texts, and say where the record ends. */
static noinline char *put_pointers(const struct syscall_plan *plan, struct syscall_state *state,
				   const struct syscall_layout *layout, char *fixed, char *tail)
{
	struct cursor cursor = { plan, state, fixed, tail, layout != plan->parts };
	const struct syscall_pointer *pointer = layout->pointers + plan->nr_texts;

	for (; pointer < layout->pointers + layout->nr_pointers; fixed += pointer++->size) {
		cursor.fixed = memset(fixed, 0, pointer->size) + sizeof(u8);
		*fixed = is_present(&cursor, pointer) ? follow(&cursor, pointer) : SPOOR_READ_NONE;
		if (*fixed == SPOOR_READ_UNREADABLE && pointer->rule->when == SYSCALL_IN_RETRIED)
			state->unread |= SYSCALL_UNREAD_OTHER;
	}
	return cursor.tail;
}

/* Store a whole word, and leave what is too much of it for the next field to overwrite. */
static __always_inline void put_arg(struct cursor *cursor, unsigned int reg)
{
	unsigned int width = cursor->plan->widths[reg];
	unsigned long value = cursor->state->args[reg];

	if (IS_ENABLED(CONFIG_CPU_BIG_ENDIAN))
		value <<= (BITS_PER_LONG - width * BITS_PER_BYTE) % BITS_PER_LONG;
	spoor_put(cursor->fixed, unsigned long, value);
	cursor->fixed += width;
}

/* Build an entry in its layout's @max_size, and set @state's @unread and @room. Return: its size. */
size_t syscall_fill_entry(const struct syscall_plan *plan, struct syscall_state *state,
			  char *fields)
{
	const struct syscall_layout *layout = &plan->parts[SYSCALL_ENTRY];
	struct cursor cursor = { plan, state, fields, fields + layout->size };
	unsigned int i;

	if (unlikely(plan->numbered))
		put(&cursor, int, state->number);
	put_arg(&cursor, 0);
	put_arg(&cursor, 1);
	put_arg(&cursor, 2);
	put_arg(&cursor, 3);
	put_arg(&cursor, 4);
	put_arg(&cursor, 5);

	pagefault_disable();
	for (i = 0; i < plan->nr_texts; i++) {
		struct user_text text = read_text(&cursor, &layout->pointers[i]);

		if (unlikely(!text.length))
			text.length = user_text_placeholder(cursor.tail, text.status);
		if (unlikely(text.faulted))
			state->unread |= BIT(i);
		spoor_put(fields + layout->pointers[i].count_at, u16, text.length);
		cursor.tail += text.length;
		put(&cursor, u8, text.status);
	}
	if (layout->nr_pointers > plan->nr_texts)
		cursor.tail = put_pointers(plan, state, layout, cursor.fixed, cursor.tail);
	if (unlikely(plan->addressed))
		state->room = syscall_address_room(plan, state);
	pagefault_enable();
	return cursor.tail - fields;
}

/* Build an exit in its layout's @max_size. Return: its size. */
size_t syscall_fill_exit(const struct syscall_plan *plan, struct syscall_state *state, char *fields)
{
	const struct syscall_layout *layout = &plan->parts[SYSCALL_EXIT];
	struct cursor cursor = { plan, state, fields, fields + layout->size };
	unsigned int i;

	if (unlikely(plan->numbered))
		put(&cursor, int, state->number);
	put(&cursor, s64, syscall_result(state->ret));

	pagefault_disable();
	for (i = 0; i < plan->nr_texts; i++) {
		struct user_text text = { .status = SPOOR_READ_NONE };

		if (state->unread & BIT(i))
			text = read_text(&cursor, &layout->pointers[i]);
		put(&cursor, u8, text.status);
		put_text(&cursor, text);
	}
	if (layout->nr_pointers > plan->nr_texts)
		cursor.tail = put_pointers(plan, state, layout, cursor.fixed, cursor.tail);
	pagefault_enable();
	return cursor.tail - fields;
}
