// SPDX-License-Identifier: GPL-2.0
/*
 * What a reader needs of a binary: its symbols, its tables for unwinding and its lines, but neither
 * its code nor its data. Any user may have made the file, and may change it meanwhile. So it is
 * read and never mapped, and every size in it is checked against a limit before it is used.
 */
#include <errno.h>
#include <gelf.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "tools/common/util.h"
#include "tools/trace/elf_extract.h"

#define MAX_NOTES_SIZE (64 << 10)
#define MAX_NAMES_SIZE (1 << 20)

#define SYMBOL_SECTIONS \
	".@(symtab|strtab|dynsym|dynstr|eh_frame?(_hdr)|?(z)debug_frame|gnu_debug@(link|data))"
#define LINE_SECTIONS \
	".@(?(z)debug_@(line?(_str)|info|abbrev|aranges|addr|str?(_offsets)|ranges|rnglists)|gnu_debugaltlink)"

/* With extended numbering, a header could make libelf allocate for billions of sections. */
static Elf *open_elf(int fd)
{
	union {
		Elf32_Ehdr narrow;
		Elf64_Ehdr wide;
	} header;

	if (pread(fd, &header, sizeof(header), 0) != sizeof(header) ||
	    memcmp(header.wide.e_ident, ELFMAG, SELFMAG))
		return NULL;
	if (header.wide.e_ident[EI_CLASS] == ELFCLASS32 ?
		    !header.narrow.e_shnum || header.narrow.e_phnum == PN_XNUM :
		    !header.wide.e_shnum || header.wide.e_phnum == PN_XNUM)
		return NULL;
	elf_version(EV_CURRENT);
	return elf_begin(fd, ELF_C_READ, NULL);
}

static bool find_build_id(Elf_Data *notes, char id[CODE_ID_SIZE])
{
	size_t offset = 0, name, description;
	GElf_Nhdr note;

	while (notes && (offset = gelf_getnote(notes, offset, &note, &name, &description))) {
		if (note.n_type != NT_GNU_BUILD_ID || note.n_namesz != sizeof(ELF_NOTE_GNU) ||
		    memcmp(notes->d_buf + name, ELF_NOTE_GNU, note.n_namesz) || !note.n_descsz ||
		    note.n_descsz > MAX_BUILD_ID_SIZE)
			continue;
		spell_build_id(id, notes->d_buf + description, note.n_descsz);
		return true;
	}
	return false;
}

/**
 * elf_read_build_id() - find a file's build id
 * @fd: a regular file
 * @id: the result, which stays as it is if there is none
 *
 * Return: whether there is one.
 */
bool elf_read_build_id(int fd, char id[CODE_ID_SIZE])
{
	Elf *elf = open_elf(fd);
	uint64_t left = MAX_NOTES_SIZE;
	Elf_Scn *section = NULL;
	bool found = false;
	GElf_Shdr header;

	while (!found && (section = elf_nextscn(elf, section))) {
		if (!gelf_getshdr(section, &header) || header.sh_type != SHT_NOTE ||
		    header.sh_size > left)
			continue;
		left -= header.sh_size;
		found = find_build_id(elf_getdata(section, NULL), id);
	}
	elf_end(elf);
	return found;
}

static bool is_wanted(Elf *elf, size_t names, Elf_Scn *section, const GElf_Shdr *header,
		      bool with_lines)
{
	const char *name = elf_strptr(elf, names, header->sh_name) ?: "";

	if (header->sh_type == SHT_NOBITS)
		return false;
	return elf_ndxscn(section) == names || header->sh_type == SHT_NOTE ||
	       (strnlen(name, 32) < 32 &&
		(like(name, SYMBOL_SECTIONS) || (with_lines && like(name, LINE_SECTIONS))));
}

static bool fits(Elf *elf, size_t names, bool with_lines, uint64_t limit)
{
	Elf_Scn *section = NULL;
	GElf_Shdr header;

	while ((section = elf_nextscn(elf, section))) {
		if (!gelf_getshdr(section, &header))
			return false;
		if (!is_wanted(elf, names, section, &header, with_lines))
			continue;
		if (header.sh_size > limit)
			return false;
		limit -= header.sh_size;
	}
	return true;
}

/* Every section keeps its number and its address, since symbols refer to those. */
static bool copy_section(Elf *from, Elf *to, size_t names, Elf_Scn *section, bool with_lines,
			 uint64_t *offset)
{
	Elf_Scn *copy = elf_newscn(to);
	Elf_Data *data, *raw;
	GElf_Shdr header;

	if (!copy || !gelf_getshdr(section, &header))
		return false;
	if (header.sh_size && is_wanted(from, names, section, &header, with_lines)) {
		raw = elf_rawdata(section, NULL);
		data = elf_newdata(copy);
		if (!raw || !data)
			return false;
		data->d_buf = raw->d_buf;
		data->d_size = raw->d_size;
		data->d_align = 1;
	} else {
		header.sh_type = SHT_NOBITS;
		header.sh_flags &= ~SHF_COMPRESSED;
	}
	header.sh_addralign = header.sh_addralign == 4 ? 4 : 8;
	header.sh_offset = *offset;
	if (header.sh_type != SHT_NOBITS)
		*offset += (header.sh_size + 7) & ~7ULL;
	return gelf_update_shdr(copy, &header);
}

/* The segments' headers keep their offsets in the original, which is what mappings have. */
static bool copy_elf(Elf *from, Elf *to, GElf_Ehdr *header, bool with_lines)
{
	uint64_t offset = sizeof(GElf_Ehdr) + header->e_phnum * sizeof(GElf_Phdr);
	Elf_Scn *section = NULL;
	GElf_Phdr segment;

	if (!gelf_newehdr(to, gelf_getclass(from)) || !gelf_newphdr(to, header->e_phnum))
		return false;
	for (int i = 0; i < header->e_phnum; i++)
		if (!gelf_getphdr(from, i, &segment) || !gelf_update_phdr(to, i, &segment))
			return false;
	while ((section = elf_nextscn(from, section)))
		if (!copy_section(from, to, header->e_shstrndx, section, with_lines, &offset))
			return false;
	header->e_phoff = sizeof(GElf_Ehdr);
	header->e_shoff = offset;
	elf_flagelf(to, ELF_C_SET, ELF_F_LAYOUT | ELF_F_PERMISSIVE);
	return gelf_update_ehdr(to, header) && elf_update(to, ELF_C_WRITE) > 0;
}

static int extract(Elf *from, uint64_t limit)
{
	GElf_Shdr names;
	GElf_Ehdr header;
	bool with_lines;
	Elf *to;
	int fd;

	if (!gelf_getehdr(from, &header) ||
	    !gelf_getshdr(elf_getscn(from, header.e_shstrndx), &names) ||
	    names.sh_size > MAX_NAMES_SIZE || names.sh_flags & SHF_COMPRESSED)
		return -ENOEXEC;
	with_lines = fits(from, header.e_shstrndx, true, limit);
	if (!with_lines && !fits(from, header.e_shstrndx, false, limit))
		return -EFBIG;
	fd = memfd_create("spoor-binary", MFD_CLOEXEC);
	if (fd < 0)
		return -errno;
	to = elf_begin(fd, ELF_C_WRITE, NULL);
	if (!to || !copy_elf(from, to, &header, with_lines)) {
		close(fd);
		fd = -ENOEXEC;
	}
	elf_end(to);
	return fd;
}

/**
 * elf_extract() - make a smaller ELF file with what a reader needs
 * @fd: a regular file
 * @limit: on the sections' bytes; the lines are left out if they would pass it
 *
 * Return: the descriptor of a file in memory, or a negative errno.
 */
int elf_extract(int fd, uint64_t limit)
{
	Elf *elf = open_elf(fd);
	int ret = elf ? extract(elf, limit) : -ENOEXEC;

	elf_end(elf);
	return ret;
}
