/* SPDX-License-Identifier: GPL-2.0 */
/* The names of C++ and Rust symbols, as people write them. */
#ifndef SPOOR_COMMON_DEMANGLE_H
#define SPOOR_COMMON_DEMANGLE_H

/* Each gives a name for free(), or NULL if the symbol is not mangled. */
char *demangle(const char *symbol);
char *demangle_with_parameters(const char *symbol);

#endif
