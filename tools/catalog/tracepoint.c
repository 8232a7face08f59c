// SPDX-License-Identifier: GPL-2.0
/* Tracepoints, which tracefs lists. It also lists events that the module knows nothing of. */
#include <errno.h>
#include <stdlib.h>

#include "tools/catalog/dynamic.h"
#include "tools/catalog/tracefs.h"
#include "tools/catalog/tracepoint.h"
#include "tools/catalog/tracepoint_names.h"

static int list(const struct probe_env *env, enum spoor_probe_id probe, struct source_names *names,
		struct spoor_error *error)
{
	char *text = tracefs_read(env->tracefs, "available_events"), *rest = text, *line;

	if (!text)
		return spoor_fail(error,
				  "cannot read tracefs's available_events: %m; run spoor as root");
	while ((line = strtok_r(rest, "\n", &rest)))
		*APPEND(names->list, names->count) = (struct source_name){ xstrdup(line), -1 };
	free(text);
	return 0;
}

static bool explain_refusal(const struct probe_env *env, const char *name, int err,
			    struct spoor_error *error)
{
	if (err != ENOENT)
		return false;
	spoor_fail(error, "'%s' is no tracepoint, but an event made through tracefs", name);
	explain_dynamic_event(env->tracefs, name, error);
	return true;
}

const struct probe_ops tracepoint_ops = {
	.selected_as = SPOOR_PROBE_TRACEPOINT,
	.has_systems = true,
	.follows_modules = true,
	.has_print_format = true,
	.list = list,
	.style = spoor_style_tracepoint,
	.explain_refusal = explain_refusal,
};
