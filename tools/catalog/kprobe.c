// SPDX-License-Identifier: GPL-2.0
/* Kernel functions. Nothing lists those that can be probed, so the module is asked about each. */
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "tools/catalog/kernel_functions.h"
#include "tools/catalog/kprobe.h"

/* An older module gives only registers, of which no type is known. */
static void style(const struct spoor_source *source, const struct spoor_event *event,
		  struct spoor_style *styles)
{
	for (unsigned int i = 0; i < event->nr_fields; i++)
		if (!source->params && !spoor_is_time(event, i))
			styles[i].base = 16;
}

static bool is_loaded_module(const char *name, int length)
{
	char *path = xasprintf("/sys/module/%.*s/initstate", length, name);
	bool loaded = !access(path, F_OK);

	free(path);
	return loaded;
}

static bool suggest_renamed(const char *name, struct spoor_error *error)
{
	FILE *kallsyms = fopen("/proc/kallsyms", "re");
	char *renamed;

	if (!kallsyms)
		return false;
	renamed = kernel_function_renamed(kallsyms, name);
	fclose(kallsyms);
	if (!renamed)
		return false;
	spoor_fail_more(
		error,
		"the kernel has no such function, since the compiler has renamed it; use -k %s",
		renamed);
	free(renamed);
	return true;
}

static int no_such_function(const char *name, struct spoor_error *error)
{
	int length = strcspn(name, ":");

	spoor_fail(error, "cannot probe %s: ", name);
	if (suggest_renamed(name, error))
		return -1;
	if (!name[length])
		return spoor_fail_more(
			error,
			"the kernel has no such function; look in /proc/kallsyms, and load its module first");
	if (is_loaded_module(name, length))
		return spoor_fail_more(
			error, "the module %.*s has no such function; look in /proc/kallsyms",
			length, name);
	return spoor_fail_more(
		error,
		"no kernel module called %.*s is loaded\n"
		"-k takes a kernel function, as SYMBOL or MODULE:SYMBOL. Use -u for a program or a library.",
		length, name);
}

static const char *why_switched_off(void)
{
	char value[8];
	int err = read_line("/proc/sys/kernel/ftrace_enabled", value, sizeof(value));

	if (!err && *value == '0')
		return "kprobes need ftrace, which is switched off; run: sysctl kernel.ftrace_enabled=1";
	if (err == -ENODEV)
		return "kprobes need ftrace, which has shut itself down until the next boot; see dmesg";
	return "all kprobes are switched off; run: " ARM_KPROBES;
}

static const char *why_not_probed(int err)
{
	switch (err) {
	case EINVAL:
		return "the kernel allows no probe there; choose a function that calls it, or that it calls";
	case EADDRNOTAVAIL:
		return "several functions have that name; MODULE:SYMBOL picks the one in a module";
	case ENOMEM:
		return "memory is short; probe fewer functions, or lower --subbuf-size or --subbufs";
	case ENODEV:
		return why_switched_off();
	case EOPNOTSUPP:
		return "spoor has no kprobes on this kernel or its architecture; use a tracepoint from \"spoor list\"";
	default:
		return NULL;
	}
}

static bool explain_refusal(const struct probe_env *env, const char *name, int err,
			    struct spoor_error *error)
{
	if (err == ENOENT)
		no_such_function(name, error);
	else if (err == EOPNOTSUPP)
		spoor_fail(error, "cannot probe %s: %s", name, why_not_probed(err));
	else
		spoor_fail(error, "the function '%s' cannot be probed: %s; try one that calls it",
			   name, strerror(err));
	return true;
}

static bool explain_failure(const char *name, int err, struct spoor_error *error)
{
	const char *why = why_not_probed(err);

	if (err == ENOENT)
		no_such_function(name, error);
	else if (why)
		spoor_fail(error, "cannot probe %s: %s", name, why);
	return err == ENOENT || why;
}

static void explain_gap(const char *name, int err, struct spoor_error *error)
{
	const char *why = err == ENODEV ? "kprobes were switched off" : why_not_probed(err);

	spoor_fail(error, "%s was not probed again when its module came back: %s", name,
		   why ?: strerror(err));
}

const struct probe_ops kprobe_ops = {
	.selected_as = SPOOR_PROBE_KPROBE,
	.times_calls = true,
	.match = kernel_functions_match,
	.style = style,
	.explain_refusal = explain_refusal,
	.explain_failure = explain_failure,
	.explain_gap = explain_gap,
};
