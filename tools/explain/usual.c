// SPDX-License-Identifier: GPL-2.0
#include "tools/explain/usual.h"
#include "tools/model/function_call.h"

#define RECENT_PERIODS 256

struct recent_period {
	int64_t out;
	uint64_t blocked, runnable;
	enum cause blocked_for, runnable_for;
};

/*
 * A function's entry may be recorded only at its return, and a period is told of a while after its
 * end. So a thread's latest periods wait for their call, and its latest call for its periods.
 */
struct recent {
	struct recent_period periods[RECENT_PERIODS];
	size_t nr_periods;
	int64_t from, to;
	struct call_times *times; /* that have the call, or NULL */
};

static struct recent *recent_of(struct usual *usual, const struct thread *thread)
{
	return table_get(&usual->recent, &thread->tid, sizeof(thread->tid), sizeof(struct recent));
}

static void count_if_within(const struct recent *recent, const struct recent_period *period)
{
	uint64_t *ns = recent->times ? recent->times->ns : NULL;

	if (!ns || period->out < recent->from || period->out >= recent->to)
		return;
	ns[period->blocked_for] += period->blocked;
	ns[period->runnable_for] += period->runnable;
	ns[TIME_RUNNING] -= MIN(ns[TIME_RUNNING], period->blocked + period->runnable);
}

static void remember_period(struct usual *usual, const struct off_cpu *period)
{
	struct recent *recent = recent_of(usual, period->thread);
	struct recent_period *kept = &recent->periods[recent->nr_periods++ % RECENT_PERIODS];

	*kept = (struct recent_period){ period->out, period->woken - period->out,
					period->in - period->woken, period->cause,
					runnable_cause(period) };
	count_if_within(recent, kept);
}

static struct call_times *times_of(struct usual *usual, const struct thread *thread)
{
	const struct stall *stall = usual->stall;
	bool is_own = thread->tid == stall->tid || (stall->pid && thread->pid == stall->pid);

	return is_own ? &usual->process : &usual->others;
}

static void follow_function(struct usual *usual, const struct event *event)
{
	struct recent *recent;

	usual->filtered |= !event->kind->declared->unfiltered;
	if (left_by_tail_call(event) || (event->thread->tid == usual->stall->tid &&
					 function_began(event) == usual->stall->from))
		return;
	recent = recent_of(usual, event->thread);
	recent->from = function_began(event);
	recent->to = function_ended(event);
	recent->times = times_of(usual, event->thread);
	histogram_add(&recent->times->durations, function_duration(event));
	recent->times->ns[TIME_RUNNING] += function_duration(event);
	for (size_t i = 0; i < MIN(recent->nr_periods, RECENT_PERIODS); i++)
		count_if_within(recent, &recent->periods[i]);
}

static uint64_t *pending_of(struct usual *usual, const struct thread *thread)
{
	return table_get(&usual->pending, &thread->tid, sizeof(thread->tid),
			 sizeof(usual->process.ns));
}

void usual_add_period(struct usual *usual, const struct off_cpu *period)
{
	uint64_t *ns;

	if (usual->stall->is_function)
		remember_period(usual, period);
	if (!period->call || period->call_name != usual->stall->call)
		return;
	ns = pending_of(usual, period->thread);
	ns[period->cause] += period->woken - period->out;
	ns[runnable_cause(period)] += period->in - period->woken;
}

static void add_call(struct call_times *times, const uint64_t *ns, uint64_t duration)
{
	histogram_add(&times->durations, duration);
	for (enum cause cause = 0; cause < NR_CAUSES; cause++) {
		times->ns[cause] += ns[cause];
		duration -= MIN(duration, ns[cause]);
	}
	times->ns[TIME_RUNNING] += duration;
}

void usual_follow(struct usual *usual, const struct event *event)
{
	const struct stall *stall = usual->stall;
	const struct call *call = event->call;
	struct thread *thread = event->thread;
	bool is_stall;
	uint64_t *ns;

	if (event->kind->function_event == FUNCTION_RETURN &&
	    event->kind->function == stall->call && has_tid(event))
		follow_function(usual, event);
	if (event->kind->role != ROLE_CALL_EXIT || event->kind->call != stall->call ||
	    !has_tid(event))
		return;
	ns = pending_of(usual, thread);
	is_stall = thread->tid == stall->tid && event->time == stall->to;
	/* Waiting for a futex has nothing in common with waking one, nor has one ioctl with another. */
	if (call && !call->unsure && !call->late && !is_stall &&
	    off_cpu_arguments(thread)->command == stall->command)
		add_call(times_of(usual, thread), ns, event->time - call->time);
	usual->filtered |= !event->kind->declared->unfiltered;
	table_remove(&usual->pending, ns);
}

static void add_up_own(uint64_t ns[TIME_RUNNING + 1], const struct segment *root)
{
	for (size_t i = 0; i < root->nr_children; i++) {
		const struct segment *segment = root->children[i];

		if (segment->key.kind <= SEGMENT_INTERRUPTED)
			ns[TIME_RUNNING] += segment->ns;
		else if (segment->key.kind <= SEGMENT_THROTTLED)
			ns[segment->key.cause] += segment->ns;
	}
}

bool usual_compare(const struct usual *usual, const struct path *path,
		   struct comparison *comparison)
{
	bool same_process = usual->process.durations.count;
	const struct call_times *times = same_process ? &usual->process : &usual->others;
	uint64_t count = times->durations.count, own[TIME_RUNNING + 1] = {};

	if (!count)
		return false;
	*comparison = (struct comparison){ count, histogram_percentile(&times->durations, 50),
					   times->durations.max, same_process, usual->filtered };
	add_up_own(own, &path->root);
	for (int use = 0; use <= TIME_RUNNING; use++) {
		uint64_t mean = times->ns[use] / count;

		if (own[use] > mean && own[use] - mean > comparison->own_ns - comparison->mean_ns) {
			comparison->use = use;
			comparison->own_ns = own[use];
			comparison->mean_ns = mean;
		}
	}
	return true;
}
