// SPDX-License-Identifier: GPL-2.0
/* Boxes within boxes. The page runs no script, so it is the style sheet that zooms to the focus. */
#include "tools/common/format.h"
#include "tools/report/flame_graph.h"
#include "tools/common/html.h"

/* A frame with less than one part in so many of the whole is not drawn. */
#define LEAST_PARTS 2000
/* Browsers flatten elements that lie more than 512 deep, and each frame takes two. */
#define MAX_DEPTH 200
#define NR_SHADES 4

static unsigned int shade_of(const char *name)
{
	unsigned int sum = 0;

	while (*name)
		sum = sum * 31 + (unsigned char)*name++;
	return sum % NR_SHADES;
}

static const char *class_of(const struct call_node *node)
{
	static const char *const classes[] = {
		[CODE_USER] = "user",
		[CODE_GENERATED] = "jit",
		[CODE_KERNEL] = "kernel",
		[CODE_REMARK] = "remark",
	};

	return node->location ? classes[node->location->function->object->kind] : "root";
}

static void put_node(FILE *out, const struct call_node *node, uint64_t whole, int depth)
{
	const struct function *function = node->location ? node->location->function : NULL;

	fprintf(out, "<div style=\"width:%.3f%%\"><p tabindex=0 class=\"%s s%u\" title=\"",
		node->parent ? 100.0 * node->total / node->parent->total : 100, class_of(node),
		shade_of(node->name ?: ""));
	put_html(out, node->name ?: "all");
	if (function && function->has_symbol && *function->object->name) {
		fputs(" in ", out);
		put_html(out, function->object->name);
	}
	fprintf(out, ": %s, %.1f%%\">", DURATION(node->total), 100.0 * node->total / whole);
	put_html(out, node->name ?: "all");
	fputs("</p><div>", out);
	for_each_child(child, node)
		if (depth < MAX_DEPTH && child->total > whole / LEAST_PARTS)
			put_node(out, child, whole, depth + 1);
	fputs("</div></div>\n", out);
}

void flame_graph_put_html(FILE *out, const struct call_tree *tree)
{
	fputs("<h3>Flame graph</h3><p class=note>Each box stands on its caller, and is as wide as its time. Programs are orange, generated code is green and the kernel is blue. Click a box to widen it.</p>\n"
	      "<div class=flames>",
	      out);
	put_node(out, &tree->top, tree->top.total, 0);
	fputs("</div>\n", out);
}
