// SPDX-License-Identifier: GPL-2.0
/* The public library. It needs nothing but libc; libspoor(3) describes each function. */
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "spoor.h"

static int result(long ret)
{
	return ret < 0 ? -errno : (int)ret;
}

/* A failed call has changed nothing, so one that a signal broke off can be made again. */
static int call(int fd, unsigned long command, void *argument)
{
	return result(TEMP_FAILURE_RETRY(ioctl(fd, command, argument)));
}

static int request(int fd, unsigned long command, unsigned int flags)
{
	struct spoor_request arg = { .size = sizeof(arg), .flags = flags };

	return call(fd, command, &arg);
}

static int query(int fd, unsigned long command, void *answer, size_t size)
{
	struct spoor_request head = { .size = size };

	if (size < sizeof(head) || size != head.size)
		return -EINVAL;
	memset(answer, 0, size);
	memcpy(answer, &head, sizeof(head));
	return call(fd, command, answer);
}

static bool copy_name(char to[SPOOR_NAME_SIZE], const char *name)
{
	return memccpy(to, name, '\0', SPOOR_NAME_SIZE);
}

int spoor_open(void)
{
	return result(open(SPOOR_DEVICE, O_RDWR | O_CLOEXEC));
}

int spoor_open_marks(void)
{
	return result(open(SPOOR_DEVICE, O_WRONLY | O_CLOEXEC));
}

int spoor_mark(int device, const char *text)
{
	return TEMP_FAILURE_RETRY(write(device, text, strlen(text))) < 0 ? -errno : 0;
}

int spoor_create_session(int device, unsigned int flags)
{
	return request(device, SPOOR_CREATE_SESSION, flags);
}

int spoor_describe_context(int device, unsigned int index, struct spoor_field *field)
{
	struct spoor_describe_context arg = { .size = sizeof(arg), .index = index };
	int ret = call(device, SPOOR_DESCRIBE_CONTEXT, &arg);

	if (!ret)
		*field = arg.field;
	return ret;
}

int spoor_next_syscall(int device, enum spoor_probe_id probe, unsigned int number,
		       char name[SPOOR_NAME_SIZE])
{
	struct spoor_get_syscall arg = { .size = sizeof(arg), .probe = probe, .number = number };
	int ret = call(device, SPOOR_GET_SYSCALL, &arg);

	if (ret)
		return ret;
	memcpy(name, arg.source, SPOOR_NAME_SIZE);
	return arg.number;
}

int spoor_describe_event_sized(int device, enum spoor_probe_id probe, const char *source,
			       unsigned int part, struct spoor_field *fields,
			       unsigned int nr_fields, struct spoor_describe_event *event,
			       size_t size)
{
	struct spoor_describe_event arg = {
		.size = sizeof(arg),
		.probe = probe,
		.part = part,
		.fields = (uintptr_t)fields,
		.nr_fields = nr_fields,
	};
	int ret;

	if (!copy_name(arg.source, source))
		return -ENAMETOOLONG;
	ret = call(device, SPOOR_DESCRIBE_EVENT, &arg);
	if (ret)
		return ret;
	if (event) {
		memset(event, 0, size);
		memcpy(event, &arg, size < sizeof(arg) ? size : sizeof(arg));
	}
	return arg.nr_fields;
}

int spoor_describe_source(int device, struct spoor_describe_event *description)
{
	return call(device, SPOOR_DESCRIBE_EVENT, description) ?: (int)description->nr_fields;
}

int spoor_get_task_ids_sized(int device, int thread, struct spoor_task_ids *ids, size_t size)
{
	if (size < offsetof(struct spoor_task_ids, tid) || size != (uint32_t)size)
		return -EINVAL;
	memset(ids, 0, size);
	ids->size = size;
	ids->target = thread;
	return call(device, SPOOR_GET_TASK_IDS, ids);
}

int spoor_get_info_sized(int device, struct spoor_info *info, size_t size)
{
	return query(device, SPOOR_GET_INFO, info, size);
}

int spoor_create_channel(int session, unsigned int id, uint32_t subbuf_size, uint32_t nr_subbufs,
			 const uint8_t *cpus, size_t cpus_size, unsigned int flags)
{
	struct spoor_create_channel arg = {
		.size = sizeof(arg),
		.flags = flags,
		.id = id,
		.subbuf_size = subbuf_size,
		.nr_subbufs = nr_subbufs,
		.cpus_size = cpus ? cpus_size : 0,
		.cpus = (uintptr_t)cpus,
	};

	return call(session, SPOOR_CREATE_CHANNEL, &arg);
}

int spoor_follow(int session, int target, unsigned int flags)
{
	struct spoor_follow arg = { .size = sizeof(arg), .flags = flags, .target = target };

	return call(session, SPOOR_FOLLOW, &arg);
}

int spoor_start(int session)
{
	return request(session, SPOOR_START, 0);
}

int spoor_stop(int session)
{
	return request(session, SPOOR_STOP, 0);
}

int spoor_stop_on_close(int session)
{
	return request(session, SPOOR_STOP, SPOOR_STOP_ON_CLOSE);
}

int spoor_set_trigger(int session, unsigned int flags)
{
	return request(session, SPOOR_SET_TRIGGER, flags);
}

int spoor_ack_modules(int session, uint32_t modules)
{
	struct spoor_ack_modules arg = { .size = sizeof(arg), .modules = modules };

	return call(session, SPOOR_ACK_MODULES, &arg);
}

int spoor_attach(int session, unsigned int kind, const void *data, size_t length)
{
	struct spoor_attach arg = { sizeof(arg), 0, kind, length, (uintptr_t)data };

	return length > SPOOR_MAX_ATTACHMENT ? -E2BIG : call(session, SPOOR_ATTACH, &arg);
}

int spoor_get_session_status_sized(int session, struct spoor_session_status *status, size_t size)
{
	return query(session, SPOOR_GET_SESSION_STATUS, status, size);
}

int spoor_add_context(int channel, unsigned int index)
{
	struct spoor_add_context arg = { .size = sizeof(arg), .index = index };

	return call(channel, SPOOR_ADD_CONTEXT, &arg);
}

int spoor_add_user_stack(int channel, unsigned int index, uint32_t copy_size)
{
	struct spoor_add_context arg = { .size = sizeof(arg),
					 .index = index,
					 .ustack_size = copy_size };

	return call(channel, SPOOR_ADD_CONTEXT, &arg);
}

int spoor_add_perf_counter(int channel, uint32_t type, uint64_t config)
{
	struct spoor_add_context arg = {
		.size = sizeof(arg),
		.flags = SPOOR_CONTEXT_PERF,
		.perf_type = type,
		.perf_config = config,
	};

	return call(channel, SPOOR_ADD_CONTEXT, &arg);
}

int spoor_add_event(int channel, enum spoor_probe_id probe, const char *source, unsigned int id,
		    const struct spoor_program *filters, unsigned int flags)
{
	struct spoor_add_event arg = {
		.size = sizeof(arg),
		.flags = flags,
		.probe = probe,
		.id = id,
	};

	if (!copy_name(arg.source, source))
		return -ENAMETOOLONG;
	if (filters)
		memcpy(arg.filters, filters, sizeof(arg.filters));
	return call(channel, SPOOR_ADD_EVENT, &arg);
}

int spoor_add_source(int channel, const struct spoor_add_event *event)
{
	return call(channel, SPOOR_ADD_EVENT, (void *)event);
}

int spoor_enable_event(int channel, unsigned int id, bool enable)
{
	struct spoor_enable_event arg = {
		.size = sizeof(arg),
		.flags = enable ? 0 : SPOOR_EVENT_DISABLED,
		.id = id,
	};

	return call(channel, SPOOR_ENABLE_EVENT, &arg);
}

int spoor_open_stream(int channel, unsigned int cpu, unsigned int flags)
{
	struct spoor_open_stream arg = { .size = sizeof(arg), .flags = flags, .cpu = cpu };

	return call(channel, SPOOR_OPEN_STREAM, &arg);
}

int spoor_flush(int stream)
{
	return request(stream, SPOOR_FLUSH, 0);
}

int spoor_peek(int stream, uint32_t skip, void *buffer)
{
	struct spoor_peek arg = { .size = sizeof(arg), .skip = skip, .buffer = (uintptr_t)buffer };

	return call(stream, SPOOR_PEEK, &arg) ?: (int)arg.complete;
}

int spoor_get_stream_status_sized(int stream, struct spoor_stream_status *status, size_t size)
{
	return query(stream, SPOOR_GET_STREAM_STATUS, status, size);
}
