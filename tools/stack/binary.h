/* SPDX-License-Identifier: GPL-2.0 */
/* A program or a library, as libdw reads it from the trace's copy and from any separate debug file. */
#ifndef SPOOR_STACK_BINARY_H
#define SPOOR_STACK_BINARY_H

#include <elfutils/libdw.h>

#include "tools/stack/location.h"
#include "tools/trace/mappings.h"
#include "tools/trace/part.h"

/* Is NULL if neither the trace nor this machine has a file with that id. It is never freed. */
struct binary *binary_open(const struct part *part, const struct code_file *file);

/* The place at @offset in the file. */
struct location *binary_locate(struct binary *binary, uint64_t offset, bool is_return);

/* What libdw knows of a location's frame, for free(); or NULL. */
Dwarf_Frame *binary_frame(const struct location *location);
/* Whether it is in one of the PLT's stubs, which jump on and leave the stack alone. */
bool binary_is_stub(const struct location *location);

/* The source file of any location, or NULL. The line is then in the location. */
const char *location_source(struct location *location);

#endif
