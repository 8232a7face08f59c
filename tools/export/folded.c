// SPDX-License-Identifier: GPL-2.0
/* One line for each stack, as flame graph tools read them: "thread;outer;inner WEIGHT". */
#include "tools/common/format.h"
#include "tools/export/export.h"
#include "tools/export/profile.h"

static void put_path(FILE *out, const struct call_node *node)
{
	const char *name = *node->name ? node->name : "-", *end;

	if (node->location) {
		put_path(out, node->parent);
		putc(';', out);
	}
	for (; (end = strchr(name, ';')); name = end + 1) {
		put_safe(out, name, end - name);
		fputs("\\x3b", out);
	}
	put_text(out, name);
}

/* The weight of samples is their number, and that of waits their microseconds. */
static void put_stacks(FILE *out, const struct call_node *parent, bool of_waits)
{
	for_each_child(node, parent) {
		if (node->count) {
			put_path(out, node);
			putc(' ', out);
			put_unsigned(out, of_waits ? (node->own + 500) / 1000 : node->count);
			putc('\n', out);
		}
		put_stacks(out, node, of_waits);
	}
}

static void write_folded(FILE *out, const struct profile *profile)
{
	put_stacks(out, &profile->tree.top, profile->of_waits);
}

int export_folded(const struct export_request *request)
{
	return export_profile(request, false, write_folded);
}
