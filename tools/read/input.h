/* SPDX-License-Identifier: GPL-2.0 */
/* The events of any number of recordings, merged by time. */
#ifndef SPOOR_READ_INPUT_H
#define SPOOR_READ_INPUT_H

#include "tools/read/machine.h"

struct source {
	const struct recording *recording;
	struct machine machine;
	struct table rings; /* struct ring, by the name of its file */
	size_t nr_opened;   /* of its parts */
};

struct input {
	struct survey survey;
	struct source *sources;
	size_t nr_sources;

	/* Since the Epoch. The end is known only from spoor's own traces, and else is the beginning. */
	int64_t begin, end;

	struct cursor *cursors;
	size_t nr_cursors;
	struct trace *delivered;
	struct event event;

	bool show_progress;
	uint64_t records, records_read;
};

/**
 * input_open() - find and open traces, or end the program
 * @input: all zeroes
 * @paths: directories, and NULL after the last
 * @one_kernel: take spoor's own recording alone, and insist that there is exactly one
 */
void input_open(struct input *input, char *const paths[], bool one_kernel);

/**
 * input_next() - read on
 * @input: which
 *
 * Return: an event that lasts until the next call, or NULL at the end.
 */
const struct event *input_next(struct input *input);

/**
 * input_close() - stop reading; the sources' machines remain
 * @input: which
 */
void input_close(struct input *input);

#endif
