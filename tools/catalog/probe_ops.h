/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What sets one kind of probe apart from the others. Each kind has a file of its own, and probes.c
 * has the table of them.
 */
#ifndef SPOOR_CATALOG_PROBE_OPS_H
#define SPOOR_CATALOG_PROBE_OPS_H

#include "tools/trace/style.h"

struct function_matches;
struct function_set;

/**
 * struct probe_env - what the operations may use; the catalogue owns it
 * @device: the module
 * @tracefs: the directory
 */
struct probe_env {
	int device;
	int tracefs;
};

/* @number is a system call's, or else -1. */
struct source_name {
	char *name;
	int number;
};

struct source_names {
	struct source_name *list;
	size_t count;
};

/**
 * struct probe_ops - one kind of probe; every operation is optional, and @err is a positive errno
 * @selected_as: the probe whose patterns select its sources
 * @has_systems: its names are "system:event", and a pattern may give either half or both
 * @follows_modules: modules bring its sources and take them away, so they are listed again
 * @has_print_format: tracefs has a format file for each source, which names some of its values
 * @returns_errno: the field "ret" of its second part is a negative errno on failure
 * @times_calls: its sources have timed variants
 * @list: add the names of its sources to @names, in any order, and return 0 or -1
 * @match: for functions, which are too many to list: add those that @text stands for to @set
 * @style: improve on the @styles that the types of @event's fields have given
 * @explain_refusal: fill @error and return true, if it knows why @name could not be described
 * @explain_failure: the same for why @name could not be added to a channel
 * @explain_gap: fill @error with what @name has missed, if the module can fail to keep it in place
 */
struct probe_ops {
	enum spoor_probe_id selected_as;
	bool has_systems;
	bool follows_modules;
	bool has_print_format;
	bool returns_errno;
	bool times_calls;
	int (*list)(const struct probe_env *env, enum spoor_probe_id probe,
		    struct source_names *names, struct spoor_error *error);
	int (*match)(struct function_set *set, const char *text, struct function_matches *matches,
		     struct spoor_error *error);
	void (*style)(const struct spoor_source *source, const struct spoor_event *event,
		      struct spoor_style *styles);
	bool (*explain_refusal)(const struct probe_env *env, const char *name, int err,
				struct spoor_error *error);
	bool (*explain_failure)(const char *name, int err, struct spoor_error *error);
	void (*explain_gap)(const char *name, int err, struct spoor_error *error);
};

#endif
