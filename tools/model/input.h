/* SPDX-License-Identifier: GPL-2.0 */
/* The events of any number of recordings, merged by time. */
#ifndef SPOOR_MODEL_INPUT_H
#define SPOOR_MODEL_INPUT_H

#include "tools/model/replay.h"

struct source {
	const struct recording *recording;
	struct machine machine;
	struct table rings; /* struct ring, by the name of its file */
	size_t nr_opened;   /* of its parts */
	size_t nr_missed;   /* of its missing files that have been told of */
};

struct input {
	struct survey survey;
	struct source *sources;
	size_t nr_sources;

	/* As positions. The end is known only from spoor's own traces, and else is the beginning. */
	int64_t begin, end;
	int64_t stop; /* may be lowered; no event after this position is given, or followed */
	int64_t wanted_from; /* see input_skip_to() */
	bool skips;
	bool stopped; /* such an event was there */
	bool stepped; /* the parts of some recording go by different wall clocks */

	struct spool *spool;	   /* if it is a pipe, whose end may be unknown */
	void (*before_wait)(void); /* is called before a pipe is read; may be NULL */
	uint64_t horizon;	   /* events before this clock need no look at the pipe */
	uint64_t latest, nr_late;  /* the clock of the pipe's latest event; records behind it */
	bool streams;		   /* see input_open(); @end is NEVER until the pipe has told it */
	bool tracks_end;	   /* @end is set as soon as the pipe has told it */
	int64_t pause_at;	   /* see input_next(); only a pipe pauses */
	bool paused;
	bool cut_short; /* input_close() has said that the pipe ended badly */

	struct cursor *cursors;
	size_t nr_cursors;
	struct cursor *delivered; /* has the event that was last returned */
	bool has_missing;	  /* a source may have a missing file to tell of */

	bool show_progress;
	uint64_t records, records_read;
};

/**
 * input_open() - find and open traces, or end the program
 * @input: all zeroes, but for its @streams
 * @paths: directories, or "-" alone for standard input; and NULL after the last
 * @one_kernel: take spoor's own recording alone, and insist that there is exactly one; a pipe
 *	is then taken in to its end at once, so that the input's @end is known, unless
 *	the input @streams
 */
void input_open(struct input *input, char *const paths[], bool one_kernel);

/* The same for the pipe of a live recording. It streams, and keeps nothing on disk. */
void input_open_live(struct input *input, int fd);

/*
 * Ends the input of one kernel where its last snapshot or chunk was cut. The rings are flushed one
 * after another, so each has a few later events, from a time that the others no longer cover.
 */
void input_stop_at_cut(struct input *input);

/* Lets input_next() leave out records before @position, if nothing after it depends on them. */
void input_skip_to(struct input *input, int64_t position);

/*
 * Returns an event that lasts until the next call, or NULL at the end. It is NULL too, with @paused
 * set, when all before the position @pause_at has been given and the recording goes on.
 */
const struct event *input_next(struct input *input);

/* One of the @input->nr_cursors traces that are open. */
struct trace *input_trace(const struct input *input, size_t index);

/* An event's position is its time. Several recordings have only their dates in common. */
static inline int64_t input_position(const struct input *input, const struct event *event)
{
	return input->nr_sources > 1 ? event->date : event->time;
}

/* The date of a position, by the latest part that had begun by then. */
int64_t input_date(const struct input *input, int64_t position);

/*
 * The position at which a stretch of time begins with @date, or ends with it if @is_end. The wall
 * clock may have skipped that date or shown it twice; the stretch has all that is dated within it.
 */
int64_t input_find_date(const struct input *input, int64_t date, bool is_end);

/* Stops reading. The sources' machines remain. */
void input_close(struct input *input);

#endif
