// SPDX-License-Identifier: GPL-2.0
/*
 * A recording may have thousands of chunks, so they are not all open at once. Neighbours overlap a
 * little, since each CPU moves on in its own time; a part is therefore opened as soon as the one
 * before it has given its first message.
 */
#include <signal.h>
#include <stdlib.h>
#include <sys/param.h>
#include <time.h>
#include <unistd.h>

#include "tools/common/format.h"
#include "tools/decode/decoders.h"
#include "tools/model/input.h"
#include "tools/model/lifecycle.h"
#include "tools/model/listing.h"
#include "tools/trace/spool.h"

#define PROGRESS_RECORDS  4096
#define PROGRESS_INTERVAL (NSEC_PER_SEC / 2)

/* A recorder tells when it stopped only after its last packets, which end a little later. */
#define STOP_DELAY (2 * NSEC_PER_SEC)

struct cursor {
	struct source *source;
	struct trace *trace;
	bool started;
};

/* One CPU's stream of one channel, through all the parts of a recording. */
struct ring {
	bool has_records;
	uint64_t next_record; /* counted from the beginning of its part */
};

static bool progress_shown;

static void clear_progress(void)
{
	if (progress_shown)
		fputs("\r\033[K", stderr);
	progress_shown = false;
}

static void show_progress(const struct input *input)
{
	static uint64_t last;
	struct timespec clock;
	uint64_t now;

	clock_gettime(CLOCK_MONOTONIC, &clock);
	now = clock.tv_sec * NSEC_PER_SEC + clock.tv_nsec;
	last = last ?: now;
	if (now - last < PROGRESS_INTERVAL)
		return;
	last = now;
	progress_shown = true;
	fprintf(stderr, "\033[Kspoor: read %s events", COUNT(input->records_read));
	if (input->records >= input->records_read)
		fprintf(stderr, ", %.0f%%", 100.0 * input->records_read / input->records);
	/* With the cursor at the left, a message that ends the program takes the line over. */
	fputc('\r', stderr);
}

static struct trace *open_part(const struct part *part)
{
	return trace_open(part, part->spoor ? &native_decoder : &babeltrace_decoder);
}

static void allow_skipping(const struct input *input, struct source *source, struct trace *trace)
{
	int64_t offset = input->nr_sources > 1 ? trace->schema.epoch_offset :
						 source->machine.epoch_offset;

	if (!input->skips || !trace->part->spoor || input->wanted_from <= offset)
		return;
	trace->wanted_from = (uint64_t)input->wanted_from - offset;
	trace->independent = !replay_needs_past(&source->machine, trace);
}

void input_skip_to(struct input *input, int64_t position)
{
	input->skips = position > input->begin;
	input->wanted_from = position;
	for (size_t i = 0; i < input->nr_cursors; i++)
		allow_skipping(input, input->cursors[i].source, input->cursors[i].trace);
}

static void learn_part(struct input *input, struct source *source, struct trace *trace)
{
	machine_learn(&source->machine, trace);
	allow_skipping(input, source, trace);
}

static void open_next_part(struct input *input, struct source *source)
{
	while (source->nr_opened < source->recording->nr_parts) {
		struct trace *trace = open_part(&source->recording->parts[source->nr_opened++]);

		learn_part(input, source, trace);
		if (!trace->ended) {
			*APPEND(input->cursors, input->nr_cursors) = (struct cursor){ source,
										      trace };
			return;
		}
		trace_close(trace);
	}
}

/* All parts of a recording go by the first one's offset, even if the wall clock was stepped. */
static int64_t time_of(const struct cursor *cursor)
{
	const struct trace *trace = cursor->trace;

	return trace->part->spoor ?
		       (int64_t)(trace->event.clock + cursor->source->machine.epoch_offset) :
		       trace->event.date;
}

static int64_t date_of(const struct cursor *cursor)
{
	return cursor->trace->event.date;
}

static void keep_one_kernel(struct survey *survey, const char *path)
{
	size_t kept = 0;

	for (size_t i = 0; i < survey->nr_recordings; i++)
		if (survey->recordings[i].parts->spoor)
			survey->recordings[kept++] = survey->recordings[i];
	if (!kept) {
		/* Metadata that is too damaged to name its tracer deserves that message instead. */
		trace_close(open_part(survey->recordings->parts));
		die("spoor did not record the trace in '%s'; only 'spoor print' reads others",
		    path);
	}
	if (kept > 1)
		die("there are %zu recordings here, such as '%s' and '%s'; name one of them", kept,
		    survey->recordings[0].path, survey->recordings[1].path);
	survey->nr_recordings = 1;
}

static void widen(struct input *input, int64_t begin, int64_t end)
{
	input->begin = MIN(input->begin, begin);
	input->end = MAX(input->end, end);
}

static void add_source(struct input *input, const struct recording *recording)
{
	struct source *source = &input->sources[input->nr_sources++];
	struct machine *machine = &source->machine;
	size_t nr_cursors = input->nr_cursors;

	source->recording = recording;
	open_next_part(input, source);
	statement_read_all(&machine->coverage, recording, machine->epoch_offset, &machine->missing);
	input->has_missing |= machine->missing.count;
	if (input->nr_cursors > nr_cursors && !recording->parts->spoor)
		widen(input, time_of(&input->cursors[nr_cursors]), 0);
	for (size_t i = 0; i < recording->nr_parts; i++) {
		const struct part *part = &recording->parts[i];
		int64_t offset = input->survey.nr_recordings > 1 ? part->epoch_offset :
								   source->machine.epoch_offset;

		input->records += part->records;
		input->stepped |= part->spoor &&
				  part->epoch_offset != recording->parts->epoch_offset;
		if (part_until(part))
			widen(input, part_from(part) + offset, part_until(part) + offset);
	}
}

/* The recording of a pipe has a part for each setting of the wall clock, to give dates by. */
static void note_wall_clock(struct input *input, const struct trace *trace)
{
	struct recording *recording = input->survey.recordings;
	size_t count = recording->nr_parts;

	if (count && recording->parts[count - 1].epoch_offset == trace->schema.epoch_offset)
		return;
	input->stepped = count;
	*APPEND(recording->parts, recording->nr_parts) = (struct part){
		.path = recording->path,
		.spoor = true,
		.begin = trace->part->begin,
		.end = MAX_PACKET_TIME,
		.epoch_offset = trace->schema.epoch_offset,
	};
}

static void open_piped_part(struct input *input, const struct part *part)
{
	struct trace *trace = open_part(part);

	learn_part(input, input->sources, trace);
	note_wall_clock(input, trace);
	if (part_until(part) || part->trace_begin)
		input->begin = MIN(input->begin,
				   (int64_t)part_from(part) + input->sources->machine.epoch_offset);
	*APPEND(input->cursors, input->nr_cursors) = (struct cursor){ input->sources, trace, true };
}

static struct cursor *choose_from_pipe(struct input *input);

static void open_spool(struct input *input, bool needs_end)
{
	struct recording *recording = APPEND(input->survey.recordings, input->survey.nr_recordings);

	recording->path = xstrdup(PIPE_PATH);
	input->sources = xcalloc(1, sizeof(*input->sources));
	input->sources->recording = recording;
	input->nr_sources = 1;
	input->tracks_end = needs_end;
	if (input->streams)
		input->end = NEVER;
	while (needs_end && !input->streams && spool_read(input->spool))
		;
	choose_from_pipe(input);
	if (!recording->nr_parts) {
		if (spool_close(input->spool))
			message("the input holds no trace");
		exit(EXIT_FAILURE);
	}
}

static void open_pipe(struct input *input, bool needs_end)
{
	if (isatty(STDIN_FILENO))
		die("standard input is a terminal; pipe 'spoor record -o -' to it");
	input->spool = spool_open(STDIN_FILENO, false);
	/* Ctrl-C reaches the recorder too, which still has its last packets to send. */
	if (lseek(STDIN_FILENO, 0, SEEK_CUR) < 0)
		survive_once(SIGINT);
	if (input->streams)
		spool_delay(input->spool, STOP_DELAY);
	open_spool(input, needs_end);
}

static void open_directories(struct input *input, char *const paths[], bool one_kernel)
{
	for (char *const *path = paths; *path; path++) {
		if (!strcmp(*path, PIPE_PATH))
			die("standard input cannot be merged with other traces; keep it with 'spoor receive DIR' first");
		survey_add(&input->survey, *path);
	}
	if (one_kernel)
		keep_one_kernel(&input->survey, *paths);

	input->sources = xcalloc(input->survey.nr_recordings, sizeof(*input->sources));
	for (size_t i = 0; i < input->survey.nr_recordings; i++)
		add_source(input, &input->survey.recordings[i]);
	input->horizon = UINT64_MAX;
}

void input_open(struct input *input, char *const paths[], bool one_kernel)
{
	input->begin = INT64_MAX;
	input->stop = INT64_MAX;
	input->pause_at = NEVER;
	if (!strcmp(*paths, PIPE_PATH) && !paths[1])
		open_pipe(input, one_kernel);
	else
		open_directories(input, paths, one_kernel);
	if (input->begin == INT64_MAX)
		input->begin = input->nr_cursors ? time_of(input->cursors) : 0;
	input->end = MAX(input->end, input->begin);
	input->show_progress = !input->spool && isatty(STDERR_FILENO);
}

void input_stop_at_cut(struct input *input)
{
	const struct recording *recording = input->sources->recording;
	uint64_t clock = 0;
	int64_t end;

	/* A recovered trace ends with its last record, and a full ring's drops may follow that. */
	if (input->spool || !input->nr_cursors ||
	    schema_has(&input->cursors->trace->schema, "recovered"))
		return;
	for (size_t i = 0; i < recording->nr_parts; i++) {
		const struct part *part = &recording->parts[i];

		clock = MAX(clock, part->trace_end ?: part_until(part));
	}
	end = clock + input->sources->machine.epoch_offset;
	if (end <= input->begin || end >= input->end)
		return;
	input->end = end;
	input->stop = end;
}

void input_open_live(struct input *input, int fd)
{
	*input = (struct input){ .begin = INT64_MAX, .stop = INT64_MAX, .streams = true };
	input->spool = spool_open(fd, true);
	open_spool(input, true);
}

struct trace *input_trace(const struct input *input, size_t index)
{
	return input->cursors[index].trace;
}

int64_t input_date(const struct input *input, int64_t position)
{
	const struct recording *recording = input->sources->recording;
	int64_t clock = position - input->sources->machine.epoch_offset, date = position;

	if (!input->stepped || input->nr_sources > 1)
		return position;
	for (size_t i = 0; i < recording->nr_parts; i++)
		if (recording->parts[i].end && (int64_t)recording->parts[i].begin <= clock)
			date = clock + recording->parts[i].epoch_offset;
	return date;
}

int64_t input_find_date(const struct input *input, int64_t date, bool is_end)
{
	const struct recording *recording = input->sources->recording;
	int64_t offset = input->sources->machine.epoch_offset;
	int64_t found = is_end ? INT64_MIN : INT64_MAX;
	uint64_t nearest = UINT64_MAX;

	if (!input->stepped || input->nr_sources > 1)
		return date;
	for (size_t i = 0; i < recording->nr_parts; i++) {
		const struct part *part = &recording->parts[i];
		int64_t begin = part->begin + part->epoch_offset;
		int64_t end = part->end + part->epoch_offset;
		int64_t within = MIN(MAX(date, begin), end);
		int64_t position = within - part->epoch_offset + offset;
		uint64_t distance = is_end ? (uint64_t)date - within : (uint64_t)within - date;

		if (!part->end || (is_end ? date < begin : date > end) || distance > nearest)
			continue;
		if (distance < nearest || (is_end ? position > found : position < found))
			found = position;
		nearest = distance;
	}
	return found;
}

/* Makes a packet's beginning into a loss, if records are missing before it. */
static void find_overwritten(struct event *event, struct source *source)
{
	const struct trace *trace = event->trace;
	const struct spoor_packet *head = trace->packet;
	const char *name = basename(trace->stream);
	struct ring *ring = table_get(&source->rings, name, strlen(name), sizeof(*ring));

	if (trace->first_packet)
		ring->next_record = 0;
	event->lost = head->records_before - MIN(ring->next_record, head->records_before);
	if (trace->first_packet && trace->part->after_gap) {
		event->type = EVENT_OVERWRITTEN;
		event->lost = 0;
	} else if (event->lost) {
		event->type = ring->has_records ? EVENT_OVERWRITTEN : EVENT_EARLIER;
	}
	ring->has_records |= head->records;
	ring->next_record = head->records_before + head->records;
}

static void begin_packet(const struct input *input, struct event *event, struct source *source)
{
	const struct trace *trace = event->trace;

	if (!trace->packet)
		return;
	if (!trace->packet->records && input_position(input, event) <= input->stop)
		replay_empty_packet(&source->machine, event);
	if (strcmp(basename(trace->stream), STATE_FILE))
		find_overwritten(event, source);
	else if (trace->first_packet && source->machine.files.followed)
		listing_read(&source->machine, trace->part);
}

/* Within a recording the clock decides, since dates may go back. */
static bool leads_its_source(const struct input *input, const struct cursor *cursor)
{
	for (size_t i = 0; i < input->nr_cursors; i++)
		if (input->cursors[i].source == cursor->source && !input->cursors[i].trace->ended &&
		    time_of(&input->cursors[i]) < time_of(cursor))
			return false;
	return true;
}

static void close_trace(struct input *input, struct trace *trace)
{
	const struct part *part = trace->part;

	trace_close(trace);
	if (part->piped)
		spool_release(input->spool, part);
}

static struct cursor *earliest_cursor(struct input *input)
{
	struct cursor *first = NULL;
	size_t kept = 0;

	for (size_t i = 0; i < input->nr_cursors; i++) {
		struct trace *trace = input->cursors[i].trace;

		if (!trace->ended || trace->part->growing)
			input->cursors[kept++] = input->cursors[i];
		else
			close_trace(input, trace);
	}
	input->nr_cursors = kept;
	for (struct cursor *cursor = input->cursors; cursor < input->cursors + kept; cursor++)
		if (!cursor->trace->ended && (!first || date_of(cursor) < date_of(first)) &&
		    (!input->stepped || leads_its_source(input, cursor)))
			first = cursor;
	return first;
}

static void read_pipe(struct input *input)
{
	if (input->before_wait)
		input->before_wait();
	spool_read(input->spool);
	for (size_t i = 0; i < input->nr_cursors; i++)
		native_resume(input->cursors[i].trace);
}

static void learn_end(struct input *input)
{
	uint64_t end = input->tracks_end ? spool_end(input->spool) : 0;
	const struct machine *machine = &input->sources->machine;

	if (!end)
		return;
	input->end = end + machine->epoch_offset;
	if (machine->observer.end)
		machine->observer.end(machine->observer.data, input->end);
}

/* A pipe's clock is known once a part is open. */
static uint64_t pause_clock(const struct input *input)
{
	if (input->pause_at >= input->end || !input->survey.recordings->nr_parts)
		return UINT64_MAX;
	return MAX(input->pause_at, input->begin) - input->sources->machine.epoch_offset;
}

/* Reads until no event can come that is earlier than the earliest that waits. */
static struct cursor *choose_from_pipe(struct input *input)
{
	for (;;) {
		struct cursor *cursor = earliest_cursor(input);
		uint64_t clock = cursor ? cursor->trace->event.clock : UINT64_MAX - 1;
		uint64_t pause = pause_clock(input);
		const struct part *part;

		input->horizon = MIN(spool_horizon(input->spool), pause);
		input->paused = clock >= pause && input->horizon == pause;
		if (input->paused)
			return NULL;
		if (clock < input->horizon)
			return cursor;
		part = spool_take(input->spool, clock);
		if (part)
			open_piped_part(input, part);
		else
			read_pipe(input);
		if (input->survey.recordings->nr_parts)
			learn_end(input);
	}
}

static __attribute__((noinline)) struct cursor *choose_cursor(struct input *input)
{
	struct cursor *cursor;

	if (input->spool)
		return choose_from_pipe(input);
	while ((cursor = earliest_cursor(input)) && !cursor->started) {
		cursor->started = true;
		open_next_part(input, cursor->source);
	}
	return cursor;
}

/* Moves past the message that was last delivered, and finds the earliest that now waits. */
static struct cursor *next_cursor(struct input *input)
{
	struct cursor *cursor = input->delivered;

	if (cursor)
		trace_advance(cursor->trace);
	if (!cursor || cursor->trace->ended || input->nr_cursors > 1 ||
	    cursor->trace->event.clock >= input->horizon)
		input->delivered = choose_cursor(input);
	return input->delivered;
}

/* A loss has the time of its ring's last packet, and a quiet ring has been passed since. */
static void keep_loss_in_order(const struct input *input, struct event *event)
{
	if (event->type != EVENT_DROPPED || event->clock >= input->latest)
		return;
	event->date += input->latest - event->clock;
	event->clock = input->latest;
}

/* A CPU that comes online is unknown until its first packet, so nothing has waited for that. */
static void count_late(struct input *input, const struct event *event)
{
	if (event->type != EVENT_RECORD || is_state(event->kind))
		return;
	input->nr_late += event->clock < input->latest;
	input->latest = MAX(input->latest, event->clock);
}

static const struct event *next_missing(struct input *input)
{
	static struct event event = { EVENT_MISSING };

	for (struct source *source = input->sources; source < input->sources + input->nr_sources;
	     source++) {
		struct machine *machine = &source->machine;
		const struct missing_file *file;

		if (source->nr_missed == machine->missing.count)
			continue;
		file = &machine->missing.items[source->nr_missed++];
		event.clock = input->begin - machine->epoch_offset;
		event.time = input->begin;
		event.date = input_date(input, input->begin);
		event.cpu = file->cpu;
		event.file = file->path;
		event.machine = machine;
		return &event;
	}
	input->has_missing = false;
	return NULL;
}

const struct event *input_next(struct input *input)
{
	const struct event *missing = input->has_missing ? next_missing(input) : NULL;
	struct cursor *cursor;

	if (missing)
		return missing;
	while ((cursor = next_cursor(input))) {
		struct event *event = &cursor->trace->event;

		if (input->spool) {
			keep_loss_in_order(input, event);
			count_late(input, event);
		}
		event->time = time_of(cursor);
		if (event->type == EVENT_PACKET)
			begin_packet(input, event, cursor->source);
		if (event->type == EVENT_PACKET)
			continue;
		if (input_position(input, event) > input->stop) {
			input->stopped = true;
			return NULL;
		}
		if (event->type == EVENT_RECORD && !(++input->records_read % PROGRESS_RECORDS) &&
		    input->show_progress)
			show_progress(input);
		replay_event(&cursor->source->machine, event);
		return event;
	}
	return NULL;
}

void input_close(struct input *input)
{
	clear_progress();
	while (input->nr_cursors)
		trace_close(input->cursors[--input->nr_cursors].trace);
	if (input->nr_late)
		message("%s event%s came too late to be put in order; 'spoor receive' keeps a trace that is read in order",
			COUNT(input->nr_late), plural(input->nr_late));
	input->cut_short = input->spool && !spool_close(input->spool);
	input->spool = NULL;
}
