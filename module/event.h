/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What a probe sees of the module: how it offers its sources, describes their
 * events, and writes a record.
 *
 * A probe may run in any context, NMI included. It takes no lock and allocates
 * nothing. Its sources are freed only after spoor_synchronize() has followed
 * their detach.
 */
#ifndef SPOOR_EVENT_H
#define SPOOR_EVENT_H

#include <linux/percpu.h>
#include <linux/preempt.h>
#include <linux/sched.h>

#include "abi/spoor_ioctl.h"
#include "memory.h"
#include "scratch.h"

/* Why an event must leave the shortest path. With none set, it pays one branch for all. */
#define SPOOR_EXTRA_OFF	     BIT(0) /* not started, stopped or disabled */
#define SPOOR_EXTRA_SCOPE    BIT(1) /* only some tasks */
#define SPOOR_EXTRA_CPUS     BIT(2) /* only some CPUs */
#define SPOOR_EXTRA_FILTER   BIT(3)
#define SPOOR_EXTRA_TRIGGER  BIT(4)
#define SPOOR_EXTRA_SILENT   BIT(5)
#define SPOOR_EXTRA_CONTEXT  BIT(6) /* more than the thread's id */
#define SPOOR_EXTRA_LARGE_ID BIT(7)
#define SPOOR_EXTRA_EXCLUDES BIT(8) /* some processes are left out */

/* Without any of these, an event is wanted. */
#define SPOOR_EXTRAS_SELECTING \
	(SPOOR_EXTRA_OFF | SPOOR_EXTRA_SCOPE | SPOOR_EXTRA_CPUS | SPOOR_EXTRA_EXCLUDES)

/**
 * struct spoor_event - one part of a source, as one channel records it
 * @rings: the channel's
 * @extras: SPOOR_EXTRA_*
 * @id: in its records' headers
 * @tid_size: of the context, if that is the thread's id or nothing
 * @preempt_offset: set by the probe: what its tracepoint adds to the preempt count
 * @cpu_state_hidden: set by the probe if the interrupt flag and the preempt count that it sees
 *	may not be those of the probed code, as in a breakpoint's handler
 * @processes: a short cut to the scope's bitmap, if it had one when this was turned on
 * @channel: where it records
 * @filter: or NULL
 * @layout: its description; gone once the event is in a channel
 * @duration_field: the index of the field that spoor_describe_duration() has added
 * @duration_end: where in a record that field ends; 0 if there is none
 */
struct spoor_event {
	struct ring __percpu *rings;
	u16 extras;
	u16 id;
	u16 tid_size;
	u8 preempt_offset;
	bool cpu_state_hidden;
	const unsigned long *processes;
	struct spoor_channel *channel;
	struct spoor_filter *filter;
	struct spoor_layout *layout;
	u16 duration_field;
	u16 duration_end;
};

/**
 * struct spoor_source - something to record; a probe embeds it in its own state
 * @events: its parts
 * @ignored_tgid: the process whose system calls, waits and uprobes are left out, or -1
 * @probe: who made it
 * @traits: SPOOR_TRAIT_*
 * @nr_events: how many parts spoor_describe() has begun
 * @error: the first failure while describing; later, why it has missed events while attached
 * @trigger: it must see an occurrence after the session's other sources have, since
 *	the rings that it holds would drop their records
 * @timed: as in SPOOR_EVENT_TIMED
 * @unscoped: set by the probe if the events belong to no task's scope
 * @attached: between the probe's attach and detach
 * @gone: set by the probe once it has let go for good, and no CPU is inside it
 */
struct spoor_source {
	struct spoor_event events[SPOOR_MAX_PARTS];
	pid_t ignored_tgid;
	const struct spoor_probe *probe;
	u32 traits;
	u32 nr_events;
	int error;
	bool trigger;
	bool timed;
	bool unscoped;
	bool attached;
	bool gone;
};

/**
 * struct spoor_query - how user space names a source; it lasts only as long as the search
 * @name: within its probe
 * @params: a copy of its parameters, or NULL
 * @params_size: in bytes
 * @timed: as in SPOOR_EVENT_TIMED
 */
struct spoor_query {
	const char *name;
	const void *params;
	u32 params_size;
	bool timed;
};

/**
 * struct spoor_probe - one kind of source; all of these may sleep
 * @init: optional, as the module loads
 * @exit: optional, as it unloads
 * @find: make and describe a zeroed source, or give ERR_PTR(-ENOENT)
 * @attach: begin to call the functions below for it. A failure leaves no probe of its own running.
 * @detach: cease to, without waiting for calls under way
 * @refresh: optional: SPOOR_EXTRA_OFF or the scope may have changed, attached or not
 * @release: free what @find made
 * @syscall: optional: name the first call whose number is at least *@number,
 *	and store its number; NULL past the last
 * @write: optional: take what a program writes to the device
 * @features: the SPOOR_FEATURE_* that it gives this kernel
 * @max_params_size: in bytes; 0 if its sources have only names
 * @times_calls: it takes SPOOR_EVENT_TIMED
 */
struct spoor_probe {
	int (*init)(void);
	void (*exit)(void);
	struct spoor_source *(*find)(const struct spoor_query *query);
	int (*attach)(struct spoor_source *source);
	void (*detach)(struct spoor_source *source);
	void (*refresh)(struct spoor_source *source);
	void (*release)(struct spoor_source *source);
	const char *(*syscall)(u32 *number);
	ssize_t (*write)(const char __user *text, size_t size);
	u32 features;
	u32 max_params_size;
	bool times_calls;
};

struct tracepoint *spoor_kernel_tracepoint(const char *name);
unsigned int spoor_tracepoint_preempt_offset(struct tracepoint *tracepoint);
void spoor_synchronize(void);

/* For @find. A failure is kept in the source, and the module deals with it. */
__printf(2, 3) void spoor_describe(struct spoor_source *source, const char *fmt, ...);
__printf(6, 7) void spoor_describe_field(struct spoor_source *source, const char *type, u32 size,
					 u32 count, u32 flags, const char *fmt, ...);
void spoor_describe_roles(struct spoor_source *source, u32 roles);
void spoor_describe_fetched(struct spoor_source *source, u32 field, u32 status);
void spoor_describe_beginning(struct spoor_source *source);
void spoor_describe_duration(struct spoor_source *source);
void spoor_describe_stacks(struct spoor_source *source);

/* Of a field or an element of that many bytes, as described: what is no integer is bytes. */
#define SPOOR_ELEMENT_SIZE(size) ((size) == 2 || (size) == 4 || (size) == 8 ? (size) : 1)

/* A record that is written in place, with preemption off throughout. */
void *spoor_reserve(const struct spoor_event *event, size_t size, struct task_struct *subject);
void spoor_commit(const struct spoor_event *event, void *fields, size_t size);

/*
 * The steps of a record that is built aside and then copied. Preemption is off
 * throughout. spoor_emit() is spoor_passes(), then spoor_write() if it does.
 * A filter needs a writable word after the fields, as scratch space has.
 */
bool spoor_wanted(const struct spoor_event *event, struct task_struct *subject);
bool spoor_passes(const struct spoor_event *event, void *fields);
void spoor_write(const struct spoor_event *event, const void *fields, size_t size);
void spoor_emit(const struct spoor_event *event, void *fields, size_t size);
void spoor_emit_with_stacks(const struct spoor_event *event, const void *fields, size_t size,
			    struct pt_regs *interrupted, u32 ustack_size);

bool spoor_filter_reads(const struct spoor_event *event, u32 field);
u64 spoor_filter_least_duration(const struct spoor_event *event);
void spoor_miss(const struct spoor_event *event, u64 records);
void spoor_entering_exec(const struct spoor_event *event);

/* Store a number in a record, which is not aligned, and say where it ends. */
#define spoor_put(to, type, number)                                          \
	({                                                                   \
		type __value = (number);                                     \
		__builtin_memcpy(to, &__value, sizeof(type)) + sizeof(type); \
	})

/*
 * memcpy() for records. They are short, and the call and the start of a string
 * instruction cost more than the words themselves.
 */
static __always_inline void spoor_copy(void *to, const void *from, size_t size)
{
	if (size >= sizeof(u64)) {
		for (size_t at = 0; at < size - sizeof(u64); at += sizeof(u64))
			__builtin_memcpy(to + at, from + at, sizeof(u64));
		__builtin_memcpy(to + size - sizeof(u64), from + size - sizeof(u64), sizeof(u64));
	} else if (size >= sizeof(u32)) {
		__builtin_memcpy(to, from, sizeof(u32));
		__builtin_memcpy(to + size - sizeof(u32), from + size - sizeof(u32), sizeof(u32));
	} else {
		while (size--)
			((u8 *)to)[size] = ((const u8 *)from)[size];
	}
}

#endif
