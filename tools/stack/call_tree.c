// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "tools/common/util.h"
#include "tools/stack/call_tree.h"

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
