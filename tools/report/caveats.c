// SPDX-License-Identifier: GPL-2.0
/* Why a section may lack events, from what the trace was meant to hold and what it does hold. */
#include <stdlib.h>

#include "tools/report/analysis.h"

#define MAX_NAMED 3

/* What may hide some of a set of events. */
struct causes {
	uint64_t channels; /* those that record the events which no flawless channel has */
	const struct declared *filtered;
	size_t nr_filtered;
};

static uint64_t absent_channels(const struct coverage *coverage)
{
	uint64_t channels = 0;

	for (size_t i = 0; i < NR_CHANNELS; i++)
		if (!coverage->channels[i].nr_streams)
			channels |= 1ULL << i;
	return channels;
}

static uint64_t flawed_channels(const struct report *report)
{
	const struct coverage *coverage = &report->machine->coverage;
	uint64_t channels = absent_channels(coverage) | report->earlier_holes;

	for (enum hole hole = 0; hole < NR_HOLES; hole++)
		channels |= report->holes[hole];
	for (size_t i = 0; i < NR_CHANNELS; i++)
		if (coverage->channels[i].nr_gaps)
			channels |= 1ULL << i;
	return channels;
}

static struct causes find_causes(const struct report *report, const char *pattern)
{
	struct declared **all = declared_matching(&report->machine->declared, pattern);
	uint64_t flawed = flawed_channels(report);
	struct causes causes = {};

	for (struct declared **each = all; *each; each++) {
		uint64_t channels = (*each)->unfiltered ?: (*each)->channels;

		if (!(channels & ~flawed))
			causes.channels |= channels;
		if (!(*each)->unfiltered && !causes.nr_filtered++)
			causes.filtered = *each;
	}
	free(all);
	return causes;
}

static void explain_filter(const struct causes *causes, struct section *section)
{
	const char *name = table_key(causes->filtered), *filter = causes->filtered->filter;
	size_t others = causes->nr_filtered - 1;

	if (others)
		section_add_doubt(
			section,
			"Filters left out some of %s and of %s other kind%s of event. Its filter was '%s'.",
			name, COUNT(others), plural(others), filter);
	else
		section_add_doubt(section, "The filter '%s' left out some of %s.", filter, name);
}

static void explain_unrecorded(const struct machine *machine, uint64_t channels,
			       struct section *section)
{
	const struct channel_coverage *channel =
		&machine->coverage.channels[next_channel(&channels)];
	int count = 0, first = 0;

	for (int cpu = channel->nr_streams; cpu--;) {
		if (channel->streams[cpu] && channel->streams[cpu]->hole == HOLE_UNRECORDED) {
			first = cpu;
			count++;
		}
	}
	section_add_doubt(section, "CPU %d%s not recorded%s.", first,
			  count > 1 ? document_printf(" and %d more were", count - 1) : " was",
			  machine->stated ? "" : ", or a file is missing");
}

static void explain_channels(const struct coverage *coverage, uint64_t channels,
			     struct section *section)
{
	while (channels) {
		const struct channel_coverage *channel =
			&coverage->channels[next_channel(&channels)];

		if (!channel->nr_streams)
			section_add_doubt(
				section,
				"Some of the events went to the channel '%s', which is not in this trace.",
				channel->name ?: "");
		for (size_t i = 0; i < channel->nr_gaps; i++)
			section_add_doubt(section, "The recorder could not see all events: %s.",
					  channel->gaps[i]);
	}
}

static void explain_files(const struct missing_files *missing, struct section *section)
{
	for (size_t i = 0; i < MIN(missing->count, MAX_NAMED); i++)
		section_add_doubt(section, "The file '%s' is missing.", missing->items[i].path);
	if (missing->count > MAX_NAMED)
		section_add_doubt(section, "%s more files are missing.",
				  COUNT(missing->count - MAX_NAMED));
}

void explain_missing(const struct report *report, const struct analysis *analysis,
		     struct section *section)
{
	struct causes causes = find_causes(report, analysis->uses);
	const struct machine *machine = report->machine;

	explain_files(&machine->missing, section);
	if (report->cut_short)
		section_add_doubt(section, "The input ended too soon, or held a bad frame.");
	if (causes.channels & report->holes[HOLE_LOSS])
		section_add_doubt(section, "Events were lost.");
	if (causes.channels & report->holes[HOLE_UNCOVERED])
		section_add_doubt(section, "Some CPUs' streams do not cover all of this time.");
	if (analysis->reaches_back && causes.channels & report->earlier_holes)
		section_add_doubt(
			section,
			"Events are missing from before this time, so what began then may not be seen whole.");
	if (causes.channels & report->holes[HOLE_UNRECORDED])
		explain_unrecorded(machine, causes.channels & report->holes[HOLE_UNRECORDED],
				   section);
	explain_channels(&machine->coverage, causes.channels, section);
	if (causes.filtered)
		explain_filter(&causes, section);
}

static void check_scope(const struct report *report, struct section *section)
{
	const struct machine *machine = report->machine;

	if (report->others_ran && !machine->forks &&
	    (machine->by_cgroup || !declared_unfiltered(&machine->declared, "sched_wakeup_new")))
		section_add_doubt(
			section,
			"New threads may have been taken for unfollowed ones at first. Record sched_process_fork to be sure.");
	if (machine->stated && machine->nr_cut_runs)
		section_add_doubt(section,
				  "Threads came into the scope at times that were not recorded.");
	if (machine->by_cgroup)
		section_add_caveat(
			section,
			"A thread that is moved out of the cgroup is not seen to leave it.");
}

bool check_switches(const struct report *report, struct section *section)
{
	const struct machine *machine = report->machine;

	if (switches_look_filtered(machine))
		section_add_doubt(
			section,
			"%s switches do not follow from the one before them, so a filter must have left others out.",
			COUNT(machine->nr_unchained));
	if (!has_all_switches(machine)) {
		section->summary =
			"Without all the switches, nothing shows who ran when. Record sched_switch with no filter.";
		return false;
	}
	if (machine->nr_unchained)
		section_add_doubt(
			section,
			"In %s place%s, a switch was not recorded, though no loss was counted.",
			COUNT(machine->nr_unchained), plural(machine->nr_unchained));
	if (machine->nr_forgotten)
		section_add_doubt(
			section,
			"There were more than %s threads, so %s quiet ones were taken to have ended.",
			COUNT(MAX_THREADS), COUNT(machine->nr_forgotten));
	check_scope(report, section);
	return true;
}
