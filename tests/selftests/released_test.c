// SPDX-License-Identifier: GPL-2.0
/*
 * A program built on the release's headers, against today's module and shared library. It includes
 * none of today's headers. Every structure ends at an inaccessible page, so a call that reads or
 * writes more than the release's size fails.
 */
#include <fcntl.h>
#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

#include "kselftest_harness.h"
#include "numbered.h"
#include "tests/fixtures/released/include/spoor.h"
#include "util.h"

/* A program that was linked with the released library asks for this version of each function. */
#define RELEASED(function) __asm__(".symver spoor_" #function ", spoor_" #function "@SPOOR_1.0")
RELEASED(ack_modules);
RELEASED(add_context);
RELEASED(add_event);
RELEASED(add_perf_counter);
RELEASED(create_channel);
RELEASED(create_session);
RELEASED(describe_context);
RELEASED(describe_event_sized);
RELEASED(enable_event);
RELEASED(flush);
RELEASED(follow);
RELEASED(get_info_sized);
RELEASED(get_session_status_sized);
RELEASED(get_stream_status_sized);
RELEASED(mark);
RELEASED(next_syscall);
RELEASED(open);
RELEASED(open_marks);
RELEASED(open_stream);
RELEASED(set_trigger);
RELEASED(start);
RELEASED(stop);

#define CHANNEL_ID  7
#define LSEEK_ID    20
#define MARK_ID	    30
#define SUBBUF_SIZE 65536
#define OFFSET	    4242
#define LSEEK_ARGS  3

static void *guarded(const void *value, size_t size)
{
	size_t page = getpagesize();
	char *pages = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1,
			   0);

	CHECK(pages != MAP_FAILED);
	MUST(mprotect(pages + page, page, PROT_NONE));
	return memcpy(pages + page - size, value, size);
}

#define GUARDED(type, ...) \
	guarded(&(struct spoor_##type){ __VA_ARGS__ }, sizeof(struct spoor_##type))
#define ARGUMENT(type, ...) GUARDED(type, .size = sizeof(struct spoor_##type), __VA_ARGS__)
#define ZEROES(size)	    guarded(zalloc(size), size)

/* The released size is the least that a command takes, and an answer leaves it as it is. */
static int command(int fd, unsigned int number, void *argument)
{
	struct spoor_request *request = argument;
	uint32_t size = request->size;
	int result;

	request->size = size - 1;
	if (ERRNO(ioctl(fd, number, argument)) != EINVAL)
		fail("ioctl %#x takes less than its released %u bytes", number, size);
	request->size = size;
	result = ioctl(fd, number, argument);
	if (result < 0 || request->size != size)
		fail("ioctl %#x, at its released %u bytes: %m", number, size);
	return result;
}

static void check_info(const struct spoor_info *info)
{
	CHECK(info->abi_version == SPOOR_ABI_VERSION);
	CHECK(info->features & SPOOR_FEATURE_SYSCALLS);
	CHECK(info->word_bits == 8 * sizeof(long) && info->min_subbuf_size == getpagesize());
	CHECK(info->release[0] >= '0' && info->release[0] <= '9');
}

static void check_lseek(const struct spoor_describe_event *event, const struct spoor_field *fields)
{
	CHECK(!strcmp(event->name, "syscall_entry_lseek"));
	CHECK(event->nr_parts == 2 && event->nr_fields == LSEEK_ARGS);
	CHECK(!strcmp(fields[1].name, "offset") && fields[1].size == sizeof(long));
	CHECK(!strcmp(fields[2].name, "whence") && fields[2].count == 1);
}

/* It passes only the call with OFFSET. */
static struct spoor_program filter(void)
{
	struct spoor_test *test = GUARDED(test, SPOOR_OPERAND_FIELD, SPOOR_OP_EQ, 1,
					  SPOOR_TEST_ACCEPT, SPOOR_TEST_REJECT, OFFSET);

	return (struct spoor_program){ .tests = (uintptr_t)test, .nr_tests = 1 };
}

static const char *skip_header(const char *record, unsigned int id)
{
	const bool little = __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__;
	struct spoor_extended_header extended;
	uint32_t word;

	memcpy(&word, record, sizeof(word));
	word = little ? word & SPOOR_ID_EXTENDED : word >> SPOOR_TIME_BITS;
	if (word == id)
		return record + sizeof(word);
	memcpy(&extended, record, sizeof(extended));
	CHECK(word == SPOOR_ID_EXTENDED && extended.id == id);
	return record + sizeof(extended);
}

/* The stream has one call and then the mark "hi", each with the tid and a counter as context. */
static void check_stream(int stream, const struct spoor_stream_status *status,
			 const struct spoor_field *fields)
{
	struct spoor_packet *packet = zalloc(SUBBUF_SIZE);
	long size = MUST(read(stream, packet, SUBBUF_SIZE));
	const size_t context = sizeof(int32_t) + sizeof(uint64_t);
	const char *at = (const char *)(packet + 1);

	CHECK(status->packets == 1 && status->written == 3 && !status->dropped);
	CHECK(packet->magic == SPOOR_PACKET_MAGIC && packet->stream_id == CHANNEL_ID);
	CHECK(packet->records == 3 && packet->content_size == 8 * size);
	CHECK(packet->timestamp_begin <= packet->timestamp_end &&
	      packet->timestamp_end <= now_ns());

	at = skip_header(at, LSEEK_ID);
	CHECK(!memcmp(at, &(int32_t){ getpid() }, sizeof(int32_t)));
	CHECK(!memcmp(at + context + fields[1].offset, &(long){ OFFSET }, sizeof(long)));
	at = skip_header(at + context + fields[2].offset + fields[2].size, LSEEK_ID + 1) + context;
	CHECK(!memcmp(at, &(int64_t){ -EBADF }, sizeof(int64_t)));
	at = skip_header(at + sizeof(int64_t), MARK_ID) + context + sizeof(uint16_t);
	CHECK(!memcmp(at, "hi", 2) && at + 2 == (const char *)packet + size);
}

TEST(every_ioctl_works_as_released)
{
	struct spoor_field *fields = ZEROES(LSEEK_ARGS * sizeof(*fields));
	struct spoor_info *info = ARGUMENT(info);
	struct spoor_describe_event *event = ARGUMENT(describe_event, .probe = SPOOR_PROBE_SYSCALL,
						      .source = "lseek", .nr_fields = LSEEK_ARGS,
						      .fields = (uintptr_t)fields);
	struct spoor_describe_context *context = ARGUMENT(describe_context);
	struct spoor_get_syscall *call = ARGUMENT(get_syscall, .probe = SPOOR_PROBE_SYSCALL,
						  .number = SYS_lseek);
	struct spoor_session_status *state = ARGUMENT(session_status);
	struct spoor_stream_status *status = ARGUMENT(stream_status);
	int device = MUST(open(SPOOR_DEVICE, O_RDWR)), session, channel, stream;

	command(device, SPOOR_GET_INFO, info);
	check_info(info);
	command(device, SPOOR_DESCRIBE_EVENT, event);
	check_lseek(event, fields);
	command(device, SPOOR_GET_SYSCALL, call);
	EXPECT_STREQ("lseek", call->source);
	command(device, SPOOR_DESCRIBE_CONTEXT, context);
	EXPECT_STREQ("tid", context->field.name);

	session = command(device, SPOOR_CREATE_SESSION,
			  ARGUMENT(request, .flags = SPOOR_SESSION_WATCH_MODULES));
	command(session, SPOOR_FOLLOW, ARGUMENT(follow, .target = getpid()));
	channel = command(session, SPOOR_CREATE_CHANNEL,
			  ARGUMENT(create_channel, .flags = SPOOR_CHANNEL_OVERWRITE,
				   .id = CHANNEL_ID, .subbuf_size = SUBBUF_SIZE, .nr_subbufs = 2));
	command(channel, SPOOR_ADD_CONTEXT, ARGUMENT(add_context));
	command(channel, SPOOR_ADD_CONTEXT,
		ARGUMENT(add_context, .flags = SPOOR_CONTEXT_PERF, .perf_type = PERF_TYPE_SOFTWARE,
			 .perf_config = PERF_COUNT_SW_PAGE_FAULTS));
	command(channel, SPOOR_ADD_EVENT,
		ARGUMENT(add_event, .flags = SPOOR_EVENT_DISABLED, .probe = SPOOR_PROBE_SYSCALL,
			 .id = LSEEK_ID, .source = "lseek", .filters = { filter() }));
	command(channel, SPOOR_ADD_EVENT,
		ARGUMENT(add_event, .flags = SPOOR_EVENT_TRIGGER, .probe = SPOOR_PROBE_MARK,
			 .id = MARK_ID, .source = "mark"));
	stream = command(channel, SPOOR_OPEN_STREAM, ARGUMENT(open_stream));
	command(session, SPOOR_SET_TRIGGER, ARGUMENT(request, .flags = SPOOR_TRIGGER_ARMED));

	pin_to_cpu(0);
	command(session, SPOOR_START, ARGUMENT(request));
	numbered_call(0, OFFSET);
	command(channel, SPOOR_ENABLE_EVENT, ARGUMENT(enable_event, .id = LSEEK_ID));
	numbered_calls(OFFSET - 1, 3);
	MUST(write(device, "hi", 2));
	command(session, SPOOR_GET_SESSION_STATUS, state);
	EXPECT_EQ(SPOOR_SESSION_STARTED | SPOOR_SESSION_HELD | SPOOR_SESSION_FIRED, state->state);
	command(session, SPOOR_ACK_MODULES, ARGUMENT(ack_modules, .modules = state->modules));
	command(stream, SPOOR_FLUSH, ARGUMENT(request));
	command(stream, SPOOR_GET_STREAM_STATUS, status);
	check_stream(stream, status, fields);
	command(session, SPOOR_STOP, ARGUMENT(request));
	EXPECT_EQ(0, read(stream, info, 1));
}

TEST(every_function_of_the_library_works_as_released)
{
	struct spoor_field *fields = ZEROES(LSEEK_ARGS * sizeof(*fields)),
			   *context = GUARDED(field);
	struct spoor_program *filters = ZEROES(SPOOR_MAX_PARTS * sizeof(*filters));
	struct spoor_info *info = ARGUMENT(info);
	struct spoor_describe_event *event = ARGUMENT(describe_event);
	struct spoor_session_status *state = ARGUMENT(session_status);
	struct spoor_stream_status *status = ARGUMENT(stream_status);
	char *name = ZEROES(SPOOR_NAME_SIZE);
	int device = MUST(spoor_open()), session, channel, stream;

	MUST(spoor_get_info(device, info));
	check_info(info);
	EXPECT_EQ(LSEEK_ARGS, spoor_describe_event(device, SPOOR_PROBE_SYSCALL, "lseek", 0, fields,
						   LSEEK_ARGS, event));
	check_lseek(event, fields);
	EXPECT_EQ(SYS_lseek, spoor_next_syscall(device, SPOOR_PROBE_SYSCALL, SYS_lseek, name));
	EXPECT_STREQ("lseek", name);
	MUST(spoor_describe_context(device, 0, context));
	EXPECT_STREQ("tid", context->name);
	EXPECT_EQ(-ENOENT, spoor_describe_context(device, 100000, context));

	session = MUST(spoor_create_session(device, SPOOR_SESSION_WATCH_MODULES));
	MUST(spoor_follow(session, getpid(), 0));
	channel = MUST(spoor_create_channel(session, CHANNEL_ID, SUBBUF_SIZE, 2, guarded("\1", 1),
					    1, SPOOR_CHANNEL_OVERWRITE));
	MUST(spoor_add_context(channel, 0));
	MUST(spoor_add_perf_counter(channel, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS));
	filters[0] = filter();
	MUST(spoor_add_event(channel, SPOOR_PROBE_SYSCALL, "lseek", LSEEK_ID, filters,
			     SPOOR_EVENT_DISABLED));
	MUST(spoor_add_event(channel, SPOOR_PROBE_MARK, "mark", MARK_ID, NULL,
			     SPOOR_EVENT_TRIGGER));
	stream = MUST(spoor_open_stream(channel, 0, 0));
	MUST(spoor_set_trigger(session, SPOOR_TRIGGER_ARMED));

	pin_to_cpu(0);
	MUST(spoor_start(session));
	numbered_call(0, OFFSET);
	MUST(spoor_enable_event(channel, LSEEK_ID, true));
	numbered_calls(OFFSET - 1, 3);
	MUST(spoor_mark(MUST(spoor_open_marks()), "hi"));
	MUST(spoor_get_session_status(session, state));
	EXPECT_EQ(SPOOR_SESSION_STARTED | SPOOR_SESSION_HELD | SPOOR_SESSION_FIRED, state->state);
	MUST(spoor_ack_modules(session, state->modules));
	MUST(spoor_flush(stream));
	MUST(spoor_get_stream_status(stream, status));
	check_stream(stream, status, fields);
	MUST(spoor_stop(session));
	EXPECT_EQ(0, read(stream, info, 1));
}

/* Only a structure that has grown tells its released size from today's, so these are made to. */
FIXTURE(grown)
{
	int fd;
};

FIXTURE_SETUP(grown)
{
	CHECK(!run("insmod $SPOOR_TEST_MODULES/spoor_grown.ko"));
	self->fd = MUST(open("/dev/spoor_grown", O_RDWR | O_CLOEXEC));
}

FIXTURE_TEARDOWN(grown)
{
	close(self->fd);
	CHECK(!run("rmmod spoor_grown"));
}

TEST_F(grown, an_answer_ends_at_the_released_size)
{
	struct spoor_info *info = ARGUMENT(info);

	EXPECT_EQ(0, ERRNO(ioctl(self->fd, SPOOR_GET_INFO, info)));
	EXPECT_EQ(sizeof(*info), info->size);
	EXPECT_EQ(0xff, (uint8_t)info->release[sizeof(info->release) - 1]);
}

TEST_F(grown, what_a_caller_lacks_reads_as_zero)
{
	uint32_t longer[64] = { sizeof(longer) };
	struct spoor_info *info = ARGUMENT(info);
	struct spoor_create_channel *channel = ARGUMENT(create_channel);

	ioctl(self->fd, SPOOR_GET_INFO, info);
	EXPECT_EQ(0, ioctl(self->fd, SPOOR_CREATE_CHANNEL, channel));

	/* A newer caller's values do arrive. The last new word is the one before E2BIG begins. */
	for (size_t i = ARRAY_SIZE(longer) - 1; i; i--) {
		longer[i] = 5;
		if (ERRNO(ioctl(self->fd, SPOOR_CREATE_CHANNEL, longer)) != E2BIG)
			break;
		longer[i] = 0;
	}
	EXPECT_EQ(5, ioctl(self->fd, SPOOR_CREATE_CHANNEL, longer));
}

TEST_HARNESS_MAIN
