// SPDX-License-Identifier: GPL-2.0
/*
 * The filter compiler. &&, || and ! become the jumps between tests, and cost nothing themselves.
 *
 * Tests are made from the last to the first, so that each knows where its two outcomes lead, and
 * the list is turned round at the end. Functions that make tests return the one to begin at, or a
 * negative errno; given such an error as a destination, they pass it on.
 */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "tools/select/operand.h"
#include "tools/trace/style.h"

/* One part's program in the making. */
struct builder {
	const struct filter_scope *scope;
	struct spoor_test *tests;
	unsigned int nr_tests;
	char *text;
	size_t text_size;
	int entry;
};

/* Where to go on from a test. */
struct exits {
	int if_true;
	int if_false;
};

static struct exits swapped(struct exits exits)
{
	return (struct exits){ exits.if_false, exits.if_true };
}

static int emit(struct builder *builder, const struct operand *operand, enum spoor_operator op,
		uint64_t value, struct exits exits)
{
	const struct filter_scope *scope = builder->scope;

	if (exits.if_true < 0 || exits.if_false < 0)
		return -EINVAL;
	if (builder->nr_tests == scope->info->max_filter_tests) {
		spoor_fail(scope->error,
			   "bad filter: it may have %u comparisons at most; use ranges or patterns",
			   scope->info->max_filter_tests);
		return -EINVAL;
	}
	*APPEND(builder->tests, builder->nr_tests) = (struct spoor_test){
		.operand = operand->event == scope->contexts ? SPOOR_OPERAND_CONTEXT :
							       SPOOR_OPERAND_FIELD,
		.op = op,
		.index = operand->index,
		.if_true = exits.if_true,
		.if_false = exits.if_false,
		.value = value,
	};
	return builder->nr_tests - 1;
}

static int emit_text(struct builder *builder, const struct operand *operand, const char *text,
		     bool glob, struct exits exits)
{
	const struct filter_scope *scope = builder->scope;
	int status = spoor_find_sibling(operand->event, operand->field->name, "", "_status");
	size_t offset = builder->text_size;

	/* A call's empty string is recorded as "(empty)". */
	if (!*text && status >= 0 &&
	    !strcmp(operand->event->fields[status].type, "enum spoor_read"))
		return emit(builder, &(struct operand){ operand->event, .index = status },
			    SPOOR_OP_EQ, SPOOR_READ_EMPTY, exits);

	builder->text_size += strlen(text) + 1;
	if (builder->text_size > scope->info->max_filter_text) {
		spoor_fail(scope->error, "bad filter: its strings may have %u bytes in all at most",
			   scope->info->max_filter_text);
		return -EINVAL;
	}
	builder->text = xreallocarray(builder->text, builder->text_size, 1);
	memcpy(builder->text + offset, text, builder->text_size - offset);
	return emit(builder, operand, glob ? SPOOR_OP_TEXT_GLOB : SPOOR_OP_TEXT_EQ, offset, exits);
}

static int compile_text(struct builder *builder, const struct expr *test,
			const struct operand *operand, struct exits exits)
{
	bool glob = test->comparison == EXPR_GLOB;
	char *text;
	int entry;

	if (test->mask.length || (!glob && test->comparison != EXPR_EQ))
		return filter_fail(builder->scope, test->sign,
				   "'%s' is text, so compare it with ==, !=, ~ or !~",
				   operand->field->name);
	text = operand_text(test->value, glob);
	entry = emit_text(builder, operand, text, glob, exits);
	free(text);
	return entry;
}

static int compile_mask(struct builder *builder, const struct operand *operand,
			struct expr_word word, uint64_t *mask)
{
	struct number number;

	if (operand_number(builder->scope, operand, word, &number))
		return -EINVAL;
	*mask = number.bits & spoor_field_mask(operand->field);
	if (!*mask)
		return filter_fail(
			builder->scope, word,
			"this has none of the bits of '%s', so it never matches; to test for a zero, write FIELD & MASK == 0",
			operand->field->name);
	return 0;
}

/*
 * The module can only test whether any bit of a mask is set. So one test rejects the bits that must
 * be clear, and each bit that must be set has a test of its own.
 */
static int compile_masked(struct builder *builder, const struct expr *test,
			  const struct operand *operand, uint64_t value, struct exits exits)
{
	uint64_t mask;

	if (compile_mask(builder, operand, test->mask, &mask))
		return -EINVAL;
	value &= spoor_field_mask(operand->field);
	if (value & ~mask)
		return filter_fail(builder->scope, test->value,
				   "this has bits outside the mask, so it never matches");
	if (mask & ~value)
		exits.if_true = emit(builder, operand, SPOOR_OP_AND, mask & ~value, swapped(exits));
	for (; value; value &= value - 1)
		exits.if_true = emit(builder, operand, SPOOR_OP_AND, value & -value, exits);
	return exits.if_true;
}

/* Order is that of the true numbers, even where the kernel's 64 bits cannot hold both. */
static int compile_order(struct builder *builder, const struct expr *test,
			 const struct operand *operand, struct number number, struct exits exits)
{
	bool is_signed = operand->field->flags & SPOOR_FIELD_SIGNED;

	if (!is_signed && number.negative)
		return emit(builder, operand, SPOOR_OP_LT, 0, exits);
	if (is_signed && !number.negative && number.bits > INT64_MAX)
		return emit(builder, operand, SPOOR_OP_LE, INT64_MAX, exits);
	return emit(builder, operand, test->comparison == EXPR_LT ? SPOOR_OP_LT : SPOOR_OP_LE,
		    number.bits, exits);
}

static int compile_number(struct builder *builder, const struct expr *test,
			  const struct operand *operand, struct exits exits)
{
	const struct spoor_field *field = operand->field;
	struct number number;

	if (test->comparison == EXPR_GLOB)
		return filter_fail(builder->scope, test->sign,
				   "'%s' is a number, and patterns are for text", field->name);
	if (test->comparison == EXPR_ANY_BIT)
		return compile_mask(builder, operand, test->value, &number.bits) ?:
			       emit(builder, operand, SPOOR_OP_AND, number.bits, exits);
	if (operand_number(builder->scope, operand, test->value, &number))
		return -EINVAL;
	if (test->comparison != EXPR_EQ)
		return compile_order(builder, test, operand, number, exits);

	/* Equality is that of the field's own bits: the kernel has -1 in many an unsigned one. */
	if (!spoor_field_holds(field, number.bits))
		return filter_fail(builder->scope, test->value,
				   "this does not fit in the %u bits of '%s'", field->size * 8,
				   field->name);
	if (test->mask.length)
		return compile_masked(builder, test, operand, number.bits, exits);
	return emit(builder, operand, SPOOR_OP_EQ, spoor_field_widen(field, number.bits), exits);
}

static int compile_comparison(struct builder *builder, const struct expr *test,
			      const struct operand *operand, struct exits exits)
{
	if (operand->field->flags & SPOOR_FIELD_TEXT)
		return compile_text(builder, test, operand, exits);
	if (!spoor_is_number(operand->field))
		return filter_fail(builder->scope, test->field,
				   "'%s' is an array, and only numbers and text can be compared",
				   operand->field->name);
	return compile_number(builder, test, operand, exits);
}

/* A value that could not be fetched is neither equal nor unequal to anything. */
static int compile_test(struct builder *builder, const struct expr *test, struct exits exits)
{
	/* The statuses that leave no value are the odd ones. */
	const uint64_t no_value = SPOOR_READ_NULL & SPOOR_READ_UNREADABLE & SPOOR_READ_NONE;
	int if_unknown = test->negated ? exits.if_true : exits.if_false;
	struct operand operand;
	const struct spoor_role *role;
	int first = operand_find(builder->scope, test->field, &operand) ?:
			    compile_comparison(builder, test, &operand, exits);

	if (first < 0 || !builder->scope->source->function || !operand.event->roles)
		return first;
	role = &operand.event->roles[operand.index];
	if (!(role->roles & SPOOR_ROLE_FETCHED))
		return first;
	return emit(builder, &(struct operand){ operand.event, .index = role->status },
		    SPOOR_OP_AND, no_value, (struct exits){ if_unknown, first });
}

/* The members of a list from the last to the first, with a NULL after them. For free(). */
static const struct expr **backwards(const struct expr *list)
{
	const struct expr **members;
	size_t count = 0;

	for (const struct expr *member = list->first; member; member = member->next)
		count++;
	members = xcalloc(count + 1, sizeof(const struct expr *));
	for (const struct expr *member = list->first; member; member = member->next)
		members[--count] = member;
	return members;
}

static int compile(struct builder *builder, const struct expr *expr, struct exits exits)
{
	int *onward = expr->kind == EXPR_AND ? &exits.if_true : &exits.if_false;
	const struct expr **members;

	if (expr->negated)
		exits = swapped(exits);
	if (expr->kind == EXPR_TEST)
		return compile_test(builder, expr, exits);

	members = backwards(expr);
	for (size_t i = 0; members[i] && *onward >= 0; i++)
		*onward = compile(builder, members[i], exits);
	free(members);
	return *onward;
}

/* Notes, for each part of the source, the first test in @expr that names a field of it. */
static int find_uses(const struct filter_scope *scope, const struct expr *expr,
		     const struct expr *uses[SPOOR_MAX_PARTS])
{
	struct operand operand;
	int ret = 0;

	for (const struct expr *member = expr->first; member && !ret; member = member->next)
		ret = find_uses(scope, member, uses);
	if (expr->kind != EXPR_TEST)
		return ret;
	ret = operand_find(scope, expr->field, &operand);
	for (unsigned int part = 0; !ret && part < SPOOR_MAX_PARTS; part++)
		if (operand.event == &scope->source->parts[part] && !uses[part])
			uses[part] = expr;
	return ret;
}

static int prepend(struct builder *builder, const struct expr *expr)
{
	builder->entry = compile(builder, expr,
				 (struct exits){ builder->entry, SPOOR_TEST_REJECT });
	return builder->entry < 0 ? builder->entry : 0;
}

/* Gives each of the conditions that && joins at the top to the part whose fields it names. */
static int distribute(struct builder builders[SPOOR_MAX_PARTS], const struct expr *expr)
{
	const struct filter_scope *scope = builders->scope;
	const struct expr *uses[SPOOR_MAX_PARTS] = {};
	int ret = 0;

	if (expr->kind == EXPR_AND && !expr->negated) {
		const struct expr **members = backwards(expr);

		for (size_t i = 0; members[i] && !ret; i++)
			ret = distribute(builders, members[i]);
		free(members);
		return ret;
	}

	ret = find_uses(scope, expr, uses);
	if (ret)
		return ret;
	if (uses[0] && uses[1])
		return filter_fail(
			scope, uses[1]->field,
			"'%.*s' is known at the entry and '%.*s' only at the exit, so only an outermost && can join them",
			(int)uses[0]->field.length, uses[0]->field.start,
			(int)uses[1]->field.length, uses[1]->field.start);
	return prepend(&builders[uses[1] ? 1 : 0], expr);
}

static uint16_t reversed_index(const struct builder *builder, uint16_t test)
{
	return test >= SPOOR_TEST_REJECT ? test : builder->nr_tests - 1 - test;
}

static struct spoor_program finish(struct builder *builder)
{
	struct spoor_test *tests = xcalloc(builder->nr_tests, sizeof(*tests));

	for (unsigned int i = 0; i < builder->nr_tests; i++) {
		tests[i] = builder->tests[reversed_index(builder, i)];
		tests[i].if_true = reversed_index(builder, tests[i].if_true);
		tests[i].if_false = reversed_index(builder, tests[i].if_false);
	}
	free(builder->tests);
	return (struct spoor_program){
		.tests = (uintptr_t)tests,
		.text = (uintptr_t)builder->text,
		.nr_tests = builder->nr_tests,
		.text_size = builder->text_size,
	};
}

int spoor_filter_compile(struct spoor_filter *filter, const char *text,
			 const struct spoor_source *source, const struct spoor_event *contexts,
			 const struct spoor_info *info, struct spoor_error *error)
{
	const struct filter_scope scope = { text, source, contexts, info, error };
	const struct expr *uses[SPOOR_MAX_PARTS] = {};
	struct builder builders[SPOOR_MAX_PARTS];
	struct expr *expr = expr_parse(text, error);
	int ret;

	*filter = (struct spoor_filter){};
	if (!expr)
		return -EINVAL;
	for (unsigned int part = 0; part < SPOOR_MAX_PARTS; part++)
		builders[part] = (struct builder){ .scope = &scope, .entry = SPOOR_TEST_ACCEPT };

	/* Names come first, so that the leftmost unknown one is the one reported. */
	ret = find_uses(&scope, expr, uses) ?: distribute(builders, expr);
	expr_free(expr);
	for (unsigned int part = 0; part < SPOOR_MAX_PARTS; part++)
		if (builders[part].nr_tests || builders[part].text)
			filter->programs[part] = finish(&builders[part]);
	filter->text = xstrdup(text);
	if (ret)
		spoor_filter_free(filter);
	return ret;
}

void spoor_filter_free(struct spoor_filter *filter)
{
	for (unsigned int part = 0; part < SPOOR_MAX_PARTS; part++) {
		free((void *)(uintptr_t)filter->programs[part].tests);
		free((void *)(uintptr_t)filter->programs[part].text);
	}
	free(filter->text);
	*filter = (struct spoor_filter){};
}
