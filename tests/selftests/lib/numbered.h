/* SPDX-License-Identifier: GPL-2.0 */
/* A numbered call is lseek() on a closed descriptor, with a counter as its offset. */
#ifndef SELFTESTS_NUMBERED_H
#define SELFTESTS_NUMBERED_H

#include <sys/syscall.h>
#include <unistd.h>

/* Beyond any table of descriptors. Writers that must be told apart add to it. */
#define NUMBERED_FD 1000000

static inline void numbered_call(int writer, long number)
{
	syscall(SYS_lseek, NUMBERED_FD + writer, number, SEEK_SET);
}

static inline void numbered_calls(long first, long count)
{
	for (long i = 0; i < count; i++)
		numbered_call(0, first + i);
}

#endif
