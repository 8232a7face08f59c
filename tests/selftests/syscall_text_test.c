// SPDX-License-Identifier: GPL-2.0
/* Paths and the arguments of an exec: the true text, or a status that says why not. */
#include <limits.h>
#include <pthread.h>

#include "kselftest_harness.h"
#include "calls.h"

#define ARGV_MAX 16384

static void touch_path(const void *path)
{
	syscall(SYS_faccessat, AT_FDCWD, path, F_OK);
}

/* The end of writable memory; the next page cannot be read. */
static char *end_of_mapping(void)
{
	size_t page = getpagesize();
	char *pages = mmap(NULL, 3 * page, PROT_READ | PROT_WRITE,
			   MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);

	CHECK(pages != MAP_FAILED);
	MUST(mprotect(pages + 2 * page, page, PROT_NONE));
	return pages + 2 * page;
}

static char *repeated(char c, size_t count)
{
	return memset(zalloc(count + 1), c, count);
}

#define PATH_WAS(entry_status, entry_text, exit_status, exit_text)     \
	do {                                                           \
		NEXT("syscall_entry_faccessat");                       \
		INT_IS("filename_status", SPOOR_READ_##entry_status);  \
		EXPECT_STREQ(entry_text, field_text(&at, "filename")); \
		NEXT("syscall_exit_faccessat");                        \
		INT_IS("filename_status", SPOOR_READ_##exit_status);   \
		EXPECT_STREQ(exit_text, field_text(&at, "filename"));  \
	} while (0)

TEST(null_empty_unreadable_and_cut_are_told_apart)
{
	char *end = end_of_mapping(), *longest = repeated('a', PATH_MAX - 1);
	char *too_long = repeated('b', PATH_MAX + 100);
	struct tracing tracing = trace_calls("faccessat");
	struct cursor at;

	touch_path(strdup("/an/earlier/path"));
	touch_path(NULL);
	touch_path(strdup(""));
	touch_path(end);
	touch_path((void *)-4096L);
	touch_path(memcpy(end - 11, "/no/nul/eve", 11));
	touch_path(longest);
	touch_path(too_long);
	at = tracing_finish(tracing);

	PATH_WAS(OK, "/an/earlier/path", NONE, "");
	PATH_WAS(NULL, "(null)", NONE, "");
	PATH_WAS(EMPTY, "(empty)", NONE, "");
	PATH_WAS(UNREADABLE, "(unreadable)", UNREADABLE, "(unreadable)");
	PATH_WAS(UNREADABLE, "(unreadable)", UNREADABLE, "(unreadable)");
	PATH_WAS(CUT, "/no/nul/eve", CUT, "/no/nul/eve");
	PATH_WAS(OK, longest, NONE, "");
	PATH_WAS(CUT, repeated('b', PATH_MAX), NONE, "");
	NO_MORE();
}

TEST(a_path_may_lie_anywhere_in_a_page)
{
	static const char letters[] = "abcdefghijklmnopqrstuvwx";
	char *end = end_of_mapping(), *border = end - getpagesize();
	struct tracing tracing = trace_calls("faccessat");
	struct cursor at;
	size_t size;

	for (int length = 1; length < sizeof(letters); length++) {
		const char *path = letters + sizeof(letters) - 1 - length;

		touch_path(strcpy(end - length - 1, path));
		for (int before = 0; before <= length + 1; before++)
			touch_path(strcpy(border - before, path));
	}
	at = tracing_finish(tracing);

	for (int length = 1; length < sizeof(letters); length++) {
		for (int i = 0; i < length + 3; i++) {
			NEXT("syscall_entry_faccessat");
			TEXT_IS("filename", OK, letters + sizeof(letters) - 1 - length);
			field_bytes(&at, "filename", &size);
			ASSERT_EQ(length, size);
			NEXT("syscall_exit_faccessat");
		}
	}
}

TEST(an_untouched_path_is_in_the_exit)
{
	char *path = untouched("/untouched"), *second = untouched("/second");
	char *rest = untouched("/rest"), *end = end_of_mapping();
	struct tracing tracing;
	struct cursor at;

	/* A path that runs from a present page into one that is not. */
	ASSERT_EQ(end, mremap(rest, 1, 1, MREMAP_MAYMOVE | MREMAP_FIXED, end));
	memcpy(end - 6, "/begin", 6);

	tracing = trace_calls("faccessat symlinkat");
	touch_path(path);
	touch_path(path);
	touch_path(end - 6);
	syscall(SYS_symlinkat, strdup("/first"), -1, second);
	unlink(second);
	at = tracing_finish(tracing);

	PATH_WAS(UNREADABLE, "(unreadable)", OK, "/untouched");
	PATH_WAS(OK, "/untouched", NONE, "");
	PATH_WAS(CUT, "/begin", OK, "/begin/rest");
	NEXT("syscall_entry_symlinkat");
	TEXT_IS("oldname", OK, "/first");
	TEXT_IS("newname", UNREADABLE, "(unreadable)");
	NEXT("syscall_exit_symlinkat");
	TEXT_IS("oldname", NONE, "");
	TEXT_IS("newname", OK, "/second");
}

TEST(a_filter_waits_for_an_untouched_path)
{
	struct tracing by_path = tracing_prepare(), by_mode = tracing_prepare();
	char *wanted = untouched("/etc/wanted"), *other = untouched("/usr/other");
	struct cursor at;

	tracing_add_filtered(by_path, SPOOR_PROBE_SYSCALL, "faccessat", 0, "filename",
			     SPOOR_OP_TEXT_GLOB, 0, "/etc/*");
	tracing_add_filtered(by_mode, SPOOR_PROBE_SYSCALL, "faccessat", 0, "mode", SPOOR_OP_EQ,
			     F_OK, NULL);
	session_start(by_path.session);
	session_start(by_mode.session);
	touch_path(other);
	touch_path(wanted);

	at = tracing_finish(by_path);
	NEXT("syscall_entry_faccessat");
	INT_IS("dfd", AT_FDCWD);
	TEXT_IS("filename", OK, "/etc/wanted");
	NEXT("syscall_exit_faccessat");
	INT_IS("ret", -ENOENT);
	TEXT_IS("filename", OK, "/etc/wanted");
	NO_MORE();

	at = tracing_finish(by_mode);
	PATH_WAS(UNREADABLE, "(unreadable)", OK, "/usr/other");
	PATH_WAS(UNREADABLE, "(unreadable)", OK, "/etc/wanted");
	NO_MORE();
}

static char changing[256];
static bool done;

static void *keep_changing(void *unused)
{
	pin_to_cpu(sysconf(_SC_NPROCESSORS_ONLN) - 1);
	for (uint64_t seed = 1; !__atomic_load_n(&done, __ATOMIC_RELAXED);) {
		char *end = changing + 1 + random_next(&seed) % (sizeof(changing) - 2);

		__atomic_store_n(end, 0, __ATOMIC_RELAXED);
		for (int i = 0; i < 100; i++)
			random_next(&seed);
		__atomic_store_n(end, 'x', __ATOMIC_RELAXED);
	}
	return NULL;
}

TEST(a_changing_path_shows_no_other_bytes)
{
	char *poison = repeated('P', sizeof(changing));
	struct tracing tracing = trace_calls("faccessat");
	pthread_t thread;
	struct cursor at;

	memset(changing, 'x', sizeof(changing) - 1);
	ASSERT_EQ(0, pthread_create(&thread, NULL, keep_changing, NULL));
	for (int i = 0; i < 1000; i++) {
		touch_path(poison);
		touch_path(changing);
	}
	__atomic_store_n(&done, true, __ATOMIC_RELAXED);
	pthread_join(thread, NULL);
	at = tracing_finish(tracing);

	for (int i = 0; i < 1000; i++) {
		size_t size;

		PATH_WAS(OK, poison, NONE, "");
		NEXT("syscall_entry_faccessat");
		field_bytes(&at, "filename", &size);
		ASSERT_EQ(size, strspn(field_text(&at, "filename"), "x"));
		NEXT("syscall_exit_faccessat");
	}
}

/* These fail, and the strings are on the heap, where they are present. */
TEST(arguments_are_joined_and_escaped)
{
	void *odd[] = { strdup("a b"), strdup(""), strdup("it's"), strdup("c\\d"), NULL };
	void *broken[] = { strdup("first"), end_of_mapping(), strdup("third"), NULL },
	     *none[] = { NULL };
	void *huge[] = { repeated('a', ARGV_MAX - 4), repeated(' ', 10), NULL };
	char **many = zalloc((ARGV_MAX + 1) * sizeof(*many)), *missing = strdup("/no/such");
	struct tracing tracing;
	struct cursor at;

	expect_warning("launched ./no/such. with NULL argv");
	tracing = trace_calls("execve");
	for (int i = 0; i < ARGV_MAX; i++)
		many[i] = odd[1];
	syscall(SYS_execve, missing, odd, NULL);
	syscall(SYS_execve, missing, NULL, NULL);
	syscall(SYS_execve, missing, none, NULL);
	syscall(SYS_execve, missing, broken, NULL);
	syscall(SYS_execve, missing, huge, NULL);
	syscall(SYS_execve, missing, many, NULL);
	at = tracing_finish(tracing);

	NEXT("syscall_entry_execve");
	TEXT_IS("filename", OK, "/no/such");
	TEXT_IS("argv", OK, "a\\ b '' it\\'s c\\\\d");
	NEXT("syscall_exit_execve");
	TEXT_IS("argv", NONE, "");
	NEXT("syscall_entry_execve");
	TEXT_IS("argv", NULL, "(null)");
	NEXT("syscall_exit_execve");
	NEXT("syscall_entry_execve");
	TEXT_IS("argv", EMPTY, "(empty)");
	NEXT("syscall_exit_execve");
	NEXT("syscall_entry_execve");
	TEXT_IS("argv", CUT, "first");
	NEXT("syscall_exit_execve");
	NEXT("syscall_entry_execve");
	TEXT_IS("argv", CUT, format("%s \\ ", (char *)huge[0]));
	NEXT("syscall_exit_execve");
	NEXT("syscall_entry_execve");
	INT_IS("argv_status", SPOOR_READ_CUT);
	EXPECT_EQ((ARGV_MAX + 1) / 3, count_text(field_text(&at, "argv"), "''"));
}

static void *exec_untouched(void *program)
{
	void *argv[] = { strdup("name"), untouched("two words"), untouched(""), NULL };
	void *envp[] = { "A=b", NULL };

	syscall(SYS_execveat, AT_FDCWD, untouched(program), argv, envp, 0);
	_exit(127);
}

/* An exec from a thread that is not the leader changes its id, too. */
static pid_t exec_from_thread(char *program)
{
	pid_t child = MUST(fork());
	pthread_t thread;

	if (!child) {
		pthread_create(&thread, NULL, exec_untouched, program);
		pause();
	}
	CHECK(wait_status(child) != 127);
	return child;
}

TEST(an_exec_is_read_from_the_new_image)
{
	struct tracing tracing = trace_calls("execve execveat");
	pid_t child = exec_from_thread("/bin/true");
	struct cursor at = tracing_finish(tracing);

	NEXT("syscall_entry_execveat");
	TEXT_IS("filename", UNREADABLE, "(unreadable)");
	TEXT_IS("argv", CUT, "name");
	NEXT("syscall_exit_execveat");
	INT_IS("tid", child);
	INT_IS("ret", 0);
	TEXT_IS("filename", OK, "/bin/true");
	TEXT_IS("argv", OK, "name two\\ words ''");
	NO_MORE();
}

TEST(a_filter_waits_for_the_new_image)
{
	struct tracing tracing = tracing_prepare();
	struct cursor at;

	tracing_add(tracing, SPOOR_PROBE_SYSCALL, "execve");
	tracing_add_filtered(tracing, SPOOR_PROBE_SYSCALL, "execveat", 0, "filename",
			     SPOOR_OP_TEXT_GLOB, 0, "*/true");
	session_start(tracing.session);
	exec_from_thread("/bin/false");
	exec_from_thread("/bin/true");
	at = tracing_finish(tracing);

	NEXT("syscall_entry_execveat");
	INT_IS("fd", AT_FDCWD);
	TEXT_IS("filename", OK, "/bin/true");
	TEXT_IS("argv", OK, "name two\\ words ''");
	NEXT("syscall_exit_execveat");
	INT_IS("ret", 0);
	NO_MORE();
}

TEST_HARNESS_MAIN
