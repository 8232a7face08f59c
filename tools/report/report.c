// SPDX-License-Identifier: GPL-2.0
#include <sys/param.h>

#include "tools/model/output_file.h"
#include "tools/report/analysis.h"
#include "tools/report/report.h"
#include "tools/report/timeline.h"

/* The CPUs come before the wake-ups, which ask who has just had one. */
static const struct analysis *const analyses[] = {
	&cpu_analysis,	      &calls_analysis, &files_analysis,	 &wakeups_analysis,
	&interrupts_analysis, &block_analysis, &events_analysis, NULL,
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

static void compose(const struct report_request *request, struct input *input,
		    struct document *document)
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

int report_trace(struct report_request *request, char *const paths[])
{
	static struct document document;
	static struct input input;
	struct output output;

	input_open(&input, paths, true);
	window_resolve(&request->window, "report", &input);
	output_open(&output, request->output, &input);
	compose(request, &input, &document);

	if (request->form == REPORT_HTML)
		document_put_html(output.file, &document);
	else if (request->form == REPORT_JSON)
		document_put_json(output.file, &document);
	else
		document_put_text(output.file, &document, wants_color("report", request->color));
	return output_close(&output) ?: input.cut_short;
}
