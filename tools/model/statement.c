// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "tools/common/parse.h"
#include "tools/model/statement.h"
#include "tools/trace/parser.h"

#define KEY_SIZE 48

struct reading {
	struct coverage *coverage;
	const struct schema *schema;
	const struct part *part;
	int64_t offset;
	unsigned int channel;
	struct missing_files *missing;
};

struct cpu_set {
	bool has[MAX_CPUS];
};

static void add_cpus(struct cpu_set *set, const char *list)
{
	struct spoor_error error;
	unsigned int *cpus;
	size_t count;

	if (!*list || parse_list(list, MAX_CPUS - 1, &cpus, &count, &error))
		return;
	while (count)
		set->has[cpus[--count]] = true;
	free(cpus);
}

/* A part that was finished only after its packets were surveyed is not read whole. */
static bool is_finished(const struct part *part)
{
	return part->trace_end && !part->live;
}

static int64_t on_timeline(const struct reading *reading, uint64_t clock)
{
	return MIN(clock, MAX_PACKET_TIME) + reading->offset;
}

/* The stream's own "begin" or "end", or else the trace's. Returns false if neither is stated. */
static bool find_edge(const struct reading *reading, const char *edge, int cpu, uint64_t *clock)
{
	char key[KEY_SIZE];

	snprintf(key, sizeof(key), "%s_%u_%d", edge, reading->channel, cpu);
	if (!schema_has(reading->schema, key))
		snprintf(key, sizeof(key), "trace_%s", edge);
	*clock = schema_number(reading->schema, key);
	return schema_has(reading->schema, key);
}

static const struct part_file *stream_file(const struct reading *reading, int cpu,
					   char name[FILE_NAME_SIZE])
{
	stream_file_name(reading->coverage->channels[reading->channel].name, cpu, name);
	return table_find(&reading->part->files, name, strlen(name));
}

/* Adds the time from @begin to @end, less the places where the file's packets were overwritten. */
static void add_spans(const struct reading *reading, struct stream_coverage *stream,
		      const struct part_file *file, int64_t begin, int64_t end)
{
	for (size_t i = 0; i < file->nr_cuts; i++) {
		const struct cut *cut = &file->cuts[i];

		if (cut->from)
			coverage_add_span(reading->coverage, stream, begin,
					  on_timeline(reading, cut->from));
		begin = MAX(begin, on_timeline(reading, cut->to));
	}
	coverage_add_span(reading->coverage, stream, begin, end);
	if (file->end)
		stream->packets_end = on_timeline(reading, file->end);
}

static void add_missing(const struct reading *reading, const char *name, int cpu)
{
	const struct part *part = reading->part;

	if (is_finished(part) && !part->piped)
		*APPEND(reading->missing->items, reading->missing->count) =
			(struct missing_file){ xasprintf("%s/%s", part->path, name), cpu };
}

/* A pipe has every chunk, and input.c gives no event before all that are earlier have come. */
static bool add_piped_stream(const struct reading *reading, struct stream_coverage *stream)
{
	const struct part *part = reading->part;

	if (!part->piped || parse_trace_dir_name(basename(part->path), NULL) == TRACE_SNAPSHOT)
		return false;
	coverage_add_span(reading->coverage, stream, ALWAYS, NEVER);
	return true;
}

/* All CPUs start and stop at once, so the events just outside a recording have no hole beside them. */
static void add_stated_stream(const struct reading *reading, int cpu)
{
	struct stream_coverage *stream = coverage_stream(reading->coverage, reading->channel, cpu);
	const struct schema *schema = reading->schema;
	int64_t begin = ALWAYS, end = NEVER;
	char name[FILE_NAME_SIZE];
	const struct part_file *file = stream_file(reading, cpu, name);
	uint64_t clock;

	if (add_piped_stream(reading, stream))
		return;
	if (!file) {
		add_missing(reading, name, cpu);
		return;
	}
	if (!find_edge(reading, "begin", cpu, &clock))
		begin = file->end ? on_timeline(reading, file->begin) : NEVER;
	else if (clock > (uint64_t)schema_number(schema, "recording_begin"))
		begin = on_timeline(reading, clock);

	if (!is_finished(reading->part) || !find_edge(reading, "end", cpu, &clock))
		end = file->end ? on_timeline(reading, file->end) : ALWAYS;
	else if (!schema_has(schema, "recording_end") ||
		 clock < (uint64_t)schema_number(schema, "recording_end"))
		end = on_timeline(reading, clock);
	if (begin != NEVER && end != ALWAYS)
		add_spans(reading, stream, file, begin, end);
}

static void add_unrecorded_stream(const struct reading *reading, int cpu)
{
	if (!coverage_find(reading->coverage, reading->channel, cpu))
		coverage_stream(reading->coverage, reading->channel, cpu)->hole = HOLE_UNRECORDED;
}

static void add_gaps(const struct reading *reading)
{
	struct channel_coverage *channel = &reading->coverage->channels[reading->channel];
	const char *cause;

	while (*(cause = schema_textf(reading->schema, "gap_%u_%zu", reading->channel,
				      channel->nr_gaps)))
		*APPEND(channel->gaps, channel->nr_gaps) = xstrdup(cause);
}

static void add_stated_channel(const struct reading *reading)
{
	struct cpu_set listed = {}, online = {}, chosen = {};
	const struct schema *schema = reading->schema;
	char key[KEY_SIZE];

	snprintf(key, sizeof(key), "streams_%u", reading->channel);
	if (!schema_has(schema, key))
		return;
	add_cpus(&listed, schema_text(schema, key));
	add_cpus(&listed, schema_textf(schema, "late_streams_%u", reading->channel));
	add_cpus(&online, schema_text(schema, "cpus_online"));
	add_cpus(&chosen, schema_text(schema, "cpus"));
	for (int cpu = 0; cpu < MAX_CPUS; cpu++) {
		if (listed.has[cpu])
			add_stated_stream(reading, cpu);
		else if (online.has[cpu] && !chosen.has[cpu])
			add_unrecorded_stream(reading, cpu);
	}
	add_gaps(reading);
}

/* Without a statement, a stream goes on from the part before, unless that is seen to be cut off. */
static void add_found_stream(const struct reading *reading, const struct part_file *file, int cpu)
{
	bool is_new = !coverage_find(reading->coverage, reading->channel, cpu);
	struct stream_coverage *stream = coverage_stream(reading->coverage, reading->channel, cpu);
	struct time_span *last = stream->nr_spans ? &stream->spans[stream->nr_spans - 1] : NULL;
	const struct part *part = reading->part;
	int64_t begin = on_timeline(reading, part->begin);

	if (add_piped_stream(reading, stream))
		return;
	if (last && (part->after_gap || (file->nr_cuts && !file->cuts->from))) {
		last->end = MAX(last->begin, MIN(last->end, stream->packets_end));
		reading->coverage->next_edge = ALWAYS;
		begin = file->end ? on_timeline(reading, file->begin) : begin;
	} else if (last) {
		begin = last->end;
	} else if (is_new && parse_trace_dir_name(basename(part->path), NULL) == TRACE_WHOLE) {
		begin = ALWAYS;
	}
	if (part->end)
		add_spans(reading, stream, file, begin, on_timeline(reading, part->end));
}

/* CPUs are numbered from 0, so one that has no file below one that has was left out, or is lost. */
static void add_found_channel(const struct reading *reading)
{
	int64_t nr_cpus = schema_number(reading->schema, "nr_cpus");
	char name[FILE_NAME_SIZE];
	bool found = false;

	for (int cpu = MIN(MAX(nr_cpus, 0), MAX_CPUS); cpu--;) {
		const struct part_file *file = stream_file(reading, cpu, name);

		if (file)
			add_found_stream(reading, file, cpu);
		else if (found)
			add_unrecorded_stream(reading, cpu);
		found |= !!file;
	}
}

void statement_read(struct coverage *coverage, const struct part *part, const struct schema *schema,
		    int64_t offset, struct missing_files *missing)
{
	struct reading reading = { coverage, schema, part, offset, 0, missing };

	for (; reading.channel <= NR_CHANNELS; reading.channel++) {
		const char *name = schema_textf(schema, "channel_%u", reading.channel);

		if (!strcmp(name, STATE_FILE)) {
			if (!table_find(&part->files, name, strlen(name)))
				add_missing(&reading, name, NO_CPU);
			continue;
		}
		if (!*name || reading.channel == NR_CHANNELS)
			continue;
		if (!coverage->channels[reading.channel].name)
			coverage->channels[reading.channel].name = xstrdup(name);
		if (has_statement(schema))
			add_stated_channel(&reading);
		else
			add_found_channel(&reading);
	}
}

static int by_path(const void *a, const void *b)
{
	return strverscmp((*(const struct part *const *)a)->path,
			  (*(const struct part *const *)b)->path);
}

void statement_read_all(struct coverage *coverage, const struct recording *recording,
			int64_t offset, struct missing_files *missing)
{
	const struct part **parts = xcalloc(recording->nr_parts, sizeof(void *));

	for (size_t i = 0; i < recording->nr_parts; i++)
		parts[i] = &recording->parts[i];
	qsort(parts, recording->nr_parts, sizeof(void *), by_path);
	for (size_t i = 0; i < recording->nr_parts; i++) {
		char *path = xasprintf("%s/" METADATA_FILE, parts[i]->path);
		int fd = parts[i]->spoor ? open(path, O_RDONLY | O_CLOEXEC) : -1;
		struct schema schema = {};
		struct spoor_error error;

		/* The decoder tells of a part that is damaged, or has been removed. */
		if (fd >= 0 && !schema_read(&schema, fd, &error))
			statement_read(coverage, parts[i], &schema, offset, missing);
		if (fd >= 0)
			close(fd);
		schema_clear(&schema);
		free(path);
	}
	free(parts);
}
