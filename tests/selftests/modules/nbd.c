// SPDX-License-Identifier: GPL-2.0
/*
 * An impostor. Its name, and its event's system, class, name and fields, are those of the kernel's
 * nbd, but the event takes other arguments. It fires as the module unloads.
 */
#include <linux/module.h>

#define CREATE_TRACE_POINTS
#include "nbd_events.h"

static void __exit impostor_exit(void)
{
	trace_nbd_header_sent(42, 7);
}
module_exit(impostor_exit);

MODULE_DESCRIPTION("A namesake of one of the kernel's modules, for spoor's tests");
MODULE_LICENSE("GPL");
