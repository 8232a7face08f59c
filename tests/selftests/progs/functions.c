// SPDX-License-Identifier: GPL-2.0
/* functions SCENE: calls for uprobes to record. It fails if any of them has gone wrong. */
#include <pthread.h>
#include <setjmp.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#define _SDT_HAS_SEMAPHORES 1
#include <sys/sdt.h>

/* Each stays as it is written. */
#define __probed    __attribute__((__noinline__))
#define KEEP(value) ({ asm volatile("" : "+r"(value) : : "memory"); })

enum method {
	METHOD_GET = 1,
	METHOD_PUT = 7
};

struct peer {
	char name[8];
	short ports[3];
};

struct request {
	const char *path;
	struct peer *peer;
	unsigned int urgent : 1;
	int weight : 5;
	union {
		long long offset;
	};
};

struct pair {
	long first, second;
};

__attribute__((section(".probes"), used)) volatile unsigned short demo_tick_semaphore;
int demo_global = -77;

/* On arm64 the note would name it by a label that the file does not keep. */
#ifdef __x86_64__
#define GLOBAL demo_global
#else
#define GLOBAL (-77)
#endif

/* It has pages of its own, which nothing else touches. */
static const char far_texts[3][1 << 17] = { "first", "untouched", "last" };
static jmp_buf way_out;
static ucontext_t contexts[3];

__probed int typed(signed char small, unsigned short wide, enum method method, const char *text,
		   double ignored, bool flag, int64_t sixth, int seventh, long eighth, int ninth)
{
	int sum = small + wide + method + flag + sixth + seventh + eighth + ninth;

	KEEP(text);
	return ignored > 0 ? -sum : sum;
}

__probed long after_pair(struct pair pair, int last)
{
	return pair.first + pair.second + last;
}

__probed struct request *handle(struct request *request, int id)
{
	KEEP(id);
	KEEP(request);
	return request;
}

__probed int nested(int depth, int pause_us)
{
	int below = depth ? nested(depth - 1, pause_us) : 0;

	if (pause_us)
		usleep(pause_us);
	KEEP(below);
	return below + 1;
}

__probed int step(int number)
{
	KEEP(number);
	return number + 1;
}

__probed int ends_in_step(int number)
{
	return step(number * 10);
}

__probed int ends_in_sleep(int us)
{
	return usleep(us);
}

__probed int ends_in_pointer(int (*function)(int number), int number)
{
	KEEP(function);
	return function(number);
}

__probed int cases(int number)
{
	KEEP(number);
	switch (number) {
	case 0:
		return getpid() > 0;
	case 1:
		return getppid() > 0 ? 11 : 0;
	case 2:
		return step(number) + 19;
	case 3:
		return step(number) * 8 + 1;
	case 4:
		return step(step(number)) + 38;
	case 5:
		return 55;
	default:
		return -1;
	}
}

__probed int may_jump(int number)
{
	if (number % 2)
		longjmp(way_out, 1);
	return number;
}

__probed int yields(int own)
{
	swapcontext(&contexts[own], &contexts[0]);
	KEEP(own);
	return own * 100;
}

__probed int forks(void)
{
	int pid = fork();

	KEEP(pid);
	return pid > 0;
}

__probed int execs(char *program)
{
	execl(program, program, "steps", "1", NULL);
	return 1;
}

__probed int serve(const char *path, int us)
{
	usleep(us);
	KEEP(path);
	return 200;
}

static int arguments(int count)
{
	struct peer peer = { "eightchr", { 80, -443, 8080 } };
	struct request good = { "/a \"b\"\n", &peer, 1, -3, { 1LL << 40 } }, bare = { "" };
	struct request wild = { (char *)8, (struct peer *)(-1L << 20) };
	static char long_text[5000];

	memset(long_text, 'x', sizeof(long_text) - 1);
	typed(-2, 65535, METHOD_PUT, far_texts[1], 1.5, true, -6, -7, 8, 9);
	typed(0, 0, 3, long_text, 0, false, 0, 0, 0, 0);
	handle(&good, 1);
	handle(&bare, 2);
	handle(&wild, 3);
	handle(NULL, 4);
	return after_pair((struct pair){ count, 2 }, 3) != count + 5;
}

static int exits(int count)
{
	int sum = ends_in_step(4) + ends_in_sleep(50000) + ends_in_pointer(step, 6);

	for (int i = 0; i < 7; i++)
		sum += cases(i);
	return sum != 213;
}

static int recursion(int count)
{
	return nested(count, count < 10 ? 20000 : 0) != count + 1;
}

/* Without a count, it goes on until a result is wrong. */
static int steps(int count)
{
	int number = 0;

	while (!count && step(number) == number + 1)
		number = (number + 1) % 1000;
	if (!count)
		return 1;
	while (number < count)
		number = step(number);
	return number != count;
}

static void *run_steps(void *count)
{
	return (void *)(long)steps((long)count);
}

static int threads(int count)
{
	pthread_t all[4];
	void *failed = NULL;

	for (int i = 0; i < 4; i++)
		pthread_create(&all[i], NULL, run_steps, (void *)(long)count);
	for (int i = 0; i < 4 && !failed; i++)
		pthread_join(all[i], &failed);
	return !!failed;
}

static int jumps(int count)
{
	static int sum, next;

	setjmp(way_out);
	while (next < count)
		sum += may_jump(next++);
	return sum != (count / 2) * (count / 2 - 1);
}

static int yielded;

static void run_coroutine(int own)
{
	int result = yields(own);

	yielded += result;
}

/* They return in the order in which they were called, each on its own stack. */
static int coroutines(int count)
{
	static char stacks[3][64 << 10];

	for (int turn = 0; turn < 4; turn++) {
		int own = 1 + turn % 2;

		if (turn < 2) {
			getcontext(&contexts[own]);
			contexts[own].uc_stack = (stack_t){ stacks[own],
							    .ss_size = sizeof(*stacks) };
			contexts[own].uc_link = &contexts[0];
			makecontext(&contexts[own], (void (*)(void))run_coroutine, 1, own);
		}
		swapcontext(&contexts[0], &contexts[own]);
	}
	return yielded != 300;
}

static int children(int count)
{
	int status;

	if (!forks())
		return steps(1) ?: execs("/proc/self/exe");
	return wait(&status) < 0 || status;
}

static int requests(int count)
{
	for (int i = 0; i < count; i++)
		serve(i == count / 2 ? "/slow" : "/quick", i == count / 2 ? 900000 : 1000);
	return 0;
}

static int ticks(int count)
{
	if (demo_tick_semaphore)
		STAP_PROBE4(demo, tick, count, "one", GLOBAL, (signed char)-5);
	KEEP(count);
	if (demo_tick_semaphore)
		STAP_PROBE4(demo, tick, 1000, far_texts[1], -count, (signed char)count);
	return 0;
}

/* For each line of input, it says whether step() has a breakpoint and what the semaphore is. */
static int answers(int count)
{
	int (*volatile address)(int number) = step;
	char line[64];

	while (fgets(line, sizeof(line), stdin)) {
		printf("%x %d\n", *(volatile unsigned int *)address, demo_tick_semaphore);
		fflush(stdout);
		if (atoi(line) && step(atoi(line)) != atoi(line) + 1)
			return 1;
	}
	return 0;
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		int (*run)(int count);
	} scenes[] = {
		{ "arguments", arguments },   { "exits", exits },	{ "recursion", recursion },
		{ "steps", steps },	      { "threads", threads },	{ "jumps", jumps },
		{ "coroutines", coroutines }, { "children", children }, { "requests", requests },
		{ "ticks", ticks },	      { "answers", answers },
	};

	for (size_t i = 0; argc > 1 && i < sizeof(scenes) / sizeof(*scenes); i++)
		if (!strcmp(argv[1], scenes[i].name))
			return scenes[i].run(argc > 2 ? atoi(argv[2]) : 0);
	return 2;
}
