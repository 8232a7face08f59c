// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "abi/spoor_ioctl.h"
#include "tools/common/point.h"
#include "tools/common/text.h"
#include "tools/model/value.h"
#include "tools/print/binding.h"
#include "tools/print/condition.h"

static void list_tests(struct condition *condition, const struct expr *expr)
{
	if (expr->kind == EXPR_TEST) {
		condition->tests = xgrow(condition->tests, condition->nr_tests, sizeof(void *));
		condition->tests[condition->nr_tests++] = expr;
	}
	for (const struct expr *member = expr->first; member; member = member->next)
		list_tests(condition, member);
}

void condition_add(struct condition *condition, const char *text)
{
	struct spoor_error error;

	expr_free(condition->expr);
	spoor_filter_append(&condition->text, text);
	condition->expr = spoor_filter_check(text, &error) ? NULL :
							     expr_parse(condition->text, &error);
	if (!condition->expr)
		die_usage("print", "%s", error.text);
	free(condition->tests);
	condition->tests = NULL;
	condition->nr_tests = 0;
	list_tests(condition, condition->expr);
}

/* Sets *@fault to what is wrong with the test for some event that has its field. */
static bool suits_some_event(const struct expr *test, struct trace *trace, const char **fault,
			     struct suggestion *suggestion)
{
	for (size_t i = 0; i < trace->schema.nr_classes; i++) {
		struct kind *kind = kind_new(trace, trace->schema.classes[i]);
		struct binding binding = bind_test(test, kind, fault);
		const struct field *field;

		/* The names belong to the schema, but for labels. */
		for_each_field(field, &kind->payload)
			if (!field->label)
				suggest(suggestion, field->name);
		kind_free(kind);
		if (binding.source)
			return true;
	}
	return false;
}

void condition_check(const struct condition *condition, const struct input *input)
{
	for (size_t i = 0; i < condition->nr_tests && input->nr_cursors; i++) {
		const struct expr *test = condition->tests[i];
		char *name = xstrndup(test->field.start, test->field.length);
		struct suggestion suggestion = { name };
		const char *fault = NULL;
		struct spoor_error error;
		bool suits = false;

		for (size_t j = 0; j < input->nr_cursors && !suits; j++)
			suits = suits_some_event(test, input_trace(input, j), &fault, &suggestion);
		if (!suits) {
			spoor_fail(&error, "bad filter: '%s' %s", name,
				   fault ?: "is no field of any event that was recorded");
			point_at(&error, condition->text,
				 (fault ? test->value : test->field).start);
			if (!fault && suggestion.best)
				spoor_fail_more(&error, SPOOR_FILTER_HINT " '%s'?",
						suggestion.best);
			die_usage("print", "%s", error.text);
		}
		free(name);
	}
}

static bool compare_text(const struct expr *test, struct text text)
{
	char *subject = xstrndup(text.bytes, text.length);
	char *pattern = operand_text(test->value, test->comparison == EXPR_GLOB);
	bool same = test->comparison == EXPR_GLOB ? !fnmatch(pattern, subject, 0) :
						    !strcmp(pattern, subject);

	free(pattern);
	free(subject);
	return same;
}

/* Equality is that of the field's own bits, and order that of the true numbers. */
static bool compare_number(const struct expr *test, const struct binding *binding, int64_t value)
{
	bool negative = binding->is_signed && value < 0;
	uint64_t bits = value;

	if (test->comparison == EXPR_ANY_BIT)
		return bits & binding->number.bits & binding->mask;
	if (test->comparison == EXPR_EQ)
		return !((bits ^ binding->number.bits) & binding->mask);
	if (negative != binding->number.negative)
		return negative;
	return test->comparison == EXPR_LT ? bits < binding->number.bits :
					     bits <= binding->number.bits;
}

static enum outcome outcome_of(bool known, bool result)
{
	if (!known)
		return OUTCOME_NONE;
	return result ? OUTCOME_TRUE : OUTCOME_FALSE;
}

static enum outcome test_field(const struct expr *test, const struct binding *binding,
			       const struct event *event)
{
	const struct field *field = binding->field;
	int status = field_number(event, field->status);
	bool known = status != SPOOR_READ_UNREADABLE && status != SPOOR_READ_NONE &&
		     !is_unfetched(event, field);

	if (field->type->id != TYPE_TEXT)
		return outcome_of(known, compare_number(test, binding, field_number(event, field)));
	if (status == SPOOR_READ_EMPTY || status == SPOOR_READ_NULL)
		field = NULL;
	return outcome_of(known, compare_text(test, field_text(event, field)));
}

static enum outcome run_test(const struct expr *test, const struct binding *binding,
			     const struct event *event)
{
	static const struct thread nobody = { NO_TID };
	const struct thread *thread = event->thread ?: &nobody;
	const struct call *call = event->call;

	switch (binding->source) {
	case SOURCE_FIELD:
		return test_field(test, binding, event);
	case SOURCE_DURATION:
		if (!call || call->unsure || call->late)
			return OUTCOME_NONE;
		return outcome_of(true, compare_number(test, binding, event->time - call->time));
	case SOURCE_TID:
		return outcome_of(thread->tid != NO_TID,
				  compare_number(test, binding, thread->tid));
	case SOURCE_PID:
		return outcome_of(thread->pid, compare_number(test, binding, thread->pid));
	case SOURCE_CPU:
		return outcome_of(event->cpu != NO_CPU, compare_number(test, binding, event->cpu));
	case SOURCE_NAME:
		return outcome_of(*thread->name,
				  compare_text(test, (struct text){ thread->name,
								    strlen(thread->name) }));
	default:
		return OUTCOME_NONE;
	}
}

/* Takes the outcomes of the expression's tests from *@outcomes on. */
static bool evaluate(const struct expr *expr, const unsigned char **outcomes)
{
	bool result = expr->kind == EXPR_TEST ? *(*outcomes)++ == OUTCOME_TRUE :
						expr->kind == EXPR_AND;

	for (const struct expr *member = expr->first; member; member = member->next) {
		if (expr->kind == EXPR_AND)
			result &= evaluate(member, outcomes);
		else
			result |= evaluate(member, outcomes);
	}
	return result != expr->negated;
}

bool condition_passes(const struct condition *condition, const struct event *event,
		      unsigned char *outcomes)
{
	const unsigned char *next = outcomes;
	struct kind *kind = event->kind;
	const char *fault;

	if (!kind->bindings) {
		kind->bindings = xcalloc(condition->nr_tests, sizeof(*kind->bindings));
		for (size_t i = 0; i < condition->nr_tests; i++)
			kind->bindings[i] = bind_test(condition->tests[i], kind, &fault);
	}
	for (size_t i = 0; i < condition->nr_tests; i++)
		outcomes[i] = outcomes[i] ?:
					    run_test(condition->tests[i], &kind->bindings[i], event);
	return !memchr(outcomes, OUTCOME_NONE, condition->nr_tests) &&
	       evaluate(condition->expr, &next);
}
