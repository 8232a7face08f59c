// SPDX-License-Identifier: GPL-2.0
/* A file of its own, because libiberty's header declares xstrdup() and its like as util.h does. */
#include <libiberty/demangle.h>

#include "tools/common/demangle.h"

char *demangle(const char *symbol)
{
	/* Rust's older names are valid in C++ too. */
	return rust_demangle(symbol, DMGL_ANSI) ?: cplus_demangle_v3(symbol, DMGL_ANSI);
}

char *demangle_with_parameters(const char *symbol)
{
	return rust_demangle(symbol, DMGL_ANSI) ?:
		       cplus_demangle_v3(symbol, DMGL_ANSI | DMGL_PARAMS | DMGL_RET_DROP);
}
