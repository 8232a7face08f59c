// SPDX-License-Identifier: GPL-2.0
/* The kernel functions that must not be probed, though the kernel would let us. */
#include <linux/ftrace.h>
#include <linux/module.h>
#include <linux/trace_events.h>

#include "abi/spoor_ioctl.h"
#include "vet.h"

/*
 * register_kprobe() takes the first function of a name, and some that it is
 * not safe to trace. Tracefs knows better, with means that no module has, so
 * it is asked to make an event of its own, which is removed at once.
 */
static int ask_tracefs(const char *place)
{
#ifdef CONFIG_KPROBE_EVENTS
	char name[32], text[sizeof(name) + 2 * SPOOR_NAME_SIZE];
	struct dynevent_cmd command;
	int err;

	snprintf(name, sizeof(name), "spoor_check_%d", current->pid);
	kprobe_event_cmd_init(&command, text, sizeof(text));
	err = kprobe_event_gen_cmd_start(&command, name, place);
	if (!err)
		err = kprobe_event_gen_cmd_end(&command);
	if (err)
		return err;
	kprobe_event_delete(name);
#endif
	return 0;
}

/* Tracefs would refuse a notrace function too, but with a warning in the log. */
static bool is_notrace(const struct kprobe *probe)
{
#ifdef CONFIG_DYNAMIC_FTRACE
	struct ftrace_ops ops = {};
	int err = ftrace_set_filter_ip(&ops, (unsigned long)probe->addr, 0, 0);

	ftrace_free_filter(&ops);
	return err == -EINVAL;
#else
	return false;
#endif
}

/**
 * spoor_kprobe_vet() - find out whether a function is safe to probe
 * @probe: registered by its name, and still disabled
 *
 * Return: 0, -EINVAL, -EADDRNOTAVAIL if several functions have the name, or another negative errno.
 */
int spoor_kprobe_vet(const struct kprobe *probe)
{
	char address[sizeof("0x") + 2 * sizeof(long)];
	int err;

	if (within_module((unsigned long)probe->addr, THIS_MODULE))
		return -EINVAL;
	/* A cold part is jumped to, so there is no return address to replace. */
	if (strstr(probe->symbol_name, ".cold"))
		return -EINVAL;
	if (is_notrace(probe))
		return -EINVAL;

	/* Not every kernel tells its reason. If the address will do, the name is at fault. */
	err = ask_tracefs(probe->symbol_name);
	if (err != -EINVAL)
		return err;
	snprintf(address, sizeof(address), "0x%lx", (unsigned long)probe->addr);
	return ask_tracefs(address) ?: -EADDRNOTAVAIL;
}
