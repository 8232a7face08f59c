/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Perfetto's protobuf format, as its own recorder writes it from ftrace. The viewer sorts events by
 * time, so one can be written long after it happened, once it is known what became of it.
 */
#ifndef SPOOR_EXPORT_PERFETTO_WRITER_H
#define SPOOR_EXPORT_PERFETTO_WRITER_H

#include "tools/common/format.h"
#include "tools/export/bytes.h"
#include "tools/model/machine.h"

/* The kernel gives no thread so high an id. */
#define PID_LIMIT (1 << 22)

/* Each CPU has a thread that stands for any that is not known. */
#define UNKNOWN_TID(cpu) (PID_LIMIT + (cpu))
#define UNKNOWN_NAME	 "(not recorded)"

/* Of a process that was seen to be made. The viewer may have worked its parent out. */
#define UNKNOWN_PARENT (-1)

#define MAX_NATIVE_FIELDS 7

/* When, where and in which thread an event happened. */
struct stamp {
	uint64_t clock;
	int cpu, tid;
};

struct native_field {
	enum {
		NATIVE_ABSENT,
		NATIVE_SIGNED,
		NATIVE_UNSIGNED,
		NATIVE_TEXT
	} type;
	int64_t number;
	char text[THREAD_NAME_SIZE];
};

/*
 * A copy of an event of a type that the viewer knows. If it is written as native, the viewer draws
 * a track from it. If it is written as generic, the viewer only lists it.
 */
struct native_event {
	const struct native_type *type; /* or NULL for no event */
	struct stamp stamp;
	struct native_field fields[MAX_NATIVE_FIELDS];
};

enum switch_field {
	PREV_COMM,
	PREV_PID,
	PREV_PRIO,
	PREV_STATE,
	NEXT_COMM,
	NEXT_PID,
	NEXT_PRIO
};

enum rename_field {
	RENAME_PID,
	RENAME_OLDCOMM,
	RENAME_NEWCOMM
};

/* Set the file and zero the rest. */
struct perfetto_writer {
	FILE *out;
	struct table bundles; /* by CPU */
	struct bytes packet;
	struct scratch text, spelling;
};

/* Returns NULL if the viewer does not know events of that name. */
const struct native_type *native_type(const char *name);
void native_copy(struct native_event *copy, const struct native_type *type,
		 const struct event *event);
void native_set_text(struct native_field *field, const char *text);

static inline void native_set_number(struct native_field *field, int64_t number)
{
	field->type = NATIVE_SIGNED;
	field->number = number;
}

struct stamp stamp_of(const struct event *event);

void write_system(struct perfetto_writer *writer, const struct machine *machine);
/* Gives the name and the process of the thread that has its id at @clock. */
void write_thread(struct perfetto_writer *writer, uint64_t clock, const struct thread *thread,
		  int ppid);

void write_native(struct perfetto_writer *writer, const struct native_event *event);
void write_native_as_generic(struct perfetto_writer *writer, const struct native_event *event);
void write_generic(struct perfetto_writer *writer, const struct event *event);
/* The stack of an event that is written as native, as an event of its own. */
void write_stack(struct perfetto_writer *writer, const struct event *event);
void write_call_entry(struct perfetto_writer *writer, struct stamp stamp, int number);
void write_call_exit(struct perfetto_writer *writer, struct stamp stamp, int number,
		     int64_t result);
/* The phases 'B' and 'E' are the ends of a thread's slice, and 'I' is an instant. */
void write_slice(struct perfetto_writer *writer, struct stamp stamp, char phase, const char *prefix,
		 struct text name);
void write_loss(struct perfetto_writer *writer, int cpu);

/* Writes what is still in memory. */
void writer_finish(struct perfetto_writer *writer);

#endif
