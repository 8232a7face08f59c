// SPDX-License-Identifier: GPL-2.0
/* Memory from a dump file, through libkdumpfile. */
#include <endian.h>
#include <fcntl.h>
#include <gelf.h>
#include <libkdumpfile/kdumpfile.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/stat.h>

#include "tools/common/message.h"
#include "tools/recover/memory.h"
#include "tools/trace/mover.h"

/* No format spends fewer bytes on a page. This bounds the work that a small file can ask for. */
#define LEAST_PAGE_COST 8
#define MAX_PAGE_SHIFT	18

/* A dump that was written to a pipe: this head, and then pieces of the real file. */
#define FLAT_SIGNATURE "makedumpfile"
#define FLAT_HEAD_SIZE 4096

struct range {
	uint64_t begin, end;
};

struct kdump_memory {
	struct memory memory;
	kdump_ctx_t *context;
	kdump_bmp_t *pages;
	kdump_num_t page_shift;
	uint64_t pages_left;
	struct range *cut_off;
	size_t nr_cut_off;
	int fd;
};

static bool read_bytes(struct memory *memory, uint64_t address, void *data, size_t size)
{
	struct kdump_memory *dump = (struct kdump_memory *)memory;

	for (size_t i = 0; i < dump->nr_cut_off; i++)
		if (address < dump->cut_off[i].end && address + size > dump->cut_off[i].begin)
			return false;
	return kdump_read(dump->context, KDUMP_MACHPHYSADDR, address, data, &size) == KDUMP_OK;
}

static bool next_frame(struct memory *memory, uint64_t *address)
{
	struct kdump_memory *dump = (struct kdump_memory *)memory;
	kdump_addr_t page = *address >> dump->page_shift;

	if (page << dump->page_shift != *address)
		return true;
	if (!dump->pages_left-- || kdump_bmp_find_set(dump->pages, &page) != KDUMP_OK ||
	    page >= (uint64_t)INT64_MAX >> dump->page_shift)
		return false;
	*address = MAX(*address, page << dump->page_shift);
	return true;
}

/* libkdumpfile gives zeros for what lies beyond the end of an ELF file. */
static void find_cut_off(struct kdump_memory *dump, uint64_t file_size)
{
	GElf_Phdr segment;
	Elf *elf;

	elf_version(EV_CURRENT);
	elf = elf_begin(dump->fd, ELF_C_READ, NULL);
	for (int i = 0; gelf_getphdr(elf, i, &segment); i++) {
		uint64_t kept = file_size - MIN(segment.p_offset, file_size);

		if (segment.p_type == PT_LOAD && kept < segment.p_filesz)
			*APPEND(dump->cut_off, dump->nr_cut_off) = (struct range){
				segment.p_paddr + kept, segment.p_paddr + segment.p_filesz
			};
	}
	elf_end(elf);
}

static bool is_flattened(int fd)
{
	char signature[sizeof(FLAT_SIGNATURE)];

	return pread(fd, signature, sizeof(signature), 0) == sizeof(signature) &&
	       !memcmp(signature, FLAT_SIGNATURE, sizeof(signature));
}

/* QEMU and libvirt write their compressed dumps so. Return: the real file, as far as it goes. */
static int unflatten(int flat, const char *path)
{
	const char *chosen = getenv("TMPDIR"), *dir = chosen && *chosen ? chosen : "/var/tmp";
	int fd = open(dir, O_TMPFILE | O_RDWR | O_CLOEXEC, 0600), err = 0;
	uint64_t piece[2];
	char bytes[1 << 16];

	if (fd < 0)
		die("cannot unpack %s in %s: %m; set TMPDIR to another directory", path, dir);
	lseek(flat, FLAT_HEAD_SIZE, SEEK_SET);
	while (!err && !read_fully(flat, piece, sizeof(piece))) {
		off_t offset = be64toh(piece[0]);
		int64_t left = be64toh(piece[1]);
		ssize_t got;

		if (offset < 0)
			break;
		for (; !err && left > 0; left -= got) {
			got = read(flat, bytes, MIN(left, (int64_t)sizeof(bytes)));
			if (got <= 0)
				break;
			err = write_fully(fd, bytes, got, &offset);
		}
	}
	if (err)
		die("cannot unpack %s in %s: %s", path, dir, strerror(-err));
	close(flat);
	return fd;
}

struct memory *kdump_memory_open(const char *path)
{
	struct kdump_memory *dump = xcalloc(1, sizeof(*dump));
	kdump_attr_t pages = { .type = KDUMP_BITMAP };
	kdump_ctx_t *context = kdump_new();
	struct stat status;

	dump->memory = (struct memory){ path, read_bytes, next_frame };
	dump->context = context;
	dump->fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	if (!context || dump->fd < 0 || fstat(dump->fd, &status))
		die("cannot open %s: %m", path);
	if (!S_ISREG(status.st_mode))
		die("%s is not a file; a dump is not read in order, so it cannot come from a pipe",
		    path);
	dump->pages_left = status.st_size / LEAST_PAGE_COST;
	if (is_flattened(dump->fd))
		dump->fd = unflatten(dump->fd, path);
	else
		find_cut_off(dump, status.st_size);

	/* A mapping of a file that has been cut gives signals, and not errors. */
	kdump_set_number_attr(context, KDUMP_ATTR_FILE_MMAP_POLICY, KDUMP_MMAP_NEVER);
	if (kdump_open_fd(context, dump->fd) != KDUMP_OK ||
	    kdump_get_number_attr(context, KDUMP_ATTR_PAGE_SHIFT, &dump->page_shift) != KDUMP_OK ||
	    kdump_get_typed_attr(context, KDUMP_ATTR_FILE_PAGEMAP, &pages) != KDUMP_OK)
		die("cannot read %s as a memory dump: %s\n"
		    "Name a copy of /proc/vmcore, or a dump from makedumpfile, QEMU or 'virsh dump --memory-only'.",
		    path, kdump_get_err(context));
	if (dump->page_shift > MAX_PAGE_SHIFT)
		die("%s is damaged: no kernel has its size of page", path);
	dump->pages = pages.val.bitmap;
	return &dump->memory;
}

void kdump_memory_close(struct memory *memory)
{
	struct kdump_memory *dump = (struct kdump_memory *)memory;

	kdump_free(dump->context);
	close(dump->fd);
	free(dump->cut_off);
	free(dump);
}
