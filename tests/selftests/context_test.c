// SPDX-License-Identifier: GPL-2.0
/* The values of context fields, against what the kernel says by other ways. */
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "kselftest_harness.h"
#include "tally.h"
#include "sample.h"

static const char *const namespaces[] = { "cgroup", "ipc",  "mnt",  "net",
					  "pid",    "time", "user", "uts" };

/* A channel with every context field. */
FIXTURE(context)
{
	int session;
	struct channel *channel;
	struct cursor cursor;
};

FIXTURE_SETUP(context)
{
	self->session = session_create(0);
	self->channel = channel_create(self->session, 0, 1 << 20, 4);
	self->cursor = cursor_on_channel(self->channel);
	channel_all_contexts(self->channel);
}

FIXTURE_TEARDOWN(context)
{
}

static struct cursor *stop_and_read(FIXTURE_DATA(context) * self)
{
	session_stop(self->session);
	channel_drain(self->channel);
	return &self->cursor;
}

/* On i386, the calls with the plain names take 16-bit ids. */
#ifdef SYS_setresuid32
#define SYS_32(call) (SYS_##call##32)
#else
#define SYS_32(call) SYS_##call
#endif

/* A 32-bit kernel's inode number is only half of it. */
static uint64_t cgroup_id_of(const char *path)
{
	struct file_handle *handle = zalloc(sizeof(*handle) + sizeof(uint64_t));
	uint64_t id;
	int mount;

	handle->handle_bytes = sizeof(id);
	MUST(name_to_handle_at(AT_FDCWD, path, handle, &mount, 0));
	memcpy(&id, handle->f_handle, sizeof(id));
	return id;
}

static ino_t inode_of(const char *path)
{
	struct stat status;

	MUST(stat(path, &status));
	return status.st_ino;
}

/* What a thread knows of itself. */
struct identity {
	pid_t tid, pid, ppid, vtid, vpid, vppid;
	ino_t cgroup, namespaces[ARRAY_SIZE(namespaces)];
};

static void *describe_self(void *argument)
{
	char *status = read_file("/proc/thread-self/status", NULL);
	char *cgroups = read_file("/proc/thread-self/cgroup", NULL), *path = strstr(cgroups, "0::");
	struct identity *identity = argument;

	/* /proc is still that of the first namespace. */
	identity->tid = number_after(status, "\nPid");
	identity->pid = number_after(status, "\nTgid");
	identity->ppid = number_after(status, "\nPPid");
	identity->vtid = gettid();
	identity->vpid = getpid();
	identity->vppid = getppid();
	identity->cgroup =
		cgroup_id_of(format("/sys/fs/cgroup%s", next_line(&path) + strlen("0::")));

	MUST(unshare(CLONE_NEWCGROUP | CLONE_NEWIPC | CLONE_NEWNS | CLONE_NEWNET | CLONE_NEWUTS));
	for (size_t i = 0; i < ARRAY_SIZE(namespaces); i++)
		identity->namespaces[i] =
			inode_of(format("/proc/thread-self/ns/%s", namespaces[i]));
	MUST(prctl(PR_SET_NAME, "fifteen letters"));
	MUST(setpriority(PRIO_PROCESS, 0, -7));
	pin_to_cpu(1);
	MUST(syscall(SYS_32(setresgid), 70001, 2, 3));
	MUST(syscall(SYS_32(setresuid), 4000000000U, 5, 6));
	numbered_call(0, 0);
	return NULL;
}

TEST_F(context, describes_a_thread_in_namespaces_of_its_own)
{
	struct identity *identity = mmap(NULL, sizeof(*identity), PROT_READ | PROT_WRITE,
					 MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	struct cursor *cursor;
	pthread_t thread;
	pid_t child;

	channel_add(self->channel, SPOOR_PROBE_SYSCALL, "lseek");
	session_follow(self->session, getpid());
	session_start(self->session);
	MUST(unshare(CLONE_NEWPID | CLONE_NEWTIME));
	child = MUST(fork());
	if (!child) {
		child = MUST(fork());
		if (child)
			_exit(wait_status(child));
		CHECK(!pthread_create(&thread, NULL, describe_self, identity));
		_exit(pthread_join(thread, NULL));
	}
	ASSERT_EQ(0, wait_status(child));

	cursor = stop_and_read(self);
	ASSERT_TRUE(next_record(cursor));
	EXPECT_EQ(identity->tid, field_int(cursor, "tid"));
	EXPECT_EQ(identity->pid, field_int(cursor, "pid"));
	EXPECT_EQ(identity->ppid, field_int(cursor, "ppid"));
	EXPECT_EQ(identity->vtid, field_int(cursor, "vtid"));
	EXPECT_EQ(identity->vpid, field_int(cursor, "vpid"));
	EXPECT_EQ(identity->vppid, field_int(cursor, "vppid"));
	EXPECT_EQ(identity->cgroup, field_int(cursor, "cgroup_id"));
	for (size_t i = 0; i < ARRAY_SIZE(namespaces); i++) {
		EXPECT_EQ(identity->namespaces[i],
			  field_int(cursor, format("%s_ns", namespaces[i])))
		TH_LOG("for %s", namespaces[i]);
	}
	EXPECT_STREQ("fifteen letters", field_text(cursor, "procname"));
	EXPECT_EQ(-7, field_int(cursor, "nice"));
	EXPECT_EQ(120 - 7, field_int(cursor, "prio"));
	EXPECT_EQ(4000000000, field_int(cursor, "uid"));
	EXPECT_EQ(70001, field_int(cursor, "gid"));
	EXPECT_EQ(1, field_int(cursor, "cpu"));
	EXPECT_EQ(0, field_int(cursor, "irq_context"));
	EXPECT_EQ(0, field_int(cursor, "irqs_off"));
}

/* A kernel that cannot be preempted keeps no count. */
static int expected_preempt_count(int count)
{
	return strstr(read_file("/proc/version", NULL), "PREEMPT") ? count : SPOOR_CONTEXT_UNKNOWN;
}

TEST_F(context, tells_the_state_of_the_cpu)
{
	static const char *const places[] = { "task", "softirq", "hardirq", "atomic" };
	int64_t level[4] = { -1, -1, -1, -1 }, irqs_off[4] = {}, preempt_count[4] = {};
	struct cursor *cursor;

	SKIP_WITHOUT(BRIDGE);
	sample_load();
	sample_add(self->channel, "sample_count");
	session_start(self->session);
	for (size_t i = 0; i < ARRAY_SIZE(places); i++)
		sample_fire("%s %zu", places[i], i);

	for (cursor = stop_and_read(self); next_record(cursor);) {
		int64_t place = field_int(cursor, "number");

		level[place] = field_int(cursor, "irq_context");
		irqs_off[place] = field_int(cursor, "irqs_off");
		preempt_count[place] = field_int(cursor, "preempt_count");
	}
	for (int i = 0; i < 4; i++) {
		EXPECT_EQ(i % 3, level[i]);
		EXPECT_EQ(i >= 2, irqs_off[i]);
	}
	EXPECT_EQ(expected_preempt_count(0), preempt_count[0]);
	EXPECT_EQ(expected_preempt_count(1), preempt_count[3]);
}

/* Each kind of probe is reached with preemption turned off a number of times of its own. */
TEST_F(context, leaves_out_what_tracing_adds_to_the_preempt_count)
{
	struct cursor *cursor;
	bool entry_state_unknown;

	channel_add(self->channel, SPOOR_PROBE_SYSCALL, "lseek");
	channel_add(self->channel, SPOOR_PROBE_MARK, "mark");
	channel_add(self->channel, SPOOR_PROBE_TRACEPOINT, "sched:sched_process_fork");
	channel_add(self->channel, SPOOR_PROBE_TRACEPOINT, "raw_syscalls:sys_enter");
	channel_add(self->channel, SPOOR_PROBE_KPROBE, "security_task_kill");
	/* A breakpoint hides the CPU's state. On i386, what ftrace adds to the count varies. */
	entry_state_unknown = raw_info().word_bits == 32 ||
			      !strstr(read_file("/sys/kernel/debug/kprobes/list", NULL),
				      "[FTRACE]");
	session_follow(self->session, getpid());
	session_start(self->session);
	numbered_call(0, 0);
	mark("here");
	if (!MUST(fork()))
		_exit(0);
	syscall(SYS_tkill, gettid(), 0);

	for (cursor = stop_and_read(self); next_record(cursor);) {
		int64_t count = field_int(cursor, "preempt_count");

		if (record_is(cursor, "kprobe_entry_security_task_kill") && entry_state_unknown) {
			EXPECT_EQ(SPOOR_CONTEXT_UNKNOWN, count);
			EXPECT_EQ(SPOOR_CONTEXT_UNKNOWN, field_int(cursor, "irqs_off"));
			continue;
		}
		EXPECT_EQ(expected_preempt_count(0), count)
		TH_LOG("in %s", cursor->event->name);
	}
	EXPECT_EQ(1, count_records(self->channel, "kprobe_return_security_task_kill"));
	EXPECT_EQ(1, count_records(self->channel, "sched_process_fork"));
	EXPECT_LE(8, cursor->records);
}

/* The line of /proc/kallsyms for the function that holds @address. */
static char *symbol_at(const char *symbols, uint64_t address)
{
	const char *best = "\n";
	uint64_t nearest = 0;

	for (const char *line = symbols; *line; line = strchr(line, '\n') + 1) {
		uint64_t start = strtoull(line, NULL, 16);

		if (start <= address && start > nearest) {
			nearest = start;
			best = line;
		}
	}
	return strndup(best, strcspn(best, "\n"));
}

TEST_F(context, has_the_stack_without_the_tracers_own_frames)
{
	char *symbols, *frames = "";
	struct cursor *cursor;
	size_t size;

	SKIP_WITHOUT(BRIDGE);
	sample_load();
	sample_add(self->channel, "sample_count");
	session_start(self->session);
	sample_fire("task 0");
	cursor = stop_and_read(self);
	ASSERT_TRUE(next_record(cursor));

	symbols = read_file("/proc/kallsyms", NULL);
	field_bytes(cursor, "stack", &size);
	for (size_t i = 0; i < size / sizeof(uint64_t); i++)
		frames = format("%s%s; ", frames,
				symbol_at(symbols, field_element(cursor, "stack", i)));
	EXPECT_TRUE(strstr(frames, "[spoor_sample]") && strstr(frames, " vfs_write;") &&
		    strstr(frames, "[spoor_sample]") < strstr(frames, " vfs_write;") &&
		    !strstr(frames, "[spoor]"))
	TH_LOG("%s", frames);
}

/* The first process of a new namespace exits, so the kernel kills the second. */
static void exit_as_namespace_init(void)
{
	MUST(unshare(CLONE_NEWPID | CLONE_NEWIPC | CLONE_NEWUTS));
	if (MUST(fork()))
		_exit(wait(NULL) < 0);
	if (!MUST(fork()))
		pause();
	numbered_call(0, 0);
	_exit(0);
}

TEST_F(context, survives_tasks_whose_namespaces_are_going)
{
	static const char *const events[] = { "sched:sched_switch", "sched:sched_process_exit",
					      "sched:sched_process_free", "signal:signal_generate",
					      "kmem:kfree" };
	int calls = 0, reaped = 0;
	struct cursor *cursor;

	for (size_t i = 0; i < ARRAY_SIZE(events); i++)
		channel_add(self->channel, SPOOR_PROBE_TRACEPOINT, events[i]);
	channel_add(self->channel, SPOOR_PROBE_SYSCALL, "lseek");
	session_follow(self->session, getpid());
	session_start(self->session);
	for (int i = 0; i < 20; i++) {
		pid_t child = MUST(fork());

		if (!child)
			exit_as_namespace_init();
		ASSERT_EQ(0, wait_status(child));
		channel_drain(self->channel);
	}

	for (cursor = stop_and_read(self); next_record(cursor);) {
		int64_t vtid = field_int(cursor, "vtid"), tid = field_int(cursor, "$tid");

		if (record_is(cursor, "syscall_entry_lseek")) {
			EXPECT_TRUE(vtid == 1 && tid != 1 && !field_int(cursor, "vppid"));
			calls++;
		}
		if (record_is(cursor, "sched_switch"))
			EXPECT_EQ(field_int(cursor, "prev_pid"), tid);
		EXPECT_TRUE(vtid == tid || vtid <= 2);
		reaped += record_is(cursor, "sched_process_exit") && vtid == 2;
	}
	EXPECT_EQ(20, calls);
	EXPECT_EQ(20, reaped);
}

TEST_HARNESS_MAIN
