/* SPDX-License-Identifier: GPL-2.0 */
/* One CTF trace, open in one of the decoders, which gives its events in the order of time. */
#ifndef SPOOR_DECODE_TRACE_H
#define SPOOR_DECODE_TRACE_H

#include "tools/decode/dictionary.h"
#include "tools/decode/event.h"
#include "tools/decode/symbols.h"
#include "tools/trace/mappings.h"
#include "tools/trace/survey.h"

/* Each of these ends the program if the trace cannot be read. */
struct decoder {
	struct trace *(*open)(const struct part *part);
	/* Fills in the trace's event, and by then its schema. Returns false at the end. */
	bool (*advance)(struct trace *trace);
	void (*close)(struct trace *trace);
	bool converts; /* an event's scopes are arrays of struct value */
};

struct trace {
	struct event event; /* the next one, with its type, clock, date, CPU, kind and fields */
	bool ended;	    /* there is no next event */

	/* For EVENT_PACKET, from spoor's own decoder */
	const char *stream; /* the path of its file */
	const struct spoor_packet *packet;
	bool first_packet; /* in that file */

	/* A reader may set these, and spoor's own decoder then leaves out what it can. */
	uint64_t wanted_from; /* by its clock; before that, records go by their weight */
	bool independent;     /* no record means anything for a later one */

	const struct decoder *decoder;
	const struct part *part;
	struct schema schema;
	enum abi abi;
	bool has_mappings; /* @mappings has been read */
	const char *architecture;
	struct symbols symbols;
	struct mappings mappings;
	struct kind **kinds; /* those that have occurred */
	size_t nr_kinds;
	struct table tables; /* struct names */
};

/* Leaves the first event in place. */
struct trace *trace_open(const struct part *part, const struct decoder *decoder);
void trace_close(struct trace *trace);

static inline void trace_advance(struct trace *trace)
{
	trace->ended = !trace->decoder->advance(trace);
}

/* Reads them when they are first needed. */
const struct mappings *trace_mappings(struct trace *trace);

/* A decoder calls this when it first meets a class. The kind lasts as long as the trace. */
struct kind *trace_add_kind(struct trace *trace, const struct event_class *class);

/* The system call in an event's name, or NULL. */
const char *call_of(const char *event);

#endif
