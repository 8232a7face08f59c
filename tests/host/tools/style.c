// SPDX-License-Identifier: GPL-2.0
/* What is learnt from a tracepoint's print format, and that nothing false is. */
#include "expect.h"
#include "tools/catalog/printfmt.h"

static const struct spoor_field fields[] = {
	{ "a", "int", SPOOR_FIELD_SIGNED, 4, 1 },
	{ "b", "unsigned long", 0, 8, 1 },
};

static const struct spoor_event event = { "event", fields, ARRAY_SIZE(fields) };

/* Gives the base and the names of the field b. */
static const char *style_of(const char *format)
{
	static const char *const kinds[] = { "", " enum", " values", " flags" };
	struct spoor_style styles[] = { { .base = 10 }, { .base = 10 } };
	static char text[256];
	FILE *out = fmemopen(text, sizeof(text), "w");
	void *tables = NULL;

	spoor_style_by_format(styles, &event, format, &tables);
	fprintf(out, "%u%s%s", styles[1].base, styles[1].symbol ? " symbol" : "",
		kinds[styles[1].naming]);
	for (const struct spoor_name *name = styles[1].names; name && name->name; name++)
		fprintf(out, name->mask ? " %s=%lld/%lld" : " %s=%lld", name->name,
			(long long)name->value, (long long)name->mask);
	fclose(out);
	spoor_free_tables(tables);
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
