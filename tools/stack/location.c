// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <stdlib.h>

#include "tools/common/table.h"
#include "tools/common/util.h"
#include "tools/common/demangle.h"
#include "tools/stack/location.h"

static struct table objects, functions, locations;

const struct code_object *code_object(enum code_kind kind, const char *path, const char *build_id)
{
	char *key = xasprintf("%d %s %s", kind, build_id, path);
	struct code_object *object = table_get(&objects, key, strlen(key), sizeof(*object));

	if (!object->number) {
		object->kind = kind;
		object->path = xstrdup(path);
		object->name = (strrchr(object->path, '/') ?: object->path - 1) + 1;
		object->build_id = xstrdup(build_id);
		object->number = objects.count;
	}
	free(key);
	return object;
}

/* Takes @name over. */
static const struct function *get_function(const struct code_object *object, char *name,
					   bool has_symbol)
{
	char *key = xasprintf("%" PRIu64 " %s", object->number, name);
	struct function *function = table_get(&functions, key, strlen(key), sizeof(*function));

	if (!function->number)
		*function = (struct function){ object, strchr(table_key(function), ' ') + 1,
					       has_symbol, functions.count };
	free(key);
	free(name);
	return function;
}

const struct function *function_named(const struct code_object *object, const char *symbol)
{
	char *bare = xstrndup(symbol, object->kind == CODE_USER ? strcspn(symbol, "@") : SIZE_MAX);
	char *name = demangle(bare);

	if (name)
		free(bare);
	return get_function(object, name ?: bare, true);
}

const struct function *function_at(const struct code_object *object, uint64_t address)
{
	return get_function(object, xasprintf("%s+0x%" PRIx64, object->name, address), false);
}

struct location *location_in(const struct function *function, uint64_t address, uint64_t offset)
{
	uint64_t key[] = { function->number, address };
	struct location *location = table_get(&locations, key, sizeof(key), sizeof(*location));

	location->function = function;
	location->address = address;
	location->offset = offset;
	return location;
}

struct location *location_of_remark(const char *text)
{
	return location_in(function_named(code_object(CODE_REMARK, "", ""), text), 0, 0);
}
