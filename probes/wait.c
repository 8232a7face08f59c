// SPDX-License-Identifier: GPL-2.0
/*
 * Waits: one record for each long time that a thread was off the CPUs.
 *
 * Probes on the scheduler time every thread, for all sources together. A
 * sleeper's stacks do not change, so they are taken only once it runs again. The
 * switch is still made as the outgoing task, so it raises an interrupt, which
 * comes as soon as the incoming one lets it.
 */
#include <linux/irq_work.h>
#include <linux/slab.h>
#include <trace/events/sched.h>

#include "module/clock.h"
#include "probes.h"
#include "thread_table.h"

/* A limit that is set above so many levels of cgroups is not seen. */
#define MAX_GROUP_DEPTH 16

/* Older kernels throttle a group's whole queue, and newer ones each task as it leaves the kernel. */
#if defined(CONFIG_CFS_BANDWIDTH) && !defined(HAVE_TASK_THROTTLE)
#define THROTTLES_QUEUES
#endif

/**
 * struct thread_wait - a thread's present wait
 * @slot: in the table
 * @out: when it left its CPU; 0 while it has one
 * @woken: its latest wake-up, which may come just before it has left
 * @state: the task's as it left, or TASK_RUNNING if it could have run on
 * @throttled: it is runnable, and its cgroup's CPU limit holds it back
 * @waker: the task that was running at that wake-up
 * @waker_preempt_count: tells whether that task made it, or an interrupt
 * @waker_comm: that task's name
 */
struct thread_wait {
	struct thread_slot slot;
	u64 out;
	u64 woken;
	u32 state;
	bool throttled;
	pid_t waker;
	u32 waker_preempt_count;
	char waker_comm[TASK_COMM_LEN];
} __aligned(64);

struct wait_record {
	u64 duration;
	u64 blocked;
	u64 runnable;
	u64 delay;
	u32 state;
	pid_t waker;
	u8 waker_context;
	u8 throttled;
	char comm[TASK_COMM_LEN];
	char waker_comm[TASK_COMM_LEN];
} __packed;

/* A long wait of @task, which ended at the time @in, and has yet to be recorded. */
struct ended_wait {
	struct irq_work work;
	const struct task_struct *task;
	u64 in;
	struct wait_record record;
};

struct wait_source {
	struct spoor_source source;
	struct spoor_wait_params params;
	struct list_head node;
};

/* Guards the list, the table's life and the probes' registration. */
static DEFINE_MUTEX(wait_lock);
static LIST_HEAD(wait_sources);
static struct thread_table waits __read_mostly;
static atomic64_t least_threshold __read_mostly;
static DEFINE_PER_CPU(struct ended_wait, ended_waits);

/* Under the lock, or with interrupts off. */
#define for_each_source(source) list_for_each_entry_lockless(source, &wait_sources, node)

static __always_inline struct thread_wait *wait_of(const struct task_struct *task)
{
	return thread_table_find(&waits, sizeof(struct thread_wait), task);
}

static bool wants(const struct wait_source *source, u64 duration)
{
	return duration >= source->params.threshold &&
	       current->tgid != source->source.ignored_tgid &&
	       spoor_wanted(source->source.events, NULL);
}

/* The wait may be another task's, whose scope is no longer known. */
static void miss_ended(u64 duration)
{
	struct wait_source *source;

	for_each_source(source) {
		const struct spoor_event *event = source->source.events;

		if (duration >= source->params.threshold &&
		    !(READ_ONCE(event->extras) & SPOOR_EXTRA_OFF))
			spoor_miss(event, 1);
	}
}

static void record_wait(struct irq_work *work)
{
	struct ended_wait *ended = container_of(work, struct ended_wait, work);
	struct wait_record *record = &ended->record;
	struct wait_source *source;

	if (ended->task == current) {
		memcpy(record->comm, current->comm, sizeof(record->comm));
		for_each_source(source) {
			if (!wants(source, record->duration))
				continue;
			record->delay = max(spoor_clock_read(), ended->in) - ended->in;
			spoor_emit_with_stacks(source->source.events, record, sizeof(*record), NULL,
					       source->params.ustack_size);
		}
	} else if (ended->task) {
		miss_ended(record->duration);
	}
	ended->task = NULL;
}

static enum spoor_waker_context context_of(u32 preempt_count)
{
	if (preempt_count & NMI_MASK)
		return SPOOR_WAKER_NMI;
	if (preempt_count & HARDIRQ_MASK)
		return SPOOR_WAKER_HARDIRQ;
	return preempt_count & SOFTIRQ_OFFSET ? SPOOR_WAKER_SOFTIRQ : SPOOR_WAKER_TASK;
}

static void describe_sleep(struct wait_record *record, const struct thread_wait *wait, u64 now)
{
	record->state = BIT(__task_state_index(wait->state, 0)) >> 1;
	if (!wait->woken)
		return;
	record->blocked = clamp(wait->woken, wait->out, now) - wait->out;
	record->waker_context = context_of(wait->waker_preempt_count);
	if (record->waker_context != SPOOR_WAKER_TASK)
		return;
	record->waker = wait->waker;
	memcpy(record->waker_comm, wait->waker_comm, sizeof(record->waker_comm));
}

static noinline void end_long_wait(const struct task_struct *task, struct thread_wait *wait,
				   u64 now)
{
	struct ended_wait *ended = this_cpu_ptr(&ended_waits);
	struct wait_record *record = &ended->record;

	/* No work may be left on a CPU that goes away. */
	if (!wait->out || now < wait->out || is_idle_task(task) || !cpu_online(smp_processor_id()))
		goto out;
	if (ended->task)
		miss_ended(record->duration);

	*record = (struct wait_record){ .duration = now - wait->out, .throttled = wait->throttled };
	if (wait->state != TASK_RUNNING)
		describe_sleep(record, wait, now);
	record->runnable = record->duration - record->blocked;
	ended->task = task;
	ended->in = now;
	irq_work_queue(&ended->work);
out:
	wait->out = 0;
}

/* For a task that is runnable, with its run queue locked. */
static __always_inline bool is_throttled(const struct task_struct *task)
{
#if defined(THROTTLES_QUEUES)
	const struct sched_entity *group = task->se.parent;

	for (int depth = 0; group && depth < MAX_GROUP_DEPTH; depth++, group = group->parent)
		if (!group->on_rq)
			return task->se.on_rq;
#elif defined(CONFIG_CFS_BANDWIDTH)
	return task->throttled;
#endif
	return false;
}

static noinline struct thread_wait *add_thread(const struct task_struct *task)
{
	struct thread_wait *wait = thread_table_claim(&waits, sizeof(*wait), task);
	struct wait_source *source;

	if (wait) {
		wait->woken = 0;
		return wait;
	}
	/* Nobody will know whether this wait was long. */
	for_each_source(source)
		if (wants(source, U64_MAX))
			spoor_miss(source->source.events, 1);
	return NULL;
}

static __always_inline void begin_wait(struct task_struct *task, unsigned int state, u64 now)
{
	struct thread_wait *wait = wait_of(task);

	if (unlikely(state == TASK_DEAD)) {
		if (wait)
			thread_slot_release(&wait->slot);
		return;
	}
	wait = wait ?: add_thread(task);
	if (unlikely(!wait))
		return;
	wait->out = now;
	wait->state = state;
	wait->throttled = state == TASK_RUNNING && is_throttled(task);
}

static void on_switch(void *data, bool preempt, struct task_struct *prev, struct task_struct *next,
		      unsigned int prev_state)
{
	u64 now = spoor_clock_read();
	struct thread_wait *wait;

	/* A pending signal keeps a task from sleeping, whatever state it had asked for. */
	begin_wait(prev, preempt || task_is_running(prev) ? TASK_RUNNING : prev_state, now);

	wait = wait_of(next);
	if (unlikely(!wait))
		return;
	if (unlikely(now - wait->out >= (u64)atomic64_read(&least_threshold)))
		end_long_wait(next, wait, now);
	else
		wait->out = 0;
}

/* Every sleep has a wake-up, so the latest one is always that of the latest sleep. */
static void on_waking(void *data, struct task_struct *task)
{
	struct thread_wait *wait = wait_of(task);

	if (unlikely(!wait))
		return;
	wait->waker = current->pid;
	/* With PREEMPT_RT, a thread that serves a softirq keeps that count in its task. */
	wait->waker_preempt_count = IS_ENABLED(CONFIG_PREEMPT_RT) ? irq_count() : preempt_count();
	__builtin_memcpy(wait->waker_comm, current->comm, sizeof(wait->waker_comm));
	wait->woken = spoor_clock_read();
}

static void on_first_wakeup(void *data, struct task_struct *task)
{
	begin_wait(task, TASK_RUNNING, spoor_clock_read());
}

#ifdef THROTTLES_QUEUES
/* Only now that it is in its queue does it show whether that is throttled. */
static void on_wakeup(void *data, struct task_struct *task)
{
	struct thread_wait *wait = unlikely(is_throttled(task)) ? wait_of(task) : NULL;

	if (wait)
		wait->throttled = true;
}
#endif

/* Tasks get their slots last, and until a task has one the first probes pass it by. */
static const struct {
	const char *tracepoint;
	void *probe;
} hooks[] = {
	{ "sched_waking", on_waking },
#ifdef THROTTLES_QUEUES
	{ "sched_wakeup", on_wakeup },
#endif
	{ "sched_switch", on_switch },
	{ "sched_wakeup_new", on_first_wakeup },
};

static void stop_timing(size_t nr_hooks)
{
	int cpu;

	while (nr_hooks--)
		tracepoint_probe_unregister(spoor_kernel_tracepoint(hooks[nr_hooks].tracepoint),
					    hooks[nr_hooks].probe, NULL);
	spoor_synchronize();
	for_each_possible_cpu(cpu)
		irq_work_sync(&per_cpu(ended_waits, cpu).work);
	thread_table_destroy(&waits);
}

static int start_timing(void)
{
	int err = thread_table_create(&waits, sizeof(struct thread_wait));

	check_trace_callback_type_sched_switch(on_switch);
	check_trace_callback_type_sched_waking(on_waking);
	check_trace_callback_type_sched_wakeup_new(on_first_wakeup);

	for (size_t i = 0; !err && i < ARRAY_SIZE(hooks); i++) {
		struct tracepoint *tracepoint = spoor_kernel_tracepoint(hooks[i].tracepoint);

		err = tracepoint ? tracepoint_probe_register(tracepoint, hooks[i].probe, NULL) :
				   -EOPNOTSUPP;
		if (err)
			stop_timing(i);
	}
	return err;
}

static void find_least_threshold(void)
{
	struct wait_source *source;
	u64 least = U64_MAX;

	for_each_source(source)
		least = min(least, source->params.threshold);
	atomic64_set(&least_threshold, least);
}

static struct wait_source *to_source(struct spoor_source *source)
{
	return container_of(source, struct wait_source, source);
}

static int wait_attach(struct spoor_source *source)
{
	int err;

	mutex_lock(&wait_lock);
	err = list_empty(&wait_sources) ? start_timing() : 0;
	if (!err)
		spoor_list_source(source, &to_source(source)->node, &wait_sources);
	find_least_threshold();
	mutex_unlock(&wait_lock);
	return err;
}

static void wait_detach(struct spoor_source *source)
{
	mutex_lock(&wait_lock);
	list_del_rcu(&to_source(source)->node);
	find_least_threshold();
	if (list_empty(&wait_sources))
		stop_timing(ARRAY_SIZE(hooks));
	mutex_unlock(&wait_lock);
}

static void describe_time(struct spoor_source *source, const char *name)
{
	spoor_describe_field(source, "u64", sizeof(u64), 1, 0, "%s", name);
	spoor_describe_roles(source, SPOOR_ROLE_DURATION);
}

static void describe_name(struct spoor_source *source, const char *name)
{
	spoor_describe_field(source, "char", 1, TASK_COMM_LEN, SPOOR_FIELD_ARRAY | SPOOR_FIELD_TEXT,
			     "%s", name);
}

static struct spoor_source *wait_find(const struct spoor_query *query)
{
	struct spoor_wait_params params = { .threshold = SPOOR_WAIT_DEFAULT_THRESHOLD };
	struct spoor_source *source;
	struct wait_source *wait;

	if (strcmp(query->name, "wait"))
		return ERR_PTR(-ENOENT);
	if (query->params)
		memcpy(&params, query->params, query->params_size);
	if (params.threshold < SPOOR_WAIT_MIN_THRESHOLD || params.ustack_size > SPOOR_USTACK_MAX ||
	    params.reserved)
		return ERR_PTR(-EINVAL);
	wait = kzalloc(sizeof(*wait), GFP_KERNEL_ACCOUNT);
	if (!wait)
		return ERR_PTR(-ENOMEM);

	wait->params = params;
	source = &wait->source;
	spoor_describe(source, "wait");
	spoor_describe_duration(source);
	describe_time(source, "blocked");
	describe_time(source, "runnable");
	describe_time(source, "delay");
	spoor_describe_field(source, "u32", sizeof(u32), 1, 0, "state");
	spoor_describe_field(source, "pid_t", sizeof(pid_t), 1, SPOOR_FIELD_SIGNED, "waker");
	spoor_describe_roles(source, SPOOR_ROLE_PID);
	spoor_describe_field(source, "enum spoor_waker_context", 1, 1, 0, "waker_context");
	spoor_describe_field(source, "u8", 1, 1, 0, "throttled");
	describe_name(source, "comm");
	describe_name(source, "waker_comm");
	spoor_describe_stacks(source);
	return source;
}

static void wait_release(struct spoor_source *source)
{
	kfree(to_source(source));
}

/* Before 7.x, the loader leaves a function's address out of per-CPU data. */
static int wait_init(void)
{
	int cpu;

	for_each_possible_cpu(cpu)
		per_cpu(ended_waits, cpu).work = IRQ_WORK_INIT_HARD(record_wait);
	atomic64_set(&least_threshold, U64_MAX);
	return 0;
}

const struct spoor_probe spoor_wait_probe = {
	.init = wait_init,
	.find = wait_find,
	.attach = wait_attach,
	.detach = wait_detach,
	.release = wait_release,
	.features = SPOOR_FEATURE_DURATIONS,
	.max_params_size = sizeof(struct spoor_wait_params),
};
