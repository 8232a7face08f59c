/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SPOOR_IOCTL_H
#define SPOOR_IOCTL_H

#include <linux/fs.h>

#include "abi/spoor_ioctl.h"

union spoor_argument {
	struct spoor_request request;
	struct spoor_info info;
	struct spoor_describe_event describe_event;
	struct spoor_describe_context describe_context;
	struct spoor_get_syscall get_syscall;
	struct spoor_create_channel create_channel;
	struct spoor_follow follow;
	struct spoor_session_status session_status;
	struct spoor_ack_modules ack_modules;
	struct spoor_add_context add_context;
	struct spoor_add_event add_event;
	struct spoor_enable_event enable_event;
	struct spoor_open_stream open_stream;
	struct spoor_stream_status stream_status;
};

/**
 * struct spoor_command - one row of an object's table, which ends with an empty one
 * @number: SPOOR_IOC()
 * @size: of its argument
 * @flags: those that it knows
 * @answers: the argument is copied back. Such a command changes nothing.
 * @run: gives the ioctl's result
 */
struct spoor_command {
	unsigned int number;
	u32 size;
	u32 flags;
	bool answers;
	int (*run)(struct file *file, union spoor_argument *arg);
};

/* clang-format off */
#define SPOOR_ACTION(number, type, flags, run) \
	{ number, sizeof(struct spoor_##type), flags, false, run }
#define SPOOR_QUERY(number, type, run) \
	{ number, sizeof(struct spoor_##type), 0, true, run }
/* clang-format on */

long spoor_dispatch(const struct spoor_command *commands, struct file *file, unsigned int number,
		    unsigned long address);
int spoor_check_privilege(void);

#endif
