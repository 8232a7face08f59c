/* SPDX-License-Identifier: GPL-2.0 */
/* The catalogue: what the running kernel can record, and the fields of each event. */
#ifndef SPOOR_CATALOG_CATALOG_H
#define SPOOR_CATALOG_CATALOG_H

#include "tools/common/message.h"
#include "tools/libspoor/spoor.h"

struct spoor_catalog;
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
};

/* Reads the names of everything on offer. @device stays the caller's. NULL on failure. */
struct spoor_catalog *spoor_catalog_open(int device, struct spoor_error *error);
void spoor_catalog_close(struct spoor_catalog *catalog);

/* Reads the tracepoints again, after modules have come or gone. Returns 0 or -1. */
int spoor_catalog_refresh(struct spoor_catalog *catalog, struct spoor_error *error);

/* The definitions of the events that were made through tracefs, one on each line. For free(). */
char *spoor_catalog_dynamic_events(const struct spoor_catalog *catalog);

const struct spoor_info *spoor_catalog_info(const struct spoor_catalog *catalog);

/* The context fields on offer. A field's place here is its index for spoor_add_context(). */
const struct spoor_event *spoor_catalog_contexts(const struct spoor_catalog *catalog);

/*
 * The names of a probe's sources, in order; NULL past the last. Those of tracepoints are the lines
 * of tracefs's available_events, which has entries that spoor_catalog_find() refuses.
 */
const char *spoor_catalog_name(const struct spoor_catalog *catalog, enum spoor_probe_id probe,
			       size_t index);

/* Describes a source of any probe: a kprobe or "mark" too. NULL, with errno, if the module won't. */
const struct spoor_source *spoor_catalog_find(struct spoor_catalog *catalog,
					      enum spoor_probe_id probe, const char *name);

/* The system call that a kernel function serves: "stat" for "newstat", and mostly its namesake. */
const char *spoor_syscall_of_function(const char *function);

/* The system call that a tracepoint name such as "syscalls:sys_enter_newstat" means, or NULL. */
const char *spoor_catalog_syscall_of(const struct spoor_catalog *catalog, const char *name);

/* Returns the index of the field called @name, or -1. */
int spoor_find_field(const struct spoor_event *event, const char *name);

#endif
