/* SPDX-License-Identifier: GPL-2.0 */
/* Small things that most tests need. A helper that cannot do its job fails the test. */
#ifndef SELFTESTS_UTIL_H
#define SELFTESTS_UTIL_H

#include <errno.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>
#include <sys/types.h>
#include <unistd.h>

#define PRINTF(n) __attribute__((format(printf, n, (n) + 1)))

/* As in the harness, which the helpers do not include. */
#ifndef ARRAY_SIZE
#define ARRAY_SIZE(array) (sizeof(array) / sizeof(*(array)))
#endif

#define TRACEFS	    "/sys/kernel/tracing"
#define CPU1_ONLINE "/sys/devices/system/cpu/cpu1/online"
#define MIB	    (1 << 20)

/* A sub-buffer has at least a page. This scales a load that fills small ones of 4 KiB pages. */
#define FOR_PAGES(amount) ((amount) * (getpagesize() / 4096))

/* How long to wait for what is bound to happen, however slow the machine. */
#define PATIENCE_MS 600000

PRINTF(1) __attribute__((noreturn)) void fail(const char *fmt, ...);
long must_succeed(long result, const char *what, const char *file, int line);

/* The value of a call that reports failure as a negative number. */
#define MUST(call)   must_succeed(call, #call, __FILE__, __LINE__)
#define CHECK(truth) ((truth) ? (void)0 : fail("%s:%d: not true: %s", __FILE__, __LINE__, #truth))
/* The errno of such a call, or 0. */
#define ERRNO(call) ((call) < 0 ? errno : 0)

/* Results are never freed: each test is a process of its own. */
void *zalloc(size_t size);
PRINTF(1) char *format(const char *fmt, ...);
char *read_all(int fd, size_t *size);
char *read_file(const char *path, size_t *size);
PRINTF(2) void write_file(const char *path, const char *fmt, ...);
char *next_line(char **text);
size_t count_text(const char *text, const char *part);
long long number_after(const char *text, const char *label);

/* Commands are for sh. A status is the exit code, or 128 and the signal's number. */
PRINTF(1) int run(const char *fmt, ...);
PRINTF(2) char *run_output(int *status, const char *fmt, ...);
PRINTF(1) pid_t run_background(const char *fmt, ...);
pid_t fork_as(pid_t pid);
int wait_status(pid_t pid);

const char *scratch_dir(void);
uint64_t now_ns(void);
void expect_warning(const char *pattern);
void step_wall_clock(int seconds);
long long total_mib(void);
long long available_mib(void);
void pin_to_cpu(int cpu);
uint64_t random_next(uint64_t *state);
void wait_until_asleep(pid_t pid);
bool has_lockdep(void);
bool woken_in_time(int fd, short event);

#endif
