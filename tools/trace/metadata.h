/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The writer of a trace's metadata. Nothing here depends on the version of CTF; ctf1.c writes 1.8,
 * by the conventions of docs/format.md. It does no I/O, and cannot fail.
 */
#ifndef SPOOR_TRACE_METADATA_H
#define SPOOR_TRACE_METADATA_H

#include <sys/utsname.h>

#include "tools/trace/source.h"

struct spoor_metadata;

/**
 * struct spoor_origin - the machine that a trace comes from
 * @uts: its names
 * @boot_id: a UUID in the usual 36 characters, or empty
 * @clock_offset: nanoseconds from the Epoch to the zero of the kernel's CLOCK_MONOTONIC
 * @big_endian: its byte order
 * @word_bits: of the kernel's long
 * @dev_minor_bits: of the kernel's dev_t
 * @nr_cpus: every CPU has a lower number
 * @hz: the kernel's jiffies in a second, or 0
 * @release: spoor's version
 * @has_roles: the module tells the roles of fields
 */
struct spoor_origin {
	struct utsname uts;
	char boot_id[37];
	uint64_t clock_offset;
	bool big_endian;
	unsigned int word_bits;
	unsigned int dev_minor_bits;
	unsigned int nr_cpus;
	unsigned int hz;
	char release[32];
	bool has_roles;
};

/* Describes this machine, now. */
void spoor_origin_init(struct spoor_origin *origin, const struct spoor_info *info);

/* The time as records have it: CLOCK_MONOTONIC, outside any time namespace. */
uint64_t spoor_clock_now(void);

/* From the Epoch to that clock's zero. Only a step of the wall clock or a suspend changes it. */
uint64_t spoor_clock_offset(void);

struct spoor_metadata *spoor_metadata_new(const struct spoor_origin *origin);
void spoor_metadata_free(struct spoor_metadata *metadata);

/*
 * Starts the metadata of one trace of a recording. It has all that @recording has or gets later,
 * dated by @clock_offset, and takes notes of its own but no declarations.
 */
struct spoor_metadata *spoor_metadata_derive(struct spoor_metadata *recording,
					     uint64_t clock_offset);

/*
 * The same from the text of such metadata, for notes on at most @nr_cpus CPUs. Returns NULL if the
 * text has no clock as these functions write it.
 */
struct spoor_metadata *spoor_metadata_resume(const char *text, uint64_t clock_offset,
					     unsigned int nr_cpus);

/* Each adds a note for readers. @key is a format that gives a C identifier not yet in use. */
__printf(3, 4) void spoor_metadata_add_note(struct spoor_metadata *metadata, const char *text,
					    const char *key, ...);
__printf(3, 4) void spoor_metadata_add_number(struct spoor_metadata *metadata, uint64_t number,
					      const char *key, ...);
/* @cpus has an element for each of the origin's CPUs. */
__printf(3, 4) void spoor_metadata_add_cpus(struct spoor_metadata *metadata, const bool *cpus,
					    const char *key, ...);

/* Declares a channel, or a stream that user space writes with the same packets and headers. */
void spoor_metadata_add_stream(struct spoor_metadata *metadata, unsigned int stream_id,
			       const char *name, const struct spoor_field *contexts,
			       unsigned int nr_contexts);

/*
 * Declares a source's events, with the ids @id and up. Unless @filter is NULL, it is the text of
 * one that leaves out some events of the part @first_filtered, and so of the parts after that.
 */
void spoor_metadata_add_source(struct spoor_metadata *metadata, unsigned int stream_id,
			       unsigned int id, const struct spoor_source *source,
			       const char *filter, unsigned int first_filtered);

/*
 * Declares an event that user space writes, laid out as struct spoor_field says; offsets are not
 * looked at. A "dev_t" of 4 bytes has the kernel's split.
 */
void spoor_metadata_add_event(struct spoor_metadata *metadata, unsigned int stream_id,
			      unsigned int id, const struct spoor_event *event);

/*
 * All the text so far, valid until the next call of any function here. It is always whole, and it
 * only grows at its end.
 */
const char *spoor_metadata_text(struct spoor_metadata *metadata, size_t *length);

#endif
