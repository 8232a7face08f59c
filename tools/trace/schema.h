/* SPDX-License-Identifier: GPL-2.0 */
/* What a trace's metadata declares: its environment, its clock, and the layout of its events. */
#ifndef SPOOR_TRACE_SCHEMA_H
#define SPOOR_TRACE_SCHEMA_H

#include <byteswap.h>

#include "tools/common/table.h"
#include "tools/common/util.h"

/* Of the environment's spoor_format, the highest that can be read. */
#define NEWEST_FORMAT 1

#define BOOT_ID_SIZE 16

/* The kernel's own split, in which a device's number is given. */
#define DEVICE_MINOR_BITS 20

/*
 * How to get a number out of the eight bytes that begin where it does. One sequence of instructions
 * serves every width, sign and bit field. All zeroes gives 0.
 */
struct load {
	uint64_t mask;
	uint8_t left, right;
	bool swap;
};

/* So many bytes can be read wherever a field begins, even past the end of its packet. */
#define LOAD_SIZE 8

static inline int64_t load_number(const struct load *load, const void *bytes)
{
	uint64_t word;

	memcpy(&word, bytes, LOAD_SIZE);
	if (load->swap)
		word = bswap_64(word);
	return (int64_t)(word << load->left) >> load->right & load->mask;
}

enum type_id {
	TYPE_NONE,
	TYPE_INTEGER,
	TYPE_TEXT,
	TYPE_ARRAY,
	TYPE_STRUCT,
	/* Only other tracers have these. */
	TYPE_REAL,
	TYPE_VARIANT, /* no value has this type, but that of one of its members */
};

/* The name of some of an enumeration's values. */
struct label {
	const char *text;
	uint64_t first, last;
};

struct type {
	enum type_id id;

	/* An integer, which is an enumeration if it has labels */
	unsigned int bits, base;
	bool is_signed;
	struct label *labels;
	size_t nr_labels;

	const struct type *element;    /* of an array */
	struct schema_member *members; /* of a structure or a variant */
	size_t nr_members;

	/* The rest is known only of spoor's packets. */
	struct load load;
	uint32_t size;	/* in bytes; of a structure, less its dynamic members */
	uint32_t count; /* of elements, unless it is dynamic */
	const struct schema_member *dynamic; /* a structure's first such member */
};

struct schema_member {
	const char *name;
	const struct type *type;
	uint32_t offset; /* in its structure; for a dynamic member, that of its 16-bit count */

	/* Only for a dynamic member. Its elements follow those of the one before it. */
	uint32_t element_size;
	const struct schema_member *next;
};

/* How many elements a dynamic member has, in the structure at @bytes. */
static inline uint16_t member_count(const struct schema_member *member, const unsigned char *bytes,
				    bool swapped)
{
	uint16_t count;

	memcpy(&count, bytes + member->offset, sizeof(count));
	return swapped ? bswap_16(count) : count;
}

struct event_class {
	const char *name;
	uint64_t channel, id;
	/* Structures, or NULL: the channel's context, the event's own, and its fields */
	const struct type *context, *own_context, *payload;
	size_t index; /* in the schema's classes */

	/* The rest is known only of spoor's packets. */
	uint32_t size, context_size; /* the fixed bytes behind a header, and the context's share */
	bool dynamic;		     /* more bytes follow those */
};

/* A channel of spoor's, or its state. */
struct stream_class {
	uint64_t id;
	const struct type *context;	    /* or NULL */
	const struct event_class **classes; /* by id, with NULL where there is none */
	size_t nr_ids;
};

/* All zeroes is an empty schema. */
struct schema {
	struct table environment;
	int64_t epoch_offset;		     /* from its clock to the Epoch */
	unsigned char boot_id[BOOT_ID_SIZE]; /* its clock's UUID */
	struct event_class **classes;
	size_t nr_classes;

	/* These are known only of spoor's packets. */
	struct stream_class *streams;
	size_t nr_streams;
	bool big_endian;
	bool swapped; /* its packets are not in this machine's byte order */

	void **allocations;
	size_t nr_allocations;
};

/* Makes @memory, which is from malloc(), last as long as the schema, and returns it. */
void *schema_keep(struct schema *schema, void *memory);
struct type *schema_add_type(struct schema *schema, enum type_id id);
struct event_class *schema_add_class(struct schema *schema);
/* Sets an entry of the environment: to a copy of @text, or to @number if that is NULL. */
void schema_set(struct schema *schema, const char *key, const char *text, int64_t number);
void schema_clear(struct schema *schema);

/* Returns NULL if there is no such channel. */
struct stream_class *schema_stream(const struct schema *schema, uint64_t id);

/* An entry of the environment; "" or 0 if there is none. */
const char *schema_text(const struct schema *schema, const char *key);
int64_t schema_number(const struct schema *schema, const char *key);
/* The same for a key that is made as by printf(). */
__printf(2, 3) const char *schema_textf(const struct schema *schema, const char *format, ...);
bool schema_has(const struct schema *schema, const char *key);

/* For @bits bits that begin @skip bits into a word, counted as CTF does in that byte order. */
struct load load_of(unsigned int skip, unsigned int bits, bool is_signed, bool big_endian);

/* Returns NULL if there is no such member. */
const struct schema_member *type_member(const struct type *type, const char *name);

/* Whether it is a structure of a major and a minor number. */
bool type_is_device(const struct type *type);

#endif
