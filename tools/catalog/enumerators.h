/* SPDX-License-Identifier: GPL-2.0 */
/* The values of the kernel's enumerators, which many print formats leave as names. */
#ifndef SPOOR_CATALOG_ENUMERATORS_H
#define SPOOR_CATALOG_ENUMERATORS_H

#include <stdbool.h>
#include <stdint.h>

#include "tools/common/table.h"

/* Set the directory and zero the rest. A file is read when it is first needed. */
struct enumerators {
	const char *directory; /* of the BTF, or NULL for none */
	struct table values;
	struct table files;
	uint32_t base_strings; /* the size of the kernel's own strings, which a module's follow */
};

/* Looks in the kernel, and then in the module called @system. False if it has no one value. */
bool enumerators_find(struct enumerators *all, const char *system, const char *name, size_t length,
		      int64_t *value);
void enumerators_clear(struct enumerators *all);

#endif
