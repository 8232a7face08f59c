// SPDX-License-Identifier: GPL-2.0
#include <bpf/btf.h>

#include "tools/catalog/enumerators.h"

struct enumerator {
	int64_t value;
	unsigned int nr_values; /* 2 once it has come with different ones */
};

static void add_enumeration(struct enumerators *all, const struct btf *btf,
			    const struct btf_type *type)
{
	for (const struct btf_enum *each = btf_enum(type); each < btf_enum(type) + btf_vlen(type);
	     each++) {
		const char *name = btf__name_by_offset(btf, each->name_off) ?: "";
		struct enumerator *known = table_get(&all->values, name, strlen(name),
						     sizeof(*known));

		if (!known->nr_values)
			*known = (struct enumerator){ each->val, 1 };
		else if (known->value != each->val)
			known->nr_values = 2;
	}
}

static void load(struct enumerators *all, const char *name)
{
	const struct btf *btf = table_find(&all->files, name, strlen(name)) ?
					NULL :
					kernel_btf_file(all->btf, name);

	if (!btf)
		return;
	table_get(&all->files, name, strlen(name), 0);
	for (uint32_t id = kernel_btf_first_type(btf); id < btf__type_cnt(btf); id++)
		if (btf_is_enum(btf__type_by_id(btf, id)))
			add_enumeration(all, btf, btf__type_by_id(btf, id));
}

bool enumerators_find(struct enumerators *all, const char *system, const char *name, size_t length,
		      int64_t *value)
{
	const struct enumerator *known;

	if (!all->btf)
		return false;
	load(all, "vmlinux");
	if (!table_find(&all->values, name, length))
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
