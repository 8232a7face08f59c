// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "tools/common/util.h"
#include "tools/common/format.h"
#include "tools/decode/names.h"

void names_add(struct names *names, const char *text, size_t length, uint64_t value, uint64_t mask)
{
	struct name *name = APPEND(names->items, names->count);

	name->text = xstrndup(text, length);
	name->value = value;
	name->mask = mask;
}

void names_parse(struct names *names, const char *list)
{
	uint64_t value = names->flags;

	while (*list) {
		size_t length = strcspn(list, "= ");
		char *end = (char *)list + length;
		uint64_t mask;

		if (*end == '=')
			value = strtoull(end + 1, &end, 0);
		mask = names->flags && value ? value : UINT64_MAX;
		names_add(names, list, length, value, mask);
		value = names->flags ? value << 1 : value + 1;
		list = end + strspn(end, " ");
	}
}

const char *names_find(const struct names *names, uint64_t value)
{
	const struct name *name = names_match(names, value);

	return name ? name->text : NULL;
}

bool names_spell(FILE *out, const struct names *names, uint64_t value, unsigned int base)
{
	uint64_t spelt = 0;

	for (size_t i = 0; i < names->count && spelt != UINT64_MAX; i++) {
		const struct name *name = &names->items[i];

		if ((value & name->mask) != name->value || name->mask & spelt)
			continue;
		if (spelt)
			putc('|', out);
		put_text(out, name->text);
		spelt |= name->mask;
	}
	if (spelt && value & ~spelt) {
		putc('|', out);
		if (base == 8)
			fprintf(out, "%#" PRIo64, value & ~spelt);
		else
			put_hex(out, value & ~spelt);
	}
	return spelt;
}

void names_clear(struct names *names)
{
	for (size_t i = 0; i < names->count; i++)
		free(names->items[i].text);
	free(names->items);
	*names = (struct names){};
}
