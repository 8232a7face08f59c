// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "tools/catalog/function_set.h"
#include "tools/record/functions.h"
#include "tools/record/scope.h"

static int by_name(const void *a, const void *b)
{
	return strcmp(((const struct probed_function *)a)->name,
		      ((const struct probed_function *)b)->name);
}

/**
 * functions_warn_of_missing_types() - say which kernel functions have no BTF
 * @session: whose channels have their events
 */
void functions_warn_of_missing_types(const struct session *session)
{
	struct function_set *set = spoor_catalog_functions(session->catalog);
	struct probed_function **all = table_values(&set->by_name[0], by_name);
	const char *first = NULL;
	size_t count = 0;

	for (struct probed_function **each = all; *each; each++)
		if (!(*each)->has_prototype && !count++)
			first = (*each)->name;
	free(all);
	if (count && !kernel_btf_file(&set->btf, "vmlinux"))
		message("this kernel has no BTF that can be read, so functions have only the registers arg0 to arg5");
	else if (count > 1)
		message("%s and %zu more have no BTF, and so only the registers arg0 to arg5",
			first, count - 1);
	else if (count)
		message("%s has no BTF, and so only the registers arg0 to arg5", first);
}

/**
 * functions_find() - find those of every channel, or exit with a message
 * @session: whose channels have no events yet
 */
void functions_find(const struct session *session)
{
	struct function_set *set = spoor_catalog_functions(session->catalog);
	const struct record_options *options = session->options;
	struct spoor_error error;

	if (options_probe(options, SPOOR_PROBE_KPROBE, "(") &&
	    !(session->info.features & SPOOR_FEATURE_FETCHES))
		die("the module that is loaded cannot fetch values; load the one that came with this spoor");
	if (options_probe(options, SPOOR_PROBE_UPROBE, "")) {
		if (!(session->info.features & SPOOR_FEATURE_UPROBES))
			die("spoor has no uprobes on this kernel or its architecture, or the module that is loaded is older than this spoor");
		set->search.nr_pids = scope_list_processes(options, &set->search.pids);
		set->search.command = options->command ? *options->command : NULL;
	}
	for (size_t i = 0; i < options->nr_channels; i++)
		if (spoor_selection_bind(&options->channels[i].selection, session->catalog, &error))
			die("%s", error.text);
}

/**
 * functions_report_replaced() - report the binaries whose later runs had no probes
 * @channels: of a session that is about to stop
 */
void functions_report_replaced(const struct channels *channels)
{
	for_each_channel(channel, channels) {
		const struct elf_file *last = NULL;

		for (size_t i = 0; i < channel->nr_sources; i++) {
			const struct probed_function *function =
				channel->sources[i].source->function;

			if (!function || !function->file || function->file == last)
				continue;
			last = function->file;
			if (!elf_file_is_current(last))
				channel_report_gap(
					channel,
					"%s was replaced or changed, and the programs that started after that were not probed",
					last->path);
		}
	}
}
