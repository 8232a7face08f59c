/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SPOOR_EXPLAIN_LANES_H
#define SPOOR_EXPLAIN_LANES_H

#include "tools/explain/path.h"

/* Draws the threads of a path side by side, as a section of a page. */
void lanes_put_html(FILE *out, const struct path *path);

#endif
