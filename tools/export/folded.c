// SPDX-License-Identifier: GPL-2.0
/* One line for each stack, as flame graph tools read them: "thread;outer;inner COUNT". */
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

static void put_stacks(FILE *out, const struct call_node *parent)
{
	for_each_child(node, parent) {
		if (node->count) {
			put_path(out, node);
			putc(' ', out);
			put_unsigned(out, node->count);
			putc('\n', out);
		}
		put_stacks(out, node);
	}
}

static void write_folded(FILE *out, const struct profile *profile)
{
	put_stacks(out, &profile->tree.top);
}

int export_folded(char *const paths[], const char *path)
{
	return export_profile(paths, path, false, write_folded);
}
