/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the files of the system call probe share.
 *
 *   hooks.c       follows a call from its entry to its exit
 *   source.c      offers calls as sources, and selects them
 *   describe.c    turns a prototype into fields, and a plan to fill them
 *   rules.c       says what pointers lead to
 *   roles.c       says what arguments and results mean
 *   fields.c      fills the fields, with argv.c, structures.c and sockets.c
 *   thread.c      remembers things for a thread while it is in a call
 *   timed.c       records a call at its exit, once its duration is known
 */
#ifndef SPOOR_SYSCALL_H
#define SPOOR_SYSCALL_H

#include <linux/bitops.h>
#include <linux/nospec.h>
#include <linux/sched.h>

#include "module/event.h"
#include "probes/syscall/table.h"

#define SYSCALL_ARGS	 6
#define SYSCALL_POINTERS 6 /* that are followed, in one record */
#define SYSCALL_ARGV_MAX SZ_16K

/* Stands for every number that names no call. */
#define SYSCALL_UNKNOWN SYSCALL_NUMBERS

enum syscall_abi {
	SYSCALL_NATIVE,
	SYSCALL_COMPAT,
	SYSCALL_ABIS
};

enum syscall_part {
	SYSCALL_ENTRY,
	SYSCALL_EXIT
};

/* What an argument leads to. */
enum syscall_kind {
	SYSCALL_STRUCT,
	SYSCALL_OPTION, /* of a socket: a structure, if it has that one's size */
	SYSCALL_ARRAY,	/* of structures; each member is a dynamic field */
	SYSCALL_READY,	/* the same, less the elements whose last member is zero */
	SYSCALL_FD_SET,
	SYSCALL_TEXT, /* in the place of its argument */
	SYSCALL_ARGV, /* a command line, also in the place of its argument */
	SYSCALL_STRING,
	SYSCALL_ADDRESS,
	SYSCALL_SOCKET, /* behind a descriptor */
	SYSCALL_RIGHTS,
	SYSCALL_BATCH,
	SYSCALL_DATA,
	SYSCALL_VECTOR, /* data in several buffers */
};

/**
 * struct syscall_pointer - an argument that is followed
 * @rule: that says how
 * @kind: enum syscall_kind, as in @rule
 * @reg: the register that holds it, counted as arguments are
 * @count_at: where in the record a text's length stands
 * @field: a text's index among the entry's fields
 * @size: of its fields in the record's fixed part, with their status
 * @extent: bytes of a structure that hold all its members
 * @batch: it points to several messages, whose number is the next argument
 */
struct syscall_pointer {
	const struct syscall_rule *rule;
	u8 kind;
	u8 reg;
	u8 count_at;
	u8 field;
	u8 size;
	u8 extent;
	bool batch;
};

/**
 * struct syscall_layout - the record of an entry or of an exit
 * @size: of its fixed part
 * @max_size: with all that can follow that, and a word to spare
 * @nr_pointers: in @pointers
 * @pointers: in the order of their fields; texts come first
 */
struct syscall_layout {
	u16 size;
	u16 max_size;
	u8 nr_pointers;
	struct syscall_pointer pointers[SYSCALL_POINTERS];
};

/**
 * struct syscall_plan - how to record a call
 * @widths: bytes of each register that the entry holds in place; 0 for a
 *	register that is unused or is padding, and the size of a count for a text
 * @nr_args: fields of the entry that are arguments
 * @nr_texts: pointers that the exit reads again if the entry could not
 * @compat: the caller's words have 32 bits, and the kernel's 64
 * @numbered: both records begin with the call's number
 * @results: the exit holds more than its result and the texts that it reads again
 * @addressed: one of those is a socket address
 * @timed: each record ends its fixed part with a time
 * @rewrites: the call changes the structures that it is given
 * @data_size: the most bytes of data that a record holds; 0 for none
 * @parts: by enum syscall_part
 */
struct syscall_plan {
	u8 widths[SYSCALL_ARGS];
	u8 nr_args;
	u8 nr_texts;
	bool compat;
	bool numbered;
	bool results;
	bool addressed;
	bool timed;
	bool rewrites;
	u16 data_size;
	struct syscall_layout parts[SPOOR_MAX_PARTS];
};

/**
 * struct syscall_source - one call in one channel
 * @next: among the call's sources
 * @verdicts: if the entry has a filter, or the source is timed
 * @straight: it has no @verdicts, and its entry is only the registers that @words lists
 * @built: the entry must be built in scratch space, for this source or a later one
 * @results: as in @plan, for this source or a later one
 * @only_source: by part: it has no later source and no @verdicts; the entry is not @built
 * @filtered_texts: bit n is set if that filter looks at text n
 * @last_word: the index of the last word of an entry that goes straight into a ring
 * @words: where each of those 32-bit words lies in struct pt_regs
 * @plan: the same in all of a call's sources that have the same @data_size and @timed
 * @source: as the module knows it
 * @abi: of the call
 * @number: of the call, or SYSCALL_UNKNOWN
 * @attached_at: when a timed source was last attached
 * @least_duration: its filter passes no shorter call
 */
struct syscall_source {
	struct syscall_source *next;
	struct syscall_verdicts *verdicts;
	bool straight;
	bool built;
	bool results;
	bool only_source[SPOOR_MAX_PARTS];
	u8 filtered_texts;
	s8 last_word;
	u8 words[2 * SYSCALL_ARGS];
	struct syscall_plan plan;
	struct spoor_source source;
	enum syscall_abi abi;
	unsigned int number;
	u64 attached_at;
	u64 least_duration;
};

/**
 * struct syscall - one call of one ABI
 * @sources: that record it; triggers come last
 * @noted: its exit must look for a note
 * @exec: it replaces the program
 * @final: it has no exit
 * @number_may_change: its exit may come under another number
 * @always: the probes stop for it even if it has no source
 */
struct syscall {
	struct syscall_source *sources;
	bool noted;
	bool exec;
	bool final;
	bool number_may_change;
	bool always;
};

/* The calls that the probes stop for. */
extern struct syscall *syscall_watched[SYSCALL_ABIS][SYSCALL_NUMBERS + 1];

/* A number's place there. All that are out of range share the first, with no branch to mispredict. */
static __always_inline unsigned long syscall_slot(unsigned int number)
{
	return array_index_nospec((unsigned long)(number + 1), SYSCALL_NUMBERS + 1UL);
}

static __always_inline bool syscall_ignored(const struct syscall_source *source)
{
	return current->tgid == source->source.ignored_tgid;
}

/* A 32-bit result. An error is negative, and an address above 2 GiB is not. */
static __always_inline s64 syscall_widen(s32 ret)
{
	return IS_ERR_VALUE((long)ret) ? ret : (s64)(u32)ret;
}

/* A result as it is recorded, in 64 bits on any kernel. */
static __always_inline s64 syscall_result(long ret)
{
	return IS_ENABLED(CONFIG_64BIT) ? ret : syscall_widen(ret);
}

void syscall_on_enter(void *data, struct pt_regs *regs, long number);
void syscall_on_exit(void *data, struct pt_regs *regs, long ret);

const char *syscall_name(enum syscall_abi abi, unsigned int number);
int syscall_number(enum syscall_abi abi, const char *name);
void syscall_describe(struct spoor_source *source, enum syscall_abi abi, unsigned int number,
		      struct syscall_plan *plan);

bool syscall_listed(const char *list, const char *word);
u32 syscall_text_roles(const char *call, const char *name);
u32 syscall_number_roles(const char *call, const char *type, const char *name);
u32 syscall_result_roles(const char *call);

/**
 * struct syscall_state - one call of the current thread, as far as it has come
 * @args: its registers at the entry
 * @ret: its result
 * @number: as the thread gave it
 * @unread: bit n is set if the entry could not read all of text n; also SYSCALL_UNREAD_OTHER
 * @room: bytes that the caller has for a socket address, if those may not do
 * @replaced: the call was an exec, and what @args pointed to is gone
 * @late: even the entry is being built after the call has run
 */
struct syscall_state {
	unsigned long args[SYSCALL_ARGS];
	long ret;
	int number;
	u8 unread;
	u8 room;
	bool replaced;
	bool late;
};

/* For @unread: what the entry could not read was no argument's text. */
#define SYSCALL_UNREAD_OTHER BIT(7)

/* For @room: any address fits. */
#define SYSCALL_ROOM_AMPLE U8_MAX

u8 syscall_address_room(const struct syscall_plan *plan, struct syscall_state *state);
size_t syscall_fill_entry(const struct syscall_plan *plan, struct syscall_state *state,
			  char *fields);
size_t syscall_fill_exit(const struct syscall_plan *plan, struct syscall_state *state,
			 char *fields);

#endif
