// SPDX-License-Identifier: GPL-2.0
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "abi/spoor_ioctl.h"
#include "tools/common/util.h"
#include "tools/model/machine.h"

#define KERNEL_NAME_LENGTH 15
#define STATE_ENDED	   0x30 /* in prev_state: dead, or a zombie */
#define FLAG_CLONE_THREAD  0x10000

bool machine_records(const struct machine *machine, const char *pattern)
{
	struct declared **all = table_values(&machine->declared, NULL), **each = all;
	bool found;

	while (*each && fnmatch(pattern, table_key(*each), FNM_EXTMATCH))
		each++;
	found = *each;
	free(all);
	return found;
}

void machine_learn(struct machine *machine, const struct trace *trace)
{
	struct declared **all;

	if (!machine->hostname || !*machine->hostname) {
		machine->hostname = xstrdup(schema_text(&trace->schema, "hostname"));
		machine->release = xstrdup(schema_text(&trace->schema, "kernel_release"));
		machine->version = xstrdup(schema_text(&trace->schema, "kernel_version"));
		machine->architecture = xstrdup(schema_text(&trace->schema, "architecture"));
		machine->command = xstrdup(schema_text(&trace->schema, "command"));
		machine->scoped = !strcmp(schema_text(&trace->schema, "scope"), "tasks");
		memcpy(machine->boot_id, trace->schema.boot_id, BOOT_ID_SIZE);
		machine->abi = trace->abi;
		machine->epoch_offset = trace->schema.epoch_offset;
	}
	trace_list_events(trace, &machine->declared);
	machine->has_switches = machine_records(machine, "sched_switch");
	machine->has_forks = machine_records(machine, "@(sched_process_fork|task_newtask)");
	all = table_values(&machine->declared, NULL);
	for (struct declared **each = all; *each; each++)
		machine->has_repeats |= (*each)->repeated;
	free(all);
}

static struct cpu *cpu_of(struct machine *machine, int number)
{
	while (machine->nr_cpus <= number) {
		struct cpu *cpu = xcalloc(1, sizeof(*cpu));

		snprintf(cpu->idle.name, sizeof(cpu->idle.name), "swapper/%d", machine->nr_cpus);
		cpu->tid = -1;
		machine->cpus = xgrow(machine->cpus, machine->nr_cpus, sizeof(void *));
		machine->cpus[machine->nr_cpus++] = cpu;
	}
	return machine->cpus[MAX(number, 0)];
}

bool machine_is_whole(struct machine *machine, int number, int64_t time)
{
	const struct cpu *cpu = cpu_of(machine, MAX(number, 0));

	return !cpu->losing && cpu->whole_since <= time;
}

static struct thread *thread_of(const struct event *event, int tid)
{
	struct thread *thread;

	if (tid <= 0)
		return tid ? NULL : &cpu_of(event->machine, MAX(event->cpu, 0))->idle;
	thread = table_get(&event->machine->threads, &tid, sizeof(tid), sizeof(*thread));
	thread->tid = tid;
	return thread;
}

static void set_name(struct thread *thread, struct text name)
{
	if (thread && name.length)
		*(char *)mempcpy(thread->name, name.bytes,
				 MIN(name.length, THREAD_NAME_SIZE - 1)) = 0;
}

static struct thread *named_thread(const struct event *event, enum key tid, enum key name)
{
	struct thread *thread = thread_of(event, event_number(event, tid));

	set_name(thread, event_text(event, name));
	return thread;
}

static void name_after_program(struct thread *thread, struct text path)
{
	const char *slash = memrchr(path.bytes, '/', path.length);
	const char *name = slash ? slash + 1 : path.bytes;

	set_name(thread,
		 (struct text){ name, MIN(path.bytes + path.length - name, KERNEL_NAME_LENGTH) });
}

/* The thread stays until the next event, since this one points to it. */
static void end_thread(struct machine *machine, struct thread *thread)
{
	if (thread && thread->tid)
		machine->ending = thread;
}

static void forget_ended_thread(struct machine *machine)
{
	if (machine->on_thread_end)
		machine->on_thread_end(machine->ending);
	free(machine->ending->call.path);
	table_remove(&machine->threads, machine->ending);
	machine->ending = NULL;
}

static void on_switch(struct event *event, struct cpu *cpu)
{
	struct thread *prev = named_thread(event, KEY(prev_pid), KEY(prev_comm));
	struct thread *next = named_thread(event, KEY(next_pid), KEY(next_comm));

	if (!prev || !next)
		return;
	event->thread = prev;
	event->target = next;
	cpu->tid = next->tid;
	/* One of the two is in scope, and the idle task never is. */
	prev->followed |= !next->tid;
	next->followed |= !prev->tid;
	cpu->dead.tid = 0;
	if (event_number(event, KEY(prev_state)) & STATE_ENDED) {
		cpu->dead = (struct thread){ .tid = prev->tid, .pid = prev->pid };
		memcpy(cpu->dead.name, prev->name, sizeof(prev->name));
		end_thread(event->machine, prev);
	}
}

static void on_birth(struct event *event, struct thread *child)
{
	const struct thread *parent = event->thread;

	event->target = child;
	if (!child)
		return;
	child->followed = true;
	child->pid = parent && parent->shares_parent ? parent->pid ?: parent->tid : child->tid;
}

static void on_exec(struct event *event)
{
	struct thread *thread = thread_of(event, event_number(event, KEY(pid)));
	struct thread *old = thread_of(event, event_number(event, KEY(old_pid)));

	if (!thread || !old)
		return;
	name_after_program(thread, event_text(event, KEY(filename)));
	thread->pid = thread->tid;
	/* A thread that is not the leader takes the leader's id in the middle of its call. */
	if (old != thread) {
		struct call call = thread->call;

		thread->call = old->call;
		old->call = call;
		end_thread(event->machine, old);
	}
}

static void take_path(struct call *call, const struct event *event)
{
	const struct field *field = event->kind->path;
	int status = field ? field_number(event, field->status) : SPOOR_READ_NONE;
	struct text path = field_text(event, status == SPOOR_READ_EMPTY ? NULL : field);

	if (status == SPOOR_READ_NONE || status == SPOOR_READ_NULL ||
	    (status == SPOOR_READ_UNREADABLE && call->has_path))
		return;
	if (call->path_room <= path.length) {
		call->path_room = path.length + 64;
		call->path = xreallocarray(call->path, call->path_room, 1);
	}
	*(char *)mempcpy(call->path, path.bytes, path.length) = 0;
	call->has_path = true;
}

static void on_call_entry(struct event *event, struct thread *thread)
{
	const struct field *fd = event->kind->keyed[KEY(fd)];
	const char *name = event->kind->call;
	struct call *call = &thread->call;

	call->name = name;
	call->number = event->kind->call_number;
	call->compat = event->kind->compat;
	call->time = event->time;
	call->date = event->date;
	call->cpu = event->cpu;
	call->fd = fd ? field_number(event, fd) : -1;
	call->has_path = false;
	take_path(call, event);
	thread->shares_parent = event_number(event, KEY(clone_flags)) & FLAG_CLONE_THREAD;
	if (!event->machine->has_switches && (!strcmp(name, "exit") || !strcmp(name, "exit_group")))
		end_thread(event->machine, thread);
}

/* Without the scheduler's events, calls are all that tells the names of new processes. */
static void name_from_call(const struct event *event, struct thread *thread)
{
	const struct call *call = &thread->call;
	int64_t result = event_number(event, KEY(ret));
	struct thread *child;

	if (!result && call->has_path && !strcmp(call->name, "execve"))
		name_after_program(thread, (struct text){ call->path, strlen(call->path) });
	if (result <= 0 || event->machine->has_forks || event->machine->has_switches ||
	    (strncmp(call->name, "clone", 5) && strcmp(call->name, "fork")))
		return;
	child = thread_of(event, result);
	if (child && !*child->name)
		memcpy(child->name, thread->name, sizeof(child->name));
}

static void on_call_exit(struct event *event, struct thread *thread)
{
	struct machine *machine = event->machine;
	struct call *call = &thread->call;

	/* A return from a signal handler leaves under no number at all. */
	if (call->name == event->kind->call ||
	    (call->name && !strcmp(event->kind->call, "unknown") &&
	     strstr(call->name, "sigreturn"))) {
		take_path(call, event);
		name_from_call(event, thread);
		call->unsure = !machine_is_whole(machine, call->cpu, call->time) ||
			       !machine_is_whole(machine, event->cpu, call->time);
		machine->ended_call = *call;
		event->call = &machine->ended_call;
	}
	call->name = NULL;
}

static void on_state_device(const struct event *event)
{
	uint32_t device = event_number(event, KEY(dev));
	char **known = table_get(&event->machine->devices, &device, sizeof(device), sizeof(*known));
	struct text name = event_text(event, KEY(name));

	free(*known);
	*known = xstrndup(name.bytes, name.length);
}

/* What events have said of a thread is more exact than the state, which has no one time. */
static void on_state_thread(struct event *event)
{
	struct thread *thread = thread_of(event, event_number(event, KEY(tid)));
	const char *command = event->machine->command;

	event->target = thread;
	if (!thread)
		return;
	/* The state has only the threads that are in scope. */
	thread->followed = true;
	thread->pid = event_number(event, KEY(pid));
	if (*thread->name)
		return;
	set_name(thread, event_text(event, KEY(name)));
	/* The recorder's command was noted before its exec, which the trace may not hold. */
	if (event->machine->scoped && *command && !strcmp(thread->name, "spoor"))
		name_after_program(thread, (struct text){ command, strcspn(command, " ") });
}

/* Channels each take their own time for an event, so only its values show it to be the same. */
static bool is_echo(const struct event *event, struct cpu *cpu)
{
	const struct field *field;
	uint64_t digest = 0;
	bool same;

	for (const char *name = event->kind->name; *name; name++)
		digest = digest * 31 + *name;
	for_each_field(field, &event->kind->payload)
		digest = digest * 0x100000001b3 + field_number(event, field);
	same = digest == cpu->last_digest && event->kind->channel != cpu->last_channel;
	if (!same)
		cpu->last_channel = event->kind->channel;
	cpu->last_digest = digest;
	return same;
}

static void find_thread(struct event *event, struct cpu *cpu)
{
	const struct kind *kind = event->kind;
	int tid = kind->tid ? field_number(event, kind->tid) : cpu->tid;
	struct thread *thread;

	/* Neither an echo of a thread's last switch nor an event within it brings the thread back. */
	if (tid > 0 && (event->echo || (tid == cpu->dead.tid && kind->role == ROLE_NONE)) &&
	    !table_find(&event->machine->threads, &tid, sizeof(tid))) {
		event->thread = tid == cpu->dead.tid ? &cpu->dead : NULL;
		return;
	}
	thread = thread_of(event, tid);
	event->thread = thread;
	if (!thread)
		return;
	thread->followed |= !kind->any_task;
	if (kind->pid)
		thread->pid = field_number(event, kind->pid);
	set_name(thread, field_text(event, kind->procname));
}

static void on_record(struct event *event, struct cpu *cpu)
{
	struct thread *thread = event->thread;
	int tid;

	switch (event->kind->role) {
	case ROLE_SWITCH:
		on_switch(event, cpu);
		break;
	case ROLE_WAKEUP:
		event->target = named_thread(event, KEY(pid), KEY(comm));
		break;
	case ROLE_NEW_TASK:
		if (thread)
			thread->shares_parent = event_number(event, KEY(clone_flags)) &
						FLAG_CLONE_THREAD;
		on_birth(event, named_thread(event, KEY(pid), KEY(comm)));
		break;
	case ROLE_FORK:
		on_birth(event, named_thread(event, KEY(child_pid), KEY(child_comm)));
		break;
	case ROLE_EXEC:
		on_exec(event);
		break;
	case ROLE_RENAME:
		event->target = named_thread(event, KEY(pid), KEY(newcomm));
		break;
	case ROLE_FREE:
		tid = event_number(event, KEY(pid));
		end_thread(event->machine, table_find(&event->machine->threads, &tid, sizeof(tid)));
		break;
	case ROLE_CALL_ENTRY:
		if (thread)
			on_call_entry(event, thread);
		break;
	case ROLE_CALL_EXIT:
		if (thread)
			on_call_exit(event, thread);
		break;
	default:
		break;
	}
}

void machine_step(struct machine *machine, struct event *event)
{
	struct cpu *cpu = cpu_of(machine, MAX(event->cpu, 0));

	event->machine = machine;
	if (machine->ending)
		forget_ended_thread(machine);
	if (is_loss(event)) {
		cpu->losing = true;
		cpu->tid = -1;
		cpu->dead.tid = 0;
	}
	if (event->type != EVENT_RECORD)
		return;
	if (event->kind->role == ROLE_STATE_THREAD)
		on_state_thread(event);
	else if (event->kind->role == ROLE_STATE_DEVICE)
		on_state_device(event);
	if (is_state(event->kind))
		return;

	if (cpu->losing)
		cpu->whole_since = event->time;
	cpu->losing = false;
	event->echo = machine->has_repeats && is_echo(event, cpu);
	find_thread(event, cpu);
	if (!event->echo)
		on_record(event, cpu);
}
