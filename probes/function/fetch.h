/* SPDX-License-Identifier: GPL-2.0 */
/* The values that a function's events record. */
#ifndef SPOOR_FETCH_H
#define SPOOR_FETCH_H

#include "module/event.h"

/**
 * struct fetch_input - what fetches start from
 * @values: the arguments, or the result
 * @unknown: a bit for each of them that could not be had
 * @in_user: every pointer is one of user space
 * @fault: set to an address of user space that could not be read
 */
struct fetch_input {
	unsigned long values[SPOOR_MAX_ARGUMENTS];
	u32 unknown;
	bool in_user;
	unsigned long fault;
};

/**
 * struct fetch_step - a struct spoor_fetch that has been checked
 * @at: the field's offset. Its status follows it.
 * @size: of the number, or the most of the text
 * @argument: where it starts
 * @is_copy: it is that value and no more
 * @has_status: an enum spoor_read follows the field
 * @flags: SPOOR_FIELD_*
 * @left: a number is shifted this far to the left
 * @right: and then this far to the right
 * @nr_loads: how many of the @offsets count
 * @offsets: each is added to the value so far, to give the address of a load
 */
struct fetch_step {
	u16 at;
	u16 size;
	u8 argument;
	bool is_copy;
	bool has_status;
	u8 flags;
	u8 left;
	u8 right;
	u8 nr_loads;
	s32 offsets[SPOOR_MAX_LOADS];
};

/**
 * struct fetch_plan - how to fill the fields of one event; all zero for none
 * @steps: one for each fetch
 * @nr_steps: how many
 * @fields_size: the bytes that they take in the fixed part
 * @text_size: the most that they take after it
 * @has_loads: some step reads memory
 */
struct fetch_plan {
	struct fetch_step *steps;
	u32 nr_steps;
	u32 fields_size;
	u32 text_size;
	bool has_loads;
};

int fetch_plan_add(struct fetch_plan *plan, struct spoor_source *source,
		   const struct spoor_fetch *fetch, u32 nr_values);
void fetch_plan_free(struct fetch_plan *plan);
char *fetch_step_run(const struct fetch_step *step, struct fetch_input *input, char *fields,
		     char *text);

/* It writes a whole word, of which the next field takes what this one does not. */
static __always_inline void fetch_put_number(char *to, unsigned long value, unsigned int size)
{
	if (IS_ENABLED(CONFIG_CPU_BIG_ENDIAN))
		value <<= BITS_PER_LONG - 8 * size;
	spoor_put(to, unsigned long, value);
}

/**
 * fetch_run() - fill a record's fields; from a probe
 * @plan: the event's, which has at least one step
 * @input: what it starts from
 * @fields: the record. The word after the plan's fields may be overwritten, unless they are all words.
 * @text: the end of the record's fixed part
 *
 * Return: the end of the record, or NULL if it cannot be made.
 */
static __always_inline char *fetch_run(const struct fetch_plan *plan, struct fetch_input *input,
				       char *fields, char *text)
{
	const struct fetch_step *step = plan->steps, *end = step + plan->nr_steps;
	bool may_copy = !input->unknown;

	do {
		if (likely(step->is_copy & may_copy)) {
			fetch_put_number(fields + step->at, input->values[step->argument],
					 step->size);
			continue;
		}
		text = fetch_step_run(step, input, fields, text);
		if (!text)
			break;
	} while (++step != end);
	return text;
}

#endif
