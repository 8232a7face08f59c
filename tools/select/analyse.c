// SPDX-License-Identifier: GPL-2.0
/*
 * Finds the filters that can never match, and the tests that always give the same answer.
 *
 * A field is taken at a time. Each test gets the range of values that the field can have on the way
 * there, and since tests only lead forward, one pass settles them all. Tests of other fields may go
 * either way. So nothing is reported that is not certain, though not everything is found.
 */
#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "tools/select/filter.h"
#include "tools/trace/style.h"

#define SIGN_BIT (1ULL << 63)

/* Signed values have their sign bit flipped, to keep their order. Zeroed, a range is empty. */
struct range {
	bool any;
	uint64_t low;
	uint64_t high;
};

struct filter_analysis {
	const struct spoor_test *tests;
	unsigned int nr_tests;
	const char *text;
	const struct spoor_event *event;
	const struct spoor_event *contexts;
	const struct spoor_info *info;
};

static bool is_text_test(const struct spoor_test *test)
{
	return test->op == SPOOR_OP_TEXT_EQ || test->op == SPOOR_OP_TEXT_GLOB;
}

static const struct spoor_field *field_of(const struct filter_analysis *analysis,
					  const struct spoor_test *test)
{
	bool in_context = test->operand == SPOOR_OPERAND_CONTEXT;

	return &(in_context ? analysis->contexts : analysis->event)->fields[test->index];
}

static uint64_t bias_of(const struct spoor_field *field)
{
	return field->flags & SPOOR_FIELD_SIGNED ? SIGN_BIT : 0;
}

static bool is_task_name(const struct spoor_field *field)
{
	const char *comm = strstr(field->name, "comm");

	return !strcmp(field->name, "procname") || (comm && !strcmp(comm, "comm"));
}

/* An array need not have a NUL, but a task's name always has one, in whatever field it is kept. */
static size_t longest_text(const struct filter_analysis *analysis, const struct spoor_field *field)
{
	int procname = spoor_find_field(analysis->contexts, "procname");
	size_t size = field->flags & SPOOR_FIELD_DYNAMIC ? SIZE_MAX : field->count;

	if (procname >= 0 && is_task_name(field)) {
		size_t name_size = analysis->contexts->fields[procname].count;

		if (size == SIZE_MAX || size == name_size)
			return name_size - 1;
	}
	return size;
}

/* Each item of a pattern but a star takes one byte. They are read as the module reads them. */
static size_t shortest_match(const char *pattern)
{
	size_t length = 0;

	for (; *pattern; pattern++) {
		const char *set = pattern + 1 + (pattern[1] == '!');

		length += *pattern != '*';
		if (*pattern == '[' && *set && strchr(set + 1, ']'))
			pattern = strchr(set + 1, ']');
		else if (*pattern == '\\' && pattern[1])
			pattern++;
	}
	return length;
}

static bool text_fits(const struct filter_analysis *analysis, const struct spoor_test *test)
{
	const char *text = analysis->text + test->value;
	size_t length = test->op == SPOOR_OP_TEXT_GLOB ? shortest_match(text) : strlen(text);

	return length <= longest_text(analysis, field_of(analysis, test));
}

/* A string stands for a number of its own: the offset at which it first comes in the filter. */
static uint64_t number_of_text(const struct filter_analysis *analysis,
			       const struct spoor_test *test)
{
	const char *first = analysis->text;

	while (strcmp(first, analysis->text + test->value))
		first += strlen(first) + 1;
	return first - analysis->text;
}

static struct range whole_range(const struct filter_analysis *analysis,
				const struct spoor_test *test)
{
	const struct spoor_field *field = field_of(analysis, test);
	uint64_t mask = is_text_test(test) ? UINT64_MAX : spoor_field_mask(field);
	uint64_t bias = is_text_test(test) ? 0 : bias_of(field);

	if (test->operand == SPOOR_OPERAND_CONTEXT && !strcmp(field->name, "cpu"))
		return (struct range){ true, bias, bias + analysis->info->nr_cpus - 1 };
	if (bias)
		return (struct range){ true, bias - mask / 2 - 1, bias + mask / 2 };
	return (struct range){ true, 0, mask };
}

static struct range within(struct range range, uint64_t low, uint64_t high)
{
	range.low = MAX(range.low, low);
	range.high = MIN(range.high, high);
	range.any &= range.low <= range.high;
	return range;
}

static struct range below(struct range range, uint64_t value)
{
	return value ? within(range, 0, value - 1) : (struct range){};
}

static struct range above(struct range range, uint64_t value)
{
	return value < UINT64_MAX ? within(range, value + 1, UINT64_MAX) : (struct range){};
}

static struct range joined(struct range a, struct range b)
{
	if (!a.any || !b.any)
		return a.any ? a : b;
	return (struct range){ true, MIN(a.low, b.low), MAX(a.high, b.high) };
}

/* Return: the part of @range for which the test can have this @outcome. */
static struct range narrowed(const struct filter_analysis *analysis, const struct spoor_test *test,
			     struct range range, bool outcome)
{
	uint64_t value = test->value ^ bias_of(field_of(analysis, test));

	if (is_text_test(test) && !text_fits(analysis, test))
		return outcome ? (struct range){} : range;
	if (test->op == SPOOR_OP_TEXT_EQ)
		value = number_of_text(analysis, test);

	switch (test->op) {
	case SPOOR_OP_EQ:
	case SPOOR_OP_TEXT_EQ:
		return outcome ? within(range, value, value) :
				 joined(below(range, value), above(range, value));
	case SPOOR_OP_LT:
		return outcome ? below(range, value) : within(range, value, UINT64_MAX);
	case SPOOR_OP_LE:
		return outcome ? within(range, 0, value) : above(range, value);
	default:
		return range;
	}
}

static bool can_be(const struct filter_analysis *analysis, const struct spoor_test *test,
		   bool outcome)
{
	return narrowed(analysis, test, whole_range(analysis, test), outcome).any;
}

/* Return: whether some value of the field that @subject tests can lead to acceptance. */
static bool can_accept(const struct filter_analysis *analysis, const struct spoor_test *subject)
{
	struct range *ranges = xcalloc(analysis->nr_tests, sizeof(*ranges));
	bool accepts = false;

	ranges[0] = whole_range(analysis, subject);
	for (unsigned int i = 0; i < analysis->nr_tests && !accepts; i++) {
		const struct spoor_test *test = &analysis->tests[i];

		for (int outcome = false; outcome <= true; outcome++) {
			uint16_t next = outcome ? test->if_true : test->if_false;
			struct range range = ranges[i];

			if (field_of(analysis, test) == field_of(analysis, subject))
				range = narrowed(analysis, test, range, outcome);
			else
				range.any &= can_be(analysis, test, outcome);
			if (next < SPOOR_TEST_REJECT)
				ranges[next] = joined(ranges[next], range);
			accepts |= next == SPOOR_TEST_ACCEPT && range.any;
		}
	}
	free(ranges);
	return accepts;
}

static bool is_first_of_its_field(const struct filter_analysis *analysis,
				  const struct spoor_test *test)
{
	const struct spoor_test *first = analysis->tests;

	while (field_of(analysis, first) != field_of(analysis, test))
		first++;
	return first == test;
}

/* Return: a test of a field for which the filter accepts no value, or NULL. */
static const struct spoor_test *find_contradiction(const struct filter_analysis *analysis)
{
	for (unsigned int i = 0; i < analysis->nr_tests; i++) {
		const struct spoor_test *test = &analysis->tests[i];

		if (is_first_of_its_field(analysis, test) && !can_accept(analysis, test))
			return test;
	}
	return NULL;
}

/* Return: a test that has only one outcome, or NULL. */
static const struct spoor_test *find_constant(const struct filter_analysis *analysis)
{
	for (unsigned int i = 0; i < analysis->nr_tests; i++) {
		const struct spoor_test *test = &analysis->tests[i];

		if (!can_be(analysis, test, true) || !can_be(analysis, test, false))
			return test;
	}
	return NULL;
}

/* Whether these bytes mean themselves between quotes, in a pattern too. */
static bool is_plain(const char *text, size_t length)
{
	for (; length--; text++)
		if (!isascii(*text) || !isprint(*text) || strchr("\"\\*?[", *text))
			return false;
	return true;
}

static void explain_text(const struct filter_analysis *analysis, const struct spoor_test *test,
			 struct spoor_error *error)
{
	const struct spoor_field *field = field_of(analysis, test);
	const char *text = analysis->text + test->value;
	size_t longest = longest_text(analysis, field);

	spoor_fail_more(error, "the kernel keeps %zu bytes of '%s', too few for \"%s\"; ", longest,
			field->name, text);
	if (is_plain(text, longest))
		spoor_fail_more(error, "write \"%.*s\"", (int)longest, text);
	else
		spoor_fail_more(error, "match only its first %zu", longest);
}

static void explain_constant(const struct filter_analysis *analysis, const struct spoor_test *test,
			     struct spoor_error *error)
{
	const struct spoor_field *field = field_of(analysis, test);
	struct range range = whole_range(analysis, test);

	if (is_text_test(test))
		explain_text(analysis, test, error);
	else if (bias_of(field))
		spoor_fail_more(error, "'%s' is always from %" PRId64 " to %" PRId64, field->name,
				(int64_t)(range.low ^ SIGN_BIT), (int64_t)(range.high ^ SIGN_BIT));
	else if (range.high == spoor_field_mask(field) && !test->value)
		spoor_fail_more(
			error,
			"the kernel declares '%s' unsigned, so it is never below 0; to test for -1, use == or !=",
			field->name);
	else
		spoor_fail_more(error, "'%s' is always from 0 to %" PRIu64, field->name,
				range.high);
}

/* Return: whether the filter tests a context field that has the name of one of the function's arguments. */
static bool hides_argument(const struct filter_analysis *analysis,
			   const struct spoor_source *source, struct spoor_error *error)
{
	for (unsigned int i = 0; source->probe == SPOOR_PROBE_KPROBE && i < analysis->nr_tests;
	     i++) {
		const char *name = field_of(analysis, &analysis->tests[i])->name;

		if (analysis->tests[i].operand == SPOOR_OPERAND_CONTEXT &&
		    spoor_find_field(source->parts, name) >= 0)
			return spoor_fail(
				error,
				"in the filter for %s, '%s' is the context field; its argument of that name is args.%s",
				source->name, name, name);
	}
	return false;
}

int spoor_filter_analyse(const struct spoor_filter *filter, const struct spoor_source *source,
			 const struct spoor_event *contexts, const struct spoor_info *info,
			 struct spoor_error *error)
{
	int ret = 0;

	for (unsigned int part = 0; part < source->nr_parts && ret >= 0; part++) {
		const struct spoor_program *program = &filter->programs[part];
		const struct filter_analysis analysis = {
			.tests = (void *)(uintptr_t)program->tests,
			.nr_tests = program->nr_tests,
			.text = (void *)(uintptr_t)program->text,
			.event = &source->parts[part],
			.contexts = contexts,
			.info = info,
		};
		const struct spoor_test *contradiction = find_contradiction(&analysis);
		const struct spoor_test *constant = find_constant(&analysis);

		if (contradiction) {
			ret = spoor_fail(error,
					 "bad filter for %s: it can never match: ", source->name);
		} else if (constant) {
			spoor_fail(error,
				   "a test in the filter for %s always gives the same answer: ",
				   source->name);
			ret = 1;
		} else if (hides_argument(&analysis, source, error)) {
			ret = 1;
		}
		if (constant)
			explain_constant(&analysis, constant, error);
		else if (contradiction)
			spoor_fail_more(error,
					"no value of '%s' passes all its tests; was || meant?",
					field_of(&analysis, contradiction)->name);
	}
	return ret;
}
