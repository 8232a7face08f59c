// SPDX-License-Identifier: GPL-2.0
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

#include "tools/model/file.h"

struct path {
	char text[PATH_MAX];
	size_t length; /* 0 for the root */
	size_t real_length;
};

struct file *file_new(enum file_type type, char *name)
{
	struct file *file = xcalloc(1, sizeof(*file));

	file->type = type;
	file->name = name;
	file->references = 1;
	return file;
}

void file_drop_passed(struct file_end *end)
{
	while (end->nr_passed)
		file_put(end->passed[--end->nr_passed]);
	free(end->passed);
	end->passed = NULL;
}

static void free_end(struct file_end *end)
{
	if (end->other)
		end->other->end->other = NULL;
	file_drop_passed(end);
	free(end->stem);
	free(end);
}

void file_free(struct file *file)
{
	if (file->end)
		free_end(file->end);
	free(file->name);
	free(file->peer);
	free(file->protocol);
	free(file->local);
	free(file->remote);
	free(file);
}

/* After a symbolic link, ".." does not lead back. So it stays unless there is known to be none. */
static bool add_component(struct path *path, const char *name, size_t length)
{
	if (!length || (length == 1 && *name == '.'))
		return true;
	if (length == 2 && starts_with(name, "..") && path->length == path->real_length) {
		while (path->length && path->text[--path->length] != '/')
			;
		path->real_length = path->length;
		return true;
	}
	if (path->length + 1 + length >= sizeof(path->text))
		return false;
	path->text[path->length++] = '/';
	memcpy(path->text + path->length, name, length);
	path->length += length;
	return true;
}

static const struct path *join(const struct file *directory, const char *rest)
{
	static struct path path;

	path.length = 0;
	path.real_length = 0;
	if (*rest != '/') {
		if (!directory || directory->type != FILE_PATH ||
		    strlen(directory->name) >= sizeof(path.text))
			return NULL;
		if (strcmp(directory->name, "/")) {
			path.length = stpcpy(path.text, directory->name) - path.text;
			path.real_length = directory->real_length;
		}
	}
	while (*rest) {
		size_t length = strchrnul(rest, '/') - rest;

		if (!add_component(&path, rest, length))
			return NULL;
		rest += length + !!rest[length];
	}
	if (!path.length)
		path.text[path.length++] = '/';
	path.text[path.length] = 0;
	return &path;
}

const char *path_resolve(const struct file *directory, const char *path)
{
	const struct path *whole = join(directory, path);

	return whole ? whole->text : NULL;
}

struct file *file_new_path(const struct file *directory, const char *path)
{
	const struct path *whole = join(directory, path);
	struct file *file;

	if (!whole)
		return NULL;
	file = file_new(FILE_PATH, xstrdup(whole->text));
	file->real_length = whole->real_length;
	return file;
}

struct file *file_new_socket(const char *protocol)
{
	struct file *file = file_new(FILE_SOCKET, xstrdup(protocol));

	file->protocol = xstrdup(protocol);
	return file;
}

static void replace(char **place, char *text)
{
	free(*place);
	*place = text;
}

void file_set_ends(struct file *socket, const char *local, const char *remote)
{
	if (socket->end)
		return;
	replace(&socket->local, local ? xstrdup(local) : NULL);
	replace(&socket->remote, remote ? xstrdup(remote) : NULL);
	replace(&socket->peer,
		remote ? xasprintf("%s %s", socket->protocol, socket->remote) : NULL);
	if (local || remote)
		replace(&socket->name,
			xasprintf("%s:[%s%s%s]", socket->protocol, socket->local ?: "",
				  remote ? "->" : "", socket->remote ?: ""));
	else
		replace(&socket->name, xstrdup(socket->protocol));
}

static void make_end(struct file *file, struct file *other, const char *link)
{
	file->end = xcalloc(1, sizeof(*file->end));
	file->end->stem = xstrdup(file->name);
	file->end->link = link;
	file->end->other = other;
}

void file_pair(struct file *first, struct file *second)
{
	make_end(first, second, first->type == FILE_PIPE ? "from" : "with");
	make_end(second, first, first->type == FILE_PIPE ? "to" : "with");
}

void file_name_holder(struct file *file, int pid, const char *name)
{
	struct file_end *end = file->end;

	if (pid == end->named_pid && !strncmp(name, end->named, sizeof(end->named) - 1))
		return;
	end->named_pid = pid;
	snprintf(end->named, sizeof(end->named), "%s", name);
	replace(&file->name, pid ? xasprintf("%s %s %s[%d]", end->stem, end->link, name, pid) :
				   xstrdup(end->stem));
}
