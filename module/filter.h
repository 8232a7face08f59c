/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SPOOR_FILTER_H
#define SPOOR_FILTER_H

#include "event.h"

struct spoor_filter *spoor_filter_create(const struct spoor_program *program,
					 const struct spoor_event *event);
void spoor_filter_free(struct spoor_filter *filter);
bool spoor_filter_run(const struct spoor_filter *filter, void *fields);

#endif
