// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "tools/common/table.h"
#include "tools/common/util.h"
#include "tools/report/requests.h"

static struct table lists; /* struct request *, by key */
static uint64_t nr_in_flight, nr_forgotten;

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
