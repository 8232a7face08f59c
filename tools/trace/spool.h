/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What "spoor record -o -" sends, as parts for a reader. One CPU's packets may come long before
 * another's that hold earlier events, so they wait in temporary files, which have no names. The
 * spool says up to which time nothing more can come.
 */
#ifndef SPOOR_TRACE_SPOOL_H
#define SPOOR_TRACE_SPOOL_H

#include "tools/trace/part.h"

/* The path that stands for standard input. */
#define PIPE_PATH "-"

struct spool;

/* Ends the program if @fd does not begin with a recorder's greeting. */
struct spool *spool_open(int fd, bool in_memory);

/* Has the horizon of a continuous trace stay so many nanoseconds behind, until the input ends. */
void spool_delay(struct spool *spool, uint64_t delay);

/* Waits for one more frame, which may add to the parts that are growing. False at the end. */
bool spool_read(struct spool *spool);

/*
 * All that happened before this time is in the parts that were taken. It is UINT64_MAX once the
 * input has ended and every part is taken.
 */
uint64_t spool_horizon(const struct spool *spool);

/* When the recording ends, or 0 while that is not known. */
uint64_t spool_end(const struct spool *spool);

/*
 * The earliest part that is not yet taken, if it can be opened and begins by @clock; or NULL. That
 * is the time of the earliest event that the reader has still to give.
 */
const struct part *spool_take(struct spool *spool, uint64_t clock);

/* Frees a part that was taken, and that no longer grows. */
void spool_release(struct spool *spool, const struct part *part);

/* Frees it with all its parts. Returns false, after a message, if the input ended badly. */
bool spool_close(struct spool *spool);

#endif
