// SPDX-License-Identifier: GPL-2.0
/*
 * Would a kernel warning bring this machine down? The settings that say so are
 * not exported and nothing tells of a change, so they are read from /proc, and
 * again each second for as long as it matters.
 */
#include <linux/fs.h>
#include <linux/workqueue.h>

#include "warnings.h"

struct settings {
	struct file *panic_on_warn;
	struct file *warn_limit; /* or an ERR_PTR(), since it is newer */
};

bool spoor_warnings_became_fatal __read_mostly;

static struct settings watched;
static unsigned int watchers;

static int open_settings(struct settings *settings)
{
	settings->panic_on_warn = filp_open("/proc/sys/kernel/panic_on_warn", O_RDONLY, 0);
	if (IS_ERR(settings->panic_on_warn))
		return PTR_ERR(settings->panic_on_warn);
	settings->warn_limit = filp_open("/proc/sys/kernel/warn_limit", O_RDONLY, 0);
	return 0;
}

static void close_settings(struct settings *settings)
{
	if (!IS_ERR(settings->warn_limit))
		filp_close(settings->warn_limit, NULL);
	filp_close(settings->panic_on_warn, NULL);
}

static bool is_set(struct file *file)
{
	loff_t position = 0;
	char digit;

	return !IS_ERR(file) && kernel_read(file, &digit, 1, &position) == 1 && digit != '0';
}

static bool are_fatal(const struct settings *settings)
{
	return is_set(settings->panic_on_warn) || is_set(settings->warn_limit);
}

/* Return: true if they are, or if there is no /proc to say otherwise. */
bool spoor_warnings_are_fatal(void)
{
	struct settings settings;
	int err = open_settings(&settings);
	bool fatal;

	/* A lack of memory says nothing, and spoor_warnings_watch() looks again before any event. */
	if (err)
		return err != -ENOMEM;
	fatal = are_fatal(&settings);
	close_settings(&settings);
	return fatal;
}

static void poll_settings(struct work_struct *work)
{
	WRITE_ONCE(spoor_warnings_became_fatal, are_fatal(&watched));
	queue_delayed_work(system_power_efficient_wq, to_delayed_work(work), HZ);
}

static DECLARE_DELAYED_WORK(poll_work, poll_settings);

int spoor_warnings_watch(void)
{
	if (!watchers) {
		int err = open_settings(&watched);

		if (err)
			return err;
		poll_settings(&poll_work.work);
	}
	watchers++;
	return 0;
}

void spoor_warnings_unwatch(void)
{
	if (--watchers)
		return;
	cancel_delayed_work_sync(&poll_work);
	close_settings(&watched);
}
