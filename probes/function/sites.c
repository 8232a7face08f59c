// SPDX-License-Identifier: GPL-2.0
/*
 * The kernel's return probes replace a function's return address, which kills a program that throws
 * an exception or switches stacks, and cuts its stack traces short. So a function's ways out get
 * ordinary breakpoints, and the table of calls tells which call is leaving.
 *
 * Only processes in scope get breakpoints. The kernel calls every consumer of an instruction all the
 * same, so the handlers test the scope too.
 */
#include <linux/compat.h>
#include <trace/events/cgroup.h>

#include "module/hook.h"
#include "module/session.h"
#include "sites.h"
#include "user_regs.h"

/* For one hit. */
#define MAX_PAGES_MAPPED 8

static struct user_site *to_site(struct uprobe_consumer *consumer)
{
	return container_of(consumer, struct user_site, breakpoint.consumer);
}

/* With preemption off. A command's program is mapped before its exec has brought it into scope. */
static bool wants_task(const struct user_function *function, struct task_struct *task)
{
	const struct spoor_session *session = function->probe.session;
	const struct spoor_scope *scope = &session->scope;

	if (task->tgid == function->ignored_tgid ||
	    (session->exclusion.attached && test_bit(task->tgid, session->exclusion.processes)))
		return false;
	return !spoor_scope_is_set(scope) || spoor_scope_has(scope, task) ||
	       task->tgid == READ_ONCE(scope->awaited);
}

/* Where nothing says whose memory it is, the first hit takes the breakpoint out again. */
static bool wants_memory(const struct user_function *function, struct mm_struct *mm)
{
	struct task_struct *owner = mm == current->mm ? current : NULL;
	bool wanted;

	rcu_read_lock();
	preempt_disable();
#ifdef CONFIG_MEMCG
	if (!owner || !wants_task(function, owner))
		owner = rcu_dereference(mm->owner);
#endif
	wanted = !owner || wants_task(function, owner);
	preempt_enable();
	rcu_read_unlock();
	return wanted;
}

/* In a file that has been written over, the sites would lie in the middle of other instructions. */
static bool is_unchanged(const struct user_code *code)
{
	struct timespec64 modified = modification_time(code->inode);

	return timespec64_equal(&modified, &code->modified) &&
	       i_size_read(code->inode) == code->size;
}

static bool filter(struct uprobe_consumer *consumer, UPROBE_FILTER_CONTEXT struct mm_struct *mm)
{
	const struct user_function *function = to_site(consumer)->function;

	if (!is_unchanged(&function->code))
		return false;
	/* The kernel finds fault with an instruction only as it inserts a breakpoint somewhere. */
	if (READ_ONCE(function->inserter) == current && mm == current->mm && !in_compat_syscall())
		return true;
	return wants_memory(function, mm);
}

/* Preemption is off before and after. */
static void handle_fault(struct function_hit *hit, int *tries)
{
	preempt_enable();
	hit->may_retry = user_map_page(hit->input.fault) && ++*tries < MAX_PAGES_MAPPED;
	hit->input.fault = 0;
	preempt_disable();
}

static void record_entry(const struct user_site *site, struct pt_regs *regs,
			 struct function_call *call)
{
	const struct user_function *function = site->function;
	struct function_hit hit __uninitialized;
	int tries = 0;

	function_call_begin(&function->probe, call);
	function_hit_init(&hit, true);
	for (;;) {
		user_read_arguments(&hit.input, regs, site->site->arguments,
				    function->code.nr_arguments);
		if (function_enter(&function->probe, call, &hit))
			return;
		handle_fault(&hit, &tries);
	}
}

static void enter(const struct user_site *site, struct pt_regs *regs, struct call_frame frame)
{
	struct user_function *function = site->function;
	struct call_slot *slot = call_table_find(&function->calls, frame.sp);
	bool evicted = false;

	if (slot && (site->site->flags & SPOOR_SITE_LOOP) &&
	    slot->frame.return_address == frame.return_address) {
		call_slot_keep(slot);
		return;
	}
	slot = slot ?: call_table_claim(&function->calls, frame.sp, &evicted);
	if (unlikely(!slot)) {
		function_miss(&function->probe, 1);
		return;
	}
	if (unlikely(evicted))
		function_abandon(&function->probe, &slot->call);
	slot->frame.return_address = frame.return_address;
	record_entry(site, regs, &slot->call);
	/* A call that no source wants must still be told from the turns of its loop. */
	if (slot->call.passed || (site->site->flags & SPOOR_SITE_LOOP))
		call_slot_keep(slot);
	else
		call_slot_free(slot);
}

static void leave(const struct user_function *function, struct pt_regs *regs,
		  struct call_frame frame, bool tail_call)
{
	struct call_slot *slot = call_table_find(&function->calls, frame.sp);
	struct function_hit hit __uninitialized;
	int tries = 0;

	if (!slot)
		return;
	function_hit_init(&hit, true);
	hit.input.values[0] = regs_return_value(regs);
	hit.input.unknown = tail_call;
	hit.tail_call = tail_call;
	while (slot->frame.return_address == frame.return_address &&
	       !function_return(&function->probe, &slot->call, &hit))
		handle_fault(&hit, &tries);
	call_slot_free(slot);
}

static void take_hit(const struct user_site *site, struct pt_regs *regs)
{
	u32 flags = site->site->flags;
	struct call_frame frame;

	if (!site->function->code.returns) {
		record_entry(site, regs, &(struct function_call){});
		return;
	}
	frame = user_frame(regs);
	if (flags & SPOOR_SITE_ENTRY)
		enter(site, regs, frame);
	if (flags & (SPOOR_SITE_RETURN | SPOOR_SITE_TAIL_CALL))
		leave(site->function, regs, frame, flags & SPOOR_SITE_TAIL_CALL);
}

static int on_hit(struct uprobe_consumer *consumer, UPROBE_HANDLER_REGS)
{
	const struct user_site *site = to_site(consumer);
	bool wanted;

	preempt_disable();
	wanted = wants_task(site->function, current);
	if (wanted && site->site)
		take_hit(site, regs);
	preempt_enable();
	return wanted || wants_memory(site->function, current->mm) ? 0 : UPROBE_HANDLER_REMOVE;
}

static int on_hooked_return(struct uprobe_consumer *consumer, unsigned long address,
			    UPROBE_HANDLER_REGS)
{
	preempt_disable();
	leave(to_site(consumer)->function, regs, user_frame_after_return(regs), false);
	preempt_enable();
	return 0;
}

/* Without @records, the site only brings its breakpoint into the processes in scope. */
static int insert(struct user_function *function, u32 index, struct user_site *site, bool records)
{
	const struct spoor_site *given = &function->code.sites[index];
	int err;

	*site = (struct user_site){
		.breakpoint = { .consumer = { .handler = on_hit, .filter = filter },
				.inode = function->code.inode,
				.offset = given->offset,
				.semaphore = given->semaphore },
		.function = function,
		.site = records ? given : NULL,
	};
	if (records && (given->flags & SPOOR_SITE_HOOK_RETURN))
		site->breakpoint.consumer.ret_handler = on_hooked_return;
	err = breakpoint_insert(&site->breakpoint);
	return err == -ENOTSUPP ? -ENOEXEC : err;
}

/* A process in scope may lack a breakpoint, and the calls that this hides cannot be counted. */
static void note_gap(struct user_function *function, int err)
{
	struct function_source *source;

	preempt_disable();
	for_each_function_source(source, &function->probe)
		WRITE_ONCE(source->source.error, err);
	preempt_enable();
}

/*
 * The kernel asks the filter only as a file is mapped, or a consumer is added. So a second one is
 * added for a moment, and what that inserts stays for as long as the first wants it.
 */
static void catch_up(struct work_struct *work)
{
	struct user_function *function = container_of(work, struct user_function, catch_up);
	struct user_site site;

	for (u32 i = function->code.nr_sites; i--;) {
		int err = insert(function, i, &site, false);

		if (err) {
			note_gap(function, err);
			continue;
		}
		breakpoint_remove(&site.breakpoint);
		breakpoints_synchronize();
	}
}

static void on_cgroup_move(void *data, struct cgroup *to, const char *path,
			   struct task_struct *task, bool whole_process)
{
	struct user_function *function = data;

	preempt_disable();
	if (spoor_scope_has_cgroup(&function->probe.session->scope, task))
		queue_work(system_long_wq, &function->catch_up);
	preempt_enable();
}

/* At the start, and whenever the scope may have grown. */
void sites_follow_scope(struct user_function *function)
{
	const struct spoor_scope *scope = &function->probe.session->scope;

#ifdef CONFIG_CGROUPS
	check_trace_callback_type_cgroup_attach_task(on_cgroup_move);
#endif
	if (scope->nr_cgroups && !function->watches_cgroups)
		function->watches_cgroups = !spoor_hook_first("cgroup_attach_task", on_cgroup_move,
							      function);
	if (function->widenings != scope->widenings)
		catch_up(&function->catch_up);
	function->widenings = scope->widenings;
}

static void remove_from(struct user_function *function, u32 first)
{
	for (u32 i = first; i < function->code.nr_sites; i++)
		breakpoint_remove(&function->sites[i].breakpoint);
	breakpoints_synchronize();
}

/**
 * sites_insert() - set a function's breakpoints, from the last to the first
 * @function: whose entry comes first, so that a call that is seen to enter is seen to leave
 *
 * Return: 0, or a negative errno with none of them set.
 */
int sites_insert(struct user_function *function)
{
	u32 first = function->code.nr_sites;
	int err = 0;

	INIT_WORK(&function->catch_up, catch_up);
	function->widenings = function->probe.session->scope.widenings;
	WRITE_ONCE(function->inserter, current);
	while (first && !err) {
		err = insert(function, first - 1, &function->sites[first - 1], true);
		first -= !err;
	}
	WRITE_ONCE(function->inserter, NULL);
	if (err)
		remove_from(function, first);
	return err;
}

/* No handler runs once this has returned. */
void sites_remove(struct user_function *function)
{
	if (function->watches_cgroups) {
		spoor_unhook("cgroup_attach_task", on_cgroup_move, function);
		spoor_synchronize();
		cancel_work_sync(&function->catch_up);
	}
	remove_from(function, 0);
}
