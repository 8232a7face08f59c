// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "tools/model/descriptors.h"
#include "tools/model/lifecycle.h"
#include "tools/model/vpid.h"

static void learn_excluded(struct machine *machine, const struct schema *schema)
{
	const char *note;

	for (size_t i = 0; *(note = schema_textf(schema, "excluded_%zu", i)); i++) {
		int pid = strtol(note, NULL, 10);

		*(bool *)table_get(&machine->excluded, &pid, sizeof(pid),
				   sizeof(bool)) = strstr(note, " children");
	}
}

static void learn_origin(struct machine *machine, const struct trace *trace)
{
	const struct schema *schema = &trace->schema;

	machine->hostname = xstrdup(schema_text(schema, "hostname"));
	machine->release = xstrdup(schema_text(schema, "kernel_release"));
	machine->version = xstrdup(schema_text(schema, "kernel_version"));
	machine->architecture = xstrdup(schema_text(schema, "architecture"));
	machine->command = xstrdup(schema_text(schema, "command"));
	memcpy(machine->boot_id, schema->boot_id, BOOT_ID_SIZE);
	machine->abi = trace->abi;
	machine->epoch_offset = schema->epoch_offset;

	machine->stated = has_statement(schema);
	machine->scoped = !strcmp(schema_text(schema, "scope"), "tasks");
	machine->by_cgroup = schema_has(schema, "scope_cgroup_0");
	machine->in_namespace = machine->stated && !schema_number(schema, "pid_namespace_initial");
	machine->command_pid = schema_number(schema, "scope_command");
	machine->recorder_pid = schema_number(schema, "ignored_pid");
	learn_excluded(machine, schema);
}

void machine_learn(struct machine *machine, const struct trace *trace)
{
	struct table *declared = &machine->declared;

	if (!machine->hostname || !*machine->hostname)
		learn_origin(machine, trace);
	declared_learn(declared, &trace->schema);
	if (!trace->part->spoor)
		return;
	if (trace->part->piped)
		statement_read(&machine->coverage, trace->part, &trace->schema,
			       machine->epoch_offset, &machine->missing);
	machine->switches = declared_unfiltered(declared, "sched_switch");
	machine->wakeups = declared_unfiltered(declared, "sched_wak@(ing|eup)");
	machine->forks = declared_unfiltered(declared, "@(sched_process_fork|task_newtask)");
	machine->execs = declared_unfiltered(declared, "sched_process_exec");
	machine->renames = declared_unfiltered(declared, "task_rename");
	machine->namespace_calls = declared_unfiltered(declared, "syscall_entry_unshare") &
				   declared_unfiltered(declared, "syscall_entry_setns");
	descriptors_learn(machine);
}

/*
 * A thread that execs trades ids with its leader, and the old leader may die under that id before
 * any event tells of the exec. The call goes on under the leader's id.
 */
static void pass_exec_to_leader(const struct machine *machine, struct thread *thread)
{
	struct thread *leader;

	if (!is_in_exec_of(thread, thread->tid) || thread->pid == thread->tid)
		return;
	leader = threads_find(&machine->threads, thread->pid);
	if (leader)
		threads_swap_calls(leader, thread);
}

void machine_end_thread(struct machine *machine, struct thread *thread)
{
	struct cpu *cpu = thread->cpu;

	/* Its last switch was missed, so nobody knows how long its run lasted. */
	if (cpu) {
		cpu->current = NULL;
		cpu->switched = false;
		cpu->since = MAX(cpu->since, thread->last_seen);
	}
	pass_exec_to_leader(machine, thread);
	if (machine->observer.thread_end)
		machine->observer.thread_end(machine->observer.data, thread);
	descriptors_end_thread(machine, thread);
	vpid_end_thread(thread);
	threads_remove(&machine->threads, thread);
}

static void release_text(void *text)
{
	free(*(char **)text);
}

void machine_clear(struct machine *machine)
{
	struct thread **all = threads_list(&machine->threads);

	for (struct thread **each = all; *each; each++)
		machine_end_thread(machine, *each);
	free(all);
	free(machine->threads.buckets);
	descriptors_clear(machine);
	free(machine->vpid_links);
	while (machine->nr_cpus)
		free(machine->cpus[--machine->nr_cpus]);
	free(machine->cpus);
	while (machine->missing.count)
		free(machine->missing.items[--machine->missing.count].path);
	free(machine->missing.items);
	table_clear(&machine->devices, release_text);
	table_clear(&machine->excluded, NULL);
	declared_clear(&machine->declared);
	coverage_clear(&machine->coverage);
	free(machine->hostname);
	free(machine->release);
	free(machine->version);
	free(machine->architecture);
	free(machine->command);
}
