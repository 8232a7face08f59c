// SPDX-License-Identifier: GPL-2.0
/* A build makes threads without end, so of those that have ended only the notable are kept. */
#include <stdlib.h>

#include "tools/report/analysis.h"

static struct account *ended[2 * MAX_ENDED_THREADS];
static size_t nr_ended;
static uint64_t nr_forgotten, forgotten_ns;

static struct account *settle(const struct machine *machine, const struct thread *thread)
{
	struct account *account = thread->account;

	account->tid = thread->tid;
	account->pid = thread->pid;
	account->in_scope = is_in_scope(machine, thread);
	memcpy(account->name, thread->name, sizeof(account->name));
	return account;
}

static void free_account(struct account *account)
{
	if (account)
		free(account->io);
	free(account);
}

static uint64_t weight_of(const void *place)
{
	const struct account *account = *(struct account *const *)place;

	return account->cpu_ns + account->worst_latency_ns;
}

static int by_weight(const void *a, const void *b)
{
	return DESCENDING(weight_of(a), weight_of(b));
}

static void forget_lesser_half(void)
{
	qsort(ended, nr_ended, sizeof(void *), by_weight);
	while (nr_ended > MAX_ENDED_THREADS) {
		nr_forgotten++;
		forgotten_ns += ended[--nr_ended]->cpu_ns;
		free_account(ended[nr_ended]);
	}
}

void accounts_end_thread(const struct report *report, struct thread *thread)
{
	if (!thread->account || !settle(report->machine, thread)->in_scope ||
	    !(has_cpu_figures(thread->account) || thread->account->wakeups)) {
		free_account(thread->account);
		return;
	}
	if (nr_ended == 2 * MAX_ENDED_THREADS)
		forget_lesser_half();
	ended[nr_ended++] = thread->account;
}

static int compare_places(const void *left, const void *right, void *context)
{
	const struct account *a = *(struct account *const *)left,
			     *b = *(struct account *const *)right;
	int (**compare)(const struct account *, const struct account *) = context;

	return (*compare)(a, b) ?: DESCENDING(b->tid, a->tid);
}

struct account **accounts_sorted(const struct machine *machine,
				 int (*compare)(const struct account *, const struct account *))
{
	struct account **all = xcalloc(machine->threads.count + nr_ended + 1, sizeof(void *));
	struct thread **threads = threads_list(&machine->threads);
	size_t count = nr_ended;

	memcpy(all, ended, nr_ended * sizeof(void *));
	for (struct thread **thread = threads; *thread; thread++)
		if ((*thread)->account && settle(machine, *thread)->in_scope)
			all[count++] = (*thread)->account;
	free(threads);
	qsort_r(all, count, sizeof(void *), compare_places, &compare);
	return all;
}

const char *accounts_note(void)
{
	if (!nr_forgotten)
		return NULL;
	return document_printf(
		"%s small threads that ended are not listed; together they ran for %s.",
		COUNT(nr_forgotten), DURATION(forgotten_ns));
}

void accounts_reset(const struct machine *machine)
{
	struct thread **all = threads_list(&machine->threads);

	for (struct thread **each = all; *each; each++) {
		struct account *account = (*each)->account;

		if (account)
			*account = (struct account){ .waited_until = account->waited_until,
						     .io = account->io };
	}
	free(all);
	while (nr_ended)
		free_account(ended[--nr_ended]);
	nr_forgotten = 0;
	forgotten_ns = 0;
}
