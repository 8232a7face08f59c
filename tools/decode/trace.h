/* SPDX-License-Identifier: GPL-2.0 */
/* One CTF directory, open in libbabeltrace2, from which messages are pulled in the order of time. */
#ifndef SPOOR_DECODE_TRACE_H
#define SPOOR_DECODE_TRACE_H

#include "tools/decode/dictionary.h"
#include "tools/decode/event.h"
#include "tools/trace/survey.h"
#include "tools/model/symbols.h"
#include "tools/common/table.h"

#define BOOT_ID_SIZE 16

struct trace {
	const struct part *part;
	const bt_trace *handle; /* NULL if it has no packet at all */
	enum abi abi;
	int64_t epoch_offset;		     /* from its clock to the Epoch */
	unsigned char boot_id[BOOT_ID_SIZE]; /* its clock's UUID */
	struct symbols symbols;
	struct table kinds;  /* struct kind, by event class */
	struct table tables; /* struct names */

	/* The next message that matters, or NULL at the end, and its time */
	const bt_message *message;
	uint64_t clock;
	int64_t time;

	bool started;  /* its metadata has been read */
	bool in_state; /* the state is being given, ahead of all else */
	bt_graph *graph;
	bt_message_array_const batch;
	uint64_t batch_size, batch_used;
};

/* Both leave the next message in place. They end the program if the trace cannot be read. */
struct trace *trace_open(const struct part *part);
void trace_advance(struct trace *trace);

void trace_close(struct trace *trace);

/* An entry of the environment; "" or 0 if there is none. */
const char *trace_text(const struct trace *trace, const char *key);
int64_t trace_number(const struct trace *trace, const char *key);

struct kind *trace_kind(struct trace *trace, const bt_event_class *class);

struct declared {
	char *system; /* or "" */
	uint64_t channel;
	bool repeated; /* in another channel */
};

/* Adds every event that it declares to @names, as a struct declared. */
void trace_list_events(const struct trace *trace, struct table *names);

/* The system call in an event's name, or NULL. */
const char *call_of(const char *event);

#endif
