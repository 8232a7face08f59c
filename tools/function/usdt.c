// SPDX-License-Identifier: GPL-2.0
/*
 * A note has three addresses, then the provider, the name and the arguments. Each argument is
 * "SIZE@OPERAND", with a negative size if it is signed, and the operand as the assembler has it.
 */
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

#include "tools/function/convention.h"
#include "tools/function/usdt.h"

#define NOTE_TYPE 3

struct note_addresses {
	uint64_t site, base, semaphore;
};

/* By their DWARF numbers. */
static const char *const x86_registers[] = {
	"@(?([re])ax|al)",  "@(?([re])dx|dl)",	"@(?([re])cx|cl)",  "@(?([re])bx|bl)",
	"@(?([re])si|sil)", "@(?([re])di|dil)", "@(?([re])bp|bpl)", "@(?([re])sp|spl)",
};

/* Return: the register's number, or -1. It moves past its name. */
static int take_register(const char **at)
{
	char name[8] = "";
	int length = 0;

	*at += strspn(*at, " %");
	if (sscanf(*at, "%7[a-z0-9]%n", name, &length) != 1)
		return -1;
	*at += length;
	switch (native_convention()->machine) {
	case EM_X86_64:
		for (size_t i = 0; i < ARRAY_SIZE(x86_registers); i++)
			if (like(name, x86_registers[i]))
				return i;
		if (!strcmp(name, "rip"))
			return SPOOR_REGISTER_PC;
		return like(name, "r@([89]|1[0-5])?([dwb])") ? atoi(name + 1) : -1;
	case EM_AARCH64:
		if (!strcmp(name, "sp"))
			return native_convention()->sp;
		if (like(name, "[xw]zr"))
			return SPOOR_REGISTER_NONE;
		return like(name, "[xw]@(?([12])[0-9]|30)") ? atoi(name + 1) : -1;
	default:
		return like(name, "r@([0-9]|1[0-5])") ? atoi(name + 1) : -1;
	}
}

static bool take_base(const char **at, uint8_t *base)
{
	int number = take_register(at);

	*base = number;
	return number >= 0;
}

/* A sum of numbers and at most one symbol. */
static bool take_constant(const char **at, const struct elf_file *file, int64_t *sum,
			  bool *has_symbol)
{
	while (**at && !strchr("(],", **at)) {
		char *end, *name;
		uint64_t term = strtoull(*at, &end, 0);

		if (end == *at) {
			*at += **at == '+';
			name = xstrndup(*at, strcspn(*at, "+-(],"));
			end = (char *)*at + strlen(name);
			*has_symbol = !*has_symbol && *name && elf_file_symbol(file, name, &term) &&
				      term;
			free(name);
			if (!*has_symbol)
				return false;
		}
		*sum = (uint64_t)*sum + term;
		*at = end;
	}
	return true;
}

/* "[x0]", "[sp, 12]" or "[x0, x1]" */
static bool parse_arm64_memory(const char *at, const struct elf_file *file,
			       struct spoor_arg_location *location)
{
	bool has_symbol = false;
	int64_t offset = 0;

	if (!take_base(&at, &location->base))
		return false;
	at += strspn(at, ", #");
	location->scale = *at == 'x';
	if (location->scale ? !take_base(&at, &location->index) :
			      !take_constant(&at, file, &offset, &has_symbol))
		return false;
	location->offset = offset;
	return !has_symbol && !strcmp(at, "]");
}

/* "(%rax)" or "(%rax,%rbx,8)", with or without its base */
static bool parse_registers(const char *at, struct spoor_arg_location *location)
{
	char *end;

	if (*at != ',' && !take_base(&at, &location->base))
		return false;
	if (*at == ',') {
		at++;
		location->scale = 1;
		if (!take_base(&at, &location->index))
			return false;
	}
	if (*at == ',') {
		location->scale = strtoul(at + 1, &end, 10);
		at = end;
	}
	return !strcmp(at, ")");
}

static bool parse_operand(const char *at, const struct elf_file *file, uint64_t site,
			  struct spoor_arg_location *location)
{
	bool is_constant = native_convention()->machine == EM_X86_64 ? *at == '$' :
								       !strpbrk(at, "[(");
	bool has_symbol = false;
	int64_t offset = 0;

	location->base = SPOOR_REGISTER_NONE;
	if (*at == '%' || (isalpha((unsigned char)*at) && is_constant))
		return take_base(&at, &location->base) && !*at;
	location->flags |= is_constant ? 0 : SPOOR_LOCATION_MEMORY;
	if (*at == '[')
		return parse_arm64_memory(at + 1, file, location);
	at += strspn(at, "$#");
	if (!take_constant(&at, file, &offset, &has_symbol) ||
	    (*at && (*at != '(' || !parse_registers(at + 1, location))))
		return false;
	location->offset = offset - (location->base == SPOOR_REGISTER_PC ? site : 0);
	return location->base != SPOOR_REGISTER_PC || has_symbol;
}

/* An operand that is not understood, or is a floating-point number, gets the size 0. */
static struct spoor_arg_location parse_argument(const char *text, const struct elf_file *file,
						uint64_t site)
{
	struct spoor_arg_location location = { .size = 8 };

	if (like(text, "?(-)[1248]@*")) {
		location.flags = *text == '-' ? SPOOR_LOCATION_SIGNED : 0;
		location.size = text[*text == '-'] - '0';
		text = strchr(text, '@') + 1;
	}
	if (strchr(text, '@') || !parse_operand(text, file, site, &location))
		return (struct spoor_arg_location){};
	return location;
}

static unsigned int parse_arguments(const char *text, const struct elf_file *file, uint64_t address,
				    struct spoor_site *site)
{
	unsigned int count = 0;

	for (text += strspn(text, " "); *text && count < SPOOR_MAX_ARGUMENTS;
	     text += strspn(text, " ")) {
		size_t length = strcspn(text, " [");
		char *argument;

		if (text[length] == '[')
			length += strcspn(text + length, "]") + !!strchr(text + length, ']');
		argument = xstrndup(text, length);
		site->arguments[count++] = parse_argument(argument, file, address);
		free(argument);
		text += length;
	}
	return count;
}

static struct usdt_probe *get_probe(struct usdt_probe **probes, size_t *count, char *name)
{
	for (size_t i = 0; i < *count; i++) {
		if (!strcmp((*probes)[i].name, name)) {
			free(name);
			return &(*probes)[i];
		}
	}
	APPEND(*probes, *count)->name = name;
	return &(*probes)[*count - 1];
}

static void add_note(const struct elf_file *file, const char *note, size_t size,
		     struct usdt_probe **probes, size_t *count)
{
	const char *texts[3], *at = note + sizeof(struct note_addresses), *end = note + size;
	struct spoor_site site = { .flags = SPOOR_SITE_ENTRY };
	struct note_addresses addresses;
	struct usdt_probe *probe;
	unsigned int nr_arguments;
	uint64_t moved = 0;
	GElf_Shdr base;

	for (size_t i = 0; i < ARRAY_SIZE(texts); i++) {
		if (at >= end || !memchr(at, '\0', end - at))
			return;
		texts[i] = at;
		at += strlen(at) + 1;
	}
	memcpy(&addresses, note, sizeof(addresses));
	/* Prelinking moves the sections, and leaves the notes alone. */
	if (addresses.base && elf_find_section(file->elf, ".stapsdt.base", &base))
		moved = base.sh_addr - addresses.base;
	site.offset = elf_file_offset(file, addresses.site + moved, PF_X);
	if (addresses.semaphore)
		site.semaphore = elf_file_offset(file, addresses.semaphore + moved, PF_W);
	/* The linker keeps the notes of code that it has discarded. */
	if (!site.offset || (addresses.semaphore && !site.semaphore))
		return;
	nr_arguments = parse_arguments(texts[2], file, addresses.site + moved, &site);
	probe = get_probe(probes, count, xasprintf("%s:%s", texts[0], texts[1]));
	probe->nr_arguments = MAX(probe->nr_arguments, nr_arguments);
	for (size_t i = 0; i < probe->nr_sites; i++)
		if (probe->sites[i].offset == site.offset)
			return;
	*APPEND(probe->sites, probe->nr_sites) = site;
}

size_t usdt_read(const struct elf_file *file, struct usdt_probe **probes)
{
	GElf_Shdr header;
	Elf_Data *data = elf_getdata(elf_find_section(file->elf, ".note.stapsdt", &header), NULL);
	size_t count = 0, next = 0, name, description;
	GElf_Nhdr note;

	*probes = NULL;
	while (data && (next = gelf_getnote(data, next, &note, &name, &description)))
		if (note.n_type == NOTE_TYPE && note.n_descsz > sizeof(struct note_addresses))
			add_note(file, data->d_buf + description, note.n_descsz, probes, &count);
	return count;
}

void usdt_free(struct usdt_probe *probes, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		free(probes[i].name);
		free(probes[i].sites);
	}
	free(probes);
}

bool usdt_matches(const struct usdt_probe *probe, const char *pattern)
{
	char *dashed = xstrdup(probe->name);
	bool matches;

	for (char *at = dashed; (at = strstr(at, "__"));)
		*(char *)memmove(at, at + 1, strlen(at)) = '-';
	matches = !fnmatch(pattern, probe->name, 0) || !fnmatch(pattern, dashed, 0);
	free(dashed);
	return matches;
}

/* A whole unsigned word is more often a pointer than a count, and nothing says which. */
static struct c_type *type_of_argument(const struct usdt_probe *probe, unsigned int index)
{
	unsigned int size = 0;
	bool is_signed = false;
	char name[16];

	for (size_t i = 0; i < probe->nr_sites; i++) {
		size = MAX(size, probe->sites[i].arguments[index].size);
		is_signed |= probe->sites[i].arguments[index].flags & SPOOR_LOCATION_SIGNED;
	}
	if (!size || (size == 8 && !is_signed))
		return c_pointer(c_void());
	snprintf(name, sizeof(name), "%sint%u_t", is_signed ? "" : "u", 8 * size);
	return c_integer(name, size, is_signed);
}

void usdt_describe(const struct usdt_probe *probe, struct probed_function *function)
{
	struct prototype *prototype = &function->prototype;

	function->is_usdt = true;
	function->has_prototype = true;
	function->nr_words = probe->nr_arguments;
	for (unsigned int i = 0; i < probe->nr_arguments; i++)
		*APPEND(prototype->parameters,
			prototype->count) = (struct parameter){ c_keep(xasprintf("arg%u", i)),
								type_of_argument(probe, i), i };
	c_keep(prototype->parameters);
	for (size_t i = 0; i < probe->nr_sites; i++) {
		const struct spoor_arg_location *arguments = probe->sites[i].arguments;

		*APPEND(function->sites, function->nr_sites) = probe->sites[i];
		for (unsigned int word = 0; word < MAX(probe->nr_arguments, 1); word++)
			if (!arguments[word].size ||
			    (arguments[word].flags & SPOOR_LOCATION_MEMORY &&
			     arguments[word].base != native_convention()->sp))
				function->fallible_words |= 1U << word;
	}
}
