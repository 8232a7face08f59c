/* SPDX-License-Identifier: GPL-2.0 */
/* The types of C and C++, whether BTF, DWARF or a declaration gives them. They last until the exit. */
#ifndef SPOOR_FUNCTION_C_TYPE_H
#define SPOOR_FUNCTION_C_TYPE_H

#include "tools/trace/style.h"

/* Of typedefs, pointers and anonymous members within each other. */
#define MAX_TYPE_DEPTH 32

enum c_kind {
	C_VOID,
	C_INTEGER,
	C_POINTER,
	C_ARRAY,
	C_RECORD, /* a structure, a union or a class */
	C_FLOAT,
	C_OTHER,
};

/* @name is "" for an anonymous member or a base class. Only a bit field has @bits. */
struct c_member {
	const char *name;
	struct c_type *type;
	uint64_t bit_offset;
	unsigned int bits;
};

/**
 * struct c_type - one type
 * @kind: what it is under its typedefs
 * @name: as C spells it
 * @size: in bytes, or 0 if that is not known
 * @is_signed: of an integer
 * @is_char: an integer that stands for a character
 * @is_const: it is declared so
 * @big_endian: an integer in the network's order
 * @target: of a pointer, or an array's element
 * @names: of an enumeration's values, or NULL
 * @members: of a record; use c_members()
 * @nr_members: how many
 * @complete: fills in the members and the size, which is put off since records point to each other
 * @origin: the BTF or the DWARF entry that @complete reads
 * @id: the type's number in that BTF
 */
struct c_type {
	enum c_kind kind;
	const char *name;
	uint64_t size;
	bool is_signed, is_char, is_const, big_endian;
	struct c_type *target;
	const struct spoor_name *names;
	struct c_member *members;
	size_t nr_members;
	void (*complete)(struct c_type *type);
	void *origin;
	uint32_t id;
};

/* Finds "struct file" or "size_t" among the types of a kernel or a program. @find may be NULL. */
struct type_scope {
	struct c_type *(*find)(void *origin, const char *name);
	void *origin;
};

/* @word is where the parameter is: see struct probed_function. @name may be "". */
struct parameter {
	const char *name;
	struct c_type *type;
	int word;
};

#define NO_WORD (-1)

/* @result is NULL if it is not known. */
struct prototype {
	struct c_type *result;
	struct parameter *parameters;
	size_t count;
	bool variadic;
};

/* Makes @memory, which is from malloc(), last until the exit, and returns it. */
void *c_keep(void *memory);

struct c_type *c_void(void);

/* These copy a @name, and take NULL for an anonymous type. */
struct c_type *c_new(enum c_kind kind, const char *name, uint64_t size);
struct c_type *c_tagged(enum c_kind kind, const char *tag, const char *name, uint64_t size);
struct c_type *c_integer(const char *name, uint64_t size, bool is_signed);
struct c_type *c_pointer(struct c_type *target);
struct c_type *c_array(struct c_type *element, uint64_t count);
struct c_type *c_const(const struct c_type *type);
struct c_type *c_typedef(const char *name, const struct c_type *type);

/* Returns the same type, with its members. */
const struct c_type *c_members(struct c_type *record);

/* Looks in anonymous members too. The offset of @found is from the start of @record. */
bool c_find_member(struct c_type *record, const char *name, struct c_member *found);

/* Calls @visit for each name that c_find_member() would find. */
void c_each_member(struct c_type *record, void (*visit)(void *data, const char *name), void *data);

/* The only member of a record such as atomic_t, through any number of them; else the type itself. */
struct c_type *c_unwrap(struct c_type *type);

/* "int open(const char *path, int flags)", for free(). */
char *prototype_text(const struct prototype *prototype, const char *function);

#endif
