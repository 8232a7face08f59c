/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The writer of a trace's metadata. Nothing here depends on the version of CTF; ctf1.c writes 1.8,
 * by the conventions of docs/format.md. It does no I/O, and cannot fail.
 */
#ifndef SPOOR_TRACE_METADATA_H
#define SPOOR_TRACE_METADATA_H

#include <sys/utsname.h>

#include "tools/catalog/catalog.h"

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
 * @release: spoor's version
 */
struct spoor_origin {
	struct utsname uts;
	char boot_id[37];
	uint64_t clock_offset;
	bool big_endian;
	unsigned int word_bits;
	unsigned int dev_minor_bits;
	unsigned int nr_cpus;
	char release[32];
};

/* Describes this machine, now. */
void spoor_origin_init(struct spoor_origin *origin, const struct spoor_info *info);

/* The time as records have it: CLOCK_MONOTONIC, outside any time namespace. */
uint64_t spoor_clock_now(void);

/* From the Epoch to that clock's zero. Only a step of the wall clock or a suspend changes it. */
uint64_t spoor_clock_offset(void);

struct spoor_metadata *spoor_metadata_new(const struct spoor_origin *origin);
void spoor_metadata_free(struct spoor_metadata *metadata);

/* Dates the text by another offset of the clock, for another trace of the same recording. */
void spoor_metadata_set_clock_offset(struct spoor_metadata *metadata, uint64_t offset);

/* Adds a note for readers. @key is a C identifier that is not in use; @value is any text. */
void spoor_metadata_add_note(struct spoor_metadata *metadata, const char *key, const char *value);

/* Declares a channel, or a stream that user space writes with the same packets and headers. */
void spoor_metadata_add_stream(struct spoor_metadata *metadata, unsigned int stream_id,
			       const char *name, const struct spoor_field *contexts,
			       unsigned int nr_contexts);

/* Declares a source's events, with the ids @id and up. */
void spoor_metadata_add_source(struct spoor_metadata *metadata, unsigned int stream_id,
			       unsigned int id, const struct spoor_source *source);

/*
 * Declares an event that user space writes, laid out as struct spoor_field says; offsets are not
 * looked at. A "dev_t" of 4 bytes has the kernel's split.
 */
void spoor_metadata_add_event(struct spoor_metadata *metadata, unsigned int stream_id,
			      unsigned int id, const struct spoor_event *event);

/*
 * All the text so far, valid until the next call of any function here. It is always whole, and for
 * one offset of the clock it only grows at its end.
 */
const char *spoor_metadata_text(struct spoor_metadata *metadata, size_t *length);

#endif
