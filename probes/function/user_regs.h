/* SPDX-License-Identifier: GPL-2.0 */
/* What a program's registers and stack say at a uprobe. */
#ifndef SPOOR_USER_REGS_H
#define SPOOR_USER_REGS_H

#include <linux/ptrace.h>

#include "call_table.h"

bool user_location_prepare(struct spoor_arg_location *location);
void user_read_arguments(struct fetch_input *input, struct pt_regs *regs,
			 const struct spoor_arg_location *locations, u32 count);
struct call_frame user_frame(struct pt_regs *regs);
struct call_frame user_frame_after_return(struct pt_regs *regs);
bool user_map_page(unsigned long address);

#endif
