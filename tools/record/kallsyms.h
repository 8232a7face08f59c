/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SPOOR_RECORD_KALLSYMS_H
#define SPOOR_RECORD_KALLSYMS_H

#include <stdbool.h>
#include <stddef.h>

/**
 * struct kallsyms - a copy of the kernel's symbols of code and data
 * @text: lines of /proc/kallsyms
 * @size: in bytes; 0 if the kernel gives no addresses
 * @modules: the modules that were loaded when the copy was made
 * @shared: the output has this copy as a shared file
 */
struct kallsyms {
	char *text;
	size_t size;
	char *modules;
	bool shared;
};

bool kallsyms_update(struct kallsyms *symbols);

#endif
