/* SPDX-License-Identifier: GPL-2.0 */
/* As much of a machine instruction as tells where a function ends. */
#ifndef SPOOR_FUNCTION_INSTRUCTION_H
#define SPOOR_FUNCTION_INSTRUCTION_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum flow {
	FLOW_ON,
	FLOW_CALL,
	FLOW_RETURN,
	FLOW_BRANCH,	   /* to @target, or on */
	FLOW_JUMP,	   /* to @target */
	FLOW_JUMP_BY_SLOT, /* to the address that is stored at @target */
	FLOW_JUMP_BY_TABLE,
	FLOW_JUMP_BY_POINTER,
	FLOW_STOP,
};

/* @added_to is one more than the number of the register that has just been added to, or 0. */
struct instruction {
	uint64_t address, target;
	unsigned int length, added_to;
	enum flow flow;
	bool can_probe;
};

/* The most bytes that a stub of the procedure linkage table needs for its jump. */
#define STUB_SIZE 16

/* Whether this build can decode the code of its machine. */
bool can_decode(void);

/* Set the address first. @before is the instruction before it, or NULL. */
bool instruction_decode(struct instruction *instruction, const struct instruction *before,
			const unsigned char *code, size_t size);

/* The slot through which a stub at @address jumps, or 0. */
uint64_t stub_slot(uint64_t address, const unsigned char code[STUB_SIZE]);

#endif
