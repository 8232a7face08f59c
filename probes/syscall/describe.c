// SPDX-License-Identifier: GPL-2.0
/*
 * From a system call's prototype to the fields of its two events.
 *
 * The running kernel's syscall_metadata gives the names and types of the
 * arguments. Where there is none, as for most 32-bit entry points, the build
 * took the prototype from the headers. Neither says what a pointer points to:
 * that is left to rules.c.
 */
#include <linux/compat.h>
#include <linux/limits.h>
#include <linux/string.h>
#include <linux/syscalls.h>
#include <linux/trace_events.h>

#include "rules.h"

#define COUNT_SIZE sizeof(u16)

/**
 * struct syscall_row - what the headers say of a call
 * @name: in its ABI
 * @entry: its function, such as "sys_newuname"
 * @twin: the name that its metadata would have, or that of its 64-bit form
 * @prototype: the type and the name of each argument, each with its NUL
 * @nr_args: in @prototype; negative if the headers have none
 * @shared: @twin is the very function, so its types hold as well as its names
 */
struct syscall_row {
	const char *name;
	const char *entry;
	const char *twin;
	const char *prototype;
	s8 nr_args;
	bool shared;
};

#define ROW(abi, number, name, entry, twin, shared, nr_args, prototype) \
	[abi][number] = { name, entry, twin, prototype, nr_args, shared },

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
};

#define for_each_rule(rule) for (rule = syscall_rules; rule->calls || rule->types; rule++)

static bool fits(const struct syscall_rule *rule, const char *call, const struct argument *arg)
{
	size_t constant = str_has_prefix(arg->type, "const ");

	return syscall_listed(rule->types, arg->type + constant) &&
	       syscall_listed(rule->calls, call) && syscall_listed(rule->names, arg->name) &&
	       (constant || !rule->constant);
}

static const struct syscall_rule *find_rule(const char *call, const struct argument *arg)
{
	const struct syscall_rule *rule;

	for_each_rule(rule) {
		if (!rule->stem && fits(rule, call, arg))
			return rule->members ? rule : NULL;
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

static bool is_text(const struct syscall_rule *rule)
{
	return rule && (rule->kind == SYSCALL_TEXT || rule->kind == SYSCALL_ARGV);
}

/* Return: false if there is no register left for it. */
static bool add_argument(struct draft *draft, struct argument *arg)
{
	bool pointer = strchr(arg->type, '*');
	const struct scalar *scalar = pointer ? scalars : find_scalar(arg->type);
	struct syscall_plan *plan = draft->plan;
	u32 size = plan->compat && scalar->word_sized ? sizeof(u32) : scalar->size;
	/* The halves come in the machine's byte order, so side by side they are the number. */
	bool halved = (plan->compat || !IS_ENABLED(CONFIG_64BIT)) && size == sizeof(u64);

	/* 32-bit Arm passes a pair in an even register and the next. */
	if (halved && IS_ENABLED(CONFIG_ARM64))
		draft->nr_regs = round_up(draft->nr_regs, 2);
	if (draft->nr_regs + halved >= SYSCALL_ARGS)
		return false;

	arg->pointer.rule = find_rule(draft->call, arg);
	arg->pointer.reg = draft->nr_regs;
	arg->pointer.batch = strstr(arg->type, "mmsghdr");
	if (is_text(arg->pointer.rule)) {
		arg->pointer.count_at = draft->layout->size;
		arg->pointer.field = draft->nr_fields;
		plan->widths[draft->nr_regs++] = COUNT_SIZE;
		add_field(draft, arg->name, "", "char", 1, arg->pointer.rule->members->count,
			  SPOOR_FIELD_DYNAMIC | SPOOR_FIELD_TEXT);
		spoor_describe_roles(draft->source, syscall_text_roles(draft->call, arg->name));
		return true;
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
	return true;
}

static void add_members(struct draft *draft, struct syscall_pointer *pointer, const char *stem)
{
	bool array = pointer->kind == SYSCALL_ARRAY || pointer->kind == SYSCALL_READY;
	unsigned int status = draft->nr_fields - 1, abi = draft->plan->compat;
	const struct syscall_member *member;

	for (member = pointer->rule->members; member->name; member++) {
		u32 count = array ? SYSCALL_ELEMENTS : member->count ?: 1;
		u32 width = member->width[abi] ?: member->size * count;

		add_field(draft, *member->name && *member->name != '_' ? "" : stem, member->name,
			  member->type, member->size, count,
			  member->flags | (array ? SPOOR_FIELD_DYNAMIC : 0) |
				  (member->is_signed ? SPOOR_FIELD_SIGNED : 0));
		spoor_describe_roles(draft->source, member->roles);
		spoor_describe_fetched(draft->source, draft->nr_fields - 1, status);
		if (pointer->kind <= SYSCALL_READY)
			pointer->extent = max_t(u32, pointer->extent, member->at[abi] + width);
	}
	pointer->extent = max(pointer->extent, member->at[abi]);
}

static void add_pointer(struct draft *draft, enum syscall_part part, const struct argument *arg,
			const struct syscall_rule *rule)
{
	struct syscall_layout *layout = draft->layout;
	const char *stem = rule->stem ?: arg->name;
	struct syscall_pointer *pointer;
	unsigned int start = layout->size;

	if (layout->nr_pointers == SYSCALL_POINTERS)
		return;
	pointer = &layout->pointers[layout->nr_pointers++];
	*pointer = arg->pointer;
	pointer->rule = rule;
	pointer->kind = rule->kind;

	add_field(draft, stem, "_status", "enum spoor_read", 1, 1, 0);
	spoor_describe_roles(draft->source, SPOOR_ROLE_READ_STATUS);
	if (is_text(rule) && part == SYSCALL_ENTRY) {
		spoor_describe_fetched(draft->source, pointer->field, draft->nr_fields - 1);
		return;
	}
	add_members(draft, pointer, stem);
	pointer->size = layout->size - start;
	if (is_text(rule))
		spoor_describe_roles(draft->source, syscall_text_roles(draft->call, stem));
	/* The order of the rules makes it the first of the results. */
	draft->plan->addressed |= rule->kind == SYSCALL_ADDRESS && part == SYSCALL_EXIT;
}

static bool applies(const struct draft *draft, enum syscall_part part, const struct argument *arg,
		    const struct syscall_rule *rule)
{
	if (rule->kind >= SYSCALL_DATA && !draft->plan->data_size)
		return false;
	if (rule->stem ? !fits(rule, draft->call, arg) : rule != arg->pointer.rule || is_text(rule))
		return false;
	if (rule->when == SYSCALL_BY_NAME)
		return syscall_names_result(draft->call, arg->name) == (part == SYSCALL_EXIT);
	return part == SYSCALL_EXIT ? rule->when >= SYSCALL_IN_OUT : rule->when < SYSCALL_OUT;
}

static void add_pointers(struct draft *draft, enum syscall_part part, struct argument *args,
			 unsigned int nr_args)
{
	const struct syscall_rule *rule;
	struct argument *arg;

	for (arg = args; arg < args + nr_args; arg++) {
		if (is_text(arg->pointer.rule))
			add_pointer(draft, part, arg, arg->pointer.rule);
	}
	draft->plan->nr_texts = draft->layout->nr_pointers;

	for_each_rule(rule) {
		for (arg = args; arg < args + nr_args; arg++) {
			if (applies(draft, part, arg, rule))
				add_pointer(draft, part, arg, rule);
		}
	}
}

static void add_result(struct draft *draft)
{
	add_field(draft, "ret", "", "long", sizeof(s64), 1, SPOOR_FIELD_SIGNED);
	spoor_describe_roles(draft->source, syscall_result_roles(draft->call));
}

static void end_part(struct draft *draft, enum syscall_part part)
{
	if (!draft->plan->timed)
		return;
	if (part == SYSCALL_ENTRY)
		spoor_describe_beginning(draft->source);
	else
		spoor_describe_duration(draft->source);
	draft->layout->size += sizeof(u64);
	draft->layout->max_size += sizeof(u64);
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
	end_part(draft, SYSCALL_ENTRY);

	begin_part(draft, SYSCALL_EXIT);
	add_field(draft, "nr", "", "int", sizeof(int), 1, SPOOR_FIELD_SIGNED);
	add_result(draft);
	end_part(draft, SYSCALL_EXIT);
}

/**
 * syscall_describe() - describe both events of a call
 * @source: receives the descriptions
 * @abi: that the call belongs to
 * @number: one that syscall_name() knows, or SYSCALL_UNKNOWN
 * @plan: zeroed but for its @data_size and @timed; receives the way to fill the events' fields
 */
void syscall_describe(struct spoor_source *source, enum syscall_abi abi, unsigned int number,
		      struct syscall_plan *plan)
{
	const char *call = syscall_name(abi, number) ?: "unknown";
	struct draft draft = { .call = call, .source = source, .plan = plan };
	struct argument args[SYSCALL_ARGS] = {};
	unsigned int nr_args, i;

	plan->compat = abi == SYSCALL_COMPAT;
	if (number == SYSCALL_UNKNOWN) {
		describe_unknown(&draft);
		return;
	}

	begin_part(&draft, SYSCALL_ENTRY);
	nr_args = find_arguments(abi, number, args);
	for (i = 0; i < nr_args && add_argument(&draft, &args[i]); i++)
		;
	plan->nr_args = draft.nr_fields;
	add_pointers(&draft, SYSCALL_ENTRY, args, i);
	end_part(&draft, SYSCALL_ENTRY);

	begin_part(&draft, SYSCALL_EXIT);
	add_result(&draft);
	add_pointers(&draft, SYSCALL_EXIT, args, i);
	end_part(&draft, SYSCALL_EXIT);
	plan->rewrites = syscall_listed("select|_newselect|pselect6%|ppoll%|recvmmsg%|fcntl%",
					call);
	plan->results = draft.layout->nr_pointers > plan->nr_texts;
}

/* The name of a call in its ABI, or NULL if the kernel has no such call. */
const char *syscall_name(enum syscall_abi abi, unsigned int number)
{
	return number < SYSCALL_NUMBERS ? rows[abi][number].name : NULL;
}

/* Return: the number of the call that has this name, or a function of this name; or -ENOENT. */
int syscall_number(enum syscall_abi abi, const char *name)
{
	if (!strcmp(name, "unknown"))
		return SYSCALL_UNKNOWN;
	for (unsigned int number = 0; number < SYSCALL_NUMBERS; number++) {
		const struct syscall_row *row = &rows[abi][number];

		if (row->name && (!strcmp(row->name, name) || !strcmp(row->entry, name)))
			return number;
	}
	return -ENOENT;
}
