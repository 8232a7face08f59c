/* SPDX-License-Identifier: GPL-2.0 */
/* All that is found of a stall, from which the text, the JSON and the page are written. */
#ifndef SPOOR_EXPLAIN_EXPLANATION_H
#define SPOOR_EXPLAIN_EXPLANATION_H

#include "tools/explain/limits.h"
#include "tools/explain/usual.h"

struct explanation {
	const char *trace;
	int64_t date; /* of the stall's beginning */
	struct stall stall;
	struct history history;
	struct path path;
	struct usual usual;
	struct limit_note limits[NR_LIMITS];
	size_t nr_limits;
};

void explanation_put_text(FILE *out, const struct explanation *explanation, bool color);
void explanation_put_json(FILE *out, const struct explanation *explanation);
void explanation_put_html(FILE *out, const struct explanation *explanation);

#endif
