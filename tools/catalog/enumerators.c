// SPDX-License-Identifier: GPL-2.0
/* Only the enumerations of the kernel's BTF are needed, which is too little to depend on libbpf. */
#include <linux/btf.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "tools/catalog/enumerators.h"
#include "tools/common/util.h"

/* Older headers lack the last kinds. */
enum {
	KIND_FLOAT = 16,
	KIND_DECL_TAG,
	KIND_TYPE_TAG,
	KIND_ENUM64
};

struct enumerator {
	int64_t value;
	unsigned int nr_values; /* 2 once it has come with different ones */
};

/* The bytes that follow a type, or -1 for a kind that is unknown. */
static long trailer_size(const struct btf_type *type)
{
	long count = BTF_INFO_VLEN(type->info);

	switch (BTF_INFO_KIND(type->info)) {
	case BTF_KIND_INT:
	case BTF_KIND_VAR:
	case KIND_DECL_TAG:
		return sizeof(uint32_t);
	case BTF_KIND_ARRAY:
		return sizeof(struct btf_array);
	case BTF_KIND_STRUCT:
	case BTF_KIND_UNION:
	case BTF_KIND_DATASEC:
	case KIND_ENUM64:
		return count * 3 * (long)sizeof(uint32_t);
	case BTF_KIND_ENUM:
	case BTF_KIND_FUNC_PROTO:
		return count * 2 * (long)sizeof(uint32_t);
	default:
		return BTF_INFO_KIND(type->info) < KIND_ENUM64 ? 0 : -1;
	}
}

static void add_enumeration(struct enumerators *all, const struct btf_type *type,
			    const char *strings, uint32_t size)
{
	const struct btf_enum *members = (const void *)(type + 1);

	for (unsigned int i = 0; i < BTF_INFO_VLEN(type->info); i++) {
		uint32_t offset = members[i].name_off - all->base_strings;
		struct enumerator *known;

		if (offset >= size)
			continue;
		known = table_get(&all->values, strings + offset,
				  strnlen(strings + offset, size - offset), sizeof(*known));
		if (!known->nr_values)
			*known = (struct enumerator){ members[i].val, 1 };
		else if (known->value != members[i].val)
			known->nr_values = 2;
	}
}

static void add_types(struct enumerators *all, const char *data, uint64_t size)
{
	const struct btf_header *header = (const void *)data;
	uint64_t at, end, strings;

	if (size < sizeof(*header) || header->magic != BTF_MAGIC)
		return;
	at = (uint64_t)header->hdr_len + header->type_off;
	end = at + header->type_len;
	strings = (uint64_t)header->hdr_len + header->str_off;
	if (end > size || strings + header->str_len > size)
		return;
	while (at + sizeof(struct btf_type) <= end) {
		const struct btf_type *type = (const void *)(data + at);
		long trailer = trailer_size(type);

		at += sizeof(*type) + trailer;
		if (trailer < 0 || at > end)
			break;
		if (BTF_INFO_KIND(type->info) == BTF_KIND_ENUM)
			add_enumeration(all, type, data + strings, header->str_len);
	}
	all->base_strings = all->base_strings ?: header->str_len;
}

static void load(struct enumerators *all, const char *name)
{
	struct stat status;
	char *path, *data;
	FILE *file;

	if (table_find(&all->files, name, strlen(name)))
		return;
	path = xasprintf("%s/%s", all->directory, name);
	file = fopen(path, "re");
	free(path);
	if (!file)
		return;
	table_get(&all->files, name, strlen(name), 0);
	if (!fstat(fileno(file), &status) && status.st_size) {
		data = xcalloc(status.st_size, 1);
		add_types(all, data, fread(data, 1, status.st_size, file));
		free(data);
	}
	fclose(file);
}

bool enumerators_find(struct enumerators *all, const char *system, const char *name, size_t length,
		      int64_t *value)
{
	const struct enumerator *known;

	if (!all->directory)
		return false;
	load(all, "vmlinux");
	if (all->base_strings && !table_find(&all->values, name, length))
		load(all, system);
	known = table_find(&all->values, name, length);
	if (!known || known->nr_values != 1)
		return false;
	*value = known->value;
	return true;
}

void enumerators_clear(struct enumerators *all)
{
	table_clear(&all->values, NULL);
	table_clear(&all->files, NULL);
}
