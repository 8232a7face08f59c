/* SPDX-License-Identifier: GPL-2.0 */
/* Follows the calls that make, copy and close descriptors. */
#ifndef SPOOR_MODEL_DESCRIPTORS_H
#define SPOOR_MODEL_DESCRIPTORS_H

#include "tools/model/file.h"
#include "tools/model/machine.h"

void descriptors_enter(const struct event *event);
void descriptors_exit(const struct event *event);
void descriptors_inherit(const struct event *event);
void descriptors_end_thread(struct thread *thread);

#endif
