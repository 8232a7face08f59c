/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A first look at what is to be read: where the traces are, and what their packets' heads say.
 * It finds most damage before any output, and can name the file, which libbabeltrace2 seldom does.
 */
#ifndef SPOOR_TRACE_SURVEY_H
#define SPOOR_TRACE_SURVEY_H

#include <stddef.h>

#include "tools/trace/part.h"

/* A trace that stands alone, or the chunks and snapshots of one recording, earliest first. */
struct recording {
	char *path;
	struct part *parts;
	size_t nr_parts;
};

struct survey {
	struct recording *recordings;
	size_t nr_recordings;
};

/**
 * survey_add() - find and check the traces in and below a directory, or end the program
 * @survey: all zeroes at first
 * @path: as the user gave it
 */
void survey_add(struct survey *survey, const char *path);

#endif
