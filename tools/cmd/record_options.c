// SPDX-License-Identifier: GPL-2.0
/* Reads the options of the commands that record, and refuses values that make no sense. */
#include <getopt.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tools/cmd/record_options.h"
#include "tools/common/parse.h"
#include "tools/trace/files.h"

#define MIN_PERIOD	(NSEC_PER_SEC / 1000)
#define MAX_PERIOD	(NSEC_PER_SEC * 3600 * 24 * 3650)
#define MIN_ROTATE_SIZE 4096
#define MIN_USTACK_SIZE 512
#define MAX_PID		(1 << 22)
#define MAX_CPU		0xffff

#define refuse(...) die_usage(parser->options->name, __VA_ARGS__)

enum {
	OPT_CGROUP = 256,
	OPT_CHANNEL,
	OPT_DATA,
	OPT_DURATION,
	OPT_FLUSH,
	OPT_KEEP,
	OPT_NO_SPLICE,
	OPT_NO_STATE,
	OPT_OVERWRITE,
	OPT_OWN_CALLS,
	OPT_ROTATE_SIZE,
	OPT_ROTATE_TIME,
	OPT_SNAPSHOT_INTERVAL,
	OPT_SNAPSHOT_ON,
	OPT_SUBBUF_SIZE,
	OPT_SUBBUFS,
	OPT_SUMMARY,
	OPT_SYMBOLS,
	OPT_USTACK,
};

static const struct option long_options[] = {
	{ "all", no_argument, NULL, 'a' },
	{ "cgroup", required_argument, NULL, OPT_CGROUP },
	{ "channel", required_argument, NULL, OPT_CHANNEL },
	{ "context", required_argument, NULL, 'x' },
	{ "cpus", required_argument, NULL, 'C' },
	{ "data", required_argument, NULL, OPT_DATA },
	{ "descriptors", no_argument, NULL, 'y' },
	{ "duration", required_argument, NULL, OPT_DURATION },
	{ "event", required_argument, NULL, 'e' },
	{ "filter", required_argument, NULL, 'f' },
	{ "flush", required_argument, NULL, OPT_FLUSH },
	{ "help", no_argument, NULL, 'h' },
	{ "keep", required_argument, NULL, OPT_KEEP },
	{ "kprobe", required_argument, NULL, 'k' },
	{ "no-splice", no_argument, NULL, OPT_NO_SPLICE },
	{ "no-state", no_argument, NULL, OPT_NO_STATE },
	{ "output", required_argument, NULL, 'o' },
	{ "overwrite", no_argument, NULL, OPT_OVERWRITE },
	{ "own-calls", no_argument, NULL, OPT_OWN_CALLS },
	{ "pid", required_argument, NULL, 'p' },
	{ "quiet", no_argument, NULL, 'q' },
	{ "rotate-size", required_argument, NULL, OPT_ROTATE_SIZE },
	{ "rotate-time", required_argument, NULL, OPT_ROTATE_TIME },
	{ "sample", required_argument, NULL, 'F' },
	{ "snapshot-interval", required_argument, NULL, OPT_SNAPSHOT_INTERVAL },
	{ "snapshot-on", required_argument, NULL, OPT_SNAPSHOT_ON },
	{ "subbuf-size", required_argument, NULL, OPT_SUBBUF_SIZE },
	{ "subbufs", required_argument, NULL, OPT_SUBBUFS },
	{ "summary", required_argument, NULL, OPT_SUMMARY },
	{ "symbols", no_argument, NULL, OPT_SYMBOLS },
	{ "syscall", required_argument, NULL, 's' },
	{ "uprobe", required_argument, NULL, 'u' },
	{ "ustack", required_argument, NULL, OPT_USTACK },
	{ "waits", required_argument, NULL, 'w' },
	{},
};

/**
 * struct option_parser - where the command line has got to
 * @options: the result
 * @option: the one in hand
 * @filtered: the last option that a filter could be for, or 0
 * @has_ustack_size: --ustack was given
 * @error: for the parsers of values
 */
struct option_parser {
	struct record_options *options;
	int option;
	int filtered;
	bool has_ustack_size;
	struct spoor_error error;
};

static const char *option_name(const struct option_parser *parser)
{
	const struct option *option = long_options;

	while (option->val != parser->option)
		option++;
	return option->name;
}

static void check(const struct option_parser *parser, int result)
{
	if (result)
		refuse("--%s: %s", option_name(parser), parser->error.text);
}

static uint64_t take_number(struct option_parser *parser, uint64_t max)
{
	uint64_t number;

	check(parser, parse_number(optarg, 1, max, &number, &parser->error));
	return number;
}

static uint64_t take_size(struct option_parser *parser, uint64_t min)
{
	char least[FORMAT_SIZE];
	uint64_t size;

	check(parser, parse_size(optarg, &size, &parser->error));
	if (size < min)
		refuse("--%s: %s is too small; give at least %s", option_name(parser), optarg,
		       format_size(least, min));
	return size;
}

static uint64_t take_time(struct option_parser *parser, bool may_be_zero)
{
	uint64_t time;

	check(parser, parse_time(optarg, &time, &parser->error));
	if ((time < MIN_PERIOD && (time || !may_be_zero)) || time > MAX_PERIOD)
		refuse("--%s: %s is out of range; give from 1ms to 3650d", option_name(parser),
		       optarg);
	return time;
}

static const char *take_text(const struct option_parser *parser)
{
	if (!*optarg)
		refuse("--%s: the value is empty", option_name(parser));
	return optarg;
}

static void take_list(struct option_parser *parser, unsigned int max, unsigned int **list,
		      size_t *count)
{
	unsigned int *numbers;
	size_t nr_numbers;

	check(parser, parse_list(optarg, max, &numbers, &nr_numbers, &parser->error));
	for (size_t i = 0; i < nr_numbers; i++)
		*APPEND(*list, *count) = numbers[i];
	free(numbers);
}

static struct channel_options *last_channel(const struct record_options *options)
{
	return &options->channels[options->nr_channels - 1];
}

static void take_selection(struct option_parser *parser, enum spoor_probe_id probe)
{
	check(parser, spoor_selection_add(&last_channel(parser->options)->selection, probe, optarg,
					  &parser->error));
	parser->filtered = parser->option;
}

static void take_filter(struct option_parser *parser)
{
	struct channel_options *channel = last_channel(parser->options);
	char **filter;

	if (!parser->filtered)
		refuse("--filter is for the -e, -s, -k, -u, -F, -w or --snapshot-on before it, and there is none");
	switch (parser->filtered) {
	case 'F':
		filter = &channel->sample_filter;
		break;
	case 'w':
		filter = &channel->wait_filter;
		break;
	case OPT_SNAPSHOT_ON:
		filter = &channel->triggers[channel->nr_triggers - 1].filter;
		break;
	default:
		check(parser, spoor_selection_filter(&channel->selection, optarg, &parser->error));
		return;
	}
	check(parser, spoor_filter_check(optarg, &parser->error));
	spoor_filter_append(filter, optarg);
}

static void take_samples(struct option_parser *parser)
{
	struct record_options *options = parser->options;
	size_t length = strlen(optarg);

	if (options->sample_rate)
		refuse("--sample is given twice; one channel takes the samples, at one rate");
	if (length > 2 && !strcasecmp(optarg + length - 2, "hz"))
		optarg = xstrndup(optarg, length - 2);
	options->sample_rate = take_number(parser, NSEC_PER_SEC / SPOOR_SAMPLE_MIN_PERIOD);
	last_channel(options)->samples = true;
	parser->filtered = parser->option;
}

static void take_waits(struct option_parser *parser)
{
	struct record_options *options = parser->options;

	if (options->wait_threshold)
		refuse("--waits is given twice; one channel takes the waits, of one least length");
	check(parser, parse_time(optarg, &options->wait_threshold, &parser->error));
	if (options->wait_threshold < SPOOR_WAIT_MIN_THRESHOLD ||
	    options->wait_threshold > MAX_PERIOD)
		refuse("--waits: %s is out of range; give from 1us to 3650d", optarg);
	last_channel(options)->waits = true;
	parser->filtered = parser->option;
}

static uint64_t take_ustack_size(struct option_parser *parser)
{
	uint64_t size = strcasecmp(optarg, "fp") ? take_size(parser, MIN_USTACK_SIZE) : 0;

	if (size > SPOOR_USTACK_MAX)
		refuse("--ustack: %s is too large; the limit is %dK", optarg,
		       SPOOR_USTACK_MAX >> 10);
	parser->has_ustack_size = true;
	return size;
}

static void take_channel(struct option_parser *parser)
{
	struct record_options *options = parser->options;

	if (!is_plain_name(optarg) || strlen(optarg) > MAX_CHANNEL_NAME ||
	    !strcmp(optarg, STATE_FILE))
		refuse("--channel: \"%s\" cannot name a channel's files; use up to %d letters, digits, _, - and ., not beginning with - or ., and not \"state\"",
		       optarg, MAX_CHANNEL_NAME);
	APPEND(options->channels, options->nr_channels)->name = optarg;
	parser->filtered = 0;
}

static bool take_channel_option(struct option_parser *parser)
{
	struct channel_options *channel = last_channel(parser->options);

	switch (parser->option) {
	case 'e':
		take_selection(parser, SPOOR_PROBE_TRACEPOINT);
		break;
	case 's':
		take_selection(parser, SPOOR_PROBE_SYSCALL);
		break;
	case 'k':
		take_selection(parser, SPOOR_PROBE_KPROBE);
		break;
	case 'u':
		take_selection(parser, SPOOR_PROBE_UPROBE);
		break;
	case 'F':
		take_samples(parser);
		break;
	case 'w':
		take_waits(parser);
		break;
	case 'f':
		take_filter(parser);
		break;
	case 'x':
		channel->contexts = xasprintf("%s,%s", channel->contexts ?: "", take_text(parser));
		break;
	case 'y':
		channel->descriptors = true;
		break;
	case OPT_SNAPSHOT_ON:
		APPEND(channel->triggers, channel->nr_triggers)->event = take_text(parser);
		parser->filtered = parser->option;
		break;
	case OPT_SUBBUF_SIZE:
		channel->subbuf_size = take_size(parser, 4096);
		break;
	case OPT_SUBBUFS:
		channel->nr_subbufs = take_number(parser, UINT32_MAX);
		break;
	case OPT_OVERWRITE:
		channel->overwrite = true;
		break;
	case OPT_CHANNEL:
		take_channel(parser);
		break;
	default:
		return false;
	}
	return true;
}

static bool take_global_option(struct option_parser *parser)
{
	struct record_options *options = parser->options;

	switch (parser->option) {
	case 'a':
		options->all = true;
		break;
	case 'p':
		take_list(parser, MAX_PID, &options->pids, &options->nr_pids);
		break;
	case OPT_CGROUP:
		*APPEND(options->cgroups, options->nr_cgroups) = take_text(parser);
		break;
	case 'C':
		take_list(parser, MAX_CPU, &options->cpus, &options->nr_cpus);
		break;
	case 'o':
		options->output = take_text(parser);
		break;
	case OPT_SUMMARY:
		options->summary = take_text(parser);
		break;
	case OPT_DURATION:
		options->duration = take_time(parser, false);
		break;
	case OPT_FLUSH:
		options->flush = take_time(parser, true);
		break;
	case OPT_ROTATE_TIME:
		options->rotate_time = take_time(parser, false);
		break;
	case OPT_ROTATE_SIZE:
		options->rotate_size = take_size(parser, MIN_ROTATE_SIZE);
		break;
	case OPT_SNAPSHOT_INTERVAL:
		options->snapshot_interval = take_time(parser, true);
		break;
	case OPT_KEEP:
		options->keep = take_number(parser, UINT32_MAX);
		break;
	case OPT_DATA:
		options->data_size = take_size(parser, 1);
		if (options->data_size > SPOOR_DATA_MAX)
			refuse("--data: %s is too large; the limit is %d bytes", optarg,
			       SPOOR_DATA_MAX);
		break;
	case OPT_USTACK:
		options->ustack_size = take_ustack_size(parser);
		break;
	case OPT_OWN_CALLS:
		options->own_calls = true;
		break;
	case OPT_SYMBOLS:
		options->symbols = true;
		break;
	case OPT_NO_STATE:
		options->no_state = true;
		break;
	case OPT_NO_SPLICE:
		options->no_splice = true;
		break;
	case 'q':
		options->quiet = true;
		break;
	default:
		return false;
	}
	return true;
}

/* The caller frees them. */
static struct option *join_options(const struct option *more)
{
	struct option *all = NULL;
	size_t count = 0;

	for (; more && more->name; more++)
		*APPEND(all, count) = *more;
	for (size_t i = 0; i < ARRAY_SIZE(long_options); i++)
		*APPEND(all, count) = long_options[i];
	return all;
}

void parse_record_options(struct record_options *options, const struct recording_command *command,
			  int argc, char **argv)
{
	struct option_parser parser = { .options = options };
	struct option *all = join_options(command->options);

	while ((parser.option = getopt_long(argc, argv, "+:aC:e:f:F:hk:o:p:qs:u:w:x:y", all,
					    NULL)) != -1) {
		if (parser.option == 'h') {
			fputs(command->usage, stdout);
			exit(finish_output());
		}
		if (parser.option >= OPT_OF_COMMAND)
			command->take_option(parser.option);
		else if (!take_channel_option(&parser) && !take_global_option(&parser))
			die_option(options->name, parser.option, all, argv);
	}
	free(all);
	if (optind < argc)
		options->command = argv + optind;
	if (command->imply)
		command->imply(options);
	options_complete(options);
	if (parser.has_ustack_size && !options->has_user_stacks)
		die_usage(options->name,
			  "--ustack only says how user stacks are taken; add -F, -w or -x ustack");
}
