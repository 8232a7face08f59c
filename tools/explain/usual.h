/* SPDX-License-Identifier: GPL-2.0 */
/* How the other calls of the same kind as a stall went. */
#ifndef SPOOR_EXPLAIN_USUAL_H
#define SPOOR_EXPLAIN_USUAL_H

#include "tools/common/histogram.h"
#include "tools/explain/path.h"

/* The time of calls by cause, and after those the time that they ran. */
#define TIME_RUNNING NR_CAUSES

struct call_times {
	struct histogram durations;
	uint64_t ns[TIME_RUNNING + 1];
};

/* Set the stall, and zero the rest. */
struct usual {
	const struct stall *stall;
	struct call_times process, others; /* of the stall's process, and of all the rest */
	bool filtered;
	struct table pending; /* by tid: the times of a call that has not ended */
	struct table recent;  /* by tid, if the stall is a function's call */
};

void usual_add_period(struct usual *usual, const struct off_cpu *period);
void usual_follow(struct usual *usual, const struct event *event);

struct comparison {
	uint64_t count, median, max;
	bool same_process, filtered;
	int use;		  /* in which the stall exceeds the others most; see TIME_RUNNING */
	uint64_t own_ns, mean_ns; /* of that use */
};

/* Returns false if there is nothing to compare with. */
bool usual_compare(const struct usual *usual, const struct path *path,
		   struct comparison *comparison);

#endif
