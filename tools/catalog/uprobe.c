// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <string.h>

#include "tools/catalog/uprobe.h"
#include "tools/catalog/user_functions.h"

static const char *why_not_probed(int err)
{
	switch (err) {
	case ENOEXEC:
	case EINVAL:
		return "the kernel allows no probe on one of its instructions, or another tracer has one there with another semaphore";
	case EIO:
		return "the kernel cannot probe files on its file system; copy it elsewhere";
	case ENOMEM:
		return "memory is short; probe fewer functions, or lower --subbuf-size or --subbufs";
	default:
		return NULL;
	}
}

static bool explain_failure(const char *name, int err, struct spoor_error *error)
{
	const char *why = why_not_probed(err);

	if (why)
		spoor_fail(error, "cannot probe %s: %s", name, why);
	return why;
}

static void explain_gap(const char *name, int err, struct spoor_error *error)
{
	spoor_fail(error, "%s may have been missed in a process that came into scope: %s", name,
		   why_not_probed(err) ?: strerror(err));
}

const struct probe_ops uprobe_ops = {
	.selected_as = SPOOR_PROBE_UPROBE,
	.times_calls = true,
	.match = user_functions_match,
	.explain_failure = explain_failure,
	.explain_gap = explain_gap,
};
