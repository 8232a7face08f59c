// SPDX-License-Identifier: GPL-2.0
#include <dwarf.h>
#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "tools/common/table.h"
#include "tools/common/untrusted.h"
#include "tools/function/convention.h"
#include "tools/function/elf_file.h"
#include "tools/trace/elf_extract.h"

#define DEBUG_DIRECTORY "/usr/lib/debug"
#define VERSION_HIDDEN	0x8000

/* The symbols of one section. */
struct symbol_table {
	Elf *elf;
	Elf_Data *data;
	size_t strings;
};

static struct symbol_table symbols_of(Elf *elf, const char *name)
{
	GElf_Shdr header = {};
	Elf_Scn *section = elf_find_section(elf, name, &header);

	return (struct symbol_table){ elf, elf_getdata(section, NULL), header.sh_link };
}

/* Return: its name, or NULL past the last. */
static const char *get_symbol(const struct symbol_table *table, size_t index, GElf_Sym *symbol)
{
	if (!gelf_getsym(table->data, index, symbol))
		return NULL;
	return elf_strptr(table->elf, table->strings, symbol->st_name) ?: "";
}

static void add_functions(struct elf_file *file, Elf *elf, const char *section)
{
	struct symbol_table table = symbols_of(elf, section);
	Elf_Data *versions = NULL;
	const char *name;
	GElf_Shdr header;
	GElf_Sym symbol;

	if (!strcmp(section, ".dynsym"))
		versions = elf_getdata(elf_find_section(elf, ".gnu.version", &header), NULL);
	for (size_t i = 1; (name = get_symbol(&table, i, &symbol)); i++) {
		int type = GELF_ST_TYPE(symbol.st_info);
		GElf_Versym version = 0;

		if ((type != STT_FUNC && type != STT_GNU_IFUNC) || !*name ||
		    symbol.st_shndx == SHN_UNDEF)
			continue;
		gelf_getversym(versions, i, &version);
		*APPEND(file->functions, file->nr_functions) = (struct elf_function){
			symbol.st_value,
			symbol.st_size,
			xstrndup(name, strcspn(name, "@")),
			type == STT_GNU_IFUNC,
			version & VERSION_HIDDEN || (strchr(name, '@') && !strstr(name, "@@")),
		};
	}
}

/* Of the names for one address, that with the fewest underscores before it comes first. */
static int by_address(const void *left, const void *right)
{
	const struct elf_function *a = left, *b = right;

	return DESCENDING(b->address, a->address)			      ?:
		       DESCENDING(strspn(b->name, "_"), strspn(a->name, "_")) ?:
		       strcmp(a->name, b->name)				      ?:
		       a->outdated - b->outdated;
}

static void sort_functions(struct elf_file *file)
{
	struct elf_function *all = file->functions;
	size_t kept = 0;

	if (!all)
		return;
	qsort(all, file->nr_functions, sizeof(*all), by_address);
	for (size_t i = 1; i < file->nr_functions; i++) {
		if (all[i].address != all[kept].address || strcmp(all[i].name, all[kept].name))
			all[++kept] = all[i];
		else
			free(all[i].name);
	}
	file->nr_functions = kept + 1;
}

static Elf *open_if_same(int root, char *path, const char *id)
{
	int fd = reopen_regular(follow_in_root(root, path));
	char found[CODE_ID_SIZE];

	free(path);
	if (fd >= 0 && elf_read_build_id(fd, found) && !strcmp(found, id))
		return elf_begin(fd, ELF_C_READ_MMAP, NULL);
	if (fd >= 0)
		close(fd);
	return NULL;
}

/* By its build id, where the program runs and then here; or beside it, by the name that it gives. */
static Elf *open_debug_file(const struct elf_file *file)
{
	int roots[] = { file->root, open("/", O_PATH | O_CLOEXEC) };
	int length = strrchr(file->path, '/') + 1 - file->path;
	GElf_Word sum;
	const char *link = dwelf_elf_gnu_debuglink(file->elf, &sum);
	char id[CODE_ID_SIZE];
	bool has_id = elf_read_build_id(file->fd, id);
	Elf *elf = NULL;

	for (size_t i = 0; has_id && !elf && i < ARRAY_SIZE(roots); i++)
		elf = open_if_same(
			roots[i], xasprintf(DEBUG_DIRECTORY "/.build-id/%.2s/%s.debug", id, id + 2),
			id);
	for (int hidden = 0; has_id && link && !elf && hidden <= 1; hidden++)
		elf = open_if_same(file->root,
				   xasprintf("%.*s%s%s", length, file->path,
					     hidden ? ".debug/" : "", link),
				   id);
	close(roots[1]);
	return elf;
}

static bool is_program(Elf *elf)
{
	GElf_Shdr header;
	Elf_Data *data = elf_getdata(elf_find_section(elf, ".dynamic", &header), NULL);
	GElf_Ehdr file;
	GElf_Dyn entry;

	for (int i = 0; gelf_getdyn(data, i, &entry); i++)
		if (entry.d_tag == DT_FLAGS_1 && entry.d_un.d_val & DF_1_PIE)
			return true;
	return gelf_getehdr(elf, &file) && file.e_type == ET_EXEC;
}

static void load(struct elf_file *file)
{
	GElf_Shdr header;
	Elf *debug = elf_find_section(file->elf, ".debug_info", &header) ? NULL :
									   open_debug_file(file);

	file->dwarf = dwarf_begin_elf(debug ?: file->elf, DWARF_C_READ, NULL);
	file->frames = dwarf_getcfi_elf(file->elf);
	file->index = frame_index_open(file->elf);
	file->is_program = is_program(file->elf);
	file->is_go = elf_find_section(file->elf, ".go.buildinfo", &header) ||
		      elf_find_section(file->elf, ".note.go.buildid", &header) ||
		      elf_find_section(file->elf, ".gopclntab", &header);
	add_functions(file, file->elf, ".symtab");
	add_functions(file, file->elf, ".dynsym");
	add_functions(file, debug, ".symtab");
	sort_functions(file);
}

bool elf_is_native(int fd)
{
	Elf64_Ehdr header;

	return pread(fd, &header, sizeof(header), 0) == sizeof(header) &&
	       !memcmp(header.e_ident, ELFMAG, SELFMAG) && header.e_ident[EI_CLASS] == ELFCLASS64 &&
	       header.e_machine == native_convention()->machine &&
	       (header.e_type == ET_EXEC || header.e_type == ET_DYN);
}

struct elf_file *elf_file_open(int fd, int root, const char *path, struct spoor_error *error)
{
	static struct table files;
	struct elf_file *file;
	struct stat status = {};
	uint64_t key[2];

	if (fstat(fd, &status) || !elf_is_native(fd)) {
		spoor_fail(
			error,
			"%s is no 64-bit program or library for this machine; for a script, name its interpreter",
			path);
		close(fd);
		return NULL;
	}
	key[0] = status.st_dev;
	key[1] = status.st_ino;
	file = table_get(&files, key, sizeof(key), sizeof(*file));
	if (file->path) {
		close(fd);
		return file;
	}
	elf_version(EV_CURRENT);
	*file = (struct elf_file){ fd, fcntl(root, F_DUPFD_CLOEXEC, 0), xstrdup(path), status,
				   elf_begin(fd, ELF_C_READ_MMAP, NULL) };
	load(file);
	return file;
}

uint64_t elf_file_offset(const struct elf_file *file, uint64_t address, unsigned int flags)
{
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(file->elf, i, &segment); i++)
		if (segment.p_type == PT_LOAD && (segment.p_flags & flags) == flags &&
		    address - segment.p_vaddr < segment.p_filesz)
			return address - segment.p_vaddr + segment.p_offset;
	return 0;
}

bool elf_file_maps_twice(const struct elf_file *file, uint64_t offset)
{
	uint64_t page = getpagesize();
	unsigned int count = 0;
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(file->elf, i, &segment); i++)
		count += segment.p_type == PT_LOAD && segment.p_flags & PF_W && segment.p_filesz &&
			 offset / page >= segment.p_offset / page &&
			 offset / page <= (segment.p_offset + segment.p_filesz - 1) / page;
	return count > 1;
}

unsigned char *elf_file_read_code(const struct elf_file *file, uint64_t address, size_t size)
{
	uint64_t offset = elf_file_offset(file, address, PF_X);
	unsigned char *code;

	if (!offset || size > (uint64_t)file->status.st_size)
		return NULL;
	code = xcalloc(size, 1);
	if (pread(file->fd, code, size, offset) > 0)
		return code;
	free(code);
	return NULL;
}

/* The first of the names at the last address up to this one, or NULL. */
static const struct elf_function *function_before(const struct elf_file *file, uint64_t address)
{
	size_t low = 0, high = file->nr_functions;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (file->functions[middle].address <= address)
			low = middle + 1;
		else
			high = middle;
	}
	while (low > 1 && file->functions[low - 2].address == file->functions[low - 1].address)
		low--;
	return low ? &file->functions[low - 1] : NULL;
}

bool elf_file_bounds(const struct elf_file *file, uint64_t address, uint64_t *start, uint64_t *end)
{
	const struct elf_function *function = function_before(file, address);
	Dwarf_Frame *frame;
	uint64_t next;

	if (function && address - function->address < function->size) {
		*start = function->address;
		*end = function->address + function->size;
		return true;
	}
	if (!file->frames || !frame_index_find(&file->index, address, start, &next))
		return false;
	for (*end = *start; *end < next && !dwarf_cfi_addrframe(file->frames, *end, &frame);) {
		Dwarf_Addr after = 0;

		dwarf_frame_info(frame, NULL, &after, NULL);
		free(frame);
		if (after <= *end)
			break;
		*end = after;
	}
	return address < *end;
}

bool elf_file_has_frame(const struct elf_file *file, uint64_t address)
{
	const struct convention *convention = native_convention();
	Dwarf_Frame *frame;
	Dwarf_Op *rule;
	size_t count;
	bool has;

	if (!file->frames || dwarf_cfi_addrframe(file->frames, address, &frame))
		return false;
	has = !dwarf_frame_cfa(frame, &rule, &count) && count &&
	      (count > 1 || rule->atom != DW_OP_bregx || rule->number != convention->sp ||
	       rule->number2 != convention->stack_offset);
	free(frame);
	return has;
}

/* A slot with no symbol is filled by an indirect function of the file's own. */
static const char *name_import(const struct elf_file *file, const GElf_Rela *relocation,
			       uint64_t *own)
{
	const struct elf_function *resolver = function_before(file, relocation->r_addend);
	struct symbol_table table = symbols_of(file->elf, ".dynsym");
	const char *name;
	GElf_Sym symbol;

	if (!GELF_R_SYM(relocation->r_info))
		return resolver && resolver->indirect ? resolver->name : NULL;
	name = get_symbol(&table, GELF_R_SYM(relocation->r_info), &symbol);
	if (!name || GELF_ST_TYPE(symbol.st_info) == STT_OBJECT)
		return NULL;
	if (symbol.st_shndx != SHN_UNDEF && GELF_ST_TYPE(symbol.st_info) == STT_FUNC)
		*own = symbol.st_value;
	return name;
}

const char *elf_file_import(const struct elf_file *file, uint64_t slot, uint64_t *own)
{
	static const char *const sections[] = { ".rela.plt", ".rela.dyn" };
	GElf_Rela relocation;
	GElf_Shdr header;

	*own = 0;
	for (size_t i = 0; i < ARRAY_SIZE(sections); i++) {
		Elf_Data *data = elf_getdata(elf_find_section(file->elf, sections[i], &header),
					     NULL);

		for (int each = 0; gelf_getrela(data, each, &relocation); each++)
			if (relocation.r_offset == slot)
				return name_import(file, &relocation, own);
	}
	return NULL;
}

bool elf_file_symbol(const struct elf_file *file, const char *name, uint64_t *address)
{
	struct symbol_table tables[] = {
		symbols_of(file->elf, ".dynsym"),
		symbols_of(file->elf, ".symtab"),
		symbols_of(file->dwarf ? dwarf_getelf(file->dwarf) : NULL, ".symtab"),
	};
	const char *each;
	GElf_Sym symbol;

	for (struct symbol_table *table = tables; table < tables + ARRAY_SIZE(tables); table++) {
		for (size_t i = 1; (each = get_symbol(table, i, &symbol)); i++) {
			*address = symbol.st_value;
			if (!strcmp(each, name))
				return true;
		}
	}
	return false;
}

bool elf_file_is_current(const struct elf_file *file)
{
	const struct stat *then = &file->status;
	int fd = follow_in_root(file->root, file->path);
	struct stat now = {};

	/* A file that is merely gone has no successor whose calls could be missed. */
	if (fd < 0)
		return true;
	fstat(fd, &now);
	close(fd);
	return !then->st_nlink || (now.st_ino == then->st_ino && now.st_size == then->st_size &&
				   !memcmp(&now.st_mtim, &then->st_mtim, sizeof(now.st_mtim)));
}
