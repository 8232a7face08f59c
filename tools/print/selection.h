/* SPDX-License-Identifier: GPL-2.0 */
/* Which events "spoor print" shows. Each list that is not empty narrows them. */
#ifndef SPOOR_PRINT_SELECTION_H
#define SPOOR_PRINT_SELECTION_H

#include "tools/model/input.h"
#include "tools/model/thread_choice.h"
#include "tools/print/rules.h"

struct selection {
	struct rules events;
	struct thread_choice threads;
	struct numbers cpus;
	bool failed, state;
};

bool selection_takes(const struct selection *selection, const struct event *event);

#endif
