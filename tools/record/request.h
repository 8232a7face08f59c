/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SPOOR_RECORD_REQUEST_H
#define SPOOR_RECORD_REQUEST_H

#include "tools/record/options.h"

/* One SPOOR_ADD_EVENT that is to be made. */
struct event_request {
	const struct spoor_source *source;
	struct spoor_filter filter;
	/* NULL for a source that is recorded. */
	const struct trigger_options *trigger;
	unsigned int id;
	/* More of it is recorded than was asked for, which is nothing or what passes @wanted. */
	bool implied;
	char *wanted;
	/* A wildcard has matched it, so the recording can do without it. */
	bool optional;
};

struct event_requests {
	struct event_request *list;
	size_t count;
};

/* @filter may be NULL. */
struct lone_source {
	enum spoor_probe_id probe;
	const char *name;
	const char *filter;
};

void request_source(struct event_requests *requests, const struct spoor_source *source,
		    const struct spoor_filter *filter);
void request_also(struct event_requests *requests, const struct spoor_source *source,
		  const struct spoor_filter *filter);
void request_implied(struct event_requests *requests, const struct spoor_source *source,
		     const struct spoor_filter *filter);
int request_lone_source(struct event_requests *requests, struct spoor_catalog *catalog,
			const struct lone_source *wanted, bool again, struct spoor_error *error);
int request_trigger(struct event_requests *requests, const struct trigger_options *trigger,
		    struct spoor_catalog *catalog, bool again, struct spoor_error *error);
int requests_check(const struct event_requests *requests, const struct spoor_info *info,
		   struct spoor_error *error);
void requests_free(struct event_requests *requests);

#endif
