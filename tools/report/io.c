// SPDX-License-Identifier: GPL-2.0
/* What each process read and wrote through system calls, by file and by peer. */
#include <limits.h>
#include <stdlib.h>

#include "tools/model/file.h"
#include "tools/report/connections.h"

#define OVERHEAD  200 /* of keeping a row, roughly, in bytes */
#define NR_RECENT 4

/* As on every architecture whose errors are named. */
#define LEVEL_SOCKET 1
#define OPTION_ERROR 4

#define TRANSFERS "?(p)read?(v*|64)|?(p)write*|recv*|send*|splice|copy_file_range|f?(data)sync"

enum io_action {
	IO_READ,
	IO_WRITE,
	IO_SYNC,
	IO_CONNECT,
	IO_ASK, /* for a socket's option */
	IO_CLOSE,
};

struct io_call {
	const char *pattern;
	enum io_action action; /* on its first descriptor */
	bool copies;	       /* it does the opposite on a second one */
	enum key second;
	bool counts_messages; /* in its result, and not bytes */
};

static const struct io_call io_calls[] = {
	{ "@(read|readv|pread64|preadv?(2)|recv?(from|msg))", IO_READ },
	{ "@(write|writev|pwrite64|pwritev?(2)|send?(to|msg))", IO_WRITE },
	{ "recvmmsg?(_time64)", IO_READ, .counts_messages = true },
	{ "sendmmsg", IO_WRITE, .counts_messages = true },
	{ "sendfile?(64)", IO_WRITE, true, KEY(in_fd) },
	{ "@(splice|copy_file_range)", IO_READ, true, KEY(fd_out) },
	{ "@(fsync|fdatasync|sync_file_range?(2))", IO_SYNC },
	{ "connect", IO_CONNECT },
	{ "getsockopt", IO_ASK },
	{ "close", IO_CLOSE },
};

/* Its key is a struct owner, and then the name. */
struct traffic {
	uint64_t calls[IO_SYNC + 1], bytes[IO_WRITE + 1];
	uint64_t ns;
	char process[KERNEL_NAME_SIZE];
};

struct owner {
	int pid;
	int fd; /* of a file that has no name; else -1 */
	int is_peer;
};

/* What a thread's entry has said, and the rows that it used last. */
struct io_state {
	int second_fd;
	bool asks_for_error;
	char address[ADDRESS_SIZE];
	struct traffic *recent[NR_RECENT];
};

static struct table rows;
static size_t memory;
static uint64_t totals[IO_WRITE + 1], nr_unlisted, nr_unnamed;

static const char *name_of(const struct traffic *traffic)
{
	return table_key(traffic) + sizeof(struct owner);
}

static struct owner owner_of(const struct traffic *traffic)
{
	struct owner owner;

	memcpy(&owner, table_key(traffic), sizeof(owner));
	return owner;
}

static struct traffic *find_row(struct owner owner, const char *name)
{
	size_t size = sizeof(owner) + strnlen(name, PATH_MAX);
	char key[sizeof(owner) + PATH_MAX];
	struct traffic *traffic;

	memcpy(mempcpy(key, &owner, sizeof(owner)), name, size - sizeof(owner));
	traffic = table_find(&rows, key, size);
	if (traffic || memory >= MAX_TABLE_MEMORY)
		return traffic;
	memory += size + OVERHEAD;
	return table_get(&rows, key, size, sizeof(*traffic));
}

static void add_traffic(const struct event *event, int fd, const struct file *file,
			enum io_action action, uint64_t bytes)
{
	const struct thread *thread = event->thread;
	struct owner owner = { thread->pid ?: thread->tid, file ? -1 : fd, file && file->peer };
	struct traffic **recent = &thread->account->io->recent[(unsigned int)fd % NR_RECENT];
	const char *name = file ? file->peer ?: file->name : "";
	struct traffic *traffic = *recent;

	if (action != IO_SYNC)
		totals[action] += bytes;
	if (!traffic || memcmp(table_key(traffic), &owner, sizeof(owner)) ||
	    strcmp(name_of(traffic), name))
		traffic = find_row(owner, name);
	*recent = traffic;
	nr_unnamed += !file;
	nr_unlisted += !traffic;
	if (!traffic)
		return;
	if (!*traffic->process || thread->tid == thread->pid)
		memcpy(traffic->process, thread->name, KERNEL_NAME_SIZE - 1);
	traffic->calls[action]++;
	if (action != IO_SYNC)
		traffic->bytes[action] += bytes;
	if (!event->call->late)
		traffic->ns += event->time - event->call->time;
}

static void on_entry(const struct event *event, const struct io_call *io, struct io_state *state)
{
	if (io->copies)
		state->second_fd = event->kind->keyed[io->second] ?
					   event_number(event, io->second) :
					   -1;
	else if (io->action == IO_CONNECT)
		connection_address(event, state->address);
	else if (io->action == IO_ASK)
		state->asks_for_error = event_number(event, KEY(level)) == LEVEL_SOCKET &&
					event_number(event, KEY(optname)) == OPTION_ERROR;
}

static void on_transfer(const struct report *report, const struct event *event,
			const struct io_call *io, const struct io_state *state)
{
	int64_t result = event_number(event, KEY(ret));
	uint64_t bytes = io->counts_messages ? event_number(event, KEY(bytes)) : MAX(result, 0);
	const struct call *call = event->call;

	add_traffic(event, call->fd, call->file, io->action, bytes);
	if (io->copies)
		add_traffic(event, state->second_fd, file_of(event, state->second_fd),
			    io->action == IO_READ ? IO_WRITE : IO_READ, bytes);
	if (result)
		connections_settle(report, event, MIN(result, 0));
}

static void on_exit_call(const struct report *report, const struct event *event,
			 const struct io_call *io, const struct io_state *state)
{
	if (io->action == IO_CONNECT)
		connections_begin(report, event, state->address);
	else if (io->action == IO_CLOSE)
		connections_close(event);
	else if (io->action != IO_ASK)
		on_transfer(report, event, io, state);
	else if (state->asks_for_error && event->kind->keyed[KEY(optval_value)] &&
		 !event_number(event, KEY(ret)))
		connections_settle(report, event, -event_number(event, KEY(optval_value)));
}

static bool takes(const struct kind *kind)
{
	for (const struct io_call *io = io_calls;
	     kind->call && io < io_calls + ARRAY_SIZE(io_calls); io++) {
		if (!like(kind->call, io->pattern))
			continue;
		kind->declared->io = io;
		return kind->role == ROLE_CALL_EXIT || io->copies || io->action == IO_CONNECT ||
		       io->action == IO_ASK;
	}
	return false;
}

static void step(struct report *report, const struct event *event)
{
	const struct io_call *io = event->kind->declared->io;
	bool is_entry = event->kind->role == ROLE_CALL_ENTRY;
	struct account *account;

	if (!is_entry && event->time < report->from)
		return;
	if (!has_tid(event) || (!is_entry && (!event->call || event->call->unsure))) {
		nr_unlisted += !is_entry && io->action <= IO_SYNC;
		return;
	}
	account = account_of(event->thread);
	if (!account->io)
		account->io = xcalloc(1, sizeof(*account->io));
	if (is_entry)
		on_entry(event, io, account->io);
	else
		on_exit_call(report, event, io, account->io);
}

static int by_bytes(const void *left, const void *right)
{
	const struct traffic *a = left, *b = right;

	return DESCENDING(a->bytes[IO_READ] + a->bytes[IO_WRITE], b->bytes[IO_READ] + b->bytes[IO_WRITE]) ?:
		       DESCENDING(a->ns, b->ns);
}

static void list_rows(struct section *section, struct traffic **all, bool peers)
{
	const char *what = peers ? "peer" : "file";
	const struct column columns[] = {
		{ "process", "process", CELL_TEXT },
		{ "pid", "pid", CELL_ID },
		{ "read_bytes", "read", CELL_BYTES },
		{ "reads", "reads", CELL_COUNT },
		{ "written_bytes", "written", CELL_BYTES },
		{ "writes", "writes", CELL_COUNT },
		{ "syncs", peers ? NULL : "syncs", CELL_COUNT },
		{ "total_ns", "time", CELL_DURATION },
		{ "fd", NULL, CELL_ID },
		{ what, NULL, CELL_TEXT },
		{ "", what, CELL_TEXT },
		{},
	};
	struct sheet *sheet =
		peers ? section_add_sheet(section, "peers", "By process and peer", columns) :
			section_add_sheet(section, "files", "By process and file", columns);

	for (struct traffic **each = all; *each; each++) {
		const struct traffic *traffic = *each;
		struct owner owner = owner_of(traffic);
		char number[FORMAT_SIZE];

		if (owner.is_peer != peers)
			continue;
		snprintf(number, sizeof(number), "(descriptor %d)", owner.fd);
		sheet_add_name(sheet, traffic->process);
		sheet_add_id(sheet, owner.pid);
		for (enum io_action action = IO_READ; action <= IO_WRITE; action++) {
			sheet_add_number(sheet, traffic->bytes[action]);
			sheet_add_number(sheet, traffic->calls[action]);
		}
		sheet_add_number(sheet, traffic->calls[IO_SYNC]);
		sheet_add_number(sheet, traffic->ns);
		sheet_add_id(sheet, owner.fd);
		sheet_add_name(sheet, name_of(traffic));
		sheet_add_text(sheet, *name_of(traffic) ? name_of(traffic) : number);
	}
}

static void finish(struct report *report, struct section *section)
{
	struct traffic **all = table_values(&rows, by_bytes);
	char read[FORMAT_SIZE], written[FORMAT_SIZE];

	list_rows(section, all, false);
	list_rows(section, all, true);
	free(all);
	connections_list(report, section);
	if (nr_unlisted)
		section_add_caveat(
			section, "The tables leave out %s call%s whose entry is not known%s.",
			COUNT(nr_unlisted), plural(nr_unlisted),
			memory >= MAX_TABLE_MEMORY ? ", or that came after they were full" : "");
	if (nr_unnamed && !machine_records(report->machine, "syscall_exit_close"))
		section_add_caveat(section, "To name the descriptors, record with -y.");
	section->summary = document_printf(
		"The recorded calls read %s and wrote %s. What went through mappings or io_uring is not seen.",
		format_size(read, totals[IO_READ]), format_size(written, totals[IO_WRITE]));
	section->figure = document_printf("%s", written);
	section->figure_label = document_printf("written, %s read", read);
}

static void reset(struct report *report)
{
	struct thread **all = threads_list(&report->machine->threads);

	for (struct thread **each = all; *each; each++) {
		struct io_state *state = (*each)->account ? (*each)->account->io : NULL;

		if (state)
			memset(state->recent, 0, sizeof(state->recent));
	}
	free(all);
	table_clear(&rows, NULL);
	memset(totals, 0, sizeof(totals));
	memory = 0;
	nr_unlisted = 0;
	nr_unnamed = 0;
	connections_reset();
}

const struct analysis io_analysis = {
	.key = "io",
	.title = "Input and output",
	.events = { "?(compat_)syscall_exit_@(" TRANSFERS "|connect)" },
	.needs = "-y -s 'read,write,send*,recv*,connect'",
	.uses = "?(compat_)syscall_@(entry|exit)_@(" TRANSFERS "|connect|getsockopt|close)",
	.if_unsure = "Unsure: counts and totals may be too low, and files may lack their names.",
	.takes = takes,
	.looks_back = true,
	.reaches_back = true,
	.step = step,
	.finish = finish,
	.reset = reset,
};
