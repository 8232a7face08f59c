// SPDX-License-Identifier: GPL-2.0
#include <sys/param.h>

#include "tools/model/output_file.h"
#include "tools/report/analysis.h"
#include "tools/report/report.h"
#include "tools/report/timeline.h"

static const struct analysis *const analyses[] = {
	&functions_analysis,
	&cpu_analysis,
	&profile_analysis,
	&waits_analysis,
	&processes_analysis,
	&calls_analysis,
	&files_analysis,
	&io_analysis,
	&wakeups_analysis,
	&interrupts_analysis,
	&block_analysis,
	&events_analysis,
	NULL,
};

/* The analyses keep their state in their files, so there is one report at a time. */
static struct report the_report;

bool report_add_section(struct report_request *request, const char *key)
{
	for (size_t i = 0; analyses[i]; i++) {
		if (!strcmp(analyses[i]->key, key) && (analyses[i]->reset || !request->interval)) {
			request->sections |= 1U << i;
			return true;
		}
	}
	return false;
}

void report_set_top(struct report_request *request, const char *command, const char *value)
{
	struct spoor_error error;

	request->top = SIZE_MAX;
	if (strcmp(value, "all") && parse_number(value, 1, UINT32_MAX, &request->top, &error))
		die_usage(command, "--top: %s", error.text);
}

/* The analyses that ask for a kind of record, with NULL after the last. */
static const struct analysis **find_takers(const struct report *report, const struct kind *kind)
{
	const struct analysis **takers = xcalloc(1, sizeof(analyses)), **place = takers;

	for (size_t i = 0; analyses[i]; i++)
		if (report->analyses & 1U << i && analyses[i]->takes && analyses[i]->takes(kind))
			*place++ = analyses[i];
	return takers;
}

static void add_hole(void *data, const struct stream_coverage *stream, enum hole hole, int64_t from,
		     int64_t to)
{
	struct report *report = data;

	if (to <= report->from && to > report->trace_begin)
		report->earlier_holes |= 1ULL << stream->channel;
	if (hole == HOLE_LOSS ? to < report->from : !time_within(report, from, to))
		return;
	report->holes[hole] |= 1ULL << stream->channel;
	if (hole != HOLE_UNRECORDED && report->timeline)
		timeline_add_loss(report->timeline, stream->cpu, MAX(from, report->begin), to);
}

static void end_thread(void *report, struct thread *thread)
{
	waits_end_thread(thread);
	accounts_end_thread(report, thread);
}

static void count_loss(struct report *report, const struct event *event)
{
	events_add_loss(event);
	if (!is_loss(event))
		return;
	report->lossy = true;
	*(event->type == EVENT_DROPPED ? &report->dropped : &report->overwritten) += event->lost;
}

static void take_record(struct report *report, const struct event *event)
{
	struct declared *declared = event->kind->declared;
	bool chosen = choice_takes(report->threads, event->thread);
	bool inside = event->time >= report->from;

	if (!declared->takers)
		declared->takers = find_takers(report, event->kind);
	if (inside && !is_state(event->kind))
		declared->nr_events += chosen || choice_takes(report->threads, event->target);
	for (const struct analysis **taker = declared->takers; *taker; taker++)
		if ((inside || (*taker)->looks_back) && (chosen || (*taker)->all_threads))
			(*taker)->step(report, event);
}

static void analyse(struct input *input, struct report *report)
{
	const struct event *event;

	while ((event = input_next(input))) {
		if (event->type != EVENT_RECORD) {
			if (event->time >= report->from)
				count_loss(report, event);
		} else if (!event->echo) {
			take_record(report, event);
			if (is_state(event->kind))
				continue;
			report->last = event->time;
			report->events += event->time >= report->from;
		}
	}
}

/* Takes in what is still under way at the window's end. */
static void end_window(struct input *input, struct report *report)
{
	report->goes_on = input->paused;
	/* Stopping takes time, so a trace's packets may end well after it has stopped. */
	report->last = report->machine->stated || input->stopped ? report->end :
								   MIN(report->last, report->end);
	replay_until(report->machine, report->last);
	wakeups_add_open_waits(report);
	if (!report->goes_on)
		input_close(input);
	report->cut_short = input->cut_short;
}

static void write_section(struct report *report, const struct analysis *analysis,
			  struct section *section)
{
	section->key = analysis->key;
	section->title = analysis->title;
	for (const char *const *pattern = analysis->events; *pattern; pattern++)
		if (!machine_records(report->machine, *pattern))
			section->needs = analysis->needs;
	if (section->needs)
		return;
	explain_missing(report, analysis, section);
	analysis->finish(report, section);
	if (section->unsure)
		section_add_first_caveat(section, analysis->if_unsure);
}

static void describe_flaws(const struct machine *machine, struct document *document)
{
	for (size_t i = 0; i < machine->missing.count; i++)
		*APPEND(document->missing, document->nr_missing) = machine->missing.items[i].path;
	for (size_t i = 0; i < NR_CHANNELS; i++)
		document->has_gaps |= machine->coverage.channels[i].nr_gaps;
}

static void follow_end(void *data, int64_t end)
{
	struct report *report = data;

	report->end = MAX(MIN(report->end, end), report->begin);
}

static void begin_report(struct report *report, const struct report_request *request,
			 struct input *input)
{
	report->machine = &input->sources->machine;
	report->threads = &request->threads;
	report->in_intervals = request->interval;
	report->analyses = request->interval ? request->sections : ~0U;
	report->trace_begin = input->begin;
	report->begin = MAX(input->begin, request->window.from);
	report->origin = report->begin;
	report->last = report->begin;
	report->end = request->interval ? report->begin + (int64_t)request->interval :
					  request->window.to;
	follow_end(report, input->end);
	/* A few events lie just outside the trace, since starting and stopping take time. */
	report->from = report->begin > input->begin ? report->begin : ALWAYS;
	if (!request->interval && report->end < input->end)
		input->stop = report->end;
	if (request->form == OUTPUT_HTML)
		report->timeline = timeline_new(report->begin, report->end,
						input_date(input, report->begin));
	report->machine->observer = (struct observer){ cpu_add_run, wakeups_add_wait, add_hole,
						       end_thread,  report,	      follow_end };
}

static void compose(struct report *report, const struct report_request *request,
		    struct input *input, struct document *document)
{
	const struct recording *recording = input->sources->recording;
	struct machine *machine = report->machine;

	end_window(input, report);
	*document = (struct document){
		.path = recording->nr_parts > 1 ? recording->path : recording->parts->path,
		.hostname = machine->hostname,
		.release = machine->release,
		.architecture = machine->architecture,
		.command = machine->command,
		.scoped = machine->scoped,
		.stated = machine->stated,
		.begin_date = input_date(input, report->begin),
		.end_date = input_date(input, report->end),
		.duration = report->end - report->begin,
		.events = report->events,
		.dropped = report->dropped,
		.overwritten = report->overwritten,
		.lossy = report->lossy || report->holes[HOLE_LOSS],
		.has_gaps = report->cut_short,
		.top = request->top,
	};
	describe_flaws(machine, document);
	for (size_t i = 0; analyses[i]; i++) {
		struct section section = {};

		if (report->analyses & 1U << i)
			write_section(report, analyses[i], &section);
		if (request->sections ? request->sections & 1U << i :
					!(section.needs && analyses[i]->is_optional))
			*APPEND(document->sections, document->nr_sections) = section;
	}
	if (has_all_switches(machine))
		document->timeline = report->timeline;
}

static void begin_interval(struct report *report, int64_t end)
{
	for (size_t i = 0; analyses[i]; i++)
		if (analyses[i]->reset)
			analyses[i]->reset(report);
	accounts_reset(report->machine);
	report->machine->nr_unchained = 0;
	report->machine->nr_cut_runs = 0;
	*report = (struct report){
		.machine = report->machine,
		.threads = report->threads,
		.begin = report->end,
		.end = end,
		.origin = report->origin,
		.trace_begin = report->trace_begin,
		.from = ALWAYS,
		.earlier_holes = report->holes[HOLE_LOSS],
		.analyses = report->analyses,
		.in_intervals = true,
	};
}

bool report_read_interval(const struct report_request *request, struct input *input, int64_t pause,
			  struct document *document)
{
	struct report *report = &the_report;

	if (!report->machine) {
		begin_report(report, request, input);
	} else if (report->goes_on) {
		begin_interval(report, report->end + request->interval);
		follow_end(report, input->end);
	}
	input->pause_at = MIN(MAX(input->pause_at, report->begin) + pause, report->end);
	analyse(input, report);
	if (input->paused && input->pause_at < report->end)
		return false;
	document_clear(document);
	compose(report, request, input, document);
	return true;
}

int report_trace(struct report_request *request, char *const paths[])
{
	static struct document document;
	static struct input input;
	struct output_file output;

	/* A window and a timeline are laid out by the end, for which all of a pipe is taken in. */
	input.streams = request->form != OUTPUT_HTML && !request->window.from_text &&
			!request->window.to_text;
	input_open(&input, paths, true);
	input_stop_at_cut(&input);
	window_resolve(&request->window, "report", &input);
	input_skip_to(&input, request->window.from);
	output_open(&output, request->output, &input);
	begin_report(&the_report, request, &input);
	analyse(&input, &the_report);
	compose(&the_report, request, &input, &document);

	if (request->form == OUTPUT_HTML)
		document_put_html(output.file, &document);
	else if (request->form == OUTPUT_JSON)
		document_put_json(output.file, &document);
	else
		document_put_text(output.file, &document, wants_color("report", request->color));
	return output_close(&output) ?: input.cut_short;
}
