// SPDX-License-Identifier: GPL-2.0
/*
 * Advice on the events that people make through tracefs, which spoor does not record. Each has a
 * line in dynamic_events that begins "KIND:SYSTEM/EVENT TARGET".
 */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "tools/catalog/dynamic.h"
#include "tools/catalog/tracefs.h"

/* User events alone are listed without their system. */
static bool defines(const char *definition, const char *name)
{
	const char *defined = strchrnul(definition, ':'), *event = strchrnul(name, ':');
	size_t length = event - name;

	if (!*defined++ || !*event++)
		return false;
	if (*definition == 'u')
		return starts_with(name, "user_events") && !strcmp(defined, event);
	return !strncmp(defined, name, length) && defined[length] == '/' &&
	       !strcmp(defined + length + 1, event);
}

/* A uprobe's target is a file, and a kprobe's is an address or a symbol with any offset. */
static void explain_probe(const char *target, struct spoor_error *error)
{
	if (strchr(target, '/'))
		spoor_fail_more(error,
				"is a uprobe; give -u its file and the name of its function.");
	else if (isdigit((unsigned char)*target))
		spoor_fail_more(
			error,
			"probes an address in the kernel; give -k the name of its function.");
	else
		spoor_fail_more(error, "probes a kernel function; record that with -k %.*s",
				(int)strcspn(target, "+"), target);
}

static void explain(char kind, const char *target, struct spoor_error *error)
{
	const char *event = strchr(target, '.');

	switch (kind) {
	case 'p':
	case 'r':
	case 'f':
		explain_probe(target, error);
		break;
	case 'e':
	case 't':
		spoor_fail_more(error, "is attached to another event; record that with -e %s",
				event ? event + 1 : target);
		break;
	case 's':
		spoor_fail_more(error,
				"is a synthetic event; record the events whose triggers make it.");
		break;
	case 'u':
		spoor_fail_more(
			error,
			"is a user event; record it with ftrace or perf, or have the program make marks.");
		break;
	default:
		spoor_fail_more(error, "can be recorded with ftrace or perf.");
	}
}

void explain_dynamic_event(int tracefs, const char *name, struct spoor_error *error)
{
	char *text = tracefs_read(tracefs, "dynamic_events") ?: xstrdup(""), *rest = text, *line;
	const char *target = NULL;
	char kind = '\0';

	while (!kind && (line = strtok_r(rest, "\n", &rest))) {
		const char *definition = strsep(&line, " \t");

		if (defines(definition, name)) {
			kind = *definition;
			target = strsep(&line, " \t");
		}
	}
	spoor_fail_more(error, ", which spoor does not record\n%s ", name);
	explain(kind, target ?: "", error);
	free(text);
}
