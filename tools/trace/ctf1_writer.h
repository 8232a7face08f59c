/* SPDX-License-Identifier: GPL-2.0 */
/* Inside the writer of CTF 1.8: ctf1.c declares the trace and its classes, ctf1_field.c fields. */
#ifndef SPOOR_TRACE_CTF1_WRITER_H
#define SPOOR_TRACE_CTF1_WRITER_H

#include "tools/trace/ctf1_text.h"
#include "tools/trace/metadata.h"
#include "tools/trace/style.h"

/* A table of names as it was written for one kind of field. */
struct ctf_table {
	const struct spoor_name *names;
	unsigned int size;
	char container[16]; /* of an enumeration; empty for a table in the environment */
};

/**
 * struct spoor_metadata - a text in the making
 * @origin: the machine
 * @text: whole declarations
 * @clock_begin: where the clock's declaration begins in @text
 * @clock_end: where it ends
 * @env: entries that wait for the next env block
 * @integers: the names of the integer types declared so far, each between spaces
 * @tables: the tables so far, which are numbered by their place here
 * @nr_tables: how many
 * @filters: the texts of the filters so far, which are numbered by their place here
 * @nr_filters: how many
 * @parent: the metadata that this is derived from, or NULL
 * @inherited: how much of the parent's text has been copied
 *
 * Types are declared once, under short names, on their first use: readers take half as long.
 */
struct spoor_metadata {
	struct spoor_origin origin;
	struct ctf_text text;
	size_t clock_begin, clock_end;
	struct ctf_text env;
	char *integers;
	struct ctf_table *tables;
	size_t nr_tables;
	char **filters;
	size_t nr_filters;
	struct spoor_metadata *parent;
	size_t inherited;
};

#endif
