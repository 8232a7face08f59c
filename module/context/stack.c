// SPDX-License-Identifier: GPL-2.0
/*
 * The kernel can unwind only its own stack. Of a program's, this keeps what a reader needs to unwind
 * it: the registers, a copy of the top, and what the frame pointer leads to.
 */
#include <linux/mm.h>
#include <linux/module.h>
#include <linux/sched/task_stack.h>
#include <linux/stacktrace.h>
#include <linux/uaccess.h>

#include "module/callout.h"
#include "module/event.h"
#include "stack.h"

/* More than the frames of any probe. */
#define OWN_FRAMES 12

/**
 * spoor_stack_capture() - unwind the kernel's stack
 * @stack: SPOOR_STACK_ROOM bytes
 * @from: the address at which an interrupt came, or 0 to begin with the probe's caller
 *
 * Return: how many frames there are.
 */
unsigned int spoor_stack_capture(unsigned long *stack, unsigned long from)
{
	unsigned int depth = 0, first = 0;

#ifdef CONFIG_STACKTRACE
	u8 outer = spoor_callout_begin(SPOOR_THIS_LEVEL);

	depth = stack_trace_save(stack, SPOOR_STACK_ROOM / sizeof(*stack), 0);
	spoor_callout_end(outer);
#endif
	for (unsigned int i = 0; !from && i < min_t(unsigned int, depth, OWN_FRAMES); i++)
		if (within_module(stack[i], THIS_MODULE))
			first = i + 1;
	while (from && first < depth && stack[first] != from)
		first++;
	if (from && first == depth) {
		*stack = from;
		return 1;
	}
	depth = min_t(unsigned int, depth - first, SPOOR_MAX_STACK_DEPTH);
	memmove(stack, stack + first, depth * sizeof(*stack));
	return depth;
}

/* Each gives the frame pointer, the link register and the registers by their DWARF numbers. */
#if defined(CONFIG_X86_64)
#define RED_ZONE 128
static unsigned int put_registers(u64 *to, const struct pt_regs *r)
{
	const u64 all[] = { r->bp, 0,	  r->ax, r->dx,	 r->cx,	 r->bx,	 r->si,	 r->di,	 r->bp,
			    r->sp, r->r8, r->r9, r->r10, r->r11, r->r12, r->r13, r->r14, r->r15 };

	memcpy(to, all, sizeof(all));
	return user_64bit_mode((struct pt_regs *)r) ? ARRAY_SIZE(all) : 0;
}
#elif defined(CONFIG_ARM64)
#define RED_ZONE 0
static unsigned int put_registers(u64 *to, const struct pt_regs *r)
{
	memcpy(to, &r->regs[29], 2 * sizeof(*to));
	memcpy(to + 2, r->regs, sizeof(r->regs));
	return compat_user_mode(r) ? 0 : 2 + ARRAY_SIZE(r->regs);
}
#else
#define RED_ZONE 0
static unsigned int put_registers(u64 *to, const struct pt_regs *r)
{
	return 0;
}
#endif

static bool is_readable(unsigned long address)
{
	u8 byte;

	return !copy_from_user_nofault(&byte, (void __user *)address, sizeof(byte));
}

/* Only the first thread's stack has a known end. Beyond that lie its arguments and environment. */
static enum spoor_read measure_copy(struct spoor_user_stack *stack, unsigned long sp, u32 limit)
{
	unsigned long begin = round_down(sp, sizeof(u64)), top = current->mm->start_stack;
	enum spoor_read status = SPOOR_READ_OK;
	unsigned long end;

	if (offset_in_page(begin) >= RED_ZONE || is_readable(begin - RED_ZONE))
		begin -= RED_ZONE;
	if (top < sp || top - begin > limit) {
		top = begin + limit;
		status = SPOOR_READ_CUT;
	}
	for (end = begin; end < top; end = min(top, (end | ~PAGE_MASK) + 1)) {
		if (!is_readable(end)) {
			status = SPOOR_READ_UNREADABLE;
			break;
		}
	}
	stack->words[SPOOR_USTACK_COPY_ADDRESS] = begin;
	stack->copy_size = round_down(end - begin, sizeof(u64));
	return status;
}

/* The register may hold anything, so a pointer counts only if it leads a little way up the stack. */
static bool leads_up(u64 pointer, u64 from)
{
	return pointer >= from && pointer - from < SZ_8M && IS_ALIGNED(pointer, sizeof(u64));
}

/* Return: how many frame records there are, each of two words. */
static unsigned int walk_frames(u64 *to, u64 pointer, u64 sp)
{
	unsigned int count = 0;
	u64 record[2];

	if (!leads_up(pointer, sp))
		return 0;
	while (pointer && count < SPOOR_USTACK_MAX_FRAMES &&
	       !copy_from_user_nofault(record, u64_to_user_ptr(pointer), sizeof(record))) {
		pointer = leads_up(record[0], pointer + sizeof(record)) ? record[0] : 0;
		*to++ = pointer;
		*to++ = record[1];
		count++;
	}
	return count;
}

/**
 * spoor_user_stack_capture() - begin to take the current task's user stack
 * @stack: the result, which is empty if the task has none
 * @copy_limit: in bytes, or 0 for frame pointers alone
 */
void spoor_user_stack_capture(struct spoor_user_stack *stack, u32 copy_limit)
{
	struct pt_regs *regs = task_pt_regs(current);
	u64 *words = stack->words, nr_registers = 0, nr_frames = 0;
	enum spoor_read status = SPOOR_READ_NONE;
	u8 outer;

	stack->nr_words = 0;
	stack->copy_size = 0;
	/* The kernel's workers for a process have its memory, and never return to it. */
	if (!current->mm || (current->flags & PF_KTHREAD) || !instruction_pointer(regs))
		return;

	outer = spoor_callout_begin(SPOOR_THIS_LEVEL);
	words[SPOOR_USTACK_COPY_ADDRESS] = 0;
	words[SPOOR_USTACK_PC] = instruction_pointer(regs);
	words[SPOOR_USTACK_SP] = user_stack_pointer(regs);
	/* During an exec the registers may be one program's, and the memory another's. */
	if (!current->in_execve)
		nr_registers = SPOOR_USTACK_FP - SPOOR_USTACK_PC +
			       put_registers(words + SPOOR_USTACK_FP, regs);
	if (nr_registers > SPOOR_USTACK_FP - SPOOR_USTACK_PC) {
		if (copy_limit)
			status = measure_copy(stack, words[SPOOR_USTACK_SP], copy_limit);
		else
			nr_registers = SPOOR_USTACK_DWARF - SPOOR_USTACK_PC;
		if (status != SPOOR_READ_OK)
			nr_frames = walk_frames(words + SPOOR_USTACK_PC + nr_registers,
						words[SPOOR_USTACK_FP], words[SPOOR_USTACK_SP]);
	}
	words[SPOOR_USTACK_HEAD] = (u32)current->tgid | (u64)status << SPOOR_USTACK_STATUS_SHIFT |
				   nr_registers << SPOOR_USTACK_REGISTERS_SHIFT |
				   nr_frames << SPOOR_USTACK_FRAMES_SHIFT;
	stack->nr_words = SPOOR_USTACK_PC + nr_registers + 2 * nr_frames;
	spoor_callout_end(outer);
}

/**
 * spoor_user_stack_write() - finish a user stack in a record
 * @to: spoor_user_stack_size() bytes
 * @stack: as captured
 */
void spoor_user_stack_write(void *to, struct spoor_user_stack *stack)
{
	void __user *from = u64_to_user_ptr(stack->words[SPOOR_USTACK_COPY_ADDRESS]);
	void *copy = to + stack->nr_words * sizeof(u64);
	u8 outer = spoor_callout_begin(SPOOR_THIS_LEVEL);

	/* Its range has been checked. The usual functions may take a lock to check the ring's too. */
	pagefault_disable();
	if (stack->copy_size && raw_copy_from_user(copy, from, stack->copy_size)) {
		memset(copy, 0, stack->copy_size);
		stack->words[SPOOR_USTACK_COPY_ADDRESS] = 0;
	}
	pagefault_enable();
	spoor_callout_end(outer);
	spoor_copy(to, stack->words, stack->nr_words * sizeof(u64));
}
