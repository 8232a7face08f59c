// SPDX-License-Identifier: GPL-2.0
/* What an event class and its fields mean, by the conventions of docs/format.md. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "tools/common/parse.h"
#include "tools/decode/function_kind.h"
#include "tools/decode/guess.h"
#include "tools/decode/trace.h"

static const struct {
	const char *pattern;
	enum role role;
	bool any_task;
} roles[] = {
	{ "sched_switch", ROLE_SWITCH, true },
	{ "sched_waking", ROLE_WAKEUP, true },
	{ "sched_wakeup", ROLE_WAKEUP, true },
	{ "sched_wakeup_new", ROLE_WAKEUP, true },
	{ "sched_process_fork", ROLE_FORK, true },
	{ "sched_process_exec", ROLE_EXEC },
	{ "sched_process_exit", ROLE_EXIT, true },
	{ "sched_process_free", ROLE_FREE, true },
	{ "sched_*", ROLE_NONE, true },
	{ "signal_generate", ROLE_SIGNAL_GENERATE, true },
	{ "signal_deliver", ROLE_SIGNAL_DELIVER },
	{ "mark_victim", ROLE_OOM_VICTIM, true },
	{ "task_newtask", ROLE_NEW_TASK, true },
	{ "task_rename", ROLE_RENAME },
	{ "cgroup_attach_task", ROLE_CGROUP_ATTACH, true },
	{ "irq_handler_entry", ROLE_IRQ_ENTRY, true },
	{ "irq_handler_exit", ROLE_IRQ_EXIT, true },
	{ "softirq_entry", ROLE_SOFTIRQ_ENTRY, true },
	{ "softirq_exit", ROLE_SOFTIRQ_EXIT, true },
	{ "block_rq_issue", ROLE_BLOCK_ISSUE, true },
	{ "block_rq_requeue", ROLE_BLOCK_REQUEUE, true },
	{ "block_rq_complete", ROLE_BLOCK_COMPLETE, true },
	{ "block_bio_queue", ROLE_BIO_QUEUE, true },
	{ "block_bio_complete", ROLE_BIO_COMPLETE, true },
	{ "mark", ROLE_MARK, true },
	{ "sample", ROLE_SAMPLE },
	{ "wait", ROLE_WAIT },
	{ "state_thread", ROLE_STATE_THREAD, true },
	{ "state_cgroup", ROLE_STATE_CGROUP, true },
	{ "state_block_device", ROLE_STATE_DEVICE, true },
	{ "state_file", ROLE_STATE_OTHER, true },
	{ "state_@(cwd|socket)", ROLE_STATE_OTHER, true },
	{ "state_irq", ROLE_STATE_OTHER, true },
};

static const char *const call_roles[] = {
	[CALL_CLONE] = "clone?(3)",
	[CALL_FORK] = "?(v)fork",
	[CALL_EXEC] = "execve?(at)",
	[CALL_EXIT] = "exit?(_group)",
	[CALL_OPEN] = "@(open|openat|openat2|creat)",
	[CALL_WAIT] = "wait@(4|pid)",
	[CALL_NAMESPACE] = "@(unshare|setns)",
	[CALL_UNKNOWN] = "unknown",
};

const char *call_of(const char *event)
{
	const char *name = after_prefix(event, "compat_") ?: event;

	return after_prefix(name, "syscall_entry_") ?: after_prefix(name, "syscall_exit_");
}

static void find_role(struct kind *kind)
{
	static struct table calls;
	const char *call = call_of(kind->name);

	if (call) {
		kind->call = table_intern(&calls, call, strlen(call));
		kind->compat = starts_with(kind->name, "compat_");
		kind->role = like(kind->name, "?(compat_)syscall_entry_*") ? ROLE_CALL_ENTRY :
									     ROLE_CALL_EXIT;
	}
	for (size_t i = CALL_OTHER + 1; call && i < ARRAY_SIZE(call_roles); i++)
		if (like(call, call_roles[i]))
			kind->call_role = i;
	for (size_t i = 0; kind->trace->part->spoor && i < ARRAY_SIZE(roles); i++) {
		if (like(kind->name, roles[i].pattern)) {
			kind->role = roles[i].role;
			kind->any_task = roles[i].any_task;
			break;
		}
	}
}

static void find_vector_role(struct kind *kind)
{
	if (!kind->system || strcmp(kind->system, "irq_vectors"))
		return;
	kind->any_task = true;
	if (like(kind->name, "*_entry"))
		kind->role = ROLE_VECTOR_ENTRY;
	else if (like(kind->name, "*_exit"))
		kind->role = ROLE_VECTOR_EXIT;
}

static enum style style_of(const struct field *field)
{
	if (field->type->id == TYPE_TEXT)
		return STYLE_TEXT;
	if (type_is_device(field->type))
		return STYLE_DEVICE;
	return like(field->name, "_*_length") ? STYLE_LENGTH : STYLE_PLAIN;
}

static bool is_words(const struct field *field)
{
	return field->type->id == TYPE_ARRAY && field->type->element->id == TYPE_INTEGER;
}

static void locate(struct field *field, const struct type *parent,
		   const struct schema_member *member)
{
	field->parent = parent;
	field->offset = member->offset;
	field->load = member->type->load;
	field->dynamic = member->element_size ? member : NULL;
}

static void locate_converted(struct field *field, size_t index)
{
	field->converted = true;
	field->offset = index * sizeof(struct value) + offsetof(struct value, number);
	field->load = (struct load){ .mask = UINT64_MAX };
}

static void add_fields(struct kind *kind, struct fields *fields, const struct type *parent,
		       enum scope scope)
{
	for (size_t i = 0; parent && i < parent->nr_members; i++) {
		struct field *field = APPEND(fields->items, fields->count);

		field->name = parent->members[i].name;
		field->type = parent->members[i].type;
		field->scope = scope;
		if (kind->trace->decoder->converts)
			locate_converted(field, fields->count - 1);
		else
			locate(field, parent, &parent->members[i]);
		field->style = style_of(field);
		if (!kind->trace->part->spoor)
			continue;
		if (fields == &kind->context && !strcmp(field->name, "stack"))
			field->style = STYLE_SYMBOL;
		if (fields == &kind->context && !strcmp(field->name, "ustack") && is_words(field))
			field->style = STYLE_USER_STACK;
		field->only_if_set = like(field->name,
					  "*_@(port|abstract|scope_id|flowinfo|nl_pid|nl_groups)");
		field->names = dictionary_field(kind->name, field->name);
	}
}

/* Dynamic data is stored last. It is shown in its count's place, where the kernel declared it. */
static void restore_order(struct fields *fields)
{
	struct field *count, *data, swap;

	for_each_field(count, fields) {
		size_t length = strlen(count->name) - strlen("__length");

		if (count->style != STYLE_LENGTH)
			continue;
		for (data = count + 1; data < fields->items + fields->count; data++) {
			if (strlen(data->name) != length ||
			    strncmp(data->name, count->name + 1, length))
				continue;
			swap = *count;
			*count = *data;
			*data = swap;
			break;
		}
	}
}

/* Turns %20 and %25 back into a space and a percent sign, in place. */
static void decode_string(char *text)
{
	char *to = text;

	for (; *text; text++) {
		bool is_space = starts_with(text, "%20"),
		     is_code = is_space || starts_with(text, "%25");

		*to++ = is_space ? ' ' : *text;
		text += is_code ? 2 : 0;
	}
	*to = '\0';
}

/* @naming is "flags", "values" or "strings". */
static const struct names *load_table(struct trace *trace, const char *number, const char *naming)
{
	bool flags = *naming == 'f';
	char *key = xasprintf("%c:table_%s", *naming ?: 'v', number);
	struct names *names = table_get(&trace->tables, key, strlen(key), sizeof(*names));
	char *copy = xstrdup(names->count ? "" : schema_text(&trace->schema, key + 2)),
	     *list = copy, *entry;

	names->flags = flags;
	while ((entry = strsep(&list, " "))) {
		uint64_t value = strtoull(entry, &entry, 16);
		uint64_t mask = flags && value ? value : UINT64_MAX;

		if (*entry == '/')
			mask = strtoull(entry + 1, &entry, 16);
		if (*naming == 's')
			decode_string(entry);
		if (*entry == '=' && mask)
			names_add(names, entry + 1, strlen(entry + 1), value, mask);
	}
	free(copy);
	free(key);
	return names;
}

/* @text is "SELECTOR,VALUE[/MASK],flags|values,TABLE". */
static void add_case(struct kind *kind, struct field *field, char *text)
{
	const char *selector = strsep(&text, ","), *naming;
	struct names_case each = { fields_find(&kind->payload, selector), .mask = UINT64_MAX };

	if (!text || (*selector && !each.selector))
		return;
	each.value = strtoull(text, &text, 16);
	if (*text == '/')
		each.mask = strtoull(text + 1, &text, 16);
	strsep(&text, ",");
	naming = strsep(&text, ",");
	if (!text)
		return;
	each.names = load_table(kind->trace, text, naming);
	*APPEND(field->cases, field->nr_cases) = each;
	field->form = FORM_CASES;
}

static void apply_form(struct kind *kind, struct field *field, const char *word, char *value)
{
	static const char *const words[] = {
		[FORM_WAIT_STATUS] = "wait_status",
		[FORM_SIGNAL_SET] = "signal_set",
		[FORM_VPID] = "vpid",
		[FORM_IPV4] = "address",
		[FORM_JIFFIES] = "jiffies",
		[FORM_JIFFIES_AT] = "jiffies_at",
	};

	for (size_t i = 0; i < ARRAY_SIZE(words); i++)
		if (words[i] && !strcmp(word, words[i]))
			field->form = i;
	if (!strcmp(word, "selector")) {
		kind->selector = field;
	} else if (like(word, "@(duration|clock)") && !kind->system) {
		field->form = *word == 'd' ? FORM_DURATION : FORM_CLOCK;
		field->style = kind->call ? STYLE_TIMING : field->style;
	} else if (!strcmp(word, "jiffies_at")) {
		field->now = fields_find(&kind->payload, "now");
	} else if (value && !strcmp(word, "unit")) {
		field->form = FORM_UNIT;
		snprintf(field->unit, sizeof(field->unit), "%s", value);
	} else if (value && !strcmp(word, "when")) {
		add_case(kind, field, value);
	} else if (value && !strcmp(word, "strings")) {
		field->form = FORM_STRING;
		field->names = load_table(kind->trace, value, word);
	}
}

/* A word for a field of the wrong type is ignored. */
static void apply_role(struct kind *kind, struct field *field, const char *role, const char *value)
{
	enum type_id type = field->type->id;

	field->is_path |= kind->call && type == TYPE_TEXT && !strcmp(role, "path");
	field->is_fd |= kind->call && type != TYPE_TEXT && !strcmp(role, "fd");
	if (!strcmp(role, "path") && type == TYPE_TEXT && kind->call && !kind->path)
		kind->path = field;
	else if (!strcmp(role, "fd") && type == TYPE_INTEGER && !kind->fd)
		kind->fd = field;
	else if (!strcmp(role, "errno") && type == TYPE_INTEGER)
		field->style = STYLE_RESULT;
	else if (!strcmp(role, "address") && type == TYPE_ARRAY)
		field->style = STYLE_ADDRESS;
	else if (!strcmp(role, "data") && type == TYPE_ARRAY && field->type->element->bits == 8)
		field->style = STYLE_DATA;
	else if (!strcmp(role, "stack") && is_words(field))
		kind->stack = field;
	else if (!strcmp(role, "ustack") && is_words(field))
		field->style = STYLE_USER_STACK;
	else if (!strcmp(role, "read_status") && field->type->nr_labels)
		field->style = STYLE_STATUS;
	else if (!strcmp(role, "raw"))
		field->style = STYLE_HIDDEN;
	else if (!strcmp(role, "label") && value && kind->function && !field->label)
		field->label = xstrdup(value);
	else if (!strcmp(role, "status") && value)
		field->status = fields_find(&kind->payload, value);
}

static void apply_word(struct kind *kind, char *value)
{
	char *name = strsep(&value, "="), *word = strsep(&name, ":");
	struct field *field = name ? (struct field *)fields_find(&kind->payload, name) : NULL;

	if (field && field->type->id == TYPE_INTEGER)
		apply_form(kind, field, word, value);
	if (value && !strcmp(word, "system") && !kind->system)
		kind->system = xstrdup(value);
	else if (value && !strcmp(word, "function"))
		function_kind_begin(kind, value);
	else if (!strcmp(word, "timed"))
		kind->timed = true;
	else if (value && !strcmp(word, "nr"))
		kind->call_number = strtol(value, NULL, 10);
	else if (field && !strcmp(word, "symbol"))
		field->style = STYLE_SYMBOL;
	else if (field && value && !field->names && like(word, "@(flags|values)"))
		field->names = load_table(kind->trace, value, word);
	else if (field)
		apply_role(kind, field, word, value);
}

static void apply_words(struct kind *kind, uint64_t id)
{
	const struct schema *schema = &kind->trace->schema;
	char *copy = xstrdup(schema_textf(schema, "event_%" PRIu64 "_%" PRIu64, kind->channel, id));
	char *words = copy;

	while (words)
		apply_word(kind, strsep(&words, " "));
	free(copy);
}

/* A path's directory is the argument before it. */
static void link_files(struct kind *kind)
{
	struct field *field, *before = NULL;

	for_each_field(field, &kind->payload) {
		if (field->is_path && before && before->is_fd &&
		    (like(before->name, "*d?(ir)fd") || kind->call_role == CALL_EXEC))
			field->directory = before;
		if (like(kind->name, "*_exit_fcntl?(64)") && !strcmp(field->name, "ret")) {
			field->is_fd = true;
			field->fd_by_command = true;
		}
		/* That descriptor is another process's. */
		if (like(kind->name, "*_entry_pidfd_getfd") && !strcmp(field->name, "fd"))
			field->is_fd = false;
		before = field;
	}
}

static const struct field *find_style(const struct fields *fields, enum style style)
{
	const struct field *field;

	for_each_field(field, fields)
		if (field->style == style && is_words(field))
			return field;
	return NULL;
}

/* An event's own stacks go before those of its context. */
static void find_stacks(struct kind *kind)
{
	if (kind->stack)
		((struct field *)kind->stack)->style = STYLE_SYMBOL;
	kind->stack = kind->stack ?: find_style(&kind->context, STYLE_SYMBOL);
	kind->user_stack = find_style(&kind->payload, STYLE_USER_STACK) ?:
				   find_style(&kind->context, STYLE_USER_STACK);
}

static void find_special_fields(struct kind *kind)
{
	bool spoor = kind->trace->part->spoor;

	/* A tracer in user space knows only the ids of its own namespace. */
	kind->tid = fields_find(&kind->context, "tid");
	kind->pid = fields_find(&kind->context, "pid");
	if (!spoor && !kind->tid) {
		kind->tid = fields_find(&kind->context, "vtid");
		kind->pid = fields_find(&kind->context, "vpid");
	}
	if (spoor) {
		kind->vtid = fields_find(&kind->context, "vtid");
		kind->pid_ns = fields_find(&kind->context, "pid_ns");
		kind->irq_context = fields_find(&kind->context, "irq_context");
	}
	kind->procname = fields_find(&kind->context, "procname");
	if (!schema_has(&kind->trace->schema, "field_roles"))
		guess_roles(kind);
	/* An event that is about a task is recorded if that task is in scope, whoever runs. */
	if (kind->system && kind->role == ROLE_NONE)
		kind->any_task |= fields_find(&kind->payload, "pid") ||
				  fields_find(&kind->payload, "comm");
}

struct kind *kind_new(struct trace *trace, const struct event_class *class)
{
	static const char *const keys[] = { ALL_KEYS(KEY_NAME) };
	struct kind *kind = xcalloc(1, sizeof(*kind));
	static uint64_t serial;

	kind->trace = trace;
	kind->serial = ++serial;
	kind->channel = class->channel;
	kind->id = class->id;
	kind->name = class->name;
	kind->call_number = -1;
	find_role(kind);
	add_fields(kind, &kind->payload, class->payload, SCOPE_PAYLOAD);
	add_fields(kind, &kind->context, class->context, SCOPE_CONTEXT);
	add_fields(kind, &kind->context, class->own_context, SCOPE_CONTEXT);
	restore_order(&kind->payload);
	apply_words(kind, class->id);
	if (kind->call)
		link_files(kind);
	find_vector_role(kind);
	find_special_fields(kind);
	find_stacks(kind);
	for (size_t i = 0; i < NR_KEYS; i++)
		kind->keyed[i] = fields_find(&kind->payload, keys[i]);
	if (kind->function)
		function_kind_finish(kind);
	return kind;
}

void kind_free(struct kind *kind)
{
	struct field *field;

	for_each_field(field, &kind->payload) {
		free(field->cases);
		free(field->label);
	}
	free(kind->system);
	free(kind->bindings);
	free(kind->file_binding);
	free(kind->payload.items);
	free(kind->context.items);
	free(kind);
}
