// SPDX-License-Identifier: GPL-2.0
/*
 * Tracepoints that we did not compile. The kernel's own perf probe formats the
 * record, as perf_buffer.h tells, and we repack it into ours.
 *
 * The kernel warns of a record that does not fit its buffer, and nothing tells
 * the size beforehand. So where a warning is fatal, an event with dynamic
 * fields is refused, and it is missed if warnings become fatal later.
 *
 * The caller serialises all that is not a probe.
 */
#include <linux/mm.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "bridge.h"
#include "compiled.h"
#include "format.h"
#include "module/reserve.h"
#include "perf_buffer.h"
#include "subject.h"
#include "warnings.h"

/**
 * struct piece - a stretch of the kernel's record: fields in a row, or one dynamic array
 * @offset: of the fields, or of the word that locates the array
 * @size: of the fields, or of an element
 * @location: enum spoor_data_location
 */
struct piece {
	u32 offset;
	u32 size;
	u32 location;
};

/*
 * On a 32-bit kernel, each argument of a tracepoint may take a second word. On
 * the others, even an array of no words would cost the probe a stack canary.
 */
struct more_words {
#ifndef CONFIG_64BIT
	long words[12];
#endif
};

typedef void probe_t(struct trace_event_call *call, long, long, long, long, long, long, long, long,
		     long, long, long, long, struct more_words);

/**
 * struct spoor_bridge - how to record one tracepoint in one channel
 * @event: takes the records
 * @probe: the kernel's
 * @ignored_tgid: the process whose events are left out, or -1
 * @subject: see spoor_subject_argument()
 * @has_dynamic: some piece is a dynamic array
 * @direct: there is none, and the record is plain, so it can go straight into the ring
 * @fixed_size: of our record, without those arrays
 * @kernel_size: of the kernel's, likewise
 * @nr_pieces: in @pieces
 * @pieces: in the order of the fields
 */
struct spoor_bridge {
	const struct spoor_event *event;
	probe_t *probe;
	pid_t ignored_tgid;
	u8 subject;
	bool has_dynamic;
	bool direct;
	u32 fixed_size;
	u32 kernel_size;
	u32 nr_pieces;
	struct piece pieces[];
};

/* Return: the bytes of a dynamic array, none of them outside the buffer. */
static __always_inline u32 locate(const struct piece *piece, const void *from, u32 *offset)
{
	u32 word = *(const u32 *)(from + piece->offset);
	u32 length = word >> 16;

	*offset = word & 0xffff;
	if (piece->location == SPOOR_FROM_FIELD)
		*offset += piece->offset + sizeof(word);
	if (unlikely(*offset + length > PERF_MAX_TRACE_SIZE))
		*offset = length = 0;
	return length;
}

/* Return: where the kernel's record ends. Ours is no longer than that. */
static u32 find_end(const struct spoor_bridge *bridge, const void *from)
{
	u32 end = bridge->kernel_size, total = end, offset, length;

	for (u32 i = 0; i < bridge->nr_pieces; i++) {
		if (bridge->pieces[i].location == SPOOR_IN_PLACE)
			continue;
		length = locate(&bridge->pieces[i], from, &offset);
		end = max(end, offset + length);
		total += length;
	}
	return max(end, total);
}

/* Return: the size of our record. */
static __always_inline size_t repack(const struct spoor_bridge *bridge, void *fields,
				     const void *from, bool may_be_dynamic)
{
	const struct piece *piece = bridge->pieces, *end = piece + bridge->nr_pieces;
	void *to = fields, *dynamic = to + bridge->fixed_size;

	for (; piece != end; piece++) {
		u32 offset, count;

		if (!may_be_dynamic || piece->location == SPOOR_IN_PLACE) {
			spoor_copy(to, from + piece->offset, piece->size);
			to += piece->size;
			continue;
		}
		count = locate(piece, from, &offset) / piece->size;
		to = spoor_put(to, u16, count);
		spoor_copy(dynamic, from + offset, count * piece->size);
		dynamic += count * piece->size;
	}
	return dynamic - fields;
}

/*
 * Writing a record may make callouts, and an event in there may use the
 * kernel's buffer. So the record moves to scratch space first.
 */
static noinline void take_aside(const struct spoor_bridge *bridge, void *from)
{
	u32 end = find_end(bridge, from);
	void *fields = spoor_scratch_get(end);
	size_t size;

	if (unlikely(!fields)) {
		spoor_miss(bridge->event, 1);
		return;
	}
	size = repack(bridge, fields, from, true);
	spoor_clear(from, min_t(u32, end, PERF_MAX_TRACE_SIZE));
	spoor_emit(bridge->event, fields, size);
	spoor_scratch_put(end);
}

static __always_inline void take(const struct spoor_bridge *bridge, void *from)
{
	const struct spoor_event *event = bridge->event;
	struct ring *ring;
	void *fields;
	u64 now;

	if (!bridge->direct || unlikely(!spoor_clock_read_inline(&now))) {
		take_aside(bridge, from);
		return;
	}
	ring = this_cpu_ptr(event->rings);
	fields = spoor_reserve_at(event, ring, bridge->fixed_size, now);
	if (likely(fields))
		repack(bridge, fields, from, false);
	spoor_clear(from, bridge->kernel_size);
	if (likely(fields))
		ring_commit(ring);
}

static __always_inline bool wanted(const struct spoor_bridge *bridge, long a, long b, long c)
{
	long subject;

	if (unlikely(current->tgid == bridge->ignored_tgid))
		return false;
	if (likely(!READ_ONCE(bridge->event->extras)))
		return true;
	subject = bridge->subject == 1 ? a : bridge->subject == 2 ? b : c;
	return spoor_wanted(bridge->event, bridge->subject ? (struct task_struct *)subject : NULL);
}

/* No tracepoint has more than twelve arguments, and to pass on too many is harmless. */
static __always_inline void forward(struct spoor_bridge *bridge, long a, long b, long c, long d,
				    long e, long f, long g, long h, long i, long j, long k, long l,
				    struct more_words more)
{
	struct spoor_perf_buffer *buffer = NULL;
	void *record = NULL;

	preempt_disable_notrace();
	if (!wanted(bridge, a, b, c))
		goto out;

	if (likely(!READ_ONCE(spoor_warnings_became_fatal) || !bridge->has_dynamic))
		buffer = spoor_perf_buffer_prepare();
	if (likely(buffer)) {
		/* Where a system call's tracepoint may fault, its probe checks for that. */
		pagefault_disable();
		bridge->probe(&spoor_perf_stand_in, a, b, c, d, e, f, g, h, i, j, k, l, more);
		pagefault_enable();
		record = spoor_perf_buffer_record(buffer);
	}
	if (likely(record))
		take(bridge, record);
	else
		spoor_miss(bridge->event, 1);
out:
	preempt_enable_notrace();
}

#ifdef __CHECKER__
void *__builtin_dwarf_cfa(void);
#endif

#if defined(CONFIG_X86_64)
#define STACK_ARGUMENTS 7

/* What is not an argument belongs to our callers, so KASAN must not judge these reads. */
#define ARGUMENT(rest, i) READ_ONCE_NOCHECK((rest)[i])

/* The page table is asked, as a guarded read would fault at every event near the stack's top. */
static noinline void forward_across_pages(struct spoor_bridge *bridge, long a, long b, long c,
					  long d, long e, const long *rest)
{
	const long *boundary = PTR_ALIGN(rest, PAGE_SIZE);
	bool guarded = is_vmalloc_addr(boundary) && !vmalloc_to_page(boundary);
	long copy[STACK_ARGUMENTS] = {};

	for (int i = 0; i < STACK_ARGUMENTS && !(guarded && rest + i == boundary); i++)
		copy[i] = ARGUMENT(rest, i);
	forward(bridge, a, b, c, d, e, copy[0], copy[1], copy[2], copy[3], copy[4], copy[5],
		copy[6], (struct more_words){});
}

/*
 * To read too many arguments is not harmless here. The interrupt stack has
 * nothing at its top, and a handler's tracepoint can be so near to that top
 * that the arguments which it does not have would lie in the guard page.
 */
void spoor_bridge_forward(struct spoor_bridge *bridge, long a, long b, long c, long d, long e)
{
	const long *rest = __builtin_dwarf_cfa();

	if (unlikely(offset_in_page(rest - 1) >= PAGE_SIZE - STACK_ARGUMENTS * sizeof(long)))
		forward_across_pages(bridge, a, b, c, d, e, rest);
	else
		forward(bridge, a, b, c, d, e, ARGUMENT(rest, 0), ARGUMENT(rest, 1),
			ARGUMENT(rest, 2), ARGUMENT(rest, 3), ARGUMENT(rest, 4), ARGUMENT(rest, 5),
			ARGUMENT(rest, 6), (struct more_words){});
}
#elif defined(CONFIG_X86_32) || defined(CONFIG_PPC64)
/*
 * The top of an interrupt stack may be near, and the page beyond it need not be mapped. These
 * stacks may lie outside the vmalloc area, where only a guarded read can tell.
 */
static __always_inline void read_arguments(void *to, const void *from, size_t size)
{
	if (likely(offset_in_page(from - 1) + size < PAGE_SIZE)) {
		memcpy(to, from, size);
		return;
	}
	for (size_t at = 0; at < size; at += sizeof(long))
		copy_from_kernel_nofault(to + at, from + at, sizeof(long));
}

#ifdef CONFIG_X86_32
void spoor_bridge_forward(struct spoor_bridge *bridge, long a, long b)
{
	struct {
		long at[10];
		struct more_words more;
	} rest = {};

	read_arguments(&rest, __builtin_dwarf_cfa(), sizeof(rest));
	forward(bridge, a, b, rest.at[0], rest.at[1], rest.at[2], rest.at[3], rest.at[4],
		rest.at[5], rest.at[6], rest.at[7], rest.at[8], rest.at[9], rest.more);
}
#else
/* A frame's header, and then room for the eight arguments that come in registers. */
#define NINTH_ARGUMENT ((IS_ENABLED(CONFIG_PPC64_ELF_ABI_V2) ? 4 + 8 : 6 + 8) * sizeof(long))

/* A function of more than eight arguments may write to that room, which a caller with fewer lacks. */
void spoor_bridge_forward(struct spoor_bridge *bridge, long a, long b, long c, long d, long e,
			  long f, long g)
{
	long rest[5] = {};

	read_arguments(rest, __builtin_dwarf_cfa() + NINTH_ARGUMENT, sizeof(rest));
	forward(bridge, a, b, c, d, e, f, g, rest[0], rest[1], rest[2], rest[3], rest[4],
		(struct more_words){});
}
#endif
#else
void spoor_bridge_forward(struct spoor_bridge *bridge, long a, long b, long c, long d, long e,
			  long f, long g, long h, long i, long j, long k, long l)
{
	forward(bridge, a, b, c, d, e, f, g, h, i, j, k, l, (struct more_words){});
}
#endif

/* The kernel lays its record out by the same rule, from the same table. */
static void plan(struct spoor_bridge *bridge, const struct trace_event_fields *field)
{
	u32 offset = sizeof(struct trace_entry);
	struct piece *run = NULL;

	for (; field->type; offset += field->size, field++) {
		enum spoor_data_location location = spoor_format_location(field);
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
	bridge->kernel_size = offset;
}

/**
 * spoor_bridge_check() - whether a tracepoint can be bridged
 * @call: the kernel's description
 *
 * Return: 0; -EMSGSIZE if its records could make the kernel warn when it must
 * not; or -EOPNOTSUPP.
 */
int spoor_bridge_check(struct trace_event_call *call)
{
	/* The kernel adds the size of a perf sample, and rounds up. */
	u32 size = sizeof(struct trace_entry) + sizeof(u64);
	bool has_dynamic = false;

	for (const struct trace_event_fields *field = call->class->fields_array; field->type;
	     field++) {
		size = ALIGN(size, field->align) + field->size;
		has_dynamic |= spoor_format_location(field) != SPOOR_IN_PLACE;
	}
	if (!call->class->perf_probe || size > PERF_MAX_TRACE_SIZE ||
	    spoor_subject_argument(call) < 0)
		return -EOPNOTSUPP;
	return has_dynamic && spoor_warnings_are_fatal() ? -EMSGSIZE : 0;
}

/**
 * spoor_bridge_create() - prepare to forward a tracepoint
 * @source: whose one event takes the records
 * @call: has passed spoor_bridge_check(). The bridge must be out of use before that goes.
 *
 * Return: the bridge, or an ERR_PTR().
 */
struct spoor_bridge *spoor_bridge_create(const struct spoor_source *source,
					 struct trace_event_call *call)
{
	const struct trace_event_fields *fields = call->class->fields_array;
	struct spoor_bridge *bridge;
	size_t nr_fields = 0;
	int err;

	while (fields[nr_fields].type)
		nr_fields++;
	bridge = kzalloc(struct_size(bridge, pieces, nr_fields), GFP_KERNEL_ACCOUNT);
	if (!bridge)
		return ERR_PTR(-ENOMEM);

	bridge->event = source->events;
	bridge->probe = call->class->perf_probe;
	bridge->subject = spoor_subject_argument(call);
	/* These tracepoints are system calls too, and a recorder's own would feed its trace. */
	bridge->ignored_tgid = -1;
	if (!strcmp(call->class->system, "raw_syscalls"))
		bridge->ignored_tgid = source->ignored_tgid;
	plan(bridge, fields);
	bridge->direct = !bridge->has_dynamic &&
			 !(bridge->event->extras & (SPOOR_EXTRAS_ASIDE | SPOOR_EXTRAS_CONTEXT));

	err = spoor_perf_buffers_acquire();
	if (err)
		goto err_free;
	err = bridge->has_dynamic ? spoor_warnings_watch() : 0;
	if (err)
		goto err_buffers;
	return bridge;

err_buffers:
	spoor_perf_buffers_release();
err_free:
	kfree(bridge);
	return ERR_PTR(err);
}

void spoor_bridge_free(struct spoor_bridge *bridge)
{
	if (bridge->has_dynamic)
		spoor_warnings_unwatch();
	spoor_perf_buffers_release();
	kfree(bridge);
}
