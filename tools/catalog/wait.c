// SPDX-License-Identifier: GPL-2.0
#include "tools/catalog/wait.h"

/* The letters of sched_switch's prev_state. */
static const struct spoor_name states[] = {
	{ "R", 0x00 }, { "S", 0x01 }, { "D", 0x02 }, { "T", 0x04 },
	{ "t", 0x08 }, { "P", 0x40 }, { "I", 0x80 }, {},
};

static const struct spoor_name contexts[] = {
	{ "none", SPOOR_WAKER_NONE },	    { "task", SPOOR_WAKER_TASK },
	{ "softirq", SPOOR_WAKER_SOFTIRQ }, { "hardirq", SPOOR_WAKER_HARDIRQ },
	{ "nmi", SPOOR_WAKER_NMI },	    {},
};

static void style(const struct spoor_source *source, const struct spoor_event *event,
		  struct spoor_style *styles)
{
	styles[spoor_find_field(event, "state")] = (struct spoor_style){ states, SPOOR_NAMING_ENUM,
									 10 };
	styles[spoor_find_field(event, "waker_context")] =
		(struct spoor_style){ contexts, SPOOR_NAMING_ENUM, 10 };
}

const struct probe_ops wait_ops = {
	.selected_as = SPOOR_PROBE_WAIT,
	.style = style,
};
