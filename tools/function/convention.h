/* SPDX-License-Identifier: GPL-2.0 */
/* Where the calling conventions put a function's arguments. */
#ifndef SPOOR_FUNCTION_CONVENTION_H
#define SPOOR_FUNCTION_CONVENTION_H

#include "tools/function/c_type.h"

/**
 * struct convention - how functions are called
 * @machine: as in an ELF header
 * @registers: that take the arguments, by their DWARF numbers
 * @nr_registers: how many
 * @sp: the stack pointer's number
 * @stack_offset: from that to the first argument on the stack, at a function's entry
 * @kernel_words: how many of a kernel function's arguments the module can get
 */
struct convention {
	unsigned int machine;
	uint8_t registers[9];
	unsigned int nr_registers;
	uint8_t sp;
	unsigned int stack_offset;
	unsigned int kernel_words;
};

/* That of the running kernel, and of the programs that it can probe. Its machine may be EM_NONE. */
const struct convention *native_convention(void);
const struct convention *go_convention(void);

/* Where a word of the arguments is at the entry. They count through the registers, and then the stack. */
struct spoor_arg_location convention_location(const struct convention *convention,
					      unsigned int word);

/*
 * Gives each parameter its word, up to the first whose place is not certain. Unless @is_c, that is
 * so of any record, since C++ passes some by reference.
 */
void convention_place(const struct convention *convention, struct prototype *prototype, bool is_c);

/* Whether such a value travels as one whole general register. */
bool fits_register(struct c_type *type);

#endif
