// SPDX-License-Identifier: GPL-2.0
/*
 * The state is read a little after a part begins, or at the end of a snapshot, and a name from it
 * holds only since its descriptor last changed. To find that time, the part is replayed up to the
 * state on a machine of its own.
 */
#include <stdlib.h>

#include "tools/decode/decoders.h"
#include "tools/model/descriptors.h"
#include "tools/model/lifecycle.h"
#include "tools/model/listing.h"
#include "tools/model/replay.h"

#define ACCESS_MODE    3
#define BAD_DESCRIPTOR (-9)
#define NS_PER_US      1000

struct file_listing {
	struct machine *ahead;
	struct file_model *model; /* takes the files */
	struct table shared;	  /* struct file *[2], by the name of a pipe or socket */
	bool sees_opens;
	int64_t arrived;     /* in a pipe, records after this may be still to come */
	int64_t begin, end;  /* of the time in which the state was read */
	int64_t whole_since; /* as of the latest record that was in no hole, or NEVER */
	int64_t latest;	     /* record */
};

/* Whether the events can show since when a file has been there. */
static bool looks_back(const struct file_listing *listing)
{
	return listing->sees_opens && listing->end < listing->arrived;
}

static const struct field *field_named(const struct event *event, const char *name)
{
	return fields_find(&event->kind->payload, name);
}

/* The recorder writes "(empty)" for no text. */
static char *text_named(const struct event *event, const char *name)
{
	struct text text = field_text(event, field_named(event, name));
	char *copy = xstrndup(text.bytes, text.length);

	if (strcmp(copy, "(empty)"))
		return copy;
	free(copy);
	return NULL;
}

static struct file **shared_ends(struct file_listing *listing, const char *name)
{
	return table_get(&listing->shared, name, strlen(name), 2 * sizeof(struct file *));
}

static void release_ends(void *value)
{
	struct file **ends = value;

	file_put(ends[0]);
	file_put(ends[1]);
}

static void take_socket(struct file_listing *listing, const struct event *event)
{
	char *name = text_named(event, "name"), *protocol = text_named(event, "protocol");
	char *local = text_named(event, "local"), *peer = text_named(event, "peer");
	struct file **socket = shared_ends(listing, name ?: "");

	if (!*socket && protocol) {
		*socket = file_new_socket(protocol);
		file_set_ends(*socket, local, peer);
	}
	free(name);
	free(protocol);
	free(local);
	free(peer);
}

static struct file *pipe_end(struct file_listing *listing, const char *name, bool writes)
{
	struct file **ends = shared_ends(listing, name);

	if (!ends[1]) {
		release_ends(ends);
		ends[0] = file_new(FILE_PIPE, xstrdup(name));
		ends[1] = file_new(FILE_PIPE, xstrdup(name));
		file_pair(ends[0], ends[1]);
	}
	return ends[writes];
}

static struct file *file_named(struct file_listing *listing, const char *name, int64_t flags)
{
	struct file *file;

	if (starts_with(name, "pipe:"))
		return file_get(pipe_end(listing, name, flags & ACCESS_MODE));
	if (starts_with(name, "socket:"))
		return file_get(*shared_ends(listing, name)) ?: file_new_socket("socket");
	if (*name != '/' || starts_with(name, "/memfd:"))
		return file_new(FILE_OTHER, xstrdup(name));
	file = file_new(FILE_PATH, xstrdup(name));
	file->real_length = strlen(name);
	return file;
}

static void take_file(struct file_listing *listing, const struct event *event, enum table_kind kind)
{
	const struct field *delay = field_named(event, "delay_us");
	int64_t flags = event_number(event, KEY(flags));
	int fd = field_number(event, field_named(event, "fd"));
	char *name = text_named(event, "path");

	/* Nothing tells what becomes of an excluded process's files, which its children inherit. */
	if (delay && name && flags >= 0 && fd >= 0 &&
	    !is_excluded_process(listing->ahead, event_number(event, KEY(pid)))) {
		listing->end = MAX(listing->end,
				   listing->begin + (int64_t)(uint32_t)field_number(event, delay) *
							    NS_PER_US);
		*APPEND(listing->model->listed, listing->model->nr_listed) = (struct listed_file){
			.kind = kind,
			.pid = event_number(event, KEY(pid)),
			.fd = fd,
			.close_on_exec = flags & FLAG_CLOSE_ON_EXEC,
			.unchanged = field_number(event, field_named(event, "unchanged")),
			.file = file_named(listing, name, flags),
		};
	}
	free(name);
}

static void take_state(struct file_listing *listing, const struct event *event)
{
	if (!strcmp(event->kind->name, "state_file"))
		take_file(listing, event, TABLE_FILES);
	else if (!strcmp(event->kind->name, "state_cwd"))
		take_file(listing, event, TABLE_DIRECTORY);
	else if (!strcmp(event->kind->name, "state_socket"))
		take_socket(listing, event);
}

static void replay_to_state(struct file_listing *listing, struct trace *trace, int64_t offset)
{
	struct event *event = &trace->event;

	for (; !trace->ended; trace_advance(trace)) {
		bool in_state = event->type == EVENT_RECORD && is_state(event->kind);
		int64_t whole;

		if (event->type == EVENT_PACKET)
			continue;
		event->time = event->clock + offset;
		if (!in_state && (event->time > listing->end || !looks_back(listing) ||
				  !listing->model->nr_listed))
			return;
		replay_event(listing->ahead, event);
		if (in_state) {
			take_state(listing, event);
			continue;
		}
		/* A descriptor that is refused may be made later, by a call that is not recorded. */
		if (event->call && event_number(event, KEY(ret)) == BAD_DESCRIPTOR)
			descriptors_set(event, TABLE_FILES, event->call->fd, NULL, false);
		whole = descriptors_whole_since(listing->ahead);
		listing->whole_since = whole == NEVER ? listing->whole_since : whole;
		listing->latest = event->time;
	}
}

/*
 * If the events reach the state, they show since when a file has been there. If they end before it,
 * the state before must have had the same file, and no event in between may have changed it. Any
 * other holds only from the state on.
 */
static void find_time(const struct file_listing *listing, struct listed_file *listed, int64_t whole)
{
	const struct thread *leader = threads_find(&listing->ahead->threads, listed->pid);
	const struct fd_table *table = leader ? leader->tables[listed->kind] : NULL;
	int64_t change = table ? descriptors_last_change(listing->ahead, leader, listed->kind,
							 listed->fd) :
				 NEVER;

	listed->since = listing->begin;
	listed->due = listing->end;
	if (whole <= listing->begin && change < listing->begin)
		listed->since = MAX(MAX(whole, change), 0);
	else if (listed->unchanged && listing->latest < listing->begin && table &&
		 change == table->born && listing->whole_since != NEVER)
		listed->since = MAX(MAX(listing->whole_since, change), 0);
	else
		return;
	/* A table is born with the event at that time, while a hole ends before that event. */
	listed->due = listed->since - (listed->since != change);
	if (!strcmp(listed->file->name, IO_URING_NAME))
		listed->due = ALWAYS;
}

static int latest_first(const void *a, const void *b)
{
	const struct listed_file *left = a, *right = b;

	return DESCENDING(left->due, right->due)	 ?:
		       DESCENDING(left->pid, right->pid) ?:
							   DESCENDING(left->fd, right->fd);
}

static void find_times(struct file_listing *listing, const struct part *part, int64_t offset)
{
	struct file_model *model = listing->model;
	int64_t whole = NEVER;

	replay_until(listing->ahead, listing->end);
	if (looks_back(listing) && listing->end <= (int64_t)(part_until(part) + offset))
		whole = descriptors_whole_since(listing->ahead);
	for (size_t i = 0; i < model->nr_listed; i++)
		find_time(listing, &model->listed[i], whole);
	if (model->nr_listed)
		qsort(model->listed, model->nr_listed, sizeof(*model->listed), latest_first);
}

void listing_read(struct machine *machine, const struct part *part)
{
	int64_t offset = machine->epoch_offset, begin = part->state_time + offset;
	struct file_listing listing = {
		xcalloc(1, sizeof(*machine)), &machine->files, .begin = begin, .end = begin,
		.whole_since = NEVER,	      .latest = ALWAYS
	};
	struct part again = *part;
	struct trace *trace;

	descriptors_drop_listed(machine);
	listing.sees_opens = machine->files.sees_opens;
	listing.arrived = part->growing ? (int64_t)part->arrived_until + offset : NEVER;
	again.read_again = true;
	trace = trace_open(&again, &native_decoder);
	trace->schema.epoch_offset = offset;
	machine_learn(listing.ahead, trace);
	if (!part->piped)
		statement_read(&listing.ahead->coverage, part, &trace->schema, offset,
			       &listing.ahead->missing);
	replay_to_state(&listing, trace, offset);
	find_times(&listing, part, offset);
	machine_clear(listing.ahead);
	free(listing.ahead);
	table_clear(&listing.shared, release_ends);
	trace_close(trace);
}
