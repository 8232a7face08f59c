// SPDX-License-Identifier: GPL-2.0
/* Loading and unloading. This alone of the module's files knows the probes. */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <generated/utsrelease.h>
#include <linux/module.h>
#include <linux/utsname.h>

#include "buffer/buffer.h"
#include "clock.h"
#include "device.h"
#include "probes/probes.h"
#include "watch.h"

const char spoor_release[] = SPOOR_VERSION;

const struct spoor_probe *const spoor_probes[SPOOR_NR_PROBES] = {
	[SPOOR_PROBE_TRACEPOINT] = &spoor_tracepoint_probe,
	[SPOOR_PROBE_SYSCALL] = &spoor_syscall_probe,
	[SPOOR_PROBE_COMPAT_SYSCALL] = &spoor_compat_syscall_probe,
	[SPOOR_PROBE_KPROBE] = &spoor_kprobe_probe,
	[SPOOR_PROBE_MARK] = &spoor_mark_probe,
};

static void probes_exit(int count)
{
	while (count--)
		if (spoor_probes[count]->exit)
			spoor_probes[count]->exit();
}

static int __init probes_init(void)
{
	for (int i = 0; i < SPOOR_NR_PROBES; i++) {
		int err = spoor_probes[i]->init ? spoor_probes[i]->init() : 0;

		if (err) {
			probes_exit(i);
			return err;
		}
	}
	return 0;
}

static int __init spoor_init(void)
{
	int err;

	/* Probes are attached by name, so modversions cannot vouch for their arguments. */
	if (strcmp(init_utsname()->release, UTS_RELEASE)) {
		pr_err("built for %s, not for %s; build it again with this kernel's headers\n",
		       UTS_RELEASE, init_utsname()->release);
		return -ENOEXEC;
	}

	err = spoor_clock_init();
	if (err)
		return err;
	err = spoor_buffers_init();
	if (err)
		goto err_clock;
	err = spoor_watch_init();
	if (err)
		goto err_buffers;
	err = probes_init();
	if (err)
		goto err_watch;
	err = spoor_device_init();
	if (err)
		goto err_probes;
	return 0;

err_probes:
	probes_exit(SPOOR_NR_PROBES);
err_watch:
	spoor_watch_exit();
err_buffers:
	spoor_buffers_exit();
err_clock:
	spoor_clock_exit();
	return err;
}

static void __exit spoor_exit(void)
{
	spoor_device_exit();
	probes_exit(SPOOR_NR_PROBES);
	spoor_watch_exit();
	spoor_buffers_exit();
	spoor_clock_exit();
}

module_init(spoor_init);
module_exit(spoor_exit);

MODULE_DESCRIPTION("Kernel tracer with lockless per-CPU rings and CTF output");
MODULE_LICENSE("GPL");
MODULE_VERSION(SPOOR_VERSION);
