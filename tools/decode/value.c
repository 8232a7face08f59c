// SPDX-License-Identifier: GPL-2.0
#include "tools/decode/value.h"

struct value value_item(struct value value, size_t index)
{
	const unsigned char *bytes = value.bytes;
	const struct type *type = value.type;

	if (value.items)
		return value.items[index];
	if (type->id == TYPE_ARRAY) {
		type = type->element;
		bytes += index * type->size;
	} else {
		bytes += type->members[index].offset;
		type = type->members[index].type;
	}
	return value_at(type, bytes, type->count);
}

const char *value_label(struct value value)
{
	for (size_t i = 0; value.type && i < value.type->nr_labels; i++) {
		const struct label *label = &value.type->labels[i];

		/* The distance from the first is right for either sign. */
		if (value.number - label->first <= label->last - label->first)
			return label->text;
	}
	return NULL;
}
