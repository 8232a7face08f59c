// SPDX-License-Identifier: GPL-2.0
/* What somebody may have meant by a name that matches no event. */
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "tools/common/text.h"
#include "tools/select/misspelt.h"

static const char *event_of(const char *name)
{
	const char *colon = strchr(name, ':');

	return colon ? colon + 1 : name;
}

/* The name of a probe's source whose event is most like @word. */
static const char *nearest(const struct spoor_catalog *catalog, enum spoor_probe_id probe,
			   const char *word, size_t *distance)
{
	struct suggestion suggestion = { word };
	const char *name, *best = NULL;

	for (size_t i = 0; (name = spoor_catalog_name(catalog, probe, i)); i++)
		if (suggest(&suggestion, event_of(name)))
			best = name;
	*distance = best ? suggestion.distance : SIZE_MAX;
	return best;
}

/* The first event of a system, or of any, that has @word in its name. */
static const char *containing(const struct spoor_catalog *catalog, enum spoor_probe_id probe,
			      const char *system, size_t length, const char *word)
{
	const char *name;

	for (size_t i = 0; strlen(word) > 3 && (name = spoor_catalog_name(catalog, probe, i)); i++)
		if (!strncmp(name, system, length) && strstr(event_of(name), word) &&
		    !starts_with(name, "syscalls:"))
			return name;
	return NULL;
}

/* Short names are all alike: "xfs" is no slip for "nfs", but a module that is not loaded. */
static bool suggest_system(const struct spoor_catalog *catalog, const char *word,
			   struct spoor_error *error)
{
	struct suggestion suggestion = { word };
	const char *name, *best = NULL;

	for (size_t i = 0; (name = spoor_catalog_name(catalog, SPOOR_PROBE_TRACEPOINT, i)); i++) {
		char system[SPOOR_NAME_SIZE];

		snprintf(system, sizeof(system), "%.*s", (int)strcspn(name, ":"), name);
		if (!strcmp(system, word))
			return false;
		if (strlen(system) > 4 && suggest(&suggestion, system))
			best = name;
	}
	if (best)
		spoor_fail_more(error, "; did you mean '%.*s:*'?", (int)strcspn(best, ":"), best);
	return best;
}

static bool matches_a_call(const struct spoor_catalog *catalog, const char *pattern)
{
	const char *name;

	for (size_t i = 0; (name = spoor_catalog_name(catalog, SPOOR_PROBE_SYSCALL, i)); i++)
		if (!fnmatch(pattern, name, 0))
			return true;
	return false;
}

/* A wildcard may have a misspelt system, or belong with the other option. */
bool spoor_suggest_for_wildcard(const struct spoor_catalog *catalog, const char *pattern,
				struct spoor_error *error)
{
	char *system;
	bool found;

	if (matches_a_call(catalog, pattern))
		return spoor_fail_more(error, "; did you mean -s '%s'?", pattern);
	system = xstrndup(pattern, strcspn(pattern, ":/"));
	found = suggest_system(catalog, system, error);
	free(system);
	return found;
}

static const char *call_of(const char *word)
{
	static const char *const prefixes[] = { "syscall_entry_", "syscall_exit_", "sys_enter_",
						"sys_exit_",	  "sys_",	   "SYS_" };

	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++)
		if (starts_with(word, prefixes[i]))
			return word + strlen(prefixes[i]);
	return word;
}

int spoor_no_such_event(const struct spoor_catalog *catalog, enum spoor_probe_id probe,
			const char *pattern, struct spoor_error *error)
{
	const char *word = event_of(pattern), *tracepoint, *call;
	bool for_calls = probe != SPOOR_PROBE_TRACEPOINT;
	size_t to_tracepoint, to_call;

	if (for_calls && !spoor_catalog_name(catalog, SPOOR_PROBE_SYSCALL, 0))
		return spoor_fail(error,
				  "spoor has no system calls on this kernel or its architecture");
	spoor_fail(error, "no %s matches '%s'", for_calls ? "system call" : "event", pattern);
	tracepoint = nearest(catalog, SPOOR_PROBE_TRACEPOINT, word, &to_tracepoint);
	call = nearest(catalog, SPOOR_PROBE_SYSCALL, call_of(word), &to_call);

	if (call && (to_call < to_tracepoint || (to_call == to_tracepoint && for_calls)))
		return spoor_fail_more(error, "; did you mean '%s%s'?", for_calls ? "" : "-s ",
				       call);
	if (tracepoint)
		return spoor_fail_more(error, "; did you mean '%s%s'?", for_calls ? "-e " : "",
				       tracepoint);
	if (!for_calls && spoor_suggest_for_wildcard(catalog, pattern, error))
		return -1;
	call = containing(catalog, probe, pattern, for_calls ? 0 : word - pattern, word);
	if (call)
		return spoor_fail_more(error, "; did you mean '%s'?", call);
	return spoor_fail_more(error, "; 'spoor list' shows what there is");
}
