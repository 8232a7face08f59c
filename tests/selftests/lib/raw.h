/* SPDX-License-Identifier: GPL-2.0 */
/* Tracing through the bare ioctls, so that the module is tested without the library. */
#ifndef SELFTESTS_RAW_H
#define SELFTESTS_RAW_H

#include <sys/ioctl.h>

#include "abi/spoor_ioctl.h"
#include "util.h"

#define RAW_MAX_CPUS   64
#define RAW_MAX_FIELDS 96

/* An ioctl whose argument has these members: CALL(fd, SPOOR_FOLLOW, follow, .target = pid) */
#define CALL(fd, command, type, ...) \
	ioctl(fd, command,           \
	      &(struct spoor_##type){ .size = sizeof(struct spoor_##type), __VA_ARGS__ })
#define REQUEST(fd, command, bits) CALL(fd, command, request, .flags = (bits))

/* For a test or its set-up: SKIP_WITHOUT(BRIDGE) returns if SPOOR_FEATURE_BRIDGE is not set. */
#define SKIP_WITHOUT(feature)                                                              \
	do {                                                                               \
		if (!(raw_info().features & SPOOR_FEATURE_##feature))                      \
			SKIP(return, "on this kernel, spoor lacks the feature " #feature); \
	} while (0)

/* The fields of an event, or those of a channel's context. */
struct layout {
	char name[SPOOR_NAME_SIZE];
	unsigned int traits, nr_parts, nr_fields;
	struct spoor_field fields[RAW_MAX_FIELDS];
};

/* A stream, and all that has been read from it. */
struct stream {
	int fd;
	char *data;
	size_t size, room;
};

struct channel {
	int fd;
	unsigned int id, next_event_id;
	struct layout context;
	struct layout *events[SPOOR_EVENT_ID_MAX + 1];
	struct stream streams[RAW_MAX_CPUS]; /* by CPU; .fd is -1 until it is opened */
	const char *metadata;		     /* of a trace on disk, which names its events */
};

int raw_device(void);
void raw_device_close(void);
struct spoor_info raw_info(void);
struct layout *raw_describe(unsigned int probe, const char *source, unsigned int part);
int raw_context(const char *name, struct spoor_field *field);
int layout_find(const struct layout *layout, const char *field);

int session_create(unsigned int flags);
void session_follow(int session, pid_t pid);
void session_start(int session);
void session_stop(int session);
unsigned int session_state(int session);

struct channel *channel_new(unsigned int id);
struct channel *channel_create(int session, unsigned int flags, size_t subbuf_size, int subbufs);
void channel_context(struct channel *channel, const char *name);
void channel_all_contexts(struct channel *channel);
int channel_try_counter(struct channel *channel, const char *name, uint32_t type, uint64_t config);
void channel_learn(struct channel *channel, const struct spoor_add_event *event);
int channel_try_add(struct channel *channel, struct spoor_add_event *event);
int channel_add(struct channel *channel, unsigned int probe, const char *source);
void channel_add_syscalls(struct channel *channel, struct spoor_add_event event);
void channel_enable(struct channel *channel, unsigned int id, bool on);
struct stream *channel_stream(struct channel *channel, int cpu);
void channel_drain(struct channel *channel);
void channel_close(struct channel *channel);

void stream_append(struct stream *stream, const void *data, size_t size);
bool stream_drain(struct stream *stream);
struct spoor_stream_status stream_status(const struct stream *stream);

void mark(const char *text);
char *tracepoints_of(const char *systems);
struct spoor_program filter_passing_all(void);

#endif
