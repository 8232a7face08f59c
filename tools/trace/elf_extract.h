/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SPOOR_TRACE_ELF_EXTRACT_H
#define SPOOR_TRACE_ELF_EXTRACT_H

#include "tools/trace/files.h"

bool elf_read_build_id(int fd, char id[CODE_ID_SIZE]);
int elf_extract(int fd, uint64_t limit);

#endif
