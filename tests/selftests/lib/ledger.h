/* SPDX-License-Identifier: GPL-2.0 */
/* Accounting for the numbered calls in what "spoor record" writes, across chunks and snapshots. */
#ifndef SELFTESTS_LEDGER_H
#define SELFTESTS_LEDGER_H

#include "decode.h"
#include "numbered.h"
#include "recorder.h"

/* Options that select numbered calls and nothing else. Each call makes two records. */
#define NUMBERED "-s lseek -f 'fd >= 1000000'"

#define LEDGER_WRITERS 8

/* A number that comes twice or out of order fails the test, so a writer keeps to one CPU. */
struct ledger {
	long long records, dropped, overwritten;
	long long calls;
	long long next[LEDGER_WRITERS];
};

/* What babeltrace2 shows of a trace: its events but for the state, and the drops that it reports. */
struct shown {
	long long events, dropped;
};

void enter_scratch_dir(void);
void ledger_add(struct ledger *ledger, const char *dir);
int ledger_add_series(struct ledger *ledger, const char *dir, const char *series);
struct ledger ledger_of(const char *dir);
struct shown shown_by_babeltrace(const char *dir);
void check_readable(const char *dir);
long long file_size(const char *path);
void wait_for_size(const char *path, long long size);
void wait_for_text(const char *path, const char *text);
void expect_text(const char *text, const char *part);
void expect_refusal(int status, const char *command, const char *part);
void make_calls(int cpu, long first, long count);

#endif
