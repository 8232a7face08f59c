/* SPDX-License-Identifier: GPL-2.0 */
/* An explanation in words. The texts hold users' bytes as they are, and last until the next call. */
#ifndef SPOOR_EXPLAIN_SENTENCE_H
#define SPOOR_EXPLAIN_SENTENCE_H

#include "tools/explain/explanation.h"

/* "fsync(/var/log/app) took 412 ms in app[812], mostly because of the disk sda (398 ms, 97%)." */
const char *sentence_of_cause(const struct explanation *explanation);

/* "app[812] waited in fsync(/var/log/app) for jbd2[95], which waited for the disk sda." */
const char *sentence_of_chain(const struct explanation *explanation);

/* Each of these two may be NULL. */
const char *sentence_of_usual(const struct explanation *explanation);
const char *sentence_of_detail(const struct path *path, const struct segment *segment);

/* "app[812] waited for CPU 3" */
const char *sentence_of_segment(const struct path *path, const struct segment *segment);

const char *sentence_of_limit(const struct limit_note *note);

/* "the snapshot's trigger" */
const char *sentence_of_choice(const struct stall *stall);

/* Is 100 only for the whole. */
unsigned int percent_of(uint64_t part, uint64_t whole);

#endif
