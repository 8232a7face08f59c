/* SPDX-License-Identifier: GPL-2.0 */
/* The block requests that are in flight. No event gives one an id, so it is known by what it does. */
#ifndef SPOOR_MODEL_REQUESTS_H
#define SPOOR_MODEL_REQUESTS_H

#include "tools/decode/event.h"

#define MAX_REQUESTS 65536

/* With no padding, since it is a key. */
struct request_key {
	uint64_t sector;
	uint32_t device;
	uint16_t operation; /* its letter in rwbs */
	uint16_t is_bio;
};

struct request {
	int64_t time;
	uint64_t sectors; /* that have yet to complete */
	uint64_t bytes;	  /* that have completed */
	bool requeued;	  /* it waits to be issued again */
	bool untimed;	  /* it may have been issued before @time */
	bool failed;
	struct request *next; /* a later one with the same key */
};

/* Of any event from ROLE_BLOCK_ISSUE to ROLE_BIO_COMPLETE. */
struct request_key request_key_of(const struct event *event);

/* "read", "write", "flush", "discard" or "other" */
const char *operation_name(int letter);

/* The earliest with that key, or NULL. */
struct request *requests_find(const struct request_key *key);

/* Adds a copy after those with the same key. Beyond MAX_REQUESTS, all others are forgotten. */
void requests_add(const struct request_key *key, const struct request *request);

/* Frees the request. */
void requests_remove(const struct request_key *key, struct request *request);

/* Forgets the bios of one device. */
void requests_forget_bios(uint32_t device);

/* How many are in flight, or were forgotten for want of room. */
uint64_t requests_unfinished(void);

#endif
