/* SPDX-License-Identifier: GPL-2.0 */
/* Finding things in an ELF file, for which libelf and libdw have no single call. */
#ifndef SPOOR_COMMON_ELF_LOOKUP_H
#define SPOOR_COMMON_ELF_LOOKUP_H

#include <elfutils/libdw.h>
#include <gelf.h>
#include <stdbool.h>

/* Each takes a NULL file too. */
struct Elf_Scn *elf_find_section(struct Elf *elf, const char *name, GElf_Shdr header[1]);
bool dwarf_find_unit(Dwarf *dwarf, uint64_t address, Dwarf_Die *unit);

/* The index of .eh_frame shows where each function begins, even in a stripped file. */
struct frame_index {
	const char *entries;
	size_t count;
	uint64_t address;
};

/* It is empty if the file has none that can be read. */
struct frame_index frame_index_open(Elf *elf);

/* The last beginning up to @address, and the one after that or UINT64_MAX. False if there is none. */
bool frame_index_find(const struct frame_index *index, uint64_t address, uint64_t *start,
		      uint64_t *next);

#endif
