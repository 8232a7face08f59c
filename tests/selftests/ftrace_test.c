// SPDX-License-Identifier: GPL-2.0
/*
 * Spoor against ftrace, as an independent source of every tracepoint's fields and records.
 *
 * Some values, such as jiffies, change between one probe and the next. So each event has three
 * probes in turn: ftrace, spoor, and ftrace again. What both of ftrace's saw, spoor must have seen.
 */
#include <endian.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/sysinfo.h>
#include <traceevent/kbuffer.h>

#include "busy.h"
#include "chores.h"
#include "decode.h"
#include "kselftest_harness.h"
#include "sample.h"

#define PID_OFFSET 4

/* An event as tracefs tells it, less the common fields and those of no size. */
struct format {
	const char *source;
	const struct layout *layout;
	unsigned int id, nr_fields;
	struct kernel_field {
		char declaration[128];
		unsigned int offset, size, is_signed;
	} fields[RAW_MAX_FIELDS];
};

static struct format *read_format(const char *source)
{
	int colon = strcspn(source, ":");
	char *text = read_file(
		format(TRACEFS "/events/%.*s/%s/format", colon, source, source + colon + 1), NULL);
	struct format *event = zalloc(sizeof(*event));
	char *line;

	event->source = source;
	event->id = number_after(text, "\nID");
	event->layout = raw_describe(SPOOR_PROBE_TRACEPOINT, source, 0);
	if (!event->layout)
		fail("spoor does not offer %s: %m", source);
	while ((line = next_line(&text))) {
		struct kernel_field *field = &event->fields[event->nr_fields];

		if (sscanf(line, " field:%127[^;]; offset:%u; size:%u; signed:%u",
			   field->declaration, &field->offset, &field->size,
			   &field->is_signed) != 4)
			continue;
		if (strstr(field->declaration, " common_") && !event->nr_fields)
			continue;
		event->nr_fields += !!field->size;
	}
	return event;
}

static bool is_located(const struct kernel_field *field, const char *how)
{
	return !strncmp(field->declaration, how, strlen(how));
}

static bool is_dynamic(const struct kernel_field *field)
{
	return is_located(field, "__data_loc ") || is_located(field, "__rel_loc ");
}

static bool field_agrees(const struct spoor_field *ours, const struct kernel_field *theirs)
{
	const char *name = strstr(theirs->declaration, format(" %s[", ours->name));
	const char *type = theirs->declaration;
	bool is_array = name;

	if (!name && strcmp(strrchr(type, ' ') + 1, ours->name))
		return false;
	if (is_dynamic(theirs))
		type = strchr(type, ' ') + 1;
	if (strncmp(type, ours->type, strlen(ours->type)) ||
	    is_dynamic(theirs) != !!(ours->flags & SPOOR_FIELD_DYNAMIC))
		return false;
	if (is_dynamic(theirs))
		return true;
	if (ours->size * ours->count != theirs->size)
		return false;
	if (ours->flags & SPOOR_FIELD_ARRAY)
		return is_array ||
		       (ours->size == 1 && (theirs->size > 8 || theirs->size & (theirs->size - 1)));
	return !is_array && !!(ours->flags & SPOOR_FIELD_SIGNED) == theirs->is_signed;
}

TEST(every_tracepoint_is_described_as_tracefs_has_it)
{
	bool has_bridge = raw_info().features & SPOOR_FEATURE_BRIDGE;
	unsigned int counts[2] = {};
	char *sources, *source;

	run("modprobe -qa ext4 xfs scsi_mod libata kvm sunrpc");
	sample_load();
	for (sources = tracepoints_of(NULL); (source = next_line(&sources));) {
		const struct layout *layout = raw_describe(SPOOR_PROBE_TRACEPOINT, source, 0);
		struct format *event;

		if (!layout && !has_bridge)
			continue;
		event = read_format(source);
		counts[!!(layout->traits & SPOOR_TRAIT_BRIDGED)]++;
		EXPECT_STREQ(strchr(source, ':') + 1, layout->name);
		EXPECT_EQ(event->nr_fields, layout->nr_fields)
		TH_LOG("in %s", source);
		for (unsigned int i = 0; i < event->nr_fields && i < layout->nr_fields; i++) {
			const struct spoor_field *field = &layout->fields[i];

			EXPECT_TRUE(field_agrees(field, &event->fields[i]))
			TH_LOG("%s: '%s' of %u bytes is '%s' '%s', %u of %u, flags %#x", source,
			       event->fields[i].declaration, event->fields[i].size, field->type,
			       field->name, field->count, field->size, field->flags);
		}
	}
	TH_LOG("%u compiled, %u bridged", counts[0], counts[1]);
	EXPECT_TRUE(counts[0] > 100 && (counts[1] > 100 || !has_bridge));
}

enum tracer {
	BEFORE,
	SPOOR,
	AFTER,
	NR_TRACERS
};

static const char *const instances[] = {
	[BEFORE] = TRACEFS "/instances/spoor-before",
	[AFTER] = TRACEFS "/instances/spoor-after",
};

/* A record. One of ftrace's is @inside if spoor was certainly recording then. */
struct observation {
	uint64_t digest;
	int32_t tid;
	uint16_t id;
	uint8_t tracer;
	bool inside;
};

static struct observation *observations;
static size_t nr_observations;

static struct format *by_kernel_id[1 << 16], *by_spoor_id[1 << 16];
static uint64_t window[2];

static void add_observation(struct observation observation)
{
	if (!(nr_observations & (nr_observations - 1)))
		observations = realloc(observations,
				       (2 * nr_observations + 1) * sizeof(observation));
	CHECK(observations);
	observations[nr_observations++] = observation;
}

static uint64_t digest_field(uint64_t digest, const struct spoor_field *field, const char *bytes,
			     size_t size)
{
	if (field->flags & SPOOR_FIELD_TEXT)
		size = strnlen(bytes, size);
	for (size_t i = 0; i <= size; i++)
		digest = (digest ^ (i < size ? (uint8_t)bytes[i] : 256)) * 0x100000001b3;
	return digest;
}

static void read_ftrace_record(enum tracer tracer, const char *record, uint64_t time)
{
	struct observation observation = { .tracer = tracer,
					   .inside = time > window[0] && time < window[1] };
	const struct format *event;

	memcpy(&observation.id, record, sizeof(observation.id));
	memcpy(&observation.tid, record + PID_OFFSET, sizeof(observation.tid));
	event = by_kernel_id[observation.id];
	CHECK(event);
	for (unsigned int i = 0; i < event->nr_fields; i++) {
		const struct kernel_field *field = &event->fields[i];
		const char *bytes = record + field->offset;
		uint32_t size = field->size, place;

		if (is_dynamic(field)) {
			memcpy(&place, bytes, sizeof(place));
			bytes = (is_located(field, "__rel_loc ") ? bytes + size : record) +
				(place & 0xffff);
			size = place >> 16;
		}
		observation.digest = digest_field(observation.digest, &event->layout->fields[i],
						  bytes, size);
	}
	add_observation(observation);
}

static void read_ftrace(enum tracer tracer, int cpu)
{
	char *dir = format("%s/per_cpu/cpu%d", instances[tracer], cpu);
	int fd = MUST(open(format("%s/trace_pipe_raw", dir), O_RDONLY | O_NONBLOCK));
	struct kbuffer *buffer =
		kbuffer_alloc(sizeof(long) == 8 ? KBUFFER_LSIZE_8 : KBUFFER_LSIZE_4,
			      htobe16(1) == 1 ? KBUFFER_ENDIAN_BIG : KBUFFER_ENDIAN_LITTLE);
	char *page = zalloc(getpagesize());
	unsigned long long time;

	CHECK(!number_after(read_file(format("%s/stats", dir), NULL), "\noverrun"));
	while (read(fd, page, getpagesize()) > 0) {
		CHECK(!kbuffer_load_subbuffer(buffer, page));
		for (char *at = kbuffer_read_event(buffer, &time); at;
		     at = kbuffer_next_event(buffer, &time))
			read_ftrace_record(tracer, at, time);
	}
	close(fd);
}

static void read_spoor(struct channel *channel)
{
	struct cursor cursor = cursor_on_channel(channel);

	channel_drain(channel);
	while (next_record(&cursor)) {
		struct observation observation = { .tid = field_int(&cursor, "$tid"),
						   .id = by_spoor_id[cursor.id]->id,
						   .tracer = SPOOR };

		for (unsigned int i = 0; i < cursor.event->nr_fields; i++) {
			const struct spoor_field *field = &cursor.event->fields[i];
			size_t size;
			const char *bytes = field_bytes(&cursor, field->name, &size);

			observation.digest = digest_field(observation.digest, field, bytes, size);
		}
		add_observation(observation);
	}
	CHECK(!cursor.dropped);
}

static int by_event_and_thread(const struct observation *a, const struct observation *b)
{
	return a->id - b->id ?: a->tid - b->tid;
}

static int by_all(const void *left, const void *right)
{
	const struct observation *a = left, *b = right;

	return by_event_and_thread(a, b) ?: (a->digest > b->digest) - (a->digest < b->digest);
}

struct counts {
	size_t all[NR_TRACERS], inside[NR_TRACERS];
};

static size_t least(size_t a, size_t b)
{
	return a < b ? a : b;
}

static size_t records[1 << 16], confirmed[1 << 16];

/* Returns the number of disagreements. */
static size_t compare_observations(void)
{
	struct counts thread = {}, value = {};
	size_t wrong = 0;

	qsort(observations, nr_observations, sizeof(*observations), by_all);
	for (struct observation *at = observations, *end = at + nr_observations; at < end; at++) {
		const char *source = by_kernel_id[at->id]->source;
		size_t agreed;

		thread.all[at->tracer]++;
		value.all[at->tracer]++;
		thread.inside[at->tracer] += at->inside;
		value.inside[at->tracer] += at->inside;

		if (at + 1 < end && !by_all(at, at + 1))
			continue;
		agreed = least(value.inside[BEFORE], value.inside[AFTER]);
		if (value.all[SPOOR] < agreed && wrong++ < 20)
			printf("# %s in thread %d: other values than ftrace's\n", source, at->tid);
		confirmed[at->id] += agreed;
		value = (struct counts){};

		if (at + 1 < end && !by_event_and_thread(at, at + 1))
			continue;
		if ((thread.all[SPOOR] < thread.inside[BEFORE] ||
		     thread.all[SPOOR] > thread.all[BEFORE]) &&
		    wrong++ < 20)
			printf("# %s in thread %d: %zu records, not %zu to %zu\n", source, at->tid,
			       thread.all[SPOOR], thread.inside[BEFORE], thread.all[BEFORE]);
		records[at->id] += thread.inside[BEFORE];
		thread = (struct counts){};
	}
	return wrong;
}

static void start_ftrace(enum tracer tracer, const char *list)
{
	const char *dir = instances[tracer];
	char *systems = strdup(list);

	MUST(mkdir(dir, 0700));
	write_file(format("%s/tracing_on", dir), "0");
	write_file(format("%s/buffer_size_kb", dir), "32768");
	write_file(format("%s/trace_clock", dir), "mono");
	while (systems) {
		char *enable = format("%s/events/%s/enable", dir, strsep(&systems, " "));

		if (!access(enable, F_OK))
			write_file(enable, "1");
	}
}

static void switch_ftrace(bool on)
{
	write_file(format("%s/tracing_on", instances[BEFORE]), "%d", on);
	write_file(format("%s/tracing_on", instances[AFTER]), "%d", on);
}

/* Ending a session waits until no CPU is between one probe of a tracepoint and the next. */
static void let_probes_finish(void)
{
	int session = session_create(0);

	session_follow(session, getpid());
	close(session);
}

FIXTURE(ftrace)
{
	int session;
};

/* Each of @expected must have had its values compared, if this kernel has such an event. */
FIXTURE_VARIANT(ftrace)
{
	void (*prepare)(void);
	void (*round)(const char *dir);
	int rounds;
	size_t compiled_kinds, bridged_kinds;
	const char *systems, *expected;
	bool locks;
};

#define BUSY_SYSTEMS                                                                          \
	"sched signal task irq irq_vectors timer workqueue block writeback filemap kmem net " \
	"napi skb sock tcp ext4 jbd2 exceptions"
#define BUSY_EXPECTED                                                                        \
	"sched:sched_switch sched:sched_process_fork sched:sched_process_exec "              \
	"block:block_rq_issue block:block_rq_complete net:net_dev_xmit "                     \
	"sock:inet_sock_set_state tcp:tcp_probe irq:softirq_entry kmem:kmalloc "             \
	"ext4:ext4_sync_file_enter ext4:ext4_da_write_begin ext4:ext4_ext_map_blocks_enter " \
	"ext4:ext4_free_blocks jbd2:jbd2_end_commit"
#define CHORES_SYSTEMS                                                                    \
	"9p alarmtimer capability cgroup compaction csd dma fib filelock ipi maple_tree " \
	"memcg migrate mmap mmap_lock neigh netfs notifier oom pagemap percpu qdisc "     \
	"raw_syscalls readahead rseq rtc scsi sunrpc thp timestamp tlb udp vmalloc x86_fpu"
#define CHORES_EXPECTED                                                                        \
	"9p:9p_client_req cgroup:cgroup_mkdir cgroup:cgroup_attach_task fib:fib_table_lookup " \
	"compaction:mm_compaction_isolate_migratepages filelock:posix_lock_inode "             \
	"filelock:generic_add_lease mmap:vm_unmapped_area "                                    \
	"mmap_lock:mmap_lock_acquire_returned oom:oom_score_adj_update "                       \
	"pagemap:mm_lru_insertion percpu:percpu_alloc_percpu raw_syscalls:sys_enter "          \
	"scsi:scsi_dispatch_cmd_start scsi:scsi_dispatch_cmd_done sunrpc:rpc_task_begin "      \
	"sunrpc:xprt_create udp:udp_fail_queue_rcv_skb"

/* clang-format off */
FIXTURE_VARIANT_ADD(ftrace, busy) {
	.round = busy_round,
	.rounds = 15,
	.compiled_kinds = 30,
	.bridged_kinds = 11,
	.systems = BUSY_SYSTEMS,
	.expected = BUSY_EXPECTED,
};

FIXTURE_VARIANT_ADD(ftrace, chores) {
	.prepare = chores_load_modules,
	.round = chores_round,
	.rounds = 2,
	.compiled_kinds = 50,
	.systems = CHORES_SYSTEMS,
	.expected = CHORES_EXPECTED,
	.locks = true,
};
/* clang-format on */

FIXTURE_SETUP(ftrace)
{
	SKIP_WITHOUT(BRIDGE);
	if (variant->prepare)
		variant->prepare();
	self->session = session_create(0);
}

FIXTURE_TEARDOWN_PARENT(ftrace)
{
	rmdir(instances[BEFORE]);
	rmdir(instances[AFTER]);
}

static bool was_compared(const char *source)
{
	for (size_t id = 0; id < ARRAY_SIZE(confirmed); id++)
		if (by_kernel_id[id] && !strcmp(by_kernel_id[id]->source, source))
			return confirmed[id];
	printf("# this kernel has no %s\n", source);
	return true;
}

TEST_F(ftrace, both_have_the_same_records)
{
	const char *dir = busy_mount();
	struct channel *channel = channel_create(self->session, 0, 1 << 20,
						 sizeof(long) == 8 ? 32 : 24);
	size_t totals[2] = {}, kinds[2] = {}, checked = 0;
	/* With lockdep, every lock has events, and not all of those can be recorded. */
	bool locks = variant->locks && !has_lockdep();
	const char *systems = format("%s%s", variant->systems, locks ? " lock" : "");
	char *sources = tracepoints_of(systems), *source;
	char *expected = strdup(variant->expected);

	start_ftrace(BEFORE, systems);
	channel_context(channel, "tid");
	while ((source = next_line(&sources))) {
		struct format *event = read_format(source);

		by_kernel_id[event->id] = event;
		by_spoor_id[channel_add(channel, SPOOR_PROBE_TRACEPOINT, source)] = event;
	}
	start_ftrace(AFTER, systems);

	switch_ftrace(true);
	let_probes_finish();
	session_start(self->session);
	window[0] = now_ns();
	for (int round = 0; round < variant->rounds; round++)
		variant->round(dir);
	window[1] = now_ns();
	let_probes_finish();
	session_stop(self->session);
	switch_ftrace(false);

	read_spoor(channel);
	for (int cpu = 0; cpu < get_nprocs(); cpu++) {
		read_ftrace(BEFORE, cpu);
		read_ftrace(AFTER, cpu);
	}
	EXPECT_EQ(0, compare_observations());

	for (size_t id = 0; id < ARRAY_SIZE(records); id++) {
		bool bridged = records[id] &&
			       by_kernel_id[id]->layout->traits & SPOOR_TRAIT_BRIDGED;

		totals[bridged] += records[id];
		kinds[bridged] += !!records[id];
		checked += confirmed[id];
	}
	TH_LOG("%zu records of %zu compiled events, %zu of %zu bridged; values compared in %zu",
	       totals[0], kinds[0], totals[1], kinds[1], checked);
	while ((source = strsep(&expected, " "))) {
		/* Not every kernel has the disk that these come from. */
		if (!strncmp(source, "scsi:", strlen("scsi:")) &&
		    access("/sys/module/scsi_debug", F_OK))
			continue;
		EXPECT_TRUE(was_compared(source))
		TH_LOG("no values of %s were compared", source);
	}
	if (!getenv("SPOOR_HEADERS"))
		EXPECT_GT(kinds[0], variant->compiled_kinds);
	EXPECT_GE(kinds[1], variant->bridged_kinds);
	EXPECT_GT(checked, (totals[0] + totals[1]) * 9 / 10);
}

TEST_HARNESS_MAIN
