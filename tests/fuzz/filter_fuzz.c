// SPDX-License-Identifier: GPL-2.0
/* Any text is either refused with a message, or becomes programs that the module must accept. */
#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "tests/host/tools/sample.h"
#include "tools/select/filter.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static bool leads_on(uint16_t next, unsigned int from, unsigned int count)
{
	return next >= SPOOR_TEST_REJECT || (next > from && next < count);
}

static void check_program(const struct spoor_program *program, const struct spoor_event *event)
{
	const struct spoor_test *tests = (void *)(uintptr_t)program->tests;
	const char *text = (void *)(uintptr_t)program->text;

	assert(program->nr_tests <= sample_info.max_filter_tests);
	assert(program->text_size <= sample_info.max_filter_text);
	assert(!program->text_size || !text[program->text_size - 1]);
	for (unsigned int i = 0; i < program->nr_tests; i++) {
		const struct spoor_event *owner = tests[i].operand ? &sample_contexts : event;
		bool on_text = tests[i].op >= SPOOR_OP_TEXT_EQ;

		assert(leads_on(tests[i].if_true, i, program->nr_tests));
		assert(leads_on(tests[i].if_false, i, program->nr_tests));
		assert(tests[i].index < owner->nr_fields);
		assert(on_text == !!(owner->fields[tests[i].index].flags & SPOOR_FIELD_TEXT));
		assert(!on_text || tests[i].value < program->text_size);
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char *text = xstrndup((const char *)data, size);
	struct spoor_error error = {};
	struct spoor_filter filter;

	if (spoor_filter_compile(&filter, text, &sample_call, &sample_contexts, &sample_info,
				 &error)) {
		assert(!strncmp(error.text, "bad filter", strlen("bad filter")));
	} else {
		assert(!spoor_filter_check(text, &error));
		assert(filter.programs[0].nr_tests || filter.programs[1].nr_tests);
		for (unsigned int part = 0; part < SPOOR_MAX_PARTS; part++)
			check_program(&filter.programs[part], &sample_call.parts[part]);
		if (spoor_filter_analyse(&filter, &sample_call, &sample_contexts, &sample_info,
					 &error))
			assert(*error.text);
		spoor_filter_free(&filter);
	}
	free(text);
	return 0;
}
