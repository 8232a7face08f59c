/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SPOOR_STACK_DEMANGLE_H
#define SPOOR_STACK_DEMANGLE_H

/* Returns the name that a symbol has in Rust or C++, to be freed, or NULL if it is neither's. */
char *demangle(const char *symbol);

#endif
