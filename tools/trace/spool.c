// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

#include "tools/trace/output.h"
#include "tools/trace/parser.h"
#include "tools/trace/piped_mappings.h"
#include "tools/trace/receiver.h"
#include "tools/trace/spool.h"

/* What has come of one of a part's streams. */
struct arrivals {
	struct spoor_packet last; /* or zeroes */
	uint64_t horizon;	  /* no record that is still to come is earlier */
};

/*
 * A trace, a chunk or a snapshot. If its metadata is replaced after it was taken, the rest of it
 * becomes another part.
 */
struct spooled_part {
	struct part part;
	struct arrivals *arrivals; /* for each of its streams */
	struct piped_mappings *mappings;
	enum trace_kind kind;
	uint64_t first;	       /* when its earliest packet begins */
	uint64_t mapped_until; /* its mappings are complete until then */
	bool lacks_state, lacks_symbols, taken;
	struct spooled_part *next;
};

/**
 * struct spool - the reading end of a recorder's pipe
 * @output: what the receiver calls
 * @receiver: checks the frames
 * @in_memory: its files are, since the reader keeps up with them
 * @ended: no more will come
 * @parts: the newest first
 * @open: the one of each kind that is growing, or NULL
 * @due: the earliest that is not taken, or NULL
 * @declared: what the first metadata says
 * @shared: the descriptor of each shared file, by its name
 * @channels_absent: how many of those channels have no ring in a continuous trace, or -1
 * @continuous: the horizon of the channels that are sent as they fill
 * @snapshots: the horizon of the others
 * @latest: the end of the latest packet
 * @past: the reader has had every event before this time
 * @delay: by which the horizon is kept behind what has come
 * @time: up to which the recorder has said that all rings are sent; 0 if it says no such thing
 * @end: of the latest part that has ended
 * @has_stated_end: that is when the recording stopped
 */
struct spool {
	struct trace_output output;
	struct receiver *receiver;
	bool in_memory, ended;
	struct spooled_part *parts, *open[NR_TRACE_KINDS], *due;
	struct schema declared;
	struct table shared;
	int channels_absent;
	uint64_t continuous, snapshots, latest, past, delay, time, end;
	bool has_stated_end;
};

static const char *temporary_directory(void)
{
	const char *chosen = getenv("TMPDIR");

	/* /tmp is often held in memory. */
	if (!chosen || !*chosen)
		return access("/var/tmp", W_OK) ? "/tmp" : "/var/tmp";
	return chosen;
}

/* Return: @err, which is explained if the input is not to blame. */
static int check_write(const struct spool *spool, int err)
{
	if (err == -EMFILE)
		message("too many streams are waiting to be read; raise the limit with 'ulimit -n'");
	else if (err && !spool->in_memory && err != -ENODATA && err != -ECONNRESET)
		message("cannot keep the input in %s: %s; name another directory in TMPDIR",
			temporary_directory(), strerror(-err));
	return err;
}

/* Return: a descriptor, or a negative errno. */
static int create_file(const struct spool *spool)
{
	char *path = xasprintf("%s/spoor-XXXXXX", temporary_directory());
	int fd = spool->in_memory ? memfd_create("spoor-input", MFD_CLOEXEC) :
				    mkostemp(path, O_CLOEXEC);

	if (fd < 0)
		fd = -errno;
	else if (!spool->in_memory)
		unlink(path);
	free(path);
	return fd;
}

/* Appends to the file, which is made if *@fd is negative. A torn payload stays beyond *@size. */
static int write_to(const struct spool *spool, int *fd, off_t *size, const struct payload *payload,
		    struct mover *mover)
{
	off_t end = *size;
	int err;

	if (*fd < 0)
		*fd = create_file(spool);
	err = check_write(spool, *fd < 0 ? *fd : mover_move(mover, payload, *fd, &end));
	if (!err)
		*size = end;
	return err;
}

static void close_file(int fd)
{
	if (fd >= 0)
		close(fd);
}

static const char *channel_name(const struct spool *spool, size_t index)
{
	return schema_textf(&spool->declared, "channel_%" PRIu64,
			    spool->declared.streams[index].id);
}

/* Damaged metadata is left for the decoder to tell of. */
static void note_required_files(struct spool *spool, struct spooled_part *part)
{
	struct spoor_error error;

	if (!spool->declared.nr_streams &&
	    schema_read(&spool->declared, part->part.metadata_fd, &error))
		schema_clear(&spool->declared);
	part->lacks_symbols |= schema_has(&spool->declared, "kernel_symbols");
	if (!schema_has(&spool->declared, "user_stacks"))
		part->mapped_until = UINT64_MAX;
	for (size_t i = 0; i < spool->declared.nr_streams; i++) {
		const struct type *context = spool->declared.streams[i].context;

		part->lacks_state |= !strcmp(channel_name(spool, i), STATE_FILE);
		part->lacks_symbols |= context && type_member(context, "stack");
	}
}

static struct spooled_part *add_part(struct spool *spool, enum trace_kind kind, const char *path,
				     struct piped_mappings *mappings)
{
	struct spooled_part *part = xcalloc(1, sizeof(*part));

	part->mappings = piped_mappings_get(mappings);
	part->part = (struct part){
		.path = xstrdup(path),
		.spoor = true,
		.begin = UINT64_MAX,
		.piped = true,
		.growing = true,
		.metadata_fd = -1,
		.symbols_fd = -1,
		.mappings = &part->mappings->history,
		.shared = &spool->shared,
	};
	part->kind = kind;
	part->first = UINT64_MAX;
	part->next = spool->parts;
	spool->parts = part;
	spool->open[kind] = part;
	return part;
}

static size_t find_stream(const struct part *part, const char *name)
{
	size_t i = 0;

	while (i < part->nr_streams && strcmp(basename(part->streams[i].path), name))
		i++;
	return i;
}

static struct part_stream *add_stream(struct spooled_part *part, const char *name,
				      const struct arrivals *arrivals)
{
	size_t count = part->part.nr_streams;
	struct part_stream *stream = APPEND(part->part.streams, part->part.nr_streams);

	*APPEND(part->arrivals, count) = *arrivals;
	stream->path = xasprintf("%s/%s", part->part.path, name);
	stream->before = arrivals->last;
	part_add_file(&part->part, name);
	stream->fd = -1;
	return stream;
}

static void note_time(struct spool *spool, struct spooled_part *part, uint64_t time)
{
	part->first = MIN(part->first, time);
	if (!part->taken && (!spool->due || part->first < spool->due->first))
		spool->due = part;
}

/* A part without events takes its place by the time of its state, as in a directory. */
static void end_part(struct spool *spool, struct spooled_part *part)
{
	part->part.growing = false;
	part->part.begin = MIN(part->part.begin, part->part.end ?: part->part.state_time);
	spool->open[part->kind] = NULL;
	if (part->part.metadata_fd >= 0)
		note_time(spool, part, part->part.begin);
}

static struct spooled_part *continue_part(struct spool *spool, struct spooled_part *old)
{
	struct spooled_part *part;

	end_part(spool, old);
	part = add_part(spool, old->kind, old->part.path, old->mappings);
	for (size_t i = 0; i < old->part.nr_streams; i++)
		if (!is_state_file(&old->part.streams[i]))
			add_stream(part, basename(old->part.streams[i].path), &old->arrivals[i]);
	part->part.symbols_fd = part_open_file(&old->part, SYMBOLS_FILE);
	part->mapped_until = old->mapped_until;
	return part;
}

static void take_metadata(struct spool *spool, struct spooled_part *part, int fd)
{
	bool is_first = part->part.metadata_fd < 0;
	FILE *metadata = fdopen(dup(fd), "r");

	if (part->taken)
		part = continue_part(spool, part);
	close_file(part->part.metadata_fd);
	part->part.metadata_fd = fd;
	if (metadata) {
		part_skim_times(&part->part, metadata);
		fclose(metadata);
	}
	if (is_first)
		note_required_files(spool, part);
}

static void take_state(struct spooled_part *part, int fd, off_t size)
{
	struct part_stream *stream;
	struct spoor_packet head;

	part->lacks_state = false;
	part_add_file(&part->part, STATE_FILE);
	if (!size || part->taken || find_stream(&part->part, STATE_FILE) < part->part.nr_streams) {
		close(fd);
		return;
	}
	stream = add_stream(part, STATE_FILE, &(struct arrivals){ .horizon = UINT64_MAX });
	stream->fd = fd;
	stream->size = size;
	if (pread(fd, &head, sizeof(head), 0) != sizeof(head))
		return;
	packet_load(&head, &head);
	if (!packet_fault(&head, NULL, size))
		part->part.state_time = head.timestamp_begin;
}

static int spool_put(struct trace_output *output, const struct trace_dir *trace, const char *name,
		     const struct payload *payload, struct mover *mover)
{
	struct spool *spool = (struct spool *)output;
	struct spooled_part *part = spool->open[trace->kind];
	off_t size = 0;
	int fd = -1, err = write_to(spool, &fd, &size, payload, mover);

	if (err) {
		close_file(fd);
	} else if (!strcmp(name, METADATA_FILE)) {
		take_metadata(spool, part, fd);
	} else if (!strcmp(name, STATE_FILE)) {
		take_state(part, fd, size);
	} else {
		close_file(part->part.symbols_fd);
		part->part.symbols_fd = fd;
		part->lacks_symbols = false;
	}
	return err;
}

static int spool_share(struct trace_output *output, const char *name, const struct payload *payload,
		       struct mover *mover)
{
	struct spool *spool = (struct spool *)output;
	struct table *shared = &spool->shared;
	int fd = -1, *old = table_find(shared, name, strlen(name)), err;

	err = write_to(spool, &fd, &(off_t){ 0 }, payload, mover);
	if (err) {
		close_file(fd);
		return err;
	}
	if (old)
		close(*old);
	*(int *)table_get(shared, name, strlen(name), sizeof(fd)) = fd;
	return 0;
}

/* The other shared files go by ids, and so serve every part. */
static int spool_link(struct trace_output *output, const struct trace_dir *trace, const char *name)
{
	struct spool *spool = (struct spool *)output;
	struct spooled_part *part = spool->open[trace->kind];
	const int *fd = table_find(&spool->shared, name, strlen(name));

	if (fd && !strcmp(name, SYMBOLS_FILE)) {
		close_file(part->part.symbols_fd);
		part->part.symbols_fd = fcntl(*fd, F_DUPFD_CLOEXEC, 0);
		part->lacks_symbols = false;
	}
	return 0;
}

static bool has_channel(const struct part *part, const char *channel)
{
	for (size_t i = 0; i < part->nr_streams; i++) {
		const char *cpu = after_prefix(basename(part->streams[i].path), channel);

		if (cpu && strrchr(cpu, '_') == cpu)
			return true;
	}
	return !strcmp(channel, STATE_FILE);
}

/* All of a trace's rings are announced before any has a packet, but for CPUs that come later. */
static void move_horizon(struct spool *spool, const struct spooled_part *part)
{
	uint64_t horizon = MIN(part->mapped_until, spool->time ?: UINT64_MAX);

	if (spool->channels_absent < 0) {
		spool->channels_absent = 0;
		for (size_t i = 0; i < spool->declared.nr_streams; i++)
			spool->channels_absent += !has_channel(&part->part, channel_name(spool, i));
	}
	for (size_t i = 0; i < part->part.nr_streams && !spool->time; i++)
		horizon = MIN(horizon, part->arrivals[i].horizon);
	spool->continuous = MAX(spool->continuous, horizon);
}

static int add_packet(struct spool *spool, struct spooled_part *part, size_t index,
		      const struct payload *payload, struct mover *mover)
{
	struct part_stream *stream = &part->part.streams[index];
	struct spoor_packet *head = &part->arrivals[index].last;
	int err = write_to(spool, &stream->fd, &stream->size, payload, mover);

	if (err)
		return err;
	packet_load(head, payload->head);
	part->arrivals[index].horizon = head->timestamp_end;
	part_add_packet(&part->part, basename(stream->path), head);
	spool->latest = MAX(spool->latest, head->timestamp_end);
	note_time(spool, part, head->timestamp_begin);
	return 0;
}

static int add_mappings(struct spool *spool, struct spooled_part *part,
			const struct payload *payload, struct mover *mover)
{
	struct piped_mappings *mappings = part->mappings;
	int err = write_to(spool, &mappings->fd, &mappings->size, payload, mover);

	if (err)
		return err;
	part->mapped_until = MAX(part->mapped_until,
				 mappings_read_horizon(mappings->fd, mappings->size));
	piped_mappings_update(mappings, spool->past);
	if (part->kind != TRACE_SNAPSHOT)
		move_horizon(spool, part);
	return 0;
}

static int spool_append(struct trace_output *output, const struct trace_dir *trace,
			struct stream_file *file, const struct payload *payload,
			struct mover *mover)
{
	struct spool *spool = (struct spool *)output;
	struct spooled_part *part = spool->open[trace->kind];
	size_t index = find_stream(&part->part, file->name);
	bool is_new = index == part->part.nr_streams;
	int err = 0;

	if (!strcmp(file->name, MAPPINGS_FILE))
		return add_mappings(spool, part, payload, mover);
	if (is_new)
		add_stream(part, file->name, &(struct arrivals){});
	if (is_new && !payload->head_size)
		return 0;
	if (payload->head_size) {
		err = add_packet(spool, part, index, payload, mover);
	} else {
		/* The ring is idle. The recorder says so only once it has sent what symbols it has. */
		part->lacks_symbols = false;
		/* A packet may end at the very time of its last record, which is then due too. */
		part->arrivals[index].horizon = spool->latest + 1;
	}
	if (trace->kind != TRACE_SNAPSHOT)
		move_horizon(spool, part);
	return err;
}

/* From here on a trace can be read though it has no packet, so that time passes for the reader. */
static int spool_pass_time(struct trace_output *output, uint64_t time)
{
	struct spool *spool = (struct spool *)output;
	struct spooled_part *part = spool->open[TRACE_WHOLE] ?: spool->open[TRACE_CHUNK];

	spool->time = MAX(spool->time, time);
	if (!part || part->part.metadata_fd < 0)
		return 0;
	part->lacks_symbols = false;
	note_time(spool, part, MAX(part->part.trace_begin, spool->continuous));
	move_horizon(spool, part);
	return 0;
}

static int spool_begin(struct trace_output *output, struct trace_dir *trace)
{
	char name[TRACE_NAME_SIZE];

	add_part((struct spool *)output, trace->kind,
		 trace->kind == TRACE_WHOLE ? PIPE_PATH : trace_name(trace, name), NULL);
	return 0;
}

/* A snapshot cuts all its rings at about one time, which only those that had records show. */
static uint64_t time_of_cut(const struct spooled_part *part)
{
	uint64_t cut = part->part.end;

	for (size_t i = 0; i < part->part.nr_streams; i++)
		if (part->arrivals[i].last.magic)
			cut = MIN(cut, part->arrivals[i].horizon);
	return cut;
}

static void note_end(struct spool *spool, const struct part *part)
{
	bool is_stated = part->recording_end && part->recording_end == part->trace_end;

	if (is_stated)
		spool->end = part->recording_end;
	else if (!spool->has_stated_end)
		spool->end = MAX(spool->end, part_until(part));
	spool->has_stated_end |= is_stated;
}

static int spool_finish(struct trace_output *output, struct trace_dir *trace)
{
	struct spool *spool = (struct spool *)output;
	struct spooled_part *part = spool->open[trace->kind];

	if (trace->kind == TRACE_SNAPSHOT)
		spool->snapshots = MAX(spool->snapshots, time_of_cut(part));
	note_end(spool, &part->part);
	end_part(spool, part);
	if (part->part.metadata_fd < 0)
		spool_release(spool, &part->part);
	return 0;
}

/* --keep bounds a directory, and has nothing to say to a reader. */
static int spool_remove(struct trace_output *output, const struct trace_dir *trace)
{
	return 0;
}

struct spool *spool_open(int fd, bool in_memory)
{
	struct spool *spool = xcalloc(1, sizeof(*spool));

	spool->output = (struct trace_output){
		.name = "the output",
		.begin = spool_begin,
		.put = spool_put,
		.append = spool_append,
		.share = spool_share,
		.link = spool_link,
		.pass_time = spool_pass_time,
		.finish = spool_finish,
		.remove = spool_remove,
	};
	spool->in_memory = in_memory;
	spool->channels_absent = -1;
	spool->receiver = receiver_open(fd, &spool->output);
	if (!spool->receiver)
		exit(EXIT_FAILURE);
	return spool;
}

void spool_delay(struct spool *spool, uint64_t delay)
{
	spool->delay = delay;
}

bool spool_read(struct spool *spool)
{
	spool->ended = spool->ended || !receiver_step(spool->receiver);
	return !spool->ended;
}

static uint64_t arrived_until(const struct spool *spool)
{
	bool has_continuous = spool->channels_absent >= 0 || spool->open[TRACE_WHOLE] ||
			      spool->open[TRACE_CHUNK];
	uint64_t horizon;

	if (spool->ended)
		return UINT64_MAX;
	if (!has_continuous)
		return spool->snapshots;
	horizon = spool->continuous;
	if (spool->channels_absent)
		horizon = MIN(horizon, spool->snapshots);
	return horizon - MIN(horizon, spool->delay);
}

uint64_t spool_horizon(const struct spool *spool)
{
	return MIN(arrived_until(spool), spool->due ? spool->due->first : UINT64_MAX);
}

uint64_t spool_end(const struct spool *spool)
{
	if (spool->has_stated_end)
		return spool->end;
	return spool->ended ? MAX(spool->end, spool->time) : 0;
}

/* A part is opened with its state, which is given under the time of its first record. */
static bool can_open(const struct spool *spool, const struct spooled_part *part)
{
	if (!part->part.growing)
		return part->first < arrived_until(spool);
	return part->kind != TRACE_SNAPSHOT && !part->lacks_state && !part->lacks_symbols &&
	       (spool->time ? part->first : part->part.begin) < arrived_until(spool);
}

const struct part *spool_take(struct spool *spool, uint64_t clock)
{
	struct spooled_part *taken = spool->due;

	spool->past = MIN(clock, spool_horizon(spool));
	if (!taken || taken->first > clock || !can_open(spool, taken))
		return NULL;
	taken->taken = true;
	taken->part.arrived_until = spool->continuous;
	spool->due = NULL;
	for (struct spooled_part *part = spool->parts; part; part = part->next)
		if (part->first != UINT64_MAX)
			note_time(spool, part, part->first);
	return &taken->part;
}

void spool_release(struct spool *spool, const struct part *released)
{
	struct spooled_part **link = &spool->parts, *part;

	while (&(*link)->part != released)
		link = &(*link)->next;
	part = *link;
	*link = part->next;
	for (size_t i = 0; i < released->nr_streams; i++)
		close_file(released->streams[i].fd);
	close_file(released->metadata_fd);
	close_file(released->symbols_fd);
	piped_mappings_put(part->mappings);
	part_clear(&part->part);
	free(part->arrivals);
	free(part);
}

static void close_shared(void *fd)
{
	close(*(int *)fd);
}

bool spool_close(struct spool *spool)
{
	bool whole = receiver_close(spool->receiver);

	while (spool->parts)
		spool_release(spool, &spool->parts->part);
	table_clear(&spool->shared, close_shared);
	schema_clear(&spool->declared);
	free(spool);
	return whole;
}
