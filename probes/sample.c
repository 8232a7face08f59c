// SPDX-License-Identifier: GPL-2.0
/* Samples: a timer on each CPU records what it has interrupted. It needs no PMU, and no perf. */
#include <linux/cpuhotplug.h>
#include <linux/hrtimer.h>
#include <linux/slab.h>
#include <asm/irq_regs.h>

#include "module/channel.h"
#include "probes.h"

/* Samples take at most one part in so many of a CPU's time, over a window of this length. */
#define TIME_SHARE	   4
#define THROTTLE_WINDOW_NS (100 * NSEC_PER_MSEC)

struct sample_timer {
	struct hrtimer timer;
	struct sample_source *owner;
	ktime_t throttled_until; /* when the samples so far will have had no more than their share */
};

struct sample_source {
	struct spoor_source source;
	struct spoor_sample_params params;
	struct sample_timer __percpu *timers;
	struct hlist_node hotplug;
};

struct sample {
	u32 period;
	u32 overruns;
	char comm[TASK_COMM_LEN];
} __packed;

static enum cpuhp_state hotplug_state;

static enum hrtimer_restart take_sample(struct hrtimer *timer)
{
	struct sample_timer *own = container_of(timer, struct sample_timer, timer);
	struct sample_source *source = own->owner;
	const struct spoor_event *event = source->source.events;
	struct pt_regs *regs = get_irq_regs();
	u32 period = source->params.period;
	ktime_t began = ktime_get();
	struct sample sample = { period, hrtimer_forward(timer, began, period) - 1 };
	u64 throttled;

	if (!regs || (is_idle_task(current) && !in_serving_softirq()) || !spoor_wanted(event, NULL))
		return HRTIMER_RESTART;
	memcpy(sample.comm, current->comm, sizeof(sample.comm));
	spoor_emit_with_stacks(event, &sample, sizeof(sample), regs, source->params.ustack_size);

	own->throttled_until = max(own->throttled_until, began - THROTTLE_WINDOW_NS) +
			       (ktime_get() - began) * TIME_SHARE;
	throttled = hrtimer_forward(timer, own->throttled_until, period);
	if (throttled)
		spoor_miss(event, throttled);
	return HRTIMER_RESTART;
}

static struct sample_timer *timer_of(struct hlist_node *node, unsigned int cpu)
{
	return per_cpu_ptr(hlist_entry(node, struct sample_source, hotplug)->timers, cpu);
}

/* On that CPU. Timers with one period expire together, and so a trigger's sees the same sample. */
static int start_timer(unsigned int cpu, struct hlist_node *node)
{
	struct sample_timer *timer = timer_of(node, cpu);
	const struct spoor_source *source = &timer->owner->source;
	u32 period = timer->owner->params.period;

	if (cpumask_test_cpu(cpu, source->events->channel->cpus))
		hrtimer_start(&timer->timer,
			      (div_u64(ktime_get(), period) + 1) * period + source->trigger,
			      HRTIMER_MODE_ABS_PINNED_HARD);
	return 0;
}

static int stop_timer(unsigned int cpu, struct hlist_node *node)
{
	hrtimer_cancel(&timer_of(node, cpu)->timer);
	return 0;
}

static struct spoor_source *sample_find(const struct spoor_query *query)
{
	struct spoor_sample_params params = { .period = SPOOR_SAMPLE_DEFAULT_PERIOD };
	struct sample_source *sample;

	if (strcmp(query->name, "sample"))
		return ERR_PTR(-ENOENT);
	if (query->params)
		memcpy(&params, query->params, query->params_size);
	if (params.period < SPOOR_SAMPLE_MIN_PERIOD || params.ustack_size > SPOOR_USTACK_MAX)
		return ERR_PTR(-EINVAL);
	sample = kzalloc(sizeof(*sample), GFP_KERNEL_ACCOUNT);
	if (!sample)
		return ERR_PTR(-ENOMEM);

	sample->params = params;
	spoor_describe(&sample->source, "sample");
	spoor_describe_field(&sample->source, "u32", sizeof(u32), 1, 0, "period");
	spoor_describe_roles(&sample->source, SPOOR_ROLE_DURATION);
	spoor_describe_field(&sample->source, "u32", sizeof(u32), 1, 0, "overruns");
	spoor_describe_field(&sample->source, "char", 1, TASK_COMM_LEN,
			     SPOOR_FIELD_ARRAY | SPOOR_FIELD_TEXT, "comm");
	spoor_describe_stacks(&sample->source);
	return &sample->source;
}

static int sample_attach(struct spoor_source *source)
{
	struct sample_source *sample = container_of(source, struct sample_source, source);
	int cpu;

	if (!sample->timers)
		sample->timers = alloc_percpu_gfp(struct sample_timer, GFP_KERNEL_ACCOUNT);
	if (!sample->timers)
		return -ENOMEM;
	for_each_possible_cpu(cpu) {
		struct sample_timer *timer = per_cpu_ptr(sample->timers, cpu);

		timer->owner = sample;
#ifdef HAVE_HRTIMER_SETUP
		hrtimer_setup(&timer->timer, take_sample, CLOCK_MONOTONIC, HRTIMER_MODE_ABS_HARD);
#else
		hrtimer_init(&timer->timer, CLOCK_MONOTONIC, HRTIMER_MODE_ABS_HARD);
		timer->timer.function = take_sample;
#endif
	}
	return cpuhp_state_add_instance(hotplug_state, &sample->hotplug);
}

static void sample_detach(struct spoor_source *source)
{
	cpuhp_state_remove_instance(hotplug_state,
				    &container_of(source, struct sample_source, source)->hotplug);
}

static void sample_release(struct spoor_source *source)
{
	struct sample_source *sample = container_of(source, struct sample_source, source);

	free_percpu(sample->timers);
	kfree(sample);
}

static int sample_init(void)
{
	int ret = cpuhp_setup_state_multi(CPUHP_AP_ONLINE_DYN, "trace/spoor:sample", start_timer,
					  stop_timer);

	hotplug_state = ret;
	return min(ret, 0);
}

static void sample_exit(void)
{
	cpuhp_remove_multi_state(hotplug_state);
}

const struct spoor_probe spoor_sample_probe = {
	.init = sample_init,
	.exit = sample_exit,
	.find = sample_find,
	.attach = sample_attach,
	.detach = sample_detach,
	.release = sample_release,
	.features = SPOOR_FEATURE_STACKS,
	.max_params_size = sizeof(struct spoor_sample_params),
};
