// SPDX-License-Identifier: GPL-2.0
/* What all ioctls have in common: the argument's size and flags, and who may call. */
#include <linux/capability.h>
#include <linux/security.h>
#include <linux/uaccess.h>

#include "ioctl.h"

/**
 * spoor_dispatch() - run an ioctl
 * @commands: the object's table
 * @file: the object
 * @number: the command
 * @address: of its argument
 *
 * Return: the ioctl's result.
 */
long spoor_dispatch(const struct spoor_command *commands, struct file *file, unsigned int number,
		    unsigned long address)
{
	const struct spoor_command *command = commands;
	void __user *user = (void __user *)address;
	union spoor_argument arg;
	u32 size;
	int ret;

	while (command->run && command->number != number)
		command++;
	if (!command->run)
		return -ENOTTY;

	if (get_user(size, (u32 __user *)user))
		return -EFAULT;
	if (size < command->min_size)
		return -EINVAL;
	if (size > PAGE_SIZE)
		return -E2BIG;
	ret = copy_struct_from_user(&arg, command->size, user, size);
	if (ret)
		return ret;
	if (arg.request.flags & ~command->flags)
		return -EOPNOTSUPP;

	ret = command->run(file, &arg);
	if (ret || !command->answers)
		return ret;

	/* The caller may use its structure again, so the size in it stays its own. */
	arg.request.size = size;
	return copy_to_user(user, &arg, min(size, command->size)) ? -EFAULT : 0;
}

/**
 * spoor_check_privilege() - may the caller look into the kernel?
 *
 * Asked at every step that widens what a descriptor shows, since descriptors
 * are passed on, and a kernel can be locked down at any time.
 *
 * Return: 0 or -EPERM.
 */
int spoor_check_privilege(void)
{
	if (!capable(CAP_SYS_ADMIN))
		return -EPERM;
	return security_locked_down(LOCKDOWN_TRACEFS);
}
