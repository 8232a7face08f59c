// SPDX-License-Identifier: GPL-2.0
/*
 * System calls, from the sys_enter and sys_exit tracepoints.
 *
 * Both probes begin with a look into a table, and for most calls that is all.
 * A call that is its arguments and no more goes *straight* into each ring. Any
 * other is *built* once in scratch space, and copied for each of its sources.
 * The shortest way of all is for a call with a *single* source and a plain record.
 *
 * The kernel does not tie an exit to its entry, so thread.c does where
 * it matters: for the verdict of a filter, for a text that was not paged in at
 * the entry, and for the calls whose exit comes under another number.
 */
#include <linux/audit.h>
#include <asm/syscall.h>

#include "module/reserve.h"
#include "syscall.h"
#include "thread.h"
#include "timed.h"

struct syscall *syscall_watched[SYSCALL_ABIS][SYSCALL_NUMBERS + 1];

/* The probes' own tracepoint keeps the sources alive; see spoor_synchronize(). */
#define for_each_source_from(source) for (; source; source = READ_ONCE(source->next))

static __always_inline bool wanted(const struct syscall_source *source, enum syscall_part part)
{
	const struct spoor_event *event = &source->source.events[part];

	return !syscall_ignored(source) && (!READ_ONCE(event->extras) || spoor_wanted(event, NULL));
}

static __always_inline bool single(const struct syscall_source *source, enum syscall_part part)
{
	return source->only_source[part] && spoor_is_plain(&source->source.events[part]) &&
	       !syscall_ignored(source);
}

static __always_inline void put_entry(char *fields, const struct syscall_source *source,
				      const struct pt_regs *regs)
{
	const u32 *words = (const u32 *)regs;
	long i;

	for (i = source->last_word; i >= 0; i--)
		spoor_put(fields + i * sizeof(u32), u32, words[source->words[i]]);
}

static noinline void enter_straight(const struct syscall_source *source, struct pt_regs *regs)
{
	preempt_disable_notrace();
	for_each_source_from(source) {
		const struct spoor_event *event = &source->source.events[SYSCALL_ENTRY];
		size_t size = source->plan.parts[SYSCALL_ENTRY].size;
		char *fields;

		/* If it is not timed, it is a trigger that has just been linked. */
		if (!source->straight) {
			if (source->plan.timed)
				syscall_time_entry(source);
			continue;
		}
		if (syscall_ignored(source))
			continue;
		fields = spoor_reserve(event, size, NULL);
		if (!fields)
			continue;
		put_entry(fields, source, regs);
		spoor_commit(event, fields, size);
	}
	preempt_enable_notrace();
}

static noinline void enter_single(const struct syscall_source *source, struct pt_regs *regs)
{
	const struct spoor_event *event = &source->source.events[SYSCALL_ENTRY];
	struct ring *ring;
	char *fields;

	preempt_disable_notrace();
	ring = this_cpu_ptr(event->rings);
	fields = spoor_reserve_plain(event, ring, source->plan.parts[SYSCALL_ENTRY].size);
	if (likely(fields)) {
		put_entry(fields, source, regs);
		ring_commit(ring);
	}
	preempt_enable_notrace();
}

static bool leave_note(const struct syscall *call, const struct syscall_state *state)
{
	struct syscall_note *note = syscall_note_make();

	if (note)
		*note = (struct syscall_note){ *state, call, current->pid, current->self_exec_id };
	return note;
}

/* Record an entry if the source's filter agrees, and say whether it does. */
static bool emit_entry(const struct syscall_source *source, char *fields, size_t size)
{
	const struct spoor_event *event = &source->source.events[SYSCALL_ENTRY];

	if (unlikely(!fields)) {
		spoor_miss(event, 1);
		return true;
	}
	if (event->filter && !spoor_passes(event, fields))
		return false;
	spoor_write(event, fields, size);
	return true;
}

static noinline void enter_built(const struct syscall_source *source, struct pt_regs *regs,
				 const struct syscall *call, int number)
{
	struct syscall_state state = { .number = number, .room = SYSCALL_ROOM_AMPLE };
	const struct syscall_plan *plan = NULL;
	bool noted = false;
	char *fields = NULL;
	size_t size = 0;

	syscall_get_arguments(current, regs, state.args);

	preempt_disable_notrace();
	for_each_source_from(source) {
		bool passed;

		if (unlikely(call->exec))
			spoor_entering_exec(&source->source.events[SYSCALL_ENTRY]);
		if (unlikely(source->plan.timed)) {
			if (!call->final)
				syscall_time_entry(source);
			continue;
		}

		passed = wanted(source, SYSCALL_ENTRY);
		if (passed && (likely(!plan) || plan->data_size != source->plan.data_size)) {
			/* Data goes only to those who have asked for it. */
			if (plan && fields)
				spoor_scratch_put(plan->parts[SYSCALL_ENTRY].max_size);
			plan = &source->plan;
			fields = spoor_scratch_get(plan->parts[SYSCALL_ENTRY].max_size);
			if (likely(fields))
				size = syscall_fill_entry(plan, &state, fields);
			if (unlikely(state.unread || state.room != SYSCALL_ROOM_AMPLE))
				noted = leave_note(call, &state);
		}

		/* A verdict that hangs on an unread text is left to the exit. */
		if (passed && !(unlikely(noted) && state.unread & source->filtered_texts))
			passed = emit_entry(source, fields, size);
		if (source->verdicts && !call->final)
			syscall_verdicts_swap(source->verdicts, current->pid, passed);
	}
	if (fields)
		spoor_scratch_put(plan->parts[SYSCALL_ENTRY].max_size);
	if (unlikely(call->number_may_change) && !noted)
		leave_note(call, &state);
	preempt_enable_notrace();
}

/* An exit with nothing to read: the result, and SPOOR_READ_NONE for each text. */
static __always_inline void put_exit(char *fields, const struct syscall_source *source, long ret)
{
	unsigned int i;

	fields = spoor_put(fields, s64, syscall_result(ret));
	for (i = source->plan.nr_texts; i; i--) {
		fields = spoor_put(fields, u8, SPOOR_READ_NONE);
		fields = spoor_put(fields, u16, 0);
	}
}

/* Return: whether the exit is to be recorded, and has not been by now. */
static __always_inline bool take_verdict(const struct syscall_source *source, pid_t pid, long ret,
					 const struct syscall_state *state)
{
	if (!source->verdicts)
		return true;
	if (!source->plan.timed)
		return syscall_verdicts_swap(source->verdicts, pid, false);
	syscall_time_exit(source, ret, state);
	return false;
}

static noinline void exit_straight(const struct syscall_source *source, long ret)
{
	preempt_disable_notrace();
	for_each_source_from(source) {
		const struct spoor_event *event = &source->source.events[SYSCALL_EXIT];
		size_t size = source->plan.parts[SYSCALL_EXIT].size;
		char *fields;

		if (!take_verdict(source, current->pid, ret, NULL) || syscall_ignored(source))
			continue;
		fields = spoor_reserve(event, size, NULL);
		if (!fields)
			continue;
		put_exit(fields, source, ret);
		spoor_commit(event, fields, size);
	}
	preempt_enable_notrace();
}

static noinline void exit_single(const struct syscall_source *source, long ret)
{
	const struct spoor_event *event = &source->source.events[SYSCALL_EXIT];
	struct ring *ring;
	char *fields;

	preempt_disable_notrace();
	ring = this_cpu_ptr(event->rings);
	fields = spoor_reserve_plain(event, ring, source->plan.parts[SYSCALL_EXIT].size);
	if (likely(fields)) {
		put_exit(fields, source, ret);
		ring_commit(ring);
	}
	preempt_enable_notrace();
}

/*
 * Record an entry late, now that its texts can be read, if its filter agrees.
 * The exit still repeats those texts, which tells a reader not to time the call.
 */
static bool emit_late_entry(const struct syscall_source *source, struct syscall_state state)
{
	size_t max_size = source->plan.parts[SYSCALL_ENTRY].max_size;
	char *fields = spoor_scratch_get(max_size);
	bool passed;

	if (unlikely(!fields))
		return emit_entry(source, NULL, 0);

	state.unread = 0;
	passed = emit_entry(source, fields, syscall_fill_entry(&source->plan, &state, fields));
	spoor_scratch_put(max_size);
	return passed;
}

static void emit_exit(const struct syscall_source *source, struct syscall_state *state)
{
	const struct spoor_event *event = &source->source.events[SYSCALL_EXIT];
	size_t max_size = source->plan.parts[SYSCALL_EXIT].max_size;
	char *fields = spoor_scratch_get(max_size);

	if (unlikely(!fields)) {
		spoor_miss(event, 1);
		return;
	}
	spoor_emit(event, fields, syscall_fill_exit(&source->plan, state, fields));
	spoor_scratch_put(max_size);
}

static void exit_built(const struct syscall_source *source, struct syscall_note *note)
{
	preempt_disable_notrace();
	for_each_source_from(source) {
		if (!take_verdict(source, note->pid, note->state.ret, &note->state) ||
		    !wanted(source, SYSCALL_EXIT))
			continue;
		if (unlikely(note->state.unread & source->filtered_texts) &&
		    !emit_late_entry(source, note->state))
			continue;
		emit_exit(source, &note->state);
	}
	preempt_enable_notrace();
}

static noinline void exit_noted(const struct syscall_source *source, long ret,
				const struct syscall *call, struct pt_regs *regs)
{
	struct syscall_note note;

	if (syscall_note_take(&note) && (note.call == call || note.call->number_may_change)) {
		note.state.replaced = note.exec_id != (u32)current->self_exec_id;
		source = READ_ONCE(note.call->sources);
	} else {
		/* The bucket holds another thread's note. */
		if (!source || !source->results) {
			exit_straight(source, ret);
			return;
		}
		note = (struct syscall_note){
			.state.number = syscall_get_nr(current, regs),
			.state.room = SYSCALL_ROOM_AMPLE,
			.pid = current->pid,
		};
		syscall_get_arguments(current, regs, note.state.args);
	}
	note.state.ret = ret;
	exit_built(source, &note);
}

/* That is a matter of the call, not of the program: int $0x80 works in both. */
static __always_inline bool is_native(void)
{
	return !IS_ENABLED(CONFIG_COMPAT) || syscall_get_arch(current) & __AUDIT_ARCH_64BIT;
}

static __always_inline const struct syscall *look_up(enum syscall_abi abi, int number)
{
	return READ_ONCE(syscall_watched[abi][syscall_slot(number)]);
}

static __always_inline void enter(enum syscall_abi abi, struct pt_regs *regs, int number)
{
	const struct syscall *call = look_up(abi, number);
	const struct syscall_source *source;

	if (!call)
		return;

	source = READ_ONCE(call->sources);
	if (likely(source && single(source, SYSCALL_ENTRY)))
		enter_single(source, regs);
	else if (source && !source->built)
		enter_straight(source, regs);
	else if (source || call->number_may_change)
		enter_built(source, regs, call, number);
}

/* PowerPC keeps the number in a register, which a return from a signal handler restores. */
static __always_inline int number_at_exit(struct pt_regs *regs)
{
#ifdef CONFIG_PPC
	if (trap_norestart(regs))
		return -1;
#endif
	return syscall_get_nr(current, regs);
}

static __always_inline void leave(enum syscall_abi abi, struct pt_regs *regs, long ret)
{
	const struct syscall *call = look_up(abi, number_at_exit(regs));
	const struct syscall_source *source;

	if (!call)
		return;

	/* Pairs with the release in link_source(): @noted is as this source needs it. */
	source = smp_load_acquire(&call->sources);
	if (READ_ONCE(call->noted) && (syscall_note_possible() || (source && source->results)))
		exit_noted(source, ret, call, regs);
	else if (likely(source && single(source, SYSCALL_EXIT)))
		exit_single(source, ret);
	else if (source)
		exit_straight(source, ret);
}

/* The probe on sys_enter. */
void syscall_on_enter(void *data, struct pt_regs *regs, long number)
{
	if (likely(is_native()))
		enter(SYSCALL_NATIVE, regs, number);
	else
		enter(SYSCALL_COMPAT, regs, number);
}

/* The probe on sys_exit. */
void syscall_on_exit(void *data, struct pt_regs *regs, long ret)
{
	if (likely(is_native()))
		leave(SYSCALL_NATIVE, regs, ret);
	else
		leave(SYSCALL_COMPAT, regs, syscall_widen(ret));
}
