/* SPDX-License-Identifier: GPL-2.0 */
/* The events from which readers name descriptors. */
#ifndef SPOOR_RECORD_DESCRIPTOR_EVENTS_H
#define SPOOR_RECORD_DESCRIPTOR_EVENTS_H

#include "tools/record/channel.h"
#include "tools/record/request.h"

/* Adds them to what a channel records, for -y. Returns 0 or -1. */
int request_descriptor_events(struct event_requests *requests, struct spoor_catalog *catalog,
			      struct spoor_error *error);
int request_implied_events(struct event_requests *requests, struct spoor_catalog *catalog,
			   struct spoor_error *error);

/* False if readers cannot name descriptors from this channel's events. */
bool may_follow_descriptors(const struct channel *channel);

#endif
