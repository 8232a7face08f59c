// SPDX-License-Identifier: GPL-2.0
/*
 * The command. It is forked before the recorder has opened or changed anything,
 * so it inherits just what the recorder did, and waits at a gate for its exec.
 */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tools/common/message.h"
#include "tools/record/child.h"

#define STATUS_CANNOT_RUN 126
#define STATUS_NOT_FOUND  127
#define STATUS_SIGNALLED  128

static const struct timespec grace = { .tv_sec = 5 };

static int check_program(const char *path)
{
	struct stat status;

	if (stat(path, &status))
		return -errno;
	if (S_ISDIR(status.st_mode))
		return -EISDIR;
	return faccessat(AT_FDCWD, path, X_OK, AT_EACCESS) ? -errno : 0;
}

/* One exec, so that the trace does not begin with a search of PATH. Sets errno on failure. */
static char *find_program(const char *name)
{
	const char *search = getenv("PATH") ?: "/bin:/usr/bin";
	int worst = ENOENT;

	if (strchr(name, '/')) {
		errno = -check_program(name);
		return errno ? NULL : xstrdup(name);
	}
	do {
		int length = strcspn(search, ":");
		char *path = length ? xasprintf("%.*s/%s", length, search, name) :
				      xasprintf("./%s", name);
		int err = -check_program(path);

		if (!err)
			return path;
		if (err == EACCES && !access(path, F_OK))
			worst = err;
		free(path);
		search += length;
	} while (*search++);
	errno = worst;
	return NULL;
}

static int report_cannot_run(const char *name)
{
	bool missing = errno == ENOENT;

	message("cannot run %s: %m; check its %s", name,
		missing ? "name and PATH" : "mode and format");
	return missing ? STATUS_NOT_FOUND : STATUS_CANNOT_RUN;
}

static _Noreturn void run(int gate, const char *path, char **argv)
{
	ssize_t got;
	char go;

	do
		got = read(gate, &go, 1);
	while (got < 0 && errno == EINTR);
	if (got != 1)
		_exit(EXIT_FAILURE);
	/* The path has a slash: this only adds the shell for a script with no "#!". */
	execvp(path, argv);
	_exit(report_cannot_run(argv[0]));
}

/* Standard output is redirected before the fork, so that the state lists the child's right file. */
static pid_t fork_onto_stderr(void)
{
	int own = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
	pid_t pid;

	if (own < 0 && errno != EBADF)
		return -1;
	dup2(STDERR_FILENO, STDOUT_FILENO);
	pid = fork();
	if (own < 0) {
		if (pid)
			close(STDOUT_FILENO);
		return pid;
	}
	if (pid)
		dup2(own, STDOUT_FILENO);
	close(own);
	return pid;
}

/**
 * child_fork() - start the command's process, short of its exec
 * @child: zeroed
 * @argv: the command
 * @keep_stdout: false to send its output to standard error
 *
 * Return: false after a message, with the status to exit with in @child.
 */
bool child_fork(struct child *child, char **argv, bool keep_stdout)
{
	char *path = find_program(argv[0]);
	int gate[2];

	if (!path) {
		child->status = report_cannot_run(argv[0]);
		return false;
	}
	if (pipe2(gate, O_CLOEXEC))
		child->pid = -1;
	else
		child->pid = keep_stdout ? fork() : fork_onto_stderr();
	if (child->pid < 0) {
		message("cannot start %s: %m; see the limits of ulimit -n and -u", argv[0]);
		*child = (struct child){ .status = EXIT_FAILURE };
		free(path);
		return false;
	}
	if (!child->pid) {
		close(gate[1]);
		run(gate[0], path, argv);
	}

	close(gate[0]);
	child->gate = gate[1];
	free(path);
	return true;
}

/**
 * child_release() - let the command run
 * @child: the command
 */
void child_release(struct child *child)
{
	/* It fails only if the child is dead, which SIGCHLD will tell. */
	if (write(child->gate, "", 1) < 0)
		message("the command ended before it could start");
	close(child->gate);
	child->gate = -1;
}

/**
 * child_reap() - collect the command's status, if it has ended
 * @child: the command
 *
 * Return: true if it ended since the last call.
 */
bool child_reap(struct child *child)
{
	int status;

	if (!child->pid || waitpid(child->pid, &status, WNOHANG) <= 0)
		return false;
	child->pid = 0;
	if (WIFEXITED(status))
		child->status = WEXITSTATUS(status);
	else if (!child->terminated || WTERMSIG(status) != SIGTERM)
		child->status = STATUS_SIGNALLED + WTERMSIG(status);
	return true;
}

/* Return: false if @timeout ran out, or a signal says to stop waiting. */
static bool wait_for_end(struct child *child, const struct timespec *timeout)
{
	sigset_t signals;

	sigemptyset(&signals);
	sigaddset(&signals, SIGCHLD);
	if (!timeout)
		sigaddset(&signals, SIGTERM);
	while (!child_reap(child)) {
		int number = sigtimedwait(&signals, NULL, timeout);

		if (number == SIGTERM || (number < 0 && errno == EAGAIN))
			return false;
	}
	return true;
}

/**
 * child_end() - end the command, or wait for it, once recording is over; signals are blocked
 * @child: the command, if any
 * @interrupted: it has had a Ctrl-C, and may take its time over that
 */
void child_end(struct child *child, bool interrupted)
{
	if (!child->pid || child_reap(child))
		return;
	if (child->gate >= 0) {
		close(child->gate);
		waitpid(child->pid, NULL, 0);
		return;
	}
	if (interrupted && wait_for_end(child, NULL))
		return;

	child->terminated = true;
	kill(child->pid, SIGTERM);
	if (!wait_for_end(child, &grace))
		message("the command, process %d, has not ended on SIGTERM and is left running",
			child->pid);
}
