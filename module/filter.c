// SPDX-License-Identifier: GPL-2.0
/*
 * A filter is a list of tests, each of which names the next by its outcome.
 * Tests only lead forward, so a filter ends, and they name fields by index, so
 * every offset comes from the event's own description and none from user space.
 */
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "context/provider.h"
#include "event.h"
#include "filter.h"
#include "glob.h"
#include "layout.h"

enum operand {
	LOAD_FIELD,
	LOAD_BIG_ENDIAN,
	LOAD_CONTEXT,
	TEXT_ARRAY,
	TEXT_DYNAMIC,
	TEXT_PROCNAME,
};

/**
 * struct step - a test, made ready to run
 * @operand: enum operand
 * @glob: for text: @pattern is one
 * @next: the step to take if the test is false, and if it is true
 * @field: the index of the event's field, or U16_MAX for the context
 * @at: the field's offset, or which dynamic field
 * @size: of the field
 * @left: a field is loaded as a whole word, and shifted this far to the left
 * @right: and then this far to the right, with its sign
 * @mask: a number passes if (number & @mask) - @low <= @span, which says all
 *	that the operators can, for either signedness
 * @low: see @mask
 * @span: see @mask
 * @pattern: for text
 * @provider: for a number of the context
 */
struct step {
	u8 operand;
	bool glob;
	u16 next[2];
	u16 field;
	u32 at;
	u32 size;
	u8 left;
	u8 right;
	u64 mask;
	u64 low;
	u64 span;
	union {
		const char *pattern;
		const struct spoor_provider *provider;
	};
};

struct dynamic_field {
	u32 offset; /* of its count */
	u32 size;   /* of an element */
};

struct spoor_filter {
	const struct spoor_event *event;
	char *text;
	struct dynamic_field *dynamic;
	u32 fixed_size;
	u32 nr_steps;
	struct step steps[];
};

static u16 load_count(const void *field)
{
	u16 count;

	memcpy(&count, field, sizeof(count));
	return count;
}

/* The sign is extended, and the step's mask undoes that for an unsigned field. */
static u64 load_big_endian(const u8 *bytes, u32 size)
{
	u64 number = (s8)*bytes;

	while (--size)
		number = number << 8 | *++bytes;
	return number;
}

/* The text need not have a NUL, so it borrows the byte after it. */
static bool match(const struct step *step, char *text, size_t size)
{
	char after = text[size];
	bool matches;

	text[size] = '\0';
	matches = step->glob ? spoor_glob_match(step->pattern, text) : !strcmp(step->pattern, text);
	text[size] = after;
	return matches;
}

static bool test_text(const struct spoor_filter *filter, const struct step *step, char *fields)
{
	const struct dynamic_field *dynamic = filter->dynamic;
	char *text = fields + filter->fixed_size;
	char procname[TASK_COMM_LEN + 1] = "";

	switch (step->operand) {
	case TEXT_ARRAY:
		return match(step, fields + step->at, step->size);
	case TEXT_DYNAMIC:
		for (; dynamic != filter->dynamic + step->at; dynamic++)
			text += load_count(fields + dynamic->offset) * dynamic->size;
		return match(step, text, load_count(fields + dynamic->offset));
	default:
		memcpy(procname, current->comm, TASK_COMM_LEN);
		return match(step, procname, TASK_COMM_LEN);
	}
}

static __always_inline bool test_number(const struct step *step, u64 number)
{
	return (number & step->mask) - step->low <= step->span;
}

static __always_inline bool test_field(const struct step *step, const void *fields)
{
	u64 word;

	__builtin_memcpy(&word, fields + step->at, sizeof(word));
	return test_number(step, (s64)(word << step->left) >> step->right);
}

static bool test(const struct spoor_filter *filter, const struct step *step, void *fields)
{
	switch (step->operand) {
	case LOAD_FIELD:
		return test_field(step, fields);
	case LOAD_BIG_ENDIAN:
		return test_number(step, load_big_endian(fields + step->at, step->size));
	case LOAD_CONTEXT:
		return test_number(step, step->provider->number(filter->event));
	default:
		return test_text(filter, step, fields);
	}
}

static noinline bool run_from(const struct spoor_filter *filter, unsigned int next, void *fields)
{
	while (next < SPOOR_TEST_REJECT)
		next = filter->steps[next].next[test(filter, &filter->steps[next], fields)];
	return next == SPOOR_TEST_ACCEPT;
}

/**
 * spoor_filter_run() - from a probe
 * @filter: the event's
 * @fields: its record, and a word more
 *
 * Return: whether the record passes.
 */
bool spoor_filter_run(const struct spoor_filter *filter, void *fields)
{
	unsigned int next = 0;

	/* While the tests are of plain numbers, as most are, this calls nothing and saves no register. */
	do {
		const struct step *step = &filter->steps[next];

		if (step->operand != LOAD_FIELD)
			return run_from(filter, next, fields);
		next = step->next[test_field(step, fields)];
	} while (next < SPOOR_TEST_REJECT);
	return next == SPOOR_TEST_ACCEPT;
}

static int prepare_number(struct step *step, const struct spoor_test *test,
			  const struct spoor_field *field)
{
	u64 least = field->flags & SPOOR_FIELD_SIGNED ? S64_MIN : 0;

	if (field->flags & (SPOOR_FIELD_ARRAY | SPOOR_FIELD_DYNAMIC))
		return -EINVAL;
	if (test->operand == SPOOR_OPERAND_CONTEXT)
		step->operand = LOAD_CONTEXT;
	else
		step->operand = field->flags & SPOOR_FIELD_BIG_ENDIAN ? LOAD_BIG_ENDIAN :
									LOAD_FIELD;
	step->right = 64 - 8 * field->size;
	step->left = IS_ENABLED(CONFIG_CPU_BIG_ENDIAN) ? 0 : step->right;
	step->mask = field->flags & SPOOR_FIELD_SIGNED ? U64_MAX : U64_MAX >> step->right;

	switch (test->op) {
	case SPOOR_OP_EQ:
		step->low = test->value;
		return 0;
	case SPOOR_OP_LE:
		step->low = least;
		step->span = test->value - least;
		return 0;
	case SPOOR_OP_LT:
		/* Not from the value up to the greatest. */
		step->low = test->value;
		step->span = least - 1 - test->value;
		swap(step->next[false], step->next[true]);
		return 0;
	case SPOOR_OP_AND:
		/* Not zero under the mask. */
		step->mask &= test->value;
		swap(step->next[false], step->next[true]);
		return 0;
	default:
		return -EINVAL;
	}
}

static void prepare_text(struct step *step, const struct spoor_test *test,
			 const struct spoor_layout *layout)
{
	step->glob = test->op == SPOOR_OP_TEXT_GLOB;
	if (test->operand == SPOOR_OPERAND_CONTEXT) {
		step->operand = TEXT_PROCNAME;
	} else if (layout->fields[test->index].field.flags & SPOOR_FIELD_DYNAMIC) {
		step->operand = TEXT_DYNAMIC;
		step->at = 0;
		for (u32 i = 0; i < test->index; i++)
			step->at += !!(layout->fields[i].field.flags & SPOOR_FIELD_DYNAMIC);
	} else {
		step->operand = TEXT_ARRAY;
	}
}

static bool is_valid_jump(u16 next, u32 from, u32 nr_tests)
{
	return next >= SPOOR_TEST_REJECT || (next > from && next < nr_tests);
}

static int prepare(struct spoor_filter *filter, u32 index, const struct spoor_program *program,
		   const struct spoor_layout *layout)
{
	const struct spoor_test __user *tests = u64_to_user_ptr(program->tests);
	struct step *step = &filter->steps[index];
	const struct spoor_field *field;
	struct spoor_test test;

	if (copy_from_user(&test, tests + index, sizeof(test)))
		return -EFAULT;
	if (!is_valid_jump(test.if_true, index, program->nr_tests) ||
	    !is_valid_jump(test.if_false, index, program->nr_tests))
		return -EINVAL;
	if (test.operand == SPOOR_OPERAND_FIELD && test.index < layout->nr_fields) {
		field = &layout->fields[test.index].field;
	} else {
		step->provider = spoor_provider(test.index);
		if (test.operand != SPOOR_OPERAND_CONTEXT || !step->provider)
			return -EINVAL;
		if (step->provider->unavailable)
			return -EOPNOTSUPP;
		field = &step->provider->field;
	}

	step->next[false] = test.if_false;
	step->next[true] = test.if_true;
	step->field = test.operand == SPOOR_OPERAND_FIELD ? test.index : U16_MAX;
	step->at = field->offset;
	step->size = spoor_field_size(field);
	if (test.op != SPOOR_OP_TEXT_EQ && test.op != SPOOR_OP_TEXT_GLOB)
		return prepare_number(step, &test, field);

	if (!(field->flags & SPOOR_FIELD_TEXT) || test.value >= program->text_size)
		return -EINVAL;
	step->pattern = filter->text + test.value;
	prepare_text(step, &test, layout);
	return 0;
}

static int copy_text(struct spoor_filter *filter, const struct spoor_program *program,
		     const struct spoor_layout *layout)
{
	struct dynamic_field *dynamic;

	filter->text = kmalloc(program->text_size, GFP_KERNEL_ACCOUNT);
	filter->dynamic = kcalloc(layout->nr_fields, sizeof(*dynamic), GFP_KERNEL_ACCOUNT);
	if (!filter->text || !filter->dynamic)
		return -ENOMEM;
	if (copy_from_user(filter->text, u64_to_user_ptr(program->text), program->text_size))
		return -EFAULT;
	if (filter->text[program->text_size - 1])
		return -EINVAL;

	filter->fixed_size = layout->fixed_size;
	dynamic = filter->dynamic;
	for (u32 i = 0; i < layout->nr_fields; i++) {
		const struct spoor_field *field = &layout->fields[i].field;

		if (field->flags & SPOOR_FIELD_DYNAMIC)
			*dynamic++ = (struct dynamic_field){ field->offset, field->size };
	}
	return 0;
}

/**
 * spoor_filter_create() - check a program from user space, and make it ready to run
 * @program: its tests and text
 * @event: what it is for, which still has its layout
 *
 * Return: the filter, NULL if the program is empty, or an ERR_PTR().
 */
struct spoor_filter *spoor_filter_create(const struct spoor_program *program,
					 const struct spoor_event *event)
{
	const struct spoor_layout *layout = event->layout;
	struct spoor_filter *filter;
	int err;

	if (program->nr_tests > SPOOR_MAX_FILTER_TESTS ||
	    program->text_size > SPOOR_MAX_FILTER_TEXT)
		return ERR_PTR(-EINVAL);
	if (!program->nr_tests)
		return NULL;
	filter = kzalloc(struct_size(filter, steps, program->nr_tests), GFP_KERNEL_ACCOUNT);
	if (!filter)
		return ERR_PTR(-ENOMEM);

	filter->event = event;
	filter->nr_steps = program->nr_tests;
	err = program->text_size ? copy_text(filter, program, layout) : 0;
	for (u32 i = 0; !err && i < program->nr_tests; i++)
		err = prepare(filter, i, program, layout);
	if (!err)
		return filter;
	spoor_filter_free(filter);
	return ERR_PTR(err);
}

/* Return: whether the event has a filter that tests the field with this index. */
bool spoor_filter_reads(const struct spoor_event *event, u32 field)
{
	for (u32 i = 0; event->filter && i < event->filter->nr_steps; i++)
		if (event->filter->steps[i].field == field)
			return true;
	return false;
}

/* The least number for which a test has this outcome, or 0 if that is not plain to see. */
static u64 least_for(const struct step *step, bool outcome)
{
	if (step->mask != U64_MAX)
		return 0;
	if (outcome)
		return step->low;
	return step->low || step->span == U64_MAX ? 0 : step->span + 1;
}

/**
 * spoor_filter_least_duration() - find which calls are too short to be worth a look
 * @event: which has a duration
 *
 * Return: a time below which its filter passes no record.
 */
u64 spoor_filter_least_duration(const struct spoor_event *event)
{
	const struct spoor_filter *filter = event->filter;
	u64 *least = filter ? kcalloc(filter->nr_steps, sizeof(*least), GFP_KERNEL) : NULL, first;

	if (!least)
		return 0;
	for (u32 i = filter->nr_steps; i--;) {
		const struct step *step = &filter->steps[i];

		least[i] = U64_MAX;
		for (int outcome = false; outcome <= true; outcome++) {
			u16 next = step->next[outcome];
			u64 own = step->field == event->duration_field ? least_for(step, outcome) :
									 0;

			if (next != SPOOR_TEST_REJECT)
				least[i] =
					min(least[i],
					    max(own, next == SPOOR_TEST_ACCEPT ? 0 : least[next]));
		}
	}
	first = least[0];
	kfree(least);
	return first;
}

void spoor_filter_free(struct spoor_filter *filter)
{
	if (!filter)
		return;
	kfree(filter->dynamic);
	kfree(filter->text);
	kfree(filter);
}
