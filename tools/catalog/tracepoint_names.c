// SPDX-License-Identifier: GPL-2.0
/*
 * The kernel prints many values by name in one event and as a number in the next. These rules give
 * a value one spelling: that of the system calls, where they have it too.
 */
#include "tools/catalog/syscall_names.h"
#include "tools/catalog/tracepoint_names.h"

#define SOCKETS "@(sock|tcp|udp|mptcp|sctp|neigh)"

/* The kernel prints every result but 0 as "handled", also that which leaves the work to a thread. */
static const struct spoor_name irq_results[] = {
	{ "unhandled", 0 }, { "handled", 1 }, { "handled_by_thread", 2 }, {}
};

/* Events are "system:name". A rule has a constant from the table that it wants, a word, or names. */
static const struct rule {
	const char *events;
	const char *fields;
	const char *constant;
	const char *word;
	const struct spoor_name *names;
} rules[] = {
	{ "signal:*", "sig", "SIGHUP" },
	{ "signal:*", "sa_flags", "SA_RESTART" },
	{ "task:task_newtask", "clone_flags", "CLONE_VM" },
	{ "task:task_prctl_unknown", "option", "PR_SET_NAME" },
	{ "timer:hrtimer_*", "clockid", "CLOCK_MONOTONIC" },
	{ SOCKETS ":*", "family", "AF_INET" },
	{ "sock:*", "protocol", "IPPROTO_TCP" },
	{ "fib?(6):*", "proto", "IPPROTO_TCP" },
	{ "@(net|skb):*", "protocol", "ETH_P_IP" },
	{ "tcp:*", "cong_state", "TCP_CA_Open" },
	{ "irq:irq_handler_exit", "ret", .names = irq_results },
	{ "io_uring:io_uring_complete", "res", .word = "errno" },
	{ "skb:*", "location", .word = "symbol" },
	{ "timer:timer_*", "@(expires|bucket_expiry|now|baseclk)", .word = "jiffies_at" },
	{ "writeback:*", "@(dirtied_when|older)", .word = "jiffies_at" },
	{ "jbd2:jbd2_handle_stats", "interval", .word = "jiffies" },
};

static const struct spoor_name truths[] = { { "false", 0 }, { "true", 1 }, {} };

static void apply(const struct rule *rule, struct spoor_style *style)
{
	bool is_enum = style->naming == SPOOR_NAMING_ENUM;
	enum spoor_naming naming = SPOOR_NAMING_VALUES;
	const struct spoor_name *names;

	if (rule->word) {
		style->word = rule->word;
		return;
	}
	names = rule->names ?: spoor_table_with(rule->constant, &naming);
	if (names && naming == SPOOR_NAMING_FLAGS)
		spoor_style_name(style, naming, names);
	else if (names)
		spoor_style_name(style, is_enum ? SPOOR_NAMING_ENUM : SPOOR_NAMING_VALUES, names);
}

void spoor_style_tracepoint(const struct spoor_source *source, const struct spoor_event *event,
			    struct spoor_style *styles)
{
	for (unsigned int i = 0; i < event->nr_fields; i++)
		if (!strcmp(event->fields[i].type, "bool") && !styles[i].names)
			spoor_style_name(&styles[i], SPOOR_NAMING_VALUES, truths);

	for (const struct rule *rule = rules; rule < rules + ARRAY_SIZE(rules); rule++) {
		if (!like(source->name, rule->events))
			continue;
		for (unsigned int i = 0; i < event->nr_fields; i++)
			if (spoor_is_number(&event->fields[i]) &&
			    like(event->fields[i].name, rule->fields))
				apply(rule, &styles[i]);
	}
}
