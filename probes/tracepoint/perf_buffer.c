// SPDX-License-Identifier: GPL-2.0
/* Keeps perf's buffers for tracepoints in being, and finds them. */
#include <linux/bpf.h>
#include <linux/slab.h>

#include "module/event.h"
#include "perf_buffer.h"

DEFINE_PER_CPU(struct spoor_perf_buffer[PERF_NR_CONTEXTS], spoor_perf_buffers);
static DEFINE_PER_CPU(struct hlist_head, no_events);

struct trace_event_call spoor_perf_stand_in;

static struct bpf_prog_array *no_programs;
static struct perf_event *holder;
static unsigned int users;

/**
 * spoor_perf_buffer_zero() - learn where a buffer is, and zero it
 * @buffer: this CPU's, for this level of interrupt
 *
 * Our event may have fired inside perf or BPF, so the buffer is asked for first.
 *
 * Return: false if it is in use.
 */
bool spoor_perf_buffer_zero(struct spoor_perf_buffer *buffer)
{
	struct pt_regs *regs;
	unsigned long *words;
	int level;

	words = perf_trace_buf_alloc(sizeof(u64), &regs, &level);
	if (!words)
		return false;
	memset(words, 0, PERF_MAX_TRACE_SIZE);
	perf_trace_run_bpf_submit(words, sizeof(u64), level, &spoor_perf_stand_in, 1, regs,
				  this_cpu_ptr(&no_events), NULL);
	*words = 0;
	*buffer = (struct spoor_perf_buffer){ words, (unsigned long)regs };
	return true;
}

/* The buffers exist while any perf event on a tracepoint does. This one never fires after boot. */
static struct perf_event *create_holder(void)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_TRACEPOINT,
		.size = sizeof(attr),
		.disabled = true,
	};
	struct trace_event_file *file = trace_get_event_file(NULL, "initcall", "initcall_level");

	if (IS_ERR(file))
		return ERR_PTR(-EOPNOTSUPP);
	attr.config = file->event_call->event.type;
	trace_put_event_file(file);
	return perf_event_create_kernel_counter(&attr, cpumask_first(cpu_online_mask), NULL, NULL,
						NULL);
}

static int set_up(void)
{
	int cpu;

	if (!spoor_memory_suffices(PERF_NR_CONTEXTS * PERF_MAX_TRACE_SIZE * num_possible_cpus()))
		return -ENOMEM;
	no_programs = kzalloc(struct_size(no_programs, items, 1), GFP_KERNEL);
	if (!no_programs)
		return -ENOMEM;
	holder = create_holder();
	if (IS_ERR(holder)) {
		kfree(no_programs);
		return PTR_ERR(holder);
	}

	spoor_perf_stand_in.perf_events = &no_events;
	RCU_INIT_POINTER(spoor_perf_stand_in.prog_array, no_programs);
	for_each_possible_cpu(cpu)
		memset(per_cpu_ptr(&spoor_perf_buffers, cpu), 0, sizeof(spoor_perf_buffers));
	return 0;
}

int spoor_perf_buffers_acquire(void)
{
	int err = users ? 0 : set_up();

	users += !err;
	return err;
}

void spoor_perf_buffers_release(void)
{
	if (--users)
		return;
	perf_event_release_kernel(holder);
	kfree(no_programs);
}
