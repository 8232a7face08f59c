// SPDX-License-Identifier: GPL-2.0
/* The module's own dispatcher, in front of a query and an action whose structures have grown. */
#include <linux/miscdevice.h>
#include <linux/module.h>

#include "module/ioctl.c"

#define GROWTH 16

struct spoor_grown_info {
	struct spoor_info today;
	u8 added[GROWTH];
};

struct spoor_grown_channel {
	struct spoor_create_channel today;
	u8 added[GROWTH];
};

static_assert(sizeof(struct spoor_grown_info) <= sizeof(union spoor_argument));
static_assert(sizeof(struct spoor_grown_channel) <= sizeof(union spoor_argument));

/* This also leaves the stack dirty where the next call's argument will lie. */
static int fill_with_ones(struct file *file, union spoor_argument *arg)
{
	memset(arg, 0xff, sizeof(*arg));
	return 0;
}

static int sum_what_was_added(struct file *file, union spoor_argument *arg)
{
	const struct spoor_grown_channel *channel = (void *)arg;
	int sum = 0;

	for (int i = 0; i < GROWTH; i++)
		sum += channel->added[i];
	return sum;
}

static const struct spoor_command grown_commands[] = {
	SPOOR_QUERY(SPOOR_GET_INFO, grown_info, 0, fill_with_ones),
	SPOOR_ACTION(SPOOR_CREATE_CHANNEL, grown_channel, 0, sum_what_was_added),
	{}
};

static long grown_ioctl(struct file *file, unsigned int number, unsigned long address)
{
	return spoor_dispatch(grown_commands, file, number, address);
}

static const struct file_operations grown_operations = {
	.owner = THIS_MODULE,
	.unlocked_ioctl = grown_ioctl,
};

static struct miscdevice grown_device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = "spoor_grown",
	.fops = &grown_operations,
};
module_misc_device(grown_device);

MODULE_DESCRIPTION("Ioctls of a later release, for spoor's tests");
MODULE_LICENSE("GPL");
