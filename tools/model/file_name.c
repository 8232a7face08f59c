// SPDX-License-Identifier: GPL-2.0
#include <limits.h>

#include "abi/spoor_ioctl.h"
#include "tools/common/text.h"
#include "tools/model/descriptors.h"
#include "tools/model/file_name.h"

static const char *resolve_call(const struct call *call)
{
	if (!call->has_path || call->path_cut || call->unsure || !*call->path || *call->path == '/')
		return NULL;
	return path_resolve(call->files.directory, call->path);
}

static const char *resolve_field(const struct event *event, const struct field *field,
				 struct text text)
{
	char path[PATH_MAX];

	if (event->kind->role == ROLE_CALL_EXIT)
		return event->call && field == event->kind->path ? resolve_call(event->call) : NULL;
	if (!has_tid(event) || field_number(event, field->status) != SPOOR_READ_OK ||
	    !text.length || *text.bytes == '/' || text.length >= sizeof(path))
		return NULL;
	*(char *)mempcpy(path, text.bytes, text.length) = 0;
	/* The entry of chdir() has already given the old directory up. */
	if (field == event->kind->path && !event->echo)
		return path_resolve(event->thread->call.files.directory, path);
	return path_resolve(descriptors_directory(event, field), path);
}

const char *file_name_of(const struct event *event, const struct field *field, struct value value)
{
	const struct file *file;
	int status;

	if (field->is_path)
		return resolve_field(event, field, value_text(value));
	if (!field->is_fd || !value_is(value, TYPE_INTEGER))
		return NULL;
	status = field_number(event, field->status);
	if (status != SPOOR_READ_OK && status != SPOOR_READ_CUT)
		return NULL;
	if (field->fd_by_command && !(event->call && event->call->files.returns_fd))
		return NULL;
	file = file_of(event, value.number);
	return file ? file->name : NULL;
}

/* Only a socket's arrow has a ">" that is not escaped, so a path cannot pass for further fields. */
void put_file_name(FILE *out, const char *name)
{
	const char *arrow = name && *name != '/' ? strstr(name, "->") : NULL;

	if (!name)
		return;
	putc('<', out);
	for (const char *end; (end = strchr(name, '>')); name = end + 1) {
		put_safe(out, name, end - name);
		fputs(arrow && end == arrow + 1 ? ">" : "\\x3e", out);
	}
	put_text(out, name);
	putc('>', out);
}

const char *call_path(const struct call *call)
{
	return resolve_call(call) ?: call->has_path ? call->path : NULL;
}

const char *call_subject(const struct call *call)
{
	const char *path = call_path(call);

	return (path && *path) || !call->file ? path : call->file->name;
}
