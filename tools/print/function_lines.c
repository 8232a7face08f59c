// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "tools/print/function_lines.h"
#include "tools/print/wanted.h"

struct held_function {
	struct open_call call;
	int cpu, tid;
	char thread[THREAD_NAME_SIZE];
	unsigned char outcomes[];
};

static void take_entry(struct function_lines *lines, const struct event *event, bool inside)
{
	struct print_request *request = lines->request;
	const struct condition *condition = &request->condition;
	unsigned char *outcomes = xcalloc(condition->nr_tests, 1);
	bool selected = inside && selection_takes(&request->selection, event);
	struct held_function *held;

	if (condition->expr && !condition_passes(condition, event, outcomes))
		selected = false;
	if (selected && !request->calls)
		printer_put_event(&request->printer, event);
	selected &= request->calls && !(request->live && wanted_of(event->kind)->undecided);
	held = open_calls_add(selected ? &lines->owed : &lines->hidden, event,
			      sizeof(*held) + condition->nr_tests);
	memcpy(held->outcomes, outcomes, condition->nr_tests);
	free(outcomes);
	held->cpu = event->cpu;
	held->tid = event->thread ? event->thread->tid : NO_TID;
	if (event->thread)
		memcpy(held->thread, event->thread->name, sizeof(held->thread));
	if (request->calls)
		held->call.arguments = xstrdup(printer_arguments(&request->printer, event));
}

static void take_return(struct function_lines *lines, const struct event *event, bool inside)
{
	struct open_calls *set = open_calls_find(&lines->owed, event) ? &lines->owed :
									&lines->hidden;
	struct held_function *held = open_calls_find(set, event);
	struct print_request *request = lines->request;
	const struct condition *condition = &request->condition;
	unsigned char *unknown = held ? NULL : xcalloc(condition->nr_tests, 1);

	inside = inside && selection_takes(&request->selection, event) &&
		 (!condition->expr ||
		  condition_passes(condition, event, unknown ?: held->outcomes));
	if (inside && request->calls)
		printer_put_call(&request->printer, event,
				 &(struct call_line){ event->kind->function,
						      held ? held->call.arguments : NULL,
						      event->thread, true });
	else if (inside)
		printer_put_event(&request->printer, event);
	if (held)
		open_calls_remove(set, &held->call);
	free(unknown);
}

void function_lines_take(struct function_lines *lines, const struct event *event, bool inside)
{
	if (event->kind->function_event == FUNCTION_ENTRY)
		take_entry(lines, event, inside);
	else
		take_return(lines, event, inside);
}

void function_lines_put_open(struct function_lines *lines, struct event *now, int64_t time,
			     bool goes_on)
{
	struct open_call *call;

	while (now->machine && (call = TAILQ_FIRST(&lines->owed.by_age)) && call->time < time) {
		struct held_function *held = (struct held_function *)call;
		struct thread thread = { held->tid };

		memcpy(thread.name, held->thread, sizeof(thread.name));
		now->cpu = held->cpu;
		printer_put_call(&lines->request->printer, now,
				 &(struct call_line){ call->function, call->arguments, &thread,
						      .blocked = goes_on });
		open_calls_move(&lines->owed, &lines->hidden, call,
				sizeof(*held) + lines->request->condition.nr_tests);
	}
}

void function_lines_clear(struct function_lines *lines)
{
	open_calls_clear(&lines->hidden);
	open_calls_clear(&lines->owed);
}
