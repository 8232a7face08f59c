// SPDX-License-Identifier: GPL-2.0
/*
 * A call that makes a thread returns its id in the caller's namespace, and the scheduler's event
 * within that call has the kernel's id. The pair holds for all threads that are known to share the
 * caller's namespace. The context fields vtid and pid_ns give such pairs outright.
 */
#include "abi/spoor_ioctl.h"
#include "tools/model/vpid.h"

/* A link that needs an occupied slot takes it over. */
#define NR_LINKS (1 << 14)

#define ANY_CLONE_FLAGS UINT64_MAX

/* Inode numbers have 32 bits, so the numbers above them are free for namespaces without one. */
#define FIRST_UNNUMBERED (1ULL << 32)

struct vpid_link {
	uint64_t namespace;
	int vpid, tid;
	int64_t since, until;
	uint64_t serial;	     /* as in its thread, which tells it from a later one */
	char name[KERNEL_NAME_SIZE]; /* of its thread, once that has ended */
};

static struct vpid_link *slot_of(const struct machine *machine, uint64_t namespace, int vpid)
{
	return &machine->vpid_links[(namespace * 0x9e3779b1 + vpid) % NR_LINKS];
}

static uint64_t namespace_of(struct machine *machine, struct thread *thread)
{
	if (!thread->ids.namespace)
		thread->ids.namespace = FIRST_UNNUMBERED + ++machine->vpid_serial;
	return thread->ids.namespace;
}

static void add_link(const struct event *event, int vpid, int tid)
{
	struct machine *machine = event->machine;
	struct thread *thread = threads_find(&machine->threads, tid);
	uint64_t namespace = namespace_of(machine, event->thread);
	struct vpid_link *link;

	if (!machine->vpid_links && vpid == tid)
		return;
	if (!machine->vpid_links)
		machine->vpid_links = xcalloc(NR_LINKS, sizeof(*link));
	link = slot_of(machine, namespace, vpid);
	*link = (struct vpid_link){ namespace, vpid, tid, event->time, NEVER };
	if (!thread)
		return;
	thread->ids.serial = thread->ids.serial ?: ++machine->vpid_serial;
	thread->ids.link = link;
	link->serial = thread->ids.serial;
}

void vpid_end_thread(const struct thread *thread)
{
	struct vpid_link *link = thread->ids.link;

	if (link && link->serial == thread->ids.serial)
		memcpy(link->name, thread->name, sizeof(link->name) - 1);
}

/* Only a thread that was seen to be born is known to have made no namespace for its children. */
static bool keeps_namespace(const struct machine *machine, const struct thread *parent)
{
	return parent->ids.plain_since &&
	       parent->ids.plain_since >= whole_since(&machine->coverage, machine->namespace_calls);
}

void vpid_birth(const struct event *event, struct thread *child)
{
	struct machine *machine = event->machine;
	struct thread *parent = event->thread;
	uint64_t flags;

	child->ids.plain_since = event->time;
	if (!has_tid(event) || !parent->call.name || !parent->ids.cloning ||
	    parent->call.time < whole_since(&machine->coverage, parent->call.channel))
		return;
	parent->ids.child = child->tid;
	flags = parent->ids.clone_flags;
	if (flags != ANY_CLONE_FLAGS && !(flags & FLAG_CLONE_NEWPID) &&
	    (flags & FLAG_CLONE_THREAD || keeps_namespace(machine, parent)))
		child->ids.namespace = namespace_of(machine, parent);
}

void vpid_call_entry(const struct event *event)
{
	const struct kind *kind = event->kind;
	const struct field *flags = kind->keyed[KEY(clone_flags)] ?: kind->keyed[KEY(flags)];
	struct thread_ids *ids = &event->thread->ids;

	ids->child = 0;
	ids->cloning = kind->call_role == CALL_CLONE || kind->call_role == CALL_FORK;
	if (kind->call_role == CALL_NAMESPACE)
		ids->plain_since = 0;
	else if (kind->call_role == CALL_FORK)
		ids->clone_flags = 0;
	else if (flags && field_number(event, flags->status) == SPOOR_READ_OK)
		ids->clone_flags = field_number(event, flags);
	else
		ids->clone_flags = ANY_CLONE_FLAGS;
}

static struct vpid_link *find_link(const struct event *event, int64_t vpid)
{
	struct vpid_link *link;

	if (!event->machine->vpid_links || !has_tid(event) || vpid <= 0 || vpid > INT32_MAX)
		return NULL;
	link = slot_of(event->machine, event->thread->ids.namespace, vpid);
	return link->namespace == event->thread->ids.namespace && link->vpid == vpid ? link : NULL;
}

/* The status of a child that has only stopped or continued has these seven bits set. */
static bool child_lives_on(const struct event *event)
{
	const struct field *field;

	for_each_field(field, &event->kind->payload)
		if (field->form == FORM_WAIT_STATUS)
			return (field_number(event, field) & 0x7f) == 0x7f;
	return false;
}

void vpid_call_exit(const struct event *event)
{
	int64_t result = event_number(event, KEY(ret));
	struct thread_ids *ids = &event->thread->ids;
	struct vpid_link *link = find_link(event, result);

	if (event->kind->call_role == CALL_WAIT && link && !child_lives_on(event))
		link->until = MIN(link->until, event->time);
	if (event->kind->call_role != CALL_CLONE && event->kind->call_role != CALL_FORK)
		return;
	if (ids->child && result > 0 && event->call && !event->call->unsure)
		add_link(event, result, ids->child);
	else if (link)
		link->until = ALWAYS;
	ids->child = 0;
	ids->cloning = false;
}

void vpid_context(const struct event *event)
{
	uint64_t namespace = field_number(event, event->kind->pid_ns);
	int vtid = field_number(event, event->kind->vtid);

	/* A thread that is nearly gone has neither. */
	if (!namespace || vtid <= 0)
		return;
	event->thread->ids.namespace = namespace;
	add_link(event, vtid, event->thread->tid);
}

int vpid_find(const struct event *event, int64_t vpid, const char **name)
{
	const struct vpid_link *link = find_link(event, vpid);
	const struct machine *machine = event->machine;
	const struct thread *thread;

	if (!link || link->tid == vpid || event->time > link->until)
		return 0;
	/* Unless it has just been seen, its end and the reuse of its id may have been missed. */
	if (link->since != event->time &&
	    link->since < whole_since(&machine->coverage, machine->forks))
		return 0;
	thread = threads_find(&machine->threads, link->tid);
	if (thread && link->serial && thread->ids.serial == link->serial) {
		*name = thread->name;
		return link->tid;
	}
	/* The id of a thread that has ended is sure only in the calls that make it and reap it. */
	*name = link->name;
	return link->since == event->time || link->until == event->time ? link->tid : 0;
}
