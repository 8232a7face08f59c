// SPDX-License-Identifier: GPL-2.0
#include <elf.h>
#include <sys/utsname.h>

#include "tools/function/convention.h"

#define WORD_SIZE 8

/* So many floating-point arguments have registers of their own on every machine here. */
#define FLOAT_REGISTERS 4

static const struct {
	const char *name;
	struct convention c, go;
} machines[] = {
	{ "x86_64",
	  { EM_X86_64, { 5, 4, 1, 2, 8, 9 }, 6, 7, 8, SPOOR_MAX_ARGUMENTS },
	  { EM_X86_64, { 0, 3, 2, 5, 4, 8, 9, 10, 11 }, 9, 7, 8 } },
	{ "aarch64",
	  { EM_AARCH64, { 0, 1, 2, 3, 4, 5, 6, 7 }, 8, 31, 0, 8 },
	  { EM_AARCH64, { 0, 1, 2, 3, 4, 5, 6, 7, 8 }, 9, 31, 8 } },
	{ "s390x", { EM_S390, { 2, 3, 4, 5, 6 }, 5, 15, 160, 6 }, { EM_S390, { 0 }, 0, 15, 8 } },
	{ NULL, { EM_NONE, .kernel_words = 6 } },
};

static size_t native_machine(void)
{
	struct utsname own = {};
	size_t i = 0;

	uname(&own);
	while (machines[i].name && strcmp(machines[i].name, own.machine))
		i++;
	return i;
}

const struct convention *native_convention(void)
{
	return &machines[native_machine()].c;
}

const struct convention *go_convention(void)
{
	return &machines[native_machine()].go;
}

struct spoor_arg_location convention_location(const struct convention *convention,
					      unsigned int word)
{
	if (word < convention->nr_registers)
		return (struct spoor_arg_location){ .base = convention->registers[word],
						    .size = WORD_SIZE };
	return (struct spoor_arg_location){
		.offset = convention->stack_offset + (word - convention->nr_registers) * WORD_SIZE,
		.base = convention->sp,
		.size = WORD_SIZE,
		.flags = SPOOR_LOCATION_MEMORY,
	};
}

static bool has_only_integers(struct c_type *type, int depth)
{
	if (type->kind == C_ARRAY)
		return has_only_integers(type->target, depth);
	for (size_t i = 0; i < c_members(type)->nr_members; i++)
		if (!depth || !has_only_integers(type->members[i].type, depth - 1))
			return false;
	return type->kind == C_INTEGER || type->kind == C_POINTER || type->nr_members;
}

bool fits_register(struct c_type *type)
{
	return type->kind != C_ARRAY && has_only_integers(type, MAX_TYPE_DEPTH) && type->size &&
	       type->size <= WORD_SIZE && !(type->size & (type->size - 1));
}

/* Return: the words that a parameter takes, or 0 if that is in doubt. */
static unsigned int words_of(const struct convention *convention, struct c_type *type, bool is_c)
{
	if (type->kind != C_RECORD)
		return fits_register(type);
	if (!is_c || !has_only_integers(type, MAX_TYPE_DEPTH))
		return 0;
	if (fits_register(type))
		return 1;
	return type->size > WORD_SIZE && type->size <= 2 * WORD_SIZE &&
			       convention->machine != EM_S390 ?
		       2 :
		       0;
}

/* A large result is written through a hidden first argument. Return: the next word, or NO_WORD. */
static int first_word(const struct convention *convention, const struct c_type *result, bool is_c)
{
	if (!result || result->kind != C_RECORD || convention->machine == EM_AARCH64)
		return 0;
	if (result->size > 2 * WORD_SIZE || convention->machine == EM_S390)
		return 1;
	return is_c ? 0 : NO_WORD;
}

void convention_place(const struct convention *convention, struct prototype *prototype, bool is_c)
{
	int next = first_word(convention, prototype->result, is_c);
	unsigned int nr_floats = 0;
	bool stack_in_doubt = false;

	for (size_t i = 0; i < prototype->count; i++) {
		struct parameter *parameter = &prototype->parameters[i];
		unsigned int words = words_of(convention, parameter->type, is_c);

		parameter->word = NO_WORD;
		if (parameter->type->kind == C_FLOAT) {
			stack_in_doubt |= ++nr_floats > FLOAT_REGISTERS ||
					  parameter->type->size > WORD_SIZE;
			continue;
		}
		if (!words || next + words > SPOOR_MAX_ARGUMENTS ||
		    (next + words > convention->nr_registers && (words > 1 || stack_in_doubt)))
			next = NO_WORD;
		if (next == NO_WORD)
			continue;
		if (words == 1)
			parameter->word = next;
		next += words;
	}
}
