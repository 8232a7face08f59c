// SPDX-License-Identifier: GPL-2.0
/*
 * Joins what a channel records with its --snapshot-on triggers. A trigger is an
 * event of its own that records nothing. Its source is recorded too, with the
 * filter widened to let the trigger's events pass, so that the event that fired
 * is in the snapshot exactly once.
 */
#include <stdlib.h>
#include <string.h>

#include "tools/catalog/function_set.h"
#include "tools/record/request.h"
#include "tools/select/misspelt.h"

static void *pointer(uint64_t address)
{
	return (void *)(uintptr_t)address;
}

static void program_clear(struct spoor_program *program)
{
	free(pointer(program->tests));
	free(pointer(program->text));
	*program = (struct spoor_program){};
}

static uint16_t relocate_jump(uint16_t target, uint32_t by)
{
	return target == SPOOR_TEST_ACCEPT || target == SPOOR_TEST_REJECT ? target : target + by;
}

/* What @program's tests reject goes on to those of @more. */
static void program_append(struct spoor_program *program, const struct spoor_program *more)
{
	uint32_t first = program->nr_tests;
	struct spoor_test *tests;
	char *text;

	if (!more->nr_tests)
		return;
	tests = xreallocarray(pointer(program->tests), first + more->nr_tests, sizeof(*tests));
	text = xreallocarray(pointer(program->text), program->text_size + more->text_size + 1, 1);
	memcpy(tests + first, pointer(more->tests), more->nr_tests * sizeof(*tests));
	if (more->text_size)
		memcpy(text + program->text_size, pointer(more->text), more->text_size);

	for (struct spoor_test *test = tests; test < tests + first; test++) {
		if (test->if_true == SPOOR_TEST_REJECT)
			test->if_true = first;
		if (test->if_false == SPOOR_TEST_REJECT)
			test->if_false = first;
	}
	for (struct spoor_test *test = tests + first; test < tests + first + more->nr_tests;
	     test++) {
		test->if_true = relocate_jump(test->if_true, first);
		test->if_false = relocate_jump(test->if_false, first);
		if (test->op == SPOOR_OP_TEXT_EQ || test->op == SPOOR_OP_TEXT_GLOB)
			test->value += program->text_size;
	}
	program->tests = (uintptr_t)tests;
	program->text = (uintptr_t)text;
	program->nr_tests += more->nr_tests;
	program->text_size += more->text_size;
}

/**
 * request_source() - ask for a source's events
 * @requests: the channel's, which lack that source
 * @source: the source
 * @filter: which of its events; it is copied
 */
void request_source(struct event_requests *requests, const struct spoor_source *source,
		    const struct spoor_filter *filter)
{
	struct event_request *request = APPEND(requests->list, requests->count);

	request->source = source;
	request->filter.text = filter->text ? xstrdup(filter->text) : NULL;
	for (int part = 0; part < SPOOR_MAX_PARTS; part++)
		program_append(&request->filter.programs[part], &filter->programs[part]);
}

static bool are_twins(const struct spoor_source *a, const struct spoor_source *b)
{
	return a == b ||
	       (a->timed != b->timed && a->probe == b->probe && !strcmp(a->name, b->name));
}

static bool program_fits(const struct spoor_program *program, const struct spoor_event *event)
{
	const struct spoor_test *tests = pointer(program->tests);

	for (uint32_t i = 0; i < program->nr_tests; i++)
		if (tests[i].operand == SPOOR_OPERAND_FIELD && tests[i].index >= event->nr_fields)
			return false;
	return true;
}

static struct event_request *find_request(const struct event_requests *requests,
					  const struct spoor_source *source)
{
	for (size_t i = 0; i < requests->count; i++)
		if (are_twins(requests->list[i].source, source) && !requests->list[i].trigger)
			return &requests->list[i];
	return NULL;
}

/**
 * request_also() - ask for a source's events, which may have been asked for already
 * @requests: the channel's
 * @source: the source
 * @filter: these of its events are recorded, as well as those of an earlier request
 *
 * A source and its timed twin would record a call twice. So the plain one serves both, and lets
 * pass whatever it cannot judge.
 */
void request_also(struct event_requests *requests, const struct spoor_source *source,
		  const struct spoor_filter *filter)
{
	struct event_request *request = find_request(requests, source);
	char *text;

	if (!request) {
		request_source(requests, source, filter);
		return;
	}
	if (!source->timed)
		request->source = source;
	for (int part = 0; part < SPOOR_MAX_PARTS; part++) {
		struct spoor_program *program = &request->filter.programs[part];

		if (program->nr_tests && filter->programs[part].nr_tests)
			program_append(program, &filter->programs[part]);
		else
			program_clear(program);
		if (!program_fits(program, &request->source->parts[part]))
			program_clear(program);
	}
	text = request->filter.text;
	request->filter.text = text && filter->text ?
				       xasprintf("(%s) || (%s)", text, filter->text) :
				       NULL;
	free(text);
}

/* As request_also(), for events that a viewer needs and is not to show. */
void request_implied(struct event_requests *requests, const struct spoor_source *source,
		     const struct spoor_filter *filter)
{
	struct event_request *request = find_request(requests, source);

	if (request && !request->filter.text)
		return;
	if (request)
		request->wanted = xstrdup(request->filter.text);
	request_also(requests, source, filter);
	find_request(requests, source)->implied = true;
}

/* The kernel fires at the last part that has a filter, so an exit may need one that passes all. */
static void add_trigger(struct event_requests *requests, const struct trigger_options *trigger,
			const struct spoor_choice *choice, bool at_exit)
{
	static const struct spoor_test always = { .if_true = SPOOR_TEST_ACCEPT,
						  .if_false = SPOOR_TEST_ACCEPT };
	struct spoor_program pass = { .tests = (uintptr_t)&always, .nr_tests = 1 };
	struct event_request *request;

	request_also(requests, choice->source, &choice->filter);
	request_source(requests, choice->source, &choice->filter);
	request = &requests->list[requests->count - 1];
	request->trigger = trigger;
	if (at_exit && !request->filter.programs[1].nr_tests)
		program_append(&request->filter.programs[1], &pass);
}

/* A source that is alone in its probe. It is recorded, or it is for @trigger unless that is NULL. */
static int request_lone(struct event_requests *requests, struct spoor_catalog *catalog,
			const struct lone_source *wanted, const struct trigger_options *trigger,
			bool again, struct spoor_error *error)
{
	struct spoor_choice choice = { spoor_catalog_find(catalog, wanted->probe, wanted->name) };
	const struct spoor_event *contexts = spoor_catalog_contexts(catalog);
	const struct spoor_info *info = spoor_catalog_info(catalog);
	int ret;

	if (!choice.source)
		return spoor_fail(error, "the module does not describe %ss: %m", wanted->name);
	if (wanted->filter && spoor_filter_compile(&choice.filter, wanted->filter, choice.source,
						   contexts, info, error))
		return -1;
	ret = spoor_filter_analyse(&choice.filter, choice.source, contexts, info, error);
	if (ret > 0 && !again)
		message("%s", error->text);
	if (ret >= 0 && trigger)
		add_trigger(requests, trigger, &choice, false);
	else if (ret >= 0)
		request_source(requests, choice.source, &choice.filter);
	spoor_filter_free(&choice.filter);
	return ret < 0 ? -1 : 0;
}

/**
 * request_lone_source() - request_source() for marks, samples or waits
 * @requests: the channel's
 * @catalog: what there is
 * @wanted: the source
 * @again: it has been asked for before, and so needs no warning
 * @error: why not
 *
 * Return: 0 or -1.
 */
int request_lone_source(struct event_requests *requests, struct spoor_catalog *catalog,
			const struct lone_source *wanted, bool again, struct spoor_error *error)
{
	return request_lone(requests, catalog, wanted, NULL, again, error);
}

/* Tried in turn on the event's name. */
static const struct spelling {
	const char *prefix;
	enum spoor_probe_id probe;
	bool at_exit;
	bool if_probed; /* it is for a function that -k or -u has named */
} spellings[] = {
	{ "syscall_entry_", SPOOR_PROBE_SYSCALL },
	{ "syscall_exit_", SPOOR_PROBE_SYSCALL, true },
	{ "kprobe_entry_", SPOOR_PROBE_KPROBE },
	{ "kprobe_return_", SPOOR_PROBE_KPROBE, true },
	{ "uprobe_entry_", SPOOR_PROBE_UPROBE, false, true },
	{ "uprobe_return_", SPOOR_PROBE_UPROBE, true, true },
	{ "usdt_", SPOOR_PROBE_UPROBE, false, true },
	{ "", SPOOR_PROBE_UPROBE, false, true },
	{ "", SPOOR_PROBE_TRACEPOINT },
	{ "", SPOOR_PROBE_SYSCALL },
	{ "", SPOOR_PROBE_KPROBE, false, true },
};

/* Return: how many sources the trigger has under this spelling, or -1. */
static int try_spelling(struct event_requests *requests, const struct trigger_options *trigger,
			const struct spelling *spelling, struct spoor_catalog *catalog,
			unsigned int flags, struct spoor_error *error)
{
	size_t length = strlen(spelling->prefix);
	struct spoor_selection selection = {};
	struct spoor_choice *choices = NULL;
	int count = -1, err = 0;

	if (strncmp(trigger->event, spelling->prefix, length) ||
	    (spelling->if_probed && !function_set_find(spoor_catalog_functions(catalog),
						       spelling->probe, trigger->event + length)))
		return 0;
	if (!spoor_selection_add(&selection, spelling->probe, trigger->event + length, error) &&
	    !(trigger->filter && spoor_selection_filter(&selection, trigger->filter, error)))
		count = spoor_selection_resolve(&selection, catalog, flags, &choices, error);
	for (int i = 0; i < count; i++) {
		if (spelling->at_exit && choices[i].source->nr_parts == 1)
			err = spoor_fail(error, "--snapshot-on: %s has no return event",
					 choices[i].source->name);
		else
			add_trigger(requests, trigger, &choices[i], spelling->at_exit);
	}
	if (count >= 0)
		spoor_choices_free(choices, count);
	spoor_selection_free(&selection);
	return err ?: count;
}

/**
 * request_trigger() - ask for snapshots at an event, after every request_source()
 * @requests: the channel's
 * @trigger: the option
 * @catalog: what there is
 * @again: modules have come or gone, so the event need not be there
 * @error: why not
 *
 * Return: 0 or -1.
 */
int request_trigger(struct event_requests *requests, const struct trigger_options *trigger,
		    struct spoor_catalog *catalog, bool again, struct spoor_error *error)
{
	unsigned int flags = again ? SPOOR_SELECT_AGAIN : SPOOR_SELECT_OPTIONAL;
	const struct lone_source lone[] = {
		{ SPOOR_PROBE_MARK, "mark", trigger->filter },
		{ SPOOR_PROBE_SAMPLE, "sample", trigger->filter },
		{ SPOOR_PROBE_WAIT, "wait", trigger->filter },
	};

	for (size_t i = 0; i < ARRAY_SIZE(lone); i++)
		if (!strcmp(trigger->event, lone[i].name))
			return request_lone(requests, catalog, &lone[i], trigger, again, error);
	for (size_t i = 0; i < ARRAY_SIZE(spellings); i++) {
		int count = try_spelling(requests, trigger, &spellings[i], catalog, flags, error);

		if (count)
			return count < 0 ? -1 : 0;
	}
	return again ? 0 :
		       spoor_no_such_event(catalog, SPOOR_PROBE_TRACEPOINT, trigger->event, error);
}

/**
 * requests_check() - see that the filters which triggers have widened are still within the limits
 * @requests: the channel's, complete
 * @info: the module's limits
 * @error: why not
 *
 * Return: 0 or -1.
 */
int requests_check(const struct event_requests *requests, const struct spoor_info *info,
		   struct spoor_error *error)
{
	for (const struct event_request *request = requests->list;
	     request < requests->list + requests->count; request++) {
		for (int part = 0; part < SPOOR_MAX_PARTS; part++) {
			const struct spoor_program *program = &request->filter.programs[part];
			bool by_tests = program->nr_tests > info->max_filter_tests;

			if (by_tests || program->text_size > info->max_filter_text)
				return spoor_fail(
					error,
					"bad filter for %s: joined with those of --snapshot-on, it has %u %s, and may have %u at most; use ranges or patterns",
					request->source->name,
					by_tests ? program->nr_tests : program->text_size,
					by_tests ? "comparisons" : "bytes of strings",
					by_tests ? info->max_filter_tests : info->max_filter_text);
		}
	}
	return 0;
}

/**
 * requests_free() - release a list
 * @requests: the list
 */
void requests_free(struct event_requests *requests)
{
	for (size_t i = 0; i < requests->count; i++) {
		spoor_filter_free(&requests->list[i].filter);
		free(requests->list[i].wanted);
	}
	free(requests->list);
}
