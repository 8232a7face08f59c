// SPDX-License-Identifier: GPL-2.0
#include "tools/decode/guess.h"
#include "tools/decode/trace.h"

static enum style guess_style(const struct kind *kind, const struct field *field)
{
	const struct type *type = field->type;

	if (type->nr_labels)
		return kind->call && like(field->name, "*_status") ? STYLE_STATUS : STYLE_PLAIN;
	if (type->id == TYPE_ARRAY)
		return like(field->name, "@(*_addr|[sd]addr|[sd]addr_v6)") ? STYLE_ADDRESS :
									     STYLE_PLAIN;
	return type->is_signed && like(field->name, "@(ret|err|error)") ? STYLE_RESULT :
									  STYLE_PLAIN;
}

/* P_status speaks for what was read through the pointer P: text or a result P, P_sec, P_port. */
static void link_status(struct kind *kind, const struct field *status)
{
	size_t length = strlen(status->name) - strlen("_status");
	struct field *field;

	for_each_field(field, &kind->payload) {
		const char *rest = strncmp(field->name, status->name, length) ?
					   NULL :
					   field->name + length;

		if (rest && field != status &&
		    (*rest ? like(rest, "_@(family|port|addr|path|sec|nsec)") :
			     field->style == STYLE_TEXT || kind->role == ROLE_CALL_EXIT))
			field->status = status;
	}
}

static bool is_path(const struct kind *kind, const struct field *field)
{
	if (!kind->call || field->style != STYLE_TEXT || !strcmp(kind->call, "fsopen"))
		return false;
	if (!strcmp(field->name, "name"))
		return like(kind->call, "@(?(old)umount?(2)|acct|name_to_handle_at)");
	return like(field->name, "@(*name|*path*|library|special*|new_root)") &&
	       !like(field->name, "@(uname|u_name|*addr_path)");
}

void guess_roles(struct kind *kind)
{
	struct field *field;

	for_each_field(field, &kind->payload)
		if (kind->trace->part->spoor && field->style == STYLE_PLAIN)
			field->style = guess_style(kind, field);
	for_each_field(field, &kind->payload) {
		if (field->style == STYLE_STATUS)
			link_status(kind, field);
		if (!kind->path && is_path(kind, field))
			kind->path = field;
	}
	kind->fd = fields_find(&kind->payload, "fd");
}
