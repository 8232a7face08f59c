// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "tools/common/format.h"
#include "tools/model/file.h"
#include "tools/model/interrupt.h"
#include "tools/waits/waker.h"

#define SOFTIRQ_NET_RX 3

/* What a CPU is in the middle of. */
struct cpu_context {
	int64_t since;		      /* it was last seen outside all interrupts */
	int64_t latest;		      /* of its events */
	const char *handlers[LEVELS]; /* the name of the one at each level, or NULL */
	bool in_timer;
	int64_t completed; /* a block request was, by the code that is running now; or 0 */
	uint32_t device;

	/* A local packet is delivered by a softirq that its sender raises. */
	struct waker raiser; /* of the one that is pending */
	struct waker sender; /* of the one that is running */
	bool raised, receiving;
};

static struct table names;

const char *interrupt_name(const struct event *event)
{
	struct text name = event_text(event, KEY(name));

	if (event->kind->role == ROLE_SOFTIRQ_ENTRY)
		return dictionary_softirq(event_number(event, KEY(vec))) ?: "softirq";
	if (event->kind->role == ROLE_VECTOR_ENTRY)
		name = (struct text){ event->kind->name,
				      strlen(event->kind->name) - strlen("_entry") };
	return table_intern(&names, name.bytes, name.length);
}

const char *disk_name(const struct machine *machine, uint32_t device)
{
	char **name = table_find(&machine->devices, &device, sizeof(device));
	char number[FORMAT_SIZE];

	snprintf(number, sizeof(number), "%u,%u", device >> DEVICE_MINOR_BITS,
		 device & ((1U << DEVICE_MINOR_BITS) - 1));
	return table_intern(&names, name ? *name : number, strlen(name ? *name : number));
}

bool wakers_take(const struct kind *kind)
{
	return (kind->role >= ROLE_CALL_ENTRY && kind->role <= ROLE_SOFTIRQ_EXIT) ||
	       kind->role == ROLE_BLOCK_COMPLETE || kind->role == ROLE_BIO_COMPLETE ||
	       like(kind->name, "@(softirq_raise|hrtimer_expire_@(entry|exit))");
}

static uint64_t channels_of_pair(const struct machine *machine, const char *stem)
{
	char *entry = xasprintf("%s_entry", stem), *exit = xasprintf("%s_exit", stem);
	uint64_t channels = declared_unfiltered(&machine->declared, entry) &
			    declared_unfiltered(&machine->declared, exit);

	free(entry);
	free(exit);
	return channels;
}

static void learn_events(struct wakers *wakers, struct machine *machine)
{
	struct table *all = &machine->declared;

	wakers->raise = table_find(all, "softirq_raise", strlen("softirq_raise"));
	if (channels_of_pair(machine, "hrtimer_expire")) {
		wakers->timer_entry = declared_get(all, "hrtimer_expire_entry");
		wakers->timer_exit = declared_get(all, "hrtimer_expire_exit");
	}
	wakers->irq_channels = channels_of_pair(machine, "irq_handler") &
			       channels_of_pair(machine, "softirq");
	/* On these two, the timer has a handler like any device. */
	wakers->sees_timers = wakers->timer_entry || channels_of_pair(machine, "local_timer") ||
			      like(machine->architecture, "@(aarch64|s390x)");
}

static struct cpu_context *context_of(struct wakers *wakers, const struct event *event)
{
	if (!wakers->nr_cpus)
		learn_events(wakers, event->machine);
	while (wakers->nr_cpus <= MAX(event->cpu, 0))
		APPEND(wakers->cpus, wakers->nr_cpus)->since = ALWAYS;
	return &wakers->cpus[MAX(event->cpu, 0)];
}

static void leave_interrupts(struct cpu_context *context, int64_t time)
{
	memset(context->handlers, 0, sizeof(context->handlers));
	context->since = time;
	context->in_timer = false;
	context->receiving = false;
	context->completed = 0;
}

static const char *hard_handler(const struct cpu_context *context)
{
	return context->handlers[LEVEL_IRQ] ?: context->handlers[LEVEL_VECTOR];
}

static enum doubt doubt_of(const struct wakers *wakers, const struct cpu_context *context,
			   const struct event *event)
{
	const struct machine *machine = event->machine;
	int64_t whole = whole_on_cpu_since(&machine->coverage, wakers->irq_channels, event->cpu);

	/* Interrupts are recorded only while they land on a thread that is in scope. */
	if (context->since < MAX(whole, wakers->from) || !is_in_scope(machine, event->thread))
		return DOUBT_INTERRUPTS;
	return wakers->sees_timers ? DOUBT_NONE : DOUBT_TIMERS;
}

static void describe_thread(const struct thread *thread, struct waker *waker)
{
	const struct call *call = &thread->call;
	const struct file *file = call->name ? call->file : NULL;

	waker->kind = WAKER_THREAD;
	waker->tid = thread->tid;
	memcpy(waker->name, thread->name, KERNEL_NAME_SIZE - 1);
	waker->call = call->name;
	waker->exits = thread->exiting;
	waker->by_pipe = file && file->type == FILE_PIPE;
	waker->by_socket = file && file->type == FILE_SOCKET;
	waker->by_other_file = file && file->type == FILE_OTHER;
}

/* With irq_context, 0 is a task and 255 is unknown. */
static void identify_outside_handlers(const struct wakers *wakers,
				      const struct cpu_context *context, const struct event *event,
				      struct waker *waker)
{
	int level = event->kind->irq_context ? field_number(event, event->kind->irq_context) : 255;

	if ((level && level != 255) || (event->thread && !event->thread->tid)) {
		waker->kind = WAKER_INTERRUPT;
	} else if (has_tid(event)) {
		describe_thread(event->thread, waker);
		waker->doubt = level ? doubt_of(wakers, context, event) : DOUBT_NONE;
	}
}

static void identify(const struct wakers *wakers, const struct cpu_context *context,
		     const struct event *event, struct waker *waker)
{
	const char *hard = hard_handler(context), *name = hard ?: context->handlers[LEVEL_SOFTIRQ];

	*waker = (struct waker){ .interrupt = name };
	if (context->receiving && !hard && !context->in_timer)
		*waker = context->sender;
	else if (context->in_timer || (name && strcasestr(name, "timer")))
		waker->kind = WAKER_TIMER;
	else if (name)
		waker->kind = WAKER_INTERRUPT;
	else
		identify_outside_handlers(wakers, context, event, waker);
}

/* One softirq delivers the packets of all who raised it, so it has a sender only if they are one. */
static void raise_receive(const struct wakers *wakers, struct cpu_context *context,
			  const struct event *event)
{
	struct waker raiser;

	identify(wakers, context, event, &raiser);
	if (context->handlers[LEVEL_IRQ] && raiser.kind == WAKER_INTERRUPT)
		raiser.kind = WAKER_NETWORK;
	else if (raiser.kind == WAKER_TIMER)
		raiser = (struct waker){ WAKER_INTERRUPT };
	if (context->raised &&
	    (raiser.kind != context->raiser.kind || raiser.tid != context->raiser.tid))
		raiser = (struct waker){ WAKER_INTERRUPT };
	context->raiser = raiser;
	context->raised = true;
}

static void begin_receive(struct cpu_context *context)
{
	context->sender = context->raised && context->raiser.kind ?
				  context->raiser :
				  (struct waker){ WAKER_INTERRUPT };
	context->sender.by_packet = true;
	context->raised = false;
}

static void pass_boundary(struct cpu_context *context, const struct event *event)
{
	enum level level = interrupt_level(event->kind);
	bool is_exit = is_interrupt_exit(event->kind);

	context->handlers[level] = is_exit ? NULL : interrupt_name(event);
	if (level != LEVEL_SOFTIRQ) {
		context->completed = is_exit && !context->handlers[LEVEL_SOFTIRQ] ?
					     0 :
					     context->completed;
		return;
	}
	context->completed = 0;
	context->receiving = !is_exit && event_number(event, KEY(vec)) == SOFTIRQ_NET_RX;
	if (context->receiving)
		begin_receive(context);
}

/* Whatever was under way when events were lost may have ended since. */
static void forget_if_lost(struct cpu_context *context, const struct event *event)
{
	int64_t whole = whole_on_cpu_since(&event->machine->coverage, channel_of(event),
					   event->cpu);

	if (context->latest < whole) {
		leave_interrupts(context, ALWAYS);
		context->raised = false;
	}
	context->latest = event->time;
}

void wakers_follow(struct wakers *wakers, const struct event *event)
{
	struct cpu_context *context = context_of(wakers, event);
	const struct declared *declared = event->kind->declared;
	enum role role = event->kind->role;

	forget_if_lost(context, event);
	if (role == ROLE_SWITCH || event->kind->call) {
		leave_interrupts(context, event->time);
	} else if (is_interrupt(event->kind)) {
		pass_boundary(context, event);
	} else if (role == ROLE_BLOCK_COMPLETE || role == ROLE_BIO_COMPLETE) {
		context->completed = event->time;
		context->device = event_number(event, KEY(dev));
	} else if (declared == wakers->timer_entry || declared == wakers->timer_exit) {
		context->in_timer = declared == wakers->timer_entry;
		context->completed = 0;
	} else if (declared == wakers->raise && event_number(event, KEY(vec)) == SOFTIRQ_NET_RX) {
		raise_receive(wakers, context, event);
	}
}

void wakers_identify(struct wakers *wakers, const struct event *event, int64_t since,
		     struct waker *waker)
{
	struct cpu_context *context = context_of(wakers, event);

	forget_if_lost(context, event);
	identify(wakers, context, event, waker);
	/* A thread that completes a request, as a loop device's does, is followed like any other. */
	if (context->completed > since && (waker->kind != WAKER_THREAD || waker->doubt))
		waker->device = context->device;
}

void wakers_clear(struct wakers *wakers)
{
	free(wakers->cpus);
}
