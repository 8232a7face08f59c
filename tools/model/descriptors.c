// SPDX-License-Identifier: GPL-2.0
/*
 * A name is trusted only if nothing can have closed its descriptor unseen since it was given. So
 * each descriptor has the time of its latest change, which is held against the coverage when the
 * name is asked for, and a hole costs no work.
 *
 * A thread of an unknown process gets a loose table, which may in truth be any table that is older
 * than the coverage. A change to a descriptor in either casts doubt on that number in the other.
 */
#include <stdlib.h>

#include "tools/model/descriptors.h"

/* The calls that can close a descriptor or change its meaning. The recorder's -y selects them all. */
static const char *const guarded_calls[] = {
	"close",  "close_range", "dup2",       "dup3",	  "fcntl",
	"execve", "execveat",	 "unshare",    "setns",	  "chdir",
	"fchdir", "chroot",	 "pivot_root", "connect", "io_uring_setup",
};

static const int64_t sharing_flags[NR_TABLE_KINDS] = {
	[TABLE_FILES] = FLAG_CLONE_FILES,
	[TABLE_DIRECTORY] = FLAG_CLONE_FS,
};

static uint64_t unfiltered(const struct machine *machine, const char *prefix, const char *rest)
{
	char *name = xasprintf("%s%s", prefix, rest);
	const struct declared *declared = table_find(&machine->declared, name, strlen(name));

	free(name);
	return declared ? declared->unfiltered : 0;
}

/* The architectures that came last have only the newer twins of some calls. */
static bool has_call(const struct machine *machine, const char *call)
{
	return !like(machine->architecture, "@(aarch64*|riscv*|loongarch*)") ||
	       !like(call, "@(open|dup2|?(v)fork)");
}

static bool sees_all(const struct machine *machine, const char *const calls[])
{
	for (; *calls; calls++)
		if (has_call(machine, *calls) && !unfiltered(machine, "syscall_exit_", *calls))
			return false;
	return true;
}

static uint64_t add_guard(struct machine *machine, const char *prefix, const char *rest)
{
	uint64_t channels = unfiltered(machine, prefix, rest);
	struct file_model *model = &machine->files;
	bool is_new = channels;

	for (size_t i = 0; i < model->nr_guards; i++)
		is_new &= model->guards[i] != channels;
	if (is_new)
		*APPEND(model->guards, model->nr_guards) = channels;
	return channels;
}

void descriptors_learn(struct machine *machine)
{
	static const char *const clones[] = { "clone", "clone3", "fork", "vfork", NULL };
	static const char *const opens[] = { "open",   "openat",     "openat2", "dup", "pipe2",
					     "socket", "socketpair", "accept4", NULL };
	struct file_model *model = &machine->files;

	model->nr_guards = 0;
	model->followed = machine->stated;
	for (size_t i = 0; i < ARRAY_SIZE(guarded_calls); i++)
		if (has_call(machine, guarded_calls[i]))
			model->followed &= add_guard(machine, "syscall_entry_", guarded_calls[i]) &&
					   add_guard(machine, "syscall_exit_", guarded_calls[i]);
	model->sees_clones = sees_all(machine, clones);
	model->sees_opens = sees_all(machine, opens);
	if (add_guard(machine, "", "task_newtask"))
		model->births = BIRTHS_BY_NEW_TASK;
	else if (add_guard(machine, "", "sched_process_fork"))
		model->births = BIRTHS_BY_FORK;
}

int64_t descriptors_whole_since(const struct machine *machine)
{
	const struct file_model *model = &machine->files;
	int64_t since = model->lost ?: ALWAYS;

	if (!model->followed)
		return NEVER;
	for (size_t i = 0; i < model->nr_guards; i++) {
		int64_t guard = whole_since(&machine->coverage, model->guards[i]);

		since = MAX(since, guard);
	}
	return since;
}

static void release(struct fd_tables *tables, struct fd_table *table)
{
	struct fd_table **known;

	if (!table || --table->references)
		return;
	known = table_find(&tables->by_pid, &table->pid, sizeof(table->pid));
	if (known && *known == table)
		table_remove(&tables->by_pid, known);
	fd_table_free(table);
}

/* Takes the reference to @table over, which may be NULL. */
static void give(struct machine *machine, struct thread *thread, enum table_kind kind,
		 struct fd_table *table)
{
	release(&machine->files.tables[kind], thread->tables[kind]);
	thread->tables[kind] = table;
}

static struct fd_table *share(struct fd_table *table)
{
	table->references++;
	return table;
}

static struct fd_table *assign(struct fd_tables *tables, struct fd_table *table, int pid)
{
	table->pid = pid;
	*(struct fd_table **)table_get(&tables->by_pid, &pid, sizeof(pid), sizeof(void *)) = table;
	return table;
}

static struct fd_table *table_of_process(struct fd_tables *tables, int pid)
{
	struct fd_table **known = table_find(&tables->by_pid, &pid, sizeof(pid));

	return known ? share(*known) : assign(tables, fd_table_new(ALWAYS), pid);
}

static struct fd_table *new_loose_table(bool apart)
{
	struct fd_table *table = fd_table_new(ALWAYS);

	table->loose = true;
	table->apart = apart;
	return table;
}

struct fd_table *descriptors_table(struct machine *machine, struct thread *thread,
				   enum table_kind kind)
{
	struct fd_table *table = thread->tables[kind];

	if (table && (!table->loose || table->apart || !thread->pid))
		return table;
	give(machine, thread, kind,
	     thread->pid ? table_of_process(&machine->files.tables[kind], thread->pid) :
			   new_loose_table(false));
	return thread->tables[kind];
}

/* Whether every thread that has the table has been seen to get it. */
static bool is_accounted_for(const struct machine *machine, const struct fd_table *table,
			     int64_t whole)
{
	return table->born != ALWAYS && table->born >= whole && machine->files.births;
}

/* The latest change to a descriptor in another table, which may in truth be this one; or 0. */
static int64_t change_elsewhere(const struct machine *machine, enum table_kind kind,
				const struct fd_table *table, int fd, int64_t whole)
{
	const struct fd_tables *tables = &machine->files.tables[kind];
	const int64_t *changes = table->loose ? tables->old_changes : tables->loose_changes;

	return is_accounted_for(machine, table, whole) ? 0 : changes[fd % NR_CHANGE_TIMES];
}

static void note_change(const struct event *event, enum table_kind kind,
			const struct fd_table *table, unsigned int fd)
{
	struct machine *machine = event->machine;
	struct fd_tables *tables = &machine->files.tables[kind];

	if (table->loose)
		tables->loose_changes[fd % NR_CHANGE_TIMES] = event->time;
	if (!is_accounted_for(machine, table, descriptors_whole_since(machine)))
		tables->old_changes[fd % NR_CHANGE_TIMES] = event->time;
}

static bool is_trusted(const struct machine *machine, enum table_kind kind,
		       const struct fd_table *table, const struct descriptor *descriptor,
		       int64_t whole)
{
	return descriptor && descriptor->file && descriptor->since >= whole &&
	       !table->has_io_uring &&
	       descriptor->since >= change_elsewhere(machine, kind, table, descriptor->fd, whole);
}

/* A thread that is moved into a cgroup has done unknown things outside it. */
static int64_t watched_since(const struct machine *machine, const struct thread *thread)
{
	int64_t whole = descriptors_whole_since(machine);

	if (!machine->by_cgroup)
		return whole;
	return thread->followed ? MAX(whole, thread->followed_since) : NEVER;
}

const struct descriptor *descriptors_find(const struct event *event, enum table_kind kind, int fd)
{
	struct machine *machine = event->machine;
	const struct descriptor *descriptor;
	const struct fd_table *table;

	if (!machine->files.followed || fd < 0 || !has_tid(event) || !event->kind->call)
		return NULL;
	/* An echo may be that of a thread which has ended. */
	table = event->echo ? event->thread->tables[kind] :
			      descriptors_table(machine, event->thread, kind);
	if (!table)
		return NULL;
	descriptor = fd_table_find(table, fd);
	return is_trusted(machine, kind, table, descriptor, watched_since(machine, event->thread)) ?
		       descriptor :
		       NULL;
}

const struct file *descriptors_directory(const struct event *event, const struct field *path)
{
	int fd = path->directory ? field_number(event, path->directory) : FD_WORKING;
	const struct descriptor *directory = fd == FD_WORKING ?
						     descriptors_find(event, TABLE_DIRECTORY, 0) :
						     descriptors_find(event, TABLE_FILES, fd);

	return directory ? directory->file : NULL;
}

/* Of several, the latest to get it is most likely the one that it was meant for. */
static void name_other_end(const struct event *event, struct file *file)
{
	const struct file_end *other = file->end->other ? file->end->other->end : NULL;
	const struct machine *machine = event->machine;

	for (unsigned int i = other ? other->nr_holders : 0; i--;) {
		const struct fd_table *table = other->holders[i].table;
		const struct thread *leader = threads_find(&machine->threads, table->pid);

		if (leader && !table->ended && table != event->thread->tables[TABLE_FILES] &&
		    is_trusted(machine, TABLE_FILES, table,
			       fd_table_find(table, other->holders[i].fd),
			       watched_since(machine, leader))) {
			file_name_holder(file, table->pid, leader->name);
			return;
		}
	}
	file_name_holder(file, 0, "");
}

const struct file *file_of(const struct event *event, int fd)
{
	const struct descriptor *descriptor = descriptors_find(event, TABLE_FILES, fd);
	struct file *file = descriptor ? descriptor->file : NULL;

	/* A descriptor is given up at the entry, since another thread may get it before the exit. */
	if (!file && fd >= 0 && event->kind->role == ROLE_CALL_ENTRY && has_tid(event) &&
	    fd == event->thread->call.files.closed_fd)
		file = event->thread->call.files.closed;
	if (file && file->end)
		name_other_end(event, file);
	return file;
}

int64_t descriptors_last_change(const struct machine *machine, const struct thread *thread,
				enum table_kind kind, int fd)
{
	const struct fd_table *table = thread->tables[kind];
	const struct descriptor *descriptor;
	int64_t time;

	if (!table)
		return NEVER;
	descriptor = fd_table_find(table, fd);
	time = change_elsewhere(machine, kind, table, fd, descriptors_whole_since(machine));
	time = MAX(time ?: ALWAYS, table->born);
	if ((unsigned int)fd >= table->range_first)
		time = MAX(time, table->range_changed);
	if (machine->by_cgroup)
		time = MAX(time, thread->followed_since);
	return descriptor ? MAX(time, descriptor->since) : time;
}

void descriptors_set(const struct event *event, enum table_kind kind, int fd,
		     const struct file *file, bool close_on_exec)
{
	struct fd_table *table = descriptors_table(event->machine, event->thread, kind);

	if (fd < 0)
		return;
	fd_table_set(table, fd, file, close_on_exec, event->time);
	note_change(event, kind, table, fd);
}

void descriptors_close_range(const struct event *event, unsigned int first, unsigned int last,
			     bool on_exec)
{
	struct fd_table *table = descriptors_table(event->machine, event->thread, TABLE_FILES);

	for_each_descriptor(each, table) {
		if (!each->file || (unsigned int)each->fd < first || (unsigned int)each->fd > last)
			continue;
		if (on_exec)
			each->close_on_exec = true;
		else
			fd_table_set(table, each->fd, NULL, false, event->time);
	}
	table->range_changed = event->time;
	table->range_first = MIN(table->range_first, first);
	for (uint64_t fd = first; !on_exec && fd <= last && fd - first < NR_CHANGE_TIMES; fd++)
		note_change(event, TABLE_FILES, table, fd);
}

/* The kernel made its copy at some time after @began, so what has changed since is left out. */
static struct fd_table *copy_table(struct machine *machine, struct thread *thread,
				   enum table_kind kind, int64_t began, int64_t time)
{
	const struct fd_table *old = thread->tables[kind] ?:
							    descriptors_table(machine, thread, kind);
	int64_t whole = watched_since(machine, thread);
	struct fd_table *table = fd_table_new(time);

	table->has_io_uring = old->has_io_uring;
	for_each_descriptor(each, old)
		if (each->since <= began && is_trusted(machine, kind, old, each, whole))
			fd_table_set(table, each->fd, each->file, each->close_on_exec, time);
	return table;
}

void descriptors_unshare(const struct event *event, enum table_kind kind)
{
	struct machine *machine = event->machine;
	struct thread *thread = event->thread;
	struct fd_table *table = copy_table(machine, thread, kind,
					    event->call ? event->call->time : event->time,
					    event->time);

	table->pid = thread->pid;
	give(machine, thread, kind, table);
}

static void exec_table(const struct event *event, struct thread *old, enum table_kind kind)
{
	struct machine *machine = event->machine;
	struct fd_table *table = copy_table(machine, old, kind, event->time, event->time);

	table->has_io_uring = false;
	for_each_descriptor(each, table)
		if (each->close_on_exec)
			fd_table_set(table, each->fd, NULL, false, event->time);
	give(machine, event->thread, kind,
	     assign(&machine->files.tables[kind], table, event->thread->tid));
}

static void forget_executing(struct file_model *model)
{
	for (enum table_kind kind = 0; kind < NR_TABLE_KINDS; kind++) {
		release(&model->tables[kind], model->executing[kind]);
		model->executing[kind] = NULL;
	}
	model->executing_pid = 0;
}

/* A thread trades ids with its dying leader during an exec, so that both may seem to have ended. */
void descriptors_begin_exec(const struct event *event)
{
	struct file_model *model = &event->machine->files;
	struct thread *thread = event->thread;

	if (thread->pid == model->executing_pid || thread->pid != thread->tid)
		forget_executing(model);
	if (!thread->pid || thread->pid == thread->tid)
		return;
	for (enum table_kind kind = 0; kind < NR_TABLE_KINDS; kind++)
		model->executing[kind] = share(descriptors_table(event->machine, thread, kind));
	model->executing_pid = thread->pid;
}

void descriptors_exec(const struct event *event)
{
	struct machine *machine = event->machine;
	struct thread *thread = event->thread, *old = machine->ending ?: thread;
	const struct fd_table *directory;

	if (machine->files.executing_pid == thread->tid) {
		old = thread;
		for (enum table_kind kind = 0; kind < NR_TABLE_KINDS; kind++)
			give(machine, thread, kind, share(machine->files.executing[kind]));
		forget_executing(&machine->files);
	}
	directory = old->tables[TABLE_DIRECTORY];
	exec_table(event, old, TABLE_FILES);
	if (old != thread || (directory && directory->loose))
		exec_table(event, old, TABLE_DIRECTORY);
}

void descriptors_inherit(struct machine *machine, struct thread *parent, struct thread *child,
			 int64_t flags, int64_t time)
{
	int64_t began = parent && parent->call.files.cloner ? parent->call.time : time;

	/* A parent that has been moved out of a cgroup can still make its child inside it. */
	if (machine->by_cgroup && parent && !parent->call.files.cloner)
		parent = NULL;
	for (enum table_kind kind = 0; kind < NR_TABLE_KINDS; kind++) {
		struct fd_table *table = NULL;

		if (parent && flags >= 0) {
			table = descriptors_table(machine, parent, kind);
			table = flags & sharing_flags[kind] ?
					share(table) :
					copy_table(machine, parent, kind, began, time);
			if (!(flags & (sharing_flags[kind] | FLAG_CLONE_THREAD)))
				assign(&machine->files.tables[kind], table, child->tid);
		}
		give(machine, child, kind, table);
	}
}

void descriptors_state(const struct event *event)
{
	int64_t unshared = event_number(event, KEY(unshared));
	struct thread *thread = event->target;

	for (enum table_kind kind = 0; kind < NR_TABLE_KINDS; kind++) {
		if (!(unshared & sharing_flags[kind]))
			descriptors_table(event->machine, thread, kind);
		else if (!thread->tables[kind] || thread->tables[kind]->loose)
			give(event->machine, thread, kind, new_loose_table(true));
	}
}

/* A name that the events have given stays, so that a file has one name through all the chunks. */
static void take_listed(struct machine *machine, const struct listed_file *listed)
{
	struct thread *leader = threads_find(&machine->threads, listed->pid);
	struct fd_table *table = leader ? leader->tables[listed->kind] : NULL;

	if (!table)
		return;
	table->has_io_uring |= !strcmp(listed->file->name, IO_URING_NAME);
	if (descriptors_last_change(machine, leader, listed->kind, listed->fd) <= listed->since &&
	    !is_trusted(machine, listed->kind, table, fd_table_find(table, listed->fd),
			watched_since(machine, leader)))
		fd_table_set(table, listed->fd, listed->file, listed->close_on_exec, listed->since);
}

void descriptors_take_listed(struct machine *machine, int64_t time)
{
	struct file_model *model = &machine->files;

	while (model->nr_listed && model->listed[model->nr_listed - 1].due < time) {
		const struct listed_file *listed = &model->listed[--model->nr_listed];

		take_listed(machine, listed);
		file_put(listed->file);
	}
}

void descriptors_drop_listed(struct machine *machine)
{
	struct file_model *model = &machine->files;

	while (model->nr_listed)
		file_put(model->listed[--model->nr_listed].file);
	free(model->listed);
	model->listed = NULL;
}

void descriptors_end_clone(struct machine *machine, struct call *call)
{
	machine->files.nr_cloning -= !!call->files.cloner;
	machine->files.cloning -= call->files.cloner;
	call->files.cloner = 0;
}

void descriptors_end_call(struct machine *machine, struct call *call)
{
	descriptors_end_clone(machine, call);
	file_put(call->file);
	file_put(call->files.directory);
	file_put(call->files.closed);
	free(call->files.text);
	call->file = NULL;
	call->files = (struct call_files){ .closed_fd = -1 };
}

void descriptors_end_thread(struct machine *machine, struct thread *thread)
{
	descriptors_end_call(machine, &thread->call);
	for (enum table_kind kind = 0; kind < NR_TABLE_KINDS; kind++)
		give(machine, thread, kind, NULL);
}

void descriptors_clear(struct machine *machine)
{
	descriptors_drop_listed(machine);
	forget_executing(&machine->files);
	for (enum table_kind kind = 0; kind < NR_TABLE_KINDS; kind++)
		table_clear(&machine->files.tables[kind].by_pid, NULL);
	free(machine->files.guards);
}
