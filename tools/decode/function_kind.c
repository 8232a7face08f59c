// SPDX-License-Identifier: GPL-2.0
#include "tools/decode/function_kind.h"

void function_kind_begin(struct kind *kind, const char *part)
{
	static struct table names;
	const char *name = after_prefix(kind->name, "usdt_");

	if (like(kind->name, "[ku]probe_@(entry|return)_*"))
		name = strchr(kind->name + strlen("kprobe_"), '_') + 1;
	if (!name || kind->call)
		return;
	kind->function = table_intern(&names, name, strlen(name));
	kind->function_event = !strcmp(part, "entry")  ? FUNCTION_ENTRY :
			       !strcmp(part, "return") ? FUNCTION_RETURN :
							 FUNCTION_POINT;
}

static bool is_bookkeeping(const struct kind *kind, const struct field *field)
{
	if (field == kind->keyed[KEY(began)])
		return !kind->timed || kind->function_event != FUNCTION_ENTRY;
	return field == kind->keyed[KEY(duration)] || field == kind->keyed[KEY(tail_call)];
}

void function_kind_finish(struct kind *kind)
{
	struct field *field;

	for_each_field(field, &kind->payload) {
		field->is_fetched = field->status;
		field->only_if_set = false;
		if (field->label) {
			field->identifier = field->name;
			field->name = field->label;
		}
		if (is_bookkeeping(kind, field))
			field->style = STYLE_HIDDEN;
		if (field->form == FORM_CLOCK && field->style == STYLE_HIDDEN)
			field->form = FORM_NUMBER;
	}
}
