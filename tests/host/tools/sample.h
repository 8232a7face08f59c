/* SPDX-License-Identifier: GPL-2.0 */
/* A system call with one field of each kind, for compiling filters without a kernel. */
#ifndef TESTS_SAMPLE_H
#define TESTS_SAMPLE_H

#include "tools/catalog/catalog.h"

static const struct spoor_field sample_entry[] = {
	{ "fd", "int", SPOOR_FIELD_SIGNED, 4, 1 },
	{ "flags", "unsigned int", 0, 4, 1 },
	{ "dev", "dev_t", 0, 4, 1 },
	{ "path", "char", SPOOR_FIELD_DYNAMIC | SPOOR_FIELD_TEXT, 1, 1 },
	{ "path_status", "enum spoor_read", 0, 1, 1 },
	{ "args", "unsigned long", SPOOR_FIELD_ARRAY, 8, 6 },
	{ "pid", "pid_t", SPOOR_FIELD_SIGNED, 4, 1 },
};

static const struct spoor_field sample_exit[] = {
	{ "ret", "long", SPOOR_FIELD_SIGNED, 8, 1 },
};

static const struct spoor_field sample_context_fields[] = {
	{ "tid", "pid_t", SPOOR_FIELD_SIGNED, 4, 1 },
	{ "pid", "pid_t", SPOOR_FIELD_SIGNED, 4, 1 },
	{ "procname", "char", SPOOR_FIELD_ARRAY | SPOOR_FIELD_TEXT, 1, 16 },
};

static const struct spoor_source sample_call = {
	.probe = SPOOR_PROBE_SYSCALL,
	.name = "call",
	.nr_parts = 2,
	.parts = { { "syscall_entry_call", sample_entry, ARRAY_SIZE(sample_entry) },
		   { "syscall_exit_call", sample_exit, ARRAY_SIZE(sample_exit) } },
};

static const struct spoor_event sample_contexts = { "context", sample_context_fields,
						    ARRAY_SIZE(sample_context_fields) };

static const struct spoor_info sample_info = {
	.dev_minor_bits = 20,
	.max_filter_tests = 256,
	.max_filter_text = 4096,
};

#endif
