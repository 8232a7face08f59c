// SPDX-License-Identifier: GPL-2.0
/* A recording's defaults, and the combinations of options that are refused without the kernel. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "tools/common/parse.h"
#include "tools/record/options.h"

#define DEFAULT_USTACK_SIZE (16 << 10)
#define LIVE_FLUSH	    (NSEC_PER_SEC / 40)

#define DEFAULT_TRACEPOINTS                                                            \
	"sched_switch,sched_waking,sched_wakeup,sched_wakeup_new,sched_migrate_task,"  \
	"sched_process_fork,sched_process_exec,sched_process_exit,sched_process_free," \
	"task_newtask,task_rename,irq_handler_entry,irq_handler_exit,softirq_raise,"   \
	"softirq_entry,softirq_exit,block_rq_insert,block_rq_issue,"                   \
	"block_rq_requeue,block_rq_complete,signal_generate,signal_deliver,"           \
	"mark_victim,cgroup_attach_task"

/* With these, a wait that is too short to be recorded still tells a timer from a thread. */
#define TIMER_TRACEPOINTS                                                              \
	"hrtimer_expire_entry,hrtimer_expire_exit,local_timer_entry,local_timer_exit," \
	"irq_work_entry,irq_work_exit,call_function_entry,call_function_exit,"         \
	"call_function_single_entry,call_function_single_exit"

#define refuse(...) die_usage(options->name, __VA_ARGS__)

void options_init(struct record_options *options, const char *name, bool live)
{
	*options = (struct record_options){ .name = name,
					    .live = live,
					    .flush = live ? LIVE_FLUSH : NSEC_PER_SEC,
					    .snapshot_interval = NSEC_PER_SEC,
					    .ustack_size = DEFAULT_USTACK_SIZE };
	APPEND(options->channels, options->nr_channels)->name = "channel0";
}

/* Return: true if the default events are not those that will be recorded. */
bool options_select_events(const struct record_options *options)
{
	return options->nr_channels > 1 || options->channels->selection.nr_options;
}

/* Return: true if some pattern of that probe has @part in it. */
bool options_probe(const struct record_options *options, enum spoor_probe_id probe,
		   const char *part)
{
	for (size_t i = 0; i < options->nr_channels; i++) {
		const struct spoor_selection *selection = &options->channels[i].selection;

		for (size_t j = 0; j < selection->nr_patterns; j++)
			if (selection->patterns[j].probe == probe &&
			    strstr(selection->patterns[j].text, part))
				return true;
	}
	return false;
}

/* With no events before the first --channel, what stands there is the default of them all. */
static void fold_first_channel(struct record_options *options)
{
	struct channel_options first = options->channels[0];

	if (options->nr_channels == 1 || first.selection.nr_options)
		return;
	options->nr_channels--;
	memmove(options->channels, options->channels + 1, options->nr_channels * sizeof(first));

	for (size_t i = 0; i < options->nr_channels; i++) {
		struct channel_options *channel = &options->channels[i];

		channel->contexts = channel->contexts ?: first.contexts;
		channel->subbuf_size = channel->subbuf_size ?: first.subbuf_size;
		channel->nr_subbufs = channel->nr_subbufs ?: first.nr_subbufs;
		channel->overwrite |= first.overwrite;
		channel->descriptors |= first.descriptors;
	}
	if (first.samples) {
		options->channels->samples = true;
		options->channels->sample_filter = first.sample_filter;
	}
	if (first.waits) {
		options->channels->waits = true;
		options->channels->wait_filter = first.wait_filter;
	}
	for (size_t i = 0; i < first.nr_triggers; i++)
		*APPEND(options->channels->triggers,
			options->channels->nr_triggers) = first.triggers[i];
	free(first.triggers);
}

static void select_default_events(struct channel_options *channel)
{
	struct spoor_error error;

	if (spoor_selection_add(&channel->selection, SPOOR_PROBE_TRACEPOINT, DEFAULT_TRACEPOINTS,
				&error) ||
	    (channel->waits && spoor_selection_add(&channel->selection, SPOOR_PROBE_TRACEPOINT,
						   TIMER_TRACEPOINTS, &error)) ||
	    spoor_selection_add(&channel->selection, SPOOR_PROBE_SYSCALL, "*", &error))
		die("%s", error.text);
	channel->default_events = true;
}

static bool has_word(const char *list, const char *wanted)
{
	char *copy = xstrdup(list ?: ""), *rest = copy;
	const char *word;

	do
		word = next_word(&rest);
	while (word && strcmp(word, wanted));
	free(copy);
	return word;
}

static void check_stacks(struct record_options *options, struct channel_options *channel)
{
	for (size_t i = 0; i < channel->nr_triggers; i++) {
		if (!strcmp(channel->triggers[i].event, "sample") && !channel->samples)
			refuse("--snapshot-on sample needs samples; add -F to channel %s",
			       channel->name);
		if (!strcmp(channel->triggers[i].event, "wait") && !channel->waits)
			refuse("--snapshot-on wait needs waits; add -w 10ms to channel %s",
			       channel->name);
	}
	channel->has_user_stacks = channel->samples || channel->waits ||
				   has_word(channel->contexts, "ustack");
	options->has_user_stacks |= channel->has_user_stacks;
	if (channel->has_user_stacks && channel->subbuf_size &&
	    channel->subbuf_size < 4 * options->ustack_size)
		refuse("user stacks need larger sub-buffers; give channel %s a --subbuf-size of at least four times --ustack",
		       channel->name);
}

static void check_channels(struct record_options *options)
{
	fold_first_channel(options);
	if (options->nr_channels > MAX_CHANNELS)
		refuse("%zu channels are too many; the limit is %d", options->nr_channels,
		       MAX_CHANNELS);
	if (!options_select_events(options))
		select_default_events(options->channels);

	for (size_t i = 0; i < options->nr_channels; i++) {
		struct channel_options *channel = &options->channels[i];

		check_stacks(options, channel);
		for (size_t earlier = 0; earlier < i; earlier++)
			if (!strcmp(options->channels[earlier].name, channel->name))
				refuse("two channels are called %s; give each its own name",
				       channel->name);
		if (!channel->selection.nr_options && !channel->samples && !channel->waits)
			refuse("channel %s has no events; put -e, -s, -k, -u, -F or -w after its --channel",
			       channel->name);
		if (channel->subbuf_size && channel->subbuf_size < 2 * options->data_size)
			refuse("--data needs larger sub-buffers; give channel %s a --subbuf-size of at least twice its size",
			       channel->name);
		if (channel->nr_triggers && !channel->overwrite)
			refuse("--snapshot-on needs a flight recorder; add --overwrite to channel %s",
			       channel->name);
		options->has_triggers |= channel->nr_triggers > 0;
		options->has_snapshots |= channel->overwrite;
		options->has_continuous |= !channel->overwrite;
	}
}

/* A second recording in the same second gets "-2" after it. */
static const char *default_output(void)
{
	static char name[64];
	time_t now = time(NULL);
	size_t length = strftime(name, sizeof(name), "spoor-%Y%m%d-%H%M%S", localtime(&now));

	for (int number = 2; !access(name, F_OK); number++)
		snprintf(name + length, sizeof(name) - length, "-%d", number);
	return name;
}

static void check_live(const struct record_options *options)
{
	if (options->has_snapshots)
		refuse("--overwrite keeps events for later; use 'spoor record' for a flight recorder");
	if (options->to_stdout || (options->summary && !strcmp(options->summary, "-")))
		refuse("standard output is taken; give %s",
		       options->to_stdout ? "-o a directory" : "--summary a file");
	if (options->rotates && !options->output)
		refuse("there is no trace to rotate; keep one with -o DIR");
	if (!options->flush)
		refuse("--flush 0 would show nothing until the end; give a time, or leave it out");
}

/* Fills in what follows from the options that were given, or exits with a message. */
void options_complete(struct record_options *options)
{
	bool narrowed = options->nr_pids || options->nr_cgroups;

	check_channels(options);
	if (!options->output && !options->live)
		options->output = default_output();
	options->to_stdout = options->output && !strcmp(options->output, "-");
	options->sends_frames = options->to_stdout || options->live;
	options->rotates = options->rotate_size || options->rotate_time;
	options->follows_command = options->command && !options->all && !narrowed;

	if (options->live)
		check_live(options);
	if (options->all && narrowed)
		refuse("-a takes the whole system, while -p and --cgroup narrow it; give one or the other");
	if (options->rotates && !options->has_continuous)
		refuse("--overwrite writes snapshots, so there is nothing to rotate; bound them with --keep");
	if (options->keep && !options->rotates && !options->has_snapshots)
		refuse("--keep counts chunks or snapshots; add --rotate-size, --rotate-time or --overwrite");
	if (options->to_stdout && options->summary && !strcmp(options->summary, "-"))
		refuse("the trace and the summary cannot share standard output; give --summary a file");
	options->all = !narrowed && !options->follows_command;
}
