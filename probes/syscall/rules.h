/* SPDX-License-Identifier: GPL-2.0 */
/* The form of the rules that say what the arguments of system calls lead to. */
#ifndef SPOOR_SYSCALL_RULES_H
#define SPOOR_SYSCALL_RULES_H

#include "syscall.h"

#define SYSCALL_ELEMENTS   32	/* of an array, that a record holds */
#define SYSCALL_SCAN_MAX   1024 /* elements that are looked at to find those */
#define SYSCALL_RIGHTS_MAX 253	/* descriptors, as many as one message can pass */
#define SYSCALL_PEER_SIZE  28	/* of an IPv6 socket address */

/* When a pointer is followed. Those from SYSCALL_IN_OUT on are followed at the exit. */
enum syscall_when {
	SYSCALL_BY_NAME,    /* at the entry, or on success if the names tell of a result */
	SYSCALL_IF_WAITING, /* at the entry of a futex operation that has a time-out */
	SYSCALL_IN_OUT,	    /* at the entry, and if the result is positive */
	SYSCALL_IN_RETRIED, /* at the entry, and again if it was not paged in */
	SYSCALL_OUT,	    /* whatever the result */
	SYSCALL_IF_OK,
	SYSCALL_IF_POSITIVE,
	SYSCALL_IF_INTERRUPTED,
};

/* What gives the length of the thing that is pointed to. */
enum syscall_length {
	SYSCALL_NEXT, /* the argument or the word after the pointer */
	SYSCALL_NEXT_POINTER,
	SYSCALL_RESULT,
	SYSCALL_COMM, /* it is a thread's name */
};

/**
 * struct syscall_member - a field that a pointer yields
 * @name: if it is empty or begins with '_', it is appended to the pointer's
 * @type: as it is described
 * @size: in a record; of an element, if there are several
 * @is_signed: both there and in the caller's memory
 * @at: where it lies in the caller's structure, by enum syscall_abi
 * @width: its size there
 * @count: of an array's elements, or the most that a dynamic field has
 * @flags: SPOOR_FIELD_*
 * @roles: SPOOR_ROLE_*
 * @micro: it counts microseconds, and the field nanoseconds
 * @bitmap: it is made of the caller's words, the lowest first
 *
 * A list ends with a member that has no name. In an array, its @at is the size of an element.
 */
struct syscall_member {
	const char *name;
	const char *type;
	u8 size;
	bool is_signed;
	u8 at[SYSCALL_ABIS];
	u8 width[SYSCALL_ABIS];
	u16 count;
	u16 flags;
	u16 roles;
	bool micro;
	bool bitmap;
};

/**
 * struct syscall_rule - what some arguments lead to
 * @calls: their calls' names, or NULL for any; all lists are as syscall_listed() takes them
 * @types: their types, less a leading const, or NULL for any
 * @names: their names, or NULL for any
 * @members: the fields that follow the status; NULL if the arguments are not followed
 * @kind: enum syscall_kind
 * @when: enum syscall_when
 * @stem: names the fields instead of the argument. Every rule that has one counts
 *	if it fits; of the others, only the first.
 * @length: enum syscall_length
 * @word: if not 0, the argument points to words, and the pointer is this one, counted from 1
 * @constant: it fits only types that have that const
 * @commands: if not NULL, a register, the values of it that make this a pointer, and 0
 */
struct syscall_rule {
	const char *calls;
	const char *types;
	const char *names;
	const struct syscall_member *members;
	u8 kind;
	u8 when;
	const char *stem;
	u8 length;
	u8 word;
	bool constant;
	const u32 *commands;
};

/* In the order of their fields. The last has no calls and no types. */
extern const struct syscall_rule syscall_rules[];

bool syscall_names_result(const char *call, const char *name);

#endif
