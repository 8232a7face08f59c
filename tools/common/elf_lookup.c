// SPDX-License-Identifier: GPL-2.0
#include <dwarf.h>
#include <endian.h>
#include <string.h>

#include "tools/common/elf_lookup.h"

/* As every linker writes the index: a header, then pairs of 32-bit offsets. */
#define INDEX_HEADER_SIZE 12
#define INDEX_ENTRY_SIZE  8

Elf_Scn *elf_find_section(Elf *elf, const char *name, GElf_Shdr header[1])
{
	Elf_Scn *section = NULL;
	size_t names;

	if (!elf || elf_getshdrstrndx(elf, &names))
		return NULL;
	while ((section = elf_nextscn(elf, section)))
		if (gelf_getshdr(section, header) &&
		    !strcmp(elf_strptr(elf, names, header->sh_name) ?: "", name))
			break;
	return section;
}

/* Clang writes no .debug_aranges, by which libdw would find the unit. */
bool dwarf_find_unit(Dwarf *dwarf, uint64_t address, Dwarf_Die *unit)
{
	Dwarf_CU *each = NULL;

	if (dwarf && dwarf_addrdie(dwarf, address, unit))
		return true;
	while (dwarf && !dwarf_get_units(dwarf, each, &each, NULL, NULL, unit, NULL))
		if (dwarf_haspc(unit, address) > 0)
			return true;
	return false;
}

struct frame_index frame_index_open(Elf *elf)
{
	static const unsigned char usual[] = { 1, DW_EH_PE_pcrel | DW_EH_PE_sdata4, DW_EH_PE_udata4,
					       DW_EH_PE_datarel | DW_EH_PE_sdata4 };
	GElf_Shdr header;
	Elf_Data *data = elf_rawdata(elf_find_section(elf, ".eh_frame_hdr", &header), NULL);

	if (!data || !data->d_buf || data->d_size < INDEX_HEADER_SIZE ||
	    memcmp(data->d_buf, usual, sizeof(usual)) ||
	    elf_getident(elf, NULL)[EI_DATA] != ELFDATA2LSB)
		return (struct frame_index){};
	return (struct frame_index){ data->d_buf + INDEX_HEADER_SIZE,
				     (data->d_size - INDEX_HEADER_SIZE) / INDEX_ENTRY_SIZE,
				     header.sh_addr };
}

static uint64_t index_entry(const struct frame_index *index, size_t number)
{
	uint32_t offset;

	memcpy(&offset, index->entries + INDEX_ENTRY_SIZE * number, sizeof(offset));
	return index->address + (int32_t)le32toh(offset);
}

bool frame_index_find(const struct frame_index *index, uint64_t address, uint64_t *start,
		      uint64_t *next)
{
	size_t low = 0, high = index->count;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (index_entry(index, middle) <= address)
			low = middle + 1;
		else
			high = middle;
	}
	if (!low)
		return false;
	*start = index_entry(index, low - 1);
	*next = low < index->count ? index_entry(index, low) : UINT64_MAX;
	return true;
}
