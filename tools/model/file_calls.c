// SPDX-License-Identifier: GPL-2.0
/*
 * A call that makes a descriptor may go unrecorded: its number was free, and so has no name. What
 * must be seen is every call that frees a number, and descriptors.c lists those.
 */
#include <stdlib.h>

#include "abi/spoor_ioctl.h"
#include "tools/model/births.h"
#include "tools/model/file_calls.h"
#include "tools/model/file_rule.h"
#include "tools/model/socket_calls.h"

/* As Linux numbers them, whatever the machine that reads. */
#define OPEN_TMPFILE	 020000000
#define OPEN_IN_ROOT	 0x10
#define RANGE_UNSHARE	 2
#define RANGE_ON_EXEC	 4
#define FCNTL_DUP	 0
#define FCNTL_SET_FLAGS	 2
#define FCNTL_DUP_ONEXEC 1030

static struct file *file_at_path(const struct call *call)
{
	if (!call->has_path || call->path_cut || !*call->path)
		return NULL;
	return file_new_path(call->files.directory, call->path);
}

/* The descriptor that a path stands for, or -1. */
static int descriptor_at(const char *path)
{
	static const char *const streams[] = { "/dev/stdin", "/dev/stdout", "/dev/stderr" };
	const char *number = after_prefix(path, "/dev/fd/") ?: after_prefix(path, "/proc/self/fd/");

	if (number)
		return like(number, "+([0-9])") && strlen(number) < 10 ? strtol(number, NULL, 10) :
									 -1;
	for (size_t i = 0; starts_with(path, "/dev/std") && i < ARRAY_SIZE(streams); i++)
		if (!strcmp(path, streams[i]))
			return i;
	return -1;
}

static void leave_open(const struct event *event, const struct call *call, int result)
{
	int64_t flags = call->files.arguments[0], resolve = call->files.arguments[1];
	struct file *file = result >= 0 ? file_at_path(call) : NULL, *other;
	const struct file *same = file ? file_of(event, descriptor_at(file->name)) : NULL;

	if (same || (file && resolve != UNKNOWN && resolve & OPEN_IN_ROOT && *call->path == '/')) {
		other = same ? file_get(same) :
			       file_new_path(call->files.directory,
					     call->path + strspn(call->path, "/"));
		file_put(file);
		file = other;
	}
	if (file && flags != UNKNOWN && flags & OPEN_TMPFILE) {
		other = file_new_path(file, "(unnamed)");
		file_put(file);
		file = other;
	}
	install(event, call, result, file);
}

static void leave_anonymous(const struct event *event, const struct call *call, int result)
{
	const char *name = event->kind->file_binding->rule->name;

	/* Given a descriptor, signalfd() returns that. */
	if (result < 0 || (result == call->fd && strstr(call->name, "signalfd")))
		return;
	install(event, call, result, file_new(FILE_OTHER, xstrdup(name)));
	if (!strcmp(name, IO_URING_NAME))
		descriptors_table(event->machine, event->thread, TABLE_FILES)->has_io_uring = true;
}

static void enter_io_uring(const struct event *event, struct call *call)
{
	descriptors_table(event->machine, event->thread, TABLE_FILES)->has_io_uring = true;
}

static char *text_of(const struct event *event)
{
	const struct field *field = event->kind->file_binding->text;
	struct text text = field_text(event, field);

	if (!field || field_number(event, field->status) != SPOOR_READ_OK)
		return NULL;
	return xstrndup(text.bytes, text.length);
}

static void enter_named(const struct event *event, struct call *call)
{
	call->files.text = text_of(event);
}

static void leave_named(const struct event *event, const struct call *call, int result)
{
	char *late = text_of(event), *text = call->files.text ?: late;
	const char *prefix = event->kind->file_binding->rule->name;

	install(event, call, result,
		text ? file_new(FILE_OTHER, xasprintf("%s%s", prefix, text)) : NULL);
	free(late);
}

static void leave_dup(const struct event *event, const struct call *call, int result)
{
	install(event, call, result, file_get(call->file));
}

static void give_up(const struct event *event, struct call *call, int fd)
{
	const struct descriptor *old = descriptors_find(event, TABLE_FILES, fd);

	call->files.closed = file_get(old ? old->file : NULL);
	call->files.closed_fd = fd;
	call->files.closed_on_exec = old && old->close_on_exec;
	descriptors_set(event, TABLE_FILES, fd, NULL, false);
}

static void enter_close(const struct event *event, struct call *call)
{
	give_up(event, call, call->fd);
}

static void enter_dup2(const struct event *event, struct call *call)
{
	if ((int)call->files.arguments[1] != call->fd)
		give_up(event, call, call->files.arguments[1]);
}

static void leave_dup2(const struct event *event, const struct call *call, int result)
{
	const struct call_files *files = &call->files;

	if (result >= 0 && result != call->fd)
		leave_dup(event, call, result);
	else if (files->closed && call->time >= descriptors_whole_since(event->machine) &&
		 descriptors_last_change(event->machine, event->thread, TABLE_FILES,
					 files->closed_fd) == call->time)
		descriptors_set(event, TABLE_FILES, files->closed_fd, files->closed,
				files->closed_on_exec);
}

static void enter_close_range(const struct event *event, struct call *call)
{
	const int64_t *arguments = call->files.arguments;

	if (arguments[0] & RANGE_UNSHARE)
		descriptors_unshare(event, TABLE_FILES);
	descriptors_close_range(event, arguments[1], arguments[2],
				arguments[0] != UNKNOWN && arguments[0] & RANGE_ON_EXEC);
}

static void enter_fcntl(const struct event *event, struct call *call)
{
	int64_t command = call->files.arguments[0];

	call->files.returns_fd = command == FCNTL_DUP || command == FCNTL_DUP_ONEXEC;
}

static void leave_fcntl(const struct event *event, const struct call *call, int result)
{
	int64_t command = call->files.arguments[0];

	if (call->files.returns_fd)
		descriptors_set(event, TABLE_FILES, result, call->file, command != FCNTL_DUP);
	else if (command == FCNTL_SET_FLAGS && !result)
		touch(event, call->fd, call->files.arguments[1] & 1);
}

/* The result may be a new descriptor, or any other number. */
static void leave_perhaps_made(const struct event *event, const struct call *call, int result)
{
	if (result >= 0 && !descriptors_find(event, TABLE_FILES, result))
		touch(event, result, UNKNOWN);
}

/* FIOCLEX and FIONCLEX have other numbers on PowerPC. */
static void leave_ioctl(const struct event *event, const struct call *call, int result)
{
	int64_t command = call->files.arguments[0];

	if (!result && (command == 0x5451 || command == 0x20006601))
		touch(event, call->fd, true);
	else if (!result && (command == 0x5450 || command == 0x20006602))
		touch(event, call->fd, false);
	else if (result)
		leave_perhaps_made(event, call, result);
}

static void set_directory(const struct event *event, struct file *directory)
{
	descriptors_set(event, TABLE_DIRECTORY, 0, directory, false);
	file_put(directory);
}

/* Other threads that share the directory may find either one until the exit. */
static void enter_chdir(const struct event *event, struct call *call)
{
	const struct descriptor *old = descriptors_find(event, TABLE_DIRECTORY, 0);

	call->files.closed = file_get(old ? old->file : NULL);
	set_directory(event, NULL);
}

static void leave_chdir(const struct event *event, const struct call *call, int result)
{
	bool is_alone = descriptors_last_change(event->machine, event->thread, TABLE_DIRECTORY,
						0) == call->time;

	if (!is_alone || call->time < descriptors_whole_since(event->machine))
		set_directory(event, NULL);
	else if (result)
		set_directory(event, file_get(call->files.closed));
	else
		set_directory(event, call->has_path ? file_at_path(call) : file_get(call->file));
}

static void leave_getcwd(const struct event *event, const struct call *call, int result)
{
	char *path = result > 0 ? text_of(event) : NULL;
	struct file *directory = path ? file_new_path(NULL, path) : NULL;

	free(path);
	if (directory && descriptors_last_change(event->machine, event->thread, TABLE_DIRECTORY,
						 0) < call->time) {
		directory->real_length = strlen(directory->name);
		set_directory(event, file_get(directory));
	}
	file_put(directory);
}

static void leave_new_root(const struct event *event, const struct call *call, int result)
{
	int64_t namespaces = call->files.arguments[0];

	event->machine->files.has_namespaces |= !strcmp(call->name, "setns");
	if (!result && (namespaces <= 0 || namespaces & FLAG_CLONE_NEWNS))
		set_directory(event, NULL);
}

static void leave_unshare(const struct event *event, const struct call *call, int result)
{
	int64_t flags = result ? 0 : call->files.arguments[0];

	event->machine->files.has_namespaces |= !!(flags & FLAG_CLONE_NEWPID);
	if (flags & FLAG_CLONE_FILES)
		descriptors_unshare(event, TABLE_FILES);
	if (flags & (FLAG_CLONE_FS | FLAG_CLONE_NEWNS | FLAG_CLONE_NEWUSER))
		descriptors_unshare(event, TABLE_DIRECTORY);
}

static void enter_exec(const struct event *event, struct call *call)
{
	descriptors_begin_exec(event);
}

static void enter_exit(const struct event *event, struct call *call)
{
	struct fd_table *table = event->thread->tables[TABLE_FILES];

	if (table && table->pid == event->thread->pid && !strcmp(call->name, "exit_group"))
		table->ended = true;
	descriptors_end_thread(event->machine, event->thread);
}

/* clang-format off */
static const struct file_rule rules[] = {
	{ "open?(at|at2)",	leave_open, { "?(how_)flags", "?(how_)resolve" }, ON_EXEC },
	{ "creat",		leave_open },
	{ "close",		.enter = enter_close },
	{ "close_range",	NULL, { "flags", "fd", "max_fd" }, .enter = enter_close_range },
	{ "dup",		leave_dup },
	{ "dup2",		leave_dup2, { NULL, "newfd" }, .enter = enter_dup2 },
	{ "dup3",		leave_dup2, { "flags", "newfd" }, ON_EXEC, .enter = enter_dup2 },
	{ "fcntl?(64)",		leave_fcntl, { "cmd", "arg" }, .enter = enter_fcntl },
	{ "ioctl",		leave_ioctl, { "cmd" } },
	{ "epoll_create",	leave_anonymous, {}, 0, "anon_inode:[eventpoll]" },
	{ "epoll_create1",	leave_anonymous, { "flags" }, ON_EXEC, "anon_inode:[eventpoll]" },
	{ "eventfd",		leave_anonymous, {}, 0, "anon_inode:[eventfd]" },
	{ "eventfd2",		leave_anonymous, { "flags" }, ON_EXEC, "anon_inode:[eventfd]" },
	{ "signalfd",		leave_anonymous, {}, 0, "anon_inode:[signalfd]" },
	{ "signalfd4",		leave_anonymous, { "flags" }, ON_EXEC, "anon_inode:[signalfd]" },
	{ "timerfd_create",	leave_anonymous, { "flags" }, ON_EXEC, "anon_inode:[timerfd]" },
	{ "inotify_init",	leave_anonymous, {}, 0, "anon_inode:inotify" },
	{ "inotify_init1",	leave_anonymous, { "flags" }, ON_EXEC, "anon_inode:inotify" },
	{ "fanotify_init",	leave_anonymous, { "flags" }, 1, "anon_inode:[fanotify]" },
	{ "userfaultfd",	leave_anonymous, { "flags" }, ON_EXEC, "anon_inode:[userfaultfd]" },
	{ "perf_event_open",	leave_anonymous, { "flags" }, 8, "anon_inode:[perf_event]" },
	{ "pidfd_open",		leave_anonymous, {}, ALWAYS_SET, "anon_inode:[pidfd]" },
	{ "fs@(open|pick)",	leave_anonymous, { "flags" }, 1, "anon_inode:[fscontext]" },
	{ "memfd_secret",	leave_anonymous, { "flags" }, ON_EXEC, "/secretmem" },
	{ "io_uring_setup",	leave_anonymous, {}, ALWAYS_SET, IO_URING_NAME },
	{ "io_uring_enter",	.enter = enter_io_uring },
	{ "memfd_create",	leave_named, { "flags" }, 1, "/memfd:", enter_named },
	{ "mq_open",		leave_named, {}, ALWAYS_SET, "/", enter_named },
	{ "?(f)chdir",		leave_chdir, .enter = enter_chdir },
	{ "getcwd",		leave_getcwd },
	{ "@(chroot|pivot_root)", leave_new_root },
	{ "setns",		leave_new_root, { "@(flags|nstype)" } },
	{ "unshare",		leave_unshare, { "unshare_flags" } },
	{ "execve?(at)",	.enter = enter_exec },
	{ "exit?(_group)",	.enter = enter_exit },
	{ "clone?(3)",		births_leave, { "?(clone_)flags" }, .enter = births_enter },
	{ "?(v)fork",		births_leave, .enter = births_enter },
	{ "@(bpf|seccomp|landlock_create_ruleset|socketcall)", leave_perhaps_made },
	{}
};

/* clang-format on */

static const struct field *find_like(const struct kind *kind, const char *pattern)
{
	const struct field *field;

	for_each_field(field, &kind->payload)
		if (like(field->name, pattern))
			return field;
	return NULL;
}

static const struct file_rule *find_rule(const struct file_rule *rule, const char *call)
{
	for (; call && rule->calls; rule++)
		if (like(call, rule->calls))
			return rule;
	return NULL;
}

void file_calls_bind(struct kind *kind)
{
	const struct file_rule *rule = find_rule(rules, kind->call) ?:
					       find_rule(socket_rules, kind->call);
	struct file_binding *binding;
	const struct field *field;

	if (!rule)
		return;
	binding = xcalloc(1, sizeof(*binding));
	binding->rule = rule;
	for (int i = 0; i < NR_FILE_ARGUMENTS; i++)
		if (rule->arguments[i])
			binding->arguments[i] = find_like(kind, rule->arguments[i]);
	for_each_field(field, &kind->payload) {
		if (field->style == STYLE_TEXT && !binding->text)
			binding->text = field;
		if (field->is_fd && field->type->id == TYPE_ARRAY && !binding->fds)
			binding->fds = field;
	}
	socket_find_fields(&binding->socket, kind);
	kind->file_binding = binding;
}

static void take_arguments(const struct event *event, struct call *call)
{
	const struct file_binding *binding = event->kind->file_binding;

	for (int i = 0; i < NR_FILE_ARGUMENTS; i++) {
		const struct field *field = binding->arguments[i];

		if (field && field_number(event, field->status) == SPOOR_READ_OK)
			call->files.arguments[i] = field_number(event, field);
		else if (binding->rule->arguments[i])
			call->files.arguments[i] = UNKNOWN;
	}
}

static void on_entry(const struct event *event)
{
	const struct kind *kind = event->kind;
	struct call *call = &event->thread->call;

	descriptors_end_call(event->machine, call);
	if (call->fd >= 0)
		call->file = file_get(file_of(event, call->fd));
	if (kind->path)
		call->files.directory = file_get(descriptors_directory(event, kind->path));
	if (!kind->file_binding)
		return;
	take_arguments(event, call);
	if (kind->file_binding->rule->enter)
		kind->file_binding->rule->enter(event, call);
}

static void on_exit_call(const struct event *event)
{
	const struct kind *kind = event->kind;
	const struct file_rule *rule = kind->file_binding ? kind->file_binding->rule : NULL;
	const struct field *ret = kind->keyed[KEY(ret)];
	int result = field_number(event, ret);

	if (kind->call_role == CALL_EXEC && !result)
		descriptors_exec(event);
	else if (rule && rule->leave && event->call && !event->call->unsure)
		rule->leave(event, event->call, result);
	else if (ret && ret->is_fd && !ret->fd_by_command)
		descriptors_set(event, TABLE_FILES, result, NULL, false);
}

void file_calls_follow(const struct event *event)
{
	const struct kind *kind = event->kind;
	struct machine *machine = event->machine;

	if (kind->role == ROLE_NEW_TASK || kind->role == ROLE_FORK) {
		births_announce(event);
	} else if (!has_tid(event)) {
		if (kind->file_binding)
			machine->files.lost = event->time;
	} else if (kind->call) {
		if (!event->thread->tables[TABLE_FILES])
			births_sight(event);
		if (kind->role == ROLE_CALL_ENTRY)
			on_entry(event);
		else
			on_exit_call(event);
	} else if (kind->role == ROLE_EXEC) {
		descriptors_exec(event);
	} else if (kind->role == ROLE_EXIT) {
		descriptors_end_thread(machine, event->thread);
	}
}
