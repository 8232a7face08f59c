/* SPDX-License-Identifier: GPL-2.0 */
/* Follows the events that make, copy and close descriptors. Each comes after the rest of the model. */
#ifndef SPOOR_MODEL_FILE_CALLS_H
#define SPOOR_MODEL_FILE_CALLS_H

#include "tools/model/machine.h"

/* Gives the kind its binding, if it does anything to descriptors. */
void file_calls_bind(struct kind *kind);

/* Takes any record that is no echo, in a machine whose descriptors are followed. */
void file_calls_follow(const struct event *event);

#endif
