// SPDX-License-Identifier: GPL-2.0
#include <bpf/btf.h>
#include <bpf/libbpf.h>
#include <fcntl.h>
#include <stdlib.h>

#include "tools/function/kernel_btf.h"

struct btf_function {
	struct btf *btf;
	uint32_t id;
};

static struct c_type *convert(struct btf *btf, uint32_t id, int depth);

struct btf *kernel_btf_file(struct kernel_btf *all, const char *name)
{
	struct btf **file = table_find(&all->files, name, strlen(name)), *base = NULL, *btf;
	char *path;

	if (file)
		return *file;
	if (strcmp(name, "vmlinux")) {
		base = kernel_btf_file(all, "vmlinux");
		if (!base)
			return NULL;
	}
	libbpf_set_print(NULL);
	path = xasprintf("%s/%s", all->directory, name);
	btf = btf__parse_raw_split(path, base);
	free(path);
	/* A module may yet be loaded. */
	if (btf || !base)
		*(struct btf **)table_get(&all->files, name, strlen(name), sizeof(void *)) = btf;
	return btf;
}

uint32_t kernel_btf_first_type(const struct btf *btf)
{
	return btf__base_btf(btf) ? btf__type_cnt(btf__base_btf(btf)) : 1;
}

static void complete_record(struct c_type *record)
{
	struct btf *btf = record->origin;
	const struct btf_type *type = btf__type_by_id(btf, record->id);

	if (btf_is_fwd(type)) {
		int id = btf__find_by_name_kind(btf, btf__name_by_offset(btf, type->name_off),
						btf_kflag(type) ? BTF_KIND_UNION : BTF_KIND_STRUCT);

		if (id < 0)
			return;
		type = btf__type_by_id(btf, id);
		record->size = type->size;
	}
	for (unsigned int i = 0; i < btf_vlen(type); i++)
		*APPEND(record->members, record->nr_members) = (struct c_member){
			btf__name_by_offset(btf, btf_members(type)[i].name_off),
			convert(btf, btf_members(type)[i].type, MAX_TYPE_DEPTH),
			btf_member_bit_offset(type, i),
			btf_member_bitfield_size(type, i),
		};
}

static struct c_type *convert_record(struct btf *btf, uint32_t id, const char *name)
{
	const struct btf_type *type = btf__type_by_id(btf, id);
	bool is_union = btf_is_fwd(type) ? btf_kflag(type) : btf_is_union(type);
	struct c_type *record = c_tagged(C_RECORD, is_union ? "union" : "struct", name,
					 btf_is_fwd(type) ? 0 : type->size);

	record->complete = complete_record;
	record->origin = btf;
	record->id = id;
	return record;
}

static struct c_type *convert_enumeration(struct btf *btf, const struct btf_type *type,
					  const char *name)
{
	struct c_type *result = c_tagged(C_INTEGER, "enum", name, type->size);
	struct spoor_name *names = c_keep(xcalloc(btf_vlen(type) + 1, sizeof(*names)));

	result->is_signed = btf_kflag(type);
	for (unsigned int i = 0; i < btf_vlen(type); i++) {
		bool is_wide = btf_is_enum64(type);

		names[i].name = btf__name_by_offset(btf, is_wide ? btf_enum64(type)[i].name_off :
								   btf_enum(type)[i].name_off);
		names[i].value = is_wide ? btf_enum64_value(&btf_enum64(type)[i]) :
					   (uint64_t)btf_enum(type)[i].val;
	}
	result->names = names->name ? names : NULL;
	return result;
}

static struct c_type *convert(struct btf *btf, uint32_t id, int depth)
{
	const struct btf_type *type = btf__type_by_id(btf, id);
	const char *name = type ? btf__name_by_offset(btf, type->name_off) : NULL;

	switch (type && depth-- ? btf_kind(type) : NR_BTF_KINDS) {
	case BTF_KIND_UNKN:
		return c_void();
	case BTF_KIND_INT:
		return c_integer(name, type->size, btf_int_encoding(type) & BTF_INT_SIGNED);
	case BTF_KIND_PTR:
		return c_pointer(convert(btf, type->type, depth));
	case BTF_KIND_ARRAY:
		return c_array(convert(btf, btf_array(type)->type, depth), btf_array(type)->nelems);
	case BTF_KIND_STRUCT:
	case BTF_KIND_UNION:
	case BTF_KIND_FWD:
		return convert_record(btf, id, name);
	case BTF_KIND_ENUM:
	case BTF_KIND_ENUM64:
		return convert_enumeration(btf, type, name);
	case BTF_KIND_TYPEDEF:
		return c_typedef(name, convert(btf, type->type, depth));
	case BTF_KIND_CONST:
		return c_const(convert(btf, type->type, depth));
	case BTF_KIND_VOLATILE:
	case BTF_KIND_RESTRICT:
	case BTF_KIND_TYPE_TAG:
		return convert(btf, type->type, depth);
	case BTF_KIND_FLOAT:
		return c_new(C_FLOAT, name, type->size);
	case BTF_KIND_FUNC_PROTO:
		return c_new(C_OTHER, "function", 0);
	default:
		return c_new(C_OTHER, NULL, 0);
	}
}

static struct c_type *find_type(void *btf, const char *name)
{
	static const struct {
		const char *prefix;
		int kind;
	} kinds[] = { { "struct ", BTF_KIND_STRUCT },
		      { "union ", BTF_KIND_UNION },
		      { "enum ", BTF_KIND_ENUM },
		      { "", BTF_KIND_TYPEDEF } };
	size_t i = 0;
	int id;

	while (!starts_with(name, kinds[i].prefix))
		i++;
	id = btf__find_by_name_kind(btf, name + strlen(kinds[i].prefix), kinds[i].kind);
	return id < 0 ? NULL : convert(btf, id, MAX_TYPE_DEPTH);
}

struct type_scope kernel_btf_scope(struct kernel_btf *all)
{
	struct btf *btf = kernel_btf_file(all, "vmlinux");

	return (struct type_scope){ btf ? find_type : NULL, btf };
}

static void add_function(struct kernel_btf *all, const char *key, struct btf *btf, uint32_t id)
{
	struct btf_function *function = table_get(&all->functions, key, strlen(key),
						  sizeof(*function));

	if (!function->btf)
		*function = (struct btf_function){ btf, id };
}

static void list_functions(struct kernel_btf *all, const char *file)
{
	struct btf *btf = kernel_btf_file(all, file);

	for (uint32_t id = btf ? kernel_btf_first_type(btf) : 0; btf && id < btf__type_cnt(btf);
	     id++) {
		const struct btf_type *type = btf__type_by_id(btf, id);
		const char *name = btf__name_by_offset(btf, type->name_off);
		char *qualified;

		if (!btf_is_func(type))
			continue;
		add_function(all, name, btf, id);
		if (!btf__base_btf(btf))
			continue;
		qualified = xasprintf("%s:%s", file, name);
		add_function(all, qualified, btf, id);
		free(qualified);
	}
}

static const struct btf_function *find_function(struct kernel_btf *all, const char *name)
{
	const char *module;
	DIR *listing;

	if (!all->has_listed_kernel)
		list_functions(all, "vmlinux");
	all->has_listed_kernel = true;
	if (all->has_listed_modules || table_find(&all->functions, name, strlen(name)))
		return table_find(&all->functions, name, strlen(name));

	all->has_listed_modules = true;
	listing = open_listing(AT_FDCWD, all->directory, 0);
	while (listing && (module = next_entry(listing)))
		if (strcmp(module, "vmlinux"))
			list_functions(all, module);
	if (listing)
		closedir(listing);
	return table_find(&all->functions, name, strlen(name));
}

bool kernel_btf_prototype(struct kernel_btf *all, const char *function, struct prototype *prototype,
			  struct type_scope *scope)
{
	const struct btf_function *found = find_function(all, function);
	const struct btf_type *type;
	struct btf *btf;

	if (!found)
		return false;
	btf = found->btf;
	type = btf__type_by_id(btf, btf__type_by_id(btf, found->id)->type);
	*scope = (struct type_scope){ find_type, btf };
	*prototype = (struct prototype){ convert(btf, type->type, MAX_TYPE_DEPTH) };
	for (const struct btf_param *each = btf_params(type);
	     each < btf_params(type) + btf_vlen(type); each++) {
		prototype->variadic = !each->type;
		if (each->type)
			*APPEND(prototype->parameters, prototype->count) =
				(struct parameter){ btf__name_by_offset(btf, each->name_off),
						    convert(btf, each->type, MAX_TYPE_DEPTH),
						    NO_WORD };
	}
	c_keep(prototype->parameters);
	return true;
}

static void free_file(void *file)
{
	btf__free(*(struct btf **)file);
}

void kernel_btf_clear(struct kernel_btf *all)
{
	table_clear(&all->functions, NULL);
	table_clear(&all->files, free_file);
	*all = (struct kernel_btf){ all->directory };
}
