/* SPDX-License-Identifier: GPL-2.0 */
/* A program or a library that is to be probed. */
#ifndef SPOOR_FUNCTION_ELF_FILE_H
#define SPOOR_FUNCTION_ELF_FILE_H

#include <sys/stat.h>

#include "tools/common/elf_lookup.h"
#include "tools/common/message.h"

/* @name has no version. An @indirect function is an IFUNC: @address is that of its resolver. */
struct elf_function {
	uint64_t address, size;
	char *name;
	bool indirect;
	bool outdated; /* it is a version for old programs */
};

/**
 * struct elf_file - one file, which stays open until the exit
 * @fd: for reading
 * @root: the directory in which @path was found
 * @path: as the processes that run it know it
 * @status: as it was opened
 * @elf: mapped, so that the kernel has somewhere to try a breakpoint
 * @dwarf: its own, that of its debug file, or NULL
 * @frames: its rules for unwinding, or NULL
 * @index: .eh_frame_hdr, for the bounds of functions without symbols
 * @functions: by their addresses
 * @nr_functions: how many
 * @is_go: Go's toolchain has linked it
 * @is_program: it is an executable, and not a library
 */
struct elf_file {
	int fd, root;
	char *path;
	struct stat status;
	Elf *elf;
	Dwarf *dwarf;
	Dwarf_CFI *frames;
	struct frame_index index;
	struct elf_function *functions;
	size_t nr_functions;
	bool is_go, is_program;
};

/* Whether it is a program or a library of the running kernel's own kind. */
bool elf_is_native(int fd);

/* Takes over @fd. The same file gives the same address. NULL if it cannot be probed. */
struct elf_file *elf_file_open(int fd, int root, const char *path, struct spoor_error *error);

/* Gives 0 unless a segment with all of these PF_* flags has the address in the file. */
uint64_t elf_file_offset(const struct elf_file *file, uint64_t address, unsigned int flags);

/* Whether two writable segments map the page of the file that has @offset. */
bool elf_file_maps_twice(const struct elf_file *file, uint64_t offset);

/* The code as it is in the file, without breakpoints; for free(). NULL if there is none. */
unsigned char *elf_file_read_code(const struct elf_file *file, uint64_t address, size_t size);

/* The function, or part of one, that an address lies in. False if its bounds are not known. */
bool elf_file_bounds(const struct elf_file *file, uint64_t address, uint64_t *start, uint64_t *end);

/* Whether it is known to have something on the stack there, beside the return address. */
bool elf_file_has_frame(const struct elf_file *file, uint64_t address);

/* The name of what the dynamic linker puts at @slot, or NULL. *@own is its address if it is here, else 0. */
const char *elf_file_import(const struct elf_file *file, uint64_t slot, uint64_t *own);

/* Finds a symbol of any kind, defined or not. */
bool elf_file_symbol(const struct elf_file *file, const char *name, uint64_t *address);

/* Whether its path still leads to it, unchanged. */
bool elf_file_is_current(const struct elf_file *file);

#endif
