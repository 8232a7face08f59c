/* SPDX-License-Identifier: GPL-2.0 */
/* "spoor top": a report for each interval of a live recording. */
#ifndef SPOOR_TOP_TOP_H
#define SPOOR_TOP_TOP_H

#include "tools/report/report.h"

struct top_request {
	struct report_request report;
	bool on_screen; /* it redraws a terminal, and does not append */
	bool takes_keys;
	bool color;
};

/* Reads the frames on @fd. Returns the exit status. */
int top_run(struct top_request *request, int fd);

#endif
