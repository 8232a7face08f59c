// SPDX-License-Identifier: GPL-2.0
/*
 * The property: for any expression, the kernel keeps just the events that a plain evaluator does.
 *
 * Random trees are written out as text, compiled, and given to one channel each. Then the test
 * makes events whose fields it knows, and walks the same trees itself. SPOOR_SEED picks other trees.
 */
#include <fnmatch.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "kselftest_harness.h"

#include "decode.h"
#include "numbered.h"
#include "tools/select/filter.h"

#define ROUNDS	 8
#define CHANNELS 48
#define INPUTS	 100
#define DEPTH	 3

#define PICK(array) ((array)[below(ARRAY_SIZE(array))])

/* Every 64-bit number of either sign fits, on a 32-bit machine too. */
#define wide_t long double

/* A field's value. */
struct value {
	wide_t number;
	const char *text;
};

struct variable {
	const char *name;
	unsigned int bits; /* 0 for text */
	bool is_signed;
};

enum {
	FIRST,
	SECOND,
	THIRD,
	TID,
	PROCNAME,
	RET,
	NR_VARIABLES
};

/* @make causes the event with the first three values, and returns the call's result. */
struct subject {
	unsigned int probe;
	const char *source;
	struct variable variables[NR_VARIABLES];
	long (*make)(struct value *values);
};

struct tree {
	char kind; /* '&', '|', '!', or 0 for a test */
	struct tree *left, *right;
	int variable;
	const char *sign;
	struct value value;
	uint64_t mask;
};

static uint64_t seed;

static unsigned int below(unsigned int limit)
{
	return (random_next(&seed) >> 16) % limit;
}

static uint64_t bits_of(wide_t number)
{
	return number < 0 ? (uint64_t)(int64_t)number : (uint64_t)number;
}

static long word_of(const struct value *value)
{
	return bits_of(value->number);
}

static long result_of(long ret)
{
	return ret < 0 ? -errno : ret;
}

static long make_fchmodat(struct value *values)
{
	return result_of(syscall(SYS_fchmodat, word_of(&values[FIRST]), values[SECOND].text,
				 word_of(&values[THIRD])));
}

static long make_msync(struct value *values)
{
	return result_of(syscall(SYS_msync, word_of(&values[FIRST]), word_of(&values[SECOND]),
				 word_of(&values[THIRD])));
}

/* The event comes while the old name still holds. */
static long make_rename(struct value *values)
{
	values[SECOND] = values[PROCNAME];
	values[THIRD].number = 0;
	MUST(prctl(PR_SET_NAME, values[FIRST].text));
	return MUST(prctl(PR_SET_NAME, values[PROCNAME].text));
}

static const struct subject subjects[] = {
	{ SPOOR_PROBE_SYSCALL,
	  "fchmodat",
	  { { "dfd", 32, true },
	    { "filename" },
	    { "mode", 16 },
	    { "tid", 32, true },
	    { "procname" },
	    { "ret", 64, true } },
	  make_fchmodat },
	{ SPOOR_PROBE_SYSCALL,
	  "msync",
	  { { "start", LONG_WIDTH },
	    { "len", LONG_WIDTH },
	    { "flags", 32, true },
	    { "tid", 32, true },
	    { "procname" },
	    { "ret", 64, true } },
	  make_msync },
	{ SPOOR_PROBE_TRACEPOINT,
	  "task:task_rename",
	  { { "newcomm" },
	    { "oldcomm" },
	    { "oom_score_adj", 16, true },
	    { "tid", 32, true },
	    { "procname" } },
	  make_rename },
};

/* Values are few, so that equality happens, and lie at the edges of every width. */
static wide_t any_number(void)
{
	static const int powers[] = { 0, 1, 3, 15, 16, 31, 32, 63, 64 };
	static const int results[] = { -EBADF, -ENOENT, -EINVAL, -ENOMEM, -100 };
	wide_t number = ldexpl(1, PICK(powers)) - below(2);

	if (!below(4))
		return below(6) ? PICK(results) : getpid();
	if (number > UINT64_MAX)
		return UINT64_MAX;
	return below(3) || number > ldexpl(1, 63) ? number : -number;
}

static wide_t narrowed(const struct variable *variable, wide_t number)
{
	wide_t size = ldexpl(1, variable->bits);

	number = bits_of(number) & bits_of(size - 1);
	return variable->is_signed && number >= size / 2 ? number - size : number;
}

static struct value any_value(const struct variable *variable)
{
	static const char *const texts[] = { "",
					     "a",
					     "ab",
					     "abc",
					     "b/c",
					     "a*",
					     "a\"b",
					     "a\\b",
					     "a b",
					     "\u00e9",
					     "fifteen-letters" };

	if (variable->bits)
		return (struct value){ narrowed(variable, any_number()) };
	return (struct value){ .text = PICK(texts) };
}

static void make_test(struct tree *tree, const struct variable *variable)
{
	/* None of these matches "(empty)" and not "", or the reverse. */
	static const char *const globs[] = { "*",     "a*",    "*c",	 "*b*",	 "a?",	   "a?c",
					     "[ab]*", "[a-c]", "a[!b]*", "a\\*", "f*n-*s", "" };
	static const char *const text_signs[] = { "==", "!=", "~", "!~" };
	static const char *const signs[] = { "==", "!=", "<", "<=", ">", ">=", "&" };

	tree->sign = variable->bits ? PICK(signs) : PICK(text_signs);
	tree->value = any_value(variable);
	if (strchr(tree->sign, '~'))
		tree->value.text = PICK(globs);
	else if (strpbrk(tree->sign, "<>"))
		tree->value.number = any_number();
	else if (*tree->sign == '&' && !tree->value.number)
		tree->value.number = 1;
	else if (*tree->sign != '&' && variable->bits && !below(3))
		tree->mask = (1 + below(15)) << below(variable->bits - 4) % 27;
	if (tree->mask)
		tree->value.number = bits_of(tree->value.number) & tree->mask;
}

/* Its tests are on the variables from @first to @last. */
static struct tree *any_tree(const struct subject *subject, int depth, int first, int last)
{
	struct tree *tree = zalloc(sizeof(*tree));

	tree->kind = depth && below(5) ? "&&||!"[below(5)] : 0;
	if (!tree->kind) {
		tree->variable = first + below(last - first + 1);
		make_test(tree, &subject->variables[tree->variable]);
		return tree;
	}
	tree->left = any_tree(subject, depth - 1, first, last);
	if (tree->kind != '!')
		tree->right = any_tree(subject, depth - 1, first, last);
	return tree;
}

static bool passes_test(const struct tree *tree, const struct value *value)
{
	wide_t left = tree->mask ? bits_of(value->number) & tree->mask : value->number;
	wide_t right = tree->value.number;
	bool equal;

	switch (*tree->sign) {
	case '<':
		return tree->sign[1] ? left <= right : left < right;
	case '>':
		return tree->sign[1] ? left >= right : left > right;
	case '&':
		return bits_of(left) & bits_of(right);
	}
	if (strchr(tree->sign, '~'))
		equal = !fnmatch(tree->value.text, value->text, 0);
	else
		equal = value->text ? !strcmp(tree->value.text, value->text) : left == right;
	return equal != (*tree->sign == '!');
}

static bool passes(const struct tree *tree, const struct value *values)
{
	if (!tree)
		return true;
	switch (tree->kind) {
	case '&':
		return passes(tree->left, values) && passes(tree->right, values);
	case '|':
		return passes(tree->left, values) || passes(tree->right, values);
	case '!':
		return !passes(tree->left, values);
	default:
		return passes_test(tree, &values[tree->variable]);
	}
}

static char *value_text(const struct tree *tree)
{
	static const char *const bases[] = { "%s%llu", "%s0x%llx", "%s0%llo" };
	wide_t number = tree->value.number;
	char *text = "";

	if (!tree->value.text)
		return format(PICK(bases), number < 0 ? "-" : "",
			      (unsigned long long)(number < 0 ? -number : number));
	for (const char *at = tree->value.text; *at; at++) {
		bool escape = *at == '"' || (*at == '\\' && !strchr(tree->sign, '~'));

		text = format("%s%s%c", text, escape ? "\\" : "", *at);
	}
	return format("\"%s\"", text);
}

/* Parentheses come where @parent binds tighter, and now and then where it does not. */
static char *text_of(const struct subject *subject, const struct tree *tree, char parent)
{
	const char *name = subject->variables[tree->variable].name, *gap = below(4) ? " " : "";
	char *text;

	if (tree->kind == '!')
		text = format("!%s", text_of(subject, tree->left, '!'));
	else if (tree->kind)
		text = format("%s%s%c%c%s%s", text_of(subject, tree->left, tree->kind), gap,
			      tree->kind, tree->kind, gap,
			      text_of(subject, tree->right, tree->kind));
	else if (tree->mask)
		text = format(below(2) ? "(%s & %#llx) %s %s" : "%s&%llu %s%s", name,
			      (unsigned long long)tree->mask, tree->sign, value_text(tree));
	else
		text = format("%s%s%s%s%s", name, gap, tree->sign, gap, value_text(tree));

	if ((parent == '!' && tree->right) || (parent == '&' && tree->kind == '|') || !below(8))
		return format("(%s)", text);
	return text;
}

struct trial {
	struct tree *entry, *exit;
	char *text;
	struct channel *channel;
	int id;
};

static void set_up(struct trial *trial, const struct subject *subject,
		   struct spoor_catalog *catalog, int session)
{
	const struct spoor_source *source = spoor_catalog_find(catalog, subject->probe,
							       subject->source);
	struct spoor_add_event event = { .probe = subject->probe };
	struct spoor_filter filter;
	struct spoor_error error;

	CHECK(source);
	*trial = (struct trial){ any_tree(subject, DEPTH, FIRST, PROCNAME) };
	trial->text = text_of(subject, trial->entry, '&');
	if (source->nr_parts > 1 && below(2)) {
		char *exit;

		trial->exit = any_tree(subject, DEPTH - 1, RET, RET);
		exit = text_of(subject, trial->exit, '&');
		trial->text = below(2) ? format("%s && %s", trial->text, exit) :
					 format("%s && %s", exit, trial->text);
	}
	if (spoor_filter_compile(&filter, trial->text, source, spoor_catalog_contexts(catalog),
				 spoor_catalog_info(catalog), &error))
		fail("%s: %s", trial->text, error.text);

	strcpy(event.source, subject->source);
	memcpy(event.filters, filter.programs, sizeof(event.filters));
	trial->channel = channel_create(session, 0, 32768, 2);
	channel_add(trial->channel, SPOOR_PROBE_SYSCALL, "lseek");
	trial->id = MUST(channel_try_add(trial->channel, &event));
}

/* A numbered call stands before each input's records. Returns how many inputs passed. */
static int check_trial(const struct trial *trial, const struct subject *subject,
		       struct value inputs[][NR_VARIABLES])
{
	struct cursor cursor = cursor_on_channel(trial->channel);
	int seen[INPUTS][SPOOR_MAX_PARTS] = {}, input = -1, passed = 0;

	while (next_record(&cursor)) {
		if (record_is(&cursor, "syscall_entry_lseek"))
			input = field_int(&cursor, "offset");
		else if (cursor.id >= trial->id)
			seen[input][cursor.id - trial->id]++;
	}
	CHECK(input == INPUTS - 1 && !cursor.dropped);

	for (input = 0; input < INPUTS; input++) {
		const struct value *values = inputs[input];
		int first = passes(trial->entry, values),
		    second = first && passes(trial->exit, values);

		if (subject->probe == SPOOR_PROBE_TRACEPOINT) {
			struct value back[NR_VARIABLES];

			/* Changing the name back is an event too. */
			memcpy(back, values, sizeof(back));
			back[FIRST] = values[SECOND];
			back[SECOND] = values[FIRST];
			back[PROCNAME] = values[FIRST];
			first += passes(trial->entry, back);
			second = 0;
		}
		if (seen[input][0] != first || seen[input][1] != second)
			fail("%s: input %d gave %d and %d records, not %d and %d", trial->text,
			     input, seen[input][0], seen[input][1], first, second);
		passed += !!first;
	}
	return passed;
}

/* Returns how many filters kept some inputs and not others. */
static int run_round(const struct subject *subject, struct spoor_catalog *catalog)
{
	static struct value inputs[INPUTS][NR_VARIABLES];
	int session = session_create(0), telling = 0;
	struct trial trials[CHANNELS];
	const char *name = any_value(&subject->variables[PROCNAME]).text;

	MUST(prctl(PR_SET_NAME, name));
	for (int i = 0; i < CHANNELS; i++)
		set_up(&trials[i], subject, catalog, session);
	session_follow(session, getpid());
	session_start(session);
	for (int i = 0; i < INPUTS; i++) {
		struct value *values = inputs[i];

		for (int j = FIRST; j <= THIRD; j++)
			values[j] = any_value(&subject->variables[j]);
		/* A page that has not been touched cannot be read at the entry. */
		if (values[SECOND].text)
			values[SECOND].text = format("%s", values[SECOND].text);
		values[TID].number = getpid();
		values[PROCNAME].text = name;
		numbered_call(0, i);
		values[RET].number = subject->make(values);
	}
	session_stop(session);

	for (int i = 0; i < CHANNELS; i++) {
		channel_drain(trials[i].channel);
		telling += check_trial(&trials[i], subject, inputs) % INPUTS != 0;
		channel_close(trials[i].channel);
	}
	close(session);
	return telling;
}

TEST(the_kernel_agrees_with_a_plain_evaluator)
{
	struct spoor_error error;
	struct spoor_catalog *catalog = spoor_catalog_open(raw_device(), &error);

	ASSERT_TRUE(catalog);
	seed = strtoull(getenv("SPOOR_SEED") ?: "1", NULL, 0);
	TH_LOG("seed %llu", (unsigned long long)seed);
	pin_to_cpu(0);
	MUST(chdir(scratch_dir()));
	write_file("/proc/self/oom_score_adj", "0");

	for (size_t i = 0; i < ARRAY_SIZE(subjects); i++) {
		int telling = 0;

		for (int round = 0; round < ROUNDS; round++)
			telling += run_round(&subjects[i], catalog);
		TH_LOG("%s: %d of %d filters told inputs apart", subjects[i].source, telling,
		       ROUNDS * CHANNELS);
		EXPECT_GT(telling, ROUNDS * CHANNELS / 10);
	}
}

TEST_HARNESS_MAIN
