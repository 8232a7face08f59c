// SPDX-License-Identifier: GPL-2.0
/* Traces made here, byte by byte and in either order, as the two Babeltraces print them. */
#include <ctype.h>

#include "expect.h"
#include "tools/trace/metadata.h"
#include "tools/trace/style.h"

#define TEXT (SPOOR_FIELD_DYNAMIC | SPOOR_FIELD_TEXT)

static const struct spoor_field tid = { "tid", "pid_t", SPOOR_FIELD_SIGNED, 4, 1 };

struct trace {
	char dir[32];
	bool big_endian;
	struct spoor_metadata *metadata;
	uint8_t bytes[1024];
	size_t size;
};

static void begin(struct trace *trace, bool big_endian)
{
	struct spoor_origin origin = {
		.uts = { .nodename = "a\"b\\\n}; c", .release = "6.1" },
		.boot_id = "00112233-4455-6677-8899-aabbccddeeff",
		.big_endian = big_endian,
		.dev_minor_bits = 20,
		.release = "1.2.3",
	};

	*trace = (struct trace){ "/tmp/spoor-XXXXXX", big_endian, spoor_metadata_new(&origin) };
	trace->size = sizeof(struct spoor_packet);
	if (!mkdtemp(trace->dir))
		die("mkdtemp: %m");
	spoor_metadata_add_stream(trace->metadata, 0, "channel0", &tid, 1);
}

static void put_at(struct trace *trace, size_t offset, size_t size, uint64_t value)
{
	for (size_t i = 0; i < size; i++)
		trace->bytes[offset + (trace->big_endian ? size - 1 - i : i)] = value >> 8 * i;
}

static void put(struct trace *trace, size_t size, uint64_t value)
{
	put_at(trace, trace->size, size, value);
	trace->size += size;
}

static void put_bytes(struct trace *trace, const char *bytes, size_t size)
{
	memcpy(trace->bytes + trace->size, bytes, size);
	trace->size += size;
}

static void put_header(struct trace *trace, unsigned int id, uint64_t time)
{
	if (id < SPOOR_ID_EXTENDED) {
		put(trace, 4,
		    trace->big_endian ? id << SPOOR_TIME_BITS | time : time << SPOOR_ID_BITS | id);
	} else {
		put(trace, 2, SPOOR_ID_EXTENDED << (trace->big_endian ? 4 : 0));
		put(trace, 2, id);
		put(trace, 8, time);
	}
	put(trace, 4, 42);
}

static void end_packet(struct trace *trace)
{
	put_at(trace, offsetof(struct spoor_packet, magic), 4, SPOOR_PACKET_MAGIC);
	put_at(trace, offsetof(struct spoor_packet, timestamp_end), 8, 1000);
	put_at(trace, offsetof(struct spoor_packet, content_size), 8, trace->size * 8);
	put_at(trace, offsetof(struct spoor_packet, packet_size), 8, trace->size * 8);
	put_at(trace, offsetof(struct spoor_packet, cpu_id), 4, 3);
}

static void save(const struct trace *trace, const char *name, const void *data, size_t size)
{
	char path[64];
	FILE *file;

	snprintf(path, sizeof(path), "%s/%s", trace->dir, name);
	file = fopen(path, "w");
	if (!file || fwrite(data, 1, size, file) != size || fclose(file))
		die("%s: %m", path);
}

/* Runs a reader on the trace, which is then gone, and gives all that it printed. */
static const char *read_with(struct trace *trace, const char *reader)
{
	static char output[8192];
	char command[256];
	const char *text;
	size_t length;
	FILE *pipe;

	text = spoor_metadata_text(trace->metadata, &length);
	save(trace, "metadata", text, length);
	save(trace, "channel0_0", trace->bytes, trace->size);
	spoor_metadata_free(trace->metadata);
	snprintf(command, sizeof(command), "%s --clock-cycles --no-delta %s 2>&1; rm -r %s", reader,
		 trace->dir, trace->dir);
	pipe = popen(command, "r");
	output[fread(output, 1, sizeof(output) - 1, pipe)] = '\0';
	pclose(pipe);
	return output;
}

FIXTURE(written)
{
	struct trace trace;
};

FIXTURE_VARIANT(written)
{
	const char *reader;
	bool big_endian;
};

/* clang-format off */
FIXTURE_VARIANT_ADD(written, le_babeltrace2) { "babeltrace2", false };
FIXTURE_VARIANT_ADD(written, be_babeltrace2) { "babeltrace2", true };
FIXTURE_VARIANT_ADD(written, le_babeltrace) { "babeltrace", false };
FIXTURE_VARIANT_ADD(written, be_babeltrace) { "babeltrace", true };
/* clang-format on */

FIXTURE_SETUP(written)
{
	begin(&self->trace, variant->big_endian);
}

FIXTURE_TEARDOWN(written)
{
}

static const char *finish(struct __test_metadata *_metadata, struct trace *trace,
			  const char *reader)
{
	const char *output;

	end_packet(trace);
	output = read_with(trace, reader);
	/* Every line is an event, and none a warning. */
	for (const char *line = output; *line; line = strchr(line, '\n') + 1) {
		EXPECT_EQ(0, strncmp(line, "[00000", 6))
		TH_LOG("%s", line);
	}
	return output;
}

TEST_F(written, numbers)
{
	static const struct spoor_field fields[] = {
		{ "dev", "dev_t", 0, 4, 1 },
		{ "mode", "umode_t", 0, 2, 1 },
		{ "p", "void *", 0, 8, 1 },
		{ "port", "__be16", SPOOR_FIELD_BIG_ENDIAN, 2, 1 },
		{ "n", "s8", SPOOR_FIELD_SIGNED, 1, 1 },
		{ "raw", "struct odd", SPOOR_FIELD_ARRAY, 1, 3 },
	};
	struct trace *trace = &self->trace;
	const char *output;

	spoor_metadata_add_event(trace->metadata, 0, 5, &(struct spoor_event){ "e", fields, 6 });
	put_header(trace, 5, 77);
	put(trace, 4, 259 << 20 | 70000);
	put(trace, 2, 0644);
	put(trace, 8, 0xffff800012345678);
	put_bytes(trace, "\x01\xbb\xfe\x0a\x0b\x0c", 6);
	output = finish(_metadata, trace, variant->reader);
	EXPECT_CONTAINS(output, "077] ");
	EXPECT_CONTAINS(output, " e: { cpu_id = 3 }, { tid = 42 }, { dev = { ");
	EXPECT_CONTAINS(output, "major = 259");
	EXPECT_CONTAINS(output, "minor = 70000");
	EXPECT_CONTAINS(output, "mode = 0644, p = 0xFFFF800012345678, port = 443, n = -2, ");
	EXPECT_CONTAINS(output, "raw = [ [0] = 0xA, [1] = 0xB, [2] = 0xC ] }");
}

TEST_F(written, enumerations)
{
	static const struct spoor_name names[] = {
		{ "q\"", -5 }, { "A", 1 }, { "B", 1 }, { "wide", 1ULL << 40 }, {}
	};
	static const struct spoor_style style = { names, SPOOR_NAMING_ENUM, 10 };
	static const struct spoor_field fields[] = {
		{ "a", "long", SPOOR_FIELD_SIGNED, 8, 1 },
		{ "b", "u64", 0, 8, 1 },
		{ "c", "u8", 0, 1, 1 },
		{ "d", "int", SPOOR_FIELD_SIGNED, 4, 1 },
	};
	const struct spoor_style styles[] = { style, style, style, style };
	struct trace *trace = &self->trace;
	const char *output;

	spoor_metadata_add_event(trace->metadata, 0, 0,
				 &(struct spoor_event){ "e", fields, 4, styles });
	put_header(trace, 0, 1);
	put(trace, 8, INT64_MIN);
	put(trace, 8, UINT64_MAX);
	put(trace, 1, 0);
	put(trace, 4, 1);
	output = finish(_metadata, trace, variant->reader);
	EXPECT_CONTAINS(output, "a = ( \"unnamed\" : container = -9223372036854775808 )");
	EXPECT_CONTAINS(output, "b = ( \"unnamed\" : container = 18446744073709551615 )");
	EXPECT_CONTAINS(output, "c = ( \"unnamed\" : container = 0 )");
	EXPECT_CONTAINS(output, "d = ( \"A\" : container = 1 )");
}

TEST_F(written, awkward_names)
{
	static const struct spoor_field fields[] = {
		{ "x", "char", TEXT, 1, 1 },	{ "x", "u8", 0, 1, 1 },	   { "x_2", "u8", 0, 1, 1 },
		{ "_x_length", "u8", 0, 1, 1 }, { "Bool", "u8", 0, 1, 1 }, { "a.b", "u8", 0, 1, 1 },
		{ "struct", "u8", 0, 1, 1 },
	};
	struct trace *trace = &self->trace;

	spoor_metadata_add_event(trace->metadata, 0, 0,
				 &(struct spoor_event){ "f.isra.0", fields, 7 });
	put_header(trace, 0, 1);
	put(trace, 2, 3);
	put_bytes(trace, "\1\2\3\4\5\6hi", 9);
	EXPECT_CONTAINS(
		finish(_metadata, trace, variant->reader),
		"{ _x_length = 3, x_2 = 1, x_2_2 = 2, _x_length_2 = 3, Bool_2 = 4, a_b = 5, struct = 6, x = \"hi\" }");
}

TEST_F(written, optional_text_is_never_stale)
{
	static const struct spoor_field fields[] = {
		{ "path_status", "enum spoor_read", 0, 1, 1 },
		{ "path", "char", TEXT | SPOOR_FIELD_OPTIONAL, 1, 1 },
	};
	struct trace *trace = &self->trace;
	const char *output, *found;

	spoor_metadata_add_event(trace->metadata, 0, 0, &(struct spoor_event){ "e", fields, 2 });
	for (int i = 0; i < 40; i++) {
		put_header(trace, 0, i);
		put(trace, 1, i ? SPOOR_READ_NONE : SPOOR_READ_OK);
		put(trace, 2, i ? 0 : 6);
		put_bytes(trace, "/late", i ? 0 : 6);
	}
	output = finish(_metadata, trace, variant->reader);
	found = strstr(output, "\"/late\"");
	ASSERT_TRUE(found);
	EXPECT_FALSE(strstr(found + 1, "\"/late\""));
}

TEST_F(written, it_only_grows)
{
	static const struct spoor_name names[] = { { "ONE", 1, 3 }, { "TOP", -1 }, {} };
	static const struct spoor_style style = { names, SPOOR_NAMING_FLAGS, 16 };
	struct spoor_source source = { SPOOR_PROBE_TRACEPOINT, "late:e", -1, 0, 1 };
	struct trace *trace = &self->trace;
	const char *after;
	size_t length;
	char *before;

	for (unsigned int id = 0; id < 4100; id++)
		spoor_metadata_add_event(trace->metadata, 0, id, &(struct spoor_event){ "early" });
	before = strdup(spoor_metadata_text(trace->metadata, &length));
	source.parts[0] = (struct spoor_event){ "e", &tid, 1, &style };
	spoor_metadata_add_source(trace->metadata, 0, 5000, &source, NULL, 0);
	after = spoor_metadata_text(trace->metadata, &length);
	EXPECT_EQ(0, strncmp(before, after, strlen(before)));
	EXPECT_CONTAINS(after + strlen(before), "event_0_5000 = \"system=late flags:tid=0\";");
	EXPECT_CONTAINS(after + strlen(before), "table_0 = \"0x1/0x3=ONE 0xffffffff=TOP\";");
	free(before);

	put_header(trace, 4094, 1);
	put_header(trace, 5000, 999);
	put(trace, 4, 17);
	after = finish(_metadata, trace, variant->reader);
	EXPECT_CONTAINS(after, " early: ");
	EXPECT_CONTAINS(after, "999] ");
	EXPECT_CONTAINS(after, "{ tid = 0x11 }");
}

TEST_HARNESS_MAIN
