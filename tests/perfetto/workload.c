// SPDX-License-Identifier: GPL-2.0
/*
 * Does what a viewer is apt to draw wrongly. With the argument "stall" it stops its parent, the
 * recorder, for some of the time, so that small rings are sure to overflow.
 */
#include <err.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "abi/spoor_ioctl.h"

#define ROUNDS 300

static void mark(const char *text)
{
	int fd = open(SPOOR_DEVICE, O_WRONLY);

	if (write(fd, text, strlen(text)) < 0)
		err(1, "cannot write to the device");
	close(fd);
}

static void pass_bytes(int from, int to)
{
	char byte;

	for (int i = 0; i < ROUNDS; i++)
		if (write(to, "", 1) != 1 || getppid() < 0 || read(from, &byte, 1) != 1)
			err(1, "cannot pass a byte");
}

static void switch_often(void)
{
	int there[2], back[2];

	if (pipe(there) || pipe(back))
		err(1, "cannot make a pipe");
	if (!fork()) {
		prctl(PR_SET_NAME, "the partner");
		pass_bytes(there[0], back[1]);
		_exit(0);
	}
	pass_bytes(back[0], there[1]);
	wait(NULL);
}

/* The path is not paged in at the entry, so a filter on it has to wait for the exit. */
static void open_late(void)
{
	static const char path[] = "/no/such/file";
	int fd = memfd_create("path", 0);

	if (write(fd, path, sizeof(path)) != sizeof(path))
		err(1, "cannot write a path");
	open(mmap(NULL, sizeof(path), PROT_READ, MAP_SHARED, fd, 0), O_RDONLY);
	open(path, O_RDONLY);
}

static void let_pass(int number)
{
}

static void *be_renamed(void *unused)
{
	prctl(PR_SET_NAME, "renamed");
	usleep(10000);
	return NULL;
}

static void *take_over(void *unused)
{
	execl("/tmp/successor", "successor", "done", NULL);
	err(1, "cannot run the successor");
}

int main(int argc, char **argv)
{
	bool stall = argc > 1 && !strcmp(argv[1], "stall");
	pthread_t thread;

	if (argc > 1 && !stall)
		return usleep(10000);
	for (int i = 0; i < 3; i++) {
		if (stall)
			kill(getppid(), SIGSTOP);
		switch_often();
		if (stall)
			kill(getppid(), SIGCONT);
		usleep(200000);
		mark("round");
	}
	open_late();
	signal(SIGUSR1, let_pass);
	raise(SIGUSR1);
	if (pthread_create(&thread, NULL, be_renamed, NULL) || pthread_join(thread, NULL) ||
	    pthread_create(&thread, NULL, take_over, NULL))
		errx(1, "cannot run a thread");
	return pause();
}
