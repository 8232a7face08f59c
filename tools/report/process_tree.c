// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "tools/model/value.h"
#include "tools/report/process_tree.h"

/* As on every architecture whose errors are named. */
#define SIGNAL_KILL	 9
#define SIGNAL_BIT(n)	 (1ULL << (n))
#define HARMLESS_SIGNALS (SIGNAL_BIT(24) - SIGNAL_BIT(17) + SIGNAL_BIT(28)) /* CHLD to URG, WINCH */
#define CODE_USER	 0
#define CODE_QUEUE	 (-1)
#define CODE_TKILL	 (-6)
#define SIGNAL_QUEUED	 0 /* as the result of signal_generate */

struct process_tree process_tree;

static struct table by_pid;  /* struct process *; the latest that has had each id */
static struct table cgroups; /* their paths, as keys */
static size_t memory;

static struct process *add_process(int pid)
{
	struct process *process;

	if (memory >= MAX_TABLE_MEMORY) {
		void *stale = table_find(&by_pid, &pid, sizeof(pid));

		if (stale)
			table_remove(&by_pid, stale);
		return NULL;
	}
	process = xcalloc(1, sizeof(*process));
	process->pid = pid;
	memory += 2 * sizeof(*process);
	*(struct process **)table_get(&by_pid, &pid, sizeof(pid), sizeof(void *)) = process;
	process_tree.all = xgrow(process_tree.all, process_tree.count, sizeof(void *));
	process_tree.all[process_tree.count++] = process;
	return process;
}

static struct process *process_by_pid(int pid)
{
	struct process **known = table_find(&by_pid, &pid, sizeof(pid));

	if (pid <= 0)
		return NULL;
	return known ? *known : add_process(pid);
}

static void count_child(struct process *parent, int change, int64_t time)
{
	if (!parent->nr_running && parent->began && !parent->ended)
		parent->alone_ns += MAX(time - parent->alone_since, 0);
	parent->nr_running += change;
	parent->alone_since = MAX(time, parent->alone_since);
}

static struct process *add_child(int pid, const struct account *account)
{
	struct process *child = add_process(pid), *parent = account->creator;

	process_tree.nr_unlisted += !child;
	if (!child)
		return NULL;
	child->began = account->born;
	child->began_date = account->born_date;
	child->alone_since = account->born;
	if (!parent)
		return child;
	child->parent = parent;
	child->ppid = parent->pid;
	child->cgroup = account->own_cgroup ? NULL : parent->cgroup;
	count_child(parent, 1, account->born);
	return child;
}

/* A new thread is known to lead a process only once its flags, or its exec, have been seen. */
static struct process *process_of(struct thread *thread)
{
	struct account *account;

	if (!thread || thread->tid <= 0 || !thread->pid)
		return NULL;
	account = account_of(thread);
	if (!account->process && account->born && thread->pid == thread->tid)
		account->process = add_child(thread->pid, account);
	else if (!account->process)
		account->process = process_by_pid(thread->pid);
	account->born = 0;
	if (account->process && thread->pid != thread->tid)
		account->process->has_threads = true;
	else if (account->process)
		memcpy(account->process->name, thread->name, KERNEL_NAME_SIZE - 1);
	return account->process;
}

/* A process runs on after its end is decided, to give back its memory and close its files. */
static void prolong(struct process *process, int64_t time)
{
	struct process *parent = process->parent;

	process->alone_ns += time - process->ended;
	process->ended = time;
	if (parent && process->began && !parent->nr_running)
		parent->alone_since = MAX(parent->alone_since, time);
}

void processes_add_run(struct thread *thread, uint64_t ns, int64_t end)
{
	struct process *process = thread->account->process ?: process_of(thread);

	if (!process)
		return;
	if (process->ended && end > process->ended)
		prolong(process, end);
	process->cpu_ns += ns;
	process->chosen = true;
}

static void on_birth(const struct event *event, struct process *creator)
{
	struct account *account;

	if (!event->target || !event->target->tid)
		return;
	account = account_of(event->target);
	if (account->process || account->born)
		return;
	account->creator = creator;
	account->born = event->time;
	account->born_date = event->date;
	account->own_cgroup = event->kind->role != ROLE_NEW_TASK ||
			      event_number(event, KEY(clone_flags)) & FLAG_CLONE_INTO_CGROUP;
}

static void set_command(char **command, struct text text)
{
	if (!text.length || memory >= MAX_TABLE_MEMORY)
		return;
	memory -= *command ? strlen(*command) : 0;
	free(*command);
	*command = xasprintf("%.*s%s", (int)MIN(text.length, MAX_COMMAND_LENGTH), text.bytes,
			     text.length > MAX_COMMAND_LENGTH ? "..." : "");
	memory += strlen(*command);
}

static void forget_command(char **command)
{
	memory -= *command ? strlen(*command) : 0;
	free(*command);
	*command = NULL;
}

/* An exec kills the other threads, which then seem to end the process. */
static void revive(struct process *process, int64_t time)
{
	if (process->ended && process->parent && process->began)
		count_child(process->parent, 1, time);
	process->ended = 0;
	process->ending = ENDING_NONE;
}

static struct text arguments_of(const struct event *event)
{
	const struct field *field = event->kind->keyed[KEY(argv)];

	return field_text(event, field && field_is_telling(event, field) ? field : NULL);
}

static void on_exec_call(const struct event *event, struct process *process)
{
	const struct call *call = event->call;

	if (event->kind->role == ROLE_CALL_ENTRY || !call || call->unsure)
		forget_command(&process->next_command);
	set_command(&process->next_command, arguments_of(event));
	if (event->kind->role == ROLE_CALL_ENTRY || event_number(event, KEY(ret)))
		return;
	revive(process, event->time);
	if (process->next_command || !event->machine->execs)
		forget_command(&process->command);
	process->command = process->command ?: process->next_command;
	process->next_command = NULL;
}

static void end_process(struct process *process, enum ending ending, int64_t time)
{
	if (!process->ended) {
		count_child(process, 0, time);
		if (process->parent && process->began)
			count_child(process->parent, -1, time);
		process->ended = time;
	}
	process->ending = MAX(process->ending, ending);
}

/* The first exit_group() decides, and shows that no signal had killed the process. */
static void on_exit_call(const struct event *event, struct process *process)
{
	if (process->ending == ENDING_EXIT || (strcmp(event->kind->call, "exit_group") &&
					       (process->has_threads || !event->machine->forks)))
		return;
	end_process(process, ENDING_EXIT, event->time);
	process->ending = ENDING_EXIT;
	process->exit_code = event_number(event, KEY(error_code)) & 0xff;
}

static bool is_fatal(int number)
{
	return number > 0 && (number >= 64 || !(SIGNAL_BIT(number) & HARMLESS_SIGNALS));
}

static struct sent_signal signal_of(const struct event *event)
{
	const struct field *field = event->kind->keyed[KEY(sig)];
	struct sent_signal signal = { field_number(event, field) };
	static struct scratch name;

	value_put(scratch_begin(&name), event, field, field_value(event, field));
	snprintf(signal.name, sizeof(signal.name), "%s", scratch_end(&name));
	return signal;
}

static void on_signal_sent(const struct event *event, struct process *target)
{
	int code = event_number(event, KEY(code));
	const struct thread *sender = event->thread;

	if (!target || target->ending || event_number(event, KEY(result)) != SIGNAL_QUEUED ||
	    !is_fatal(event_number(event, KEY(sig))))
		return;
	target->signal = signal_of(event);
	target->signal.by_kernel = code != CODE_USER && code != CODE_QUEUE && code != CODE_TKILL;
	if (target->signal.by_kernel || !sender)
		return;
	target->signal.sender_tid = MAX(sender->tid, 0);
	target->signal.sender_pid = sender->pid;
	memcpy(target->signal.sender, sender->name, KERNEL_NAME_SIZE - 1);
}

/*
 * The kernel ends every thread with SIGKILL, whether for a signal that dumps no core or for an
 * exit_group(). Only a whole record of both tells which it was, and the true signal.
 */
static bool knows_causes(const struct machine *machine)
{
	const struct table *declared = &machine->declared;

	return whole_since(&machine->coverage, declared_unfiltered(declared, "signal_generate")) ==
		       ALWAYS &&
	       declared_unfiltered(declared, "syscall_entry_exit_group");
}

static void on_signal_taken(const struct event *event, struct process *process)
{
	int number = event_number(event, KEY(sig));

	if (process->ending > ENDING_UNKNOWN || !is_fatal(number))
		return;
	if (event_number(event, KEY(sa_handler))) {
		if (process->signal.number == number)
			process->signal.number = 0;
		return;
	}
	if (number != SIGNAL_KILL && process->signal.number != number)
		process->signal = signal_of(event);
	if (number != SIGNAL_KILL || (process->signal.number && knows_causes(event->machine)))
		end_process(process, ENDING_SIGNAL, event->time);
	else
		end_process(process, ENDING_UNKNOWN, event->time);
}

static void set_cgroup(struct process *process, struct text path)
{
	if (process && path.length)
		process->cgroup = table_intern(&cgroups, path.bytes, path.length);
}

/* A later chunk's state comes before its events, and must not undo what those of the last have said. */
static void on_state(const struct event *event)
{
	struct process *process;

	if (event->kind->role == ROLE_STATE_CGROUP) {
		process = process_by_pid(event_number(event, KEY(pid)));
		if (process && !process->cgroup)
			set_cgroup(process, event_text(event, KEY(path)));
		return;
	}
	process = process_of(event->target);
	if (!process || process->ppid || process->began)
		return;
	process->ppid = event_number(event, KEY(ppid));
	process->parent = process_by_pid(process->ppid);
	/* The ids were not all read at one time, and may lead round in a circle. */
	for (const struct process *above = process->parent; above; above = above->parent)
		if (above == process)
			process->parent = NULL;
}

static struct process *subject_of(const struct event *event)
{
	return process_of(threads_find(&event->machine->threads, event_number(event, KEY(pid))));
}

static void on_own_event(const struct event *event, struct process *process)
{
	const struct kind *kind = event->kind;

	if (kind->call_role == CALL_EXEC) {
		on_exec_call(event, process);
	} else if (kind->call_role == CALL_EXIT) {
		on_exit_call(event, process);
	} else if (kind->role == ROLE_SIGNAL_DELIVER) {
		on_signal_taken(event, process);
	} else if (kind->role == ROLE_EXEC) {
		revive(process, event->time);
		forget_command(&process->command);
		set_command(&process->command, event_text(event, KEY(filename)));
	}
}

bool process_tree_takes(const struct kind *kind)
{
	return (kind->role >= ROLE_FORK && kind->role <= ROLE_CGROUP_ATTACH &&
		kind->role != ROLE_FREE) ||
	       kind->role == ROLE_STATE_THREAD || kind->role == ROLE_STATE_CGROUP ||
	       kind->call_role == CALL_EXEC || kind->call_role == CALL_EXIT;
}

void process_tree_step(struct report *report, const struct event *event)
{
	struct process *own = is_state(event->kind) ? NULL : process_of(event->thread), *subject;

	if (own && is_counted(report, event->thread))
		own->chosen = true;
	switch (event->kind->role) {
	case ROLE_STATE_THREAD:
	case ROLE_STATE_CGROUP:
		on_state(event);
		break;
	case ROLE_NEW_TASK:
	case ROLE_FORK:
		on_birth(event, own);
		subject = process_of(event->target);
		if (subject && is_counted(report, event->target))
			subject->chosen = true;
		break;
	case ROLE_RENAME:
		process_of(event->target);
		break;
	case ROLE_EXIT:
		subject = subject_of(event);
		if (subject && !subject->has_threads && event->machine->forks)
			end_process(subject, ENDING_UNKNOWN, event->time);
		break;
	case ROLE_SIGNAL_GENERATE:
		on_signal_sent(event, subject_of(event));
		break;
	case ROLE_OOM_VICTIM:
		subject = subject_of(event);
		if (subject)
			subject->oom_killed = true;
		break;
	case ROLE_CGROUP_ATTACH:
		if (!event_number(event, KEY(dst_root)))
			set_cgroup(subject_of(event), event_text(event, KEY(dst_path)));
		break;
	default:
		if (own)
			on_own_event(event, own);
	}
}
