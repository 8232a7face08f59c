// SPDX-License-Identifier: GPL-2.0
/*
 * The life of a channel's rings. Each gets its memory when its CPU is first
 * prepared, is flushed when that CPU is dead, and is freed with the channel.
 */
#include <linux/cpu.h>
#include <linux/cpuhotplug.h>
#include <linux/delay.h>
#include <linux/slab.h>

#include "module/channel.h"
#include "module/clock.h"
#include "module/memory.h"
#include "module/session.h"

static enum cpuhp_state hotplug_state;

static void free_subbufs(struct spoor_subbuf **subbufs, u32 count)
{
	while (subbufs && count--)
		spoor_subbuf_free(subbufs[count]);
	kvfree(subbufs);
}

static u64 ring_bytes(const struct spoor_channel *channel)
{
	return (u64)channel->subbuf_size * (channel->nr_subbufs + 1);
}

static int populate(struct spoor_channel *channel, struct spoor_buffer *buffer, int cpu)
{
	u32 count = channel->nr_subbufs + 1;
	struct spoor_subbuf **subbufs = kvcalloc(count, sizeof(*subbufs), GFP_KERNEL_ACCOUNT);
	void **addresses = kvcalloc(count, sizeof(*addresses), GFP_KERNEL_ACCOUNT);
	u64 *slots = kvcalloc(channel->nr_subbufs, sizeof(*slots), GFP_KERNEL_ACCOUNT);

	if (!subbufs || !addresses || !slots || !spoor_memory_suffices(ring_bytes(channel)))
		goto err;
	for (u32 i = 0; i < count; i++) {
		subbufs[i] = spoor_subbuf_alloc(channel->subbuf_size, cpu);
		if (!subbufs[i])
			goto err;
		addresses[i] = subbufs[i]->data;
	}
	buffer->table = spoor_dump_add_ring(&channel->session->dump, &buffer->ring,
					    channel->nr_subbufs, slots, subbufs);
	if (!buffer->table)
		goto err;
	buffer->subbufs = subbufs;
	ring_populate(&buffer->ring, channel->nr_subbufs, slots, addresses);
	return 0;

err:
	kvfree(slots);
	kvfree(addresses);
	free_subbufs(subbufs, count);
	return -ENOMEM;
}

static int cpu_prepare(unsigned int cpu, struct hlist_node *node)
{
	struct spoor_channel *channel = hlist_entry(node, struct spoor_channel, hotplug);
	struct spoor_buffer *buffer = per_cpu_ptr(channel->buffers, cpu);
	int err;

	if (!cpumask_test_cpu(cpu, channel->cpus))
		return 0;
	spoor_context_cpu_coming(&channel->context);
	err = buffer->subbufs ? 0 : populate(channel, buffer, cpu);

	/* The CPU matters more than its trace. A ring without memory counts its drops. */
	return READ_ONCE(channel->created) ? 0 : err;
}

static int cpu_dead(unsigned int cpu, struct hlist_node *node)
{
	struct spoor_channel *channel = hlist_entry(node, struct spoor_channel, hotplug);
	struct spoor_buffer *buffer = per_cpu_ptr(channel->buffers, cpu);

	preempt_disable();
	ring_flush(&buffer->ring, ktime_get_ns());
	preempt_enable();

	/* In its last moments it could wake nobody. */
	wake_up(&buffer->wakeup.queue);
	wake_up(&channel->session->wakeup.queue);
	return 0;
}

/**
 * spoor_buffers_create() - give a new channel its rings
 * @channel: with its geometry and CPUs set
 *
 * Return: 0 or -ENOMEM. spoor_buffers_destroy() cleans up in either case.
 */
int spoor_buffers_create(struct spoor_channel *channel)
{
	const atomic_t *hold = channel->overwrite ? &channel->session->trigger : NULL;
	unsigned int online = 0;
	int cpu, err;

	for_each_cpu_and(cpu, channel->cpus, cpu_online_mask)
		online++;
	if (!spoor_memory_suffices(ring_bytes(channel) * online))
		return -ENOMEM;

	channel->buffers = alloc_percpu_gfp(struct spoor_buffer, GFP_KERNEL_ACCOUNT | __GFP_NOWARN);
	if (!channel->buffers)
		return -ENOMEM;
	for_each_possible_cpu(cpu) {
		struct spoor_buffer *buffer = per_cpu_ptr(channel->buffers, cpu);

		ring_init(&buffer->ring, channel->id, cpu, channel->subbuf_size, hold);
		spoor_wakeup_init(&buffer->wakeup);
	}

	err = cpuhp_state_add_instance(hotplug_state, &channel->hotplug);
	WRITE_ONCE(channel->created, !err);
	return err;
}

/* Once no probe can reach the channel. */
void spoor_buffers_destroy(struct spoor_channel *channel)
{
	int cpu;

	if (!channel->buffers)
		return;
	if (channel->created)
		cpuhp_state_remove_instance_nocalls(hotplug_state, &channel->hotplug);

	for_each_cpu(cpu, channel->cpus) {
		struct spoor_buffer *buffer = per_cpu_ptr(channel->buffers, cpu);

		spoor_wakeup_finish(&buffer->wakeup);
		spoor_dump_free_table(buffer->table);
		for (int i = 0; i < SPOOR_MAX_LENT_SUBBUFS; i++)
			spoor_subbuf_free(buffer->lent[i]);
		spoor_subbuf_free(buffer->last);
		free_subbufs(buffer->subbufs, channel->nr_subbufs + 1);
		kvfree(buffer->ring.subbufs);
		kvfree(buffer->ring.slots);
	}
	free_percpu(channel->buffers);
}

struct flush {
	struct ring *ring;
	u64 packets;
};

static void flush_here(void *data)
{
	struct flush *flush = data;

	flush->packets = ring_flush(flush->ring, spoor_clock_read());
}

/* Return: what ring_produced() has to reach. An idle CPU is left in peace. */
static u64 flush_on_cpu(struct ring *ring)
{
	struct flush flush = { .ring = ring };

	/* This fails for a CPU that is offline, and cpu_dead() has done the work. */
	cpus_read_lock();
	if (ring_is_open(ring))
		smp_call_function_single(ring->cpu, flush_here, &flush, true);
	cpus_read_unlock();
	return flush.packets;
}

/* Publish all that a ring holds now. */
void spoor_buffer_flush(struct spoor_buffer *buffer)
{
	struct ring *ring = &buffer->ring;
	u64 packets = flush_on_cpu(ring);

	/* A writer that we interrupted publishes as it commits, unless it or we gave up. */
	while (ring_produced(ring) < packets) {
		usleep_range(50, 100);
		if (ring_produced(ring) < packets)
			flush_on_cpu(ring);
	}
}

void spoor_buffers_flush(struct spoor_channel *channel)
{
	int cpu;

	for_each_cpu(cpu, channel->cpus)
		spoor_buffer_flush(per_cpu_ptr(channel->buffers, cpu));
}

void spoor_buffers_wake(struct spoor_channel *channel)
{
	int cpu;

	for_each_cpu(cpu, channel->cpus)
		wake_up(&per_cpu_ptr(channel->buffers, cpu)->wakeup.queue);
}

static void published(struct ring *ring)
{
	spoor_wakeup_raise(&container_of(ring, struct spoor_buffer, ring)->wakeup);
}

void spoor_buffer_set_wakeups(struct spoor_buffer *buffer, bool wanted)
{
	WRITE_ONCE(buffer->ring.notify, wanted ? published : NULL);
}

/* Set @lent aside. Return: an earlier one whose pages have come back, a new one, or NULL. */
static struct spoor_subbuf *replace_lent(struct spoor_buffer *buffer, struct spoor_subbuf *lent)
{
	struct spoor_subbuf **pool = buffer->lent, *fresh;
	int i, last = SPOOR_MAX_LENT_SUBBUFS - 1;

	for (i = 0; i <= last; i++)
		if (pool[i] && !spoor_subbuf_is_lent(pool[i]))
			break;

	if (i <= last) {
		fresh = pool[i];
	} else {
		fresh = spoor_subbuf_alloc(buffer->ring.subbuf_size, buffer->ring.cpu);
		if (!fresh)
			return NULL;
		i = 0;
		spoor_subbuf_free(pool[i]);
	}
	memmove(pool + i, pool + i + 1, (last - i) * sizeof(*pool));
	pool[last] = lent;
	return fresh;
}

/* The writer is about to get the spare, so nobody else may have its pages. */
static int reclaim_spare(struct spoor_buffer *buffer)
{
	u32 index = buffer->ring.spare;
	struct spoor_subbuf *spare = buffer->subbufs[index];

	if (!spoor_subbuf_is_lent(spare))
		return 0;
	spare = replace_lent(buffer, spare);
	if (!spare)
		return -ENOMEM;
	spoor_dump_set_subbuf(buffer->table, index, spare);
	buffer->subbufs[index] = spare;
	buffer->ring.subbufs[index] = spare->data;
	return 0;
}

/**
 * spoor_buffer_take() - for the reader, who is done with the packet before
 * @buffer: the ring
 * @ended: what session_ended() said before this call
 *
 * Return: the next packet; NULL after the last; ERR_PTR(-EAGAIN) if there is
 * none yet; or ERR_PTR(-ENOMEM).
 */
struct spoor_subbuf *spoor_buffer_take(struct spoor_buffer *buffer, bool ended)
{
	struct ring *ring = &buffer->ring;

	while (ring_produced(ring) != ring->next) {
		if (reclaim_spare(buffer))
			return ERR_PTR(-ENOMEM);
		if (ring_take(ring))
			return buffer->subbufs[ring->spare];
	}
	if (!ended)
		return ERR_PTR(-EAGAIN);
	if (buffer->last || !ring_has_unreported_drops(ring))
		return NULL;

	buffer->last = spoor_subbuf_alloc(PAGE_SIZE, ring->cpu);
	if (!buffer->last)
		return ERR_PTR(-ENOMEM);
	ring_report_drops(ring, buffer->last->data, ktime_get_ns());
	return buffer->last;
}

int __init spoor_buffers_init(void)
{
	int ret = cpuhp_setup_state_multi(CPUHP_BP_PREPARE_DYN, "trace/spoor:prepare", cpu_prepare,
					  cpu_dead);

	if (ret < 0)
		return ret;
	hotplug_state = ret;
	return 0;
}

void spoor_buffers_exit(void)
{
	cpuhp_remove_multi_state(hotplug_state);
}
