// SPDX-License-Identifier: GPL-2.0
/* Loading and unloading. This alone of the module's files knows the probes. */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <generated/utsrelease.h>
#include <linux/module.h>
#include <linux/utsname.h>

#include "buffer/buffer.h"
#include "clock.h"
#include "device.h"
#include "oops.h"
#include "probes/probes.h"
#include "registry.h"
#include "watch.h"

static const struct spoor_probe *const probes[SPOOR_NR_PROBES] __initconst = {
	[SPOOR_PROBE_TRACEPOINT] = &spoor_tracepoint_probe,
	[SPOOR_PROBE_SYSCALL] = &spoor_syscall_probe,
	[SPOOR_PROBE_COMPAT_SYSCALL] = &spoor_compat_syscall_probe,
	[SPOOR_PROBE_KPROBE] = &spoor_kprobe_probe,
	[SPOOR_PROBE_MARK] = &spoor_mark_probe,
	[SPOOR_PROBE_SAMPLE] = &spoor_sample_probe,
	[SPOOR_PROBE_WAIT] = &spoor_wait_probe,
	[SPOOR_PROBE_UPROBE] = &spoor_uprobe_probe,
};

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
	err = spoor_oops_init();
	if (err)
		goto err_watch;
	err = spoor_probes_register(probes);
	if (err)
		goto err_oops;
	err = spoor_device_init();
	if (err)
		goto err_probes;
	return 0;

err_probes:
	spoor_probes_unregister();
err_oops:
	spoor_oops_exit();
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
	spoor_probes_unregister();
	spoor_oops_exit();
	spoor_watch_exit();
	spoor_buffers_exit();
	spoor_clock_exit();
}

module_init(spoor_init);
module_exit(spoor_exit);

MODULE_DESCRIPTION("Kernel tracer with lockless per-CPU rings and CTF output");
MODULE_LICENSE("GPL");
MODULE_VERSION(SPOOR_VERSION);
