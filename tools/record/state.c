// SPDX-License-Identifier: GPL-2.0
/*
 * The state stream lists what exists when a trace begins: threads, their open files, and the
 * names of block devices and interrupts. It is read from /proc and /sys, where
 * anything may vanish at any moment, into packets like those of a ring.
 */
#include <ctype.h>
#include <dirent.h>
#include <endian.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "tools/record/failure.h"
#include "tools/record/scope.h"
#include "tools/record/state.h"
#include "tools/trace/files.h"

#if BYTE_ORDER == BIG_ENDIAN
#define ESCAPE (SPOOR_ID_EXTENDED << (16 - SPOOR_ID_BITS))
#else
#define ESCAPE SPOOR_ID_EXTENDED
#endif

#define PACKET_SIZE (64 << 10)
/* Chunks cut by size reuse a capture, so that capturing takes one part in this many of the time. */
#define TIME_SHARE 10

enum {
	STATE_THREAD,
	STATE_FILE_EVENT,
	STATE_BLOCK_DEVICE,
	STATE_IRQ,
	STATE_CGROUP,
	STATE_CWD,
	STATE_SOCKET,
};

/* clang-format off */
#define NUMBER(name, type) { name, type, SPOOR_FIELD_SIGNED, sizeof(int32_t), 1 }
#define TEXT(name) { name, "char", SPOOR_FIELD_DYNAMIC | SPOOR_FIELD_TEXT, 1, 1 }
/* clang-format on */

/* Each has its numbers first, of 32 bits, and then its texts. */
static const struct spoor_field thread_fields[] = {
	NUMBER("tid", "pid_t"),	   NUMBER("pid", "pid_t"), NUMBER("ppid", "pid_t"),
	NUMBER("unshared", "int"), TEXT("name"),	   TEXT("state"),
};

static const struct spoor_role thread_roles[ARRAY_SIZE(thread_fields)] = {
	{ SPOOR_ROLE_PID },
	{ SPOOR_ROLE_PID },
	{ SPOOR_ROLE_PID },
};

static const struct spoor_field file_fields[] = {
	NUMBER("pid", "pid_t"),	   NUMBER("fd", "int"),	       NUMBER("flags", "int"),
	NUMBER("delay_us", "int"), NUMBER("unchanged", "int"), TEXT("path"),
};

static const struct spoor_role file_roles[ARRAY_SIZE(file_fields)] = {
	{ SPOOR_ROLE_PID },
	{ SPOOR_ROLE_FD },
	[5] = { SPOOR_ROLE_PATH },
};

static const struct spoor_field cwd_fields[] = {
	NUMBER("pid", "pid_t"),
	NUMBER("delay_us", "int"),
	NUMBER("unchanged", "int"),
	TEXT("path"),
};

static const struct spoor_role cwd_roles[ARRAY_SIZE(cwd_fields)] = {
	{ SPOOR_ROLE_PID },
	[3] = { SPOOR_ROLE_PATH },
};

static const struct spoor_field socket_fields[] = {
	TEXT("name"),
	TEXT("protocol"),
	TEXT("local"),
	TEXT("peer"),
};

static const struct spoor_field block_device_fields[] = {
	{ "dev", "dev_t", 0, sizeof(uint32_t), 1 },
	TEXT("name"),
};

static const struct spoor_field irq_fields[] = {
	NUMBER("irq", "int"),
	TEXT("name"),
};

static const struct spoor_field cgroup_fields[] = {
	NUMBER("pid", "pid_t"),
	TEXT("path"),
};

static const struct spoor_role cgroup_roles[ARRAY_SIZE(cgroup_fields)] = {
	{ SPOOR_ROLE_PID },
};

static const struct spoor_event events[] = {
	[STATE_THREAD] = { "state_thread", thread_fields, ARRAY_SIZE(thread_fields),
			   .roles = thread_roles },
	[STATE_FILE_EVENT] = { "state_file", file_fields, ARRAY_SIZE(file_fields),
			       .roles = file_roles },
	[STATE_BLOCK_DEVICE] = { "state_block_device", block_device_fields,
				 ARRAY_SIZE(block_device_fields) },
	[STATE_IRQ] = { "state_irq", irq_fields, ARRAY_SIZE(irq_fields) },
	[STATE_CGROUP] = { "state_cgroup", cgroup_fields, ARRAY_SIZE(cgroup_fields),
			   .roles = cgroup_roles },
	[STATE_CWD] = { "state_cwd", cwd_fields, ARRAY_SIZE(cwd_fields), .roles = cwd_roles },
	[STATE_SOCKET] = { "state_socket", socket_fields, ARRAY_SIZE(socket_fields) },
};

/* Those of one event, whose texts together are shorter than twice PATH_MAX. */
struct state_values {
	int32_t numbers[5];
	const char *texts[4];
};

#define MAX_FIELDS_SIZE (sizeof(struct state_values) + 2 * PATH_MAX)

/**
 * struct capture - the stream being made
 * @session: what it is for
 * @out: takes the finished packets
 * @files: NULL unless readers may follow descriptors
 * @pid: the kernel's id of the process being read
 * @own_pid: its id in /proc
 * @process: its directory there
 * @packet: the header of the one being filled
 * @used: bytes of @records
 * @records: its records
 */
struct capture {
	const struct session *session;
	FILE *out;
	struct open_files *files;
	pid_t pid, own_pid;
	int process;
	struct spoor_packet packet;
	size_t used;
	char records[PACKET_SIZE - sizeof(struct spoor_packet)];
};

static void close_packet(struct capture *capture)
{
	struct spoor_packet *packet = &capture->packet;

	packet->content_size = (sizeof(*packet) + capture->used) * 8;
	packet->packet_size = packet->content_size;
	fwrite(packet, sizeof(*packet), 1, capture->out);
	fwrite(capture->records, 1, capture->used, capture->out);

	packet->packet_seq_num++;
	packet->records_before += packet->records;
	packet->records = 0;
	capture->used = 0;
}

static void add_bytes(struct capture *capture, const void *data, size_t size)
{
	memcpy(capture->records + capture->used, data, size);
	capture->used += size;
}

/* Babeltrace 2.0 shows an empty text as the one before it. */
static const char *never_empty(const char *text)
{
	return *text ? text : "(empty)";
}

/* Every record has the time at which the capture began. */
static void add_record(struct capture *capture, int id, struct state_values values)
{
	struct spoor_extended_header header = {
		.escape = ESCAPE,
		.id = id,
		.timestamp = capture->packet.timestamp_begin,
	};
	size_t nr_texts = 0;

	while (nr_texts < ARRAY_SIZE(values.texts) && values.texts[nr_texts])
		nr_texts++;
	if (sizeof(capture->records) - capture->used < sizeof(header) + MAX_FIELDS_SIZE)
		close_packet(capture);
	add_bytes(capture, &header, sizeof(header));
	add_bytes(capture, values.numbers, (events[id].nr_fields - nr_texts) * sizeof(int32_t));
	for (size_t i = 0; i < nr_texts; i++)
		add_bytes(capture, &(uint16_t){ strlen(never_empty(values.texts[i])) },
			  sizeof(uint16_t));
	for (size_t i = 0; i < nr_texts; i++)
		add_bytes(capture, never_empty(values.texts[i]),
			  strlen(never_empty(values.texts[i])));
	capture->packet.records++;
}

static void walk(struct capture *capture, int parent, const char *path,
		 void (*visit)(struct capture *capture, int dir, const char *name))
{
	DIR *listing = open_listing(parent, path, 0);
	const char *name;

	if (!listing)
		return;
	while ((name = next_entry(listing)))
		visit(capture, dirfd(listing), name);
	closedir(listing);
}

/* Reads the start of the file @name/@file, less a final newline. Return: false if it is empty. */
static bool read_in(int dir, const char *name, const char *file, char *text, size_t size)
{
	char path[NAME_MAX + 16];
	ssize_t length;
	int fd;

	snprintf(path, sizeof(path), "%s/%s", name, file);
	fd = openat(dir, path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return false;
	length = read(fd, text, size - 1);
	close(fd);
	if (length > 0 && text[length - 1] == '\n')
		length--;
	if (length <= 0)
		return false;
	text[length] = '\0';
	return true;
}

static int32_t number_in(const char *text)
{
	return strtol(text, NULL, 10);
}

/* "TID (NAME) STATE PPID ...", where the name may hold anything, parentheses too. */
static void visit_thread(struct capture *capture, int dir, const char *name)
{
	struct spoor_task_ids ids = { .tid = number_in(name), .pid = capture->pid };
	char stat[256], *start, *end;
	int unshared;

	if (!read_in(dir, name, "stat", stat, sizeof(stat)))
		return;
	start = strchr(stat, '(');
	end = strrchr(stat, ')');
	if (!start || !end || strlen(end) < sizeof(") S"))
		return;
	end[0] = '\0';
	end[3] = '\0';
	ids.ppid = number_in(end + 4);
	unshared = capture->files ? unshared_by_thread(capture->own_pid, ids.tid) : 0;
	if (pidns_translate(&capture->session->pidns, &ids))
		add_record(capture, STATE_THREAD,
			   (struct state_values){ { ids.tid, ids.pid, ids.ppid, unshared },
						  { start + 1, end + 2 } });
}

static bool read_link(const struct capture *capture, const char *link, char target[PATH_MAX])
{
	ssize_t length = readlinkat(capture->process, link, target, PATH_MAX - 1);

	target[length < 0 ? 0 : length] = '\0';
	return length >= 0;
}

/* Whatever has been read so far was read within this many microseconds of the records' time. */
static int32_t delay_of(const struct capture *capture)
{
	return MIN((spoor_clock_now() - capture->packet.timestamp_begin) / 1000 + 1, INT32_MAX);
}

/* Only a snapshot can end before its state is read. */
static bool is_unchanged(const struct capture *capture, const char *link, const char *target)
{
	return capture->files && capture->session->options->has_snapshots &&
	       open_file_is_unchanged(capture->files, capture->pid, link, target);
}

static void visit_file(struct capture *capture, int dir, const char *name)
{
	const struct socket_ends *socket = NULL;
	char link[NAME_MAX + 16], path[PATH_MAX];
	int fd = number_in(name), flags = -1;

	snprintf(link, sizeof(link), "fd/%s", name);
	if (!read_link(capture, link, path))
		return;
	if (capture->files) {
		flags = open_file_flags(capture->process, fd);
		socket = open_file_socket(capture->files, capture->process, capture->own_pid, link,
					  path);
	}
	if (socket)
		add_record(capture, STATE_SOCKET,
			   (struct state_values){
				   {}, { path, socket->protocol, socket->local, socket->peer } });
	add_record(capture, STATE_FILE_EVENT,
		   (struct state_values){ { capture->pid, fd, flags, delay_of(capture),
					    is_unchanged(capture, link, path) },
					  { path } });
}

static void add_cwd(struct capture *capture)
{
	char path[PATH_MAX];

	if (read_link(capture, "cwd", path))
		add_record(capture, STATE_CWD,
			   (struct state_values){ { capture->pid, delay_of(capture),
						    is_unchanged(capture, "cwd", path) },
						  { path } });
}

static void add_cgroup(struct capture *capture, const char *name)
{
	char *file = xasprintf("/proc/%s/cgroup", name), *path = read_keyed_line(file, "0::");

	if (path && strlen(path) < PATH_MAX)
		add_record(capture, STATE_CGROUP,
			   (struct state_values){ { capture->pid }, { path } });
	free(path);
	free(file);
}

static void visit_process(struct capture *capture, int dir, const char *name)
{
	if (!isdigit((unsigned char)*name) || !scope_has(capture->session, number_in(name)))
		return;
	capture->own_pid = number_in(name);
	capture->pid = pidns_kernel_pid(&capture->session->pidns, capture->own_pid);
	capture->process = capture->pid ? openat(dir, name, O_PATH | O_CLOEXEC) : -1;
	if (capture->process < 0)
		return;
	walk(capture, capture->process, "task", visit_thread);
	add_cgroup(capture, name);
	walk(capture, capture->process, "fd", visit_file);
	if (capture->files)
		add_cwd(capture);
	close(capture->process);
}

static void visit_block_device(struct capture *capture, int dir, const char *name)
{
	char numbers[32], *minor;
	uint32_t dev;

	if (!read_in(dir, name, "dev", numbers, sizeof(numbers)))
		return;
	dev = strtoul(numbers, &minor, 10) << capture->session->info.dev_minor_bits;
	if (*minor == ':')
		add_record(capture, STATE_BLOCK_DEVICE,
			   (struct state_values){ { dev | number_in(minor + 1) }, { name } });
}

static void visit_irq(struct capture *capture, int dir, const char *name)
{
	char actions[PATH_MAX];

	if (read_in(dir, name, "actions", actions, sizeof(actions)))
		add_record(capture, STATE_IRQ,
			   (struct state_values){ { number_in(name) }, { actions } });
}

/**
 * state_declare() - describe the state's stream in the metadata
 * @session: the session
 */
void state_declare(const struct session *session)
{
	unsigned int stream_id = session->options->nr_channels;

	spoor_metadata_add_stream(session->metadata, stream_id, STATE_FILE, NULL, 0);
	for (unsigned int id = 0; id < ARRAY_SIZE(events); id++)
		spoor_metadata_add_event(session->metadata, stream_id, id, &events[id]);
}

/**
 * state_capture() - read the state as it is now, with only the tasks that are in scope
 * @dump: is replaced; if there is no memory for that, the recording fails
 * @session: the session
 */
void state_capture(struct state_dump *dump, const struct session *session)
{
	struct capture *capture = xcalloc(1, sizeof(*capture));
	uint64_t now = spoor_clock_now();

	free(dump->data);
	dump->data = NULL;
	dump->size = 0;
	capture->files = dump->for_descriptors ? &dump->files : NULL;
	capture->session = session;
	capture->packet = (struct spoor_packet){
		.magic = SPOOR_PACKET_MAGIC,
		.stream_id = session->options->nr_channels,
		.timestamp_begin = now,
		.timestamp_end = now,
	};
	capture->out = open_memstream(&dump->data, &dump->size);
	if (capture->out) {
		if (session->pidns.owns_proc)
			walk(capture, AT_FDCWD, "/proc", visit_process);
		walk(capture, AT_FDCWD, "/sys/class/block", visit_block_device);
		walk(capture, AT_FDCWD, "/sys/kernel/irq", visit_irq);
		close_packet(capture);
	}
	if (!capture->out || (ferror(capture->out) | fclose(capture->out)))
		fail_recording("no memory for the state of the tasks; try --no-state");
	open_files_end_capture(&dump->files);
	dump->expires = now + (spoor_clock_now() - now) * TIME_SHARE;
	free(capture);
}
