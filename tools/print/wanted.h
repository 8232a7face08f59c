/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the user of a live recording has asked for. It holds more: the events that give threads and
 * descriptors their names, and the switches of the processes that carry the output.
 */
#ifndef SPOOR_PRINT_WANTED_H
#define SPOOR_PRINT_WANTED_H

#include "tools/print/condition.h"

/* Of one kind of event. */
struct wanted {
	struct condition condition; /* which the kernel could not apply */
	bool none;
	bool undecided; /* it is the entry of a call, whose exit may not pass its filter */
};

const struct wanted *wanted_of(struct kind *kind);

/* Whether a record is about nothing but the processes that are left out. */
bool is_own_event(const struct event *event);

#endif
