// SPDX-License-Identifier: GPL-2.0
#include <dwarf.h>
#include <endian.h>
#include <stdlib.h>

#include "tools/function/dwarf_types.h"

#define for_each_child(child, parent) \
	for (int end_ = dwarf_child(parent, child); !end_; end_ = dwarf_siblingof(child, child))

static struct c_type *convert(Dwarf_Die *entry, int depth);

static const char *name_of(Dwarf_Die *entry)
{
	return dwarf_diename(entry) ?: "";
}

static bool get_number(Dwarf_Die *entry, int name, Dwarf_Word *number)
{
	Dwarf_Attribute attribute;

	return !dwarf_formudata(dwarf_attr_integrate(entry, name, &attribute), number);
}

static Dwarf_Word number_of(Dwarf_Die *entry, int name)
{
	Dwarf_Word number;

	return get_number(entry, name, &number) ? number : 0;
}

static struct c_type *type_of(Dwarf_Die *entry, int depth)
{
	Dwarf_Attribute attribute;
	Dwarf_Die type;

	if (!dwarf_formref_die(dwarf_attr_integrate(entry, DW_AT_type, &attribute), &type))
		return c_void();
	return convert(&type, depth - 1);
}

static bool is_record(int tag)
{
	return tag == DW_TAG_structure_type || tag == DW_TAG_union_type || tag == DW_TAG_class_type;
}

/* @tag is 0 for any that names a type. */
static bool find_within(Dwarf_Die *parent, int tag, const char *name, Dwarf_Die *found, int depth)
{
	Dwarf_Die child;

	for_each_child(&child, parent) {
		int own = dwarf_tag(&child);
		bool fits = tag ? own == tag || (is_record(own) && is_record(tag)) :
				  is_record(own) || own == DW_TAG_typedef ||
					    own == DW_TAG_enumeration_type;

		*found = child;
		if (fits && !strcmp(name_of(&child), name) &&
		    !dwarf_hasattr(&child, DW_AT_declaration))
			return true;
		if (own == DW_TAG_namespace && depth &&
		    find_within(&child, tag, name, found, depth - 1))
			return true;
	}
	return false;
}

static bool find_definition(Dwarf *dwarf, int tag, const char *name, Dwarf_Die *found)
{
	Dwarf_CU *each = NULL;
	Dwarf_Die unit;

	while (dwarf && !dwarf_get_units(dwarf, each, &each, NULL, NULL, &unit, NULL))
		if (find_within(&unit, tag, name, found, MAX_TYPE_DEPTH))
			return true;
	return false;
}

/* Return: false for a member with no fixed place, such as a virtual base. */
static bool place_member(Dwarf_Die *entry, struct c_member *member)
{
	bool is_big_endian = htobe16(1) == 1;
	Dwarf_Word offset = 0, from_top;

	if (dwarf_hasattr(entry, DW_AT_data_member_location) &&
	    !get_number(entry, DW_AT_data_member_location, &offset))
		return false;
	member->bits = number_of(entry, DW_AT_bit_size);
	member->bit_offset = 8 * offset + number_of(entry, DW_AT_data_bit_offset);
	/* Before DWARF 4, bits count from the most significant. */
	if (get_number(entry, DW_AT_bit_offset, &from_top))
		member->bit_offset += is_big_endian ?
					      from_top :
					      8 * member->type->size - from_top - member->bits;
	return !dwarf_hasattr(entry, DW_AT_declaration);
}

static void complete_record(struct c_type *record)
{
	Dwarf_Die entry = *(Dwarf_Die *)record->origin, declared = entry, child;

	if (dwarf_hasattr(&entry, DW_AT_declaration) &&
	    !find_definition(dwarf_cu_getdwarf(entry.cu), dwarf_tag(&declared), name_of(&declared),
			     &entry))
		return;
	record->size = number_of(&entry, DW_AT_byte_size);
	for_each_child(&child, &entry) {
		struct c_member member = { name_of(&child) };

		if (dwarf_tag(&child) != DW_TAG_member && dwarf_tag(&child) != DW_TAG_inheritance)
			continue;
		member.type = type_of(&child, MAX_TYPE_DEPTH);
		if (place_member(&child, &member))
			*APPEND(record->members, record->nr_members) = member;
	}
}

static struct c_type *convert_record(Dwarf_Die *entry)
{
	int tag = dwarf_tag(entry);
	struct c_type *record = c_tagged(C_RECORD,
					 tag == DW_TAG_union_type ? "union" :
					 tag == DW_TAG_class_type ? "class" :
								    "struct",
					 name_of(entry), number_of(entry, DW_AT_byte_size));

	record->complete = complete_record;
	record->origin = c_keep(memcpy(xcalloc(1, sizeof(*entry)), entry, sizeof(*entry)));
	return record;
}

static struct c_type *convert_enumeration(Dwarf_Die *entry, int depth)
{
	struct c_type *type = c_tagged(C_INTEGER, "enum", name_of(entry),
				       number_of(entry, DW_AT_byte_size));
	struct spoor_name *names = NULL;
	size_t count = 0;
	Dwarf_Die child;

	type->is_signed = type_of(entry, depth)->is_signed;
	for_each_child(&child, entry)
		if (dwarf_tag(&child) == DW_TAG_enumerator)
			*APPEND(names, count) =
				(struct spoor_name){ c_keep(xstrdup(name_of(&child))),
						     number_of(&child, DW_AT_const_value) };
	if (count)
		APPEND(names, count)->name = NULL;
	type->names = c_keep(names);
	return type;
}

/* The last of its dimensions is the innermost. */
static struct c_type *convert_array(Dwarf_Die *dimension, struct c_type *element, int depth)
{
	Dwarf_Word count = number_of(dimension, DW_AT_count);
	Dwarf_Die next;

	if (get_number(dimension, DW_AT_upper_bound, &count))
		count++;
	if (depth && !dwarf_siblingof(dimension, &next))
		element = convert_array(&next, element, depth - 1);
	return c_array(element, count);
}

static struct c_type *convert_basic(Dwarf_Die *entry)
{
	Dwarf_Word encoding = number_of(entry, DW_AT_encoding);
	Dwarf_Word size = number_of(entry, DW_AT_byte_size);

	if (encoding == DW_ATE_float || encoding == DW_ATE_complex_float)
		return c_new(encoding == DW_ATE_float ? C_FLOAT : C_OTHER, name_of(entry), size);
	return c_integer(name_of(entry), size,
			 encoding == DW_ATE_signed || encoding == DW_ATE_signed_char);
}

static struct c_type *convert(Dwarf_Die *entry, int depth)
{
	Dwarf_Die child;

	switch (depth > 0 ? dwarf_tag(entry) : 0) {
	case DW_TAG_base_type:
		return convert_basic(entry);
	case DW_TAG_pointer_type:
	case DW_TAG_reference_type:
	case DW_TAG_rvalue_reference_type:
		return c_pointer(type_of(entry, depth));
	case DW_TAG_array_type:
		return dwarf_child(entry, &child) ?
			       c_array(type_of(entry, depth), 0) :
			       convert_array(&child, type_of(entry, depth), depth);
	case DW_TAG_structure_type:
	case DW_TAG_union_type:
	case DW_TAG_class_type:
		return convert_record(entry);
	case DW_TAG_enumeration_type:
		return convert_enumeration(entry, depth);
	case DW_TAG_typedef:
		return c_typedef(name_of(entry), type_of(entry, depth));
	case DW_TAG_const_type:
		return c_const(type_of(entry, depth));
	case DW_TAG_volatile_type:
	case DW_TAG_restrict_type:
	case DW_TAG_atomic_type:
		return type_of(entry, depth);
	case DW_TAG_subroutine_type:
		return c_new(C_OTHER, "function", 0);
	default:
		return c_new(C_OTHER, dwarf_diename(entry), 0);
	}
}

static struct c_type *find_type(void *dwarf, const char *name)
{
	const char *space = strchr(name, ' ');
	int tag = !space ? 0 : *name == 'e' ? DW_TAG_enumeration_type : DW_TAG_structure_type;
	Dwarf_Die found;

	name = space ? space + 1 : name;
	if (find_definition(dwarf, tag, name, &found) ||
	    find_definition(dwarf_getalt(dwarf), tag, name, &found))
		return convert(&found, MAX_TYPE_DEPTH);
	return NULL;
}

struct type_scope dwarf_scope(const struct elf_file *file)
{
	return (struct type_scope){ file->dwarf ? find_type : NULL, file->dwarf };
}

struct subprogram_search {
	uint64_t address;
	Dwarf_Die found;
};

static int match_subprogram(Dwarf_Die *entry, void *data)
{
	struct subprogram_search *search = data;

	search->found = *entry;
	return dwarf_haspc(entry, search->address) > 0 ? DWARF_CB_ABORT : DWARF_CB_OK;
}

/*
 * Return: the word that DWARF gives for the entry, or NO_WORD. One location for a whole function may
 * hold only after its prologue, unless that is a register in which arguments come.
 */
static int entry_word(Dwarf_Die *parameter, uint64_t address)
{
	const struct convention *convention = native_convention();
	Dwarf_Attribute attribute;
	Dwarf_Op *location;
	size_t count;

	if (dwarf_getlocation_addr(dwarf_attr(parameter, DW_AT_location, &attribute), address,
				   &location, &count, 1) != 1 ||
	    count != 1)
		return NO_WORD;
	for (unsigned int word = 0; word < convention->nr_registers; word++)
		if (location->atom == DW_OP_reg0 + convention->registers[word])
			return word;
	return NO_WORD;
}

static void add_parameters(struct prototype *prototype, Dwarf_Die *parent, uint64_t address)
{
	Dwarf_Die child;

	for_each_child(&child, parent) {
		int tag = dwarf_tag(&child);

		prototype->variadic |= tag == DW_TAG_unspecified_parameters;
		if (tag == DW_TAG_GNU_formal_parameter_pack && dwarf_tag(parent) != tag)
			add_parameters(prototype, &child, address);
		if (tag == DW_TAG_formal_parameter)
			*APPEND(prototype->parameters, prototype->count) =
				(struct parameter){ name_of(&child),
						    type_of(&child, MAX_TYPE_DEPTH),
						    entry_word(&child, address) };
	}
}

/* The convention serves where DWARF is silent, unless there is a sign that the compiler has left it. */
static void place_parameters(struct prototype *prototype, bool by_convention, bool is_c)
{
	int *from_dwarf = xcalloc(prototype->count, sizeof(*from_dwarf));

	for (size_t i = 0; i < prototype->count; i++)
		from_dwarf[i] = prototype->parameters[i].word;
	convention_place(native_convention(), prototype, is_c);
	for (size_t i = 0; i < prototype->count; i++)
		if (from_dwarf[i] != NO_WORD && prototype->parameters[i].word != NO_WORD &&
		    from_dwarf[i] != prototype->parameters[i].word)
			by_convention = false;
	for (size_t i = 0; i < prototype->count; i++)
		if (from_dwarf[i] != NO_WORD || !by_convention)
			prototype->parameters[i].word = from_dwarf[i];
	free(from_dwarf);
}

bool dwarf_describe(const struct elf_file *file, const struct elf_function *function,
		    struct dwarf_function *found)
{
	struct subprogram_search search = { function->address };
	bool is_c, is_cxx, is_altered;
	Dwarf_Die unit;
	int language;

	if (file->is_go || !dwarf_find_unit(file->dwarf, function->address, &unit) ||
	    dwarf_getfuncs(&unit, match_subprogram, &search, 0) <= 0)
		return false;
	language = dwarf_srclang(&unit);
	if (language == DW_LANG_Mips_Assembler)
		return false;
	is_c = language == DW_LANG_C89 || language == DW_LANG_C || language == DW_LANG_C99 ||
	       language == DW_LANG_C11;
	is_cxx = language == DW_LANG_C_plus_plus || language == DW_LANG_C_plus_plus_03 ||
		 language == DW_LANG_C_plus_plus_11 || language == DW_LANG_C_plus_plus_14;
	is_altered = like(function->name, "*.@(isra|constprop|part)*") ||
		     number_of(&search.found, DW_AT_calling_convention) == DW_CC_nocall;

	*found = (struct dwarf_function){ { type_of(&search.found, MAX_TYPE_DEPTH) } };
	add_parameters(&found->prototype, &search.found, function->address);
	c_keep(found->prototype.parameters);
	place_parameters(&found->prototype, (is_c || is_cxx) && !is_altered, is_c);
	/* Such a copy may have been spared its result. */
	if (strstr(function->name, ".isra") && found->prototype.result->kind != C_VOID)
		found->prototype.result = NULL;
	found->is_inlined = number_of(&search.found, DW_AT_inline) & DW_INL_inlined;
	return true;
}
