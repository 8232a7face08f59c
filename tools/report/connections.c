// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "tools/model/file.h"
#include "tools/model/value.h"
#include "tools/report/connections.h"

#define MAX_ATTEMPTS 16384 /* different ones that are listed, and those that are under way */

/* An outcome is 0, a negative errno, or this. */
#define OUTCOME_UNSEEN 1

/* With no padding, since it is a key. */
struct attempt {
	int pid, outcome;
	char address[ADDRESS_SIZE];
};

struct attempts {
	struct attempt attempt;
	uint64_t count;
	char name[KERNEL_NAME_SIZE];
};

struct pending {
	struct attempts attempts;
	const struct file *file; /* is only compared */
};

static struct table outcomes; /* struct attempts, by struct attempt */
static struct table pendings; /* by process and descriptor */
static uint64_t nr_unlisted;

void connection_address(const struct event *entry, char address[ADDRESS_SIZE])
{
	const struct field *bytes = entry->kind->keyed[KEY(uservaddr_addr)];
	struct text path = event_text(entry, KEY(uservaddr_path));
	int family = event_number(entry, KEY(uservaddr_family));
	static struct scratch host;

	memset(address, 0, ADDRESS_SIZE);
	if (family != FAMILY_INET && family != FAMILY_INET6)
		memcpy(address, path.bytes, MIN(path.length, ADDRESS_SIZE - 1));
	else if (bytes &&
		 value_spell(scratch_begin(&host), entry, bytes, field_value(entry, bytes)))
		snprintf(address, ADDRESS_SIZE, "%s%s%s:%d", family == FAMILY_INET ? "" : "[",
			 scratch_end(&host), family == FAMILY_INET ? "" : "]",
			 (int)event_number(entry, KEY(uservaddr_port)));
}

static void count(struct attempts attempts, int outcome)
{
	struct attempts *known;

	attempts.attempt.outcome = outcome;
	known = table_find(&outcomes, &attempts.attempt, sizeof(attempts.attempt));
	if (!known && outcomes.count == MAX_ATTEMPTS) {
		nr_unlisted++;
		return;
	}
	if (!known) {
		known = table_get(&outcomes, &attempts.attempt, sizeof(attempts.attempt),
				  sizeof(*known));
		*known = attempts;
	}
	known->count++;
}

static struct pending *find_pending(const struct event *event)
{
	int key[] = { event->thread->pid ?: event->thread->tid, event->call->fd };

	return pendings.count ? table_find(&pendings, key, sizeof(key)) : NULL;
}

static void end_pending(struct pending *pending, int outcome)
{
	count(pending->attempts, outcome);
	table_remove(&pendings, pending);
}

static bool is_named(const struct report *report, int64_t result, const char *pattern)
{
	return like(dictionary_error(report->machine->abi, result) ?: "", pattern);
}

/* Without the file, nothing shows that the descriptor is still the same socket. */
static bool is_same_socket(const struct pending *pending, const struct event *event)
{
	return pending && pending->file && pending->file == event->call->file;
}

void connections_settle(const struct report *report, const struct event *event, int64_t result)
{
	struct pending *pending = find_pending(event);

	if (is_same_socket(pending, event) &&
	    (!result ||
	     is_named(report, result, "E@(CONNREFUSED|TIMEDOUT|HOSTUNREACH|NETUNREACH)")))
		end_pending(pending, result);
}

void connections_close(const struct event *event)
{
	struct pending *pending = find_pending(event);

	if (pending)
		end_pending(pending, OUTCOME_UNSEEN);
}

void connections_begin(const struct report *report, const struct event *event, const char *address)
{
	struct attempts attempts = { { event->thread->pid ?: event->thread->tid } };
	int key[] = { attempts.attempt.pid, event->call->fd };
	int64_t result = event_number(event, KEY(ret));
	struct pending *pending = find_pending(event);

	/* A program may ask how its attempt goes by making the call again. */
	if (is_same_socket(pending, event)) {
		connections_settle(report, event, is_named(report, result, "EISCONN") ? 0 : result);
		return;
	}
	connections_close(event);
	if (!*address)
		return;
	memcpy(attempts.attempt.address, address, ADDRESS_SIZE);
	memcpy(attempts.name, event->thread->name, KERNEL_NAME_SIZE - 1);
	if (!is_named(report, result, "E@(INPROGRESS|INTR|RESTART*)")) {
		count(attempts, result);
	} else if (pendings.count == MAX_ATTEMPTS) {
		count(attempts, OUTCOME_UNSEEN);
	} else {
		pending = table_get(&pendings, key, sizeof(key), sizeof(*pending));
		*pending = (struct pending){ attempts, event->call->file };
	}
}

static void give_up(void *pending)
{
	count(((struct pending *)pending)->attempts, OUTCOME_UNSEEN);
}

static int failures_first(const void *left, const void *right)
{
	const struct attempts *a = left, *b = right;

	return DESCENDING(a->attempt.outcome < 0, b->attempt.outcome < 0) ?:
		       DESCENDING(a->count, b->count)			  ?:
		       memcmp(&a->attempt, &b->attempt, sizeof(a->attempt));
}

void connections_list(const struct report *report, struct section *section)
{
	static const struct column columns[] = {
		{ "count", "count", CELL_COUNT }, { "process", "process", CELL_TEXT },
		{ "pid", "pid", CELL_ID },	  { "outcome", "outcome", CELL_TEXT },
		{ "peer", "to", CELL_TEXT },	  {},
	};
	struct sheet *sheet = section_add_sheet(section, "connections", "Attempts to connect",
						columns);
	struct attempts **all;

	if (!report->goes_on)
		table_clear(&pendings, give_up);
	all = table_values(&outcomes, failures_first);
	for (struct attempts **each = all; *each; each++) {
		const struct attempt *attempt = &(*each)->attempt;

		sheet_add_number(sheet, (*each)->count);
		sheet_add_name(sheet, (*each)->name);
		sheet_add_id(sheet, attempt->pid);
		if (attempt->outcome < 0)
			sheet_add_text(sheet, error_text(report, attempt->outcome));
		else
			sheet_add_text(sheet, attempt->outcome ? NULL : "connected");
		sheet_add_text(sheet, attempt->address);
	}
	if (nr_unlisted)
		sheet->note = document_printf("%s more came after the list was full.",
					      COUNT(nr_unlisted));
	free(all);
}

void connections_reset(void)
{
	table_clear(&outcomes, NULL);
	nr_unlisted = 0;
}
