// SPDX-License-Identifier: GPL-2.0
/* spoor status: whether tracing works here, and if not, what to do. It changes nothing. */
#include <getopt.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "tools/common/parse.h"
#include "tools/common/text.h"
#include "tools/catalog/catalog.h"
#include "tools/catalog/device.h"
#include "tools/cmd/commands.h"
#include "version.h"

static const char usage[] =
	"Usage: spoor status [MODULE.ko]\n"
	"Say whether tracing works here, and if not, what to do. The exit status says so too.\n"
	"With a file, say whether that module can be loaded into this kernel.\n";

static __printf(2, 3) void row(const char *label, const char *format, ...)
{
	char text[sizeof(struct spoor_error)], *rest = text;
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	for (; rest; label = "") {
		const char *line = strsep(&rest, "\n");

		printf("%-12s", label);
		put_text(stdout, line);
		putchar('\n');
	}
}

static size_t count_names(const struct spoor_catalog *catalog, enum spoor_probe_id probe,
			  const char *except)
{
	const char *name;
	size_t count = 0;

	for (size_t i = 0; (name = spoor_catalog_name(catalog, probe, i)); i++)
		count += !starts_with(name, except);
	return count;
}

static void show_features(uint32_t features)
{
	static const struct {
		uint32_t bit;
		const char *name;
	} all[] = {
		{ SPOOR_FEATURE_BRIDGE, "bridged tracepoints" },
		{ SPOOR_FEATURE_SYSCALLS, "system calls" },
		{ SPOOR_FEATURE_COMPAT_SYSCALLS, "32-bit calls" },
		{ SPOOR_FEATURE_KPROBES, "kprobes" },
		{ SPOOR_FEATURE_UPROBES, "uprobes" },
		{ SPOOR_FEATURE_PERF_COUNTERS, "perf counters" },
		{ SPOOR_FEATURE_CGROUPS, "cgroups" },
	};
	char lists[2][128] = {};

	for (size_t i = 0; i < ARRAY_SIZE(all); i++) {
		char *list = lists[!(features & all[i].bit)];

		sprintf(strchr(list, '\0'), "%s%s", *list ? ", " : "", all[i].name);
	}
	if (*lists[0])
		row("has", "%s", lists[0]);
	if (*lists[1])
		row("lacks", "%s, for want of support for this kernel or its architecture",
		    lists[1]);
}

static int check_loaded(struct spoor_error *error)
{
	struct spoor_catalog *catalog;
	char size[FORMAT_SIZE];
	struct spoor_info info;
	int device = spoor_device_open(&info, error);

	if (device < 0) {
		row("module", "loaded");
		return -1;
	}
	row("module", "loaded, release %.31s, ABI %u", info.release, info.abi_version);
	if (strcmp(info.release, SPOOR_VERSION))
		row("", "The releases differ, but work together. 'rmmod spoor' lets a new one in.");
	show_features(info.features);
	row("limits", "%u sub-buffers of %s, %u context fields, %u comparisons in a filter",
	    info.max_subbufs, format_size(size, info.max_subbuf_size), info.max_contexts,
	    info.max_filter_tests);

	catalog = spoor_catalog_open(device, error);
	if (!catalog) {
		close(device);
		return -1;
	}
	row("events", "%zu tracepoints, %zu system calls",
	    count_names(catalog, SPOOR_PROBE_TRACEPOINT, "syscalls:"),
	    count_names(catalog, SPOOR_PROBE_SYSCALL, "unknown"));
	spoor_catalog_close(catalog);
	close(device);
	return 0;
}

static int check_installed(struct spoor_error *error)
{
	char path[PATH_MAX];

	if (spoor_modinfo("spoor", "filename", path, sizeof(path)))
		row("module", "not loaded; 'spoor record' loads %s", path);
	else
		row("module", "not loaded");
	if (spoor_check_module("spoor", error))
		return -1;
	return geteuid() ? spoor_fail(error, "only root has permission to trace; use sudo") : 0;
}

static int check_file(const char *file, struct spoor_error *error)
{
	char *path = realpath(file, NULL);
	int ret;

	if (!path)
		return spoor_fail(error, "cannot find '%s': %m", file);
	row("module", "%s", path);
	ret = spoor_check_module(path, error);
	free(path);
	return ret;
}

int cmd_status(int argc, char **argv)
{
	struct spoor_error error;
	struct utsname uts;
	int ret;

	take_only_help("status", usage, argc, argv);
	if (argc - optind > 1)
		die_usage("status", "one module at a time, please");

	uname(&uts);
	row("spoor", SPOOR_VERSION);
	row("kernel", "%s %s", uts.release, uts.machine);
	row("lockdown", "%s", spoor_lockdown());
	if (optind < argc)
		ret = check_file(argv[optind], &error);
	else
		ret = spoor_module_is_loaded() ? check_loaded(&error) : check_installed(&error);
	if (ret)
		row("not usable", "%s", error.text);
	else
		row("usable", "yes");
	return finish_output() || ret ? EXIT_FAILURE : EXIT_SUCCESS;
}
