/* SPDX-License-Identifier: GPL-2.0 */
/* Sets a machine up, and ends it or one of its threads, in every part of the model. */
#ifndef SPOOR_MODEL_LIFECYCLE_H
#define SPOOR_MODEL_LIFECYCLE_H

#include "tools/model/machine.h"

/* Takes what a part of its recording has to say, before that part's events. */
void machine_learn(struct machine *machine, const struct trace *trace);

/* Forgets a thread at once. */
void machine_end_thread(struct machine *machine, struct thread *thread);

/* Frees all that it holds. */
void machine_clear(struct machine *machine);

#endif
