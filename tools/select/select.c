// SPDX-License-Identifier: GPL-2.0
/*
 * From patterns to sources. Each source is put to all the patterns in their order, which gives a
 * verdict: whether it is wanted, and with what filter.
 */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tools/catalog/function_set.h"
#include "tools/catalog/probes.h"
#include "tools/select/misspelt.h"
#include "tools/select/select.h"

#define EXAMPLES 3

/* @filter is the verdict's own. @by is the pattern that gave it, or its first part. */
struct verdict {
	enum spoor_fit fit;
	const struct spoor_pattern *by;
	char *filter;
};

/* Sources that a wildcard matched, but that cannot be recorded. */
struct left_out {
	unsigned int count;
	char examples[EXAMPLES * (SPOOR_NAME_SIZE + 2)];
};

/*
 * How one option's filter has fared. @why is the error for one that it does not fit, and @warning
 * tells of the first test that was found to give only one answer.
 */
struct filter_tally {
	unsigned int fits;
	struct left_out unfit;
	char *why;
	char *warning;
};

/**
 * struct pattern_state - what one resolution has learnt about a pattern
 * @syscall: the system call that it names as tracefs does, as in sys_enter_newstat; or NULL
 * @dynamic: an event made through tracefs that it matched, or NULL
 */
struct pattern_state {
	const char *syscall;
	const char *dynamic;
};

/* @states has an element for each pattern, and @tallies one for each option. */
struct resolver {
	struct spoor_selection *selection;
	struct spoor_catalog *catalog;
	unsigned int flags;
	struct spoor_error *error;
	struct spoor_choice *choices;
	size_t nr_choices;
	struct filter_tally *tallies;
	struct pattern_state *states;
	struct left_out refused;
	int refusal;
};

static const char *syscall_named_by(const struct spoor_catalog *catalog,
				    const struct spoor_pattern *pattern)
{
	char name[2 * SPOOR_NAME_SIZE];

	if (pattern->probe != SPOOR_PROBE_TRACEPOINT || !spoor_pattern_means_syscalls(pattern))
		return NULL;
	snprintf(name, sizeof(name), "syscalls:%s", pattern->name);
	return spoor_catalog_syscall_of(catalog, name);
}

static enum spoor_fit fit_of(const struct spoor_pattern *pattern, const struct pattern_state *state,
			     enum spoor_probe_id probe, const char *name)
{
	probe = probe_ops(probe)->selected_as;
	if (pattern->probe == probe)
		return spoor_pattern_fit(pattern, name);
	if (probe != SPOOR_PROBE_SYSCALL || pattern->probe != SPOOR_PROBE_TRACEPOINT)
		return SPOOR_FIT_NONE;
	/* With -e, a call goes by either of tracefs's names for it. */
	if (state->syscall)
		return strcmp(state->syscall, name) ? SPOOR_FIT_NONE : SPOOR_FIT_EXACT;
	return spoor_pattern_fit_call(pattern, name);
}

static void apply_pattern(struct verdict *verdict, const struct spoor_pattern *pattern,
			  enum spoor_fit fit)
{
	char *old = verdict->filter;

	if (pattern->negated) {
		*verdict = (struct verdict){};
	} else if (fit < verdict->fit ||
		   (fit == verdict->fit && pattern->option == verdict->by->option)) {
		return;
	} else if (fit == verdict->fit && old && pattern->filter) {
		if (!strcmp(old, pattern->filter))
			return;
		verdict->filter = xasprintf("(%s) || (%s)", old, pattern->filter);
		verdict->by = pattern;
	} else {
		*verdict = (struct verdict){ fit, pattern };
		verdict->filter = pattern->filter ? xstrdup(pattern->filter) : NULL;
	}
	free(old);
}

/* Tracefs lists these among the tracepoints, and the module knows nothing of them. */
static bool is_dynamic(struct spoor_catalog *catalog, enum spoor_probe_id probe, const char *name)
{
	return probe_ops(probe)->follows_modules && !spoor_catalog_find(catalog, probe, name) &&
	       errno == ENOENT;
}

static struct verdict match_patterns(struct resolver *resolver, enum spoor_probe_id probe,
				     const char *name)
{
	struct verdict verdict = {};

	for (size_t i = 0; i < resolver->selection->nr_patterns; i++) {
		struct spoor_pattern *pattern = &resolver->selection->patterns[i];
		enum spoor_fit fit = fit_of(pattern, &resolver->states[i], probe, name);

		if (!fit)
			continue;
		if (!pattern->matched && !pattern->negated &&
		    is_dynamic(resolver->catalog, probe, name))
			resolver->states[i].dynamic = name;
		else
			pattern->matched = true;
		apply_pattern(&verdict, pattern, fit);
	}
	return verdict;
}

static void leave_out(struct left_out *list, const char *name)
{
	size_t used = strlen(list->examples);

	if (list->count <= EXAMPLES)
		snprintf(list->examples + used, sizeof(list->examples) - used, "%s%s",
			 used ? ", " : "", list->count < EXAMPLES ? name : "...");
	list->count++;
}

static const char *why_refused(int code)
{
	if (code == EMSGSIZE)
		return "a record over 8 KiB would make the kernel warn, and kernel.panic_on_warn or kernel.warn_limit is set";
	if (code == EOPNOTSUPP)
		return "not compiled in, and the bridge is lacking or cannot serve";
	return strerror(code);
}

static int explain_refusal(const struct resolver *resolver, enum spoor_probe_id probe,
			   const char *name, int code)
{
	struct spoor_error *error = resolver->error;

	if (spoor_catalog_explain_refusal(resolver->catalog, probe, name, code, error))
		return -1;
	return spoor_fail(error, "'%s' cannot be recorded on this kernel: %s; try 'spoor status'",
			  name, why_refused(code));
}

static int handle_refusal(struct resolver *resolver, enum spoor_probe_id probe, const char *name,
			  const struct verdict *verdict, int code)
{
	if (verdict->fit == SPOOR_FIT_EXACT && !resolver->flags)
		return explain_refusal(resolver, probe, name, code);
	if (code != ENOENT) {
		leave_out(&resolver->refused, name);
		resolver->refusal = code;
	}
	return 0;
}

static int handle_unfit_filter(struct resolver *resolver, const struct spoor_source *source,
			       const struct verdict *verdict)
{
	struct filter_tally *tally = &resolver->tallies[verdict->by->option];
	/* A 32-bit call comes with its native namesake, and need not have the same fields. */
	bool named = probe_ops(source->probe)->selected_as == source->probe;

	if (verdict->fit == SPOOR_FIT_EXACT && named && !(resolver->flags & SPOOR_SELECT_AGAIN))
		return -1;
	/* Of many events, the one with a field that is nearly right has the most helpful error. */
	if (!tally->why || (!strstr(tally->why, SPOOR_FILTER_HINT) &&
			    strstr(resolver->error->text, SPOOR_FILTER_HINT))) {
		free(tally->why);
		tally->why = xstrdup(resolver->error->text);
	}
	if (named)
		leave_out(&tally->unfit, source->name);
	return 0;
}

static int make_filter(struct resolver *resolver, struct spoor_choice *choice,
		       const struct verdict *verdict)
{
	const struct spoor_event *contexts = spoor_catalog_contexts(resolver->catalog);
	const struct spoor_info *info = spoor_catalog_info(resolver->catalog);
	struct filter_tally *tally = &resolver->tallies[verdict->by->option];
	struct spoor_error *error = resolver->error;
	int ret;

	if (spoor_filter_compile(&choice->filter, verdict->filter, choice->source, contexts, info,
				 error))
		return -1;
	ret = spoor_filter_analyse(&choice->filter, choice->source, contexts, info, error);
	if (ret < 0) {
		spoor_filter_free(&choice->filter);
		return -1;
	}
	if (ret && !tally->warning)
		tally->warning = xstrdup(error->text);
	return 0;
}

static int choose(struct resolver *resolver, enum spoor_probe_id probe, const char *name,
		  const struct verdict *verdict)
{
	struct spoor_catalog *catalog = resolver->catalog;
	bool timed = probe_ops(probe)->times_calls && verdict->filter &&
		     spoor_filter_tests(verdict->filter, "duration");
	struct spoor_choice choice = { .by_wildcard = verdict->fit == SPOOR_FIT_WILD };

	if (timed && !(spoor_catalog_info(catalog)->features & SPOOR_FEATURE_DURATIONS))
		return spoor_fail(
			resolver->error,
			"the module that is loaded cannot time calls; load the one that came with this spoor");
	choice.source = spoor_catalog_find(catalog, probe, name);
	if (timed && choice.source && choice.source->nr_parts > 1)
		choice.source = spoor_catalog_find_timed(catalog, probe, name);
	if (!choice.source)
		return handle_refusal(resolver, probe, name, verdict, errno);
	if (verdict->filter && make_filter(resolver, &choice, verdict))
		return handle_unfit_filter(resolver, choice.source, verdict);
	resolver->tallies[verdict->by->option].fits++;
	*APPEND(resolver->choices, resolver->nr_choices) = choice;
	return 0;
}

static int consider(struct resolver *resolver, enum spoor_probe_id probe, const char *name)
{
	struct verdict verdict = match_patterns(resolver, probe, name);
	int ret = verdict.fit ? choose(resolver, probe, name, &verdict) : 0;

	free(verdict.filter);
	return ret;
}

static int consider_functions(struct resolver *resolver, enum spoor_probe_id probe)
{
	const struct spoor_selection *selection = resolver->selection;
	struct table seen = {};
	int ret = 0;

	for (size_t i = 0; i < selection->nr_patterns; i++) {
		const struct spoor_pattern *pattern = &selection->patterns[i];

		for (size_t j = 0; pattern->probe == probe && !ret && j < pattern->nr_functions;
		     j++) {
			const char *name = pattern->functions[j];
			size_t before = seen.count;

			table_intern(&seen, name, strlen(name));
			if (seen.count != before)
				ret = consider(resolver, probe, name);
		}
	}
	table_clear(&seen, NULL);
	return ret;
}

static int consider_listed(struct resolver *resolver, enum spoor_probe_id probe)
{
	const char *name;

	for (size_t i = 0; (name = spoor_catalog_name(resolver->catalog, probe, i)); i++)
		if (!starts_with(name, "syscalls:") && consider(resolver, probe, name))
			return -1;
	return 0;
}

static int consider_all(struct resolver *resolver)
{
	static const enum spoor_probe_id in_order_of_ids[] = {
		SPOOR_PROBE_KPROBE,  SPOOR_PROBE_UPROBE,	 SPOOR_PROBE_TRACEPOINT,
		SPOOR_PROBE_SYSCALL, SPOOR_PROBE_COMPAT_SYSCALL,
	};

	for (size_t i = 0; i < ARRAY_SIZE(in_order_of_ids); i++) {
		enum spoor_probe_id probe = in_order_of_ids[i];

		if (probe_ops(probe)->list ? consider_listed(resolver, probe) :
					     consider_functions(resolver, probe))
			return -1;
	}
	return 0;
}

static int check_patterns(struct resolver *resolver)
{
	const struct spoor_selection *selection = resolver->selection;
	struct spoor_error *error = resolver->error;

	for (size_t i = 0; !resolver->flags && i < selection->nr_patterns; i++) {
		const struct spoor_pattern *pattern = &selection->patterns[i];

		if (pattern->matched || resolver->states[i].dynamic)
			continue;
		if (probe_ops(pattern->probe)->match)
			return spoor_fail(error, "'!%s' takes away none of the functions before it",
					  pattern->text);
		if (!pattern->wild || !probe_ops(pattern->probe)->follows_modules ||
		    spoor_pattern_means_syscalls(pattern))
			return spoor_no_such_event(resolver->catalog, pattern->probe, pattern->text,
						   error);
		spoor_fail(error, "no event matches '%s'", pattern->text);
		if (spoor_suggest_for_wildcard(resolver->catalog, pattern->text, error))
			return -1;
		if (!pattern->negated)
			message("%s yet; those of a module loaded later will", error->text);
	}
	return 0;
}

/* Whether a module that is loaded later has a chance to give the selection its first event. */
static bool awaits_module(const struct resolver *resolver)
{
	const struct spoor_selection *selection = resolver->selection;

	for (size_t i = 0; i < selection->nr_patterns; i++) {
		const struct spoor_pattern *pattern = &selection->patterns[i];

		if (probe_ops(pattern->probe)->follows_modules && pattern->wild &&
		    !pattern->negated && (pattern->matched || !resolver->states[i].dynamic))
			return true;
	}
	return false;
}

static int check_dynamic_events(struct resolver *resolver)
{
	const struct spoor_selection *selection = resolver->selection;
	struct spoor_error *error = resolver->error;

	if (resolver->flags & SPOOR_SELECT_AGAIN)
		return 0;
	for (size_t i = 0; i < selection->nr_patterns; i++) {
		if (selection->patterns[i].matched || !resolver->states[i].dynamic)
			continue;
		spoor_fail(error, "'%s' matches no tracepoint, only an event made through tracefs",
			   selection->patterns[i].text);
		spoor_catalog_explain_dynamic(resolver->catalog, resolver->states[i].dynamic,
					      error);
		if (!resolver->nr_choices && !awaits_module(resolver))
			return -1;
		message("%s", error->text);
	}
	return 0;
}

/* Every pattern has matched something, and yet nothing is left. */
static int check_not_empty(struct resolver *resolver)
{
	if (resolver->flags || resolver->nr_choices || !resolver->selection->nr_patterns ||
	    spoor_selection_unmatched(resolver->selection))
		return 0;
	spoor_fail(resolver->error, "the patterns leave no event to record");
	if (!awaits_module(resolver))
		return spoor_fail_more(resolver->error,
				       "; a pattern with '!' takes away from those before it");
	message("%s, unless a module loaded later brings some", resolver->error->text);
	return 0;
}

static int check_filters(struct resolver *resolver)
{
	for (unsigned int option = 0; option <= resolver->selection->nr_options; option++) {
		const struct filter_tally *tally = &resolver->tallies[option];

		if (tally->warning && !(resolver->flags & SPOOR_SELECT_AGAIN))
			message("%s", tally->warning);
		if (!tally->why)
			continue;
		if (!tally->fits && !(resolver->flags & SPOOR_SELECT_AGAIN))
			return spoor_fail(resolver->error, "%s", tally->why);
		if (tally->unfit.count)
			message("the filter does not fit %u of the events that it is for, which are left out: %s\n(%.*s)",
				tally->unfit.count, tally->unfit.examples,
				(int)strcspn(tally->why, "\n"), tally->why);
	}
	return 0;
}

int spoor_selection_bind(struct spoor_selection *selection, struct spoor_catalog *catalog,
			 struct spoor_error *error)
{
	for (size_t i = 0; i < selection->nr_patterns; i++) {
		struct spoor_pattern *pattern = &selection->patterns[i];
		const struct probe_ops *ops = probe_ops(pattern->probe);
		struct function_matches matches = {};

		if (!ops->match || pattern->negated || pattern->functions)
			continue;
		if (ops->match(spoor_catalog_functions(catalog), pattern->text, &matches, error)) {
			free(matches.names);
			return -1;
		}
		pattern->functions = matches.names;
		pattern->nr_functions = matches.count;
		pattern->wild = matches.is_wild;
	}
	return 0;
}

int spoor_selection_resolve(struct spoor_selection *selection, struct spoor_catalog *catalog,
			    unsigned int flags, struct spoor_choice **choices,
			    struct spoor_error *error)
{
	struct resolver resolver = { selection, catalog, flags, error };
	int ret;

	resolver.tallies = xcalloc(selection->nr_options + 1, sizeof(*resolver.tallies));
	resolver.states = xcalloc(selection->nr_patterns, sizeof(*resolver.states));
	for (size_t i = 0; i < selection->nr_patterns; i++)
		resolver.states[i].syscall = syscall_named_by(catalog, &selection->patterns[i]);
	ret = spoor_selection_bind(selection, catalog, error) || consider_all(&resolver) ||
	      check_patterns(&resolver) || check_dynamic_events(&resolver) ||
	      check_filters(&resolver) || check_not_empty(&resolver);
	for (unsigned int option = 0; option <= selection->nr_options; option++) {
		free(resolver.tallies[option].why);
		free(resolver.tallies[option].warning);
	}
	free(resolver.tallies);
	free(resolver.states);
	if (ret) {
		spoor_choices_free(resolver.choices, resolver.nr_choices);
		*choices = NULL;
		return -1;
	}
	if (resolver.refused.count && !(flags & SPOOR_SELECT_AGAIN))
		message("%u events cannot be recorded on this kernel (%s), and are left out: %s",
			resolver.refused.count, why_refused(resolver.refusal),
			resolver.refused.examples);
	*choices = resolver.choices;
	return resolver.nr_choices;
}

void spoor_choices_free(struct spoor_choice *choices, int count)
{
	for (int i = 0; i < count; i++)
		spoor_filter_free(&choices[i].filter);
	free(choices);
}
