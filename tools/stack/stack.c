// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "abi/spoor_ioctl.h"
#include "tools/common/format.h"
#include "tools/decode/trace.h"
#include "tools/stack/binary.h"
#include "tools/stack/jit.h"
#include "tools/stack/stack.h"
#include "tools/stack/unwind.h"

/* What every call, fault and interrupt passes through, and what leads to a probe. */
#define ENTRY_CODE                                                                               \
	"@(entry_SYS*|entry_INT80*|do_syscall_64|?(__)do_fast_syscall_32|do_SYSENTER_32|"        \
	"do_int80_*|@(x64|ia32)_sys_call|asm_@(exc|sysvec|common|int80)_*|ret_from_fork?(_asm)|" \
	"el[01][th]_64_*|el0_svc*|do_el0_svc|invoke_syscall*|__do_syscall|system_call|"          \
	"syscall_trace_@(enter|exit)*|syscall_exit_@(work|to_user_mode*)|"                       \
	"trace_sys?(call)_@(enter|exit)|__traceiter_*)"

#define SIGNAL_RETURN "__kernel_rt_sigreturn"

static const char *const end_texts[NR_STACK_ENDS] = {
	[STACK_WHOLE] = "whole",
	[STACK_CUT] = "[cut: deeper than the copy of the stack]",
	[STACK_UNREADABLE] = "[cut: the stack could not be read]",
	[STACK_NO_MAPPING] = "[cut: no known code at that address]",
	[STACK_NO_BINARY] = "[cut: the trace lacks that binary]",
	[STACK_NO_RULE] = "[cut: no way to unwind that code]",
	[STACK_NO_FRAME_POINTER] = "[cut: the frame pointers end]",
	[STACK_UNSUPPORTED] = "[cut: this kind of program is not unwound]",
	[STACK_IN_EXEC] = "[cut: in the middle of an exec]",
	[STACK_TOO_DEEP] = "[cut: too many frames]",
};

/* What the code files of one trace have turned out to be. */
struct opened_code {
	struct binary *binary;
	struct jit_map *jit_map;
	const struct code_object *object;
};

const char *stack_end_text(enum stack_end end)
{
	return end_texts[end];
}

/* Return: NULL for entry code. */
static struct location *locate_in_kernel(struct trace *trace, uint64_t address, bool is_return)
{
	struct symbol *symbol = symbols_find(&trace->symbols, address - is_return);
	const char *module;
	char *name;

	if (!symbol)
		return location_in(function_at(code_object(CODE_KERNEL, "[kernel]", ""), address),
				   address, 0);
	if (!symbol->function) {
		module = strchr(symbol->name, '[');
		name = xstrndup(symbol->name, strcspn(symbol->name, "\t "));
		symbol->function =
			function_named(code_object(CODE_KERNEL, module ?: "[kernel]", ""), name);
		symbol->is_entry_code = like(name, ENTRY_CODE);
		free(name);
	}
	if (symbol->is_entry_code && is_return)
		return NULL;
	return location_in(symbol->function, address, address - symbol->address);
}

/* The stack of a wait is taken in an interrupt, just after the scheduler has let the thread go on. */
static void drop_wakeup_frames(struct stack *stack)
{
	for (size_t i = 0; i < stack->count; i++) {
		if (!strcmp(stack->frames[i]->function->name, "__schedule")) {
			stack->count -= i;
			memmove(stack->frames, stack->frames + i, stack->count * sizeof(void *));
			return;
		}
	}
}

static void add_kernel_frames(struct stack *stack, const struct event *event)
{
	struct value addresses = field_value(event, event->kind->stack);
	bool is_interrupted = event->kind->role == ROLE_SAMPLE;

	for (size_t i = 0; i < MIN(addresses.length, MAX_KERNEL_FRAMES); i++) {
		struct location *location = locate_in_kernel(event->trace,
							     value_bits(value_item(addresses, i)),
							     i || !is_interrupted);

		if (location)
			stack->frames[stack->count++] = location;
	}
	if (event->kind->role == ROLE_WAIT)
		drop_wakeup_frames(stack);
	stack->nr_kernel = stack->count;
}

static const struct opened_code *open_code(const struct trace *trace, struct code_file *file)
{
	struct opened_code *code = file->user;

	if (code)
		return code;
	code = xcalloc(1, sizeof(*code));
	if (starts_with(file->id, JIT_ID_PREFIX))
		code->jit_map = jit_map_open(trace->part, file);
	else
		code->binary = binary_open(trace->part, file);
	code->object = code_object(CODE_USER, *file->path ? file->path : "[unknown]",
				   is_build_id(file->id) ? file->id : "");
	file->user = code;
	return code;
}

/* Return: NULL if no code is known to have been there. */
static struct location *locate(const struct event *event, const struct address_space *space,
			       uint64_t pc, bool is_return)
{
	const struct mapping *mapping = space_find(space, pc - is_return, event->clock);
	const struct opened_code *code;
	uint64_t offset;

	if (!mapping)
		return NULL;
	code = open_code(event->trace, mapping->file);
	offset = pc - mapping->start + mapping->offset;
	if (code->jit_map)
		return jit_locate(code->jit_map, pc, is_return);
	if (code->binary)
		return binary_locate(code->binary, offset, is_return);
	return location_in(function_at(code->object, offset), offset, 0);
}

/* A signal handler returns to the very first instruction of this. */
static struct location *signal_return(const struct event *event, const struct address_space *space,
				      const struct unwinder *unwinder)
{
	const struct mapping *mapping = space_find(space, unwinder->pc, event->clock);
	struct location *location;

	if (!mapping || *mapping->file->path != *VDSO_PATH)
		return NULL;
	location = locate(event, space, unwinder->pc, false);
	return strcmp(location->function->name, SIGNAL_RETURN) ? NULL : location;
}

static enum stack_end stack_end_of(const struct unwinder *unwinder, enum step step)
{
	if (step == STEP_OUTERMOST)
		return STACK_WHOLE;
	if (unwinder->status == SPOOR_READ_NONE)
		return STACK_NO_FRAME_POINTER;
	if (step == STEP_NO_RULE)
		return STACK_NO_RULE;
	return unwinder->status == SPOOR_READ_CUT && unwinder->copy_address ? STACK_CUT :
									      STACK_UNREADABLE;
}

/*
 * arm64's PLT and vDSO have no rules, and mostly keep their return address in its register. One that
 * was left over from a call of theirs would lead back into code without rules.
 */
static bool leave_leaf(const struct event *event, const struct address_space *space,
		       struct unwinder *unwinder, struct location *location)
{
	struct unwinder caller = *unwinder;

	if (has_unwind_rule(location) || unwinder_step_by_link_register(&caller, location))
		return false;
	location = locate(event, space, caller.pc, true);
	if (!location || !has_unwind_rule(location))
		return false;
	*unwinder = caller;
	return true;
}

/* The frame pointer is followed on trust only where nothing better can be had. */
static enum step step_out(struct stack *stack, struct unwinder *unwinder, struct location *location)
{
	enum step step = unwinder_step(unwinder, location);

	if (step != STEP_NO_RULE && (step != STEP_NO_MEMORY || unwinder->status != SPOOR_READ_NONE))
		return step;
	if (unwinder_step_by_frame_pointer(unwinder))
		return step;
	stack->first_unsure = stack->first_unsure ?: stack->count;
	return STEP_DONE;
}

static enum stack_end add_user_frames(struct stack *stack, const struct event *event,
				      struct unwinder *unwinder)
{
	const struct address_space *space = mappings_space(trace_mappings(event->trace),
							   unwinder->pid, event->clock);
	enum step step = STEP_DONE;

	while (step == STEP_DONE) {
		struct location *signal = signal_return(event, space, unwinder);
		struct location *location =
			signal ?: locate(event, space, unwinder->pc, unwinder->is_return);

		if (unwinder->depth == MAX_USER_FRAMES)
			return STACK_TOO_DEEP;
		/* Only the first address is known to be one of code. */
		if (!location && !unwinder->depth)
			stack->frames[stack->count++] = location_in(
				function_at(code_object(CODE_USER, "[unknown]", ""), unwinder->pc),
				unwinder->pc, 0);
		if (!location)
			return STACK_NO_MAPPING;
		stack->frames[stack->count++] = location;
		if (!unwinder->processor)
			return STACK_UNSUPPORTED;
		if (!location->binary && location->function->object->kind == CODE_USER)
			return STACK_NO_BINARY;
		if (signal)
			step = unwinder_step_over_signal(unwinder);
		else if (!leave_leaf(event, space, unwinder, location))
			step = step_out(stack, unwinder, location);
	}
	return stack_end_of(unwinder, step);
}

const struct stack *stack_of(const struct event *event)
{
	static struct location *remarks[NR_STACK_ENDS];
	struct value words = field_value(event, event->kind->user_stack);
	struct unwinder unwinder;
	static struct stack stack;

	stack.count = 0;
	stack.end = STACK_WHOLE;
	stack.first_unsure = 0;
	stack.pid = 0;
	add_kernel_frames(&stack, event);
	if (!words.length)
		return &stack;
	if (unwinder_begin(&unwinder, words, event->trace->architecture))
		stack.end = add_user_frames(&stack, event, &unwinder);
	else
		stack.end = STACK_IN_EXEC;
	stack.pid = unwinder.pid;
	if (stack.first_unsure == stack.count)
		stack.first_unsure = 0;
	if (stack.end) {
		remarks[stack.end] = remarks[stack.end] ?: location_of_remark(end_texts[stack.end]);
		stack.frames[stack.count++] = remarks[stack.end];
	}
	return &stack;
}

void stack_put_frame(FILE *out, const struct stack *stack, size_t index)
{
	struct location *location = stack->frames[index];
	const struct function *function = location->function;
	const struct code_object *object = function->object;
	const char *source = location_source(location);

	put_text(out, function->has_symbol ? function->name : object->name);
	if (location->offset || !function->has_symbol) {
		putc('+', out);
		put_hex(out, function->has_symbol ? location->offset : location->address);
	}
	if (function->has_symbol && object->kind == CODE_USER) {
		fputs(" (", out);
		put_text(out, object->name);
		putc(')', out);
	} else if (function->has_symbol && strcmp(object->name, "[kernel]") &&
		   object->kind == CODE_KERNEL) {
		put_text(out, object->name);
	}
	if (source) {
		putc(' ', out);
		put_text(out, source);
		fprintf(out, ":%d", location->line);
	}
	if (index && index == stack->first_unsure)
		fputs(" [by the frame pointer: a caller may be missing]", out);
}
