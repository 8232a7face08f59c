// SPDX-License-Identifier: GPL-2.0
/*
 * A fetch is a few loads, each at a constant offset from the result of the last. There are no jumps,
 * so it ends, and every load may fail without harm. User space chooses only what is read: where the
 * result goes in the record follows from the event's description.
 */
#include <linux/log2.h>
#include <linux/slab.h>
#ifdef CONFIG_X86
#include <asm/fixmap.h>
#endif

#include "fetch.h"
#include "module/layout.h"
#include "probes/user_memory.h"

/* Kernel text is read in aligned pieces of this size, so that none crosses into another page. */
#define TEXT_PIECE 32

#define NUMBER_FLAGS (SPOOR_FIELD_SIGNED | SPOOR_FIELD_BIG_ENDIAN)
#define TEXT_FLAGS   (SPOOR_FIELD_TEXT | SPOOR_FIELD_ARRAY)

static bool is_user_address(const struct fetch_input *input, unsigned long address)
{
	return input->in_user || (IS_ENABLED(CONFIG_ARCH_HAS_NON_OVERLAPPING_ADDRESS_SPACE) &&
				  address < TASK_SIZE_MAX);
}

/* An interrupt or a kernel thread has been handed no pointer into the memory that happens to be there. */
static bool has_user_memory(void)
{
	return in_task() && current->mm && !(current->flags & PF_KTHREAD);
}

/* On x86 a small negative number leads to the interrupt controller, where even a read is an error. */
static bool read_kernel(void *to, unsigned long address, size_t size)
{
#ifdef CONFIG_X86
	if (address > FIXADDR_START - size)
		return false;
#endif
	return !copy_from_kernel_nofault(to, (void *)address, size);
}

static enum spoor_read load(struct fetch_input *input, unsigned long address, size_t size,
			    unsigned long *value)
{
	if (!is_user_address(input, address)) {
		*value = 0;
		if (!read_kernel(low_bytes(value, size), address, size))
			return SPOOR_READ_UNREADABLE;
		return SPOOR_READ_OK;
	}
	if (has_user_memory() && !user_peek_number(value, (void __user *)address, size))
		return SPOOR_READ_OK;
	input->fault = address + size - 1;
	return SPOOR_READ_UNREADABLE;
}

static struct user_text read_kernel_text(char *to, unsigned long from, size_t max)
{
	size_t done = 0;

	while (done < max) {
		size_t size = min(max - done, TEXT_PIECE - (from + done) % TEXT_PIECE), length;

		if (!read_kernel(to + done, from + done, size))
			return user_text_faulted(done);
		length = strnlen(to + done, size);
		done += length;
		if (length < size)
			return user_text_whole(done);
	}
	return (struct user_text){ max, SPOOR_READ_CUT };
}

static struct user_text read_text(struct fetch_input *input, const struct fetch_step *step,
				  unsigned long address, char *to)
{
	struct user_text text = user_text_faulted(0);

	if (!is_user_address(input, address))
		text = read_kernel_text(to, address, step->size);
	else if (has_user_memory())
		text = user_read_string(to, (char __user *)address, step->size);
	if (text.faulted)
		input->fault = address + text.length;
	else if (text.status == SPOOR_READ_CUT && (step->flags & SPOOR_FIELD_ARRAY))
		text.status = SPOOR_READ_OK;
	return text;
}

/* Make all the loads but the last, and give the address for that. */
static enum spoor_read follow_pointers(struct fetch_input *input, const struct fetch_step *step,
				       unsigned long *value)
{
	*value = input->values[step->argument];
	if (input->unknown & BIT(step->argument))
		return SPOOR_READ_NONE;
	for (unsigned int i = 0; i < step->nr_loads; i++) {
		if (i && load(input, *value, sizeof(long), value))
			return SPOOR_READ_UNREADABLE;
		if (!*value)
			return SPOOR_READ_NULL;
		*value += step->offsets[i];
	}
	return SPOOR_READ_OK;
}

/* Return: the end of the texts so far, or NULL if there is neither a value nor a status. */
char *fetch_step_run(const struct fetch_step *step, struct fetch_input *input, char *fields,
		     char *text)
{
	char *field = fields + step->at;
	unsigned int size = step->flags & SPOOR_FIELD_TEXT ? sizeof(u16) : step->size;
	enum spoor_read status;
	unsigned long value;

	pagefault_disable();
	status = follow_pointers(input, step, &value);
	if (step->flags & SPOOR_FIELD_TEXT) {
		struct user_text read = { .status = status };

		if (!status)
			read = read_text(input, step, value, text);
		status = read.status;
		value = read.length ?: user_text_placeholder(text, status);
		text += value;
	} else {
		if (!status && step->nr_loads)
			status = load(input, value, size, &value);
		value = status ? 0 : value << step->left;
		value = step->flags & SPOOR_FIELD_SIGNED ? (long)value >> step->right :
							   value >> step->right;
	}
	pagefault_enable();

	fetch_put_number(field, value, size);
	if (step->has_status)
		field[size] = status;
	return step->has_status || !status ? text : NULL;
}

static bool is_valid(const struct spoor_fetch *fetch, u32 nr_values)
{
	size_t name_room = sizeof(fetch->name) - (fetch->has_status ? strlen("_status") : 0);

	if (!fetch->name[0] || !memchr(fetch->name, '\0', name_room) ||
	    !memchr(fetch->type, '\0', sizeof(fetch->type)) ||
	    (fetch->roles & ~(SPOOR_ROLE_ERRNO | SPOOR_ROLE_RAW)))
		return false;
	if (fetch->argument >= nr_values || fetch->nr_loads > SPOOR_MAX_LOADS ||
	    fetch->has_status > 1 || (fetch->nr_loads && !fetch->has_status))
		return false;
	if (fetch->flags & SPOOR_FIELD_TEXT)
		return !(fetch->flags & ~TEXT_FLAGS) && fetch->nr_loads && fetch->size &&
		       !fetch->bits && !fetch->shift;
	return !(fetch->flags & ~NUMBER_FLAGS) && is_power_of_2(fetch->size) &&
	       fetch->size <= sizeof(long) && fetch->shift + fetch->bits <= 8 * fetch->size &&
	       (fetch->bits || !fetch->shift);
}

static void describe(struct spoor_source *source, const struct spoor_fetch *fetch)
{
	u32 index = source->events[source->nr_events - 1].layout->nr_fields;

	if (fetch->flags & SPOOR_FIELD_TEXT)
		spoor_describe_field(source, fetch->type, 1, 1,
				     SPOOR_FIELD_TEXT | SPOOR_FIELD_DYNAMIC, "%s", fetch->name);
	else
		spoor_describe_field(source, fetch->type, fetch->size, 1, fetch->flags, "%s",
				     fetch->name);
	spoor_describe_roles(source, fetch->roles);
	if (!fetch->has_status)
		return;
	spoor_describe_field(source, "enum spoor_read", 1, 1, 0, "%s_status", fetch->name);
	spoor_describe_roles(source, SPOOR_ROLE_READ_STATUS);
	spoor_describe_fetched(source, index, index + 1);
}

/**
 * fetch_plan_add() - check a fetch, and append its field to the part last begun
 * @plan: of that part, which has no other fields so far
 * @source: being found
 * @fetch: from user space
 * @nr_values: how many values the part can start from
 *
 * Return: 0 or a negative errno.
 */
int fetch_plan_add(struct fetch_plan *plan, struct spoor_source *source,
		   const struct spoor_fetch *fetch, u32 nr_values)
{
	bool is_text = fetch->flags & SPOOR_FIELD_TEXT;
	struct fetch_step *step;

	if (source->error)
		return source->error;
	if (is_text)
		plan->text_size += max_t(u32, fetch->size, SPOOR_MIN_FETCH_TEXT);
	if (!is_valid(fetch, nr_values) || plan->text_size > SPOOR_MAX_FETCH_TEXT)
		return -EINVAL;
	step = krealloc_array(plan->steps, plan->nr_steps + 1, sizeof(*step), GFP_KERNEL_ACCOUNT);
	if (!step)
		return -ENOMEM;
	plan->steps = step;
	step += plan->nr_steps++;

	*step = (struct fetch_step){
		.at = plan->fields_size,
		.size = fetch->size,
		.argument = fetch->argument,
		.is_copy = !fetch->has_status && !fetch->bits,
		.has_status = fetch->has_status,
		.flags = fetch->flags,
		.left = fetch->bits ? BITS_PER_LONG - fetch->shift - fetch->bits : 0,
		.right = fetch->bits ? BITS_PER_LONG - fetch->bits : 0,
		.nr_loads = fetch->nr_loads,
	};
	plan->has_loads |= !!fetch->nr_loads;
	memcpy(step->offsets, fetch->offsets, sizeof(step->offsets));
	plan->fields_size += (is_text ? sizeof(u16) : fetch->size) + fetch->has_status;
	describe(source, fetch);
	return source->error;
}

void fetch_plan_free(struct fetch_plan *plan)
{
	kfree(plan->steps);
}
