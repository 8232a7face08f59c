// SPDX-License-Identifier: GPL-2.0
/*
 * Tracepoints that we did not compile. The kernel's own probe can format any of
 * them, but only into a trace buffer. So we keep a private trace instance with
 * the smallest buffer and nothing enabled, call that probe ourselves with the
 * instance's file for the event, and catch the record as ftrace exports it.
 *
 * The export sees every record that ftrace makes, for anybody. Ours is the one
 * that comes while this CPU is inside the forwarder, at the same level of
 * interrupt, with the right type.
 *
 * The caller serialises all that is not a probe.
 */
#include <linux/ring_buffer.h>
#include <linux/slab.h>
#include <linux/trace.h>
#include <linux/uaccess.h>

#include "bridge.h"
#include "compiled.h"
#include "format.h"

#define INSTANCE_NAME "spoor"

/**
 * struct piece - a stretch of the kernel's record: fields in a row, or one dynamic array
 * @offset: of the fields, or of the word that locates the array
 * @size: of the fields, or of an element
 * @location: enum spoor_location
 */
struct piece {
	u32 offset;
	u32 size;
	u32 location;
};

typedef void probe_t(struct trace_event_file *file, long, long, long, long, long, long, long, long,
		     long, long, long, long);

struct spoor_bridge {
	const struct spoor_event *event;
	probe_t *probe;
	struct trace_event_file *file;
	u16 type;
	bool has_dynamic;
	pid_t ignored_tgid;
	u32 fixed_size; /* of our record */
	u32 nr_pieces;
	struct piece pieces[];
};

/* A forwarder's note to the export, which clears @bridge when the record has come. */
struct crossing {
	const struct spoor_bridge *bridge;
	unsigned long preempt_count;
};

static DEFINE_PER_CPU(struct crossing, crossing);

static struct trace_array *instance;
static unsigned int instance_users;
static bool instance_lingers;

#define LEVEL_MASK (NMI_MASK | HARDIRQ_MASK | SOFTIRQ_OFFSET)

/* No tracepoint has more than twelve arguments, and to pass on too many is harmless. */
void spoor_bridge_forward(struct spoor_bridge *bridge, long a, long b, long c, long d, long e,
			  long f, long g, long h, long i, long j, long k, long l)
{
	const struct spoor_bridge *outer, *missing;
	unsigned long outer_count;

	if (unlikely(current->tgid == bridge->ignored_tgid))
		return;

	preempt_disable_notrace();
	if (likely(!READ_ONCE(bridge->event->extras)) || spoor_wanted(bridge->event, NULL)) {
		outer = __this_cpu_read(crossing.bridge);
		outer_count = __this_cpu_read(crossing.preempt_count);
		this_cpu_write(crossing.preempt_count, preempt_count());
		this_cpu_write(crossing.bridge, bridge);

		/* Where a system call's tracepoint may fault, its probe checks for that. */
		pagefault_disable();
		bridge->probe(bridge->file, a, b, c, d, e, f, g, h, i, j, k, l);
		pagefault_enable();

		missing = __this_cpu_read(crossing.bridge);
		this_cpu_write(crossing.bridge, outer);
		this_cpu_write(crossing.preempt_count, outer_count);
		if (unlikely(missing))
			spoor_drop(bridge->event, 1);
	}
	preempt_enable_notrace();
}

/* Return: the bytes of a dynamic array, in whole elements, and none outside the record. */
static u32 locate(const struct piece *piece, const void *from, u32 size, u32 *offset)
{
	u32 word = *(const u32 *)(from + piece->offset);
	u32 length = word >> 16;

	*offset = word & 0xffff;
	if (piece->location == SPOOR_FROM_FIELD)
		*offset += piece->offset + sizeof(word);
	return *offset + length <= size ? round_down(length, piece->size) : 0;
}

static u32 dynamic_size(const struct spoor_bridge *bridge, const void *from, u32 size)
{
	u32 total = 0, offset;

	for (u32 i = 0; i < bridge->nr_pieces; i++)
		if (bridge->pieces[i].location != SPOOR_IN_PLACE)
			total += locate(&bridge->pieces[i], from, size, &offset);
	return total;
}

static void repack(const struct spoor_bridge *bridge, void *to, const void *from, u32 size)
{
	const struct piece *piece = bridge->pieces, *end = piece + bridge->nr_pieces;
	void *dynamic = to + bridge->fixed_size;

	for (; piece != end; piece++) {
		u32 offset, length;
		u16 count;

		if (piece->location == SPOOR_IN_PLACE) {
			spoor_copy(to, from + piece->offset, piece->size);
			to += piece->size;
			continue;
		}
		length = locate(piece, from, size, &offset);
		count = length / piece->size;
		memcpy(to, &count, sizeof(count));
		to += sizeof(count);
		spoor_copy(dynamic, from + offset, length);
		dynamic += length;
	}
}

static void take_record(struct trace_export *export, const void *from, unsigned int from_size)
{
	const struct spoor_bridge *bridge = __this_cpu_read(crossing.bridge);
	unsigned int count = __this_cpu_read(crossing.preempt_count);
	struct spoor_record record;
	size_t size;

	if (!bridge || ((count ^ preempt_count()) & LEVEL_MASK) ||
	    ((const struct trace_entry *)from)->type != bridge->type)
		return;
	__this_cpu_write(crossing.bridge, NULL);

	/* What ftrace has added to the count is no part of the event's context. */
	count = preempt_count() - count;
	__preempt_count_sub(count);

	size = bridge->fixed_size;
	if (bridge->has_dynamic)
		size += dynamic_size(bridge, from, from_size);
	record = spoor_reserve(bridge->event, size, NULL);
	if (likely(record.fields)) {
		repack(bridge, record.fields, from, from_size);
		spoor_commit(bridge->event, record, size);
	}
	__preempt_count_add(count);

	/* The buffer is ours. A later event that leaves bytes unwritten must not find these. */
	spoor_clear((void *)from, from_size);
}

static struct trace_export export = {
	.write = take_record,
	.flags = TRACE_EXPORT_EVENT,
};

static struct trace_array *open_instance(void)
{
#ifdef HAVE_INSTANCE_SYSTEMS
	return trace_array_get_by_name(INSTANCE_NAME, NULL);
#else
	return trace_array_get_by_name(INSTANCE_NAME);
#endif
}

/*
 * An instance cannot be destroyed while somebody has one of its files open. It
 * is then anybody's to remove, so we may only ever look for it by name again.
 */
static void close_instance(void)
{
	trace_array_put(instance);
	instance_lingers = trace_array_destroy(instance);
}

static int get_instance(void)
{
	if (!instance_users) {
		instance = open_instance();
		if (!instance)
			return -ENOMEM;
		register_ftrace_export(&export);
	}
	instance_users++;
	return 0;
}

static void put_instance(void)
{
	if (--instance_users)
		return;
	unregister_ftrace_export(&export);
	close_instance();
}

/*
 * A new instance has a large buffer, and the top one's options. Nobody reads
 * ours, so it has to overwrite. Only a reservation tells which buffer it is.
 */
static void set_up_buffer(struct trace_event_file *file)
{
	struct trace_event_buffer probe = {};

	preempt_disable();
	if (trace_event_buffer_reserve(&probe, file, sizeof(struct trace_entry)))
		ring_buffer_discard_commit(probe.buffer, probe.event);
	preempt_enable();
	if (!probe.buffer)
		return;
	ring_buffer_change_overwrite(probe.buffer, true);
	ring_buffer_resize(probe.buffer, SPOOR_BRIDGE_BUFFER_SIZE, RING_BUFFER_ALL_CPUS);
}

/* The kernel lays its record out by the same rule, from the same table. */
static void plan(struct spoor_bridge *bridge, const struct trace_event_fields *field)
{
	u32 offset = sizeof(struct trace_entry);
	struct piece *run = NULL;

	for (; field->type; offset += field->size, field++) {
		enum spoor_location location = spoor_format_location(field);
		struct piece *next = &bridge->pieces[bridge->nr_pieces];

		offset = ALIGN(offset, field->align);
		if (location != SPOOR_IN_PLACE) {
			*next = (struct piece){ offset, spoor_format_element_size(field),
						location };
			bridge->nr_pieces++;
			bridge->fixed_size += sizeof(u16);
			bridge->has_dynamic = true;
			run = NULL;
			continue;
		}
		if (!run || run->offset + run->size != offset) {
			run = next;
			run->offset = offset;
			bridge->nr_pieces++;
		}
		run->size += field->size;
		bridge->fixed_size += field->size;
	}
}

/* The file lasts as long as the instance and the event do. Holding it would stop rmmod. */
static struct trace_event_file *find_file(struct trace_event_call *call)
{
	struct trace_event_file *file;
	bool namesake;

	/* An instance lacks one of the kernel's events only for want of memory. */
	file = trace_get_event_file(INSTANCE_NAME, call->class->system, trace_event_name(call));
	if (IS_ERR(file))
		return ERR_PTR(PTR_ERR(file) == -EBUSY ? -ENOENT : -ENOMEM);

	/* Nothing keeps two modules from giving their events one name. */
	namesake = file->event_call != call;
	trace_put_event_file(file);
	return namesake ? ERR_PTR(-EADDRNOTAVAIL) : file;
}

/**
 * spoor_bridge_create() - prepare to forward a tracepoint
 * @source: whose one event takes the records
 * @call: the kernel's description. The bridge must be out of use before that goes.
 *
 * Return: the bridge, or an ERR_PTR().
 */
struct spoor_bridge *spoor_bridge_create(const struct spoor_source *source,
					 struct trace_event_call *call)
{
	const struct trace_event_fields *fields = call->class->fields_array;
	struct trace_event_file *file;
	struct spoor_bridge *bridge;
	size_t nr_fields = 0;

	while (fields[nr_fields].type)
		nr_fields++;
	bridge = kzalloc(struct_size(bridge, pieces, nr_fields), GFP_KERNEL_ACCOUNT);
	if (!bridge || get_instance()) {
		kfree(bridge);
		return ERR_PTR(-ENOMEM);
	}

	file = find_file(call);
	if (IS_ERR(file)) {
		spoor_bridge_free(bridge);
		return ERR_CAST(file);
	}
	if (instance_users == 1)
		set_up_buffer(file);

	bridge->event = source->events;
	/* These tracepoints are system calls too, and a recorder's own would feed its trace. */
	bridge->ignored_tgid = -1;
	if (!strcmp(call->class->system, "raw_syscalls"))
		bridge->ignored_tgid = source->ignored_tgid;
	bridge->probe = call->class->probe;
	bridge->file = file;
	bridge->type = call->event.type;
	plan(bridge, fields);
	return bridge;
}

void spoor_bridge_free(struct spoor_bridge *bridge)
{
	kfree(bridge);
	put_instance();
}

void spoor_bridge_exit(void)
{
	instance = instance_lingers ? open_instance() : NULL;
	if (instance)
		close_instance();
	/* The export may still be running, for a record of ftrace's own. */
	synchronize_rcu();
}
