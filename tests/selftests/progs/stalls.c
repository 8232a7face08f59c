// SPDX-License-Identifier: GPL-2.0
/* stalls SCENE [PATH]: works smoothly for some rounds, and then stalls once for a known reason. */
#include <arpa/inet.h>
#include <err.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define ROUNDS	 20
#define STALL_MS 800

static const char *path;

static void must(bool done, const char *what)
{
	if (!done)
		err(1, "%s", what);
}

static long now_ms(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * 1000 + time.tv_nsec / 1000000;
}

static __attribute__((noinline, noclone)) void compute(long ms)
{
	for (long end = now_ms() + ms; now_ms() < end;)
		for (int i = 0; i < 1000000; i++)
			asm volatile("");
}

static void pin(int cpu)
{
	cpu_set_t set = {};

	CPU_SET(cpu, &set);
	must(!sched_setaffinity(0, sizeof(set), &set), "sched_setaffinity");
}

/* Returns 0 in a child of that name, which does not outlive its parent. */
static pid_t start(const char *name)
{
	pid_t pid = fork();

	must(pid >= 0, "fork");
	if (!pid) {
		prctl(PR_SET_NAME, name);
		prctl(PR_SET_PDEATHSIG, SIGKILL);
	}
	return pid;
}

static void shell(const char *command)
{
	must(!setenv("place", path, 1) && !system(command), command);
}

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static sem_t taken, done;

static void *hold_mutex(void *log)
{
	prctl(PR_SET_NAME, "holder");
	for (int round = 0; round <= ROUNDS; round++) {
		pthread_mutex_lock(&mutex);
		sem_post(&taken);
		if (round < ROUNDS)
			usleep(3000);
		else
			must(write(*(int *)log, "entry\n", 6) == 6 && !fsync(*(int *)log), path);
		pthread_mutex_unlock(&mutex);
		sem_wait(&done);
	}
	return NULL;
}

/* PATH is a new file on a slow disk. */
static void mutex_scene(void)
{
	int log = open(path, O_WRONLY | O_CREAT, 0600);
	pthread_t holder;

	printf("futex %p\n", &mutex);
	must(log >= 0 && !pthread_create(&holder, NULL, hold_mutex, &log), path);
	for (int round = 0; round <= ROUNDS; round++) {
		sem_wait(&taken);
		pthread_mutex_lock(&mutex);
		pthread_mutex_unlock(&mutex);
		sem_post(&done);
	}
	pthread_join(holder, NULL);
}

/* Answers each request, which is one byte, after @handle has seen whether it is the last. */
static void serve(int in, int out, void (*handle)(bool last))
{
	char last;

	while (read(in, &last, 1) == 1) {
		handle(last);
		must(write(out, &last, 1) == 1, "write");
	}
	_exit(0);
}

static void ask(int in, int out, char last)
{
	must(write(out, &last, 1) == 1 && read(in, &last, 1) == 1, "the server");
}

static void ask_often(int in, int out, void (*before_last)(void))
{
	for (int round = 0; round < ROUNDS; round++)
		ask(in, out, false);
	if (before_last)
		before_last();
	ask(in, out, true);
}

static void over_loopback(void (*handle)(bool last), void (*before_last)(void))
{
	struct sockaddr_in address = { AF_INET, 0, { htonl(INADDR_LOOPBACK) } };
	int listener = syscall(SYS_socket, AF_INET, SOCK_STREAM, 0), fd;
	socklen_t size = sizeof(address);

	must(!syscall(SYS_bind, listener, (struct sockaddr *)&address, size) &&
		     !syscall(SYS_listen, listener, 1) &&
		     !getsockname(listener, (struct sockaddr *)&address, &size),
	     "listen");
	if (!start("server")) {
		fd = syscall(SYS_accept4, listener, NULL, NULL, 0);
		serve(fd, fd, handle);
	}
	fd = syscall(SYS_socket, AF_INET, SOCK_STREAM, 0);
	must(!syscall(SYS_connect, fd, (struct sockaddr *)&address, size), "connect");
	ask_often(fd, fd, before_last);
}

static void sleep_if_last(bool last)
{
	if (last)
		usleep(STALL_MS * 1000);
}

static void compute_if_last(bool last)
{
	if (last)
		compute(STALL_MS);
}

static void write_log(bool last)
{
	static int log;

	log = log ?: open(path, O_WRONLY | O_CREAT, 0600);
	must(write(log, "entry\n", 6) == 6, path);
}

static void freeze(void)
{
	shell("fsfreeze -f \"${place%/*}\" && { sleep 0.8 && fsfreeze -u \"${place%/*}\" & }");
}

static void peer_scene(void)
{
	over_loopback(sleep_if_last, NULL);
}

static void busy_scene(void)
{
	over_loopback(compute_if_last, NULL);
}

/* PATH is a new file in the top directory of a file system. */
static void frozen_scene(void)
{
	over_loopback(write_log, freeze);
}

static int onward[2]; /* from the next process, and to it */

static void start_behind_pipes(const char *name, void (*handle)(bool last))
{
	int requests[2], answers[2];

	must(!pipe(requests) && !pipe(answers), "pipe");
	if (!start(name))
		serve(requests[0], answers[1], handle);
	onward[0] = answers[0];
	onward[1] = requests[1];
}

static void pass_on(bool last)
{
	ask(onward[0], onward[1], last);
}

/* The timer that ends the stall lands on a bystander, which has the only CPU in use. */
static void chain_scene(void)
{
	pin(0);
	if (!start("bystander"))
		for (nice(19);;)
			compute(STALL_MS);
	start_behind_pipes("third", sleep_if_last);
	start_behind_pipes("second", pass_on);
	ask_often(onward[0], onward[1], NULL);
}

static void realtime_scene(void)
{
	pid_t hog;

	pin(0);
	hog = start("hog");
	if (!hog) {
		usleep(100000);
		must(!sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ 50 }), "SCHED_FIFO");
		compute(STALL_MS / 2);
		_exit(0);
	}
	while (!waitpid(hog, NULL, WNOHANG))
		compute(1);
}

/* PATH is a cgroup with a CPU limit. */
static void limit_scene(void)
{
	shell("echo $PPID >\"$place/cgroup.procs\"");
	compute(STALL_MS);
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*play)(void);
	} scenes[] = {
		{ "mutex", mutex_scene },	{ "frozen", frozen_scene },
		{ "peer", peer_scene },		{ "busy", busy_scene },
		{ "chain", chain_scene },	{ "limit", limit_scene },
		{ "realtime", realtime_scene },
	};

	prctl(PR_SET_NAME, "victim");
	for (size_t i = 0; argc > 1 && i < sizeof(scenes) / sizeof(*scenes); i++) {
		if (strcmp(argv[1], scenes[i].name))
			continue;
		path = argv[2];
		scenes[i].play();
		return 0;
	}
	errx(2, "usage: stalls SCENE [PATH]");
}
