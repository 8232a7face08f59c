// SPDX-License-Identifier: GPL-2.0
/*
 * libdw finds the rule for a frame, which is kept with its location and applied here. Its own loop
 * would look each rule up again for every sample, and would guess where there is none.
 */
#include <dwarf.h>
#include <stdlib.h>

#include "abi/spoor_ioctl.h"
#include "abi/spoor_packet.h"
#include "tools/stack/binary.h"
#include "tools/stack/unwind.h"

#define WORD_SIZE   sizeof(uint64_t)
#define STACK_DEPTH 8
#define BIT(number) (1U << (number))

/* Where arm64's kernel saves the registers, above a signal handler's frame. */
#define SIGNAL_REGISTERS 312

/* Registers go by their DWARF numbers. */
struct processor {
	const char *architecture;
	unsigned int nr_general;
	int sp, fp, lr;
	uint32_t preserved;    /* by every function for its caller */
	uint64_t address_mask; /* the other bits of a return address may be a signature */
};

static const struct processor processors[] = {
	{ "x86_64", 16, 7, 6, -1, 0xf048, UINT64_MAX },
	{ "aarch64", 31, 31, 29, 30, 0x3ff80000, (1ULL << 48) - 1 },
};

struct expression {
	int target; /* the register that it gives */
	Dwarf_Op *operations;
	size_t count;
};

struct unwind_rule {
	bool exists, is_outermost, is_signal;
	int return_register;
	struct expression frame_address;
	struct expression *saved;
	size_t nr_saved;
};

static uint64_t word_at(const struct unwinder *unwinder, size_t index)
{
	return value_item(unwinder->words, index).number;
}

static void set_register(struct unwinder *unwinder, int number, uint64_t value)
{
	if (number < 0)
		return;
	unwinder->registers[number] = value;
	unwinder->known |= BIT(number);
}

static bool get_register(const struct unwinder *unwinder, uint64_t number, uint64_t *value)
{
	if (number >= NR_REGISTERS || !(unwinder->known & BIT(number)))
		return false;
	*value = unwinder->registers[number];
	return true;
}

bool unwinder_begin(struct unwinder *unwinder, struct value words, const char *architecture)
{
	const struct processor *processor = NULL;
	uint64_t head = value_item(words, SPOOR_USTACK_HEAD).number;
	size_t end = SPOOR_USTACK_PC + (uint8_t)(head >> SPOOR_USTACK_REGISTERS_SHIFT);

	*unwinder = (struct unwinder){
		.words = words,
		.pid = (int32_t)head,
		.status = (uint8_t)(head >> SPOOR_USTACK_STATUS_SHIFT),
		.first_record = end,
		.first_copied = end + 2 * (head >> SPOOR_USTACK_FRAMES_SHIFT),
	};
	if (end == SPOOR_USTACK_PC || unwinder->first_copied > words.length)
		return false;
	unwinder->pc = word_at(unwinder, SPOOR_USTACK_PC);
	for (size_t i = 0; i < ARRAY_SIZE(processors); i++)
		if (!strcmp(architecture, processors[i].architecture))
			processor = &processors[i];
	if (!processor || end < SPOOR_USTACK_DWARF)
		return true;

	unwinder->processor = processor;
	unwinder->copy_address = word_at(unwinder, SPOOR_USTACK_COPY_ADDRESS);
	unwinder->first_frame_pointer = word_at(unwinder, SPOOR_USTACK_FP);
	for (size_t i = 0; i < processor->nr_general && SPOOR_USTACK_DWARF + i < end; i++)
		set_register(unwinder, i, word_at(unwinder, SPOOR_USTACK_DWARF + i));
	set_register(unwinder, processor->sp, word_at(unwinder, SPOOR_USTACK_SP));
	set_register(unwinder, processor->fp, unwinder->first_frame_pointer);
	set_register(unwinder, processor->lr, word_at(unwinder, SPOOR_USTACK_LR));
	return true;
}

static uint64_t end_of_copy(const struct unwinder *unwinder)
{
	return unwinder->copy_address +
	       (unwinder->words.length - unwinder->first_copied) * WORD_SIZE;
}

/* Beyond the copy, the frame records are known. The last has no true link. */
static bool read_word(const struct unwinder *unwinder, uint64_t address, uint64_t *value)
{
	uint64_t record = unwinder->first_frame_pointer;

	if (unwinder->copy_address && address >= unwinder->copy_address &&
	    address < end_of_copy(unwinder) && !((address - unwinder->copy_address) % WORD_SIZE)) {
		*value = word_at(unwinder, unwinder->first_copied +
						   (address - unwinder->copy_address) / WORD_SIZE);
		return true;
	}
	for (size_t i = unwinder->first_record; i < unwinder->first_copied; i += 2) {
		if (address == record || address == record + WORD_SIZE) {
			*value = word_at(unwinder, i + (address != record));
			return *value || address != record;
		}
		record = word_at(unwinder, i);
	}
	return false;
}

static bool combine(int atom, uint64_t *left, uint64_t right)
{
	switch (atom) {
	case DW_OP_plus:
		*left += right;
		return true;
	case DW_OP_minus:
		*left -= right;
		return true;
	case DW_OP_mul:
		*left *= right;
		return true;
	case DW_OP_and:
		*left &= right;
		return true;
	case DW_OP_shl:
		*left = right < 64 ? *left << right : 0;
		return true;
	case DW_OP_ge:
		*left = (int64_t)*left >= (int64_t)right;
		return true;
	default:
		return false;
	}
}

static bool get_operand(const struct unwinder *unwinder, uint64_t number, uint64_t *value)
{
	/* The rule of x86's PLT asks for the program counter, which follows the general registers. */
	if (number == unwinder->processor->nr_general && unwinder->processor->lr < 0) {
		*value = unwinder->pc;
		return true;
	}
	return get_register(unwinder, number, value);
}

/* This knows the operations that compilers and the C library use in such rules. */
static enum step evaluate(const struct unwinder *unwinder, const struct expression *expression,
			  uint64_t frame_address, bool is_address, uint64_t *result)
{
	uint64_t stack[STACK_DEPTH] = {}, *top = stack;

	for (size_t i = 0; i < expression->count; i++) {
		const Dwarf_Op *op = &expression->operations[i];
		bool is_based = op->atom >= DW_OP_breg0 && op->atom <= DW_OP_breg31;

		if (top == stack + STACK_DEPTH - 1)
			return STEP_NO_RULE;
		if (op->atom == DW_OP_call_frame_cfa) {
			*++top = frame_address;
		} else if (op->atom == DW_OP_plus_uconst) {
			*top += op->number;
		} else if (is_based || op->atom == DW_OP_bregx || op->atom == DW_OP_regx) {
			if (!get_operand(unwinder,
					 is_based ? op->atom - 0U - DW_OP_breg0 : op->number,
					 ++top))
				return STEP_NO_MEMORY;
			*top += is_based ? op->number : op->atom == DW_OP_bregx ? op->number2 : 0;
			is_address &= op->atom != DW_OP_regx;
		} else if (op->atom >= DW_OP_lit0 && op->atom <= DW_OP_lit31) {
			*++top = op->atom - DW_OP_lit0;
		} else if (op->atom >= DW_OP_const1u && op->atom <= DW_OP_consts) {
			*++top = op->number;
		} else if (op->atom == DW_OP_stack_value) {
			is_address = false;
		} else if (op->atom == DW_OP_deref) {
			if (!read_word(unwinder, *top, top))
				return STEP_NO_MEMORY;
		} else if (top > stack + 1 && combine(op->atom, top - 1, *top)) {
			top--;
		} else {
			return STEP_NO_RULE;
		}
	}
	*result = *top;
	return !is_address || read_word(unwinder, *top, result) ? STEP_DONE : STEP_NO_MEMORY;
}

static struct expression keep_expression(int target, const Dwarf_Op *operations, size_t count)
{
	Dwarf_Op *copy = xcalloc(count, sizeof(*copy));

	return (struct expression){ target, memcpy(copy, operations, count * sizeof(*copy)),
				    count };
}

static const struct unwind_rule *make_rule(const struct location *location)
{
	struct unwind_rule *rule = xcalloc(1, sizeof(*rule));
	Dwarf_Frame *frame = location->binary ? binary_frame(location) : NULL;
	Dwarf_Op room[3], *operations;
	size_t count;

	rule->exists = frame && !dwarf_frame_cfa(frame, &operations, &count) && count;
	if (rule->exists) {
		rule->frame_address = keep_expression(-1, operations, count);
		rule->return_register = dwarf_frame_info(frame, NULL, NULL, &rule->is_signal);
		rule->exists = rule->return_register >= 0 && rule->return_register < NR_REGISTERS;
	}
	for (int i = 0; rule->exists && i < NR_REGISTERS; i++) {
		if (dwarf_frame_register(frame, i, room, &operations, &count))
			rule->exists = false;
		else if (count)
			*APPEND(rule->saved, rule->nr_saved) = keep_expression(i, operations,
									       count);
		else if (i == rule->return_register && operations)
			rule->is_outermost = true;
	}
	free(frame);
	return rule;
}

static const struct unwind_rule *rule_of(struct location *location)
{
	location->rule = location->rule ?: make_rule(location);
	return location->rule;
}

bool has_unwind_rule(struct location *location)
{
	return rule_of(location)->exists;
}

/* Return: whether the register is saved in the frame, and then its offset from the frame's address. */
static bool saved_at(const struct unwinder *unwinder, const struct unwind_rule *rule, int target,
		     uint64_t *offset)
{
	for (size_t i = 0; i < rule->nr_saved; i++)
		if (rule->saved[i].target == target)
			return !evaluate(unwinder, &rule->saved[i], 0, false, offset);
	return false;
}

/*
 * On arm64, a frame record may lie anywhere in its frame, so code without rules leaves the stack
 * pointer unknown. The next function that has both a rule and a record gives it back.
 */
static enum step find_frame_address(const struct unwinder *unwinder, const struct unwind_rule *rule,
				    uint64_t *address)
{
	const struct processor *processor = unwinder->processor;
	enum step step = evaluate(unwinder, &rule->frame_address, 0, false, address);
	uint64_t record, link_offset, pc_offset;

	if (!step || (unwinder->known & BIT(processor->sp)))
		return step;
	if (!get_register(unwinder, processor->fp, &record) ||
	    !saved_at(unwinder, rule, processor->fp, &link_offset) ||
	    !saved_at(unwinder, rule, rule->return_register, &pc_offset) ||
	    pc_offset != link_offset + WORD_SIZE)
		return STEP_NO_RULE;
	*address = record - link_offset;
	return STEP_DONE;
}

static enum step enter_caller(struct unwinder *unwinder, struct unwinder *caller, uint64_t pc)
{
	caller->pc = pc & unwinder->processor->address_mask;
	caller->depth++;
	*unwinder = *caller;
	return STEP_DONE;
}

/* The dynamic linker's entry has no rule, but stands at the very end of the stack. */
static bool is_at_top(const struct unwinder *unwinder)
{
	uint64_t sp;

	return unwinder->status == SPOOR_READ_OK && unwinder->copy_address &&
	       get_register(unwinder, unwinder->processor->sp, &sp) && sp >= end_of_copy(unwinder);
}

enum step unwinder_step(struct unwinder *unwinder, struct location *location)
{
	const struct unwind_rule *rule = rule_of(location);
	const struct processor *processor = unwinder->processor;
	struct unwinder caller = *unwinder;
	uint64_t frame_address, value;
	enum step step;

	if (rule->is_outermost || (!rule->exists && is_at_top(unwinder)))
		return STEP_OUTERMOST;
	step = rule->exists ? find_frame_address(unwinder, rule, &frame_address) : STEP_NO_RULE;
	if (step)
		return step;

	/* Only a function that was interrupted can still have its return address in a register. */
	caller.known &= processor->preserved |
			(unwinder->is_return ? 0 : BIT(rule->return_register));
	set_register(&caller, processor->sp, frame_address);
	for (const struct expression *each = rule->saved; each < rule->saved + rule->nr_saved;
	     each++) {
		step = evaluate(unwinder, each, frame_address, true, &value);
		if (step && each->target == rule->return_register)
			return step;
		if (step)
			caller.known &= ~BIT(each->target);
		else
			set_register(&caller, each->target, value);
	}
	if (!get_register(&caller, rule->return_register, &value))
		return STEP_NO_RULE;
	caller.known &= ~BIT(rule->return_register);
	caller.is_return = !rule->is_signal;
	return enter_caller(unwinder, &caller, value);
}

enum step unwinder_step_by_frame_pointer(struct unwinder *unwinder)
{
	const struct processor *processor = unwinder->processor;
	struct unwinder caller = *unwinder;
	uint64_t record, sp, link, pc;

	if (!get_register(unwinder, processor->fp, &record) ||
	    (get_register(unwinder, processor->sp, &sp) && record < sp))
		return STEP_NO_RULE;
	if (!read_word(unwinder, record + WORD_SIZE, &pc))
		return STEP_NO_MEMORY;
	caller.known = 0;
	caller.is_return = true;
	if (read_word(unwinder, record, &link) && link > record)
		set_register(&caller, processor->fp, link);
	/* Where a call pushes its return address, the record ends the frame. */
	if (processor->lr < 0)
		set_register(&caller, processor->sp, record + 2 * WORD_SIZE);
	return enter_caller(unwinder, &caller, pc);
}

enum step unwinder_step_by_link_register(struct unwinder *unwinder, const struct location *location)
{
	const struct processor *processor = unwinder->processor;
	struct unwinder caller = *unwinder;
	uint64_t pc, record, saved;

	if (unwinder->is_return || !get_register(unwinder, processor->lr, &pc))
		return STEP_NO_RULE;
	caller.is_return = true;
	if (location->binary && binary_is_stub(location)) {
		caller.known &= processor->preserved | BIT(processor->sp);
		return enter_caller(unwinder, &caller, pc);
	}
	/* If the function has made a record, the frame pointer is no longer its caller's. */
	if (!get_register(unwinder, processor->fp, &record) ||
	    !read_word(unwinder, record + WORD_SIZE, &saved) ||
	    !((saved ^ pc) & processor->address_mask))
		return STEP_NO_RULE;
	caller.known &= BIT(processor->fp);
	return enter_caller(unwinder, &caller, pc);
}

enum step unwinder_step_over_signal(struct unwinder *unwinder)
{
	struct unwinder caller = *unwinder;
	uint64_t sp, value = 0;

	if (!get_register(unwinder, unwinder->processor->sp, &sp))
		return STEP_NO_RULE;
	/* The general registers come first, then the stack pointer and the program counter. */
	for (int i = 0; i <= NR_REGISTERS; i++) {
		if (!read_word(unwinder, sp + SIGNAL_REGISTERS + i * WORD_SIZE, &value))
			return STEP_NO_MEMORY;
		set_register(&caller, i < NR_REGISTERS ? i : -1, value);
	}
	caller.is_return = false;
	return enter_caller(unwinder, &caller, value);
}
