/* SPDX-License-Identifier: GPL-2.0 */
/* Events as the module describes them, and as the metadata declares them. */
#ifndef SPOOR_TRACE_SOURCE_H
#define SPOOR_TRACE_SOURCE_H

#include "spoor_ioctl.h"
#include "spoor_packet.h"
#include "tools/common/message.h"

struct spoor_style;

/**
 * struct spoor_event - one class of records
 * @name: as in a trace
 * @fields: in the order of the fixed part
 * @nr_fields: how many
 * @styles: how to show each field; NULL to go by its type alone
 * @roles: what each field means; NULL if nothing is known of any
 */
struct spoor_event {
	const char *name;
	const struct spoor_field *fields;
	unsigned int nr_fields;
	const struct spoor_style *styles;
	const struct spoor_role *roles;
};

/**
 * struct spoor_source - what one SPOOR_ADD_EVENT records
 * @probe: where it comes from
 * @name: within that probe
 * @number: of a system call, else -1
 * @traits: SPOOR_TRAIT_*
 * @nr_parts: how many events it has, and so how many ids it takes
 * @parts: those events
 * @params: with which it was described, and is to be added; or NULL
 * @params_size: in bytes
 * @timed: as in SPOOR_EVENT_TIMED. It is the twin of the source that has its name.
 * @function: what is known of it, if it is a function that is described with parameters; or NULL
 * @binary: the path of the program or library that has that function, or NULL
 *
 * A source lives as long as its catalogue and never changes. The same name gives the same address,
 * unless a module came back with other fields.
 */
struct spoor_source {
	enum spoor_probe_id probe;
	const char *name;
	int number;
	unsigned int traits;
	unsigned int nr_parts;
	struct spoor_event parts[SPOOR_MAX_PARTS];
	const void *params;
	unsigned int params_size;
	bool timed;
	const struct probed_function *function;
	const char *binary;
};

/* Whether a field is a length of time or a moment, in nanoseconds. */
static inline bool spoor_is_time(const struct spoor_event *event, unsigned int index)
{
	return event->roles && event->roles[index].roles & (SPOOR_ROLE_DURATION | SPOOR_ROLE_CLOCK);
}

/* Returns the index of the field called @name, or -1. */
int spoor_find_field(const struct spoor_event *event, const char *name);

#endif
