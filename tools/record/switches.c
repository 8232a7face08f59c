// SPDX-License-Identifier: GPL-2.0
/*
 * Each switch is a file that reads "0" while it is off. The kernel tells nobody when one is turned,
 * but inotify tells of the write. kernel.ftrace_enabled is not here: the module keeps that on.
 */
#include <fcntl.h>
#include <linux/magic.h>
#include <stdlib.h>
#include <sys/inotify.h>
#include <unistd.h>

#include "tools/catalog/kprobe.h"
#include "tools/common/mount.h"
#include "tools/record/progress.h"
#include "tools/record/switches.h"

/**
 * struct kernel_switch - one of them
 * @name: as people know it
 * @events: what it mutes
 * @remedy: a command that turns it on
 * @open: gives its file, or -1 if this kernel has none
 * @mutes: whether it matters to a source that a channel has asked for
 */
struct kernel_switch {
	const char *name;
	const char *events;
	const char *remedy;
	int (*open)(void);
	bool (*mutes)(const struct channel *channel, const struct spoor_source *source);
};

/* @watch is inotify's name for @fd, and @written is set while its news is being read. */
struct watched_switch {
	const struct kernel_switch *kind;
	int fd;
	int watch;
	bool off;
	bool written;
};

static int open_kprobes(void)
{
	int debugfs = open_kernel_fs("debugfs", DEBUGFS, DEBUGFS_MAGIC), fd;

	if (debugfs < 0)
		return -1;
	fd = openat(debugfs, KPROBES_ENABLED, O_RDONLY | O_CLOEXEC);
	close(debugfs);
	return fd;
}

static bool is_kprobe(const struct channel *channel, const struct spoor_source *source)
{
	return source->probe == SPOOR_PROBE_KPROBE;
}

static int open_schedstats(void)
{
	return open("/proc/sys/kernel/sched_schedstats", O_RDONLY | O_CLOEXEC);
}

/* This one is off on most machines, and somebody who types 'sched:*' is not after these events. */
static bool needs_schedstats(const struct channel *channel, const struct spoor_source *source)
{
	const char *statistic = after_prefix(source->name, "sched:sched_stat_");

	return statistic && strcmp(statistic, "runtime") &&
	       spoor_selection_mentions(&channel->options->selection, "_stat");
}

static const struct kernel_switch kernel_switches[] = {
	{ DEBUGFS "/" KPROBES_ENABLED, "kprobes", ARM_KPROBES, open_kprobes, is_kprobe },
	{ "kernel.sched_schedstats", "sched_stat_wait, _sleep, _iowait and _blocked",
	  "sysctl kernel.sched_schedstats=1", open_schedstats, needs_schedstats },
};

static bool is_off(int fd)
{
	char value[8];

	return pread(fd, value, sizeof(value), 0) > 0 && *value == '0';
}

static bool matters(const struct kernel_switch *kind, const struct channel *channel)
{
	for (size_t i = 0; i < channel->nr_sources; i++)
		if (kind->mutes(channel, channel->sources[i].source))
			return true;
	return false;
}

static void read_switch(struct switches *switches, struct watched_switch *watched)
{
	const struct kernel_switch *kind = watched->kind;
	bool was_off = watched->off;

	watched->off = is_off(watched->fd);
	if (watched->off && !was_off) {
		for_each_channel(channel, switches->channels)
			if (matters(kind, channel))
				channel_report_gap(channel, "%s are muted while %s is 0; run: %s",
						   kind->events, kind->name, kind->remedy);
	} else if (!watched->off && (was_off || watched->written)) {
		progress_clear();
		if (was_off)
			message("%s is 1 again, so %s are recorded", kind->name, kind->events);
		else
			message("%s was written to, and is 1; if it was 0 for a moment, %s were muted then",
				kind->name, kind->events);
	}
	watched->written = false;
}

static void add_watch(struct switches *switches, const struct kernel_switch *kind)
{
	struct watched_switch watched = { kind, kind->open(), -1 };
	char *path;

	if (watched.fd < 0)
		return;
	if (switches->inotify < 0)
		switches->inotify = inotify_init1(IN_CLOEXEC | IN_NONBLOCK);
	path = xasprintf("/proc/self/fd/%d", watched.fd);
	if (switches->inotify >= 0)
		watched.watch = inotify_add_watch(switches->inotify, path, IN_CLOSE_WRITE);
	if (watched.watch < 0)
		message("cannot watch %s, so it is read only at the start and the end: %m",
			kind->name);
	free(path);
	read_switch(switches, &watched);
	*APPEND(switches->list, switches->count) = watched;
}

/**
 * switches_watch() - begin to watch the switches that matter, and report those that are off
 * @switches: the result
 * @channels: which have their events
 */
void switches_watch(struct switches *switches, const struct channels *channels)
{
	*switches = (struct switches){ .channels = channels, .inotify = -1 };
	for (size_t i = 0; i < ARRAY_SIZE(kernel_switches); i++) {
		bool needed = false;

		for_each_channel(channel, switches->channels)
			needed |= matters(&kernel_switches[i], channel);
		if (needed)
			add_watch(switches, &kernel_switches[i]);
	}
}

/**
 * switches_check() - report what has been done to the switches since the last look
 * @switches: the switches
 */
void switches_check(struct switches *switches)
{
	struct inotify_event event;

	/* The events of a watched file have no name, so each read gives just one. */
	while (switches->inotify >= 0 && read(switches->inotify, &event, sizeof(event)) > 0)
		for (size_t i = 0; i < switches->count; i++)
			switches->list[i].written |= switches->list[i].watch == event.wd;
	for (size_t i = 0; i < switches->count; i++)
		read_switch(switches, &switches->list[i]);
}
