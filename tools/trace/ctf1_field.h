/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SPOOR_TRACE_CTF1_FIELD_H
#define SPOOR_TRACE_CTF1_FIELD_H

#include "tools/trace/ctf1_writer.h"

/* Returns the members of a structure that has these fields, for free(). Declares their types. */
char *ctf_members(struct spoor_metadata *metadata, const struct spoor_event *event);

/* Writes the words of an event's entry in the environment that are about its fields. */
void ctf_put_field_words(struct spoor_metadata *metadata, FILE *out,
			 const struct spoor_event *event);

#endif
