// SPDX-License-Identifier: GPL-2.0
/* How a probe describes its events, field by field. */
#include <linux/slab.h>

#include "event.h"
#include "layout.h"

/**
 * spoor_describe() - begin a source's next part
 * @source: being found
 * @fmt: the event's name
 * @...: for @fmt
 */
void spoor_describe(struct spoor_source *source, const char *fmt, ...)
{
	struct spoor_layout *layout;
	va_list args;

	if (source->error)
		return;
	layout = kzalloc(sizeof(*layout), GFP_KERNEL);
	if (!layout) {
		source->error = -ENOMEM;
		return;
	}
	source->events[source->nr_events++].layout = layout;

	va_start(args, fmt);
	if (vsnprintf(layout->name, sizeof(layout->name), fmt, args) >= sizeof(layout->name))
		source->error = -ENAMETOOLONG;
	va_end(args);
}

/**
 * spoor_describe_field() - append a field to the part last begun
 * @source: being found
 * @type: its C type, or that of an element
 * @size: of the value, or of an element
 * @count: of an array's elements; ignored for other fields
 * @flags: SPOOR_FIELD_*
 * @fmt: its name
 * @...: for @fmt
 */
void spoor_describe_field(struct spoor_source *source, const char *type, u32 size, u32 count,
			  u32 flags, const char *fmt, ...)
{
	struct spoor_layout *layout;
	struct spoor_field *field;
	struct spoor_event *event;
	va_list args;

	if (source->error)
		return;
	event = &source->events[source->nr_events - 1];
	layout = krealloc(event->layout, struct_size(layout, fields, event->layout->nr_fields + 1),
			  GFP_KERNEL);
	if (!layout) {
		source->error = -ENOMEM;
		return;
	}
	event->layout = layout;

	if (!(flags & SPOOR_FIELD_ARRAY))
		count = 1;
	if (size != SPOOR_ELEMENT_SIZE(size)) {
		flags &= SPOOR_FIELD_DYNAMIC;
		if (!flags) {
			flags = SPOOR_FIELD_ARRAY;
			count *= size;
		}
		size = 1;
	}

	layout->fields[layout->nr_fields].role = (struct spoor_role){};
	field = &layout->fields[layout->nr_fields++].field;
	*field = (struct spoor_field){
		.flags = flags,
		.size = size,
		.count = count,
		.offset = layout->fixed_size,
	};
	layout->fixed_size += spoor_field_size(field);
	strscpy(field->type, type, sizeof(field->type));
	va_start(args, fmt);
	vsnprintf(field->name, sizeof(field->name), fmt, args);
	va_end(args);
}

static struct spoor_layout *last_part(const struct spoor_source *source)
{
	return source->error ? NULL : source->events[source->nr_events - 1].layout;
}

/**
 * spoor_describe_roles() - say what the field last described means
 * @source: being found
 * @roles: SPOOR_ROLE_*
 */
void spoor_describe_roles(struct spoor_source *source, u32 roles)
{
	struct spoor_layout *layout = last_part(source);

	if (layout)
		layout->fields[layout->nr_fields - 1].role.roles |= roles;
}

/**
 * spoor_describe_fetched() - say that a field of the part last begun is read through a pointer
 * @source: being found
 * @field: its index
 * @status: the index of the field that tells how the read went
 */
void spoor_describe_fetched(struct spoor_source *source, u32 field, u32 status)
{
	struct spoor_layout *layout = last_part(source);

	if (!layout)
		return;
	layout->fields[field].role.roles |= SPOOR_ROLE_FETCHED;
	layout->fields[field].role.status = status;
}

/* Append the time at which a timed call began. */
void spoor_describe_beginning(struct spoor_source *source)
{
	spoor_describe_field(source, "u64", sizeof(u64), 1, 0, "began");
	spoor_describe_roles(source, SPOOR_ROLE_CLOCK);
}

/* Append how long a call or a wait has lasted, which a trigger passes on. */
void spoor_describe_duration(struct spoor_source *source)
{
	struct spoor_event *event;

	spoor_describe_field(source, "u64", sizeof(u64), 1, 0, "duration");
	spoor_describe_roles(source, SPOOR_ROLE_DURATION);
	if (source->error)
		return;
	event = &source->events[source->nr_events - 1];
	event->duration_field = event->layout->nr_fields - 1;
	event->duration_end = event->layout->fixed_size;
}

/* Append the fields of spoor_emit_with_stacks(). */
void spoor_describe_stacks(struct spoor_source *source)
{
	spoor_describe_field(source, "void *", sizeof(long), 1, SPOOR_FIELD_DYNAMIC, "stack");
	spoor_describe_roles(source, SPOOR_ROLE_STACK);
	spoor_describe_field(source, "u64", sizeof(u64), 1, SPOOR_FIELD_DYNAMIC, "ustack");
	spoor_describe_roles(source, SPOOR_ROLE_USER_STACK);
}
