/* SPDX-License-Identifier: GPL-2.0 */
/* From one frame of a user stack to its caller's, by what a record holds of the stack. */
#ifndef SPOOR_STACK_UNWIND_H
#define SPOOR_STACK_UNWIND_H

#include "tools/decode/value.h"
#include "tools/stack/location.h"

#define NR_REGISTERS 32

enum step {
	STEP_DONE,
	STEP_OUTERMOST,
	STEP_NO_RULE,
	STEP_NO_MEMORY, /* the record lacks a word that is needed */
};

struct unwinder {
	struct value words;
	const struct processor *processor; /* or NULL if nothing but @pc is known */
	int pid;
	int status; /* an enum spoor_read */
	uint64_t copy_address, first_frame_pointer;
	size_t first_record, first_copied; /* among the words */

	uint64_t pc;
	bool is_return; /* @pc follows a call, and is not where the code was interrupted */
	uint64_t registers[NR_REGISTERS];
	uint32_t known;
	unsigned int depth;
};

/* Returns false if the record has no registers; the pid and the status are set all the same. */
bool unwinder_begin(struct unwinder *unwinder, struct value words, const char *architecture);

bool has_unwind_rule(struct location *location);

/* @location is that of the unwinder's @pc. A step that fails changes nothing. */
enum step unwinder_step(struct unwinder *unwinder, struct location *location);
enum step unwinder_step_by_frame_pointer(struct unwinder *unwinder);
/* The caller must check with has_unwind_rule() that the register was not stale. */
enum step unwinder_step_by_link_register(struct unwinder *unwinder,
					 const struct location *location);
/* The same, if @pc is in arm64's return from a signal handler, for which the vDSO has no rule. */
enum step unwinder_step_over_signal(struct unwinder *unwinder);

#endif
