/* SPDX-License-Identifier: GPL-2.0 */
/* An event as the commands see it, and what is worked out once for each kind of event. */
#ifndef SPOOR_DECODE_EVENT_H
#define SPOOR_DECODE_EVENT_H

#include "tools/decode/keys.h"
#include "tools/decode/names.h"
#include "tools/decode/value.h"

struct trace;

/* What an event of spoor's means to the commands. */
enum role {
	ROLE_NONE,
	ROLE_SWITCH,
	ROLE_WAKEUP,
	ROLE_FORK,
	ROLE_NEW_TASK,
	ROLE_EXEC,
	ROLE_RENAME,
	ROLE_EXIT,
	ROLE_FREE,
	ROLE_SIGNAL_GENERATE,
	ROLE_SIGNAL_DELIVER,
	ROLE_OOM_VICTIM,
	ROLE_CGROUP_ATTACH,
	ROLE_CALL_ENTRY,
	ROLE_CALL_EXIT,
	ROLE_IRQ_ENTRY,
	ROLE_IRQ_EXIT,
	ROLE_VECTOR_ENTRY, /* x86's interrupts that have no handler, such as local_timer */
	ROLE_VECTOR_EXIT,
	ROLE_SOFTIRQ_ENTRY,
	ROLE_SOFTIRQ_EXIT,
	ROLE_BLOCK_ISSUE,
	ROLE_BLOCK_REQUEUE,
	ROLE_BLOCK_COMPLETE,
	ROLE_BIO_QUEUE,
	ROLE_BIO_COMPLETE,
	ROLE_MARK,
	ROLE_SAMPLE,
	ROLE_WAIT,
	ROLE_STATE_THREAD,
	ROLE_STATE_CGROUP,
	ROLE_STATE_DEVICE,
	ROLE_STATE_OTHER,
	NR_ROLES
};

/* The same for the system call that it enters or leaves. */
enum call_role {
	CALL_OTHER,
	CALL_CLONE, /* its flags say whether it makes a thread or a process */
	CALL_FORK,
	CALL_EXEC,
	CALL_EXIT,
	CALL_OPEN,
	CALL_WAIT,
	CALL_NAMESPACE, /* it may change the PID namespace of later children */
	CALL_UNKNOWN,	/* its number has no name */
};

/* What an event is of a function that is probed with its own values. */
enum function_event {
	FUNCTION_NONE,
	FUNCTION_POINT, /* a USDT probe, or an entry whose return is not recorded */
	FUNCTION_ENTRY,
	FUNCTION_RETURN,
};

/*
 * What a record before the window means for those within it. Of a run of records by one thread, of
 * which none is essential, it is enough to follow the last of each other weight.
 */
enum weight {
	WEIGHT_ESSENTIAL,
	WEIGHT_SIGHTING, /* it shows that its thread is on its CPU */
	WEIGHT_IN_SCOPE, /* and that the thread is followed */
	WEIGHT_CALL,	 /* and which call the thread is in, if any */
};

enum style {
	STYLE_PLAIN,
	STYLE_LENGTH, /* of another field, and of no interest by itself */
	STYLE_STATUS, /* an enum spoor_read */
	STYLE_TEXT,
	STYLE_DEVICE,
	STYLE_SYMBOL,
	STYLE_USER_STACK, /* see enum spoor_ustack_word */
	STYLE_ADDRESS,	  /* bytes that may be a network address */
	STYLE_DATA,	  /* bytes that a program read or wrote */
	STYLE_RESULT,	  /* perhaps a negative errno */
	STYLE_TIMING,	  /* the kernel's own measure of a system call */
	STYLE_HIDDEN,	  /* other fields tell people the same, or it means nothing */
};

/* What an integer stands for, where one list of names cannot say it. */
enum form {
	FORM_NUMBER,
	FORM_CASES, /* its names depend on another field */
	FORM_WAIT_STATUS,
	FORM_SIGNAL_SET,
	FORM_STRING, /* the address of a constant string, which is among its names */
	FORM_IPV4,
	/* These only add to the number. */
	FORM_VPID,
	FORM_UNIT,
	FORM_JIFFIES,
	FORM_JIFFIES_AT, /* a moment, and no length of time */
	FORM_DURATION,
	FORM_CLOCK, /* a moment on the clock of the records */
};

/* Names that hold while the bits of @selector under the mask are those of the value. */
struct names_case {
	const struct field *selector; /* NULL for that of the call's entry */
	uint64_t value, mask;
	const struct names *names;
};

enum scope {
	SCOPE_PAYLOAD,
	SCOPE_CONTEXT,
	NR_SCOPES
};

/* A handle on one field of one kind of event. */
struct field {
	struct load load; /* gives its number from the bytes at @offset in its scope */
	uint32_t offset;
	enum scope scope;
	bool converted; /* its scope is an array of struct value, and not a packet's bytes */
	const struct schema_member *dynamic; /* itself, if its length varies within a packet */
	const struct type *parent;

	const char *name;
	const struct type *type;
	enum style style;
	enum form form;
	const struct names *names;
	struct names_case *cases;
	size_t nr_cases;
	char unit[8];
	const struct field *now;    /* for FORM_JIFFIES_AT: the event's own moment, or NULL */
	const struct field *status; /* says whether this one could be read */
	bool is_fetched;	    /* a function's, which has no value unless the status says so */
	char *label;		    /* its expression, which is then its name; or NULL */
	const char *identifier;	    /* with a label, the name that the metadata gives it */
	bool only_if_set;	    /* a part of a socket address that most addresses lack */
	bool is_fd, is_path;	    /* of a system call, and of the thread that makes it */
	bool fd_by_command;	    /* a result that is a descriptor only for some commands */
	const struct field *directory; /* that a path is relative to; NULL for the working one */
};

struct fields {
	struct field *items;
	size_t count;
};

#define for_each_field(field, fields)                                                            \
	for ((field) = (fields)->items; (field) && (field) != (fields)->items + (fields)->count; \
	     (field)++)

struct kind {
	struct trace *trace;
	uint64_t serial; /* no other kind ever has it */
	uint64_t channel, id;
	const char *name;
	char *system; /* of a tracepoint, or NULL */
	enum role role;
	const char *call; /* a system call's own name, which outlives the trace; or NULL */
	enum call_role call_role;
	enum function_event function_event;
	const char *function; /* its name, which outlives the trace; or NULL */
	bool timed;	      /* a function's entry is written at its return */
	int call_number;      /* or -1 */
	bool compat;
	bool any_task; /* recorded even while a task that is out of scope runs */
	struct fields payload, context;
	const struct field *tid, *pid, *procname, *path, *fd; /* each may be NULL */
	const struct field *vtid, *pid_ns, *irq_context;      /* in the context, or NULL */
	const struct field *stack, *user_stack;		      /* each may be NULL */
	const struct field *selector; /* of a call's entry: it says what the result is; or NULL */
	const struct field *keyed[NR_KEYS]; /* in the payload, or NULL */
	struct declared *declared;	    /* for the model */
	struct file_binding *file_binding;  /* for the model, or NULL; is freed with the kind */
	enum weight weight;		    /* is set by the model */
	struct binding *bindings;	    /* for condition.c; is freed with the kind */
	const struct wanted *wanted;	    /* for wanted.c */
	enum {
		UNDECIDED,
		SELECTED,
		REJECTED
	} verdict; /* for selection.c */
};

static inline bool is_state(const struct kind *kind)
{
	return kind->role >= ROLE_STATE_THREAD;
}

enum event_type {
	EVENT_RECORD,
	EVENT_DROPPED,	    /* records found no room, were missed, or were torn by a crash */
	EVENT_OVERWRITTEN,  /* records between two packets are gone */
	EVENT_LOST_PACKETS, /* the same, where the trace counts only packets */
	EVENT_EARLIER,	    /* records came before the first packet that is here */
	EVENT_MISSING,	    /* a stream's file is gone */
	EVENT_PACKET,	    /* a packet begins; input_next() keeps these to itself */
};

#define NO_CPU (-1)

struct event {
	enum event_type type;
	uint64_t clock; /* as the trace's own clock has it */
	int64_t time; /* on its recording's timeline, for order and durations; see docs/format.md */
	int64_t date; /* in nanoseconds since the Epoch, by its own trace; only to be shown */
	bool undated; /* its trace has no clock, and those three are 0 */
	int cpu;
	struct trace *trace;
	struct machine *machine;
	uint64_t lost;	  /* how many, or 0 if nobody knows */
	const char *file; /* only for EVENT_MISSING */

	/* Only for a record */
	struct kind *kind;
	const unsigned char *scopes[NR_SCOPES]; /* for the functions below */
	struct thread *thread;			/* that was running, or NULL */
	struct thread *target;			/* that it switches to, wakes or creates, or NULL */
	const struct call *call;		/* that it is the exit of, or NULL */
	bool echo;				/* another channel has just given the same event */
	bool first_return; /* a new thread leaves the call that made it, which it never entered */
};

static inline bool is_loss(const struct event *event)
{
	return event->type >= EVENT_DROPPED && event->type < EVENT_EARLIER;
}

/* Works out a kind, for kind_free(). */
struct kind *kind_new(struct trace *trace, const struct event_class *class);
void kind_free(struct kind *kind);

/* Returns NULL if there is no such field. It compares names, so do not call it for each event. */
const struct field *fields_find(const struct fields *fields, const char *name);

/* A field's value, or none for a NULL field. */
struct value field_value(const struct event *event, const struct field *field);

/* These give 0, or no text, for a NULL field or one of another type. A device gives its dev_t. */
static inline int64_t field_number(const struct event *event, const struct field *field)
{
	return field ? load_number(&field->load, event->scopes[field->scope] + field->offset) : 0;
}

static inline struct text field_text(const struct event *event, const struct field *field)
{
	const char *bytes;

	if (!field || field->type->id != TYPE_TEXT)
		return (struct text){ "", 0 };
	if (field->converted || field->dynamic)
		return value_text(field_value(event, field));
	bytes = (const char *)event->scopes[field->scope] + field->offset;
	return (struct text){ bytes, strnlen(bytes, field->type->count) };
}

/* The same for a field of the payload, such as KEY(prev_pid). */
static inline int64_t event_number(const struct event *event, enum key key)
{
	return field_number(event, event->kind->keyed[key]);
}

static inline struct text event_text(const struct event *event, enum key key)
{
	return field_text(event, event->kind->keyed[key]);
}

#endif
