// SPDX-License-Identifier: GPL-2.0
/*
 * Tracepoints are named by tracefs and system calls by the module. The module describes both, which
 * is asked of it only for the sources that somebody wants.
 */
#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tools/common/mount.h"
#include "tools/catalog/catalog.h"
#include "tools/trace/style.h"

#define TRACEFS	     "/sys/kernel/tracing"
#define USUAL_FIELDS 32

struct names {
	char **names;
	size_t count;
};

struct syscall {
	char *name;
	unsigned int number;
};

struct syscalls {
	struct syscall *calls;
	size_t count;
};

/* @generation is the catalogue's when the module last agreed with @source. */
struct known {
	struct spoor_source source;
	unsigned int generation;
	struct known *next;
};

struct spoor_catalog {
	int device;
	int tracefs;
	struct spoor_info info;
	struct spoor_event contexts;
	struct names tracepoints;
	struct syscalls native, compat;
	unsigned int generation;
	struct known *entries; /* all there have been */
	void *current;	       /* a tsearch() tree of the newest for each name */
	void *tables;
};

/* Returns a whole file for free(), or NULL with errno. */
static char *read_tracefs(const struct spoor_catalog *catalog, const char *path)
{
	int fd = openat(catalog->tracefs, path, O_RDONLY | O_CLOEXEC);
	size_t size = 0, capacity = 0;
	char *text = NULL;
	ssize_t got;

	if (fd < 0)
		return NULL;
	do {
		if (capacity - size < 4096) {
			capacity = 2 * capacity + 8192;
			text = xreallocarray(text, capacity, 1);
		}
		got = TEMP_FAILURE_RETRY(read(fd, text + size, capacity - size - 1));
		size += got > 0 ? got : 0;
	} while (got > 0);
	close(fd);
	text[size] = '\0';
	if (!got)
		return text;
	free(text);
	return NULL;
}

char *spoor_catalog_dynamic_events(const struct spoor_catalog *catalog)
{
	return read_tracefs(catalog, "dynamic_events") ?: xstrdup("");
}

static int compare_names(const void *a, const void *b)
{
	return strcmp(*(char *const *)a, *(char *const *)b);
}

static void free_names(struct names *names)
{
	while (names->count)
		free(names->names[--names->count]);
	free(names->names);
	names->names = NULL;
}

/* Two modules may give their events one name. */
static void sort_without_repeats(struct names *names)
{
	size_t kept = 0;

	if (!names->count)
		return;
	qsort(names->names, names->count, sizeof(*names->names), compare_names);
	for (size_t i = 1; i < names->count; i++) {
		if (strcmp(names->names[i], names->names[kept]))
			names->names[++kept] = names->names[i];
		else
			free(names->names[i]);
	}
	names->count = kept + 1;
}

int spoor_catalog_refresh(struct spoor_catalog *catalog, struct spoor_error *error)
{
	char *text = read_tracefs(catalog, "available_events"), *rest = text, *line;
	struct names *names = &catalog->tracepoints;

	if (!text)
		return spoor_fail(error,
				  "cannot read tracefs's available_events: %m; run spoor as root");
	free_names(names);
	while ((line = strtok_r(rest, "\n", &rest)))
		*APPEND(names->names, names->count) = xstrdup(line);
	sort_without_repeats(names);
	free(text);
	catalog->generation++;
	return 0;
}

static void read_syscalls(struct syscalls *table, int device, enum spoor_probe_id probe)
{
	char name[SPOOR_NAME_SIZE];
	int number = -1;

	while ((number = spoor_next_syscall(device, probe, number + 1, name)) >= 0)
		*APPEND(table->calls, table->count) = (struct syscall){ xstrdup(name), number };
	if (!table->count)
		return;
	*APPEND(table->calls, table->count) = (struct syscall){ xstrdup("unknown"), -1 };
	qsort(table->calls, table->count, sizeof(*table->calls), compare_names);
}

static const struct syscalls *syscalls_of(const struct spoor_catalog *catalog,
					  enum spoor_probe_id probe)
{
	static const struct syscalls none;

	if (probe == SPOOR_PROBE_SYSCALL)
		return &catalog->native;
	return probe == SPOOR_PROBE_COMPAT_SYSCALL ? &catalog->compat : &none;
}

static const struct syscall *find_syscall(const struct syscalls *table, const char *name)
{
	if (!table->count)
		return NULL;
	return bsearch(&name, table->calls, table->count, sizeof(*table->calls), compare_names);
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

	catalog->device = device;
	catalog->tracefs = open_kernel_fs("tracefs", TRACEFS, TRACEFS_MAGIC);
	if (catalog->tracefs < 0)
		ret = spoor_fail(error,
				 "cannot reach tracefs, which names the kernel's events: %m\n"
				 "Mount it: mount -t tracefs nodev " TRACEFS);
	else if (ret)
		spoor_fail(error, "the module does not answer: %s; try 'spoor status'",
			   strerror(-ret));
	if (ret || spoor_catalog_refresh(catalog, error)) {
		spoor_catalog_close(catalog);
		return NULL;
	}
	read_syscalls(&catalog->native, device, SPOOR_PROBE_SYSCALL);
	read_syscalls(&catalog->compat, device, SPOOR_PROBE_COMPAT_SYSCALL);
	read_contexts(&catalog->contexts, device);
	return catalog;
}

static void free_entry(struct known *entry)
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

static void free_syscalls(struct syscalls *table)
{
	while (table->count)
		free(table->calls[--table->count].name);
	free(table->calls);
}

static void keep(void *node)
{
}

void spoor_catalog_close(struct spoor_catalog *catalog)
{
	if (!catalog)
		return;
	tdestroy(catalog->current, keep);
	while (catalog->entries) {
		struct known *entry = catalog->entries;

		catalog->entries = entry->next;
		free_entry(entry);
	}
	spoor_free_tables(catalog->tables);
	free_syscalls(&catalog->native);
	free_syscalls(&catalog->compat);
	free_names(&catalog->tracepoints);
	free((void *)catalog->contexts.fields);
	if (catalog->tracefs >= 0)
		close(catalog->tracefs);
	free(catalog);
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
	const struct syscalls *table = syscalls_of(catalog, probe);

	if (probe == SPOOR_PROBE_TRACEPOINT)
		return index < catalog->tracepoints.count ? catalog->tracepoints.names[index] :
							    NULL;
	return index < table->count ? table->calls[index].name : NULL;
}

const char *spoor_catalog_syscall_of(const struct spoor_catalog *catalog, const char *name)
{
	const struct syscall *call;
	char function[SPOOR_NAME_SIZE];

	if (sscanf(name, "syscalls:sys_enter_%127s", function) != 1 &&
	    sscanf(name, "syscalls:sys_exit_%127s", function) != 1)
		return NULL;
	call = find_syscall(&catalog->native, spoor_syscall_of_function(function));
	call = call ?: find_syscall(&catalog->native, function);
	return call ? call->name : NULL;
}

static int describe_part(const struct spoor_catalog *catalog, struct spoor_source *source,
			 unsigned int part)
{
	struct spoor_describe_event answer = { sizeof(answer), .probe = source->probe,
					       .part = part };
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
		count = spoor_describe_source(catalog->device, &answer);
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

static void style_tracepoint(struct spoor_catalog *catalog, const char *name,
			     const struct spoor_event *event, struct spoor_style *styles)
{
	static const char label[] = "\nprint fmt: ";
	int system = strcspn(name, ":");
	char *path = xasprintf("events/%.*s/%s/format", system, name, event->name);
	char *text = read_tracefs(catalog, path);
	const char *format = text ? strstr(text, label) : NULL;

	if (format)
		spoor_style_by_format(styles, event, format + strlen(label), &catalog->tables);
	free(text);
	free(path);
}

static void style_part(struct spoor_catalog *catalog, const struct spoor_source *source,
		       struct spoor_event *event)
{
	struct spoor_style *styles = xcalloc(event->nr_fields, sizeof(*styles));

	for (unsigned int i = 0; i < event->nr_fields; i++) {
		styles[i] = spoor_style_by_type(&event->fields[i]);
		if (source->probe != SPOOR_PROBE_KPROBE)
			spoor_style_by_name(&styles[i], source->name, event->fields[i].name);
		else
			styles[i].base = 16;
	}
	if (source->probe == SPOOR_PROBE_TRACEPOINT)
		style_tracepoint(catalog, source->name, event, styles);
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

	return (int)left->probe - (int)right->probe ?: strcmp(left->name, right->name);
}

static struct known *describe(struct spoor_catalog *catalog, enum spoor_probe_id probe,
			      const char *name)
{
	const struct syscall *call = find_syscall(syscalls_of(catalog, probe), name);
	struct known *entry = xcalloc(1, sizeof(*entry));

	entry->source = (struct spoor_source){
		.probe = probe,
		.name = xstrdup(name),
		.number = call ? (int)call->number : -1,
		.nr_parts = 1,
	};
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

const struct spoor_source *spoor_catalog_find(struct spoor_catalog *catalog,
					      enum spoor_probe_id probe, const char *name)
{
	struct known key = { .source = { .probe = probe, .name = name } }, *entry;
	struct known **slot = tfind(&key, &catalog->current, compare_entries);

	if (slot && (probe != SPOOR_PROBE_TRACEPOINT || (*slot)->generation == catalog->generation))
		return &(*slot)->source;
	entry = describe(catalog, probe, name);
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
