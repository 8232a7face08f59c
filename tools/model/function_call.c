// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "tools/common/format.h"
#include "tools/common/text.h"
#include "tools/model/function_call.h"
#include "tools/model/value.h"

struct call_key {
	uint64_t began, function;
	int64_t tid;
};

static struct call_key key_of(const struct event *event)
{
	return (struct call_key){ event_number(event, KEY(began)), (uintptr_t)event->kind->function,
				  field_number(event, event->kind->tid) };
}

void *open_calls_find(const struct open_calls *calls, const struct event *return_event)
{
	struct call_key key = key_of(return_event);

	return table_find(&calls->by_key, &key, sizeof(key));
}

void open_calls_remove(struct open_calls *calls, struct open_call *call)
{
	TAILQ_REMOVE(&calls->by_age, call, link);
	free(call->arguments);
	table_remove(&calls->by_key, call);
}

/* It has only its link. */
static struct open_call *insert(struct open_calls *calls, const void *key, size_t size)
{
	struct open_call *call = table_find(&calls->by_key, key, sizeof(struct call_key));

	if (call || calls->by_key.count == MAX_OPEN_CALLS)
		open_calls_remove(calls, call ?: TAILQ_FIRST(&calls->by_age));
	if (!calls->by_key.count)
		TAILQ_INIT(&calls->by_age);
	call = table_get(&calls->by_key, key, sizeof(struct call_key), size);
	TAILQ_INSERT_TAIL(&calls->by_age, call, link);
	return call;
}

void *open_calls_add(struct open_calls *calls, const struct event *entry, size_t size)
{
	struct call_key key = key_of(entry);
	struct open_call *call = insert(calls, &key, size);

	call->function = entry->kind->function;
	call->time = function_began(entry);
	return call;
}

void open_calls_move(struct open_calls *from, struct open_calls *to, struct open_call *call,
		     size_t size)
{
	struct open_call *copy = insert(to, table_key(call), size);

	memcpy(&copy->function, &call->function, size - offsetof(struct open_call, function));
	call->arguments = NULL;
	open_calls_remove(from, call);
}

void open_calls_clear(struct open_calls *calls)
{
	while (calls->by_key.count)
		open_calls_remove(calls, TAILQ_FIRST(&calls->by_age));
	table_clear(&calls->by_key, NULL);
}

static char *arguments_of(const struct event *entry)
{
	static struct scratch text;
	FILE *out = scratch_begin(&text);
	const struct field *field;

	for_each_field(field, &entry->kind->payload) {
		if (field == entry->kind->keyed[KEY(began)] || !field_is_telling(entry, field))
			continue;
		fputs(ftell(out) ? ", " : "", out);
		put_text(out, field->name);
		putc('=', out);
		value_put(out, entry, field, field_value(entry, field));
	}
	return xstrdup(scratch_end(&text));
}

char *open_calls_follow(struct open_calls *calls, const struct event *event)
{
	struct open_call *call;
	char *arguments;

	if (event->kind->function_event == FUNCTION_ENTRY) {
		call = open_calls_add(calls, event, sizeof(*call));
		call->arguments = arguments_of(event);
	}
	call = event->kind->function_event == FUNCTION_RETURN ? open_calls_find(calls, event) :
								NULL;
	if (!call)
		return NULL;
	arguments = call->arguments;
	call->arguments = NULL;
	open_calls_remove(calls, call);
	return arguments;
}

const char *function_result(const struct event *return_event)
{
	const struct field *result = return_event->kind->keyed[KEY(ret)];
	static struct scratch text;

	if (!result || !field_is_telling(return_event, result) ||
	    is_unfetched(return_event, result))
		return NULL;
	value_put(scratch_begin(&text), return_event, result, field_value(return_event, result));
	return scratch_end(&text);
}
