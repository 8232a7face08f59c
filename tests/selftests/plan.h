/* SPDX-License-Identifier: GPL-2.0 */
/* The parameters of a function's probe. A uprobe's are for probed(), in the test's own program. */
#ifndef SELFTESTS_PLAN_H
#define SELFTESTS_PLAN_H

#include <fcntl.h>
#include <link.h>

#include "raw.h"

struct plan {
	struct spoor_function_params params;
	struct spoor_fetch fetches[SPOOR_MAX_FETCHES];
	struct spoor_site site;
};

static __attribute__((noinline, noclone)) long probed(long first, long second)
{
	asm volatile("" : "+r"(first) : "r"(second) : "memory");
	/* A breakpoint on a bare return would be on a branch, which QEMU's s390x does not step right. */
	return first + second;
}

static inline int find_offset(struct dl_phdr_info *program, size_t size, void *offset)
{
	for (int i = 0; i < program->dlpi_phnum; i++) {
		const typeof(*program->dlpi_phdr) *each = &program->dlpi_phdr[i];

		if (each->p_type == PT_LOAD && each->p_flags & PF_X)
			*(uint64_t *)offset = (uintptr_t)probed - program->dlpi_addr -
					      each->p_vaddr + each->p_offset;
	}
	return 1;
}

/* One number at the entry, and one at the return. A uprobe's number is the constant 0. */
static inline void plan_init(struct plan *plan, unsigned int probe)
{
	static int own_file;

	*plan = (struct plan){
		{ .max_calls = 64,
		  .nr_arguments = 6,
		  .nr_fetches = 2,
		  .fetches = (uintptr_t)plan->fetches },
		{ { "ret", "long", .size = sizeof(long), .part = 1 },
		  { "value", "long", .size = sizeof(long) } },
		{ .flags = SPOOR_SITE_ENTRY,
		  .arguments = { { .base = SPOOR_REGISTER_NONE, .size = sizeof(long) } } },
	};
	if (probe != SPOOR_PROBE_UPROBE)
		return;
	own_file = own_file ?: MUST(open("/proc/self/exe", O_RDONLY));
	plan->params.fd = own_file;
	plan->params.sites = (uintptr_t)&plan->site;
	plan->params.nr_sites = 1;
	dl_iterate_phdr(find_offset, &plan->site.offset);
}

static inline struct spoor_add_event plan_event(const struct plan *plan, unsigned int probe,
						const char *name)
{
	struct spoor_add_event event = { .probe = probe,
					 .params = (uintptr_t)&plan->params,
					 .params_size = sizeof(plan->params) };

	strcpy(event.source, name);
	return event;
}

#endif
