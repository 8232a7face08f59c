// SPDX-License-Identifier: GPL-2.0
/*
 * Follows the executable mappings of the processes in scope, and gives each trace those that it may
 * need. Where changes may have been missed, the history ends, so that no address gets a stale name.
 */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/sysmacros.h>

#include "tools/record/failure.h"
#include "tools/record/scope.h"
#include "tools/record/user_code.h"

/* In mappings. Beyond this, a snapshot lacks those of the processes that ended first. */
#define MAX_HISTORY	(1 << 17)
#define KEPT_IF_LIVE_NS 2000000000
#define MAX_CODE_FILES	(1 << 17)
#define ANONYMOUS_PATH	"[anonymous]"

static struct address_space *current_space(const struct user_code *code, pid_t pid)
{
	return mappings_space(&code->history, pidns_kernel_pid(&code->session->pidns, pid),
			      STILL_THERE - 1);
}

static struct address_space *begin_space(struct user_code *code, uint64_t time, pid_t pid,
					 const struct address_space *parent)
{
	int kernel_pid = pidns_kernel_pid(&code->session->pidns, pid);
	struct address_space *space;

	if (!kernel_pid)
		return NULL;
	space = mappings_begin(&code->history, time, kernel_pid, parent);
	space->local_pid = pid;
	return space;
}

static bool is_generated(const char *path)
{
	return !*path || like(path, "@(//anon|/memfd:*|/dev/zero*|\\[@(anon*|heap|stack)\\])");
}

static void add_mapping(struct user_code *code, struct address_space *space,
			const struct mmap_event *event)
{
	struct mapping mapping = { event->time, event->start, event->end, event->offset };
	const char *path = event->path;
	char id[CODE_ID_SIZE];

	binaries_identify(&code->binaries, event, id);
	/* A program may be run from a memfd, and then has a build id. */
	if (is_generated(path) && !is_build_id(id)) {
		jit_maps_watch(&code->jit_maps, space, id);
		mapping.offset = mapping.start;
		path = ANONYMOUS_PATH;
	}
	if (code->history.files.count >= MAX_CODE_FILES)
		mapping.file = mappings_file(&code->history, UNKNOWN_CODE_ID, "");
	else
		mapping.file = mappings_file(&code->history, id, path);
	mappings_add(&code->history, space, mapping);
}

/* "START-END r-xp OFFSET MAJOR:MINOR INODE PATH". Return: false unless it is executable. */
static bool parse_mapping(char *line, struct mmap_event *event)
{
	unsigned int major;

	event->start = strtoull(line, &line, 16);
	event->end = strtoull(line + 1, &line, 16);
	if (strlen(line) < sizeof(" r-xp") || line[3] != 'x')
		return false;
	event->offset = strtoull(line + strlen(" r-xp"), &line, 16);
	major = strtoul(line, &line, 16);
	event->device = makedev(major, strtoul(line + 1, &line, 16));
	event->inode = strtoull(line, &line, 10);
	event->path = line + strspn(line, " ");
	event->path[strcspn(event->path, "\n")] = '\0';
	return true;
}

static void scan_process(struct user_code *code, pid_t pid)
{
	struct mmap_event event = { MMAP_EVENT_MAP, spoor_clock_now(), pid };
	char *path = xasprintf("/proc/%d/maps", pid), *line = NULL;
	FILE *maps = code->session->pidns.owns_proc ? fopen(path, "re") : NULL;
	struct address_space *space = NULL;
	size_t room = 0;

	while (maps && getline(&line, &room, maps) > 0) {
		if (!parse_mapping(line, &event))
			continue;
		space = space ?: begin_space(code, event.time, pid, NULL);
		/* Those that it maps later must find room. */
		if (!space || space->nr_mappings >= MAX_MAPPINGS / 2)
			break;
		add_mapping(code, space, &event);
	}
	if (maps)
		fclose(maps);
	free(line);
	free(path);
}

static void scan_new_processes(struct user_code *code)
{
	DIR *listing = open_listing(AT_FDCWD, "/proc", 0);
	const char *name;

	while (listing && (name = next_entry(listing))) {
		pid_t pid = strtol(name, NULL, 10);

		if (pid > 0 && !current_space(code, pid) && scope_has(code->session, pid))
			scan_process(code, pid);
	}
	if (listing)
		closedir(listing);
}

static void lose_history(struct user_code *code, uint64_t time)
{
	for_each_space(space, &code->history)
		mappings_end(&code->history, space, MAX(time, space->begin));
	code->needs_rescan = true;
}

static void take_event(void *data, const struct mmap_event *event)
{
	struct user_code *code = data;
	struct address_space *space, *parent;

	if (event->type == MMAP_EVENT_LOSS)
		lose_history(code, event->time);
	if (code->needs_rescan || !event->pid)
		return;
	space = current_space(code, event->pid);
	parent = event->parent ? current_space(code, event->parent) : NULL;
	if (event->type == MMAP_EVENT_FORK) {
		mappings_end(&code->history, space, event->time);
		space = NULL;
	}
	if (!space && !parent && event->pid != code->command &&
	    !scope_has(code->session, event->pid))
		return;

	if (parent || event->type == MMAP_EVENT_EXEC)
		begin_space(code, event->time, event->pid, parent);
	else if (space && space->nr_mappings < MAX_MAPPINGS)
		add_mapping(code, space, event);
	else
		scan_process(code, event->pid);
}

/* Copying takes time, during which more files may have to be opened. */
static void process_events(struct user_code *code)
{
	for (int round = 0; round < MAX_OPEN_BINARIES; round++) {
		mmap_events_take(&code->events, take_event, code);
		if (code->needs_rescan)
			scan_new_processes(code);
		code->needs_rescan = false;
		if (!binaries_copy_one(&code->binaries))
			break;
	}
	while (binaries_copy_one(&code->binaries))
		;
}

static void send_log(struct user_code *code, struct series *continuous)
{
	if (code->session->options->sends_frames)
		mappings_log_horizon(code->history.log, code->events.taken_until);
	scratch_end(&code->log);
	if (code->log.length)
		series_append_file(continuous, MAPPINGS_FILE, code->log.text, code->log.length);
	code->history.log = scratch_begin(&code->log);
}

/**
 * user_code_init() - begin to listen for mappings, or exit with a message
 * @code: zeroed
 * @session: which has its scope
 * @command: the process that is followed from its exec on, or 0
 */
void user_code_init(struct user_code *code, const struct session *session, pid_t command)
{
	code->session = session;
	code->command = command;
	code->history.log = scratch_begin(&code->log);
	code->jit_maps.store = &code->store;
	mmap_events_open(&code->events, &session->host);
	spoor_metadata_add_number(session->metadata, 1, "user_stacks");
}

/**
 * user_code_start() - take in the processes that run already
 * @code: whose session is about to start
 * @output: where their symbols go
 * @mover: the main thread's
 */
void user_code_start(struct user_code *code, struct trace_output *output, struct mover *mover)
{
	if (!code->session)
		return;
	code->store.output = output;
	code->store.mover = mover;
	binaries_init(&code->binaries, &code->store);
	code->needs_rescan = true;
	process_events(code);
}

/**
 * user_code_update() - take in what has been mapped
 * @code: which has started
 * @continuous: is told of it, if it has an open trace
 */
void user_code_update(struct user_code *code, struct series *continuous)
{
	const struct record_options *options;

	if (!code->session)
		return;
	options = code->session->options;
	process_events(code);
	/* Only a later chunk or a snapshot needs the mappings of the past again. */
	if (options->live && !options->rotates)
		mappings_prune(&code->history, 0, code->events.taken_until - KEPT_IF_LIVE_NS);
	if (code->history.size > MAX_HISTORY)
		mappings_prune(&code->history, MAX_HISTORY * 3 / 4, STILL_THERE);
	send_log(code, continuous);
}

/**
 * user_code_sweep() - look for what no event tells of; about once a second
 * @code: which has started
 * @continuous: as for user_code_update()
 */
void user_code_sweep(struct user_code *code, struct series *continuous)
{
	uint64_t missed_since;

	if (!code->session)
		return;
	for_each_space(space, &code->history)
		space->has_gone = space->end == STILL_THERE && kill(space->local_pid, 0) &&
				  errno == ESRCH;
	/* The last events of those processes, such as their forks, come first. */
	process_events(code);
	for_each_space(space, &code->history)
		if (space->has_gone)
			mappings_end(&code->history, space, code->events.taken_until);
	missed_since = mmap_events_check_cpus(&code->events);
	if (missed_since)
		lose_history(code, missed_since);
	else if (code->session->options->nr_cgroups)
		scan_new_processes(code);
	jit_maps_collect(&code->jit_maps, &code->history, false);
	user_code_update(code, continuous);
}

/**
 * user_code_begin_trace() - give a trace the mappings so far
 * @code: which has started
 * @series: whose trace has been begun and, if it is a snapshot, filled
 */
void user_code_begin_trace(struct user_code *code, struct series *series)
{
	const char *text;
	size_t size;

	if (!code->session)
		return;
	text = user_code_dump(code, series_earliest(series), &size);
	series_append_file(series, MAPPINGS_FILE, text, size);
	if (series->writer.dir.kind != TRACE_SNAPSHOT)
		code->history.log = scratch_begin(&code->log);
}

/**
 * user_code_finish_trace() - give a trace the files that name its code
 * @code: which has been updated since the trace's last record
 * @series: whose trace is about to be finished
 */
void user_code_finish_trace(struct user_code *code, struct series *series)
{
	uint64_t since = series_earliest(series);
	struct code_file **files;

	if (!code->session)
		return;
	jit_maps_collect(&code->jit_maps, &code->history, true);
	for_each_space(space, &code->history)
		for (size_t i = 0; space->end == STILL_THERE && i < space->nr_mappings; i++)
			space->mappings[i].file->used_until = code->events.taken_until;
	files = table_values(&code->history.files, NULL);
	for (struct code_file **file = files; *file; file++)
		if ((*file)->used_until >= since)
			code_store_link(&code->store, (*file)->id, &series->writer);
	free(files);
}

const char *user_code_dump(struct user_code *code, uint64_t since, size_t *size)
{
	static struct scratch dump;
	FILE *out = scratch_begin(&dump);

	mappings_dump(&code->history, since, out);
	mappings_log_horizon(out, code->events.taken_until);
	scratch_end(&dump);
	*size = dump.length;
	return dump.text;
}
