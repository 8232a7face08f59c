/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SPOOR_IOCTL_H
#define SPOOR_IOCTL_H

#include <linux/fs.h>

#include "abi/spoor_ioctl.h"

/*
 * The size of each command's argument in the release that brought the command.
 * Programs built then still pass it, so these numbers never change.
 */
enum {
	SPOOR_GET_INFO_MIN_SIZE = 88,
	SPOOR_DESCRIBE_EVENT_MIN_SIZE = 296,
	SPOOR_DESCRIBE_CONTEXT_MIN_SIZE = 160,
	SPOOR_GET_SYSCALL_MIN_SIZE = 144,
	SPOOR_CREATE_SESSION_MIN_SIZE = 8,
	SPOOR_GET_TASK_IDS_MIN_SIZE = 24,
	SPOOR_CREATE_CHANNEL_MIN_SIZE = 32,
	SPOOR_FOLLOW_MIN_SIZE = 16,
	SPOOR_START_MIN_SIZE = 8,
	SPOOR_STOP_MIN_SIZE = 8,
	SPOOR_SET_TRIGGER_MIN_SIZE = 8,
	SPOOR_GET_SESSION_STATUS_MIN_SIZE = 16,
	SPOOR_ACK_MODULES_MIN_SIZE = 16,
	SPOOR_ATTACH_MIN_SIZE = 24,
	SPOOR_ADD_CONTEXT_MIN_SIZE = 24,
	SPOOR_ADD_EVENT_MIN_SIZE = 192,
	SPOOR_ENABLE_EVENT_MIN_SIZE = 16,
	SPOOR_OPEN_STREAM_MIN_SIZE = 16,
	SPOOR_FLUSH_MIN_SIZE = 8,
	SPOOR_GET_STREAM_STATUS_MIN_SIZE = 56,
	SPOOR_PEEK_MIN_SIZE = 24,
};

/* These are elements of arrays and carry no size, so they cannot grow. */
static_assert(sizeof(struct spoor_field) == 144);
static_assert(sizeof(struct spoor_role) == 8);
static_assert(sizeof(struct spoor_test) == 16);
static_assert(sizeof(struct spoor_program) == 24);
static_assert(sizeof(struct spoor_fetch) == 176);
static_assert(sizeof(struct spoor_site) == 280);

union spoor_argument {
	struct spoor_request request;
	struct spoor_info info;
	struct spoor_describe_event describe_event;
	struct spoor_describe_context describe_context;
	struct spoor_get_syscall get_syscall;
	struct spoor_task_ids task_ids;
	struct spoor_create_channel create_channel;
	struct spoor_follow follow;
	struct spoor_session_status session_status;
	struct spoor_ack_modules ack_modules;
	struct spoor_attach attach;
	struct spoor_add_context add_context;
	struct spoor_add_event add_event;
	struct spoor_enable_event enable_event;
	struct spoor_open_stream open_stream;
	struct spoor_stream_status stream_status;
	struct spoor_peek peek;
};

/**
 * struct spoor_command - one row of an object's table, which ends with an empty one
 * @number: SPOOR_IOC()
 * @min_size: of its argument as first released; what a caller leaves out reads as zero
 * @size: of its argument today
 * @flags: those that it knows
 * @answers: the argument is copied back. Such a command changes nothing.
 * @run: gives the ioctl's result
 */
struct spoor_command {
	unsigned int number;
	u32 min_size;
	u32 size;
	u32 flags;
	bool answers;
	int (*run)(struct file *file, union spoor_argument *arg);
};

/* clang-format off */
#define SPOOR_ACTION(number, type, flags, run) \
	{ number, number##_MIN_SIZE, sizeof(struct spoor_##type), flags, false, run }
#define SPOOR_QUERY(number, type, flags, run) \
	{ number, number##_MIN_SIZE, sizeof(struct spoor_##type), flags, true, run }
/* clang-format on */

long spoor_dispatch(const struct spoor_command *commands, struct file *file, unsigned int number,
		    unsigned long address);
int spoor_check_privilege(void);

#endif
