/* SPDX-License-Identifier: GPL-2.0 */
/* Stacks added up, from the outermost frame inwards, under roots such as their threads' names. */
#ifndef SPOOR_STACK_CALL_TREE_H
#define SPOOR_STACK_CALL_TREE_H

#include "tools/common/table.h"
#include "tools/stack/stack.h"

/* Beyond this many, a stack that is new ends in a remark. */
#define MAX_CALL_NODES (1 << 20)

struct call_node {
	struct location *location; /* NULL in a root */
	const char *name;	   /* the function's, or the root's */
	struct call_node *parent, *children, *next;
	uint64_t own, total; /* weights */
	uint64_t count;	     /* of the stacks that end here */
	uint64_t number;     /* counts from 1 */
};

/* All zeroes is an empty tree, whose nodes are functions. */
struct call_tree {
	bool by_location;     /* its nodes are the places within functions */
	struct call_node top; /* above the roots */
	struct table roots, nodes;
};

#define for_each_child(each, node) \
	for (const struct call_node *(each) = (node)->children; (each); (each) = (each)->next)

struct call_node *call_tree_root(struct call_tree *tree, const char *name);

/* Returns the node at which the stack ends. */
struct call_node *call_tree_add(struct call_tree *tree, struct call_node *root,
				const struct stack *stack, uint64_t weight);

/* The stack that ends at a node, as "inner < outer". Each lasts until the next call of either. */
const char *call_path_text(const struct call_node *node);
/* Only the few frames that say most: where in the kernel, and the innermost of the program. */
const char *call_path_brief(const struct call_node *node);

/* Puts the children of every node in the order of their names. */
void call_tree_sort(struct call_node *node);

void call_tree_clear(struct call_tree *tree);

#endif
