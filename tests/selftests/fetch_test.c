// SPDX-License-Identifier: GPL-2.0
/* The module's side of fetches: what it refuses, and that no list of loads can harm it. */
#include "kselftest_harness.h"
#include "calls.h"
#include "fuzz.h"
#include "plan.h"

#define ROUNDS	12
#define SOURCES 24
#define CALLS	20

static int try_add(struct channel *channel, unsigned int probe, const char *name,
		   const struct plan *plan)
{
	struct spoor_add_event event = plan_event(plan, probe, name);

	return ERRNO(channel_try_add(channel, &event));
}

#define EXPECT_REFUSAL(error, change)                                                 \
	do {                                                                          \
		plan_init(&plan, probe);                                              \
		change;                                                               \
		EXPECT_EQ(error, try_add(tracing.channel, probe, "vfs_read", &plan)); \
	} while (0)

TEST(bad_fetches_are_refused)
{
	struct tracing tracing = tracing_prepare();
	unsigned int probe = SPOOR_PROBE_KPROBE;
	struct spoor_fetch *fetch;
	struct plan plan;

	SKIP_WITHOUT(FETCHES);
	fetch = &plan.fetches[1];
	EXPECT_REFUSAL(0, fetch->argument = 5);
	EXPECT_REFUSAL(EINVAL, fetch->argument = 6);
	EXPECT_REFUSAL(EINVAL, plan.fetches[0].argument = 1);
	EXPECT_REFUSAL(EINVAL, fetch->size = 3);
	EXPECT_REFUSAL(EINVAL, fetch->size = 2 * sizeof(long));
	EXPECT_REFUSAL(EINVAL, fetch->part = 2);
	EXPECT_REFUSAL(EINVAL, fetch->part = 1);
	EXPECT_REFUSAL(EINVAL, fetch->nr_loads = 1);
	EXPECT_REFUSAL(EINVAL, (fetch->has_status = 1, fetch->nr_loads = SPOOR_MAX_LOADS + 1));
	EXPECT_REFUSAL(EINVAL, (fetch->shift = 60, fetch->bits = 5));
	EXPECT_REFUSAL(EINVAL, fetch->flags = SPOOR_FIELD_TEXT);
	EXPECT_REFUSAL(EINVAL, fetch->flags = SPOOR_FIELD_DYNAMIC);
	EXPECT_REFUSAL(EINVAL, fetch->roles = SPOOR_ROLE_STACK);
	EXPECT_REFUSAL(EINVAL, memset(fetch->name, 'a', sizeof(fetch->name)));
	EXPECT_REFUSAL(EINVAL, (*fetch = (struct spoor_fetch){ "text", "char", SPOOR_FIELD_TEXT,
							       .size = SPOOR_MAX_FETCH_TEXT + 1,
							       .has_status = 1, .nr_loads = 1 }));
	EXPECT_REFUSAL(EINVAL, plan.params.nr_fetches = SPOOR_MAX_FETCHES + 1);
	EXPECT_REFUSAL(EINVAL, plan.params.nr_arguments = SPOOR_MAX_ARGUMENTS + 1);
	EXPECT_REFUSAL(EINVAL, plan.params.max_calls = SPOOR_MAX_CALLS + 1);
	EXPECT_REFUSAL(EINVAL, plan.params.nr_sites = 1);
	EXPECT_REFUSAL(EFAULT, plan.params.fetches = 8);
}

TEST(bad_sites_are_refused)
{
	struct tracing tracing = tracing_prepare();
	unsigned int probe = SPOOR_PROBE_UPROBE;
	struct plan plan;

	SKIP_WITHOUT(UPROBES);
	EXPECT_REFUSAL(0, plan.site.arguments[0].size = 0);
	EXPECT_REFUSAL(EBADF, plan.params.fd = -1);
	EXPECT_REFUSAL(EBADF, plan.params.fd = raw_device());
	EXPECT_REFUSAL(EINVAL, plan.params.nr_sites = SPOOR_MAX_SITES + 1);
	EXPECT_REFUSAL(EINVAL, plan.site.offset = 1ULL << 40);
	EXPECT_REFUSAL(EINVAL, plan.site.semaphore = 1ULL << 40);
	EXPECT_REFUSAL(EINVAL, plan.site.flags = 0);
	EXPECT_REFUSAL(EINVAL, plan.site.flags |= SPOOR_SITE_RETURN | SPOOR_SITE_TAIL_CALL);
	EXPECT_REFUSAL(EINVAL, plan.site.arguments[0].size = 5);
	EXPECT_REFUSAL(EINVAL, (plan.site.arguments[0].size = sizeof(long),
				plan.site.arguments[0].base = 40));
}

TEST(a_filter_sees_the_sign_of_a_big_endian_number)
{
	struct spoor_test is_negative = { .op = SPOOR_OP_LT,
					  .if_true = SPOOR_TEST_ACCEPT,
					  .if_false = SPOOR_TEST_REJECT };
	struct tracing tracing = tracing_prepare();
	int fd = MUST(memfd_create("sought", 0));
	struct spoor_add_event event;
	struct plan plan;

	SKIP_WITHOUT(FETCHES);
	plan_init(&plan, SPOOR_PROBE_KPROBE);
	plan.fetches[1] = (struct spoor_fetch){ "offset", "__be16",
						SPOOR_FIELD_SIGNED | SPOOR_FIELD_BIG_ENDIAN,
						.size = 2, .argument = 1 };
	event = plan_event(&plan, SPOOR_PROBE_KPROBE, "shmem_file_llseek");
	event.filters[0] = (struct spoor_program){ (uintptr_t)&is_negative, .nr_tests = 1 };
	MUST(channel_try_add(tracing.channel, &event));
	session_start(tracing.session);
	/* These read the same in either order. */
	MUST(syscall(SYS_lseek, fd, 0x8080L, SEEK_SET));
	MUST(syscall(SYS_lseek, fd, 0x7f7fL, SEEK_SET));
	tracing_finish(tracing);
	EXPECT_EQ(1, count_records(tracing.channel, "kprobe_entry_shmem_file_llseek"));
}

static int32_t any_offset(void)
{
	int32_t offsets[] = {
		0,	    sizeof(long) * below(32), sizeof(long) * below(32), below(4096),
		-below(64), random_next(&seed)
	};

	return PICK(offsets);
}

/* Most are valid. A plan that is not must be refused. */
static void plan_scramble(struct plan *plan)
{
	plan->params.nr_fetches = 2 + below(20);
	for (struct spoor_fetch *fetch = plan->fetches + 2;
	     fetch < plan->fetches + plan->params.nr_fetches; fetch++) {
		bool is_text = !below(3);

		*fetch = (struct spoor_fetch){
			"field",
			"type",
			.size = 1 << below(sizeof(long) == 8 ? 4 : 3),
			.part = !below(4),
			.has_status = 1,
			.nr_loads = below(below(2) ? 3 : SPOOR_MAX_LOADS) + is_text
		};
		fetch->argument = fetch->part ? 0 : below(below(2) ? 2 : 6);
		fetch->flags = is_text ? SPOOR_FIELD_TEXT | below(2) * SPOOR_FIELD_ARRAY : below(4);
		fetch->size = is_text ? 1 + below(below(2) ? 20 : 600) : fetch->size;
		fetch->bits = is_text || below(3) ? 0 : 1 + below(4 * fetch->size);
		fetch->shift = fetch->bits ? below(4 * fetch->size) : 0;
		for (int i = 0; i < SPOOR_MAX_LOADS; i++)
			fetch->offsets[i] = any_offset();
		if (!below(30))
			((uint8_t *)&fetch->flags)[below(16)] = below(256);
	}
	for (int i = 0; i < SPOOR_MAX_ARGUMENTS; i++)
		plan->site.arguments[i] =
			(struct spoor_arg_location){ below(2) * any_offset(),
						     below(16),
						     below(16),
						     below(4) ? 0 : below(9),
						     below(8) ? 8 >> below(2) * below(4) : 0,
						     below(4) };
}

/* A page of pointers to itself and to all sorts of places, with nothing mapped after it. */
static long *make_pointer_page(void)
{
	long *pointers = mmap(NULL, 2 * getpagesize(), PROT_READ | PROT_WRITE,
			      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	munmap((char *)pointers + getpagesize(), getpagesize());
	for (size_t i = 0; i < getpagesize() / sizeof(long); i++) {
		long words[] = { (long)pointers + below(getpagesize()),
				 (long)&pointers[below(64)],
				 0,
				 -below(8192),
				 random_next(&seed),
				 (long)untouched,
				 -10L << 20 };

		pointers[i] = PICK(words);
	}
	return pointers;
}

/* Every record is whole, as the strict reader sees, and none is missing. */
static void fuzz(struct __test_metadata *_metadata, unsigned int probe, const char *name)
{
	int fd = MUST(memfd_create("fuzzed", 0));
	size_t nr_added = 0, nr_values = 0;

	seed = fuzz_seed();
	for (long round = ROUNDS * fuzz_scale(); round--;) {
		struct tracing tracing = tracing_prepare();
		long *pointers = make_pointer_page();
		size_t expected = 0;
		struct cursor at;
		struct plan plan;

		for (int i = 0; i < SOURCES; i++) {
			int err;

			plan_init(&plan, probe);
			plan_scramble(&plan);
			err = try_add(tracing.channel, probe, name, &plan);
			ASSERT_TRUE(!err || err == EINVAL);
			expected += err ? 0 : CALLS * (probe == SPOOR_PROBE_KPROBE ? 2 : 1);
			nr_added += !err;
		}
		session_start(tracing.session);
		for (int i = 0; i < CALLS; i++)
			probed(syscall(SYS_lseek, fd, pointers[i], SEEK_SET), pointers[i]);
		for (at = tracing_finish(tracing); next_record(&at);)
			nr_values += layout_find(at.event, "field_status") >= 0 &&
				     field_int(&at, "field_status") == SPOOR_READ_OK;
		ASSERT_EQ(expected, at.records + at.dropped);
		channel_close(tracing.channel);
		close(tracing.session);
	}
	EXPECT_GT(nr_added, ROUNDS * SOURCES / 2);
	EXPECT_GT(nr_values, 100);
}

/* Its first argument leads into the kernel's real structures, and its second is any pointer. */
TEST(random_loads_in_the_kernel)
{
	SKIP_WITHOUT(FETCHES);
	fuzz(_metadata, SPOOR_PROBE_KPROBE, "shmem_file_llseek");
}

TEST(random_loads_in_a_program)
{
	SKIP_WITHOUT(UPROBES);
	fuzz(_metadata, SPOOR_PROBE_UPROBE, "probed");
}

TEST_HARNESS_MAIN
