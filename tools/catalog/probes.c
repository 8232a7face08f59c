// SPDX-License-Identifier: GPL-2.0
#include "tools/catalog/kprobe.h"
#include "tools/catalog/probes.h"
#include "tools/catalog/syscall.h"
#include "tools/catalog/tracepoint.h"
#include "tools/catalog/uprobe.h"
#include "tools/catalog/wait.h"

static const struct probe_ops mark_ops = {
	.selected_as = SPOOR_PROBE_MARK,
};

static const struct probe_ops sample_ops = {
	.selected_as = SPOOR_PROBE_SAMPLE,
};

static const struct probe_ops *const probes[NR_PROBES] = {
	[SPOOR_PROBE_TRACEPOINT] = &tracepoint_ops,
	[SPOOR_PROBE_SYSCALL] = &syscall_ops,
	[SPOOR_PROBE_COMPAT_SYSCALL] = &syscall_ops,
	[SPOOR_PROBE_KPROBE] = &kprobe_ops,
	[SPOOR_PROBE_MARK] = &mark_ops,
	[SPOOR_PROBE_SAMPLE] = &sample_ops,
	[SPOOR_PROBE_WAIT] = &wait_ops,
	[SPOOR_PROBE_UPROBE] = &uprobe_ops,
};

const struct probe_ops *probe_ops(enum spoor_probe_id probe)
{
	return probes[probe];
}
