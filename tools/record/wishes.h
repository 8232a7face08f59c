/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SPOOR_RECORD_WISHES_H
#define SPOOR_RECORD_WISHES_H

#include "tools/record/options.h"

/* One SPOOR_ADD_EVENT that is to be made. */
struct wish {
	const struct spoor_source *source;
	struct spoor_filter filter;
	/* NULL for a source that is recorded. */
	const struct trigger_options *trigger;
	unsigned int id;
};

struct wishes {
	struct wish *list;
	size_t count;
};

void wish_to_record(struct wishes *wishes, const struct spoor_source *source,
		    const struct spoor_filter *filter);
int wish_to_trigger(struct wishes *wishes, const struct trigger_options *trigger,
		    struct spoor_catalog *catalog, bool again, struct spoor_error *error);
int wishes_check(const struct wishes *wishes, const struct spoor_info *info,
		 struct spoor_error *error);
void wishes_free(struct wishes *wishes);

#endif
