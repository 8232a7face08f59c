// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "raw.h"

static int device = -1;

/* The device, opened at first use. */
int raw_device(void)
{
	if (device < 0)
		device = MUST(open(SPOOR_DEVICE, O_RDWR | O_CLOEXEC));
	return device;
}

void raw_device_close(void)
{
	close(device);
	device = -1;
}

struct spoor_info raw_info(void)
{
	struct spoor_info info = { .size = sizeof(info) };

	MUST(ioctl(raw_device(), SPOOR_GET_INFO, &info));
	return info;
}

/* NULL, with errno, if the module refuses. */
static struct layout *describe(unsigned int probe, const char *source, unsigned int part,
			       uint64_t params, uint32_t params_size)
{
	struct layout *layout = zalloc(sizeof(*layout));
	struct spoor_describe_event event = {
		.size = sizeof(event),
		.probe = probe,
		.part = part,
		.fields = (uintptr_t)layout->fields,
		.nr_fields = RAW_MAX_FIELDS,
		.params = params,
		.params_size = params_size,
	};

	snprintf(event.source, sizeof(event.source), "%s", source);
	if (ioctl(raw_device(), SPOOR_DESCRIBE_EVENT, &event)) {
		free(layout);
		return NULL;
	}
	CHECK(event.nr_fields <= RAW_MAX_FIELDS);
	memcpy(layout->name, event.name, sizeof(layout->name));
	layout->traits = event.traits;
	layout->nr_parts = event.nr_parts;
	layout->nr_fields = event.nr_fields;
	return layout;
}

struct layout *raw_describe(unsigned int probe, const char *source, unsigned int part)
{
	return describe(probe, source, part, 0, 0);
}

/* The index of a context field. @field may be NULL. */
int raw_context(const char *name, struct spoor_field *field)
{
	for (unsigned int i = 0;; i++) {
		struct spoor_describe_context context = { .size = sizeof(context), .index = i };

		if (ioctl(raw_device(), SPOOR_DESCRIBE_CONTEXT, &context))
			fail("no context field '%s': %m", name);
		if (strcmp(context.field.name, name))
			continue;
		if (field)
			*field = context.field;
		return i;
	}
}

/* The index of a field, or -1. */
int layout_find(const struct layout *layout, const char *field)
{
	for (unsigned int i = 0; i < layout->nr_fields; i++)
		if (!strcmp(layout->fields[i].name, field))
			return i;
	return -1;
}

int session_create(unsigned int flags)
{
	return MUST(REQUEST(raw_device(), SPOOR_CREATE_SESSION, flags));
}

void session_follow(int session, pid_t pid)
{
	MUST(CALL(session, SPOOR_FOLLOW, follow, .target = pid));
}

void session_start(int session)
{
	MUST(REQUEST(session, SPOOR_START, 0));
}

void session_stop(int session)
{
	MUST(REQUEST(session, SPOOR_STOP, 0));
}

unsigned int session_state(int session)
{
	struct spoor_session_status status = { .size = sizeof(status) };

	MUST(ioctl(session, SPOOR_GET_SESSION_STATUS, &status));
	return status.state;
}

/* The bookkeeping alone, for a channel that the caller makes or reads from disk. */
struct channel *channel_new(unsigned int id)
{
	struct channel *channel = zalloc(sizeof(*channel));

	channel->fd = -1;
	channel->id = id;
	for (int cpu = 0; cpu < RAW_MAX_CPUS; cpu++)
		channel->streams[cpu].fd = -1;
	return channel;
}

/* On every CPU. @subbuf_size is rounded up to whole pages. */
struct channel *channel_create(int session, unsigned int flags, size_t subbuf_size, int subbufs)
{
	static unsigned int next_id;
	struct channel *channel = channel_new(next_id++);
	size_t page = getpagesize();

	channel->fd = MUST(CALL(session, SPOOR_CREATE_CHANNEL, create_channel, .flags = flags,
				.id = channel->id, .nr_subbufs = subbufs,
				.subbuf_size = (subbuf_size + page - 1) / page * page));
	return channel;
}

void channel_context(struct channel *channel, const char *name)
{
	struct layout *context = &channel->context;
	int index = raw_context(name, &context->fields[context->nr_fields++]);

	MUST(CALL(channel->fd, SPOOR_ADD_CONTEXT, add_context, .index = index));
}

void channel_all_contexts(struct channel *channel)
{
	struct spoor_describe_context context = { .size = sizeof(context) };

	for (; !ioctl(raw_device(), SPOOR_DESCRIBE_CONTEXT, &context); context.index++)
		channel_context(channel, context.field.name);
}

/* Returns 0, or -1 with errno. */
int channel_try_counter(struct channel *channel, const char *name, uint32_t type, uint64_t config)
{
	struct spoor_field field = { .size = sizeof(uint64_t), .count = 1 };
	int result = CALL(channel->fd, SPOOR_ADD_CONTEXT, add_context, .flags = SPOOR_CONTEXT_PERF,
			  .perf_type = type, .perf_config = config);

	if (result)
		return result;
	strcpy(field.name, name);
	channel->context.fields[channel->context.nr_fields++] = field;
	return 0;
}

/* Note the layouts of an event that has been added. */
void channel_learn(struct channel *channel, const struct spoor_add_event *event)
{
	struct layout *first, *second = NULL;

	first = describe(event->probe, event->source, 0, event->params, event->params_size);
	CHECK(first);
	channel->events[event->id] = first;
	if (first->nr_parts > 1) {
		second = describe(event->probe, event->source, 1, event->params,
				  event->params_size);
		CHECK(second);
		channel->events[event->id + 1] = second;
	}
	if (event->id == channel->next_event_id)
		channel->next_event_id += first->nr_parts;
}

/* Add @event under its own id, or the next free one if that is 0. Returns the id, or -1. */
int channel_try_add(struct channel *channel, struct spoor_add_event *event)
{
	event->size = sizeof(*event);
	event->id = event->id ?: channel->next_event_id;
	if (ioctl(channel->fd, SPOOR_ADD_EVENT, event))
		return -1;
	channel_learn(channel, event);
	return event->id;
}

int channel_add(struct channel *channel, unsigned int probe, const char *source)
{
	struct spoor_add_event event = { .probe = probe };

	snprintf(event.source, sizeof(event.source), "%s", source);
	if (channel_try_add(channel, &event) < 0)
		fail("cannot add %s: %m", source);
	return event.id;
}

void channel_enable(struct channel *channel, unsigned int id, bool on)
{
	MUST(CALL(channel->fd, SPOOR_ENABLE_EVENT, enable_event, .id = id,
		  .flags = on ? 0 : SPOOR_EVENT_DISABLED));
}

/* A CPU's stream, opened at first use. */
struct stream *channel_stream(struct channel *channel, int cpu)
{
	struct stream *stream = &channel->streams[cpu];

	CHECK(cpu < RAW_MAX_CPUS);
	if (stream->fd < 0)
		stream->fd = MUST(CALL(channel->fd, SPOOR_OPEN_STREAM, open_stream, .cpu = cpu));
	return stream;
}

/* Read what every CPU has: after session_stop(), that is everything. */
void channel_drain(struct channel *channel)
{
	int nr_cpus = raw_info().nr_cpus;

	for (int cpu = 0; cpu < nr_cpus; cpu++)
		stream_drain(channel_stream(channel, cpu));
}

void channel_close(struct channel *channel)
{
	for (int cpu = 0; cpu < RAW_MAX_CPUS; cpu++) {
		if (channel->streams[cpu].fd >= 0)
			close(channel->streams[cpu].fd);
		free(channel->streams[cpu].data);
	}
	for (unsigned int id = 0; id < channel->next_event_id; id++)
		free(channel->events[id]);
	close(channel->fd);
	free(channel);
}

static void make_room(struct stream *stream, size_t size)
{
	if (stream->room - stream->size >= size)
		return;
	stream->room = 2 * stream->room + size;
	stream->data = realloc(stream->data, stream->room);
	CHECK(stream->data);
}

void stream_append(struct stream *stream, const void *data, size_t size)
{
	make_room(stream, size);
	memcpy(stream->data + stream->size, data, size);
	stream->size += size;
}

/* Read all that is there now. Returns false once the stream has ended. */
bool stream_drain(struct stream *stream)
{
	for (;;) {
		ssize_t got;

		make_room(stream, 65536);
		got = read(stream->fd, stream->data + stream->size, stream->room - stream->size);
		if (!got || (got < 0 && errno == EAGAIN))
			return got;
		stream->size += MUST(got);
	}
}

struct spoor_stream_status stream_status(const struct stream *stream)
{
	struct spoor_stream_status status = { .size = sizeof(status) };

	MUST(ioctl(stream->fd, SPOOR_GET_STREAM_STATUS, &status));
	return status;
}

void mark(const char *text)
{
	MUST(write(raw_device(), text, strlen(text)));
}

/* Every system call of the kernel's own kind, each with @event's flags and filters. */
void channel_add_syscalls(struct channel *channel, struct spoor_add_event event)
{
	struct spoor_get_syscall call = { .size = sizeof(call), .probe = SPOOR_PROBE_SYSCALL };

	for (; !ioctl(raw_device(), SPOOR_GET_SYSCALL, &call); call.number++) {
		event.probe = call.probe;
		event.id = 0;
		memcpy(event.source, call.source, sizeof(event.source));
		if (channel_try_add(channel, &event) < 0)
			fail("cannot add %s: %m", call.source);
	}
}

/* The tracepoints of these systems, separated by spaces, or all if NULL: "system:event" a line. */
char *tracepoints_of(const char *systems)
{
	char *all = read_file(TRACEFS "/available_events", NULL), *line;
	char *chosen = zalloc(strlen(all) + 1), *end = chosen;

	while ((line = next_line(&all))) {
		char *system = format(" %.*s ", (int)strcspn(line, ":"), line);

		if (systems ? !!strstr(format(" %s ", systems), system) :
			      !!strcmp(system, " syscalls "))
			end += sprintf(end, "%s\n", line);
	}
	return chosen;
}

/* A filter that passes every record, and so sends each through the CPU's scratch space. */
struct spoor_program filter_passing_all(void)
{
	static const struct spoor_test test = {
		.operand = SPOOR_OPERAND_CONTEXT,
		.if_true = SPOOR_TEST_ACCEPT,
		.if_false = SPOOR_TEST_ACCEPT,
	};

	return (struct spoor_program){ .tests = (uintptr_t)&test, .nr_tests = 1 };
}
