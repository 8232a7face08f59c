// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "tools/common/format.h"
#include "tools/stack/call_tree.h"

#define BRIEF_KERNEL_FRAMES 2
#define BRIEF_USER_FRAMES   4

/* Every thread that is off the CPUs is in these. */
#define SCHEDULER_FRAMES "@(*schedule*|finish_task_switch*|*cond_resched*|*irqentry_exit*)"

static void adopt(struct call_tree *tree, struct call_node *parent, struct call_node *node)
{
	node->parent = parent;
	node->next = parent->children;
	node->number = tree->roots.count + tree->nodes.count;
	parent->children = node;
}

struct call_node *call_tree_root(struct call_tree *tree, const char *name)
{
	struct call_node *root = table_get(&tree->roots, name, strlen(name), sizeof(*root));

	if (!root->parent) {
		root->name = table_key(root);
		adopt(tree, &tree->top, root);
	}
	return root;
}

static struct call_node *get_child(struct call_tree *tree, struct call_node *parent,
				   struct location *location, bool may_add)
{
	const void *key[] = { parent, location };
	struct call_node *node;

	if (!tree->by_location)
		key[1] = location->function;
	node = table_find(&tree->nodes, key, sizeof(key));
	if (node || !may_add)
		return node;
	node = table_get(&tree->nodes, key, sizeof(key), sizeof(*node));
	node->location = location;
	node->name = location->function->name;
	adopt(tree, parent, node);
	return node;
}

struct call_node *call_tree_add(struct call_tree *tree, struct call_node *root,
				const struct stack *stack, uint64_t weight)
{
	struct call_node *node = root;

	for (size_t i = stack->count; i--;) {
		node = get_child(tree, node, stack->frames[i], tree->nodes.count < MAX_CALL_NODES);
		if (node)
			continue;
		node = get_child(tree, root, location_of_remark("[too many different stacks]"),
				 true);
		break;
	}
	node->own += weight;
	node->count++;
	for (struct call_node *above = node; above; above = above->parent)
		above->total += weight;
	return node;
}

/* A newer libc makes its system calls through two internal functions, which have no symbols. */
static bool is_internal_to_libc(const struct call_node *node)
{
	const struct function *function = node->location->function;
	const struct location *caller = node->parent->location;

	return !function->has_symbol && starts_with(function->object->name, "libc.so") && caller &&
	       caller->function->object == function->object;
}

static const char *path_text(const struct call_node *node, bool is_brief)
{
	int room[2] = { BRIEF_USER_FRAMES, BRIEF_KERNEL_FRAMES };
	static struct scratch scratch;
	FILE *out = scratch_begin(&scratch);
	const char *separator = "";

	for (; node->location; node = node->parent) {
		bool in_kernel = node->location->function->object->kind == CODE_KERNEL;

		if (is_brief && in_kernel && like(node->name, SCHEDULER_FRAMES))
			continue;
		if (is_brief && room[0] == BRIEF_USER_FRAMES && is_internal_to_libc(node))
			continue;
		if (!is_brief || room[in_kernel] > 0)
			fprintf(out, "%s%s", separator, node->name);
		else if (!room[in_kernel])
			fputs(" < ...", out);
		room[in_kernel]--;
		separator = " < ";
	}
	return scratch_end(&scratch);
}

const char *call_path_text(const struct call_node *node)
{
	return path_text(node, false);
}

const char *call_path_brief(const struct call_node *node)
{
	return path_text(node, true);
}

static int by_name(const void *left, const void *right)
{
	const struct call_node *a = *(void *const *)left, *b = *(void *const *)right;

	return strcmp(a->name, b->name);
}

void call_tree_sort(struct call_node *node)
{
	void **children = NULL;
	size_t count = 0;

	for (struct call_node *child = node->children; child; child = child->next) {
		*APPEND(children, count) = child;
		call_tree_sort(child);
	}
	if (count)
		qsort(children, count, sizeof(*children), by_name);
	for (node->children = NULL; count--;) {
		struct call_node *child = children[count];

		child->next = node->children;
		node->children = child;
	}
	free(children);
}

void call_tree_clear(struct call_tree *tree)
{
	table_clear(&tree->roots, NULL);
	table_clear(&tree->nodes, NULL);
	tree->top = (struct call_node){};
}
