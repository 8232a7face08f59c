// SPDX-License-Identifier: GPL-2.0
/* What follows a function's name is refused with a message, or becomes fetches that can be run. */
#include <assert.h>
#include <stdlib.h>

#include "tools/function/argument_list.h"
#include "tools/function/kernel_btf.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void check_fetch(const struct spoor_fetch *fetch)
{
	assert(fetch->name[0] && memchr(fetch->name, '\0', sizeof(fetch->name)));
	assert(fetch->argument < SPOOR_MAX_ARGUMENTS && fetch->nr_loads <= SPOOR_MAX_LOADS);
	if (fetch->flags & SPOOR_FIELD_TEXT)
		assert(fetch->nr_loads && fetch->size);
	else
		assert(fetch->size && fetch->size <= 8 && !(fetch->size & (fetch->size - 1)));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static struct kernel_btf btf = { "/nonexistent" };
	struct probed_function function = { SPOOR_PROBE_KPROBE, "f", .nr_words = 6,
					    .word_size = 8 };
	char *text = xasprintf("f(%.*s", (int)size, data);
	struct spoor_error error = {};

	function.types = kernel_btf_scope(&btf);
	if (argument_list_take(&function, text, text + 1, &error))
		assert(error.text[0]);
	probed_finish(&function, 64);
	assert(function.nr_fields <= SPOOR_MAX_FETCHES);
	for (size_t i = 0; i < function.nr_fields; i++)
		check_fetch(&function.fields[i].fetch);
	probed_clear(&function);
	free(text);
	return 0;
}
