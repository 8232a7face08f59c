// SPDX-License-Identifier: GPL-2.0
/* Every string, at every place, with every limit and with readable memory ending at every byte. */
#include <stdio.h>

#include "probes/user_memory.h"

#define SIZE (3 * PAGE_SIZE)

static char memory[SIZE + PAGE_SIZE] __attribute__((aligned(PAGE_SIZE)));
const char *readable_end;

static bool is_read_rightly(const char *from, size_t length, size_t readable, size_t max)
{
	struct user_text wanted = user_text_whole(length), found;
	char to[SIZE];

	if (readable <= length && readable < max)
		wanted = user_text_faulted(readable);
	else if (max <= length)
		wanted = (struct user_text){ max, SPOOR_READ_CUT };

	readable_end = from + readable;
	found = user_read_string(to, from, max);
	return found.length == wanted.length && found.status == wanted.status &&
	       found.faulted == wanted.faulted && !memcmp(to, from, found.length);
}

int main(void)
{
	unsigned long wrong = 0, all = 0;

	for (size_t start = 0; start < PAGE_SIZE; start++) {
		for (size_t length = 0; length < 2 * PAGE_SIZE + 8; length++) {
			for (size_t i = 0; i < sizeof(memory); i++)
				memory[i] = i == start + length ? 0 : 'a' + i % 26;
			for (size_t readable = 0; readable < length + 10; readable++)
				for (size_t max = 1; max < SIZE; max += 19, all++)
					wrong += !is_read_rightly(memory + start, length, readable,
								  max);
		}
	}
	printf("1..1\n%s 1 a string is read as far as its bytes can be: %lu of %lu wrong\n",
	       wrong ? "not ok" : "ok", wrong, all);
	return !!wrong;
}
