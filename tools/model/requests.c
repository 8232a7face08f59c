// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "tools/common/table.h"
#include "tools/common/util.h"
#include "tools/model/requests.h"

static struct table lists; /* struct request *, by key */
static uint64_t nr_in_flight, nr_forgotten;

struct request_key request_key_of(const struct event *event)
{
	bool is_bio = event->kind->role >= ROLE_BIO_QUEUE;
	struct request_key key = { .device = event_number(event, KEY(dev)), .is_bio = is_bio };
	uint64_t sectors = event_number(event, KEY(nr_sector));
	struct text flags = event_text(event, KEY(rwbs));

	/* An F before the operation's letter asks for a flush first. */
	if (flags.length)
		key.operation =
			(unsigned char)flags.bytes[flags.length > 1 && flags.bytes[0] == 'F'];
	/*
	 * A bio's first sector moves on as it is done, so it goes by its end. A request without data
	 * has a different sector in each event.
	 */
	if (is_bio)
		key.sector = event_number(event, KEY(sector)) + sectors;
	else if (sectors)
		key.sector = event_number(event, KEY(sector));
	return key;
}

const char *operation_name(int letter)
{
	switch (letter) {
	case 'R':
		return "read";
	case 'W':
		return "write";
	case 'F':
		return "flush";
	case 'D':
		return "discard";
	default:
		return "other";
	}
}

struct request *requests_find(const struct request_key *key)
{
	struct request **list = table_find(&lists, key, sizeof(*key));

	return list ? *list : NULL;
}

static void free_list(void *list)
{
	for (struct request *request = *(struct request **)list, *next; request; request = next) {
		next = request->next;
		free(request);
		nr_in_flight--;
	}
}

void requests_add(const struct request_key *key, const struct request *request)
{
	struct request **link;

	if (nr_in_flight == MAX_REQUESTS) {
		nr_forgotten += nr_in_flight;
		table_clear(&lists, free_list);
	}
	link = table_get(&lists, key, sizeof(*key), sizeof(void *));
	while (*link)
		link = &(*link)->next;
	*link = xcalloc(1, sizeof(**link));
	**link = *request;
	(*link)->next = NULL;
	nr_in_flight++;
}

void requests_remove(const struct request_key *key, struct request *request)
{
	struct request **list = table_find(&lists, key, sizeof(*key)), **link = list;

	while (*link != request)
		link = &(*link)->next;
	*link = request->next;
	free(request);
	nr_in_flight--;
	if (!*list)
		table_remove(&lists, list);
}

void requests_forget_bios(uint32_t device)
{
	struct request ***all = table_values(&lists, NULL);

	for (struct request ***list = all; *list; list++) {
		struct request_key key;

		memcpy(&key, table_key(*list), sizeof(key));
		if (!key.is_bio || key.device != device)
			continue;
		free_list(*list);
		table_remove(&lists, *list);
	}
	free(all);
}

uint64_t requests_unfinished(void)
{
	return nr_in_flight + nr_forgotten;
}
