// SPDX-License-Identifier: GPL-2.0
/*
 * A binary may be gone a moment after it was mapped, or be visible only in a container. So it is
 * opened at once. It is copied soon after, since an open file keeps its file system mounted.
 */
#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tools/common/parse.h"
#include "tools/common/untrusted.h"
#include "tools/record/binaries.h"
#include "tools/trace/elf_extract.h"
#include "tools/trace/mappings.h"
#include "tools/trace/metadata.h"

#define ELF_HEADER ElfW(Ehdr)

#define MAX_BINARY_SIZE (256 << 20)
#define MAX_KNOWN_FILES (1 << 16)

/* With no padding, since it is a key. */
struct file_version {
	uint64_t device, inode, changed;
};

static struct file_version version_of(int fd)
{
	struct stat status = {};

	fstat(fd, &status);
	return (struct file_version){ status.st_dev, status.st_ino,
				      status.st_ctim.tv_sec * NSEC_PER_SEC +
					      status.st_ctim.tv_nsec };
}

/* A file without a build id gets one that stands for it as it is now. */
static const char *id_of(struct binaries *binaries, int fd)
{
	struct file_version version = version_of(fd);
	char *id;

	if (binaries->ids.count >= MAX_KNOWN_FILES)
		table_clear(&binaries->ids, NULL);
	id = table_get(&binaries->ids, &version, sizeof(version), CODE_ID_SIZE);
	if (!*id && !elf_read_build_id(fd, id))
		snprintf(id, CODE_ID_SIZE, "file-%" PRIx64 "-%" PRIx64 "-%" PRIx64, version.device,
			 version.inode, version.changed);
	return id;
}

/* Takes @fd over. */
static void queue(struct binaries *binaries, int fd, const char *id, const char *path)
{
	struct open_binary *binary;

	if (table_find(&binaries->seen, id, strlen(id)) ||
	    binaries->seen.count >= MAX_KNOWN_FILES) {
		close(fd);
		return;
	}
	table_get(&binaries->seen, id, strlen(id), 0);
	if (binaries->nr_open == MAX_OPEN_BINARIES)
		binaries_copy_one(binaries);
	binary = &binaries->open[binaries->nr_open++];
	*binary = (struct open_binary){ .fd = fd, .path = xstrdup(path) };
	snprintf(binary->id, sizeof(binary->id), "%s", id);
}

/**
 * binaries_init() - begin with the vDSO, which is no file
 * @binaries: zeroed
 * @store: which outlives it
 */
void binaries_init(struct binaries *binaries, struct code_store *store)
{
	const ELF_HEADER *vdso = (void *)getauxval(AT_SYSINFO_EHDR);
	int fd = memfd_create("spoor-vdso", MFD_CLOEXEC);

	binaries->store = store;
	if (vdso && fd >= 0 &&
	    !write_fully(fd, vdso, vdso->e_shoff + (size_t)vdso->e_shnum * vdso->e_shentsize,
			 NULL) &&
	    elf_read_build_id(fd, binaries->vdso_id))
		queue(binaries, fd, binaries->vdso_id, VDSO_PATH);
	else if (fd >= 0)
		close(fd);
}

/* The ways to find a mapped file, in the order in which they are tried. */
enum lookup {
	LOOKUP_MAP_FILES,    /* the mapping's own link in /proc */
	LOOKUP_PROCESS_ROOT, /* its path, as the process sees that */
	LOOKUP_OWN_ROOT,     /* its path, as the recorder sees that */
	NR_LOOKUPS
};

static int open_candidate(const struct mmap_event *mapping, enum lookup lookup)
{
	char path[64];
	int root, fd;

	if (lookup == LOOKUP_MAP_FILES) {
		snprintf(path, sizeof(path), "/proc/%d/map_files/%" PRIx64 "-%" PRIx64,
			 mapping->pid, mapping->start, mapping->end);
		return open_regular(path);
	}
	snprintf(path, sizeof(path), "/proc/%d/root", mapping->pid);
	root = open(lookup == LOOKUP_PROCESS_ROOT ? path : "/", O_PATH | O_CLOEXEC);
	if (root < 0)
		return -1;
	fd = reopen_regular(find_in_root(root, mapping->path));
	close(root);
	return fd;
}

static bool has_path(int fd, const char *path)
{
	char link[32], target[PATH_MAX] = "";

	snprintf(link, sizeof(link), "/proc/self/fd/%d", fd);
	return readlink(link, target, sizeof(target) - 1) > 0 && !strcmp(target, path);
}

/* A layered file system may give stat() other numbers than the mapping has. */
static bool is_mapped_file(const struct mmap_event *mapping, int fd, enum lookup lookup)
{
	struct file_version version = version_of(fd);

	if (lookup == LOOKUP_MAP_FILES)
		return version.inode == mapping->inode || has_path(fd, mapping->path);
	return version.inode == mapping->inode && version.device == mapping->device &&
	       version.changed < mapping->time + spoor_clock_offset();
}

/**
 * binaries_identify() - find the id of what is mapped, and get hold of the file if it is new
 * @binaries: those so far
 * @mapping: of a file or of the vDSO
 * @id: the result, which may be UNKNOWN_CODE_ID
 */
void binaries_identify(struct binaries *binaries, const struct mmap_event *mapping,
		       char id[CODE_ID_SIZE])
{
	const char *known = mapping->build_id;

	/* A 32-bit process has another vDSO than a 64-bit one. */
	if (!strcmp(mapping->path, VDSO_PATH) &&
	    (mapping->start > UINT32_MAX) == (sizeof(long) > 4))
		known = binaries->vdso_id;
	snprintf(id, CODE_ID_SIZE, "%s", *known ? known : UNKNOWN_CODE_ID);
	if (*mapping->path != '/' || table_find(&binaries->seen, id, strlen(id)))
		return;

	for (enum lookup lookup = 0; lookup < NR_LOOKUPS; lookup++) {
		int fd = open_candidate(mapping, lookup);

		if (fd < 0)
			continue;
		if (*known ? !strcmp(known, id_of(binaries, fd)) :
			     is_mapped_file(mapping, fd, lookup)) {
			snprintf(id, CODE_ID_SIZE, "%s", id_of(binaries, fd));
			queue(binaries, fd, id, mapping->path);
			return;
		}
		close(fd);
	}
}

/**
 * binaries_copy_one() - put one of the open binaries into the store
 * @binaries: whose store has its output
 *
 * Return: false if there was none.
 */
bool binaries_copy_one(struct binaries *binaries)
{
	struct open_binary binary;
	int copy;

	if (!binaries->nr_open)
		return false;
	binary = binaries->open[--binaries->nr_open];
	copy = elf_extract(binary.fd, MAX_BINARY_SIZE);
	/* It may have been written to since it was opened. */
	if (copy >= 0 && !strcmp(binary.id, id_of(binaries, binary.fd)))
		code_store_put(binaries->store, binary.id, copy, lseek(copy, 0, SEEK_END));
	else if (copy == -EFBIG)
		message("the symbols of %s pass the limit of %d MiB, so the trace will not have them",
			binary.path, MAX_BINARY_SIZE >> 20);
	if (copy >= 0)
		close(copy);
	close(binary.fd);
	free(binary.path);
	return true;
}
