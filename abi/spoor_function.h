/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/*
 * The parameters of SPOOR_PROBE_KPROBE and SPOOR_PROBE_UPROBE: where a function is, and which values
 * to record. The module knows no types. User space turns each expression into a list of offsets.
 */
#ifndef SPOOR_ABI_FUNCTION_H
#define SPOOR_ABI_FUNCTION_H

#include <linux/types.h>

#define SPOOR_MAX_ARGUMENTS  16
#define SPOOR_MAX_FETCHES    64	  /* in both parts together */
#define SPOOR_MAX_LOADS	     8	  /* in a fetch */
#define SPOOR_MAX_FETCH_TEXT 3072 /* the sizes of a part's texts, added up */
#define SPOOR_MAX_SITES	     512
#define SPOOR_MAX_CALLS	     16384

/* A text that has no characters is recorded as a word of up to so many, such as "(null)". */
#define SPOOR_MIN_FETCH_TEXT 12

/**
 * struct spoor_fetch - one field of a function's entry or return
 * @name: of the field
 * @type: its C type, which is only passed on
 * @flags: SPOOR_FIELD_SIGNED, SPOOR_FIELD_BIG_ENDIAN or SPOOR_FIELD_TEXT. Text with
 *	SPOOR_FIELD_ARRAY is whole even if it fills its @size.
 * @roles: SPOOR_ROLE_ERRNO or SPOOR_ROLE_RAW
 * @size: of a number, 1, 2, 4 or 8 bytes, up to the kernel's word; of text, the most bytes to keep
 * @part: 0 for the entry, 1 for the return
 * @argument: the index of the argument that it starts from. At the return it is 0, for the result.
 * @has_status: 1 to follow the field with an enum spoor_read, "NAME_status". Loads need one.
 *	Without one, a record whose value cannot be had counts as missed.
 * @shift: of a bit field: how many bits of the number lie below it
 * @bits: of a bit field: its width; else 0
 * @nr_loads: how many of the @offsets count; at least 1 for text
 * @offsets: each is added to the value so far, and what lies at that address is loaded. The last
 *	load gives the number or the text, and the others give pointers.
 *
 * A number that could not be loaded is 0. A kprobe reads the current process's memory if the
 * address is one of user space, and else the kernel's. A uprobe reads only the process's.
 */
struct spoor_fetch {
	char name[64];
	char type[64];
	__u32 flags;
	__u32 roles;
	__u16 size;
	__u8 part;
	__u8 argument;
	__u8 has_status;
	__u8 shift;
	__u8 bits;
	__u8 nr_loads;
	__s32 offsets[SPOOR_MAX_LOADS];
};

/* Other registers go by their DWARF numbers, and must be general ones. */
#define SPOOR_REGISTER_PC   0xfe
#define SPOOR_REGISTER_NONE 0xff

#define SPOOR_LOCATION_MEMORY (1U << 0) /* the sum is the argument's address, and not its value */
#define SPOOR_LOCATION_SIGNED (1U << 1)

/**
 * struct spoor_arg_location - where a program keeps an argument: @offset + @base + @index * @scale
 * @offset: a constant
 * @base: a register
 * @index: a register, which counts only with a @scale
 * @scale: usually 0
 * @size: of the argument: 1, 2, 4 or 8 bytes, or 0 if it cannot be had at this site
 * @flags: SPOOR_LOCATION_*
 */
struct spoor_arg_location {
	__s64 offset __attribute__((aligned(8)));
	__u8 base;
	__u8 index;
	__u8 scale;
	__u8 size;
	__u32 flags;
};

#define SPOOR_SITE_ENTRY       (1U << 0)
#define SPOOR_SITE_RETURN      (1U << 1) /* an instruction that returns */
#define SPOOR_SITE_TAIL_CALL   (1U << 2) /* one that jumps to unknown code, which ends the timing */
#define SPOOR_SITE_HOOK_RETURN (1U << 3) /* the kernel replaces the return address here */
#define SPOOR_SITE_LOOP	       (1U << 4) /* an entry that the function also jumps back to */

/**
 * struct spoor_site - one instruction of a program that gets a breakpoint
 * @offset: in the file. A breakpoint in the middle of an instruction breaks the program.
 * @semaphore: the offset in the file of a counter to raise while the breakpoint is set, or 0
 * @flags: SPOOR_SITE_ENTRY, or one of the three ways out, or both
 * @reserved: zero
 * @arguments: of an entry
 *
 * A way out counts only while the stack pointer and the return address are those of a call that
 * was entered. So it may lie in another function, to which this one jumps.
 *
 * SPOOR_SITE_HOOK_RETURN kills a program that then throws an exception or switches stacks.
 */
struct spoor_site {
	__aligned_u64 offset;
	__aligned_u64 semaphore;
	__u32 flags;
	__u32 reserved;
	struct spoor_arg_location arguments[SPOOR_MAX_ARGUMENTS];
};

/* For a uprobe that has only entries: its event is "usdt_NAME". */
#define SPOOR_FUNCTION_USDT (1U << 0)

/**
 * struct spoor_function_params - how to record a function
 * @flags: SPOOR_FUNCTION_*
 * @max_calls: how many calls can be under way at once, from 64 to SPOOR_MAX_CALLS
 * @nr_arguments: those that the fetches may start from, up to SPOOR_MAX_ARGUMENTS
 * @nr_fetches: up to SPOOR_MAX_FETCHES, with at least one for each part
 * @fetches: address of an array of struct spoor_fetch
 * @sites: for a uprobe, address of an array of struct spoor_site
 * @nr_sites: for a uprobe, from 1 to SPOOR_MAX_SITES; else 0
 * @fd: for a uprobe, its 64-bit program or library, open for reading; else 0
 *
 * After the fetched fields, both parts have "began", which is equal in one call's entry and return.
 * The return then has "duration", and that of a uprobe "tail_call". A uprobe that has no way out
 * has only the first part.
 *
 * A uprobe is refused with EBADF for a descriptor that is not such a file, with EIO if its file
 * system cannot be probed, and with ENOEXEC if the kernel cannot probe an instruction. The kernel
 * looks at those only in a file that is mapped, so map it first.
 */
struct spoor_function_params {
	__u32 flags;
	__u32 max_calls;
	__u32 nr_arguments;
	__u32 nr_fetches;
	__aligned_u64 fetches;
	__aligned_u64 sites;
	__u32 nr_sites;
	__s32 fd;
};

#endif
