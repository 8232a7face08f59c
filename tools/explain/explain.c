// SPDX-License-Identifier: GPL-2.0
#include "tools/common/message.h"
#include "tools/explain/explain.h"
#include "tools/explain/explanation.h"
#include "tools/model/output_file.h"

static struct explanation explanation;

static void take_period(void *data, const struct off_cpu *period)
{
	history_add_period(&explanation.history, period);
	usual_add_period(&explanation.usual, period);
}

static void take_run(void *data, const struct run *run)
{
	history_add_run(&explanation.history, run);
}

static void take_hole(void *data, const struct stream_coverage *stream, enum hole hole,
		      int64_t from, int64_t to)
{
	history_add_hole(&explanation.history, stream, hole, from, to);
}

static void end_thread(void *tracker, struct thread *thread)
{
	off_cpu_end_thread(tracker, thread);
	history_note_thread(&explanation.history, thread);
}

static void gather(struct input *input)
{
	struct off_cpu_tracker tracker = { take_period };
	struct machine *machine = &input->sources->machine;
	struct history *history = &explanation.history;
	const struct event *event;

	history->machine = machine;
	history->from = explanation.stall.from;
	history->to = explanation.stall.to;
	explanation.usual.stall = &explanation.stall;
	machine->observer = (struct observer){ take_run, NULL, take_hole, end_thread, &tracker };
	while ((event = input_next(input))) {
		if (event->type != EVENT_RECORD || event->echo)
			continue;
		off_cpu_follow(&tracker, event);
		history_follow(history, event);
		usual_follow(&explanation.usual, event);
	}
	replay_until(machine, input->end);
	off_cpu_finish(&tracker, machine, input->end);
	history_finish(history, input->begin, input->end);
	input_close(input);
}

static void find_stall(struct explain_request *request, char *const paths[])
{
	static struct input input;

	input_open(&input, paths, true);
	input_stop_at_cut(&input);
	if (!machine_records(&input.sources->machine, "@(sched_switch|wait)"))
		die("'%s' does not show when threads waited; record the default events, or add -e 'sched:*' or -w 1ms",
		    *paths);
	window_resolve(&request->window, "explain", &input);
	stall_find(&explanation.stall, &input, &request->threads, &request->window,
		   request->function);
	input_close(&input);
}

int explain_trace(struct explain_request *request, char *const paths[])
{
	static struct input input;
	struct output_file output;

	find_stall(request, paths);
	input_open(&input, paths, true);
	input_stop_at_cut(&input);
	output_open(&output, request->output, &input);
	gather(&input);
	path_trace(&explanation.path, &explanation.history, &explanation.stall);
	explanation.trace = *paths;
	explanation.date = input_date(&input, explanation.stall.from);
	explanation.nr_limits = limits_find(explanation.limits, &explanation.path);

	if (request->form == OUTPUT_HTML)
		explanation_put_html(output.file, &explanation);
	else if (request->form == OUTPUT_JSON)
		explanation_put_json(output.file, &explanation);
	else
		explanation_put_text(output.file, &explanation, request->color);
	return output_close(&output);
}
