/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SPOOR_TOP_LAYOUT_H
#define SPOOR_TOP_LAYOUT_H

#include "tools/report/document.h"

/* Writes each section's summary, and as much of its tables as @height lines leave room for. */
void layout_put(FILE *out, const struct document *document, int height, bool color);

#endif
