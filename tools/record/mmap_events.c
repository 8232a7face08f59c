// SPDX-License-Identifier: GPL-2.0
/* No tracepoint tells of mappings on every kernel. A perf event that counts nothing does. */
#include <errno.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <time.h>
#include <unistd.h>

#include "tools/record/failure.h"
#include "tools/record/mmap_events.h"
#include "tools/trace/metadata.h"

#define RING_SIZE (256 << 10)
/* A ring with less room than this may have refused a record. */
#define LARGEST_RECORD (PATH_MAX + 256)

/* A perf event ends for good when its CPU goes offline. A new @generation shows that it did. */
struct perf_ring {
	int fd;
	struct perf_event_mmap_page *page; /* or NULL */
	ino_t generation;
};

/* Each ends with its time. */
union perf_record {
	struct perf_event_header header;
	struct {
		struct perf_event_header header;
		uint32_t pid, ppid, tid;
	} fork;
	struct {
		struct perf_event_header header;
		uint32_t pid, tid;
		uint64_t start, size, offset;
		union {
			struct {
				uint32_t major, minor;
				uint64_t inode, generation;
			};
			struct {
				uint8_t id_size, padding[3], id[20];
			};
		};
		uint32_t protection, flags;
		char path[];
	} map;
	char bytes[1 << 16];
};

struct batch {
	struct mmap_event *list;
	size_t count;
};

/*
 * This directory gets a new inode whenever the CPU comes online, after a suspend too.
 *
 * Return: the inode's number, or 0 if the CPU is offline.
 */
static ino_t cpu_generation(unsigned int cpu)
{
	char path[64];
	struct stat status;

	snprintf(path, sizeof(path), "/sys/devices/system/cpu/cpu%u/topology", cpu);
	return stat(path, &status) ? 0 : status.st_ino;
}

static void close_ring(struct perf_ring *ring)
{
	if (!ring->page)
		return;
	munmap(ring->page, getpagesize() + RING_SIZE);
	close(ring->fd);
	ring->page = NULL;
}

/* Return: 0 or a negative errno. */
static int open_ring(struct mmap_events *events, unsigned int cpu)
{
	struct perf_event_attr attributes = {
		.size = sizeof(attributes),
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_DUMMY,
		.sample_type = PERF_SAMPLE_TIME,
		.sample_id_all = 1,
		.mmap = 1,
		.mmap2 = 1,
		.build_id = 1,
		.comm = 1,
		.comm_exec = 1,
		.task = 1,
		.use_clockid = 1,
		.clockid = CLOCK_MONOTONIC,
		.watermark = 1,
		.wakeup_watermark = 1,
	};
	struct perf_ring *ring = &events->rings[cpu];
	void *page;
	int err;

	ring->generation = cpu_generation(cpu);
	ring->fd = syscall(SYS_perf_event_open, &attributes, -1, cpu, -1, PERF_FLAG_FD_CLOEXEC);
	if (ring->fd < 0)
		return errno == ENODEV || !events->host->possible[cpu] ? 0 : -errno;
	page = mmap(NULL, getpagesize() + RING_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, ring->fd,
		    0);
	if (page == MAP_FAILED) {
		err = -errno;
		close(ring->fd);
		return err;
	}
	ring->page = page;
	return epoll_ctl(events->epoll, EPOLL_CTL_ADD, ring->fd, &(struct epoll_event){ EPOLLIN }) ?
		       -errno :
		       0;
}

/**
 * mmap_events_open() - begin to listen on every CPU, or exit with a message
 * @events: zeroed
 * @host: which outlives it
 */
void mmap_events_open(struct mmap_events *events, const struct host *host)
{
	int err;

	events->host = host;
	events->rings = xcalloc(host->nr_cpus, sizeof(*events->rings));
	events->checked = spoor_clock_now();
	events->taken_until = events->checked;
	events->epoll = epoll_create1(EPOLL_CLOEXEC);
	err = events->epoll < 0 ? -errno : 0;
	for (unsigned int cpu = 0; !err && cpu < host->nr_cpus; cpu++)
		err = open_ring(events, cpu);
	if (err)
		die("user stacks need perf_event_open() to tell of mappings, which failed: %s; allow that call, or record no user stacks",
		    strerror(-err));
}

/**
 * mmap_events_check_cpus() - listen on the CPUs that have come, or come back
 * @events: whose rings have just been emptied
 *
 * Return: the time from which events may be missing for that reason, or 0.
 */
uint64_t mmap_events_check_cpus(struct mmap_events *events)
{
	uint64_t now = spoor_clock_now(), since = 0;

	for (unsigned int cpu = 0; cpu < events->host->nr_cpus; cpu++) {
		ino_t generation = events->host->possible[cpu] ? cpu_generation(cpu) : 0;

		if (!generation ||
		    (generation == events->rings[cpu].generation && events->rings[cpu].page))
			continue;
		close_ring(&events->rings[cpu]);
		open_ring(events, cpu);
		since = events->checked;
	}
	events->checked = now;
	return since;
}

static void copy_out(void *to, const struct perf_ring *ring, uint64_t position, size_t size)
{
	const char *data = (char *)ring->page + getpagesize();
	size_t offset = position % RING_SIZE, first = MIN(size, RING_SIZE - offset);

	memcpy(mempcpy(to, data + offset, first), data, size - first);
}

static void add_mapping(struct batch *batch, const union perf_record *record, uint64_t time)
{
	struct mmap_event *event = APPEND(batch->list, batch->count);

	*event = (struct mmap_event){
		.type = MMAP_EVENT_MAP,
		.time = time,
		.pid = record->map.pid,
		.start = record->map.start,
		.end = record->map.start + record->map.size,
		.offset = record->map.offset,
		.path = xstrdup(record->map.path),
	};
	if (record->header.misc & PERF_RECORD_MISC_MMAP_BUILD_ID) {
		spell_build_id(event->build_id, record->map.id,
			       MIN(record->map.id_size, sizeof(record->map.id)));
	} else {
		event->device = makedev(record->map.major, record->map.minor);
		event->inode = record->map.inode;
	}
}

static void add_record(struct batch *batch, const union perf_record *record, uint64_t time)
{
	uint32_t type = record->header.type, pid = record->fork.pid;

	if (type == PERF_RECORD_MMAP2)
		add_mapping(batch, record, time);
	else if (type == PERF_RECORD_FORK && pid == record->fork.tid)
		*APPEND(batch->list, batch->count) = (struct mmap_event){ MMAP_EVENT_FORK, time,
									  pid, record->fork.ppid };
	else if (type == PERF_RECORD_COMM && record->header.misc & PERF_RECORD_MISC_COMM_EXEC)
		*APPEND(batch->list, batch->count) = (struct mmap_event){ MMAP_EVENT_EXEC, time,
									  pid };
}

/* The kernel tells of a loss only with the next record that fits, which may be much later. */
static void read_ring(struct batch *batch, struct perf_ring *ring, uint64_t since, uint64_t until)
{
	uint64_t head = __atomic_load_n(&ring->page->data_head, __ATOMIC_ACQUIRE);
	uint64_t first = ring->page->data_tail, tail = first, time;
	static union perf_record record;

	for (; tail < head; tail += record.header.size) {
		copy_out(&record, ring, tail, sizeof(record.header));
		copy_out(&record, ring, tail, record.header.size);
		memcpy(&time, record.bytes + record.header.size - sizeof(time), sizeof(time));
		if (time >= until)
			break;
		add_record(batch, &record, time);
		since = time;
	}
	__atomic_store_n(&ring->page->data_tail, tail, __ATOMIC_SEQ_CST);
	if (__atomic_load_n(&ring->page->data_head, __ATOMIC_SEQ_CST) - first >
	    RING_SIZE - LARGEST_RECORD)
		*APPEND(batch->list, batch->count) = (struct mmap_event){ MMAP_EVENT_LOSS,
									  since + 1 };
}

static int by_time(const void *left, const void *right)
{
	const struct mmap_event *a = left, *b = right;

	return (a->time > b->time) - (a->time < b->time);
}

/**
 * mmap_events_take() - hand out what has happened until now, in the order of time
 * @events: the rings
 * @take: gets each event, which lasts as long as the call
 * @data: for @take
 *
 * Whatever caused one of those events was written before it, and so is among them.
 */
void mmap_events_take(struct mmap_events *events,
		      void (*take)(void *data, const struct mmap_event *event), void *data)
{
	struct epoll_event ready[16];
	struct batch batch = {};
	uint64_t now;

	epoll_wait(events->epoll, ready, ARRAY_SIZE(ready), 0);
	now = spoor_clock_now();
	for (unsigned int cpu = 0; cpu < events->host->nr_cpus; cpu++)
		if (events->rings[cpu].page)
			read_ring(&batch, &events->rings[cpu], events->taken_until, now);
	events->taken_until = now;
	if (batch.count)
		qsort(batch.list, batch.count, sizeof(*batch.list), by_time);
	for (size_t i = 0; i < batch.count; i++) {
		take(data, &batch.list[i]);
		free(batch.list[i].path);
	}
	free(batch.list);
}
