/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Having the kernel format a tracepoint's record for us.
 *
 * An event's perf probe formats it in a plain buffer, of which each CPU has one
 * for every level of interrupt. It then runs the event's BPF programs, feeds
 * its perf events, and lets the buffer go. Given a stand-in for the event that
 * has an empty list of each, it leaves the record there for us to copy.
 *
 * perf and BPF use the same buffers. We leave them zeroed, so that the bytes
 * which an event does not write are zero, and zero one again when we find that
 * somebody else has used it.
 */
#ifndef SPOOR_PERF_BUFFER_H
#define SPOOR_PERF_BUFFER_H

#include <linux/perf_event.h>
#include <linux/trace_events.h>

/*
 * Whoever uses a buffer leaves a mark in so many words at its start. A record's
 * header would do, but a BPF program on a system call leaves only its arguments.
 */
#define SPOOR_PERF_MARKED_WORDS 10

/**
 * struct spoor_perf_buffer - one CPU's for one level of interrupt
 * @words: its address, or NULL until it is first used
 * @stamp: what the kernel puts in the first word, when it runs BPF programs
 */
struct spoor_perf_buffer {
	unsigned long *words;
	unsigned long stamp;
};

DECLARE_PER_CPU(struct spoor_perf_buffer[PERF_NR_CONTEXTS], spoor_perf_buffers);

/* The first argument for a perf probe. */
extern struct trace_event_call spoor_perf_stand_in;

/* The caller serialises these two. Probes may use the rest in between. */
int spoor_perf_buffers_acquire(void);
void spoor_perf_buffers_release(void);

bool spoor_perf_buffer_zero(struct spoor_perf_buffer *buffer);

static __always_inline bool spoor_perf_buffer_is_zero(const struct spoor_perf_buffer *buffer)
{
	unsigned long marks = 0;

	if (unlikely(!buffer->words))
		return false;
#pragma GCC unroll 16
	for (int i = 0; i < SPOOR_PERF_MARKED_WORDS; i++)
		marks |= buffer->words[i];
	return !marks;
}

/* With preemption off. Return: this level's buffer, zeroed, or NULL if it is in use. */
static __always_inline struct spoor_perf_buffer *spoor_perf_buffer_prepare(void)
{
	struct spoor_perf_buffer *buffer = *this_cpu_ptr(&spoor_perf_buffers);

	buffer += interrupt_context_level();
	if (likely(spoor_perf_buffer_is_zero(buffer)))
		return buffer;
	return spoor_perf_buffer_zero(buffer) ? buffer : NULL;
}

/*
 * Return: the record that the probe has left, or NULL if it would make none, or
 * perf has put another there since. The caller calls nothing until it has
 * copied the record and zeroed it.
 */
static __always_inline void *spoor_perf_buffer_record(const struct spoor_perf_buffer *buffer)
{
	return likely(buffer->words[0] == buffer->stamp) ? buffer->words : NULL;
}

#endif
