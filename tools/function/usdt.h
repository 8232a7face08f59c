/* SPDX-License-Identifier: GPL-2.0 */
/* The probes that a program's authors have put in it, as its notes describe them. */
#ifndef SPOOR_FUNCTION_USDT_H
#define SPOOR_FUNCTION_USDT_H

#include "tools/function/elf_file.h"
#include "tools/function/probed.h"

/* @sites has one for each place in the code, with the arguments as they lie there. */
struct usdt_probe {
	char *name; /* "provider:name" */
	struct spoor_site *sites;
	size_t nr_sites;
	unsigned int nr_arguments;
};

/* Returns how many there are. */
size_t usdt_read(const struct elf_file *file, struct usdt_probe **probes);
void usdt_free(struct usdt_probe *probes, size_t count);

/* @pattern may spell the note's "query__start" as DTrace does, "query-start". */
bool usdt_matches(const struct usdt_probe *probe, const char *pattern);

/* Gives @function a copy of the sites, and one integer parameter for each argument. */
void usdt_describe(const struct usdt_probe *probe, struct probed_function *function);

#endif
