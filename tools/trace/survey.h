/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A first look at what is to be read: where the traces are, and what their packets' heads say.
 * It finds most damage before any output, and can name the file, which libbabeltrace2 seldom does.
 */
#ifndef SPOOR_TRACE_SURVEY_H
#define SPOOR_TRACE_SURVEY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#include "tools/trace/files.h"
#include "tools/trace/packet.h"

/* A directory with a metadata file. Only in spoor's own traces is more known than the path. */
struct part {
	char *path;
	bool spoor;
	bool after_gap;	     /* the one before it in its series is missing */
	uint64_t begin, end; /* by its own clock; with nothing but the state, @end is 0 */
	uint64_t records;
	int64_t epoch_offset; /* from its clock to the Epoch */
};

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

/**
 * survey_head() - read the head of a packet in one of spoor's traces, or end the program
 * @path: of the stream's file
 * @offset: of the packet
 *
 * Return: the head, in this machine's byte order.
 */
struct spoor_packet survey_head(const char *path, off_t offset);

/**
 * die_damaged() - end the program, with advice
 * @part: the damaged trace
 * @file: the path of the file at fault, or NULL
 * @what: is wrong with it
 */
__attribute__((noreturn)) void die_damaged(const struct part *part, const char *file,
					   const char *what);

#endif
