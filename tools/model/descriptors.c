// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "tools/model/descriptors.h"

#define MAX_FD 1024

struct fd_table {
	unsigned int references;
	struct file *files[MAX_FD];
};

static void hold(struct file **place, struct file *file)
{
	if (file)
		file->references++;
	if (*place && !--(*place)->references) {
		free((*place)->name);
		free(*place);
	}
	*place = file;
}

static struct fd_table *table_of(struct thread *thread)
{
	if (!thread->fds) {
		thread->fds = xcalloc(1, sizeof(*thread->fds));
		thread->fds->references = 1;
	}
	return thread->fds;
}

const struct file *file_of(const struct event *event, int fd)
{
	if (!event->thread || !event->thread->fds || fd < 0 || fd >= MAX_FD)
		return NULL;
	return event->thread->fds->files[fd];
}

void descriptors_enter(const struct event *event)
{
	struct call *call = &event->thread->call;

	hold((struct file **)&call->file, (struct file *)file_of(event, call->fd));
}

void descriptors_exit(const struct event *event)
{
	int64_t fd = event_number(event, KEY(ret));
	const struct call *call = event->call;
	struct file *file;

	if (!call || fd < 0 || fd >= MAX_FD)
		return;
	if (event->kind->call_role == CALL_OPEN && call->has_path) {
		file = xcalloc(1, sizeof(*file));
		file->name = xstrdup(call->path);
		hold(&table_of(event->thread)->files[fd], file);
	} else if (starts_with(call->name, "dup")) {
		hold(&table_of(event->thread)->files[fd], (struct file *)call->file);
	} else if (!strcmp(call->name, "close") && file_of(event, call->fd)) {
		hold(&event->thread->fds->files[call->fd], NULL);
	}
}

void descriptors_inherit(const struct event *event)
{
	struct thread *child = event->target;

	if (!child || child->fds || !has_tid(event))
		return;
	if (child->pid == event->thread->pid) {
		child->fds = table_of(event->thread);
		child->fds->references++;
		return;
	}
	for (int fd = 0; fd < MAX_FD; fd++)
		hold(&table_of(child)->files[fd], (struct file *)file_of(event, fd));
}

void descriptors_end_thread(struct thread *thread)
{
	hold((struct file **)&thread->call.file, NULL);
	if (!thread->fds || --thread->fds->references)
		return;
	for (int fd = 0; fd < MAX_FD; fd++)
		hold(&thread->fds->files[fd], NULL);
	free(thread->fds);
}
