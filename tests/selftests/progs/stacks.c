// SPDX-License-Identifier: GPL-2.0
/* stacks MODE: spend CPU time beneath callers that are known. It is built twice; see the Makefile. */
#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define KEPT __attribute__((noipa))
/* After a call, so that it is not made a jump. */
#define STAY() ({ asm volatile("" ::: "memory"); })

static volatile unsigned long sink;
static double seconds = 0.4;

static inline __attribute__((always_inline)) void spin(unsigned long count)
{
	while (count--)
		sink = sink + count;
}

/* Returns false when the time is up. */
static int goes_on(clock_t *began)
{
	*began = *began ?: clock();
	return clock() - *began < seconds * CLOCKS_PER_SEC;
}

#define for_a_while() for (clock_t began = 0; goes_on(&began);)

static KEPT void ninety(void)
{
	spin(90000);
}

static KEPT void ten(void)
{
	spin(10000);
}

static KEPT int compare(const void *a, const void *b)
{
	ninety();
	ten();
	return *(const int *)a - *(const int *)b;
}

static KEPT void split(void)
{
	for_a_while()
		qsort((int[]){ 5, 3, 8, 1, 9, 2, 7, 4 }, 8, sizeof(int), compare);
	STAY();
}

static KEPT void busy(void)
{
	for_a_while()
		spin(500000);
}

static KEPT void handler(int number)
{
	busy();
	STAY();
}

static KEPT void signalled(void)
{
	signal(SIGUSR1, handler);
	raise(SIGUSR1);
	STAY();
}

static KEPT void vdso(void)
{
	struct timespec resolution;

	for_a_while()
		for (int i = 0; i < 20000; i++)
			clock_gettime(CLOCK_MONOTONIC_COARSE, &resolution);
}

static KEPT void late(void)
{
	double (*function)(double x) = dlsym(dlopen("libm.so.6", RTLD_NOW), "erf");

	for_a_while()
		for (int i = 0; i < 2000; i++)
			sink = function(i / 1000.0);
}

static KEPT void recurse(int depth)
{
	volatile char room[1000];

	room[0] = depth;
	if (depth)
		recurse(depth - 1);
	else
		busy();
	sink = room[0];
}

static KEPT void deep(void)
{
	recurse(40);
	STAY();
}

static KEPT void *in_thread(void *unused)
{
	busy();
	STAY();
	return NULL;
}

static KEPT void threaded(void)
{
	pthread_t thread;

	pthread_create(&thread, NULL, in_thread, NULL);
	pthread_join(thread, NULL);
}

static KEPT void in_cxx(void) asm("_ZN4shop4CartIiE5totalEv");
static KEPT void in_rust(void) asm("_ZN4shop4cart5total17h0123456789abcdefE");
static KEPT void in_new_rust(void) asm("_RNvNtCs1234_4shop4cart3add");

static void in_new_rust(void)
{
	busy();
	STAY();
}

static void in_rust(void)
{
	in_new_rust();
	STAY();
}

static void in_cxx(void)
{
	in_rust();
	STAY();
}

/* Keeps a frame pointer, and calls its argument. */
#ifdef __aarch64__
static const uint32_t thunk[] = { 0xa9bf7bfd, 0x910003fd, 0xd63f0000, 0xa8c17bfd, 0xd65f03c0 };
#else
static const uint8_t thunk[] = { 0x55, 0x48, 0x89, 0xe5, 0xff, 0xd7, 0x5d, 0xc3 };
#endif

static void *generate(void)
{
	char *code = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	memcpy(code, thunk, sizeof(thunk));
	mprotect(code, 4096, PROT_READ | PROT_EXEC);
	__builtin___clear_cache(code, code + sizeof(thunk));
	return code;
}

/* $JIT_MAP may ask for a "fifo" or a "link" in the map's place. */
static KEPT void jit(void)
{
	const char *kind = getenv("JIT_MAP") ?: "";
	void (*code)(void (*)(void)) = generate();
	char path[64];
	FILE *map;

	snprintf(path, sizeof(path), "/tmp/perf-%d.map", getpid());
	if ((!strcmp(kind, "fifo") && mkfifo(path, 0600)) ||
	    (!strcmp(kind, "link") && symlink("/tmp/linked.map", path)))
		exit(1);
	map = strcmp(kind, "fifo") ? fopen(path, "w") : NULL;
	if (map) {
		fprintf(map, "junk\n%lx %zx JS:<a;b>\033\n", (unsigned long)code, sizeof(thunk));
		fclose(map);
	}
	code(busy);
	STAY();
}

static KEPT void call(void)
{
	lseek(77, 0, SEEK_SET);
	STAY();
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} modes[] = {
		{ "split", split },    { "signal", signalled }, { "vdso", vdso },
		{ "late", late },      { "deep", deep },	{ "thread", threaded },
		{ "mangled", in_cxx }, { "jit", jit },		{ "call", call },
		{ "busy", busy },
	};

	seconds = strtod(getenv("BUSY_SECONDS") ?: "0.4", NULL);
	for (int i = 1; i < argc; i++)
		for (size_t mode = 0; mode < sizeof(modes) / sizeof(*modes); mode++)
			if (!strcmp(argv[i], modes[mode].name))
				modes[mode].run();
	return 0;
}
