// SPDX-License-Identifier: GPL-2.0
#include <unistd.h>

#include "tools/common/message.h"
#include "tools/common/output_form.h"

void form_choose(enum output_form *form, const char *command, enum output_form chosen)
{
	if (*form && *form != chosen)
		die_usage(command, "choose one of --html and --json");
	*form = chosen;
}

static enum output_form form_of(const char *path)
{
	const char *suffix = path ? strrchr(path, '.') : NULL;

	if (suffix && (!strcasecmp(suffix, ".html") || !strcasecmp(suffix, ".htm")))
		return OUTPUT_HTML;
	return suffix && !strcasecmp(suffix, ".json") ? OUTPUT_JSON : OUTPUT_TEXT;
}

void form_settle(enum output_form *form, const char *command, const char *output,
		 char *const paths[])
{
	for (; *paths && !output; paths++)
		if (form_of(*paths) != OUTPUT_TEXT && access(*paths, X_OK))
			die_usage(command, "to write '%s', put -o before it", *paths);
	*form = *form ?: form_of(output);
}
