// SPDX-License-Identifier: GPL-2.0
/* Structures, arrays of them, sets of descriptors and data, from the caller's memory. */
#include "pointers.h"

static u64 load(const struct syscall_member *member, const void *structure, bool compat)
{
	const void *at = structure + member->at[compat];
	unsigned int width = member->width[compat];
	u64 value;

	/* The buffer has a word to spare. */
	__builtin_memcpy(&value, at, sizeof(value));
	if (!IS_ENABLED(CONFIG_CPU_BIG_ENDIAN))
		value <<= BITS_PER_BYTE * (sizeof(value) - width);
	else if ((compat || !IS_ENABLED(CONFIG_64BIT)) && member->bitmap)
		value = rol64(value, 32);
	width = BITS_PER_BYTE * (sizeof(value) - width);
	value = member->is_signed ? (s64)value >> width : value >> width;
	return member->micro ? value * NSEC_PER_USEC : value;
}

/* Return: where the field ends. */
static char *store(char *to, const struct syscall_member *member, const void *structure,
		   bool compat)
{
	size_t size = member->size * (member->count ?: 1);

	if (member->count)
		return memcpy(to, structure + member->at[compat], size) + size;
	if (size == sizeof(u64))
		return spoor_put(to, u64, load(member, structure, compat));
	if (size == sizeof(u32))
		return spoor_put(to, u32, load(member, structure, compat));
	return spoor_put(to, u16, load(member, structure, compat));
}

/* Each element is read once, so that the fields of its members agree. */
enum spoor_read syscall_put_structures(struct cursor *cursor, const struct syscall_pointer *pointer,
				       const void __user *from, u32 length)
{
	const struct syscall_member *member = pointer->rule->members;
	u32 size = pointer->extent, wanted = length, count = 0, i;
	char buffer[SYSCALL_ELEMENTS * 2 * sizeof(u64) + sizeof(u64)];
	bool compat = cursor->plan->compat;

	if (pointer->kind == SYSCALL_OPTION && length != size)
		return SPOOR_READ_NONE;
	if (pointer->kind <= SYSCALL_OPTION) {
		if (user_peek(buffer, from, size))
			return SPOOR_READ_UNREADABLE;
		for (; member->name; member++)
			cursor->fixed = store(cursor->fixed, member, buffer, compat);
		return SPOOR_READ_OK;
	}

	if (pointer->kind == SYSCALL_READY)
		wanted = cursor->state->ret;
	length = min_t(u32, length, SYSCALL_SCAN_MAX);
	for (i = 0; i < length && count < min_t(u32, wanted, SYSCALL_ELEMENTS); i++) {
		if (user_peek(buffer + count * size, from + i * size, size))
			break;
		count += pointer->kind != SYSCALL_READY ||
			 load(&member[1], buffer + count * size, compat);
	}
	for (; member->name; member++) {
		put(cursor, u16, count);
		for (u32 j = 0; j < count; j++)
			cursor->tail = store(cursor->tail, member, buffer + j * size, compat);
	}
	return count == wanted ? SPOOR_READ_OK : i ? SPOOR_READ_CUT : SPOOR_READ_UNREADABLE;
}

enum spoor_read syscall_put_fd_set(struct cursor *cursor, const void __user *from)
{
	int bits = BITS_PER_BYTE * syscall_pointer_size(cursor->plan), end = cursor->state->args[0];
	enum spoor_read status = end > SYSCALL_SCAN_MAX ? SPOOR_READ_CUT : SPOOR_READ_OK;
	unsigned long word;
	size_t count = 0;

	end = min(end, SYSCALL_SCAN_MAX);
	for (int base = 0; base < end; base += bits) {
		if (syscall_peek_word(cursor->plan, &word, from, base / bits))
			return SPOOR_READ_UNREADABLE;
		for (; word && base + __ffs(word) < end; word &= word - 1) {
			if (count == SYSCALL_ELEMENTS) {
				status = SPOOR_READ_CUT;
				break;
			}
			spoor_put(cursor->tail + sizeof(int) * count++, int, base + __ffs(word));
		}
	}
	put_count(cursor, count, sizeof(int));
	return status;
}

/* At an exit, only what the call has transferred counts. Of a batch, that is its first message. */
enum spoor_read syscall_put_data(struct cursor *cursor, const struct syscall_pointer *pointer,
				 const void __user *from, unsigned long length)
{
	const struct syscall_plan *plan = cursor->plan;
	bool vector = pointer->kind == SYSCALL_VECTOR, cut = false;
	u32 left = cursor->exit && cursor->state->ret ? cursor->state->ret : U32_MAX, done = 0;
	size_t buffers = vector ? min_t(size_t, length, SYSCALL_SCAN_MAX) : 1;
	const void __user *base = from;

	if (cursor->exit && pointer->batch &&
	    syscall_peek_msg_len(plan, &left, syscall_argument(cursor, pointer->reg)))
		return SPOOR_READ_UNREADABLE;

	for (size_t i = 0; i < buffers && left && !cut; i++) {
		if (vector && (syscall_peek_pointer(plan, &base, from, 2 * i) ||
			       syscall_peek_word(plan, &length, from, 2 * i + 1)))
			return SPOOR_READ_UNREADABLE;
		length = min_t(size_t, length, left);
		left -= length;
		cut = length > plan->data_size - done;
		if (cut)
			length = plan->data_size - done;
		if (length && user_peek(cursor->tail + done, base, length))
			return SPOOR_READ_UNREADABLE;
		done += length;
	}
	put_count(cursor, done, 1);
	return cut ? SPOOR_READ_CUT : SPOOR_READ_OK;
}
