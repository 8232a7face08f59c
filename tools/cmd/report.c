// SPDX-License-Identifier: GPL-2.0
#include <getopt.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#include "tools/cmd/read_commands.h"
#include "tools/common/output_file.h"
#include "tools/report/analysis.h"
#include "tools/report/timeline.h"
#include "tools/model/window.h"

#define DEFAULT_TOP 10

/* The CPUs come before the wake-ups, which ask who has just had one. */
static const struct analysis *const analyses[] = {
	&cpu_analysis,	      &calls_analysis, &files_analysis,	 &wakeups_analysis,
	&interrupts_analysis, &block_analysis, &events_analysis, NULL,
};

static const char help[] =
	"Usage: spoor report [OPTION...] DIR\n"
	"Sum a trace up: CPU time, system calls, files, wake-up latency, interrupts and block devices.\n"
	"\n"
	"      --html             write one self-contained page, with a timeline\n"
	"      --json             write JSON\n"
	"  -o, --output FILE      write there; a name that ends in .html or .json picks the form\n"
	"      --only SECTIONS    of cpu, syscalls, files, wakeups, interrupts, block and events\n"
	"      --top N            rows of each table, or 'all' (default 10; in JSON, all)\n" WINDOW_HELP
	"      --color WHEN       auto, always or never\n"
	"  -h, --help             show this help\n";

enum {
	TEXT = 256,
	HTML,
	JSON,
	ONLY,
	TOP,
	FROM,
	TO,
	COLOR
};

static const struct option options[] = {
	{ "html", no_argument, NULL, HTML },
	{ "json", no_argument, NULL, JSON },
	{ "output", required_argument, NULL, 'o' },
	{ "only", required_argument, NULL, ONLY },
	{ "top", required_argument, NULL, TOP },
	{ "from", required_argument, NULL, FROM },
	{ "to", required_argument, NULL, TO },
	{ "color", required_argument, NULL, COLOR },
	{ "colour", required_argument, NULL, COLOR },
	{ "help", no_argument, NULL, 'h' },
	{},
};

struct request {
	int form;
	const char *output, *color;
	unsigned int sections; /* a bit for each analysis, or 0 for all */
	uint64_t top;
	struct window window;
};

static void take_sections(struct request *request, char *list)
{
	const char *word;

	while ((word = next_word(&list))) {
		size_t i = 0;

		while (analyses[i] && strcmp(analyses[i]->key, word))
			i++;
		if (!analyses[i])
			die_usage(
				"report",
				"there is no section '%s'; there are cpu, syscalls, files, wakeups, interrupts, block and events",
				word);
		request->sections |= 1U << i;
	}
}

static void take_option(struct request *request, int option, char **argv)
{
	struct spoor_error error;

	switch (option) {
	case HTML:
	case JSON:
		if (request->form && request->form != option)
			die_usage("report", "choose one of --html and --json");
		request->form = option;
		break;
	case 'o':
		request->output = optarg;
		break;
	case ONLY:
		take_sections(request, optarg);
		break;
	case TOP:
		request->top = SIZE_MAX;
		if (strcmp(optarg, "all") &&
		    parse_number(optarg, 1, UINT32_MAX, &request->top, &error))
			die_usage("report", "--top: %s", error.text);
		break;
	case FROM:
		request->window.from_text = optarg;
		break;
	case TO:
		request->window.to_text = optarg;
		break;
	case COLOR:
		request->color = optarg;
		wants_color("report", optarg);
		break;
	case 'h':
		fputs(help, stdout);
		exit(finish_reading());
	default:
		die_option("report", option, argv);
	}
}

static int form_of(const char *path)
{
	const char *suffix = path ? strrchr(path, '.') : NULL;

	if (suffix && (!strcasecmp(suffix, ".html") || !strcasecmp(suffix, ".htm")))
		return HTML;
	return suffix && !strcasecmp(suffix, ".json") ? JSON : TEXT;
}

static void parse_arguments(struct request *request, int argc, char **argv)
{
	int option;

	while ((option = getopt_long(argc, argv, ":o:h", options, NULL)) != -1)
		take_option(request, option, argv);
	if (optind == argc)
		die_usage("report", "name the directory of a trace");
	for (int i = optind; i < argc && !request->output; i++)
		if (form_of(argv[i]) != TEXT && access(argv[i], X_OK))
			die_usage("report", "to write '%s', put -o before it", argv[i]);
	request->form = request->form ?: form_of(request->output);
	if (request->output && !request->color)
		request->color = "never";
	request->top = request->top ?: request->form == JSON ? SIZE_MAX : DEFAULT_TOP;
}

static void count(struct document *document, const struct event *event)
{
	document->events += event->type == EVENT_RECORD;
	if (!is_loss(event))
		return;
	document->lossy = true;
	*(event->type == EVENT_DROPPED ? &document->dropped :
					 &document->overwritten) += event->lost;
}

static void analyse(struct input *input, struct report *report, struct document *document)
{
	const struct event *event;

	while ((event = input_next(input)) && event->time <= report->end) {
		/* A loss is dated by the packet before it, which may lie before the first record. */
		bool inside = event->time >= report->begin ||
			      (is_loss(event) && report->begin == input->begin);

		if (event->echo || (event->type == EVENT_RECORD && is_state(event->kind)))
			continue;
		if (event->type == EVENT_RECORD)
			report->last = event->time;
		if (inside)
			count(document, event);
		for (size_t i = 0; analyses[i]; i++)
			if (inside || analyses[i]->looks_back)
				analyses[i]->step(report, event);
	}
	if (event && report->end < input->end)
		report->last = report->end;
	input_close(input);
}

static void write_section(struct report *report, const struct analysis *analysis, bool lossy,
			  struct section *section)
{
	section->key = analysis->key;
	section->title = analysis->title;
	for (const char *const *pattern = analysis->events; *pattern; pattern++)
		if (!machine_records(report->machine, *pattern))
			section->needs = analysis->needs;
	if (section->needs)
		return;
	if (lossy)
		section_add_caveat(section, analysis->if_lossy);
	analysis->finish(report, section);
}

static void compose(const struct request *request, struct input *input, struct document *document)
{
	struct machine *machine = &input->sources->machine;
	static struct report report;

	report.machine = machine;
	report.begin = MAX(input->begin, request->window.from);
	report.end = MAX(MIN(input->end, request->window.to), report.begin);
	*document = (struct document){
		.path = input->sources->recording->nr_parts > 1 ?
				input->sources->recording->path :
				input->sources->recording->parts->path,
		.hostname = machine->hostname,
		.release = machine->release,
		.architecture = machine->architecture,
		.command = machine->command,
		.scoped = machine->scoped,
		.begin_date = input_date(input, report.begin),
		.end_date = input_date(input, report.end),
		.duration = report.end - report.begin,
		.top = request->top,
	};
	report.timeline = timeline_new(report.begin, report.end, document->begin_date);

	accounts_begin(machine);
	analyse(input, &report, document);
	for (size_t i = 0; analyses[i]; i++) {
		struct section section = {};

		write_section(&report, analyses[i], document->lossy, &section);
		if (!request->sections || request->sections & 1U << i)
			*APPEND(document->sections, document->nr_sections) = section;
	}
	if (machine->has_switches)
		document->timeline = report.timeline;
}

int report_main(int argc, char **argv)
{
	static struct request request;
	static struct document document;
	static struct input input;
	struct output output;

	parse_arguments(&request, argc, argv);
	input_open(&input, argv + optind, true);
	window_resolve(&request.window, "report", &input);
	output_open(&output, request.output, &input);
	compose(&request, &input, &document);

	if (request.form == HTML)
		document_put_html(output.file, &document);
	else if (request.form == JSON)
		document_put_json(output.file, &document);
	else
		document_put_text(output.file, &document, wants_color("report", request.color));
	return output_close(&output);
}
