/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SPOOR_REPORT_FLAME_GRAPH_H
#define SPOOR_REPORT_FLAME_GRAPH_H

#include "tools/stack/call_tree.h"

/* The tree's weights are nanoseconds. */
void flame_graph_put_html(FILE *out, const struct call_tree *tree);

#endif
