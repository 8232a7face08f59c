// SPDX-License-Identifier: GPL-2.0
/*
 * A trace as LTTng would have left it: OUT/kernel, with one stream for each CPU. The readers that
 * this is for are particular:
 *
 * - Trace Compass goes wrong if an event is declared and never occurs, and drops what follows an
 *   empty packet. So only a stream's last packet may be empty.
 * - Babeltrace gives no count for the losses in a stream's first packet, so that one has none.
 * - lttng-analyses reads only the time that all streams have in common, so each spans the trace.
 */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>

#include "tools/common/private.h"
#include "tools/export/export.h"
#include "tools/export/layout.h"
#include "tools/common/format.h"
#include "tools/model/input.h"

#define PACKET_SIZE	 (64 << 10)
#define HEAD_SIZE	 52
#define MAX_KNOWN_SHAPES 16384

static const char preamble[] =
	"/* CTF 1.8 */\n\n"
	"typealias integer { size = 8; align = 8; signed = false; } := u8;\n"
	"typealias integer { size = 32; align = 8; signed = false; } := u32;\n"
	"typealias integer { size = 32; align = 8; signed = true; } := s32;\n"
	"typealias integer { size = 64; align = 8; signed = false; } := u64;\n\n"
	"trace {\n"
	"\tmajor = 1;\n"
	"\tminor = 8;\n"
	"\tbyte_order = le;\n"
	"\tpacket.header := struct { u32 magic; u32 stream_id; };\n"
	"};\n\n";

static const char stream_class[] =
	"typealias integer { size = 64; align = 8; signed = false; map = clock.monotonic.value; } := time64;\n\n"
	"stream {\n"
	"\tid = 0;\n"
	"\tpacket.context := struct {\n"
	"\t\ttime64 timestamp_begin;\n"
	"\t\ttime64 timestamp_end;\n"
	"\t\tu64 content_size;\n"
	"\t\tu64 packet_size;\n"
	"\t\tu64 events_discarded;\n"
	"\t\tu32 cpu_id;\n"
	"\t};\n"
	"\tevent.header := struct { u32 id; time64 timestamp; };\n"
	"\tevent.context := struct { " LAYOUT_COMMON " };\n"
	"};\n\n";

struct lttng_stream {
	int cpu;
	FILE *file;
	struct bytes records;
	uint64_t begin, last;	   /* of the packet, and its latest record's time */
	uint64_t lost, lost_since; /* before the packet's first record, and after its last */
};

/* The ids under which one shape of event is written, counted from 1. */
struct shape {
	uint32_t id, older_id;
};

struct lttng_exporter {
	char *directory;
	int directory_fd;
	FILE *metadata;
	uint64_t begin, end;
	uint64_t uncounted;   /* losses of which the trace does not know the size */
	struct table streams; /* by CPU */
	struct table shapes;  /* by kind and variant; it only saves time */
	struct table classes; /* an id, by the text of its declaration */
	struct scratch text, members;
	struct bytes spare;
};

static __attribute__((noreturn)) void die_writing(const struct lttng_exporter *exporter)
{
	die("cannot write in '%s': %m", exporter->directory);
}

static FILE *create(const struct lttng_exporter *exporter, const char *name)
{
	int fd = create_private(exporter->directory_fd, name);
	FILE *file = fd < 0 ? NULL : fdopen(fd, "w");

	if (!file)
		die_writing(exporter);
	return file;
}

static void finish_file(const struct lttng_exporter *exporter, FILE *file)
{
	if (ferror(file) || fclose(file))
		die_writing(exporter);
}

static void make_directory(struct lttng_exporter *exporter, const char *path)
{
	int fd = create_directory(AT_FDCWD, path, 0700);
	DIR *directory = fd >= 0 ? fdopendir(fd) : fd == -EEXIST ? opendir(path) : NULL;

	if (!directory)
		die("cannot make the directory '%s': %m", path);
	if (next_entry(directory))
		die("'%s' is not empty; name a new directory", path);
	exporter->directory = xasprintf("%s/kernel", path);
	exporter->directory_fd = create_directory(dirfd(directory), "kernel", 0700);
	if (exporter->directory_fd < 0)
		die_writing(exporter);
	closedir(directory);
}

static void put_entry(FILE *out, const char *key, const char *text)
{
	fprintf(out, "\t%s = \"", key);
	for (; *text; text++)
		putc(*text < ' ' || *text > '~' || *text == '"' || *text == '\\' ? '?' : *text,
		     out);
	fputs("\";\n", out);
}

static void put_uuid(FILE *out, const unsigned char uuid[BOOT_ID_SIZE])
{
	fputs("\tuuid = \"", out);
	for (int i = 0; i < BOOT_ID_SIZE; i++)
		fprintf(out, "%s%02x", i == 4 || i == 6 || i == 8 || i == 10 ? "-" : "", uuid[i]);
	fputs("\";\n", out);
}

static void begin_metadata(struct lttng_exporter *exporter, const struct machine *machine)
{
	FILE *out = create(exporter, "metadata");

	exporter->metadata = out;
	fprintf(out, "%senv {\n", preamble);
	put_entry(out, "hostname", machine->hostname);
	put_entry(out, "domain", "kernel");
	put_entry(out, "sysname", "Linux");
	put_entry(out, "kernel_release", machine->release);
	put_entry(out, "kernel_version", machine->version);
	put_entry(out, "architecture", machine->architecture);
	put_entry(out, "converted_from", "spoor");
	put_entry(out, "tracer_name", "lttng-modules");
	fputs("\ttracer_major = 2;\n\ttracer_minor = 13;\n\ttracer_patchlevel = 0;\n};\n\n", out);
	fputs("clock {\n\tname = monotonic;\n", out);
	put_uuid(out, machine->boot_id);
	fprintf(out, "\tfreq = 1000000000;\n\toffset = %" PRId64 ";\n\tabsolute = true;\n};\n\n%s",
		MAX(machine->epoch_offset, 0), stream_class);
}

static void put_structure(struct lttng_exporter *exporter, FILE *out, const char *scope,
			  const struct event *event,
			  void (*walk)(const struct layout *, const struct event *))
{
	struct layout layout = { &exporter->spare, scratch_begin(&exporter->members) };

	walk(&layout, event);
	exporter->spare.size = 0;
	if (*scratch_end(&exporter->members))
		fprintf(out, "\t%s := struct {\n%s\t};\n", scope, exporter->members.text);
}

/* Chunks each have their own kinds, which come to the same declarations. */
static uint32_t class_id(struct lttng_exporter *exporter, const char *text)
{
	uint32_t *id = table_get(&exporter->classes, text, strlen(text), sizeof(*id));

	if (!*id) {
		*id = exporter->classes.count;
		fprintf(exporter->metadata,
			"event {\n\tid = %" PRIu32 ";\n\tstream_id = 0;\n%s};\n\n", *id, text);
	}
	return *id;
}

static uint32_t declare(struct lttng_exporter *exporter, const struct event *event,
			const char *name)
{
	FILE *out = scratch_begin(&exporter->text);

	fprintf(out, "\tname = \"%s\";\n", name);
	put_structure(exporter, out, "context", event, layout_context);
	put_structure(exporter, out, "fields", event, layout_fields);
	return class_id(exporter, scratch_end(&exporter->text));
}

static const struct shape *shape_of(struct lttng_exporter *exporter, const struct event *event)
{
	uint64_t key[] = { event->kind->serial, layout_variant(event) };
	char name[LAYOUT_NAME_SIZE], older_name[LAYOUT_NAME_SIZE];
	struct shape *shape;

	if (exporter->shapes.count > MAX_KNOWN_SHAPES)
		table_clear(&exporter->shapes, NULL);
	shape = table_get(&exporter->shapes, key, sizeof(key), sizeof(*shape));
	if (shape->id)
		return shape;
	layout_names(event->kind, name, older_name);
	shape->id = declare(exporter, event, name);
	if (*older_name)
		shape->older_id = declare(exporter, event, older_name);
	return shape;
}

static void write_packet(struct lttng_exporter *exporter, struct lttng_stream *stream, uint64_t end)
{
	uint64_t bits = 8 * (HEAD_SIZE + stream->records.size);
	const uint64_t context[] = { stream->begin, end, bits, bits, stream->lost };
	struct bytes *head = &exporter->spare;
	char name[FORMAT_SIZE];

	if (!stream->file) {
		snprintf(name, sizeof(name), "channel0_%d", stream->cpu);
		stream->file = create(exporter, name);
	}
	bytes_add_integer(head, SPOOR_PACKET_MAGIC, sizeof(uint32_t));
	bytes_add_integer(head, 0, sizeof(uint32_t));
	for (size_t i = 0; i < ARRAY_SIZE(context); i++)
		bytes_add_integer(head, context[i], sizeof(uint64_t));
	bytes_add_integer(head, stream->cpu, sizeof(uint32_t));
	fwrite(head->data, 1, head->size, stream->file);
	if (stream->records.size &&
	    !fwrite(stream->records.data, stream->records.size, 1, stream->file))
		die_writing(exporter);
	head->size = 0;
	stream->records.size = 0;
	stream->begin = end;
}

static void add_header(struct lttng_stream *stream, uint32_t id, const struct thread *thread)
{
	bytes_add_integer(&stream->records, id, sizeof(id));
	bytes_add_integer(&stream->records, stream->last, sizeof(stream->last));
	layout_common(&stream->records, thread);
}

static void add_record(struct lttng_stream *stream, const struct event *event, uint32_t id)
{
	struct layout layout = { &stream->records };

	add_header(stream, id, event->thread);
	layout_context(&layout, event);
	layout_fields(&layout, event);
}

/* The next packet will count the latest losses. If they come first, a filler goes before them. */
static void end_packet(struct lttng_exporter *exporter, struct lttng_stream *stream)
{
	if (!stream->records.size)
		add_header(stream, class_id(exporter, "\tname = \"spoor_stream_begin\";\n"), NULL);
	write_packet(exporter, stream, stream->last);
	stream->lost += stream->lost_since;
	stream->lost_since = 0;
}

static struct lttng_stream *stream_of(struct lttng_exporter *exporter, int cpu)
{
	struct lttng_stream *stream = table_find(&exporter->streams, &cpu, sizeof(cpu));

	if (stream)
		return stream;
	stream = table_get(&exporter->streams, &cpu, sizeof(cpu), sizeof(*stream));
	*stream = (struct lttng_stream){ cpu, .begin = exporter->begin, .last = exporter->begin };
	return stream;
}

static void export_event(struct lttng_exporter *exporter, const struct event *event)
{
	struct lttng_stream *stream = stream_of(exporter, MAX(event->cpu, 0));
	const struct shape *shape;

	warn_if_missing(event);
	if (is_loss(event) || event->type == EVENT_MISSING) {
		stream->lost_since += event->lost ?: 1;
		exporter->uncounted += !event->lost;
	}
	if (event->type != EVENT_RECORD || event->echo)
		return;

	if (stream->records.size >= PACKET_SIZE || stream->lost_since)
		end_packet(exporter, stream);
	stream->last = MAX(stream->last, event->clock);
	shape = shape_of(exporter, event);
	add_record(stream, event, shape->id);
	if (shape->older_id)
		add_record(stream, event, shape->older_id);
}

static void finish_stream(struct lttng_exporter *exporter, struct lttng_stream *stream)
{
	if (stream->lost_since)
		end_packet(exporter, stream);
	if (!stream->records.size && !stream->lost)
		return;
	write_packet(exporter, stream, MAX(exporter->end, stream->last));
	finish_file(exporter, stream->file);
}

static void write_trace(struct input *input, const char *path)
{
	int64_t offset = input->sources->machine.epoch_offset;
	static struct lttng_exporter exporter;
	const struct event *event;
	struct lttng_stream **streams;

	make_directory(&exporter, path);
	begin_metadata(&exporter, &input->sources->machine);
	exporter.begin = input->begin - offset;
	exporter.end = input->end - offset;
	while ((event = input_next(input)))
		export_event(&exporter, event);
	input_close(input);

	streams = table_values(&exporter.streams, NULL);
	for (struct lttng_stream **stream = streams; *stream; stream++)
		finish_stream(&exporter, *stream);
	free(streams);
	finish_file(&exporter, exporter.metadata);
	if (exporter.uncounted)
		message("the trace has %s gap%s of unknown size, and the export counts one discarded event for each",
			COUNT(exporter.uncounted), plural(exporter.uncounted));
}

int export_lttng(const struct export_request *request)
{
	static struct input input;

	input_open(&input, request->paths, true);
	if (input.stepped)
		message("the wall clock jumped during this recording, and the export dates all of it by the clock at its beginning; export a chunk or a snapshot alone for its own dates");
	write_trace(&input, request->output);
	return EXIT_SUCCESS;
}
