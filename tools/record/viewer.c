// SPDX-License-Identifier: GPL-2.0
/*
 * The viewer is a process of its own, so that a stalled terminal holds up only the draining of the
 * rings. The recorder stays the process that the user started, with its signals and its status.
 */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tools/record/failure.h"
#include "tools/record/viewer.h"

/* No viewer stops if the signal was for the recorder alone, so the wait has a limit. */
#define STOP_WAIT_MS 2000
#define STOP_POLL_MS 5

static pid_t viewer_pid;

static bool viewer_is_running(void)
{
	siginfo_t info = {};

	return !waitid(P_PID, viewer_pid, &info, WSTOPPED | WEXITED | WNOHANG | WNOWAIT) &&
	       !info.si_pid;
}

/* The shell takes the terminal as soon as the recorder stops, so the viewer must be done with it. */
static void stop_after_viewer(int number)
{
	struct sigaction own;
	int saved = errno;

	for (int ms = 0; ms < STOP_WAIT_MS && viewer_is_running(); ms += STOP_POLL_MS)
		poll(NULL, 0, STOP_POLL_MS);
	sigaction(number, &(struct sigaction){ .sa_handler = SIG_DFL }, &own);
	raise(number);
	sigaction(number, &own, NULL);
	errno = saved;
}

static _Noreturn void run(int (*show)(int input), int input)
{
	struct pollfd frames = { input, POLLIN };

	prctl(PR_SET_NAME, "spoor-viewer");
	signal(SIGPIPE, SIG_IGN);
	raise_file_limit();
	/* A signal to the whole group stops the recorder, whose last events are still to come. */
	survive_once(SIGINT);
	survive_once(SIGTERM);
	survive_once(SIGHUP);
	/* A recorder that could not start has said why. */
	TEMP_FAILURE_RETRY(poll(&frames, 1, -1));
	exit(frames.revents & POLLIN ? show(input) : EXIT_SUCCESS);
}

/**
 * viewer_start() - fork the viewer, or exit with a message
 * @viewer: the result
 * @show: runs in that process, with the frames on @input, and gives its exit status
 */
void viewer_start(struct viewer *viewer, int (*show)(int input))
{
	struct sigaction stop = { .sa_handler = stop_after_viewer,
				  .sa_flags = SA_RESTART | SA_NODEFER };
	int ends[2];

	viewer->pid = pipe2(ends, O_CLOEXEC) ? -1 : fork();
	if (viewer->pid < 0)
		die_of("start the viewer", errno);
	close(ends[!viewer->pid]);
	if (!viewer->pid)
		run(show, ends[0]);
	viewer->pipe = ends[1];
	viewer_pid = viewer->pid;
	if (signal(SIGTSTP, SIG_IGN) != SIG_IGN)
		sigaction(SIGTSTP, &stop, NULL);
}

/**
 * viewer_end() - wait until the viewer, if there is one, has shown all that it was sent
 * @viewer: whose frames have ended
 *
 * Return: 0, or the status to exit with.
 */
int viewer_end(struct viewer *viewer)
{
	int status = 0;

	if (!viewer->pid)
		return 0;
	close(viewer->pipe);
	TEMP_FAILURE_RETRY(waitpid(viewer->pid, &status, 0));
	if (WIFEXITED(status))
		return WEXITSTATUS(status);
	/* A second Ctrl-C gives up the rest of the output. */
	if (WTERMSIG(status) == SIGINT)
		return 0;
	message("the viewer was ended by a signal: %s", strsignal(WTERMSIG(status)));
	return EXIT_FAILURE;
}
