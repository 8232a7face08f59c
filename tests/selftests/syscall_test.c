// SPDX-License-Identifier: GPL-2.0
/* System calls: their descriptions and numbers, and how an exit is tied to its entry. */
#include <dirent.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <sys/prctl.h>

#include "kselftest_harness.h"
#include "calls.h"
#include "numbered.h"

/* As much of a number as a register holds. */
#define LOW(number) ((unsigned long)(number))

#if __SIZEOF_LONG__ == 8
#define WORD "8"
#else
#define WORD "4"
#endif

/* The fields of an event as "name:s4 name:u8", with t for text. */
static char *shape(unsigned int probe, const char *call, unsigned int part)
{
	struct layout *layout = raw_describe(probe, call, part);
	char *text = "";

	CHECK(layout);
	for (struct spoor_field *f = layout->fields; f < layout->fields + layout->nr_fields; f++) {
		char kind = f->flags & SPOOR_FIELD_SIGNED ? 's' : 'u';

		text = format("%s%s%s:%c%u", text, *text ? " " : "", f->name,
			      f->flags & SPOOR_FIELD_TEXT ? 't' : kind, f->size);
	}
	return text;
}

TEST(arguments_have_their_names_widths_and_signs)
{
	EXPECT_STREQ("fd_in:s4 off_in:u" WORD " fd_out:s4 off_out:u" WORD " len:u" WORD " flags:u4",
		     shape(SPOOR_PROBE_SYSCALL, "splice", 0));
	EXPECT_STREQ("fd:u4 offset:s" WORD " whence:u4", shape(SPOOR_PROBE_SYSCALL, "lseek", 0));
	EXPECT_STREQ("ret:s8", shape(SPOOR_PROBE_SYSCALL, "lseek", 1));
	EXPECT_STREQ("dfd:s4 filename:t1 flags:s4 mode:u2 filename_status:u1",
		     shape(SPOOR_PROBE_SYSCALL, "openat", 0));
	EXPECT_STREQ("ret:s8 filename_status:u1 filename:t1",
		     shape(SPOOR_PROBE_SYSCALL, "openat", 1));
	EXPECT_STREQ("fd:u4 buf:u" WORD " count:u" WORD " pos:s8",
		     shape(SPOOR_PROBE_SYSCALL, "pread64", 0));
	EXPECT_STREQ("", shape(SPOOR_PROBE_SYSCALL, "getpid", 0));
	EXPECT_STREQ("umode_t", raw_describe(SPOOR_PROBE_SYSCALL, "openat", 0)->fields[3].type);

	EXPECT_NE(NULL, raw_describe(SPOOR_PROBE_SYSCALL, "fstat", 0));
	EXPECT_EQ(NULL, raw_describe(SPOOR_PROBE_SYSCALL, "newfstat", 0));
	EXPECT_EQ(ENOENT, errno);
}

TEST(calls_of_32_bit_programs_have_theirs)
{
	unsigned int compat = SPOOR_PROBE_COMPAT_SYSCALL;

	SKIP_WITHOUT(COMPAT_SYSCALLS);
	EXPECT_STREQ("fd:u4 offset:s4 whence:u4", shape(compat, "lseek", 0));
	EXPECT_STREQ("fd:u4 buf:u4 count:u4 pos:s8", shape(compat, "pread64", 0));
	EXPECT_STREQ("filename:t1 statbuf:u4 filename_status:u1", shape(compat, "stat64", 0));
	EXPECT_STREQ("path:t1 length:s8 path_status:u1", shape(compat, "truncate64", 0));
	EXPECT_STREQ("compat_syscall_exit_openat", raw_describe(compat, "openat", 1)->name);
}

static bool is_path(const char *name)
{
	return strstr(name, "path") || strstr(name, "filename") || !strcmp(name, "oldname") ||
	       !strcmp(name, "newname") || !strcmp(name, "dir_name") || !strcmp(name, "new_root");
}

/* The kernel's own name for a call is that of its function, which the module takes too. */
static struct layout *describe_function(const char *function)
{
	return raw_describe(SPOOR_PROBE_SYSCALL, format("sys_%s", function), 0);
}

/* Every call that tracefs knows is on offer, with the same arguments. */
TEST(every_call_of_the_kernel_is_there)
{
	struct spoor_get_syscall call = { .size = sizeof(call), .probe = SPOOR_PROBE_SYSCALL };
	int offered = 0, compared = 0, known = 0;
	struct dirent *entry;
	DIR *dir = opendir(TRACEFS "/events/syscalls");

	for (; !ioctl(raw_device(), SPOOR_GET_SYSCALL, &call); call.number++, offered++)
		if (call.number == SYS_lseek)
			EXPECT_STREQ("lseek", call.source);
	EXPECT_EQ(ENOENT, errno);

	ASSERT_NE(NULL, dir);
	while ((entry = readdir(dir))) {
		char *path = format(TRACEFS "/events/syscalls/%s/format", entry->d_name);
		const char *function = entry->d_name + strlen("sys_enter_");
		struct spoor_field *field;
		struct layout *layout;
		char *text, *line;

		if (strncmp(entry->d_name, "sys_enter_", strlen("sys_enter_")))
			continue;
		known++;
		layout = describe_function(function);
		/* These take the halves of an argument, which spoor joins. */
		if (!layout || !strncmp(function, "ia32_", strlen("ia32_")))
			continue;
		field = layout->fields;
		text = strstr(read_file(path, NULL), "__syscall_nr");
		next_line(&text);
		while ((line = next_line(&text)) && strstr(line, "field:") &&
		       !strstr(line, "__data_loc")) {
			ASSERT_LT(field, layout->fields + layout->nr_fields) TH_LOG("%s", path);
			EXPECT_TRUE(strstr(line, format(" %s;", field->name))) TH_LOG("%s", path);
			if (is_path(field->name))
				EXPECT_TRUE(field->flags & SPOOR_FIELD_TEXT) TH_LOG("%s", path);
			if (strstr(line, "int ") && !strchr(line, '*'))
				EXPECT_EQ(4, field->size) TH_LOG("%s", path);
			field++;
		}
		compared++;
	}
	EXPECT_GE(offered, known);
	EXPECT_GT(compared, known * 9 / 10);
}

TEST(values_arrive_whole_and_other_calls_do_not)
{
	struct tracing tracing = trace_calls("splice fchmod getppid");
	struct cursor at;

	syscall(SYS_splice, -7, LOW(0x1122334455667788), -9, 0, ~0UL, LOW(0xdeadbeef00000003));
	numbered_call(0, 1);
	syscall(SYS_fchmod, -1, 0x10000 | 0644);
	syscall(SYS_getppid);
	at = tracing_finish(tracing);

	NEXT("syscall_entry_splice");
	INT_IS("fd_in", -7);
	INT_IS("off_in", LOW(0x1122334455667788));
	INT_IS("fd_out", -9);
	INT_IS("off_out", 0);
	INT_IS("len", ~0UL);
	INT_IS("flags", 3);
	NEXT("syscall_exit_splice");
	INT_IS("ret", -EBADF);
	NEXT("syscall_entry_fchmod");
	INT_IS("fd", 0xffffffff);
	INT_IS("mode", 0644);
	NEXT("syscall_exit_fchmod");
	NEXT("syscall_entry_getppid");
	NEXT("syscall_exit_getppid");
	INT_IS("ret", getppid());
	NO_MORE();
}

/* With no scope, and a plain context, a call's only source has a way of its own. */
TEST(values_arrive_whole_by_the_shortest_way)
{
	struct tracing tracing = { .session = session_create(0) };
	struct cursor at;

	pin_to_cpu(0);
	tracing.channel = channel_create(tracing.session, 0, 64 << 10, 2);
	tracing_add(tracing, SPOOR_PROBE_SYSCALL, "tee pivot_root");
	session_start(tracing.session);
	syscall(SYS_tee, -7, LOW(0x77fffffff7), LOW(0x1122334455667788), LOW(0xdeadbeef00000003));
	syscall(SYS_pivot_root, strdup("/no/such"), NULL);
	at = tracing_finish(tracing);

	NEXT("syscall_entry_tee");
	INT_IS("fdin", -7);
	INT_IS("fdout", -9);
	INT_IS("len", LOW(0x1122334455667788));
	INT_IS("flags", 3);
	NEXT("syscall_exit_tee");
	INT_IS("ret", -EBADF);
	NEXT("syscall_entry_pivot_root");
	TEXT_IS("new_root", OK, "/no/such");
	TEXT_IS("put_old", NULL, "(null)");
	NEXT("syscall_exit_pivot_root");
	INT_IS("ret", -ENOENT);
	TEXT_IS("new_root", NONE, "");
	TEXT_IS("put_old", NONE, "");
	NO_MORE();
}

TEST(unknown_numbers_are_recorded_raw)
{
#ifdef __s390x__
	/* The kernel makes 0 of any number beyond its table, so these lie in its gaps. */
	static const int numbers[] = { 17, 390 };
#elif defined(__powerpc__)
	/* The kernel tells only the exit of a number beyond its table. */
	static const int numbers[] = { 415, 416 };
#else
	static const int numbers[] = { -1, 100000, 415 };
#endif
	struct tracing tracing = trace_calls("unknown");
	struct cursor at;
	int error = 0;

	for (int i = 0; i < ARRAY_SIZE(numbers); i++)
		error = ERRNO(syscall(numbers[i], 1, 2, 3, 4, 5, -6L));
	numbered_call(0, 1);
	at = tracing_finish(tracing);

	for (int i = 0; i < ARRAY_SIZE(numbers); i++) {
		NEXT("syscall_entry_unknown");
		INT_IS("nr", numbers[i]);
		EXPECT_EQ(1, field_element(&at, "args", 0));
		EXPECT_EQ(-6UL, field_element(&at, "args", 5));
		NEXT("syscall_exit_unknown");
		INT_IS("nr", numbers[i]);
		INT_IS("ret", -error);
	}
	NO_MORE();
}

static void handle(int signal)
{
}

/* The kernel ends it as call -1. */
TEST(a_return_from_a_handler_keeps_its_name)
{
	struct sigaction action = { .sa_handler = handle, .sa_flags = SA_SIGINFO };
	struct tracing tracing;
	struct cursor at;

	MUST(sigaction(SIGUSR1, &action, NULL));
	tracing = trace_calls("unknown");
	raise(SIGUSR1);
	at = tracing_finish(tracing);
	NO_MORE();

	tracing = trace_calls("unknown rt_sigreturn");
	raise(SIGUSR1);
	at = tracing_finish(tracing);
	NEXT("syscall_entry_rt_sigreturn");
	NEXT("syscall_exit_rt_sigreturn");
	NO_MORE();
}

static void refuse_by_seccomp(int number)
{
	struct sock_filter steps[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, number, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EDOM),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};
	struct sock_fprog program = { ARRAY_SIZE(steps), steps };

	MUST(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program));
}

TEST(a_call_refused_by_seccomp_has_only_an_exit)
{
	struct tracing plain = trace_calls("faccessat"), filtered = tracing_prepare();
	struct cursor at;

	tracing_add_filtered(filtered, SPOOR_PROBE_SYSCALL, "faccessat", 0, "mode", SPOOR_OP_EQ,
			     F_OK, NULL);
	session_start(filtered.session);
	syscall(SYS_faccessat, AT_FDCWD, "/", F_OK);
	refuse_by_seccomp(SYS_faccessat);
	syscall(SYS_faccessat, AT_FDCWD, "/", F_OK);

	at = tracing_finish(plain);
	NEXT("syscall_entry_faccessat");
	NEXT("syscall_exit_faccessat");
	NEXT("syscall_exit_faccessat");
	INT_IS("ret", -EDOM);
	TEXT_IS("filename", NONE, "");
	NO_MORE();

	at = tracing_finish(filtered);
	NEXT("syscall_entry_faccessat");
	NEXT("syscall_exit_faccessat");
	INT_IS("ret", 0);
	NO_MORE();
}

TEST(a_child_has_no_entry_of_its_own)
{
	struct tracing tracing = trace_calls("clone");
	int exits = 0;
	struct cursor at;
	pid_t child = MUST(fork());

	if (!child)
		_exit(0);
	wait_status(child);
	at = tracing_finish(tracing);

	NEXT("syscall_entry_clone");
	for (; next_record(&at); exits++)
		INT_IS("ret", field_int(&at, "tid") == child ? 0 : child);
#if defined(__x86_64__) || defined(__i386__) || defined(__powerpc__)
	EXPECT_EQ(2, exits);
#else
	/* These kernels do not tell that the child returns from clone(). */
	EXPECT_EQ(1, exits);
#endif
}

TEST(the_caller_can_be_left_out)
{
	struct spoor_add_event event = { .flags = SPOOR_EVENT_IGNORE_CALLER,
					 .probe = SPOOR_PROBE_SYSCALL };
	struct tracing tracing = tracing_prepare();
	struct cursor at;
	pid_t child;

	strcpy(event.source, "lseek");
	MUST(channel_try_add(tracing.channel, &event));
	strcpy(event.source, "pipe2");
	event.id = 0;
	MUST(channel_try_add(tracing.channel, &event));
	session_start(tracing.session);
	child = MUST(fork());
	numbered_call(0, 1);
	syscall(SYS_pipe2, NULL, 0);
	if (!child)
		_exit(0);
	wait_status(child);

	at = tracing_finish(tracing);
	while (next_record(&at))
		INT_IS("tid", child);
	EXPECT_EQ(4, at.records);
}

TEST(a_filter_on_the_result_spares_entries)
{
	struct tracing tracing = tracing_prepare();
	struct cursor at;

	tracing_add_filtered(tracing, SPOOR_PROBE_SYSCALL, "faccessat", 1, "ret", SPOOR_OP_EQ,
			     -ENOENT, NULL);
	session_start(tracing.session);
	syscall(SYS_faccessat, AT_FDCWD, "/", F_OK);
	syscall(SYS_faccessat, AT_FDCWD, "/no/such", F_OK);
	at = tracing_finish(tracing);

	NEXT("syscall_entry_faccessat");
	NEXT("syscall_entry_faccessat");
	NEXT("syscall_exit_faccessat");
	INT_IS("ret", -ENOENT);
	NO_MORE();
}

#define THREADS 8
#define ROUNDS	1000

struct worker {
	pthread_t thread;
	int index;
	pid_t tid;
};

/* A seek in a file of its own returns its offset, so an exit tells which entry it belongs to. */
static void *seek_and_wander(void *data)
{
	struct worker *worker = data;
	int fd = MUST(memfd_create("seek", 0));
	char path[32];

	worker->tid = gettid();
	for (long i = 0; i < ROUNDS; i++) {
		snprintf(path, sizeof(path), "/%d/%ld", worker->index, i);
		syscall(SYS_lseek, fd, worker->index * ROUNDS + i, SEEK_SET);
		syscall(SYS_faccessat, worker->index * ROUNDS + i, path, F_OK);
		if (i % 50 == 0)
			pin_to_cpu((worker->index + i / 50) % sysconf(_SC_NPROCESSORS_ONLN));
		if (i % 7 == worker->index)
			usleep(1);
	}
	return NULL;
}

static void run_workers(struct worker *workers)
{
	for (int i = 0; i < THREADS; i++) {
		workers[i].index = i;
		CHECK(!pthread_create(&workers[i].thread, NULL, seek_and_wander, &workers[i]));
	}
	for (int i = 0; i < THREADS; i++)
		pthread_join(workers[i].thread, NULL);
}

TEST(wandering_threads_keep_their_own_arguments)
{
	static char seen[THREADS * ROUNDS];
	struct tracing tracing = tracing_prepare();
	struct worker workers[THREADS];
	struct cursor at;

	tracing.channel = channel_create(tracing.session, 0, 1 << 20, 2);
	channel_context(tracing.channel, "tid");
	tracing_add(tracing, SPOOR_PROBE_SYSCALL, "lseek faccessat");
	session_start(tracing.session);
	run_workers(workers);

	for (at = tracing_finish(tracing); next_record(&at);) {
		long number;

		if (record_is(&at, "syscall_exit_faccessat"))
			continue;
		if (record_is(&at, "syscall_entry_faccessat")) {
			number = field_int(&at, "dfd");
			ASSERT_STREQ(format("/%ld/%ld", number / ROUNDS, number % ROUNDS),
				     field_text(&at, "filename"));
		} else {
			number = field_int(&at,
					   record_is(&at, "syscall_exit_lseek") ? "ret" : "offset");
		}
		ASSERT_LT((unsigned long)number, THREADS * ROUNDS);
		ASSERT_EQ(workers[number / ROUNDS].tid, field_int(&at, "tid"));
		seen[number]++;
	}
	for (int i = 0; i < THREADS * ROUNDS; i++)
		ASSERT_EQ(3, seen[i]);
}

/* Two sessions, one of which has the call twice; each source has a bit of the offset for a filter. */
TEST(filters_keep_entry_and_exit_together)
{
	static char seen[3][THREADS * ROUNDS];
	struct tracing tracings[] = { tracing_prepare(), tracing_prepare() };
	struct worker workers[THREADS];

	for (int bit = 0; bit < 3; bit++)
		tracing_add_filtered(tracings[bit / 2], SPOOR_PROBE_SYSCALL, "lseek", 0, "offset",
				     SPOOR_OP_AND, 1 << bit, NULL);
	session_start(tracings[0].session);
	session_start(tracings[1].session);
	run_workers(workers);

	for (int i = 0; i < 2; i++) {
		for (struct cursor at = tracing_finish(tracings[i]); next_record(&at);) {
			unsigned long number = field_int(&at, at.id % 2 ? "ret" : "offset");

			ASSERT_LT(number, THREADS * ROUNDS);
			seen[2 * i + at.id / 2][number] += at.id % 2 ? 10 : 1;
		}
	}
	for (int bit = 0; bit < 3; bit++) {
		for (int i = 0; i < THREADS * ROUNDS; i++)
			ASSERT_EQ(i & 1 << bit ? 11 : 0, seen[bit][i]);
	}
}

#define SLEEPERS 64

static int gate[2];
static pid_t sleepers[SLEEPERS];
static pthread_barrier_t ready;

/* Every other thread asks for one byte, and so passes the filter. */
static void *sleep_in_read(void *argument)
{
	long index = (long)argument;
	char bytes[2];

	sleepers[index] = gettid();
	pthread_barrier_wait(&ready);
	syscall(SYS_read, gate[0], bytes, 1 + index % 2);
	return NULL;
}

TEST(sleeping_threads_keep_their_verdicts)
{
	struct tracing tracing = tracing_prepare();
	pthread_t threads[SLEEPERS];
	pid_t tids[SLEEPERS];
	int entries = 0, exits = 0;

	MUST(pipe(gate));
	pthread_barrier_init(&ready, NULL, SLEEPERS + 1);
	tracing_add_filtered(tracing, SPOOR_PROBE_SYSCALL, "read", 0, "count", SPOOR_OP_EQ, 1,
			     NULL);
	session_start(tracing.session);
	for (long i = 0; i < SLEEPERS; i++)
		ASSERT_EQ(0, pthread_create(&threads[i], NULL, sleep_in_read, (void *)i));
	pthread_barrier_wait(&ready);
	for (int i = 0; i < SLEEPERS; i++)
		wait_until_asleep(sleepers[i]);
	close(gate[1]);
	for (int i = 0; i < SLEEPERS; i++)
		pthread_join(threads[i], NULL);

	for (struct cursor at = tracing_finish(tracing); next_record(&at);) {
		int i = 0;

		if (record_is(&at, "syscall_entry_read")) {
			tids[entries++] = field_int(&at, "tid");
			continue;
		}
		while (i < entries && tids[i] != field_int(&at, "tid"))
			i++;
		ASSERT_LT(i, entries);
		tids[i] = 0;
		exits++;
	}
	EXPECT_EQ(SLEEPERS / 2, entries);
	EXPECT_EQ(SLEEPERS / 2, exits);
}

TEST_HARNESS_MAIN
