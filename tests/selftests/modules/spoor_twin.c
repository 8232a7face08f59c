// SPDX-License-Identifier: GPL-2.0
/* A tracepoint with the name of one of spoor_sample's. It fires as the module unloads. */
#include <linux/module.h>

#define CREATE_TRACE_POINTS
#include "spoor_twin_events.h"

static void __exit twin_exit(void)
{
	trace_sample_count(2);
}
module_exit(twin_exit);

MODULE_DESCRIPTION("A namesake of a tracepoint, for spoor's tests");
MODULE_LICENSE("GPL");
