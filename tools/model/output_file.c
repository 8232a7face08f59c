// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tools/common/private.h"
#include "tools/common/format.h"
#include "tools/model/output_file.h"

static char *volatile draft;

static void remove_draft(void)
{
	if (draft)
		unlink(draft);
}

static void on_signal(int number)
{
	remove_draft();
	raise(number);
}

static void refuse_traces(const char *path, const char *directory,
			  const struct recording *recording)
{
	struct stat home, trace;

	if (stat(directory, &home))
		return;
	for (size_t i = 0; i < recording->nr_parts; i++)
		if (!stat(recording->parts[i].path, &trace) && trace.st_dev == home.st_dev &&
		    trace.st_ino == home.st_ino)
			die("'%s' would lie among the trace's streams, and no reader could then open it\nChoose a place outside '%s'.",
			    path, recording->parts[i].path);
}

static FILE *open_draft(const char *directory)
{
	static const int signals[] = { SIGHUP, SIGINT, SIGTERM };
	struct sigaction action = { .sa_handler = on_signal, .sa_flags = SA_RESETHAND };
	char *name = xasprintf("%s/.spoor-XXXXXX", directory);
	int fd = mkstemp(name);

	if (fd < 0) {
		free(name);
		return NULL;
	}
	draft = name;
	atexit(remove_draft);
	for (size_t i = 0; i < ARRAY_SIZE(signals); i++)
		if (signal(signals[i], SIG_IGN) != SIG_IGN)
			sigaction(signals[i], &action, NULL);
	give_to_sudo_user(fd);
	return fdopen(fd, "w");
}

/* A device or a pipe is left as it is. A file behind a link is emptied only once it is private. */
static FILE *open_in_place(const char *path)
{
	int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
	struct stat status;

	if (fd < 0 || fstat(fd, &status))
		return NULL;
	if (S_ISREG(status.st_mode)) {
		if (fchmod(fd, 0600))
			die("cannot make '%s' as private as the trace: %m; name a new file", path);
		give_to_sudo_user(fd);
		if (ftruncate(fd, 0))
			return NULL;
	}
	return fdopen(fd, "w");
}

void output_open(struct output_file *output, const char *path, const struct input *input)
{
	char *copy, *directory;
	struct stat status;

	*output = (struct output_file){ stdout, path };
	if (!path || !strcmp(path, "-"))
		return;
	copy = xstrdup(path);
	directory = dirname(copy);
	refuse_traces(path, directory, input->sources->recording);

	if (lstat(path, &status) || S_ISREG(status.st_mode))
		output->file = open_draft(directory);
	else
		output->file = open_in_place(path);
	if (!output->file)
		die("cannot write '%s': %m", path);
	free(copy);
}

int output_close(struct output_file *output)
{
	bool failed;

	if (output->file == stdout)
		return finish_reading();
	failed = ferror(output->file);
	if (fclose(output->file) || failed || (draft && rename(draft, output->path)))
		die("cannot write '%s': %m", output->path);
	draft = NULL;
	return EXIT_SUCCESS;
}
