// SPDX-License-Identifier: GPL-2.0
/* What a field's C type says about how to show it. */
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>

#include "tools/trace/style.h"

static const struct spoor_name read_names[] = {
	{ "ok", SPOOR_READ_OK },
	{ "null", SPOOR_READ_NULL },
	{ "empty", SPOOR_READ_EMPTY },
	{ "unreadable", SPOOR_READ_UNREADABLE },
	{ "cut", SPOOR_READ_CUT },
	{ "none", SPOOR_READ_NONE },
	{},
};

/* clang-format off */
#define NAME(name) { #name, name }

const struct spoor_name spoor_family_names[] = {
	NAME(AF_UNSPEC), NAME(AF_UNIX), NAME(AF_INET), NAME(AF_BRIDGE), NAME(AF_INET6),
	NAME(AF_KEY), NAME(AF_NETLINK), NAME(AF_PACKET), NAME(AF_RDS), NAME(AF_LLC), NAME(AF_IB),
	NAME(AF_MPLS), NAME(AF_CAN), NAME(AF_TIPC), NAME(AF_BLUETOOTH), NAME(AF_RXRPC),
	NAME(AF_ALG), NAME(AF_NFC), NAME(AF_VSOCK), NAME(AF_SMC), NAME(AF_XDP), {},
};
/* clang-format on */

static const char *bare_type(const struct spoor_field *field)
{
	return after_prefix(field->type, "const ") ?: field->type;
}

static bool has_type(const struct spoor_field *field, const char *type)
{
	return !strcmp(bare_type(field), type);
}

static bool is_address(const struct spoor_field *field)
{
	static const char *const types[] = {
		"dma_addr_t",	     "phys_addr_t",	"resource_size_t", "uintptr_t",
		"cap_user_header_t", "cap_user_data_t", "compat_uptr_t",   "aio_context_t",
	};

	for (size_t i = 0; i < ARRAY_SIZE(types); i++)
		if (has_type(field, types[i]))
			return true;
	return strchr(field->type, '*');
}

static bool is_opaque(const struct spoor_field *field)
{
	return starts_with(bare_type(field), "struct ") || starts_with(bare_type(field), "union ");
}

bool spoor_is_dev(const struct spoor_field *field)
{
	return has_type(field, "dev_t") && field->size == 4 && spoor_is_number(field) &&
	       !(field->flags & SPOOR_FIELD_BIG_ENDIAN);
}

void spoor_style_name(struct spoor_style *style, enum spoor_naming naming,
		      const struct spoor_name *names)
{
	style->naming = naming;
	style->names = names;
	if (naming == SPOOR_NAMING_FLAGS)
		style->base = 16;
}

struct spoor_style spoor_style_by_type(const struct spoor_field *field)
{
	struct spoor_style style = { .base = 10 };

	if (is_address(field) || is_opaque(field) || has_type(field, "gfp_t"))
		style.base = 16;
	else if (has_type(field, "umode_t") || has_type(field, "mode_t") ||
		 has_type(field, "compat_mode_t"))
		style.base = 8;
	else if (has_type(field, "enum spoor_read"))
		spoor_style_name(&style, SPOOR_NAMING_ENUM, read_names);
	else if (has_type(field, "sa_family_t"))
		spoor_style_name(&style, SPOOR_NAMING_ENUM, spoor_family_names);
	return style;
}

struct spoor_style spoor_style_of(const struct spoor_event *event, unsigned int index)
{
	return event->styles ? event->styles[index] : spoor_style_by_type(&event->fields[index]);
}

int spoor_find_sibling(const struct spoor_event *event, const char *name, const char *less,
		       const char *more)
{
	int stem = (int)strlen(name) - (int)strlen(less);
	char sibling[2 * SPOOR_FIELD_NAME_SIZE];

	if (stem <= 0 || strcmp(name + stem, less))
		return -1;
	snprintf(sibling, sizeof(sibling), "%.*s%s", stem, name, more);
	return spoor_find_field(event, sibling);
}
