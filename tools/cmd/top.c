// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <unistd.h>

#include "tools/cmd/read_commands.h"
#include "tools/cmd/record_options.h"
#include "tools/record/record.h"
#include "tools/top/top.h"

#define DEFAULT_SECTIONS    "cpu,profile,waits,syscalls,io,wakeups,block"
#define DEFAULT_SAMPLE_RATE 99
#define MIN_INTERVAL	    (NSEC_PER_SEC / 100)
#define MAX_INTERVAL	    (NSEC_PER_SEC * 3600 * 24)

/* These give threads their names and processes. */
#define LIFE_EVENTS \
	"sched_process_fork,sched_process_exec,sched_process_exit,sched_process_free,task_newtask,task_rename"
#define SCHED_EVENTS "sched_switch,sched_waking,sched_wakeup,sched_wakeup_new"

static const char usage[] =
	"Usage: spoor top [OPTION...] [-- COMMAND...]\n"
	"Show the report's sections for each interval, until COMMAND ends, q or Ctrl-C. Unless you\n"
	"select events, it records those that the sections need.\n"
	"\n"
	"      --only SECTIONS  of cpu, profile, waits, syscalls, io, wakeups and block, which\n"
	"                     are the default, and files, interrupts, events and functions\n"
	"      --interval TIME  from 10ms to 1d (default 1s)\n"
	"      --top N        rows of each table, or 'all' (default: what fits; in a pipe 10)\n"
	"      --json         one object on a line for each interval, as in 'spoor report'\n"
	"      --color WHEN   auto, always or never\n" LIVE_HELP;

enum {
	ONLY = OPT_OF_COMMAND,
	INTERVAL,
	TOP,
	JSON,
	COLOR
};

static const struct option own_options[] = {
	{ "only", required_argument, NULL, ONLY },
	{ "interval", required_argument, NULL, INTERVAL },
	{ "top", required_argument, NULL, TOP },
	{ "json", no_argument, NULL, JSON },
	{ "color", required_argument, NULL, COLOR },
	{ "colour", required_argument, NULL, COLOR },
	{},
};

/* What some sections need. Any other needs the recorder's default events. */
static const struct need {
	const char *sections;
	enum spoor_probe_id probe;
	const char *events;
} needs[] = {
	{ "@(cpu|wakeups)", SPOOR_PROBE_TRACEPOINT, SCHED_EVENTS },
	{ "@(syscalls|io|files)", SPOOR_PROBE_SYSCALL, "*" },
	{ "block", SPOOR_PROBE_TRACEPOINT, "block_rq_issue,block_rq_requeue,block_rq_complete" },
	{ "interrupts", SPOOR_PROBE_TRACEPOINT,
	  "irq_handler_entry,irq_handler_exit,softirq_entry,softirq_exit" },
	{ "profile", SPOOR_PROBE_TRACEPOINT, LIFE_EVENTS },
};

static struct top_request request = { .report.interval = NSEC_PER_SEC };
static bool needed[ARRAY_SIZE(needs)], needs_defaults, needs_samples;

static void take_sections(char *list)
{
	const char *word;

	while ((word = next_word(&list))) {
		size_t i = 0;

		if (!report_add_section(&request.report, word))
			die_usage(
				"top",
				"there is no section '%s' here; there are functions, cpu, profile, waits, syscalls, files, io, wakeups, interrupts, block and events",
				word);
		while (i < ARRAY_SIZE(needs) && !like(word, needs[i].sections))
			i++;
		*(i < ARRAY_SIZE(needs) ? &needed[i] : &needs_defaults) = true;
		needs_samples |= !strcmp(word, "profile");
	}
}

static void take_option(int option)
{
	struct report_request *report = &request.report;
	struct spoor_error error;

	switch (option) {
	case ONLY:
		take_sections(optarg);
		break;
	case INTERVAL:
		if (parse_time(optarg, &report->interval, &error))
			die_usage("top", "--interval: %s", error.text);
		if (report->interval < MIN_INTERVAL || report->interval > MAX_INTERVAL)
			die_usage("top", "--interval: %s is out of range; give from 10ms to 1d",
				  optarg);
		break;
	case TOP:
		report_set_top(report, "top", optarg);
		break;
	case JSON:
		report->form = OUTPUT_JSON;
		break;
	default:
		request.color = wants_color("top", optarg);
	}
}

static void select_events(struct channel_options *channel, enum spoor_probe_id probe,
			  const char *events)
{
	struct spoor_error error;

	if (spoor_selection_add(&channel->selection, probe, events, &error))
		die("%s", error.text);
	channel->default_events = true;
}

static void select_needed_events(struct record_options *options)
{
	bool has_functions = options_probe(options, SPOOR_PROBE_KPROBE, "") ||
			     options_probe(options, SPOOR_PROBE_UPROBE, "");
	char sections[] = "functions," DEFAULT_SECTIONS;

	if (!request.report.sections)
		take_sections(sections + (has_functions ? 0 : strlen("functions,")));
	if (options_select_events(options))
		return;
	if (needs_samples && !options->sample_rate) {
		options->sample_rate = DEFAULT_SAMPLE_RATE;
		options->channels->samples = true;
	}
	if (needs_defaults)
		return;
	select_events(options->channels, SPOOR_PROBE_TRACEPOINT, LIFE_EVENTS);
	for (size_t i = 0; i < ARRAY_SIZE(needs); i++)
		if (needed[i])
			select_events(options->channels, needs[i].probe, needs[i].events);
}

static int show(int input)
{
	return top_run(&request, input);
}

int top_main(int argc, char **argv)
{
	static const struct recording_command command = { usage, own_options, take_option,
							  select_needed_events };
	static struct record_options options;
	const char *terminal = getenv("TERM");
	bool is_text;

	request.color = wants_color("top", NULL);
	options_init(&options, "top", true);
	parse_record_options(&options, &command, argc, argv);
	is_text = request.report.form != OUTPUT_JSON;
	request.on_screen = is_text && isatty(STDOUT_FILENO) && strcmp(terminal ?: "", "dumb");
	request.takes_keys = !options.command;
	if (!request.report.top)
		request.report.top = is_text && !request.on_screen ? DEFAULT_TOP : SIZE_MAX;
	return record_run(&options, show);
}
