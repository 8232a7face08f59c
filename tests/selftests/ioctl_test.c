// SPDX-License-Identifier: GPL-2.0
/* The errno contract: what is malformed, out of range or out of turn is refused, and harmless. */
#include <fcntl.h>
#include <linux/perf_event.h>
#include <sys/mman.h>

#include "decode.h"
#include "kselftest_harness.h"

#define SWITCH	    "sched:sched_switch"
#define BAD_ADDRESS 8

enum object {
	DEVICE,
	SESSION,
	CHANNEL,
	STREAM,
	NR_OBJECTS
};

#define COMMAND(object, number, type, flags, reserved, ...)                      \
	{                                                                        \
		object, number, #number, flags, reserved, &(struct spoor_##type) \
		{                                                                \
			.size = sizeof(struct spoor_##type), __VA_ARGS__         \
		}                                                                \
	}
#define RESERVED(type) offsetof(struct spoor_##type, reserved)

/* Each with its known flags and a good argument, in an order in which all succeed. */
static const struct command {
	enum object object;
	unsigned int number;
	const char *name;
	unsigned int flags, reserved;
	const void *good;
} commands[] = {
	COMMAND(DEVICE, SPOOR_GET_INFO, info, 0, 0),
	COMMAND(DEVICE, SPOOR_DESCRIBE_EVENT, describe_event, SPOOR_EVENT_TIMED,
		RESERVED(describe_event), .source = SWITCH),
	COMMAND(DEVICE, SPOOR_DESCRIBE_CONTEXT, describe_context, 0, RESERVED(describe_context)),
	COMMAND(DEVICE, SPOOR_GET_SYSCALL, get_syscall, 0, 0, .probe = SPOOR_PROBE_SYSCALL),
	COMMAND(DEVICE, SPOOR_CREATE_SESSION, request, 3, 0),
	COMMAND(DEVICE, SPOOR_GET_TASK_IDS, task_ids, 0, 0, .target = 1),
	COMMAND(SESSION, SPOOR_CREATE_CHANNEL, create_channel, 1, 0, .id = 99, .subbuf_size = 65536,
		.nr_subbufs = 2),
	COMMAND(SESSION, SPOOR_FOLLOW, follow, 63, RESERVED(follow), .target = 1),
	COMMAND(CHANNEL, SPOOR_ADD_CONTEXT, add_context, 1, RESERVED(add_context)),
	COMMAND(CHANNEL, SPOOR_ADD_EVENT, add_event, 31, RESERVED(add_event), .source = SWITCH),
	COMMAND(CHANNEL, SPOOR_ENABLE_EVENT, enable_event, 1, RESERVED(enable_event)),
	COMMAND(CHANNEL, SPOOR_OPEN_STREAM, open_stream, 3, RESERVED(open_stream), .cpu = 1),
	/* Once the session has started, a record may come that has to be read first. */
	COMMAND(STREAM, SPOOR_PEEK, peek, 0, 0),
	COMMAND(SESSION, SPOOR_START, request, 0, 0),
	COMMAND(SESSION, SPOOR_SET_TRIGGER, request, 3, 0),
	COMMAND(SESSION, SPOOR_GET_SESSION_STATUS, session_status, 0, 0),
	COMMAND(SESSION, SPOOR_ACK_MODULES, ack_modules, 0, RESERVED(ack_modules)),
	COMMAND(SESSION, SPOOR_ATTACH, attach, 0, 0),
	COMMAND(STREAM, SPOOR_FLUSH, request, 0, 0),
	COMMAND(STREAM, SPOOR_GET_STREAM_STATUS, stream_status, 0, 0),
	COMMAND(SESSION, SPOOR_STOP, request, SPOOR_STOP_ON_CLOSE, 0),
};

FIXTURE(objects)
{
	int fds[NR_OBJECTS], session;
	struct channel *channel;
};

FIXTURE_SETUP(objects)
{
	self->session = session_create(0);
	self->channel = channel_create(self->session, 0, 4096, 2);
	self->fds[DEVICE] = raw_device();
	self->fds[SESSION] = self->session;
	self->fds[CHANNEL] = self->channel->fd;
	self->fds[STREAM] = channel_stream(self->channel, 0)->fd;
}

FIXTURE_TEARDOWN(objects)
{
}

/* Make a command with one 32-bit word of its good argument replaced, and expect @wanted. */
static void try_with(int fd, const struct command *command, size_t offset, uint32_t word,
		     int wanted)
{
	uint32_t argument[2048] = {};
	uint32_t size = *(const uint32_t *)command->good;
	int err;

	memcpy(argument, command->good, size);
	if (offset >= size)
		argument[0] = offset + sizeof(word);
	argument[offset / sizeof(word)] = word;
	if (command->number == SPOOR_PEEK)
		memcpy((char *)argument + offsetof(struct spoor_peek, buffer),
		       &(uint64_t){ (uintptr_t)(argument + 1024) }, sizeof(uint64_t));
	err = ERRNO(ioctl(fd, command->number, argument));
	if (err != wanted)
		fail("%s with %#x at %zu: errno %d, not %d", command->name, word, offset, err,
		     wanted);
}

/* A structure that has grown is still taken at the size with which it was released. */
static uint32_t released_size(const struct command *command)
{
	if (command->number == SPOOR_GET_SESSION_STATUS)
		return offsetof(struct spoor_session_status, late);
	if (command->number == SPOOR_DESCRIBE_EVENT)
		return offsetof(struct spoor_describe_event, roles);
	if (command->number == SPOOR_ADD_EVENT)
		return offsetof(struct spoor_add_event, params);
	if (command->number == SPOOR_ADD_CONTEXT)
		return offsetof(struct spoor_add_context, ustack_size);
	return *(const uint32_t *)command->good;
}

/* That the good form then succeeds shows that the others changed nothing. */
TEST_F(objects, malformed_arguments_are_refused_and_change_nothing)
{
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++) {
		const struct command *command = &commands[i];
		uint32_t size = *(const uint32_t *)command->good;
		int fd = self->fds[command->object];

		try_with(fd, command, 0, 0, EINVAL);
		try_with(fd, command, 0, released_size(command) - 1, EINVAL);
		try_with(fd, command, 0, UINT32_MAX, E2BIG);
		try_with(fd, command, size, 1, E2BIG);
		try_with(fd, command, size + 1000, 1U << 31, E2BIG);
		for (int bit = 0; bit < 32; bit++)
			if (!(command->flags & 1U << bit))
				try_with(fd, command, sizeof(uint32_t), 1U << bit, EOPNOTSUPP);
		if (command->reserved)
			try_with(fd, command, command->reserved, 1, EINVAL);
		EXPECT_EQ(EFAULT, ERRNO(ioctl(fd, command->number, NULL)));

		/* A newer program's argument, with zero in what is new. */
		try_with(fd, command, size + 16, 0, 0);
	}
}

TEST_F(objects, each_knows_only_its_own_commands)
{
	for (enum object object = 0; object < NR_OBJECTS; object++) {
		for (unsigned int nr = 0; nr < 256; nr++) {
			bool own = false;

			for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
				own |= commands[i].number == SPOOR_IOC(nr) &&
				       commands[i].object == object;
			EXPECT_EQ(own ? EFAULT : ENOTTY,
				  ERRNO(ioctl(self->fds[object], SPOOR_IOC(nr), NULL)));
			EXPECT_EQ(ENOTTY,
				  ERRNO(ioctl(self->fds[object], _IOW(0xf7, nr, int), NULL)));
		}
		EXPECT_TRUE(fcntl(self->fds[object], F_GETFD) & FD_CLOEXEC);
	}
}

TEST(an_answer_stays_within_its_argument)
{
	size_t page = getpagesize();
	char *pages = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1,
			   0);
	struct spoor_info *info = (struct spoor_info *)(pages + page) - 1;
	struct spoor_field *fields = (struct spoor_field *)(pages + page) - 2;
	struct spoor_describe_event event = { .size = sizeof(event), .source = SWITCH };

	MUST(mprotect(pages + page, page, PROT_NONE));
	info->size = sizeof(*info);
	ASSERT_EQ(0, ERRNO(ioctl(raw_device(), SPOOR_GET_INFO, info)));
	EXPECT_EQ(SPOOR_ABI_VERSION, info->abi_version);
	EXPECT_EQ(page, info->min_subbuf_size);
	EXPECT_LE(sysconf(_SC_NPROCESSORS_CONF), info->nr_cpus);
	info->size += 8;
	EXPECT_EQ(EFAULT, ERRNO(ioctl(raw_device(), SPOOR_GET_INFO, info)));

	event.fields = (uintptr_t)fields;
	event.nr_fields = 2;
	ASSERT_EQ(0, ERRNO(ioctl(raw_device(), SPOOR_DESCRIBE_EVENT, &event)));
	EXPECT_EQ(7, event.nr_fields);
	EXPECT_STREQ("prev_pid", fields[1].name);
	EXPECT_EQ(EFAULT, ERRNO(ioctl(raw_device(), SPOOR_DESCRIBE_EVENT, &event)));
}

#define DESCRIBE(...) ERRNO(CALL(raw_device(), SPOOR_DESCRIBE_EVENT, describe_event, __VA_ARGS__))

TEST(unknown_names_are_refused)
{
	static const char *const names[] = {
		"",
		":",
		"sched",
		"sched:",
		":sched_switch",
		"sched_switch",
		"irq:sched_switch",
		"sched:sched_switch:",
		"sched:*",
		"%s%n",
		"ftrace:print",
		"syscalls:sys_enter_read",
	};
	struct spoor_describe_event event = { .size = sizeof(event) };

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		strcpy(event.source, names[i]);
		EXPECT_EQ(ENOENT, ERRNO(ioctl(raw_device(), SPOOR_DESCRIBE_EVENT, &event)))
		TH_LOG("for '%s'", names[i]);
	}
	memset(event.source, 'x', sizeof(event.source));
	EXPECT_EQ(EINVAL, ERRNO(ioctl(raw_device(), SPOOR_DESCRIBE_EVENT, &event)));
	EXPECT_EQ(EINVAL, DESCRIBE(.source = SWITCH, .part = 1));
	EXPECT_EQ(EINVAL, DESCRIBE(.source = SWITCH, .probe = UINT32_MAX));
	EXPECT_EQ(ENOENT, DESCRIBE(.source = SWITCH, .probe = SPOOR_PROBE_MARK));
	EXPECT_EQ(ENOENT,
		  ERRNO(CALL(raw_device(), SPOOR_DESCRIBE_CONTEXT, describe_context, .index = -1)));
	EXPECT_EQ(EINVAL, ERRNO(CALL(raw_device(), SPOOR_GET_SYSCALL, get_syscall)));
	EXPECT_EQ(ENOENT, ERRNO(CALL(raw_device(), SPOOR_GET_SYSCALL, get_syscall,
				     .probe = SPOOR_PROBE_SYSCALL, .number = UINT32_MAX)));
}

TEST_F(objects, a_probe_that_takes_no_parameters_refuses_them)
{
	static const struct spoor_add_event sources[] = {
		{ .probe = SPOOR_PROBE_TRACEPOINT, .source = SWITCH },
		{ .probe = SPOOR_PROBE_SYSCALL, .source = "lseek" },
		{ .probe = SPOOR_PROBE_KPROBE, .source = "vfs_rename" },
		{ .probe = SPOOR_PROBE_MARK, .source = "mark" },
	};
	struct spoor_field field;
	uint64_t params = 0;

	for (size_t i = 0; i < ARRAY_SIZE(sources); i++) {
		struct spoor_add_event add = sources[i];
		struct spoor_describe_event describe = {
			.size = sizeof(describe),
			.probe = add.probe,
			.params = (uintptr_t)&params,
			.params_size = sizeof(params),
		};

		strcpy(describe.source, add.source);
		add.params = describe.params;
		add.params_size = describe.params_size;
		EXPECT_EQ(EINVAL, ERRNO(ioctl(raw_device(), SPOOR_DESCRIBE_EVENT, &describe)));
		EXPECT_EQ(EINVAL, ERRNO(channel_try_add(self->channel, &add)));
		add.params_size = describe.params_size = 0;
		EXPECT_EQ(0, ERRNO(ioctl(raw_device(), SPOOR_DESCRIBE_EVENT, &describe)));
		EXPECT_EQ(0, ERRNO(channel_try_add(self->channel, &add)));
	}
	EXPECT_EQ(EINVAL, DESCRIBE(.source = SWITCH, .reserved2 = 1));
	EXPECT_EQ(EFAULT, DESCRIBE(.source = SWITCH, .nr_fields = 1, .roles = BAD_ADDRESS,
				   .fields = (uintptr_t)&field));
}

#define CREATE(...)	  ERRNO(CALL(self->session, SPOOR_CREATE_CHANNEL, create_channel, __VA_ARGS__))
#define CREATE_SMALL(...) CREATE(.subbuf_size = getpagesize(), .nr_subbufs = 2, __VA_ARGS__)

TEST_F(objects, a_channel_has_limits)
{
	struct spoor_info info = raw_info();
	const uint32_t sizes[] = { 0, 1, info.min_subbuf_size + 1,
				   info.max_subbuf_size + info.min_subbuf_size, 1U << 31 };
	const uint32_t counts[] = { 0, info.min_subbufs - 1, info.max_subbufs + 1, UINT32_MAX };
	uint8_t cpus[1024] = {};
	unsigned int id = 100;

	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++)
		EXPECT_EQ(EINVAL, CREATE(.id = id, .subbuf_size = sizes[i], .nr_subbufs = 2));
	for (size_t i = 0; i < ARRAY_SIZE(counts); i++)
		EXPECT_EQ(EINVAL, CREATE(.id = id, .subbuf_size = 65536, .nr_subbufs = counts[i]));
	EXPECT_EQ(EEXIST, CREATE_SMALL(.id = self->channel->id));
	EXPECT_EQ(EFAULT, CREATE_SMALL(.id = id, .cpus = BAD_ADDRESS, .cpus_size = 1));
	EXPECT_EQ(EINVAL, CREATE_SMALL(.id = id, .cpus = (uintptr_t)cpus, .cpus_size = 8));
	EXPECT_EQ(EINVAL, CREATE_SMALL(.id = id, .cpus = (uintptr_t)cpus, .cpus_size = -1));
	cpus[0] = 1;
	cpus[info.nr_cpus / 8] |= 1 << info.nr_cpus % 8;
	EXPECT_EQ(EINVAL, CREATE_SMALL(.id = id, .cpus = (uintptr_t)cpus, .cpus_size = 1024));

	while (id < 1000 && !CREATE_SMALL(.id = id))
		id++;
	EXPECT_EQ(ENOSPC, errno);
	EXPECT_EQ(100 + 63, id);
}

#define ON_CHANNEL(command, ...) ERRNO(CALL(self->channel->fd, command, __VA_ARGS__))
#define ADD(...)		 ON_CHANNEL(SPOOR_ADD_EVENT, add_event, __VA_ARGS__)
#define ADD_LSEEK(...)		 ADD(.probe = SPOOR_PROBE_SYSCALL, .source = "lseek", __VA_ARGS__)
#define CONTEXT(...)		 ON_CHANNEL(SPOOR_ADD_CONTEXT, add_context, __VA_ARGS__)
#define FOLLOW(...)		 ERRNO(CALL(self->session, SPOOR_FOLLOW, follow, __VA_ARGS__))

TEST_F(objects, event_ids_are_checked)
{
	EXPECT_EQ(ENOENT, ADD(.source = "sched:sched_swatch"));
	EXPECT_EQ(EINVAL, ADD(.source = SWITCH, .id = SPOOR_EVENT_ID_MAX + 1));
	EXPECT_EQ(EINVAL, ADD_LSEEK(.id = SPOOR_EVENT_ID_MAX));
	EXPECT_EQ(EINVAL, ADD_LSEEK(.id = UINT32_MAX));
	EXPECT_EQ(EINVAL, ADD(.source = SWITCH, .flags = SPOOR_EVENT_SILENT));
	EXPECT_EQ(0, ADD(.source = SWITCH, .id = 5));
	EXPECT_EQ(EEXIST, ADD(.source = SWITCH, .id = 5));
	EXPECT_EQ(EEXIST, ADD_LSEEK(.id = 4));
	EXPECT_EQ(0, ADD_LSEEK(.id = 3));
	EXPECT_EQ(ENOENT, ON_CHANNEL(SPOOR_ENABLE_EVENT, enable_event, .id = 4));
	EXPECT_EQ(ENOENT, ON_CHANNEL(SPOOR_ENABLE_EVENT, enable_event, .id = UINT32_MAX));
}

#define END .if_true = SPOOR_TEST_ACCEPT, .if_false = SPOOR_TEST_REJECT

TEST_F(objects, filters_are_checked)
{
	/* Field 0 is text and field 1 a number. */
	const struct spoor_test bad[] = {
		{ .index = 1, .if_true = 0, .if_false = SPOOR_TEST_REJECT },
		{ .index = 1, .if_true = SPOOR_TEST_ACCEPT, .if_false = 1 },
		{ .index = 7, END },
		{ .index = 0, END },
		{ .index = 1, .op = SPOOR_OP_TEXT_GLOB + 1, END },
		{ .index = 1, .op = SPOOR_OP_TEXT_EQ, END },
		{ .index = 0, .op = SPOOR_OP_TEXT_EQ, .value = 3, END },
		{ .index = 0, .op = SPOOR_OP_TEXT_EQ, .value = 1ULL << 32, END },
		{ .index = 1, .operand = SPOOR_OPERAND_CONTEXT + 1, END },
		{ .index = 1000, .operand = SPOOR_OPERAND_CONTEXT, END },
		{ .index = raw_context("stack", NULL), .operand = SPOOR_OPERAND_CONTEXT, END },
	}, good = { .index = 0, .op = SPOOR_OP_TEXT_EQ, END };
	uintptr_t tests = (uintptr_t)&good, text = (uintptr_t) "sh";
	struct spoor_info info = raw_info();

	for (size_t i = 0; i < ARRAY_SIZE(bad); i++) {
		EXPECT_EQ(EINVAL,
			  ADD(.source = SWITCH, .filters = { { (uintptr_t)&bad[i], text, 1, 3 } }))
		TH_LOG("for program %zu", i);
	}
	EXPECT_EQ(EINVAL, ADD(.source = SWITCH, .filters = { { tests, text, 1, 2 } }));
	EXPECT_EQ(EINVAL, ADD(.source = SWITCH, .filters = { { tests, text, 1, 0 } }));
	EXPECT_EQ(EINVAL, ADD(.source = SWITCH,
			      .filters = { { tests, text, info.max_filter_tests + 1, 3 } }));
	EXPECT_EQ(EINVAL, ADD(.source = SWITCH,
			      .filters = { { tests, text, 1, info.max_filter_text + 1 } }));
	EXPECT_EQ(EFAULT, ADD(.source = SWITCH, .filters = { { BAD_ADDRESS, text, 1, 3 } }));
	EXPECT_EQ(EFAULT, ADD(.source = SWITCH, .filters = { { tests, BAD_ADDRESS, 1, 3 } }));
	EXPECT_EQ(EINVAL, ADD(.source = SWITCH, .filters[1] = { tests, text, 1, 3 }));
	EXPECT_EQ(0, ADD(.source = SWITCH, .filters = { { tests, text, 1, 3 } }));
}

#define ADD_SAMPLE(...)                                                             \
	ADD(.probe = SPOOR_PROBE_SAMPLE, .source = "sample",                        \
	    .params = (uintptr_t)(struct spoor_sample_params[]){ { __VA_ARGS__ } }, \
	    .params_size = sizeof(struct spoor_sample_params))

TEST_F(objects, samples_and_user_stacks_have_limits)
{
	unsigned int ustack = raw_context("ustack", NULL);

	EXPECT_EQ(EINVAL, CONTEXT(.ustack_size = 8));
	EXPECT_EQ(EINVAL, CONTEXT(.flags = SPOOR_CONTEXT_PERF, .perf_type = PERF_TYPE_SOFTWARE,
				  .ustack_size = 8));
	EXPECT_EQ(EINVAL, CONTEXT(.index = ustack, .ustack_size = SPOOR_USTACK_MAX + 1));
	EXPECT_EQ(0, CONTEXT(.index = ustack, .ustack_size = SPOOR_USTACK_MAX));

	EXPECT_EQ(ENOENT, ADD(.probe = SPOOR_PROBE_SAMPLE, .source = "cycles"));
	EXPECT_EQ(EINVAL, ADD_SAMPLE(SPOOR_SAMPLE_MIN_PERIOD - 1, 0));
	EXPECT_EQ(EINVAL, ADD_SAMPLE(SPOOR_SAMPLE_MIN_PERIOD, SPOOR_USTACK_MAX + 1));
	EXPECT_EQ(0, ADD_SAMPLE(SPOOR_SAMPLE_MIN_PERIOD, SPOOR_USTACK_MAX));
}

#define ADD_WAIT(...)                                                             \
	ADD(.probe = SPOOR_PROBE_WAIT, .source = "wait",                          \
	    .params = (uintptr_t)(struct spoor_wait_params[]){ { __VA_ARGS__ } }, \
	    .params_size = sizeof(struct spoor_wait_params))

TEST_F(objects, waits_and_timed_sources_are_checked)
{
	EXPECT_EQ(EINVAL, ADD(.source = SWITCH, .flags = SPOOR_EVENT_TIMED));
	EXPECT_EQ(ENOENT, ADD(.probe = SPOOR_PROBE_WAIT, .source = "sleep"));
	EXPECT_EQ(EINVAL, ADD_WAIT(SPOOR_WAIT_MIN_THRESHOLD - 1, 0));
	EXPECT_EQ(EINVAL, ADD_WAIT(SPOOR_WAIT_MIN_THRESHOLD, SPOOR_USTACK_MAX + 1));
	EXPECT_EQ(EINVAL, ADD_WAIT(SPOOR_WAIT_MIN_THRESHOLD, 0, 1));
	EXPECT_EQ(0, ADD_WAIT(SPOOR_WAIT_MIN_THRESHOLD, SPOOR_USTACK_MAX));
}

TEST_F(objects, contexts_scopes_and_streams_are_checked)
{
	unsigned int added = 1;

	EXPECT_EQ(ENOENT, CONTEXT(.index = 1000));
	EXPECT_EQ(EINVAL, CONTEXT(.perf_config = 1));
	EXPECT_EQ(EINVAL, CONTEXT(.flags = SPOOR_CONTEXT_PERF, .index = 1));
	EXPECT_EQ(EINVAL, CONTEXT(.flags = SPOOR_CONTEXT_PERF, .perf_type = PERF_TYPE_TRACEPOINT));
	EXPECT_EQ(ENOENT, CONTEXT(.flags = SPOOR_CONTEXT_PERF, .perf_type = PERF_TYPE_SOFTWARE,
				  .perf_config = 1000));
	EXPECT_EQ(0, CONTEXT());
	EXPECT_EQ(EEXIST, CONTEXT());
	while (added < 1000 &&
	       !CONTEXT(.flags = SPOOR_CONTEXT_PERF, .perf_type = PERF_TYPE_SOFTWARE))
		added++;
	EXPECT_EQ(ENOSPC, errno);
	EXPECT_EQ(raw_info().max_contexts, added);

	EXPECT_EQ(EINVAL, FOLLOW(.target = 0));
	EXPECT_EQ(EINVAL, FOLLOW(.target = -1));
	EXPECT_EQ(EINVAL, FOLLOW(.flags = SPOOR_FOLLOW_PATH, .target = 1));
	EXPECT_EQ(ESRCH, FOLLOW(.target = INT32_MAX));
	EXPECT_EQ(EBADF, FOLLOW(.flags = SPOOR_FOLLOW_CGROUP, .target = -1));
	EXPECT_EQ(EBADF, FOLLOW(.flags = SPOOR_FOLLOW_CGROUP, .target = self->session));
	EXPECT_EQ(EINVAL, FOLLOW(.flags = SPOOR_FOLLOW_CGROUP | SPOOR_FOLLOW_FROM_EXEC));
	EXPECT_EQ(EINVAL, ERRNO(CALL(self->session, SPOOR_ACK_MODULES, ack_modules, .modules = 1)));
	EXPECT_EQ(EINVAL,
		  ERRNO(CALL(self->session, SPOOR_ATTACH, attach, .kind = SPOOR_NR_ATTACHMENTS)));
	EXPECT_EQ(E2BIG, ERRNO(CALL(self->session, SPOOR_ATTACH, attach,
				    .length = SPOOR_MAX_ATTACHMENT + 1)));
	EXPECT_EQ(EFAULT, ERRNO(CALL(self->session, SPOOR_ATTACH, attach, .length = 1,
				     .data = BAD_ADDRESS)));

	EXPECT_EQ(EBUSY, ON_CHANNEL(SPOOR_OPEN_STREAM, open_stream, .cpu = 0));
	EXPECT_EQ(ENODEV, ON_CHANNEL(SPOOR_OPEN_STREAM, open_stream, .cpu = raw_info().nr_cpus));
	EXPECT_EQ(ENODEV, ON_CHANNEL(SPOOR_OPEN_STREAM, open_stream, .cpu = UINT32_MAX));
}

TEST_F(objects, each_command_has_its_time)
{
	EXPECT_EQ(0, session_state(self->session));
	EXPECT_EQ(0, ADD(.source = SWITCH));
	EXPECT_EQ(EBUSY, CONTEXT());

	session_start(self->session);
	EXPECT_EQ(SPOOR_SESSION_STARTED, session_state(self->session));
	EXPECT_EQ(EBUSY, ERRNO(REQUEST(self->session, SPOOR_START, 0)));
	EXPECT_EQ(EBUSY, CREATE_SMALL(.id = 100));
	EXPECT_EQ(EBUSY, FOLLOW(.target = 1));
	EXPECT_EQ(0, ADD(.source = SWITCH, .id = 1));

	session_stop(self->session);
	EXPECT_EQ(SPOOR_SESSION_STARTED | SPOOR_SESSION_STOPPED, session_state(self->session));
	EXPECT_EQ(EBUSY, ERRNO(REQUEST(self->session, SPOOR_START, 0)));
	EXPECT_EQ(EBUSY, ERRNO(REQUEST(self->session, SPOOR_STOP, 0)));
	EXPECT_EQ(EBUSY, ADD(.source = SWITCH, .id = 2));
	EXPECT_EQ(EBUSY, ON_CHANNEL(SPOOR_ENABLE_EVENT, enable_event));
	EXPECT_EQ(0, ERRNO(REQUEST(self->fds[STREAM], SPOOR_FLUSH, 0)));
}

TEST_HARNESS_MAIN
