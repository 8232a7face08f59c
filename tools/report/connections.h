/* SPDX-License-Identifier: GPL-2.0 */
/* Attempts to connect, and how each turned out, which connect() alone may not tell. */
#ifndef SPOOR_REPORT_CONNECTIONS_H
#define SPOOR_REPORT_CONNECTIONS_H

#include "tools/report/analysis.h"

#define ADDRESS_SIZE 128

/* Spells the address that an entry of connect() names, or gives "". */
void connection_address(const struct event *entry, char address[ADDRESS_SIZE]);

/* Each of these takes the exit of a call whose entry is known. */
void connections_begin(const struct report *report, const struct event *event, const char *address);
/* @result is one that the socket itself has given: 0 for success, or a negative errno. */
void connections_settle(const struct report *report, const struct event *event, int64_t result);
void connections_close(const struct event *event);

void connections_list(const struct report *report, struct section *section);

/* Keeps only the attempts that are under way. */
void connections_reset(void);

#endif
