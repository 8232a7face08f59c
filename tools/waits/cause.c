// SPDX-License-Identifier: GPL-2.0
/* The evidence, from the strongest: the thread's state, its stack, what woke it, and its call. */
#include "tools/common/format.h"
#include "tools/model/file.h"
#include "tools/model/file_name.h"
#include "tools/waits/cause.h"

#define FUTEX_COMMAND	      0x7f
#define FUTEX_WAIT_BITSET     9
#define FUTEX_WAIT_REQUEUE_PI 11
#define FUTEX_CONTENDED	      2 /* the value of a mutex with waiters, in glibc, Rust and Go */
#define ERROR_TIMED_OUT	      110

static const struct {
	const char *key, *text;
} causes[NR_CAUSES] = {
	[CAUSE_UNKNOWN] = { "unknown", "something unknown" },
	[CAUSE_LOCK] = { "lock", "a lock" },
	[CAUSE_FILE] = { "file", "a file" },
	[CAUSE_FROZEN] = { "frozen", "a frozen file system" },
	[CAUSE_DISK] = { "disk", "a disk" },
	[CAUSE_PEER] = { "peer", "a peer" },
	[CAUSE_PIPE] = { "pipe", "a pipe" },
	[CAUSE_CHILD] = { "child", "a child" },
	[CAUSE_TIMER] = { "timer", "a timer" },
	[CAUSE_FAULT] = { "fault", "a page fault" },
	[CAUSE_STOPPED] = { "stopped", "a signal or a debugger to let it go on" },
	[CAUSE_EVENT] = { "event", "an event" },
	[CAUSE_CPU] = { "cpu", "a CPU" },
	[CAUSE_THROTTLED] = { "throttled", "a cgroup's CPU limit" },
};

/* A list of rules ends with one for every name. */
struct rule {
	const char *pattern;
	enum cause cause;
	bool idle;
	bool zero_is_time_out;
};

static const struct rule call_rules[] = {
	{ "?(clock_)nanosleep*", CAUSE_TIMER, true, true },
	{ "@(?(p)poll|?(p|_new)select|epoll_?(p)wait)*", CAUSE_EVENT, true, true },
	{ "@(io_?(p)getevents|io_uring_enter|mq_timedreceive|msgrcv)*", CAUSE_EVENT, true },
	{ "@(pause|*sigsuspend|*sigtimedwait*|restart_syscall)", CAUSE_EVENT, true },
	{ "accept?(4)", CAUSE_PEER, true },
	{ "@(connect|send?(to|msg|mmsg)|recv*)", CAUSE_PEER },
	{ "@(wait@(4|id|pid)|vfork)", CAUSE_CHILD },
	{ "@(futex*|flock|sem?(timed)op*)", CAUSE_LOCK },
	{ "@(*sync*|open?(at|at2)|creat|rename*|unlink*|*truncate*|fallocate)", CAUSE_FILE },
	{ "*" },
};

static const struct rule frame_rules[] = {
	{ "@(handle_mm_fault|*_page_fault|do_user_addr_fault)", CAUSE_FAULT },
	{ "@(__mutex_lock*|rwsem_down_*|rt_mutex_*lock*|?(posix|locks|flock)_lock_inode_wait|fcntl_setlk*)",
	  CAUSE_LOCK },
	{ "?(anon_)pipe_@(read|write)", CAUSE_PIPE },
	{ "@(sk_wait_data|sk_stream_wait_*|unix_stream_*|__skb_wait_for_more_packets)",
	  CAUSE_PEER },
	{ "@(io_schedule*|jbd2_*)", CAUSE_FILE },
	{ "wait_for_vfork_done", CAUSE_CHILD },
	{ "@(worker_thread|smpboot_thread_fn)", CAUSE_EVENT, true },
	{ "*" },
};

/* What a program is using a futex for. */
static const struct rule user_frame_rules[] = {
	{ "*@(mutex_*lock|rwlock_*lock|Mutex*lock)*", CAUSE_LOCK },
	{ "*@(cond_*wait|ond_*Wait|pthread_*join|sem_*wait|notesleep|notetsleep|[Pp]ark)*",
	  CAUSE_EVENT, true },
	{ "*" },
};

const char *cause_key(enum cause cause)
{
	return causes[cause].key;
}

const char *cause_text(enum cause cause)
{
	return causes[cause].text;
}

/* @name lasts for ever, so its address stands for it. */
static const struct rule *rule_for(const struct rule *rules, const char *name)
{
	static struct table known;
	const void *key[] = { rules, name };
	const struct rule **rule = table_get(&known, key, sizeof(key), sizeof(void *));

	if (!*rule)
		for (*rule = rules; !like(name, (*rule)->pattern); ++*rule)
			;
	return *rule;
}

static const char *frame_name(const struct stack *stack, size_t index)
{
	return stack->frames[index]->function->name;
}

/* The innermost frame that a rule knows decides, but a fault goes before all that it leads to. */
static const struct rule *rule_of_frames(const struct rule *rules, const struct stack *stack,
					 size_t from, size_t to)
{
	const struct rule *found = NULL;

	for (size_t i = from; i < to; i++) {
		const struct rule *rule = rule_for(rules, frame_name(stack, i));

		if (rule->cause == CAUSE_FAULT || (rule->cause && !found))
			found = rule;
	}
	return found;
}

/* Freezing takes a semaphore that every writer shares. Other code uses that kind of lock too. */
static bool waits_for_thaw(const struct stack *stack)
{
	size_t i = 0;

	while (i < stack->nr_kernel && strcmp(frame_name(stack, i), "percpu_rwsem_wait"))
		i++;
	return i + 2 < stack->nr_kernel &&
	       like(frame_name(stack, i + 2),
		    "@(vfs_*|do_iter_write|do_writev|mnt_want_write*|*sb_start_*|*_page_mkwrite|do_splice|do_sendfile|*_ftruncate|aio_write|io_write)");
}

static const char *call_on_stack(const struct stack *stack)
{
	static struct table names;

	for (size_t i = stack->nr_kernel; i--;) {
		const char *name = frame_name(stack, i), *call = strstr(name, "_sys_");

		if (call && starts_with(name, "__")) {
			call += strlen("_sys_");
			return table_intern(&names, call, strcspn(call, "."));
		}
	}
	return NULL;
}

static bool is_futex(const char *call)
{
	return call && starts_with(call, "futex");
}

/* glibc waits with a bit set for everything but a mutex: conditions, semaphores and threads' ends. */
static bool waits_for_condition(const struct off_cpu *period)
{
	const struct stack *stack = period->stack;
	const struct rule *rule = stack ? rule_of_frames(user_frame_rules, stack, stack->nr_kernel,
							 stack->count) :
					  NULL;
	unsigned int command = period->arguments.command & FUTEX_COMMAND;

	if (rule)
		return rule->idle;
	return command == FUTEX_WAIT_REQUEUE_PI ||
	       (command == FUTEX_WAIT_BITSET && period->arguments.value != FUTEX_CONTENDED);
}

static bool timed_out(const struct off_cpu *period, const struct rule *rule)
{
	return rule && period->has_result &&
	       (period->result == -ERROR_TIMED_OUT || (rule->zero_is_time_out && !period->result));
}

/* Whether the two threads' calls fit together too well for an interrupt to have come between. */
static bool calls_agree(const struct off_cpu *period)
{
	const struct waker *waker = &period->waker;

	if (period->cause == CAUSE_TIMER)
		return false;
	if (waker->thaws || (is_futex(waker->call) && is_futex(period->call_name)) ||
	    (waker->exits && period->cause == CAUSE_CHILD) ||
	    (waker->by_pipe && period->cause == CAUSE_PIPE))
		return true;
	if (waker->doubt != DOUBT_TIMERS)
		return false;
	if (period->is_kernel || period->state & STATE_UNINTERRUPTIBLE)
		return waker->call || waker->is_kernel;
	return waker->exits || waker->by_pipe || waker->by_socket || waker->by_other_file;
}

static void take_rule(struct off_cpu *period, const struct rule *rule)
{
	period->cause = rule->cause;
	period->idle = rule->idle;
}

static void judge_by_file(struct off_cpu *period, const struct file *file)
{
	if (file->type == FILE_PIPE) {
		period->cause = CAUSE_PIPE;
	} else if (file->type == FILE_SOCKET) {
		/* A server that reads from a client is waiting for its next request. */
		period->cause = CAUSE_PEER;
		period->idle |= file->accepted && starts_with(period->call_name, "re");
	} else if (file->type == FILE_OTHER || (period->state == STATE_INTERRUPTIBLE &&
						like(file->name, "/@(dev|proc|sys)/*"))) {
		period->cause = CAUSE_EVENT;
		period->idle = true;
	} else if (period->cause != CAUSE_LOCK) {
		period->cause = CAUSE_FILE;
	}
}

static void judge_by_call(struct off_cpu *period, const struct rule *rule)
{
	take_rule(period, rule);
	if (period->call && period->call->file && !rule->idle)
		judge_by_file(period, period->call->file);
	if (is_futex(period->call_name) && waits_for_condition(period)) {
		period->cause = CAUSE_EVENT;
		period->idle = true;
	}
	/* Whatever its call is for, a thread that no signal can wake is held up by something else. */
	if (period->state & STATE_UNINTERRUPTIBLE && (period->idle || period->cause == CAUSE_LOCK))
		take_rule(period, &(struct rule){});
}

static void judge_by_stack(struct off_cpu *period)
{
	const struct stack *stack = period->stack;
	const struct rule *rule = rule_of_frames(frame_rules, stack, 0, stack->nr_kernel);

	if (waits_for_thaw(stack))
		take_rule(period, &(struct rule){ .cause = CAUSE_FROZEN });
	else if (rule && rule->cause != period->cause &&
		 !(rule->idle && period->state & STATE_UNINTERRUPTIBLE))
		take_rule(period, rule);
}

/* An interrupt wakes these as it leaves, when it already passes for the task that it landed on. */
static bool serves_softirqs(const struct off_cpu *period)
{
	return period->is_kernel && like(period->thread->name, "@(ksoftirqd|ktimers)/*");
}

static void judge_by_waker(struct off_cpu *period, bool expired)
{
	struct waker *waker = &period->waker;
	bool sleeps_lightly = period->state == STATE_INTERRUPTIBLE;
	bool is_idle_worker = period->is_kernel && period->idle;

	if (waker->device &&
	    (!sleeps_lightly || (period->call_name && starts_with(period->call_name, "io_"))))
		*waker = (struct waker){ WAKER_DISK, waker->device };
	else if (expired && (waker->kind != WAKER_THREAD || waker->doubt))
		*waker = (struct waker){ WAKER_TIMER };
	else if (waker->kind == WAKER_THREAD && serves_softirqs(period))
		waker->doubt = DOUBT_TIMERS;
	else if (waker->doubt && calls_agree(period))
		waker->doubt = DOUBT_NONE;

	if (waker->thaws && !sleeps_lightly)
		take_rule(period, &(struct rule){ .cause = CAUSE_FROZEN });
	else if (waker->kind == WAKER_DISK && period->cause != CAUSE_FAULT && !is_idle_worker)
		take_rule(period, &(struct rule){ .cause = CAUSE_DISK });
	else if (waker->kind == WAKER_TIMER &&
		 (!period->cause || period->cause == CAUSE_EVENT || expired))
		take_rule(period, &(struct rule){ NULL, CAUSE_TIMER,
						  !(period->state & STATE_UNINTERRUPTIBLE) });
	else if (!period->cause && waker->by_packet)
		period->cause = CAUSE_PEER;
	else if (!period->cause)
		period->idle = !(period->state & STATE_UNINTERRUPTIBLE) && !period->call_name &&
			       waker->kind != WAKER_THREAD;
}

void find_cause(struct off_cpu *period)
{
	const struct rule *rule = NULL;

	if (!period->call_name && period->stack)
		period->call_name = call_on_stack(period->stack);
	if (!period->state)
		return;
	if (period->state & STATE_STOPPED) {
		period->cause = CAUSE_STOPPED;
		return;
	}
	if (period->call_name) {
		rule = rule_for(call_rules, period->call_name);
		judge_by_call(period, rule);
	} else if (period->is_kernel && !(period->state & STATE_UNINTERRUPTIBLE)) {
		take_rule(period, &(struct rule){ NULL, CAUSE_EVENT, true });
	}
	if (period->stack)
		judge_by_stack(period);
	judge_by_waker(period, timed_out(period, rule));
}

const char *off_cpu_subject(const struct off_cpu *period)
{
	static char address[FORMAT_SIZE];

	if (is_futex(period->call_name) && period->arguments.address)
		return format_hex(address, period->arguments.address);
	return period->call ? call_subject(period->call) : NULL;
}
