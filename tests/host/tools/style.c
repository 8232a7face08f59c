// SPDX-License-Identifier: GPL-2.0
/* What is learnt from a tracepoint's print format, and that nothing false is. */
#include <bpf/btf.h>

#include "expect.h"
#include "tools/catalog/printfmt.h"

static const struct spoor_field fields[] = {
	{ "a", "int", SPOOR_FIELD_SIGNED, 4, 1 },
	{ "b", "unsigned long", 0, 8, 1 },
};

static const struct spoor_event event = { "event", fields, ARRAY_SIZE(fields) };

static struct kernel_btf *btf;

/* Gives the base and the names of the field b. */
static const char *style_of(const char *format)
{
	static const char *const kinds[] = { "", " enum", " values", " flags", " strings" };
	struct spoor_style styles[] = { { .base = 10 }, { .base = 10 } };
	static char text[256];
	FILE *out = fmemopen(text, sizeof(text), "w");
	struct format_names shared = { .enumerators.btf = btf };

	spoor_style_by_format(styles, &event, "module", format, &shared);
	fprintf(out, "%u%s", styles[1].base, kinds[styles[1].naming]);
	if (styles[1].word || styles[1].unit)
		fprintf(out, " %s", styles[1].word ?: styles[1].unit);
	for (const struct spoor_name *name = styles[1].names; name && name->name; name++)
		fprintf(out, name->mask ? " %s=%lld/%lld" : " %s=%lld", name->name,
			(long long)name->value, (long long)name->mask);
	fclose(out);
	spoor_free_format_names(&shared);
	return text;
}

TEST(bases)
{
	EXPECT_STREQ("10", style_of("\"%x, %lu\", REC->a, REC->b"));
	EXPECT_STREQ("16", style_of("\"100%% \\\"%*d\\\" %#08lx\", 3, f(1, \",\"), REC->b\n"));
	EXPECT_STREQ("8", style_of("\"0%o\", ((unsigned int) (REC->b))"));
	EXPECT_STREQ("16 symbol", style_of("\"%pS\", (void *)REC->b"));
	EXPECT_STREQ("10", style_of("\"%x\", (REC->b) >> 3"));
}

TEST(tables)
{
	EXPECT_STREQ(
		"10 enum A=0 B_c=-1",
		style_of("\"%s\", __print_symbolic(REC->b, { 0, \"A\" }, { -1, \"B\" \" c\" })"));
	EXPECT_STREQ(
		"16 flags X=8 Y=6",
		style_of(
			"\"%d %s\", ({ int x = 1; x; }), __print_flags(REC->b, \"|\", { (1UL << 3), \"X\" }, { ((gfp_t)(0x2u|0x4u)), \"Y\" }, { 0, ((void *)0) })"));
	EXPECT_STREQ(
		"16 flags S=1 R=0 +=4",
		style_of(
			"\"%s%s\", (REC->b & 3) ? __print_flags(REC->b & 3, \"|\", { 1, \"S\" }) : \"R\", REC->b & (1 << 2) ? \"+\" : \"\""));
	EXPECT_STREQ("16 flags A=1/15",
		     style_of("\"%s\", __print_symbolic(REC->b & 0xf, { 1, \"A\" })"));
}

TEST(choices_units_and_strings)
{
	EXPECT_STREQ("10 values yes=1 no=0", style_of("\"%s\", REC->b ? \"yes\" : \"no\""));
	EXPECT_STREQ("16 flags M=1 a=2 f=0/2",
		     style_of("\"%s%s\", REC->b & 1u ? \"M\" : \" \", REC->b & 2 ? \"a\" : \"f\""));
	EXPECT_STREQ("16 flags W=1",
		     style_of("\"%s\", __print_flags(REC->a ? REC->b : 0, \"\", { 1, \"W\" })"));
	EXPECT_STREQ("10 enum A=1 none=0",
		     style_of(
			     "\"%s\", REC->b ? __print_symbolic(REC->b, { 1, \"A\" }) : \"none\""));
	EXPECT_STREQ("10 enum A=1",
		     style_of(
			     "\"%s\", REC->a ? __print_symbolic(REC->b, { 1, \"A\" }) : \"none\""));
	EXPECT_STREQ("10 ns", style_of("\"%lu [ns]\", REC->b"));
	EXPECT_STREQ("10", style_of("\"%lumsg\", REC->b"));
	EXPECT_STREQ("10 jiffies", style_of("\"%u\", jiffies_to_msecs(REC->b)"));
	EXPECT_STREQ("10 strings", style_of("\"%s\", REC->b"));
}

TEST(constant_strings)
{
	struct format_names shared = {};
	const struct spoor_name *names = spoor_string_table(
		"0x10 : \"a b%\"\n0x10 : \"a b%\"\n0x0 : \"hidden\"\n0x20 : \"c\"\n", &shared);

	EXPECT_STREQ("a%20b%25", names[0].name);
	EXPECT_EQ(0x20, names[1].value);
	EXPECT_EQ(NULL, names[2].name);
	spoor_free_format_names(&shared);
}

/* A file of BTF with one enumeration, of two values. */
static struct btf *write_btf(const char *file, struct btf *base, const char *first,
			     const char *second, int value)
{
	struct btf *types = btf__new_empty_split(base);
	const void *data;
	uint32_t size;
	char path[64];
	FILE *out;

	btf__add_enum(types, NULL, sizeof(int));
	btf__add_enum_value(types, first, value);
	btf__add_enum_value(types, second, value + 1);
	data = btf__raw_data(types, &size);
	snprintf(path, sizeof(path), "%s/%s", btf->directory, file);
	out = fopen(path, "w");
	fwrite(data, size, 1, out);
	fclose(out);
	return types;
}

TEST(enumerators_come_from_the_kernel_and_the_module)
{
	char directory[] = "/tmp/btf.XXXXXX", command[64];
	struct kernel_btf files = { mkdtemp(directory) };
	struct btf *kernel;

	btf = &files;
	kernel = write_btf("vmlinux", NULL, "X", "Y", 3);
	btf__free(write_btf("module", kernel, "Y", "Z", 5));
	btf__free(kernel);
	EXPECT_STREQ(
		"10 enum x=8 z=6",
		style_of(
			"\"%s\", __print_symbolic(REC->b, { 1 << X, \"x\" }, { Z, \"z\" }, { Y, \"twofold\" }, { W, \"unknown\" })"));
	kernel_btf_clear(&files);
	snprintf(command, sizeof(command), "rm -r %s", directory);
	EXPECT_EQ(0, system(command));
}

TEST(doubtful_tables_are_left_out)
{
	EXPECT_STREQ(
		"10 enum B=2",
		style_of(
			"\"%s\", __print_symbolic(REC->b, { 1 << SOME_BIT, \"A\" }, { 2, \"B\" }, { 1 / 0, \"C\" }, { lower, \"D\" }, { (1 << lower), \"E\" })"));
	EXPECT_STREQ("10", style_of("\"%s\", __print_symbolic(-REC->b, { 1, \"A\" })"));
	EXPECT_STREQ("10", style_of("\"%s\", __print_symbolic(REC->b >> 1, { 1, \"A\" })"));
	EXPECT_STREQ(
		"10",
		style_of(
			"\"%s\", REC->a ? __print_symbolic(REC->b, { 1, \"A\" }) : __print_symbolic(REC->b, { 1, \"B\" })"));
}

TEST(a_cut_format_does_no_harm)
{
	const char *whole =
		"\"%*s%x\", 1, __print_flags((u8)REC->b & 3, \"|\", { (1), \"S\\\"\" }) : \"R\"";

	for (size_t length = 0; length < strlen(whole); length++) {
		char *part = strndup(whole, length);

		EXPECT_EQ('1', *style_of(part));
		free(part);
	}
}

TEST_HARNESS_MAIN
