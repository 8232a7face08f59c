// SPDX-License-Identifier: GPL-2.0
/* spoor list: the lines of tracefs's available_events, and what spoor records for each. */
#include <errno.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tools/common/text.h"
#include "tools/catalog/device.h"
#include "tools/select/misspelt.h"
#include "tools/select/pattern.h"
#include "tools/trace/style.h"
#include "tools/cmd/commands.h"
#include "tools/cmd/list_functions.h"

#define NAME_WIDTH 47

static const char usage[] =
	"Usage: spoor list [OPTION...] [PATTERN...]\n"
	"Show the events that this kernel has, as system:event, or those that match patterns\n"
	"like sched_switch, 'sched:*', '*read*', '!irq:*' and @FILE.\n\n"
	"  -f, --fields    show each event's fields, and the path that serves it\n"
	"      --json      show all that as JSON\n"
	"  -s, --syscalls  show the system calls, by their names for 'spoor record -s'\n"
	"  -x, --contexts  show the context fields\n"
	"  -k, --kprobes   show the kernel's functions with their prototypes: -k 'vfs_*'\n"
	"  -u, --uprobes   show a binary's functions and USDT probes: -u libc, -u './a.out:ns::*'\n";

/**
 * struct line - one event to show
 * @name: the first column
 * @call: the system call that serves it, or NULL
 * @path: how it is served
 * @event: its fields; NULL if it is not served
 */
struct line {
	const char *name;
	const char *call;
	const char *path;
	const struct spoor_event *event;
};

struct listing {
	struct spoor_catalog *catalog;
	struct spoor_selection selection;
	bool fields, json, syscalls, contexts, kprobes, uprobes;
	size_t shown;
};

static void print_field(const struct spoor_field *field)
{
	fputs("    ", stdout);
	put_text(stdout, field->type);
	if (!*field->type || strchr(field->type, '\0')[-1] != '*')
		putchar(' ');
	put_text(stdout, field->name);
	if (field->flags & SPOOR_FIELD_DYNAMIC)
		fputs("[]", stdout);
	else if (field->flags & SPOOR_FIELD_ARRAY)
		printf("[%u]", field->count);
	putchar('\n');
}

static void print_line(const struct listing *listing, const struct line *line)
{
	int gap = NAME_WIDTH - (int)strlen(line->name);

	put_text(stdout, line->name);
	if (listing->fields || (line->call && !listing->syscalls))
		printf("%*s", gap > 0 ? gap : 1, "");
	if (listing->fields)
		printf("%s%s", line->path, line->call && !listing->syscalls ? " " : "");
	if (line->call && !listing->syscalls)
		printf("(-s %s)", line->call);
	putchar('\n');
	for (unsigned int i = 0; line->event && i < line->event->nr_fields; i++)
		print_field(&line->event->fields[i]);
}

static void json_member(const char *before, const char *key, const char *value)
{
	printf("%s\"%s\": ", before, key);
	put_json_text(stdout, value);
}

static const char *truth(unsigned int value)
{
	return value ? "true" : "false";
}

static void json_field(const struct spoor_field *field)
{
	json_member("{", "name", field->name);
	json_member(", ", "type", field->type);
	printf(", \"size\": %u, \"signed\": %s, \"text\": %s", field->size,
	       truth(field->flags & SPOOR_FIELD_SIGNED), truth(field->flags & SPOOR_FIELD_TEXT));
	if (field->flags & SPOOR_FIELD_DYNAMIC)
		fputs(", \"count\": \"dynamic\"", stdout);
	else if (field->flags & SPOOR_FIELD_ARRAY)
		printf(", \"count\": %u", field->count);
	putchar('}');
}

static void json_line(const struct listing *listing, const struct line *line)
{
	json_member(listing->shown ? ",\n  {" : "\n  {", "name", line->name);
	json_member(", ", "path", line->path);
	if (line->call)
		json_member(", ", "syscall", line->call);
	if (line->event)
		json_member(", ", "event", line->event->name);
	fputs(", \"fields\": [", stdout);
	for (unsigned int i = 0; line->event && i < line->event->nr_fields; i++) {
		fputs(i ? ", " : "", stdout);
		json_field(&line->event->fields[i]);
	}
	fputs("]}", stdout);
}

static void show(struct listing *listing, const struct line *line)
{
	if (listing->json)
		json_line(listing, line);
	else
		print_line(listing, line);
	listing->shown++;
}

static void describe(struct listing *listing, struct line *line, unsigned int part)
{
	const struct spoor_source *source;

	if (!listing->fields && !listing->json)
		return;
	if (line->call)
		source = spoor_catalog_find(listing->catalog, SPOOR_PROBE_SYSCALL, line->call);
	else
		source = spoor_catalog_find(listing->catalog, SPOOR_PROBE_TRACEPOINT, line->name);
	line->event = source ? &source->parts[part] : NULL;
	if (!source)
		line->path = "none";
	else if (line->call)
		line->path = "syscall";
	else
		line->path = source->traits & SPOOR_TRAIT_BRIDGED ? "bridged" : "compiled";
}

static bool is_wanted(struct listing *listing, const char *name)
{
	return !listing->selection.nr_patterns ||
	       spoor_selection_matches(&listing->selection, name);
}

/* A system call's own name finds its two lines as well. */
static bool is_wanted_call(struct listing *listing, const char *call)
{
	struct spoor_selection *selection = &listing->selection;

	return call && spoor_selection_names(selection, call) &&
	       spoor_selection_matches(selection, call);
}

static void list_events(struct listing *listing)
{
	const char *name;

	for (size_t i = 0; (name = spoor_catalog_name(listing->catalog, SPOOR_PROBE_TRACEPOINT, i));
	     i++) {
		struct line line = { name, spoor_catalog_syscall_of(listing->catalog, name) };

		if (!is_wanted(listing, name) && !is_wanted_call(listing, line.call))
			continue;
		describe(listing, &line, line.call && strstr(name, ":sys_exit_"));
		show(listing, &line);
	}
}

static void list_syscalls(struct listing *listing)
{
	const char *name;

	for (size_t i = 0; (name = spoor_catalog_name(listing->catalog, SPOOR_PROBE_SYSCALL, i));
	     i++) {
		struct line line = { name, name };

		if (!is_wanted(listing, name))
			continue;
		describe(listing, &line, 0);
		show(listing, &line);
	}
}

static void list_contexts(struct listing *listing)
{
	const struct spoor_event *contexts = spoor_catalog_contexts(listing->catalog);

	for (unsigned int i = 0; i < contexts->nr_fields; i++) {
		struct spoor_event one = { contexts->name, &contexts->fields[i], 1 };
		struct line line = { one.fields->name, .path = "context" };

		line.event = listing->fields || listing->json ? &one : NULL;
		if (is_wanted(listing, line.name))
			show(listing, &line);
	}
}

/* Returns whether there is anything left to do. */
static bool parse_arguments(struct listing *listing, int argc, char **argv)
{
	static const struct option options[] = {
		{ "fields", no_argument, NULL, 'f' },	{ "json", no_argument, NULL, 'j' },
		{ "syscalls", no_argument, NULL, 's' }, { "contexts", no_argument, NULL, 'x' },
		{ "kprobes", no_argument, NULL, 'k' },	{ "uprobes", no_argument, NULL, 'u' },
		{ "help", no_argument, NULL, 'h' },	{},
	};
	struct spoor_error error;
	int option;

	while ((option = getopt_long(argc, argv, ":fksuxh", options, NULL)) != -1) {
		if (option == '?' || option == ':')
			die_option("list", option, options, argv);
		if (option == 'h') {
			fputs(usage, stdout);
			return false;
		}
		listing->fields |= option == 'f';
		listing->json |= option == 'j';
		listing->syscalls |= option == 's';
		listing->contexts |= option == 'x';
		listing->kprobes |= option == 'k';
		listing->uprobes |= option == 'u';
	}
	/* No event's name begins like a path. */
	listing->uprobes |= optind < argc && like(argv[optind], "?(.|..)/*");
	if (listing->syscalls + listing->contexts + listing->kprobes + listing->uprobes > 1)
		die_usage("list", "choose one of --syscalls, --contexts, --kprobes and --uprobes");
	for (int i = optind; i < argc && !listing->kprobes && !listing->uprobes; i++)
		if (spoor_selection_add(&listing->selection, SPOOR_PROBE_TRACEPOINT, argv[i],
					&error))
			die("%s", error.text);
	return true;
}

static int report_unmatched(const struct listing *listing)
{
	const char *pattern = spoor_selection_unmatched(&listing->selection);
	struct spoor_error error;

	if (!pattern)
		return EXIT_SUCCESS;
	if (listing->contexts)
		spoor_fail(&error, "no context field matches '%s'", pattern);
	else
		spoor_no_such_event(listing->catalog,
				    listing->syscalls ? SPOOR_PROBE_SYSCALL :
							SPOOR_PROBE_TRACEPOINT,
				    pattern, &error);
	message("%s", error.text);
	return EXIT_FAILURE;
}

int cmd_list(int argc, char **argv)
{
	struct listing listing = {};
	struct spoor_error error;
	struct spoor_info info;
	int device, status;

	if (!parse_arguments(&listing, argc, argv))
		return finish_output();
	if (listing.kprobes)
		return list_kernel_functions(argv + optind, listing.json);
	if (listing.uprobes)
		return list_user_functions(argv + optind, listing.json);
	device = spoor_device_open(&info, &error);
	listing.catalog = device < 0 ? NULL : spoor_catalog_open(device, &error);
	if (!listing.catalog)
		die("%s", error.text);

	fputs(listing.json ? "[" : "", stdout);
	if (listing.contexts)
		list_contexts(&listing);
	else if (listing.syscalls)
		list_syscalls(&listing);
	else
		list_events(&listing);
	fputs(listing.json ? "\n]\n" : "", stdout);

	status = finish_output() ?: report_unmatched(&listing);
	spoor_selection_free(&listing.selection);
	spoor_catalog_close(listing.catalog);
	close(device);
	return status;
}
