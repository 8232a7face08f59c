// SPDX-License-Identifier: GPL-2.0
#include <sys/param.h>

#include "tools/model/output_file.h"
#include "tools/report/analysis.h"
#include "tools/report/report.h"
#include "tools/report/timeline.h"

static const struct analysis *const analyses[] = {
	&cpu_analysis,	      &profile_analysis, &waits_analysis,  &processes_analysis,
	&calls_analysis,      &files_analysis,	 &io_analysis,	   &wakeups_analysis,
	&interrupts_analysis, &block_analysis,	 &events_analysis, NULL,
};

bool report_add_section(struct report_request *request, const char *key)
{
	for (size_t i = 0; analyses[i]; i++) {
		if (!strcmp(analyses[i]->key, key)) {
			request->sections |= 1U << i;
			return true;
		}
	}
	return false;
}

/* The analyses that ask for a kind of record, with NULL after the last. */
static const struct analysis **find_takers(const struct kind *kind)
{
	const struct analysis **takers = xcalloc(1, sizeof(analyses)), **place = takers;

	for (size_t i = 0; analyses[i]; i++)
		if (analyses[i]->takes && analyses[i]->takes(kind))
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

static void count_loss(struct document *document, const struct event *event)
{
	events_add_loss(event);
	if (!is_loss(event))
		return;
	document->lossy = true;
	*(event->type == EVENT_DROPPED ? &document->dropped :
					 &document->overwritten) += event->lost;
}

static void take_record(struct report *report, const struct event *event)
{
	struct declared *declared = event->kind->declared;
	bool chosen = choice_takes(report->threads, event->thread);
	bool inside = event->time >= report->from;

	if (!declared->takers)
		declared->takers = find_takers(event->kind);
	if (inside && !is_state(event->kind))
		declared->nr_events += chosen || choice_takes(report->threads, event->target);
	for (const struct analysis **taker = declared->takers; *taker; taker++)
		if ((inside || (*taker)->looks_back) && (chosen || (*taker)->all_threads))
			(*taker)->step(report, event);
}

static void analyse(struct input *input, struct report *report, struct document *document)
{
	const struct event *event;
	int64_t last = report->begin;

	while ((event = input_next(input))) {
		if (event->type != EVENT_RECORD) {
			if (event->time >= report->from)
				count_loss(document, event);
		} else if (!event->echo) {
			take_record(report, event);
			if (is_state(event->kind))
				continue;
			last = event->time;
			document->events += last >= report->from;
		}
	}
	/* Stopping takes time, so a trace's packets may end well after it has stopped. */
	report->last = report->machine->stated || input->stopped ? report->end :
								   MIN(last, report->end);
	replay_finish(report->machine, report->last);
	wakeups_add_open_waits(report);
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

static void compose(const struct report_request *request, struct input *input,
		    struct document *document)
{
	struct machine *machine = &input->sources->machine;
	static struct report report;

	report.machine = machine;
	report.threads = &request->threads;
	report.trace_begin = input->begin;
	report.begin = MAX(input->begin, request->window.from);
	report.end = MAX(MIN(input->end, request->window.to), report.begin);
	/* A few events lie just outside the trace, since starting and stopping take time. */
	report.from = report.begin > input->begin ? report.begin : ALWAYS;
	input->stop = report.end < input->end ? report.end : NEVER;
	*document = (struct document){
		.path = input->sources->recording->nr_parts > 1 ?
				input->sources->recording->path :
				input->sources->recording->parts->path,
		.hostname = machine->hostname,
		.release = machine->release,
		.architecture = machine->architecture,
		.command = machine->command,
		.scoped = machine->scoped,
		.stated = machine->stated,
		.begin_date = input_date(input, report.begin),
		.end_date = input_date(input, report.end),
		.duration = report.end - report.begin,
		.top = request->top,
	};
	if (request->form == OUTPUT_HTML)
		report.timeline = timeline_new(report.begin, report.end, document->begin_date);

	machine->observer = (struct observer){ cpu_add_run, wakeups_add_wait, add_hole, end_thread,
					       &report };
	analyse(input, &report, document);
	describe_flaws(machine, document);
	document->has_gaps |= report.cut_short;
	document->lossy |= report.holes[HOLE_LOSS];
	for (size_t i = 0; analyses[i]; i++) {
		struct section section = {};

		write_section(&report, analyses[i], &section);
		if (!request->sections || request->sections & 1U << i)
			*APPEND(document->sections, document->nr_sections) = section;
	}
	if (has_all_switches(machine))
		document->timeline = report.timeline;
}

int report_trace(struct report_request *request, char *const paths[])
{
	static struct document document;
	static struct input input;
	struct output output;

	input_open(&input, paths, true);
	window_resolve(&request->window, "report", &input);
	input_skip_to(&input, request->window.from);
	output_open(&output, request->output, &input);
	compose(request, &input, &document);

	if (request->form == OUTPUT_HTML)
		document_put_html(output.file, &document);
	else if (request->form == OUTPUT_JSON)
		document_put_json(output.file, &document);
	else
		document_put_text(output.file, &document, wants_color("report", request->color));
	return output_close(&output) ?: input.cut_short;
}
