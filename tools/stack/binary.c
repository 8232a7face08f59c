// SPDX-License-Identifier: GPL-2.0
#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <stdlib.h>
#include <unistd.h>

#include "tools/common/elf_lookup.h"
#include "tools/common/message.h"
#include "tools/common/untrusted.h"
#include "tools/stack/binary.h"
#include "tools/trace/elf_extract.h"

/* On arm64, the code before the first stub, which pushes to the stack. */
#define PLT_HEADER_SIZE 32

struct binary_symbol {
	uint64_t start, size;
	const char *name;
	bool is_local;
};

struct binary {
	const struct code_object *object;
	char *id;
	int fd; /* until libdw takes it */
	Dwfl_Module *module;
	Elf *elf; /* or NULL */
	uint64_t bias;
	struct binary_symbol *symbols;
	size_t nr_symbols;
	struct frame_index index;
	struct table locations;
};

/* Gives -1 unless the file has this build id. */
static int open_if_same(const char *path, const char *id)
{
	int fd = open_regular(path);
	char found[CODE_ID_SIZE];

	if (fd < 0 || (elf_read_build_id(fd, found) && !strcmp(found, id)))
		return fd;
	close(fd);
	return -1;
}

static int find_elf(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base,
		    char **path, Elf **elf)
{
	const struct binary *binary = *data;

	return binary->fd >= 0 ? binary->fd :
				 dwfl_build_id_find_elf(module, data, name, base, path, elf);
}

/* libdw would open whatever the link names, which a FIFO could make it wait for. */
static int find_debug_file(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base,
			   const char *file, const char *link, GElf_Word sum, char **path)
{
	static const char *const places[] = { "", ".debug/" };
	const struct binary *binary = *data;
	const struct code_object *object = binary->object;
	int fd = -1;

	for (size_t i = 0; link && !strchr(link, '/') && fd < 0 && i < ARRAY_SIZE(places); i++) {
		char *beside = xasprintf("%.*s%s%s", (int)(object->name - object->path),
					 object->path, places[i], link);

		fd = open_if_same(beside, binary->id);
		free(beside);
	}
	return fd >= 0 ?
		       fd :
		       dwfl_standard_find_debuginfo(module, data, name, base, NULL, NULL, 0, path);
}

/* Of several names for one address, the last is used. */
static int by_start(const void *left, const void *right)
{
	const struct binary_symbol *a = left, *b = right;

	if (a->start != b->start)
		return DESCENDING(b->start, a->start);
	if (a->is_local != b->is_local)
		return b->is_local - a->is_local;
	return DESCENDING(strspn(a->name, "_"), strspn(b->name, "_"))		?:
		       DESCENDING(strcspn(a->name, "@"), strcspn(b->name, "@")) ?:
		       strcmp(b->name, a->name);
}

static void load_symbols(struct binary *binary)
{
	int count = dwfl_module_getsymtab(binary->module);

	for (int i = 1; i < count; i++) {
		GElf_Word section;
		GElf_Addr start;
		GElf_Sym symbol;
		const char *name = dwfl_module_getsym_info(binary->module, i, &symbol, &start,
							   &section, NULL, NULL);
		int type = name ? GELF_ST_TYPE(symbol.st_info) : STT_FILE;

		if ((type == STT_FUNC || type == STT_GNU_IFUNC || type == STT_NOTYPE) && *name &&
		    symbol.st_size && section != SHN_UNDEF)
			*APPEND(binary->symbols, binary->nr_symbols) =
				(struct binary_symbol){ start - binary->bias, symbol.st_size, name,
							GELF_ST_BIND(symbol.st_info) == STB_LOCAL };
	}
	if (binary->nr_symbols)
		qsort(binary->symbols, binary->nr_symbols, sizeof(*binary->symbols), by_start);
}

static void load(struct binary *binary)
{
	static const Dwfl_Callbacks callbacks = { find_elf, find_debug_file };
	unsigned char id[MAX_BUILD_ID_SIZE];
	size_t size = is_build_id(binary->id) ? strlen(binary->id) / 2 : 0;
	Dwfl *dwfl = dwfl_begin(&callbacks);
	void **data;

	binary->module = dwfl_report_module(dwfl, binary->object->name, 0, INT64_MAX);
	if (!binary->module)
		die("out of memory");
	dwfl_module_info(binary->module, &data, NULL, NULL, NULL, NULL, NULL, NULL);
	*data = binary;
	for (size_t i = 0; i < size; i++)
		id[i] = strtoul((char[]){ binary->id[2 * i], binary->id[2 * i + 1], 0 }, NULL, 16);
	if (size)
		dwfl_module_report_build_id(binary->module, id, size, 0);
	dwfl_report_end(dwfl, NULL, NULL);
	binary->elf = dwfl_module_getelf(binary->module, &binary->bias);
	if (!binary->elf)
		return;
	load_symbols(binary);
	binary->index = frame_index_open(binary->elf);
}

struct binary *binary_open(const struct part *part, const struct code_file *file)
{
	static struct table binaries;
	const char *key = table_key(file);
	struct binary *binary = table_get(&binaries, key, strlen(key), sizeof(*binary));
	bool has_id = is_build_id(file->id);
	char name[FILE_NAME_SIZE];

	if (!binary->object) {
		binary->id = xstrdup(file->id);
		binary->object = code_object(CODE_USER, file->path, has_id ? file->id : "");
		binary->fd = part_open_file(part, code_file_name(file->id, name));
		if (binary->fd < 0 && has_id)
			binary->fd = open_if_same(file->path, file->id);
		if (binary->fd >= 0 || has_id)
			load(binary);
	}
	return binary->elf ? binary : NULL;
}

static uint64_t address_of(const struct binary *binary, uint64_t offset)
{
	uint64_t page = 4096;
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(binary->elf, i, &segment); i++)
		if (segment.p_type == PT_LOAD && segment.p_flags & PF_X &&
		    offset >= (segment.p_offset & -page) &&
		    offset <= segment.p_offset + segment.p_memsz)
			return offset - segment.p_offset + segment.p_vaddr;
	return UINT64_MAX;
}

static const struct binary_symbol *find_symbol(const struct binary *binary, uint64_t address)
{
	size_t low = 0, high = binary->nr_symbols;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (binary->symbols[middle].start <= address)
			low = middle + 1;
		else
			high = middle;
	}
	if (!low || address - binary->symbols[low - 1].start >= binary->symbols[low - 1].size)
		return NULL;
	return &binary->symbols[low - 1];
}

/* A stripped binary still shows where each function begins, so that its samples can be added up. */
static uint64_t function_start(const struct location *location, uint64_t address)
{
	Dwarf_Frame *frame = binary_frame(location);
	uint64_t start = location->address, next;

	if (frame)
		frame_index_find(&location->binary->index, address, &start, &next);
	free(frame);
	return start;
}

struct location *binary_locate(struct binary *binary, uint64_t offset, bool is_return)
{
	uint64_t key = offset << 1 | is_return, address;
	struct location *location = table_get(&binary->locations, &key, sizeof(key),
					      sizeof(*location));
	const struct binary_symbol *symbol;

	if (location->function)
		return location;
	address = address_of(binary, offset);
	if (address == UINT64_MAX) {
		*location = (struct location){ function_at(binary->object, offset), offset };
		return location;
	}
	*location =
		(struct location){ .address = address, .binary = binary, .is_return = is_return };
	symbol = find_symbol(binary, address - is_return);
	if (symbol) {
		location->function = function_named(binary->object, symbol->name);
		location->offset = address - symbol->start;
	} else {
		location->function = function_at(binary->object,
						 function_start(location, address - is_return));
	}
	return location;
}

Dwarf_Frame *binary_frame(const struct location *location)
{
	const struct binary *binary = location->binary;
	uint64_t address = location->address - location->is_return + binary->bias;
	Dwarf_Frame *frame;
	Dwarf_Addr bias;
	Dwarf_CFI *table = dwfl_module_eh_cfi(binary->module, &bias);

	if (table && !dwarf_cfi_addrframe(table, address - bias, &frame))
		return frame;
	table = dwfl_module_dwarf_cfi(binary->module, &bias);
	return table && !dwarf_cfi_addrframe(table, address - bias, &frame) ? frame : NULL;
}

bool binary_is_stub(const struct location *location)
{
	GElf_Shdr header;

	return elf_find_section(location->binary->elf, ".plt", &header) &&
	       location->address >= header.sh_addr + PLT_HEADER_SIZE &&
	       location->address < header.sh_addr + header.sh_size;
}

static Dwarf_Line *find_line(const struct binary *binary, uint64_t address)
{
	Dwarf_Addr bias;
	Dwarf *dwarf = dwfl_module_getdwarf(binary->module, &bias);
	Dwarf_Die unit;

	address += binary->bias - bias;
	return dwarf_find_unit(dwarf, address, &unit) ? dwarf_getsrc_die(&unit, address) : NULL;
}

const char *location_source(struct location *location)
{
	Dwarf_Line *line;

	if (location->binary && !location->source) {
		line = find_line(location->binary, location->address - location->is_return);
		location->source = "";
		if (line && !dwarf_lineno(line, &location->line) && location->line)
			location->source = dwarf_linesrc(line, NULL, NULL) ?: "";
	}
	return location->source && *location->source ? location->source : NULL;
}
