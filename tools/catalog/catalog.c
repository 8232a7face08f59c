// SPDX-License-Identifier: GPL-2.0
/*
 * Each kind of probe lists its sources. The module describes them, and is asked to do so only for
 * the sources that somebody wants.
 */
#include <errno.h>
#include <search.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tools/catalog/catalog.h"
#include "tools/catalog/dynamic.h"
#include "tools/catalog/function_set.h"
#include "tools/catalog/printfmt.h"
#include "tools/catalog/probes.h"
#include "tools/catalog/syscall_names.h"
#include "tools/catalog/tracefs.h"

#define USUAL_FIELDS 32

/* @generation is the catalogue's when the module last agreed with @source. */
struct catalog_entry {
	struct spoor_source source;
	unsigned int generation;
	struct catalog_entry *next;
};

struct spoor_catalog {
	struct probe_env env;
	struct spoor_info info;
	struct spoor_event contexts;
	void *params[NR_PROBES];
	size_t params_sizes[NR_PROBES];
	struct source_names names[NR_PROBES];
	unsigned int generation;
	struct catalog_entry *entries; /* all there have been */
	void *current;		       /* a tsearch() tree of the newest for each name */
	struct format_names formats;
	struct function_set functions;
};

static int compare_names(const void *a, const void *b)
{
	const struct source_name *left = a, *right = b;

	return strcmp(left->name, right->name);
}

static void free_names(struct source_names *names)
{
	while (names->count)
		free(names->list[--names->count].name);
	free(names->list);
	names->list = NULL;
}

/* Two modules may give their events one name. */
static void sort_without_repeats(struct source_names *names)
{
	size_t kept = 0;

	if (!names->count)
		return;
	qsort(names->list, names->count, sizeof(*names->list), compare_names);
	for (size_t i = 1; i < names->count; i++) {
		if (compare_names(&names->list[i], &names->list[kept]))
			names->list[++kept] = names->list[i];
		else
			free(names->list[i].name);
	}
	names->count = kept + 1;
}

static const struct source_name *find_name(const struct source_names *names, const char *name)
{
	struct source_name key = { (char *)name };

	if (!names->count)
		return NULL;
	return bsearch(&key, names->list, names->count, sizeof(key), compare_names);
}

static int read_names(struct spoor_catalog *catalog, bool again, struct spoor_error *error)
{
	for (enum spoor_probe_id probe = 0; probe < NR_PROBES; probe++) {
		const struct probe_ops *ops = probe_ops(probe);
		struct source_names names = {};

		if (!ops->list || (again && !ops->follows_modules))
			continue;
		if (ops->list(&catalog->env, probe, &names, error))
			return -1;
		sort_without_repeats(&names);
		free_names(&catalog->names[probe]);
		catalog->names[probe] = names;
	}
	catalog->generation++;
	return 0;
}

int spoor_catalog_refresh(struct spoor_catalog *catalog, struct spoor_error *error)
{
	return read_names(catalog, true, error);
}

static void read_contexts(struct spoor_event *contexts, int device)
{
	struct spoor_field *fields = NULL, field;
	unsigned int count = 0;

	while (!spoor_describe_context(device, count, &field))
		*APPEND(fields, count) = field;
	*contexts = (struct spoor_event){ .name = "context", .fields = fields, .nr_fields = count };
}

struct spoor_catalog *spoor_catalog_open(int device, struct spoor_error *error)
{
	struct spoor_catalog *catalog = xcalloc(1, sizeof(*catalog));
	int ret = spoor_get_info(device, &catalog->info);

	catalog->env.device = device;
	catalog->functions.word_size = catalog->info.word_bits / CHAR_BIT;
	catalog->functions.btf.directory = BTF_DIRECTORY;
	catalog->formats.enumerators.btf = &catalog->functions.btf;
	catalog->env.tracefs = tracefs_open(error);
	if (catalog->env.tracefs >= 0 && ret)
		spoor_fail(error, "the module does not answer: %s; try 'spoor status'",
			   strerror(-ret));
	if (catalog->env.tracefs < 0 || ret || read_names(catalog, false, error)) {
		spoor_catalog_close(catalog);
		return NULL;
	}
	read_contexts(&catalog->contexts, device);
	return catalog;
}

static void free_entry(struct catalog_entry *entry)
{
	for (unsigned int i = 0; i < SPOOR_MAX_PARTS; i++) {
		free((void *)entry->source.parts[i].name);
		free((void *)entry->source.parts[i].fields);
		free((void *)entry->source.parts[i].styles);
		free((void *)entry->source.parts[i].roles);
	}
	free((void *)entry->source.name);
	free(entry);
}

/* The list of entries owns the nodes of the tree. */
static void free_nothing(void *node)
{
}

void spoor_catalog_close(struct spoor_catalog *catalog)
{
	if (!catalog)
		return;
	tdestroy(catalog->current, free_nothing);
	while (catalog->entries) {
		struct catalog_entry *entry = catalog->entries;

		catalog->entries = entry->next;
		free_entry(entry);
	}
	spoor_free_format_names(&catalog->formats);
	function_set_clear(&catalog->functions);
	for (enum spoor_probe_id probe = 0; probe < NR_PROBES; probe++) {
		free_names(&catalog->names[probe]);
		free(catalog->params[probe]);
	}
	free((void *)catalog->contexts.fields);
	if (catalog->env.tracefs >= 0)
		close(catalog->env.tracefs);
	free(catalog);
}

void spoor_catalog_set_params(struct spoor_catalog *catalog, enum spoor_probe_id probe,
			      const void *params, size_t size)
{
	catalog->params[probe] = memcpy(xreallocarray(catalog->params[probe], size, 1), params,
					size);
	catalog->params_sizes[probe] = size;
}

struct function_set *spoor_catalog_functions(struct spoor_catalog *catalog)
{
	return &catalog->functions;
}

const struct spoor_info *spoor_catalog_info(const struct spoor_catalog *catalog)
{
	return &catalog->info;
}

const struct spoor_event *spoor_catalog_contexts(const struct spoor_catalog *catalog)
{
	return &catalog->contexts;
}

const char *spoor_catalog_name(const struct spoor_catalog *catalog, enum spoor_probe_id probe,
			       size_t index)
{
	const struct source_names *names = &catalog->names[probe];

	return index < names->count ? names->list[index].name : NULL;
}

const char *spoor_catalog_syscall_of(const struct spoor_catalog *catalog, const char *name)
{
	const struct source_names *calls = &catalog->names[SPOOR_PROBE_SYSCALL];
	char entry[sizeof("sys_") + SPOOR_NAME_SIZE] = "sys_", *function = strchr(entry, '\0');
	struct spoor_describe_event event;
	const struct source_name *call;

	if (sscanf(name, "syscalls:sys_enter_%127s", function) != 1 &&
	    sscanf(name, "syscalls:sys_exit_%127s", function) != 1)
		return NULL;
	/* The same function serves different calls on different machines, so the module is asked. */
	if (spoor_describe_event(catalog->env.device, SPOOR_PROBE_SYSCALL, entry, 0, NULL, 0,
				 &event) >= 0)
		call = find_name(calls, event.name + strlen("syscall_entry_"));
	else
		call = find_name(calls, spoor_syscall_of_function(function)) ?:
			       find_name(calls, function);
	return call ? call->name : NULL;
}

static int describe_part(const struct spoor_catalog *catalog, struct spoor_source *source,
			 unsigned int part)
{
	struct spoor_describe_event answer = {
		.size = sizeof(answer),
		.flags = source->timed ? SPOOR_EVENT_TIMED : 0,
		.probe = source->probe,
		.part = part,
		.params = (uintptr_t)source->params,
		.params_size = source->params_size,
	};
	struct spoor_event *event = &source->parts[part];
	struct spoor_field *fields = NULL;
	struct spoor_role *roles = NULL;
	int room, count = USUAL_FIELDS;

	if (!memccpy(answer.source, source->name, '\0', sizeof(answer.source)))
		return -ENAMETOOLONG;
	do {
		room = count;
		fields = xreallocarray(fields, room, sizeof(*fields));
		if (catalog->info.features & SPOOR_FEATURE_ROLES)
			roles = xreallocarray(roles, room, sizeof(*roles));
		answer.fields = (uintptr_t)fields;
		answer.roles = (uintptr_t)roles;
		answer.nr_fields = room;
		count = spoor_describe_source(catalog->env.device, &answer);
	} while (count > room);
	if (count < 0) {
		free(fields);
		free(roles);
		return count;
	}
	event->name = xstrdup(answer.name);
	event->fields = xreallocarray(fields, count, sizeof(*fields));
	event->roles = roles;
	event->nr_fields = count;
	source->nr_parts = answer.nr_parts < SPOOR_MAX_PARTS ? answer.nr_parts : SPOOR_MAX_PARTS;
	source->traits = answer.traits;
	return 0;
}

/* The list is read each time, since it grows as modules come. */
static void name_strings(struct spoor_catalog *catalog, struct spoor_style *style)
{
	char *list = tracefs_read(catalog->env.tracefs, "printk_formats");

	style->names = list ? spoor_string_table(list, &catalog->formats) : NULL;
	if (!style->names)
		style->naming = SPOOR_NAMING_NONE;
	free(list);
}

/* This is not in struct probe_ops, because the readers link those and must not need libtraceevent. */
static void style_by_print_format(struct spoor_catalog *catalog, const char *name,
				  const struct spoor_event *event, struct spoor_style *styles)
{
	static const char label[] = "\nprint fmt: ";
	char *system = xstrndup(name, strcspn(name, ":"));
	char *path = xasprintf("events/%s/%s/format", system, event->name);
	char *text = tracefs_read(catalog->env.tracefs, path);
	const char *format = text ? strstr(text, label) : NULL;

	if (format)
		spoor_style_by_format(styles, event, system, format + strlen(label),
				      &catalog->formats);
	for (unsigned int i = 0; i < event->nr_fields; i++)
		if (styles[i].naming == SPOOR_NAMING_STRINGS)
			name_strings(catalog, &styles[i]);
	free(text);
	free(system);
	free(path);
}

static void style_part(struct spoor_catalog *catalog, const struct spoor_source *source,
		       struct spoor_event *event)
{
	struct spoor_style *styles = xcalloc(event->nr_fields, sizeof(*styles));
	const struct probe_ops *ops = probe_ops(source->probe);

	for (unsigned int i = 0; i < event->nr_fields; i++)
		styles[i] = spoor_style_by_type(&event->fields[i]);
	if (ops->has_print_format)
		style_by_print_format(catalog, source->name, event, styles);
	if (ops->style)
		ops->style(source, event, styles);
	if (source->function)
		probed_style(source->function, event - source->parts, event, styles);
	event->styles = styles;
}

static bool same_fields(const struct spoor_source *a, const struct spoor_source *b)
{
	for (unsigned int i = 0; i < SPOOR_MAX_PARTS; i++) {
		const struct spoor_event *left = &a->parts[i], *right = &b->parts[i];

		if (left->nr_fields != right->nr_fields ||
		    (left->nr_fields &&
		     memcmp(left->fields, right->fields, left->nr_fields * sizeof(*left->fields))))
			return false;
	}
	return true;
}

static int compare_entries(const void *a, const void *b)
{
	const struct spoor_source *left = a, *right = b;

	return (int)left->probe - (int)right->probe ?:
		       left->timed - right->timed   ?:
						      strcmp(left->name, right->name);
}

static void set_function_params(struct spoor_catalog *catalog, struct spoor_source *source)
{
	struct probed_function *function = function_set_find(&catalog->functions, source->probe,
							     source->name);

	if (!function ||
	    !(catalog->info.features & (SPOOR_FEATURE_FETCHES | SPOOR_FEATURE_UPROBES)))
		return;
	source->function = function;
	source->binary = function->file ? function->file->path : NULL;
	source->params = function_set_params(&catalog->functions, function);
	source->params_size = sizeof(function->params);
}

static struct catalog_entry *describe(struct spoor_catalog *catalog, enum spoor_probe_id probe,
				      const char *name, bool timed)
{
	const struct source_name *listed = find_name(&catalog->names[probe], name);
	struct catalog_entry *entry = xcalloc(1, sizeof(*entry));

	entry->source = (struct spoor_source){
		.probe = probe,
		.name = xstrdup(name),
		.number = listed ? listed->number : -1,
		.nr_parts = 1,
		.params = catalog->params[probe_ops(probe)->selected_as],
		.params_size = catalog->params_sizes[probe_ops(probe)->selected_as],
		.timed = timed,
	};
	set_function_params(catalog, &entry->source);
	for (unsigned int part = 0; part < entry->source.nr_parts; part++) {
		int ret = describe_part(catalog, &entry->source, part);

		if (ret) {
			free_entry(entry);
			errno = -ret;
			return NULL;
		}
	}
	return entry;
}

static const struct spoor_source *find(struct spoor_catalog *catalog, enum spoor_probe_id probe,
				       const char *name, bool timed)
{
	struct catalog_entry key = { { .probe = probe, .name = name, .timed = timed } }, *entry;
	struct catalog_entry **slot = tfind(&key, &catalog->current, compare_entries);

	if (slot &&
	    (!probe_ops(probe)->follows_modules || (*slot)->generation == catalog->generation))
		return &(*slot)->source;
	entry = describe(catalog, probe, name, timed);
	if (!entry)
		return NULL;

	if (slot && same_fields(&(*slot)->source, &entry->source)) {
		free_entry(entry);
	} else {
		for (unsigned int part = 0; part < entry->source.nr_parts; part++)
			style_part(catalog, &entry->source, &entry->source.parts[part]);
		entry->next = catalog->entries;
		catalog->entries = entry;
		slot = tsearch(entry, &catalog->current, compare_entries);
		if (!slot)
			die("out of memory");
		*slot = entry;
	}
	(*slot)->generation = catalog->generation;
	return &(*slot)->source;
}

const struct spoor_source *spoor_catalog_find(struct spoor_catalog *catalog,
					      enum spoor_probe_id probe, const char *name)
{
	return find(catalog, probe, name, false);
}

const struct spoor_source *spoor_catalog_find_timed(struct spoor_catalog *catalog,
						    enum spoor_probe_id probe, const char *name)
{
	return find(catalog, probe, name, true);
}

bool spoor_catalog_explain_refusal(const struct spoor_catalog *catalog, enum spoor_probe_id probe,
				   const char *name, int err, struct spoor_error *error)
{
	const struct probe_ops *ops = probe_ops(probe);

	return ops->explain_refusal && ops->explain_refusal(&catalog->env, name, err, error);
}

void spoor_catalog_explain_dynamic(const struct spoor_catalog *catalog, const char *name,
				   struct spoor_error *error)
{
	explain_dynamic_event(catalog->env.tracefs, name, error);
}
