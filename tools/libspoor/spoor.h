/* SPDX-License-Identifier: GPL-2.0 */
/*
 * libspoor: one function for each ioctl of /dev/spoor. See libspoor(3).
 *
 * Objects are plain descriptors, which close() ends. A function returns a
 * descriptor, a count or 0, and on failure a negative errno, whose meaning is
 * in spoor_ioctl.h. The library keeps no state, so any thread may call it.
 */
#ifndef SPOOR_H
#define SPOOR_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "spoor_ioctl.h"
#include "spoor_packet.h"

#ifdef __cplusplus
extern "C" {
#endif

/* The device */
int spoor_open(void);
int spoor_open_marks(void);
int spoor_mark(int device, const char *text);
int spoor_create_session(int device, unsigned int flags);
int spoor_describe_context(int device, unsigned int index, struct spoor_field *field);
/* Returns the number of the first call at or after @number. */
int spoor_next_syscall(int device, enum spoor_probe_id probe, unsigned int number,
		       char name[SPOOR_NAME_SIZE]);
/* Fills up to @nr_fields and returns how many the event has. @event may be NULL. */
int spoor_describe_event_sized(int device, enum spoor_probe_id probe, const char *source,
			       unsigned int part, struct spoor_field *fields,
			       unsigned int nr_fields, struct spoor_describe_event *event,
			       size_t size);
/* The same with all that the ioctl takes. The caller sets @description->size. */
int spoor_describe_source(int device, struct spoor_describe_event *description);
int spoor_get_task_ids_sized(int device, int thread, struct spoor_task_ids *ids, size_t size);
int spoor_get_info_sized(int device, struct spoor_info *info, size_t size);

/* A trace session. @cpus is a bitmap of @cpus_size bytes, or NULL for every CPU. */
int spoor_create_channel(int session, unsigned int id, uint32_t subbuf_size, uint32_t nr_subbufs,
			 const uint8_t *cpus, size_t cpus_size, unsigned int flags);
int spoor_follow(int session, int target, unsigned int flags);
int spoor_start(int session);
int spoor_stop(int session);
int spoor_stop_on_close(int session);
int spoor_set_trigger(int session, unsigned int flags);
int spoor_ack_modules(int session, uint32_t modules);
int spoor_attach(int session, unsigned int kind, const void *data, size_t length);
int spoor_get_session_status_sized(int session, struct spoor_session_status *status, size_t size);

/* A channel. @filters is NULL, or has SPOOR_MAX_PARTS programs. */
int spoor_add_context(int channel, unsigned int index);
int spoor_add_user_stack(int channel, unsigned int index, uint32_t copy_size);
int spoor_add_perf_counter(int channel, uint32_t type, uint64_t config);
int spoor_add_event(int channel, enum spoor_probe_id probe, const char *source, unsigned int id,
		    const struct spoor_program *filters, unsigned int flags);
/* The same with all that the ioctl takes. The caller sets @event->size. */
int spoor_add_source(int channel, const struct spoor_add_event *event);
int spoor_enable_event(int channel, unsigned int id, bool enable);
int spoor_open_stream(int channel, unsigned int cpu, unsigned int flags);

/* A stream, whose data comes by poll(), splice() and read() */
int spoor_flush(int stream);
/* @buffer has room for a sub-buffer. Returns 1 if the ring had begun no other record, else 0. */
int spoor_peek(int stream, uint32_t skip, void *buffer);
int spoor_get_stream_status_sized(int stream, struct spoor_stream_status *status, size_t size);

/* Structures grow, so these tell the library how large the caller's own are. */
#define spoor_describe_event(device, probe, source, part, fields, nr_fields, event)       \
	spoor_describe_event_sized(device, probe, source, part, fields, nr_fields, event, \
				   sizeof(struct spoor_describe_event))
#define spoor_get_task_ids(device, thread, ids) \
	spoor_get_task_ids_sized(device, thread, ids, sizeof(struct spoor_task_ids))
#define spoor_get_info(device, info) spoor_get_info_sized(device, info, sizeof(struct spoor_info))
#define spoor_get_session_status(session, status) \
	spoor_get_session_status_sized(session, status, sizeof(struct spoor_session_status))
#define spoor_get_stream_status(stream, status) \
	spoor_get_stream_status_sized(stream, status, sizeof(struct spoor_stream_status))

#ifdef __cplusplus
}
#endif

#endif
