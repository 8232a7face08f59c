// SPDX-License-Identifier: GPL-2.0
#include <fnmatch.h>
#include <stdlib.h>

#include "tools/common/format.h"
#include "tools/print/rules.h"
#include "tools/select/pattern.h"

struct rule {
	const struct spoor_pattern *pattern;
	bool own_name; /* it matches a name in the trace, so "mmap" is the call and not the system */
	bool found;    /* it matches something that is declared */
	bool narrows;  /* it matches something that no earlier rule has taken away */
};

void rules_add(struct rules *rules, const char *patterns, bool calls)
{
	struct spoor_error error;

	if (!patterns[strspn(patterns, ", \t\n")])
		die_usage("print", "%s needs a name or a pattern", calls ? "--syscall" : "--event");
	if (spoor_selection_add(&rules->typed, calls ? SPOOR_PROBE_SYSCALL : SPOOR_PROBE_TRACEPOINT,
				patterns, &error))
		die_usage("print", "%s", error.text);
}

static bool matches(const struct rule *rule, const char *system, const char *name)
{
	const struct spoor_pattern *pattern = rule->pattern;
	const char *call = call_of(name);
	char full[512];

	if (call && !fnmatch(pattern->text, call, 0))
		return true;
	if (pattern->probe == SPOOR_PROBE_SYSCALL)
		return false;
	snprintf(full, sizeof(full), "%s:%s", system ?: "", name);
	if (!fnmatch(pattern->text, name, 0) || !fnmatch(pattern->text, full, 0))
		return true;
	if (rule->own_name)
		return false;
	/* Other tracers put their system into the event's name. */
	return call ? spoor_pattern_fit_call(pattern, call) :
		      spoor_pattern_fit(pattern, strchr(name, ':') ? name : full);
}

static bool is_taken_away_before(const struct rules *rules, const struct rule *rule,
				 const char *system, const char *name)
{
	for (const struct rule *earlier = rules->items; earlier < rule; earlier++)
		if (earlier->pattern->negated && matches(earlier, system, name))
			return true;
	return false;
}

static void match_declared(const struct rules *rules, struct rule *rule, const struct input *input,
			   struct suggestion *suggestion)
{
	for (size_t i = 0; i < input->nr_sources; i++) {
		struct declared **all = table_values(&input->sources[i].machine.declared, NULL);

		for (struct declared **each = all; *each && !rule->narrows; each++) {
			const char *system = (*each)->system, *name = table_key(*each);

			suggest(suggestion, call_of(name) ?: name);
			if (!matches(rule, system, name))
				continue;
			rule->found = true;
			rule->narrows = !rule->pattern->negated &&
					!is_taken_away_before(rules, rule, system, name);
		}
		free(all);
	}
}

static void add_rule(struct rules *rules, const struct spoor_pattern *pattern,
		     const struct input *input)
{
	struct rule *rule = APPEND(rules->items, rules->count);
	struct suggestion suggestion = { pattern->text };

	*rule = (struct rule){ pattern, .own_name = true };
	match_declared(rules, rule, input, &suggestion);
	if (!rule->found) {
		rule->own_name = false;
		match_declared(rules, rule, input, &suggestion);
	}
	rules->narrowed |= rule->narrows;
	if (rule->found || pattern->negated || !input->nr_cursors)
		return;
	if (suggestion.best)
		die("no event like '%s' was recorded; did you mean '%s'?", pattern->text,
		    suggestion.best);
	die("no event like '%s' was recorded; 'spoor report' lists those that were", pattern->text);
}

void rules_resolve(struct rules *rules, const struct input *input)
{
	for (size_t i = 0; i < rules->typed.nr_patterns; i++)
		if (!rules->typed.patterns[i].implied)
			add_rule(rules, &rules->typed.patterns[i], input);
}

/* A rule that narrows the choice yields to any '!', wherever that stands. The rest go in order. */
bool rules_take(const struct rules *rules, const char *system, const char *name, bool by_default)
{
	bool named = by_default && !rules->narrowed, taken_away = false;

	for (const struct rule *rule = rules->items; rule != rules->items + rules->count; rule++) {
		if (!matches(rule, system, name))
			continue;
		named |= !rule->pattern->negated;
		if (!rule->narrows)
			taken_away = rule->pattern->negated;
	}
	return named && !taken_away;
}
