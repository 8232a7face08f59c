/* SPDX-License-Identifier: GPL-2.0 */
/* The catalogue: what the running kernel can record, and the fields of each event. */
#ifndef SPOOR_CATALOG_CATALOG_H
#define SPOOR_CATALOG_CATALOG_H

#include "tools/common/message.h"
#include "tools/libspoor/spoor.h"
#include "tools/trace/source.h"

struct spoor_catalog;

/* Reads the names of everything on offer. @device stays the caller's. NULL on failure. */
struct spoor_catalog *spoor_catalog_open(int device, struct spoor_error *error);
void spoor_catalog_close(struct spoor_catalog *catalog);

/* Reads the tracepoints again, after modules have come or gone. Returns 0 or -1. */
int spoor_catalog_refresh(struct spoor_catalog *catalog, struct spoor_error *error);

/* Gives parameters, which are copied, to all that a probe's patterns select. Do so before any is found. */
void spoor_catalog_set_params(struct spoor_catalog *catalog, enum spoor_probe_id probe,
			      const void *params, size_t size);

/* The functions that have been asked for. One that is there is described with its types. */
struct function_set *spoor_catalog_functions(struct spoor_catalog *catalog);

const struct spoor_info *spoor_catalog_info(const struct spoor_catalog *catalog);

/* The context fields on offer. A field's place here is its index for spoor_add_context(). */
const struct spoor_event *spoor_catalog_contexts(const struct spoor_catalog *catalog);

/*
 * The names of a probe's sources, in order; NULL past the last. Those of tracepoints are the lines
 * of tracefs's available_events, which has entries that spoor_catalog_find() refuses.
 */
const char *spoor_catalog_name(const struct spoor_catalog *catalog, enum spoor_probe_id probe,
			       size_t index);

/* Describes a source of any probe: a kprobe or "mark" too. NULL, with errno, if the module won't. */
const struct spoor_source *spoor_catalog_find(struct spoor_catalog *catalog,
					      enum spoor_probe_id probe, const char *name);

/* The same for the timed variant, which has the fields "began" and "duration", if the probe times calls. */
const struct spoor_source *spoor_catalog_find_timed(struct spoor_catalog *catalog,
						    enum spoor_probe_id probe, const char *name);

/* Fills @error and returns true, if the probe knows why spoor_catalog_find() failed with @err. */
bool spoor_catalog_explain_refusal(const struct spoor_catalog *catalog, enum spoor_probe_id probe,
				   const char *name, int err, struct spoor_error *error);

/* Adds to @error what the event made through tracefs is, and what to record instead. */
void spoor_catalog_explain_dynamic(const struct spoor_catalog *catalog, const char *name,
				   struct spoor_error *error);

/* The system call that a tracepoint name such as "syscalls:sys_enter_newstat" means, or NULL. */
const char *spoor_catalog_syscall_of(const struct spoor_catalog *catalog, const char *name);

#endif
