/* SPDX-License-Identifier: GPL-2.0 */
/* The values of the kernel's enumerators, which many print formats leave as names. */
#ifndef SPOOR_CATALOG_ENUMERATORS_H
#define SPOOR_CATALOG_ENUMERATORS_H

#include "tools/function/kernel_btf.h"

/* Set the BTF, which may be NULL, and zero the rest. */
struct enumerators {
	struct kernel_btf *btf;
	struct table values;
	struct table files;
};

/* Looks in the kernel, and then in the module called @system. False if it has no one value. */
bool enumerators_find(struct enumerators *all, const char *system, const char *name, size_t length,
		      int64_t *value);
void enumerators_clear(struct enumerators *all);

#endif
