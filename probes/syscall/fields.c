// SPDX-License-Identifier: GPL-2.0
/*
 * Fill a system call's fields from its registers and from what they point to.
 * Whatever a read does not deliver is zero, or is no part of the record, and a
 * status says why.
 */
#include <linux/in.h>
#include <linux/in6.h>
#include <linux/socket.h>
#include <linux/un.h>
#include <uapi/linux/futex.h>
#include <uapi/linux/sched.h>

#include "pointers.h"

/**
 * struct cursor - a record being filled
 * @plan: the call's
 * @state: likewise
 * @fixed: where the next field goes
 * @tail: where the elements of the next dynamic field go
 */
struct cursor {
	const struct syscall_plan *plan;
	const struct syscall_state *state;
	char *fixed;
	char *tail;
};

#define put(cursor, type, number) ((cursor)->fixed = spoor_put((cursor)->fixed, type, number))

static const void __user *user_pointer(const struct syscall_plan *plan, unsigned long value)
{
	return plan->compat ? compat_ptr(value) : (const void __user *)value;
}

static const void __user *argument(const struct cursor *cursor, unsigned int reg)
{
	return user_pointer(cursor->plan, cursor->state->args[reg]);
}

static __always_inline struct user_text read_text(const struct cursor *cursor,
						  const struct syscall_pointer *pointer)
{
	if (unlikely(cursor->state->replaced))
		return syscall_read_new_image(pointer->kind, cursor->tail, cursor->state->ret);
	if (unlikely(pointer->kind == SYSCALL_ARGV))
		return syscall_read_argv(cursor->plan, cursor->tail,
					 argument(cursor, pointer->reg));
	return user_copy_string(cursor->tail, argument(cursor, pointer->reg), PATH_MAX);
}

/* Some readers show an earlier record's text in place of an empty one. */
static noinline size_t put_placeholder(char *to, enum spoor_read status)
{
	const char *text = status == SPOOR_READ_NULL  ? "(null)" :
			   status == SPOOR_READ_EMPTY ? "(empty)" :
							"(unreadable)";

	memcpy(to, text, strlen(text));
	return strlen(text);
}

/* The elements are at the tail already. */
static __always_inline void put_count(struct cursor *cursor, size_t count)
{
	put(cursor, u16, count);
	cursor->tail += count;
}

static __always_inline void put_exit_text(struct cursor *cursor, struct user_text text)
{
	if (!text.length && text.status != SPOOR_READ_NONE)
		text.length = put_placeholder(cursor->tail, text.status);
	put(cursor, u8, text.status);
	put_count(cursor, text.length);
}

static void put_bytes(struct cursor *cursor, const void *bytes, size_t count)
{
	memcpy(cursor->tail, bytes, count);
	put_count(cursor, count);
}

/* A name in the abstract namespace begins with a NUL, and is shown with '@' for each. */
static void put_socket_path(struct cursor *cursor, char *path, size_t size)
{
	size_t i;

	if (!size) {
		put_bytes(cursor, "(unnamed)", strlen("(unnamed)"));
		return;
	}
	if (path[0])
		size = strnlen(path, size);
	for (i = 0; i < size; i++)
		path[i] = path[i] ?: '@';
	put_bytes(cursor, path, size);
}

/* @status tells how finding @from and @length went. */
static void put_address(struct cursor *cursor, enum spoor_read status, const void __user *from,
			int length)
{
	union {
		struct sockaddr_in in;
		struct sockaddr_in6 in6;
		struct {
			sa_family_t family;
			char data[sizeof(struct sockaddr_storage) - sizeof(sa_family_t)];
		};
	} address;
	int size = clamp_t(int, length, 0, min_t(int, cursor->state->room, sizeof(address)));
	size_t data_size = 0;
	const void *data = address.data;
	__be16 port = 0;

	if (status == SPOOR_READ_OK && !from)
		status = SPOOR_READ_NULL;
	else if (status == SPOOR_READ_OK && size < sizeof(sa_family_t))
		status = size < length ? SPOOR_READ_CUT : SPOOR_READ_NONE;
	else if (status == SPOOR_READ_OK)
		status = user_peek(&address, from, size);

	if (status == SPOOR_READ_OK) {
		data_size = size - sizeof(sa_family_t);
		if (size < length)
			status = SPOOR_READ_CUT;
	} else {
		address.family = AF_UNSPEC;
	}

	if (address.family == AF_INET && size >= offsetofend(struct sockaddr_in, sin_addr)) {
		port = address.in.sin_port;
		data = &address.in.sin_addr;
		data_size = sizeof(address.in.sin_addr);
	} else if (address.family == AF_INET6 &&
		   size >= offsetofend(struct sockaddr_in6, sin6_addr)) {
		port = address.in6.sin6_port;
		data = &address.in6.sin6_addr;
		data_size = sizeof(address.in6.sin6_addr);
	}

	put(cursor, u8, status);
	put(cursor, u16, address.family);
	put(cursor, __be16, port);
	if (address.family == AF_UNIX) {
		put_count(cursor, 0);
		put_socket_path(cursor, address.data, data_size);
	} else {
		put_bytes(cursor, data, data_size);
		put_count(cursor, 0);
	}
}

/* Find a socket address and its length; a message header begins with both. */
static enum spoor_read find_address(const struct cursor *cursor,
				    const struct syscall_pointer *pointer,
				    const void __user **address, int *length)
{
	const void __user *from = argument(cursor, pointer->reg);
	unsigned int next = min(pointer->reg + 1, SYSCALL_ARGS - 1);
	enum spoor_read status;

	*address = from;
	*length = cursor->state->args[next];
	if (pointer->kind == SYSCALL_SOCKADDR || !from)
		return SPOOR_READ_OK;
	if (pointer->kind == SYSCALL_SOCKADDR_RESULT)
		return user_peek(length, argument(cursor, next), sizeof(*length));

	status = syscall_peek_pointer(cursor->plan, address, from);
	if (status)
		return status;
	return user_peek(length, from + syscall_pointer_size(cursor->plan), sizeof(*length));
}

/*
 * Measure the caller's buffer for an address that the call returns. The kernel
 * replaces that size by the address's own, even if that is greater, and what
 * lies beyond the buffer is not for the trace.
 */
static noinline u8 address_room(const struct syscall_plan *plan, const struct syscall_state *state)
{
	const struct syscall_pointer *pointer = &plan->parts[SYSCALL_EXIT].pointers[plan->nr_texts];
	struct cursor cursor = { plan, state };
	const void __user *address;
	int room;

	if (find_address(&cursor, pointer, &address, &room) != SPOOR_READ_OK || !address ||
	    room >= (int)sizeof(struct sockaddr_storage))
		return SYSCALL_ROOM_AMPLE;
	return max(room, 0);
}

static void put_time(struct cursor *cursor, const struct syscall_pointer *pointer, bool present)
{
	const void __user *from = argument(cursor, pointer->reg);
	enum spoor_read status = SPOOR_READ_NONE;
	s64 wide[2] = {};
	s32 narrow[2];

	if (present && pointer->narrow) {
		status = user_peek(narrow, from, sizeof(narrow));
		wide[0] = narrow[0];
		wide[1] = narrow[1];
	} else if (present) {
		status = user_peek(wide, from, sizeof(wide));
		/* The upper half of a 32-bit program's tv_nsec is padding. */
		if (cursor->plan->compat)
			wide[1] = (s32)wide[1];
	}
	put(cursor, u8, status);
	put(cursor, s64, wide[0]);
	put(cursor, s64, pointer->micro ? (u64)wide[1] * NSEC_PER_USEC : wide[1]);
}

static bool futex_waits(unsigned int op)
{
	op &= FUTEX_CMD_MASK;
	return op == FUTEX_WAIT || op == FUTEX_WAIT_BITSET || op == FUTEX_WAIT_REQUEUE_PI ||
	       op == FUTEX_LOCK_PI || op == FUTEX_LOCK_PI2;
}

static void put_value(struct cursor *cursor, const void __user *from, size_t size, bool present)
{
	char *value = cursor->fixed + sizeof(u8);

	memset(value, 0, size);
	put(cursor, u8, present ? user_peek(value, from, size) : SPOOR_READ_NONE);
	cursor->fixed += size;
}

/* getcwd() counts its NUL, and readlink() writes none. */
static void put_text_result(struct cursor *cursor, const void __user *from, long size)
{
	struct user_text text = { .status = SPOOR_READ_NONE };

	if (size > 0)
		text = user_read_string(cursor->tail, from, min_t(long, size, PATH_MAX));
	if (size > 0 && text.length == size)
		text.status = SPOOR_READ_OK;
	put_exit_text(cursor, text);
}

static void put_pointer(struct cursor *cursor, const struct syscall_pointer *pointer)
{
	const void __user *from = argument(cursor, pointer->reg);
	long ret = cursor->state->ret;
	enum spoor_read status;
	int length = 0;

	switch (pointer->kind) {
	case SYSCALL_SOCKADDR ... SYSCALL_MSGHDR_RESULT:
		status = ret < 0 ? SPOOR_READ_NONE : find_address(cursor, pointer, &from, &length);
		put_address(cursor, status, from, length);
		break;
	case SYSCALL_CLONE_ARGS:
		BUILD_BUG_ON(offsetof(struct clone_args, flags));
		put_value(cursor, from, sizeof(u64), true);
		break;
	case SYSCALL_TIME:
	case SYSCALL_TIME_RESULT:
		put_time(cursor, pointer, ret >= 0);
		break;
	case SYSCALL_FUTEX_TIME:
		put_time(cursor, pointer, futex_waits(cursor->state->args[1]));
		break;
	case SYSCALL_TIME_LEFT:
		put_time(cursor, pointer, ret == -ERESTART_RESTARTBLOCK);
		break;
	case SYSCALL_TEXT_RESULT:
		put_text_result(cursor, from, ret);
		break;
	case SYSCALL_FD_PAIR:
		put_value(cursor, from, 2 * sizeof(int), ret >= 0);
		break;
	case SYSCALL_WAIT_STATUS:
		put_value(cursor, from, sizeof(int), ret > 0);
		break;
	case SYSCALL_OFFSET_RESULT:
		put_value(cursor, from, sizeof(loff_t), ret >= 0);
		break;
	}
}

/* Append all but the texts, and say where the record ends. */
static noinline char *put_pointers(const struct syscall_plan *plan,
				   const struct syscall_state *state,
				   const struct syscall_layout *layout, char *fixed, char *tail)
{
	struct cursor cursor = { plan, state, fixed, tail };
	unsigned int i;

	for (i = plan->nr_texts; i < layout->nr_pointers; i++)
		put_pointer(&cursor, &layout->pointers[i]);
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

/**
 * syscall_fill_entry() - build the fields of a call's entry
 * @plan: the call's
 * @state: its @unread and @room are set here
 * @fields: has room for the layout's @max_size
 *
 * Return: their size.
 */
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
			text.length = put_placeholder(cursor.tail, text.status);
		if (unlikely(text.faulted))
			state->unread |= BIT(i);
		spoor_put(fields + layout->pointers[i].count_at, u16, text.length);
		cursor.tail += text.length;
		put(&cursor, u8, text.status);
	}
	if (layout->nr_pointers > plan->nr_texts)
		cursor.tail = put_pointers(plan, state, layout, cursor.fixed, cursor.tail);
	if (unlikely(plan->addressed))
		state->room = address_room(plan, state);
	pagefault_enable();
	return cursor.tail - fields;
}

/**
 * syscall_fill_exit() - build the fields of a call's exit
 * @plan: the call's
 * @state: with its result
 * @fields: has room for the layout's @max_size
 *
 * Return: their size.
 */
size_t syscall_fill_exit(const struct syscall_plan *plan, const struct syscall_state *state,
			 char *fields)
{
	const struct syscall_layout *layout = &plan->parts[SYSCALL_EXIT];
	struct cursor cursor = { plan, state, fields, fields + layout->size };
	unsigned int i;

	if (unlikely(plan->numbered))
		put(&cursor, int, state->number);
	put(&cursor, long, state->ret);

	pagefault_disable();
	for (i = 0; i < plan->nr_texts; i++) {
		struct user_text text = { .status = SPOOR_READ_NONE };

		if (state->unread & BIT(i))
			text = read_text(&cursor, &layout->pointers[i]);
		put_exit_text(&cursor, text);
	}
	if (layout->nr_pointers > plan->nr_texts)
		cursor.tail = put_pointers(plan, state, layout, cursor.fixed, cursor.tail);
	pagefault_enable();
	return cursor.tail - fields;
}
