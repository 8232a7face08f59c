// SPDX-License-Identifier: GPL-2.0
/*
 * From a system call's prototype to the fields of its two events.
 *
 * The running kernel's syscall_metadata gives the names and types of the
 * arguments. Where there is none, as for most 32-bit entry points, the build
 * took the prototype from the headers. Neither says what a pointer points to:
 * that is left to a few rules, which also fit calls that are yet to come.
 */
#include <linux/compat.h>
#include <linux/limits.h>
#include <linux/socket.h>
#include <linux/string.h>
#include <linux/syscalls.h>
#include <linux/trace_events.h>

#include "syscall.h"

#define COUNT_SIZE sizeof(u16)

/**
 * struct syscall_row - what the headers say of a call
 * @name: in its ABI
 * @twin: the name that its metadata would have, or that of its 64-bit form
 * @prototype: the type and the name of each argument, each with its NUL
 * @nr_args: in @prototype; negative if the headers have none
 * @shared: @twin is the very function, so its types hold as well as its names
 */
struct syscall_row {
	const char *name;
	const char *twin;
	const char *prototype;
	s8 nr_args;
	bool shared;
};

#define ROW(abi, number, name, twin, shared, nr_args, prototype) \
	[abi][number] = { name, twin, prototype, nr_args, shared },

static const struct syscall_row rows[SYSCALL_ABIS][SYSCALL_NUMBERS] = { SYSCALL_ROWS(ROW) };

/* A type that is passed by value. One that is @word_sized is narrower for 32-bit callers. */
struct scalar {
	const char *name;
	u8 size;
	bool is_signed;
	bool word_sized;
	bool pointer;
};

#define IS_ONE_OF(type, a, b) \
	(__builtin_types_compatible_p(type, a) || __builtin_types_compatible_p(type, b))
#define SCALAR(type, is_pointer)                                                    \
	{ .name = #type,                                                            \
	  .size = sizeof(type),                                                     \
	  .is_signed = IS_ONE_OF(type, s16, s32) || IS_ONE_OF(type, long, s64),     \
	  .word_sized = sizeof(type) == sizeof(long) && !IS_ONE_OF(type, s64, u64), \
	  .pointer = is_pointer },

/* The first serves for any type that is not known. */
static const struct scalar scalars[] = { SCALAR(unsigned long, false) SYSCALL_TYPES(SCALAR) };

struct argument {
	char type[SPOOR_FIELD_NAME_SIZE];
	const char *name;
	struct syscall_pointer pointer;
	const struct rule *rule;
};

/**
 * struct rule - what some arguments point to; the first rule that fits counts
 * @calls: their calls' names, or NULL for any
 * @types: their types, less a leading const
 * @names: their names, or NULL for any
 * @kind: enum syscall_kind, or negative if they are not followed
 * @constant: only if their type has that const
 *
 * The lists are as syscall_listed() takes them.
 */
struct rule {
	const char *calls;
	const char *types;
	const char *names;
	s8 kind;
	bool constant;
};

#define TIMES                                                 \
	"struct __kernel_timespec *|struct old_timespec32 *|" \
	"struct __kernel_old_timeval *|struct old_timeval32 *"
#define MSGHDRS "struct user_msghdr *|struct compat_msghdr *"

static const struct rule rules[] = {
	{ "write|pwrite64|mq_timedsend%", "char *", NULL, -1 },
	{ NULL, "char *", NULL, SYSCALL_TEXT, .constant = true },
	{ "mount|umount%|utime%", "char *", NULL, SYSCALL_TEXT },
	{ "getcwd|readlink%", "char *", NULL, SYSCALL_TEXT_RESULT },
	{ NULL, "char *const *|compat_uptr_t *", "argv", SYSCALL_ARGV },
	{ "bind|connect|sendto", "struct sockaddr%", NULL, SYSCALL_SOCKADDR },
	{ NULL, "struct sockaddr%", NULL, SYSCALL_SOCKADDR_RESULT },
	{ "sendmsg", MSGHDRS, NULL, SYSCALL_MSGHDR },
	{ "recvmsg", MSGHDRS, NULL, SYSCALL_MSGHDR_RESULT },
	{ "clone3", "struct clone_args *", NULL, SYSCALL_CLONE_ARGS },
	{ "utime%|futimesat", TIMES, NULL, -1 },
	{ "futex|futex_time64", TIMES, NULL, SYSCALL_FUTEX_TIME },
	{ "clock_get%|gettimeofday|sched_rr_get%", TIMES, NULL, SYSCALL_TIME_RESULT },
	{ NULL, TIMES, "rmtp", SYSCALL_TIME_LEFT },
	{ NULL, TIMES, NULL, SYSCALL_TIME },
	{ "pipe|pipe2|socketpair", "int *", NULL, SYSCALL_FD_PAIR },
	{ "wait4|waitpid", "int *|compat_uint_t *", NULL, SYSCALL_WAIT_STATUS },
	{ "_llseek", "loff_t *", NULL, SYSCALL_OFFSET_RESULT },
};

static const struct rule *find_rule(const char *call, const struct argument *arg)
{
	size_t constant = str_has_prefix(arg->type, "const ");
	const struct rule *rule;

	for (rule = rules; rule < rules + ARRAY_SIZE(rules); rule++) {
		if (syscall_listed(rule->types, arg->type + constant) &&
		    syscall_listed(rule->calls, call) && syscall_listed(rule->names, arg->name) &&
		    (constant || !rule->constant))
			return rule->kind < 0 ? NULL : rule;
	}
	return NULL;
}

static const struct scalar *find_scalar(const char *type)
{
	const struct scalar *scalar;

	if (str_has_prefix(type, "enum ") || !strcmp(type, "unsigned"))
		type = "unsigned int";
	for (scalar = scalars; scalar < scalars + ARRAY_SIZE(scalars); scalar++) {
		if (!strcmp(scalar->name, type))
			return scalar;
	}
	return scalars;
}

/* The search is slow, and what it finds is built into the kernel: so it is kept. */
static const struct syscall_metadata *find_metadata(enum syscall_abi abi, unsigned int number)
{
	static const struct syscall_metadata *found[SYSCALL_ABIS][SYSCALL_NUMBERS];
	const struct syscall_metadata *metadata = READ_ONCE(found[abi][number]);
	struct trace_event_file *file;
	char name[SPOOR_NAME_SIZE];

	if (!IS_ENABLED(CONFIG_FTRACE_SYSCALLS))
		return NULL;

	if (!metadata) {
		snprintf(name, sizeof(name), "sys_enter_%s", rows[abi][number].twin);
		file = trace_get_event_file(NULL, "syscalls", name);
		if (IS_ERR(file)) {
			metadata = ERR_CAST(file);
		} else {
			/* Users can make dynamic events of any name. */
			if (file->event_call->flags & TRACE_EVENT_FL_DYNAMIC)
				metadata = ERR_PTR(-ENOENT);
			else
				metadata = file->event_call->data;
			trace_put_event_file(file);
		}
		WRITE_ONCE(found[abi][number], metadata);
	}
	return IS_ERR(metadata) ? NULL : metadata;
}

/* Some compilers make an attribute of __user, and it means nothing that a number is const. */
static void set_type(struct argument *arg, const char *type)
{
	char *to = arg->type;

	if (!strchr(type, '*'))
		type += str_has_prefix(type, "const ");

	while (*type && to < arg->type + sizeof(arg->type) - 1) {
		if (str_has_prefix(type, " __attribute__") && strstr(type, ")) "))
			type = strstr(type, ")) ") + 2;
		else if (*type == ' ' && to > arg->type && to[-1] == '*')
			type++;
		else
			*to++ = *type++;
	}
	*to = '\0';
}

static unsigned int find_arguments(enum syscall_abi abi, unsigned int number, struct argument *args)
{
	static const char *const raw[] = { "arg0", "arg1", "arg2", "arg3", "arg4", "arg5" };
	const struct syscall_metadata *metadata = find_metadata(abi, number);
	const struct syscall_row *row = &rows[abi][number];
	const char *text = row->prototype;
	int i;

	if (metadata && (row->shared || row->nr_args < 0)) {
		for (i = 0; i < metadata->nb_args; i++) {
			set_type(&args[i], metadata->types[i]);
			args[i].name = metadata->args[i];
		}
		return i;
	}

	if (row->nr_args < 0 || row->nr_args > SYSCALL_ARGS) {
		for (i = 0; i < SYSCALL_ARGS; i++) {
			set_type(&args[i], "unsigned long");
			args[i].name = raw[i];
		}
		return i;
	}

	for (i = 0; i < row->nr_args; i++) {
		set_type(&args[i], text);
		text += strlen(text) + 1;
		/* With the names of the 64-bit call, one filter serves for both. */
		args[i].name = metadata && metadata->nb_args == row->nr_args ? metadata->args[i] :
									       text;
		text += strlen(text) + 1;
	}
	return i;
}

/* A description under way. */
struct draft {
	const char *call;
	struct spoor_source *source;
	struct syscall_plan *plan;
	struct syscall_layout *layout;
	unsigned int nr_fields;
	unsigned int nr_regs;
};

static void begin_part(struct draft *draft, enum syscall_part part)
{
	spoor_describe(draft->source, "%ssyscall_%s_%s", draft->plan->compat ? "compat_" : "",
		       part == SYSCALL_ENTRY ? "entry" : "exit", draft->call);
	draft->layout = &draft->plan->parts[part];
	draft->layout->max_size = sizeof(long);
	draft->nr_fields = 0;
}

/* @count is an array's length, or the greatest length of a dynamic field. */
static void add_field(struct draft *draft, const char *name, const char *suffix, const char *type,
		      u32 size, u32 count, u32 flags)
{
	bool dynamic = flags & SPOOR_FIELD_DYNAMIC;

	spoor_describe_field(draft->source, type, size, dynamic ? 1 : count, flags, "%s%s", name,
			     suffix);
	draft->layout->size += dynamic ? COUNT_SIZE : size * count;
	draft->layout->max_size += (dynamic ? COUNT_SIZE : 0) + size * count;
	draft->nr_fields++;
}

static void add_text(struct draft *draft, const char *name, const char *suffix, u32 max, u32 flags)
{
	add_field(draft, name, suffix, "char", 1, max,
		  SPOOR_FIELD_DYNAMIC | SPOOR_FIELD_TEXT | flags);
}

static bool is_text(const struct argument *arg)
{
	return arg->rule && (arg->rule->kind == SYSCALL_TEXT || arg->rule->kind == SYSCALL_ARGV);
}

static u32 max_text(const struct argument *arg)
{
	return arg->rule->kind == SYSCALL_ARGV ? SYSCALL_ARGV_MAX : PATH_MAX;
}

static void add_argument(struct draft *draft, struct argument *arg)
{
	bool pointer = strchr(arg->type, '*');
	const struct scalar *scalar = pointer ? scalars : find_scalar(arg->type);
	struct syscall_plan *plan = draft->plan;
	u32 size = plan->compat && scalar->word_sized ? sizeof(u32) : scalar->size;
	/* The halves come in the machine's byte order, so side by side they are the number. */
	bool halved = plan->compat && size == sizeof(u64);

	/* 32-bit Arm passes a pair in an even register and the next. */
	if (halved && IS_ENABLED(CONFIG_ARM64))
		draft->nr_regs = round_up(draft->nr_regs, 2);
	if (draft->nr_regs + halved >= SYSCALL_ARGS) {
		arg->rule = NULL;
		return;
	}

	arg->pointer.reg = draft->nr_regs;
	if (is_text(arg)) {
		arg->pointer.count_at = draft->layout->size;
		arg->pointer.field = draft->nr_fields;
		plan->widths[draft->nr_regs++] = COUNT_SIZE;
		add_text(draft, arg->name, "", max_text(arg), 0);
		spoor_describe_roles(draft->source, syscall_text_roles(draft->call, arg->name));
		return;
	}

	size = max_t(u32, size, sizeof(u16));
	plan->widths[draft->nr_regs++] = size >> halved;
	if (halved)
		plan->widths[draft->nr_regs++] = size >> halved;
	add_field(draft, arg->name, "", scalar->pointer ? "void *" : arg->type, size, 1,
		  scalar->is_signed ? SPOOR_FIELD_SIGNED : 0);
	if (!pointer)
		spoor_describe_roles(draft->source,
				     syscall_number_roles(draft->call, arg->type, arg->name));
}

static bool is_result(enum syscall_kind kind)
{
	return kind == SYSCALL_SOCKADDR_RESULT || kind == SYSCALL_MSGHDR_RESULT ||
	       kind >= SYSCALL_TIME_RESULT;
}

/* These are the fields that fields.c fills. */
static void add_pointer(struct draft *draft, enum syscall_part part, struct argument *arg)
{
	struct syscall_layout *layout = draft->layout;
	struct spoor_source *source = draft->source;
	unsigned int status = draft->nr_fields;
	const char *name = arg->name;

	arg->pointer.kind = arg->rule->kind;
	arg->pointer.narrow = !!strstr(arg->type, "32 *");
	arg->pointer.micro = !!strstr(arg->type, "timeval");
	layout->pointers[layout->nr_pointers++] = arg->pointer;

	add_field(draft, name, "_status", "enum spoor_read", 1, 1, 0);
	spoor_describe_roles(source, SPOOR_ROLE_READ_STATUS);
	switch (arg->pointer.kind) {
	case SYSCALL_TEXT:
	case SYSCALL_ARGV:
		if (part == SYSCALL_ENTRY) {
			spoor_describe_fetched(source, arg->pointer.field, status);
			break;
		}
		add_text(draft, name, "", max_text(arg), SPOOR_FIELD_OPTIONAL);
		spoor_describe_roles(source, syscall_text_roles(draft->call, name));
		break;
	case SYSCALL_TEXT_RESULT:
		add_text(draft, name, "", max_text(arg), SPOOR_FIELD_OPTIONAL);
		break;
	case SYSCALL_SOCKADDR ... SYSCALL_MSGHDR_RESULT:
		/* No call returns anything beside an address. */
		draft->plan->addressed = part == SYSCALL_EXIT;
		add_field(draft, name, "_family", "sa_family_t", sizeof(u16), 1, 0);
		add_field(draft, name, "_port", "__be16", sizeof(u16), 1, SPOOR_FIELD_BIG_ENDIAN);
		add_field(draft, name, "_addr", "u8", 1, sizeof(struct sockaddr_storage),
			  SPOOR_FIELD_DYNAMIC);
		spoor_describe_roles(source, SPOOR_ROLE_ADDRESS);
		add_text(draft, name, "_path", sizeof(struct sockaddr_storage),
			 SPOOR_FIELD_OPTIONAL);
		break;
	case SYSCALL_CLONE_ARGS:
		add_field(draft, "flags", "", "u64", sizeof(u64), 1, 0);
		break;
	case SYSCALL_TIME ... SYSCALL_TIME_LEFT:
		add_field(draft, name, "_sec", "time64_t", sizeof(s64), 1, SPOOR_FIELD_SIGNED);
		spoor_describe_roles(source, SPOOR_ROLE_SECONDS);
		add_field(draft, name, "_nsec", "long", sizeof(s64), 1, SPOOR_FIELD_SIGNED);
		spoor_describe_roles(source, SPOOR_ROLE_NANOSECONDS);
		break;
	case SYSCALL_FD_PAIR:
		add_field(draft, name, "", "int", sizeof(int), 2,
			  SPOOR_FIELD_SIGNED | SPOOR_FIELD_ARRAY);
		spoor_describe_roles(source, SPOOR_ROLE_FD);
		break;
	case SYSCALL_WAIT_STATUS:
		add_field(draft, name, "", "int", sizeof(int), 1, SPOOR_FIELD_SIGNED);
		break;
	case SYSCALL_OFFSET_RESULT:
		add_field(draft, name, "", "loff_t", sizeof(loff_t), 1, SPOOR_FIELD_SIGNED);
		break;
	}
	for (unsigned int field = status + 1; field < draft->nr_fields; field++)
		spoor_describe_fetched(source, field, status);
}

static void add_pointers(struct draft *draft, enum syscall_part part, struct argument *args,
			 unsigned int nr_args)
{
	struct argument *arg;

	for (arg = args; arg < args + nr_args; arg++) {
		if (is_text(arg))
			add_pointer(draft, part, arg);
	}
	draft->plan->nr_texts = draft->layout->nr_pointers;

	for (arg = args; arg < args + nr_args; arg++) {
		if (arg->rule && !is_text(arg) &&
		    is_result(arg->rule->kind) == (part == SYSCALL_EXIT))
			add_pointer(draft, part, arg);
	}
}

static void add_result(struct draft *draft)
{
	add_field(draft, "ret", "", "long", sizeof(long), 1, SPOOR_FIELD_SIGNED);
	spoor_describe_roles(draft->source, syscall_result_roles(draft->call));
}

static void describe_unknown(struct draft *draft)
{
	u32 word = draft->plan->compat ? sizeof(u32) : sizeof(long);

	draft->plan->numbered = true;
	draft->plan->results = true;
	memset(draft->plan->widths, word, SYSCALL_ARGS);

	begin_part(draft, SYSCALL_ENTRY);
	add_field(draft, "nr", "", "int", sizeof(int), 1, SPOOR_FIELD_SIGNED);
	add_field(draft, "args", "", "unsigned long", word, SYSCALL_ARGS, SPOOR_FIELD_ARRAY);

	begin_part(draft, SYSCALL_EXIT);
	add_field(draft, "nr", "", "int", sizeof(int), 1, SPOOR_FIELD_SIGNED);
	add_result(draft);
}

/**
 * syscall_describe() - describe both events of a call
 * @source: receives the descriptions
 * @abi: that the call belongs to
 * @number: one that syscall_name() knows, or SYSCALL_UNKNOWN
 * @plan: zeroed; receives the way to fill the events' fields
 */
void syscall_describe(struct spoor_source *source, enum syscall_abi abi, unsigned int number,
		      struct syscall_plan *plan)
{
	const char *call = syscall_name(abi, number) ?: "unknown";
	struct draft draft = { .call = call, .source = source, .plan = plan };
	struct argument args[SYSCALL_ARGS] = {};
	unsigned int nr_args, followed = 0, i;

	plan->compat = abi == SYSCALL_COMPAT;
	if (number == SYSCALL_UNKNOWN) {
		describe_unknown(&draft);
		return;
	}

	begin_part(&draft, SYSCALL_ENTRY);
	nr_args = find_arguments(abi, number, args);
	for (i = 0; i < nr_args; i++) {
		if (strchr(args[i].type, '*') && followed < SYSCALL_POINTERS)
			args[i].rule = find_rule(call, &args[i]);
		followed += !!args[i].rule;
		add_argument(&draft, &args[i]);
	}
	plan->nr_args = draft.nr_fields;
	add_pointers(&draft, SYSCALL_ENTRY, args, nr_args);

	begin_part(&draft, SYSCALL_EXIT);
	add_result(&draft);
	add_pointers(&draft, SYSCALL_EXIT, args, nr_args);
	plan->results = draft.layout->nr_pointers > plan->nr_texts;
}

/**
 * syscall_name() - name a call as its ABI does
 * @abi: which
 * @number: any
 *
 * Return: the name, or NULL if the kernel has no such call.
 */
const char *syscall_name(enum syscall_abi abi, unsigned int number)
{
	return number < SYSCALL_NUMBERS ? rows[abi][number].name : NULL;
}
