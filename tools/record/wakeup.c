// SPDX-License-Identifier: GPL-2.0
#include <sys/eventfd.h>

#include "tools/record/wakeup.h"

static int wakeup = -1;

/* Return: 0, or -1 with errno. */
int wakeup_init(void)
{
	wakeup = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	return wakeup < 0 ? -1 : 0;
}

int wakeup_fd(void)
{
	return wakeup;
}

void wakeup_clear(void)
{
	eventfd_t count;

	eventfd_read(wakeup, &count);
}

void wake_main_thread(void)
{
	eventfd_write(wakeup, 1);
}
