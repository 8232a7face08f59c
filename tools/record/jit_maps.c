// SPDX-License-Identifier: GPL-2.0
/*
 * A process may write its map at any time, in a /tmp that goes when the process does. So that
 * directory is held until the file appears, and then the file until it has been copied.
 */
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "tools/common/untrusted.h"
#include "tools/common/util.h"
#include "tools/record/jit_maps.h"

#define MAX_MAP_SIZE	 (64 << 20)
#define STAT_START_FIELD 22

struct jit_map {
	int pid;
	uint64_t begin; /* of its address space */
	int fd;
	bool is_open; /* @fd is the file, and no longer its directory */
	char name[32];
	uid_t owner;
	time_t started;
	off_t copied;
};

/* By the wall clock, and never later than it truly was. */
static time_t start_of(pid_t pid)
{
	char path[32], line[1024] = "", *at;
	struct timespec uptime;

	snprintf(path, sizeof(path), "/proc/%d/stat", pid);
	read_line(path, line, sizeof(line));
	at = strrchr(line, ')');
	for (int field = 2; at && field < STAT_START_FIELD; field++)
		at = strchr(at + 1, ' ');
	clock_gettime(CLOCK_BOOTTIME, &uptime);
	return time(NULL) - uptime.tv_sec - 1 +
	       (at ? strtoll(at, NULL, 10) / sysconf(_SC_CLK_TCK) : uptime.tv_sec);
}

static int find_directory(pid_t pid)
{
	char *path = xasprintf("/proc/%d/root", pid);
	int root = open(path, O_PATH | O_CLOEXEC), fd = root < 0 ? -1 : find_in_root(root, "/tmp");

	if (root >= 0)
		close(root);
	free(path);
	return fd;
}

/**
 * jit_maps_watch() - look out for a process's map
 * @maps: those so far
 * @space: in which there is generated code
 * @id: the result, which stands for that code
 */
void jit_maps_watch(struct jit_maps *maps, const struct address_space *space, char id[CODE_ID_SIZE])
{
	pid_t pid = space->local_pid;
	struct jit_map *map;
	int fd;

	snprintf(id, CODE_ID_SIZE, JIT_ID_PREFIX "%d-%" PRIx64, space->pid, space->begin);
	if (table_find(&maps->by_id, id, strlen(id)) || maps->by_id.count == MAX_JIT_MAPS)
		return;
	fd = find_directory(pid);
	if (fd < 0)
		return;
	map = table_get(&maps->by_id, id, strlen(id), sizeof(*map));
	*map = (struct jit_map){ space->pid, space->begin, fd, .owner = last_in_status(pid, "Uid:"),
				 .started = start_of(pid) };
	snprintf(map->name, sizeof(map->name), "perf-%ld.map", last_in_status(pid, "NSpid:"));
}

/* The file may be another user's, or be left from an earlier process with the same id. */
static void try_to_open(struct jit_map *map)
{
	int fd = reopen_regular(find_in_root(map->fd, map->name));
	struct stat status;

	if (fd < 0)
		return;
	map->is_open = !fstat(fd, &status) && (!status.st_uid || status.st_uid == map->owner) &&
		       status.st_nlink == 1 && status.st_mtime >= map->started;
	close(map->is_open ? map->fd : fd);
	if (map->is_open)
		map->fd = fd;
}

static void copy_map(struct code_store *store, struct jit_map *map)
{
	off_t size = MIN(lseek(map->fd, 0, SEEK_END), MAX_MAP_SIZE), done = 0;
	int copy = size > map->copied ? memfd_create("spoor-map", MFD_CLOEXEC) : -1;

	if (copy < 0)
		return;
	while (done < size && sendfile(copy, map->fd, &done, size - done) > 0)
		;
	code_store_put(store, table_key(map), copy, done);
	map->copied = done;
	close(copy);
}

/**
 * jit_maps_collect() - open the maps that have appeared, and store those of ended processes
 * @maps: those so far
 * @history: says which have ended
 * @all: store the others too, if they have grown
 */
void jit_maps_collect(struct jit_maps *maps, const struct mappings *history, bool all)
{
	struct jit_map **list = table_values(&maps->by_id, NULL);

	for (struct jit_map **each = list, *map; (map = *each); each++) {
		const struct address_space *now = mappings_space(history, map->pid,
								 STILL_THERE - 1);
		bool ended = !now || now->begin != map->begin;

		if (!map->is_open)
			try_to_open(map);
		if (map->is_open && (ended || all))
			copy_map(maps->store, map);
		if (!ended)
			continue;
		close(map->fd);
		table_remove(&maps->by_id, map);
	}
	free(list);
}
