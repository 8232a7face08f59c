/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SPOOR_SYSCALL_TIMED_H
#define SPOOR_SYSCALL_TIMED_H

#include "syscall.h"

void syscall_time_entry(const struct syscall_source *source);
void syscall_time_exit(const struct syscall_source *source, long ret,
		       const struct syscall_state *noted);

#endif
