/* SPDX-License-Identifier: GPL-2.0 */
/* Generated code, named by the trace's copy of its process's /tmp/perf-PID.map. */
#ifndef SPOOR_STACK_JIT_H
#define SPOOR_STACK_JIT_H

#include "tools/stack/location.h"
#include "tools/trace/mappings.h"
#include "tools/trace/part.h"

/* Is never NULL, and never freed. A later part may have more of the same map. */
struct jit_map *jit_map_open(const struct part *part, const struct code_file *file);

struct location *jit_locate(const struct jit_map *map, uint64_t address, bool is_return);

#endif
