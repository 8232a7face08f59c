// SPDX-License-Identifier: GPL-2.0
/* What a process has mapped comes first, since that may have been replaced on disk. */
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "tools/common/untrusted.h"
#include "tools/function/locate.h"

#define USUAL_PATH	"/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
#define USUAL_LIBRARIES "/usr/local/lib:/usr/lib64:/lib64:/usr/lib:/lib"
#define DELETED		" (deleted)"

/* @pid is 0 for the caller. @fd is open once the file has been found, and @path then names it. */
struct lookup {
	const char *name;
	unsigned int pid;
	int root, fd;
	char path[PATH_MAX];
};

/* "libc" and "c" stand for libc.so.6, and for libc-2.31.so. */
static bool is_library_name(const char *name, const char *file)
{
	const char *rest = after_prefix(file, name) ?:
				   after_prefix(after_prefix(file, "lib") ?: "", name);

	return rest && (strstr(name, ".so") ? like(rest, "*(.+([0-9]))") :
					      like(rest, "?(-+([0-9.])).so*(.+([0-9]))"));
}

static bool is_mapped_name(const char *name, const char *path)
{
	const char *file = strrchr(path, '/') + 1;

	if (strchr(name, '/'))
		return !strcmp(name, path);
	return !strcmp(name, file) || is_library_name(name, file);
}

/* A search goes on past a file for another machine, as the dynamic linker's does. */
static bool try_path(struct lookup *lookup, const char *path, bool only_native)
{
	lookup->fd = reopen_regular(follow_in_root(lookup->root, path));
	if (lookup->fd >= 0 && only_native && !elf_is_native(lookup->fd)) {
		close(lookup->fd);
		lookup->fd = -1;
	}
	snprintf(lookup->path, sizeof(lookup->path), "%s", path);
	return lookup->fd >= 0;
}

static FILE *open_in_proc(unsigned int pid, const char *name)
{
	char path[64];

	snprintf(path, sizeof(path), "/proc/%u/%s", pid, name);
	return fopen(path, "re");
}

static bool find_mapped(struct lookup *lookup)
{
	FILE *maps = open_in_proc(lookup->pid, "maps");
	char *line = NULL, *path, *end, link[128];
	size_t room = 0;

	while (maps && lookup->fd < 0 && getline(&line, &room, maps) > 0) {
		uint64_t from = strtoull(line, &end, 16), to = strtoull(end + 1, &end, 16);

		path = strchr(line, '/');
		if (!path || !like(end, " ??x*"))
			continue;
		path[strcspn(path, "\n")] = '\0';
		if (like(path, "*" DELETED))
			path[strlen(path) - strlen(DELETED)] = '\0';
		if (!is_mapped_name(lookup->name, path))
			continue;
		snprintf(link, sizeof(link), "/proc/%u/map_files/%" PRIx64 "-%" PRIx64, lookup->pid,
			 from, to);
		snprintf(lookup->path, sizeof(lookup->path), "%s", path);
		lookup->fd = open_regular(link);
	}
	free(line);
	if (maps)
		fclose(maps);
	return lookup->fd >= 0;
}

/* Reads on to the next of a file's strings that begins with @prefix. It closes the file at the end. */
static char *next_string(FILE **file, const char *prefix, char **buffer, size_t *room)
{
	while (*file && getdelim(buffer, room, '\0', *file) > 0)
		if (starts_with(*buffer, prefix))
			return *buffer + strlen(prefix);
	if (*file)
		fclose(*file);
	*file = NULL;
	return NULL;
}

/* A list of directories from the process's environment, and then the usual ones; for free(). */
static char *directories_of(const struct lookup *lookup, const char *variable, const char *usual)
{
	FILE *file = open_in_proc(lookup->pid ?: (unsigned int)getpid(), "environ");
	char *buffer = NULL, *value, *all;
	size_t room = 0;

	value = next_string(&file, variable, &buffer, &room);
	all = xasprintf("%s:%s", value ?: "", usual);
	if (file)
		fclose(file);
	free(buffer);
	return all;
}

static bool find_library_in(struct lookup *lookup, const char *directory)
{
	int fd = follow_in_root(lookup->root, directory);
	DIR *listing = fd < 0 ? NULL : open_listing(fd, ".", 0);
	const char *file;

	while (listing && lookup->fd < 0 && (file = next_entry(listing))) {
		char *path = xasprintf("%s/%s", directory, file);

		if (is_library_name(lookup->name, file))
			try_path(lookup, path, true);
		free(path);
	}
	if (listing)
		closedir(listing);
	if (fd >= 0)
		close(fd);
	return lookup->fd >= 0;
}

static bool find_program_in(struct lookup *lookup, const char *directory)
{
	char *path = xasprintf("%s/%s", directory, lookup->name);
	bool found = try_path(lookup, path, false);

	free(path);
	return found;
}

/* It frees the list. The caller's own relative directories count from its working directory. */
static bool find_in_each(struct lookup *lookup, char *list,
			 bool (*find)(struct lookup *lookup, const char *directory))
{
	char *rest = list, *directory, full[PATH_MAX];

	while (lookup->fd < 0 && (directory = strtok_r(rest, ":", &rest)))
		if (*directory == '/' || (!lookup->pid && realpath(directory, full)))
			find(lookup, *directory == '/' ? directory : full);
	free(list);
	return lookup->fd >= 0;
}

/* The cache's strings are the libraries' names and their paths. */
static bool find_in_linker_cache(struct lookup *lookup)
{
	int fd = reopen_regular(follow_in_root(lookup->root, "/etc/ld.so.cache"));
	FILE *cache = fd < 0 ? NULL : fdopen(fd, "r");
	char *path = NULL;
	size_t room = 0;

	while (next_string(&cache, "/", &path, &room))
		if (lookup->fd < 0 && is_library_name(lookup->name, strrchr(path, '/') + 1))
			try_path(lookup, path, true);
	free(path);
	return lookup->fd >= 0;
}

/* For a root that has no cache. */
static char *usual_libraries(void)
{
	struct utsname own = {};

	uname(&own);
	return xasprintf("/lib/%1$s-linux-gnu:/usr/lib/%1$s-linux-gnu:" USUAL_LIBRARIES,
			 own.machine);
}

static bool find(struct lookup *lookup)
{
	if (lookup->pid && find_mapped(lookup))
		return true;
	if (strchr(lookup->name, '/'))
		return try_path(lookup, lookup->name, false);
	return find_in_each(lookup, directories_of(lookup, "PATH=", USUAL_PATH), find_program_in) ||
	       find_in_each(lookup, directories_of(lookup, "LD_LIBRARY_PATH=", ""),
			    find_library_in) ||
	       find_in_linker_cache(lookup) ||
	       find_in_each(lookup, usual_libraries(), find_library_in);
}

/* A path that the caller gives from its own working directory, or through /proc. */
static bool find_here(struct lookup *lookup, const char *path)
{
	lookup->fd = open_regular(path);
	if (!realpath(path, lookup->path))
		snprintf(lookup->path, sizeof(lookup->path), "/%s", path);
	return lookup->fd >= 0;
}

static bool find_for_caller(struct lookup *lookup, const struct binary_search *search)
{
	const char *command = search->command ?: "", *file = strrchr(command, '/');

	if (strchr(lookup->name, '/'))
		return find_here(lookup, lookup->name);
	return (file && !strcmp(file + 1, lookup->name) && find_here(lookup, command)) ||
	       find(lookup) || find_here(lookup, lookup->name);
}

static void add_file(struct elf_file ***files, size_t *count, struct elf_file *file)
{
	for (size_t i = 0; i < *count; i++)
		if ((*files)[i] == file)
			return;
	*files = xgrow(*files, *count, sizeof(void *));
	(*files)[(*count)++] = file;
}

struct elf_file **locate_binary(const struct binary_search *search, const char *name,
				struct spoor_error *error)
{
	bool is_own = !search->nr_pids || starts_with(name, "/proc/") ||
		      (*name != '/' && strchr(name, '/'));
	struct elf_file **files = NULL, *file;
	size_t count = 0;

	spoor_fail(
		error,
		"there is no program or library '%s'%s; give its path, a command on the PATH, or a name like libc",
		name, is_own ? "" : " where the followed processes run");
	for (size_t i = 0; i < (is_own ? 1 : search->nr_pids); i++) {
		struct lookup lookup = { name, is_own ? 0 : search->pids[i], .fd = -1 };
		char *root = is_own ? xstrdup("/") : xasprintf("/proc/%u/root", lookup.pid);

		lookup.root = open(root, O_PATH | O_CLOEXEC);
		free(root);
		if (lookup.root < 0)
			continue;
		if (is_own ? find_for_caller(&lookup, search) : find(&lookup)) {
			file = elf_file_open(lookup.fd, lookup.root, lookup.path, error);
			if (file)
				add_file(&files, &count, file);
		}
		close(lookup.root);
	}
	if (count)
		add_file(&files, &count, NULL);
	return files;
}
