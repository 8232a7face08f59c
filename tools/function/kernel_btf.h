/* SPDX-License-Identifier: GPL-2.0 */
/* The BTF of the kernel and of its modules. */
#ifndef SPOOR_FUNCTION_KERNEL_BTF_H
#define SPOOR_FUNCTION_KERNEL_BTF_H

#include "tools/common/table.h"
#include "tools/function/c_type.h"

#define BTF_DIRECTORY "/sys/kernel/btf"

/* Set the directory and zero the rest. A file is read when it is first needed. */
struct kernel_btf {
	const char *directory;
	struct table files;
	struct table functions; /* by "name" and by "module:name" */
	bool has_listed_kernel, has_listed_modules;
};

/* @name is "vmlinux" or a module's. NULL if it has no BTF that can be read. */
struct btf *kernel_btf_file(struct kernel_btf *all, const char *name);

/* @function may begin with "module:". The types last no longer than @all. */
bool kernel_btf_prototype(struct kernel_btf *all, const char *function, struct prototype *prototype,
			  struct type_scope *scope);

/* The kernel's own types. */
struct type_scope kernel_btf_scope(struct kernel_btf *all);

/* The first type that is the file's own, and not the kernel's. */
uint32_t kernel_btf_first_type(const struct btf *btf);

void kernel_btf_clear(struct kernel_btf *all);

#endif
