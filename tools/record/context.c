// SPDX-License-Identifier: GPL-2.0
/* The -x option: context fields, and perf counters by the names that perf gives them. */
#include <errno.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tools/common/parse.h"
#include "tools/common/text.h"
#include "tools/record/context.h"
#include "tools/select/operand.h"

#define DEFAULT_CONTEXT "tid"
#define PERF_PREFIX	"perf:"

struct counter {
	const char *name;
	uint32_t type;
	uint64_t config;
};

/* clang-format off */
#define HARDWARE(name, id) { name, PERF_TYPE_HARDWARE, PERF_COUNT_HW_##id }
#define SOFTWARE(name, id) { name, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##id }

static const struct counter counters[] = {
	HARDWARE("cycles", CPU_CYCLES),
	HARDWARE("cpu-cycles", CPU_CYCLES),
	HARDWARE("instructions", INSTRUCTIONS),
	HARDWARE("cache-references", CACHE_REFERENCES),
	HARDWARE("cache-misses", CACHE_MISSES),
	HARDWARE("branches", BRANCH_INSTRUCTIONS),
	HARDWARE("branch-instructions", BRANCH_INSTRUCTIONS),
	HARDWARE("branch-misses", BRANCH_MISSES),
	HARDWARE("bus-cycles", BUS_CYCLES),
	HARDWARE("stalled-cycles-frontend", STALLED_CYCLES_FRONTEND),
	HARDWARE("stalled-cycles-backend", STALLED_CYCLES_BACKEND),
	HARDWARE("ref-cycles", REF_CPU_CYCLES),
	SOFTWARE("cpu-clock", CPU_CLOCK),
	SOFTWARE("task-clock", TASK_CLOCK),
	SOFTWARE("page-faults", PAGE_FAULTS),
	SOFTWARE("faults", PAGE_FAULTS),
	SOFTWARE("minor-faults", PAGE_FAULTS_MIN),
	SOFTWARE("major-faults", PAGE_FAULTS_MAJ),
	SOFTWARE("context-switches", CONTEXT_SWITCHES),
	SOFTWARE("cs", CONTEXT_SWITCHES),
	SOFTWARE("cpu-migrations", CPU_MIGRATIONS),
	SOFTWARE("migrations", CPU_MIGRATIONS),
	SOFTWARE("alignment-faults", ALIGNMENT_FAULTS),
	SOFTWARE("emulation-faults", EMULATION_FAULTS),
	SOFTWARE("cgroup-switches", CGROUP_SWITCHES),
};
/* clang-format on */

static const char *const caches[] = {
	[PERF_COUNT_HW_CACHE_L1D] = "L1-dcache", [PERF_COUNT_HW_CACHE_L1I] = "L1-icache",
	[PERF_COUNT_HW_CACHE_LL] = "LLC",	 [PERF_COUNT_HW_CACHE_DTLB] = "dTLB",
	[PERF_COUNT_HW_CACHE_ITLB] = "iTLB",	 [PERF_COUNT_HW_CACHE_BPU] = "branch",
	[PERF_COUNT_HW_CACHE_NODE] = "node",
};

/* For each PERF_COUNT_HW_CACHE_OP_*, its accesses and its misses. */
static const char *const cache_operations[][2] = {
	{ "loads", "load-misses" },
	{ "stores", "store-misses" },
	{ "prefetches", "prefetch-misses" },
};

static bool find_cache_counter(const char *name, struct counter *counter)
{
	for (size_t cache = 0; cache < ARRAY_SIZE(caches); cache++) {
		size_t length = strlen(caches[cache]);

		if (strncasecmp(name, caches[cache], length) || name[length] != '-')
			continue;
		for (size_t i = 0; i < 2 * ARRAY_SIZE(cache_operations); i++) {
			if (strcasecmp(name + length + 1, cache_operations[i / 2][i % 2]))
				continue;
			counter->type = PERF_TYPE_HW_CACHE;
			counter->config = cache | (i / 2) << 8 | (i % 2) << 16;
			return true;
		}
	}
	return false;
}

static bool find_raw_counter(const char *name, struct counter *counter)
{
	size_t digits = *name == 'r' ? strspn(name + 1, "0123456789abcdefABCDEF") : 0;

	if (!digits || digits > 16 || name[1 + digits])
		return false;
	counter->type = PERF_TYPE_RAW;
	counter->config = strtoull(name + 1, NULL, 16);
	return true;
}

static struct counter find_counter(const char *name)
{
	struct suggestion suggestion = { .word = name };
	struct counter counter;

	for (size_t i = 0; i < ARRAY_SIZE(counters); i++) {
		if (!strcasecmp(name, counters[i].name))
			return counters[i];
		suggest(&suggestion, counters[i].name);
	}
	if (find_cache_counter(name, &counter) || find_raw_counter(name, &counter))
		return counter;
	if (suggestion.best)
		die("--context: there is no counter perf:%s; did you mean perf:%s?", name,
		    suggestion.best);
	die("--context: there is no counter perf:%s; spoor-record(1) lists them", name);
}

static _Noreturn void die_of_unknown_field(const struct spoor_event *offered, const char *name)
{
	struct suggestion suggestion = { .word = name };
	struct spoor_error error;

	for (unsigned int i = 0; i < offered->nr_fields; i++)
		suggest(&suggestion, offered->fields[i].name);
	spoor_fail(&error, "--context: there is no field %s;", name);
	if (suggestion.best)
		die("%s did you mean %s?", error.text, suggestion.best);
	spoor_fail_more(&error, " choose from");
	for (unsigned int i = 0; i < offered->nr_fields; i++)
		spoor_fail_more(&error, " %s,", offered->fields[i].name);
	die("%s perf:COUNTER and none", error.text);
}

static void add_counter(const struct channel *channel, const char *name)
{
	struct counter counter = find_counter(name);
	int err = spoor_add_perf_counter(channel->fd, counter.type, counter.config);

	if (err == -ENOENT || err == -ENODEV || err == -EOPNOTSUPP || err == -EINVAL)
		die("--context: this machine has no counter perf:%s; leave it out (virtual machines often have only software counters, such as perf:page-faults)",
		    name);
	if (err)
		die("--context: cannot have the counter perf:%s: %s; ask for fewer counters, or stop what else uses them",
		    name, strerror(-err));
}

/* Return: the field that @name stands for, and in @index its number, or -1 for a counter. */
static struct spoor_field describe(const struct spoor_event *offered, const char *name, int *index)
{
	struct spoor_field field = { .type = "u64", .size = sizeof(uint64_t), .count = 1 };

	if (!starts_with(name, PERF_PREFIX)) {
		*index = spoor_find_field(offered, name);
		if (*index < 0)
			die_of_unknown_field(offered, name);
		return offered->fields[*index];
	}
	*index = -1;
	snprintf(field.name, sizeof(field.name), "%s", name);
	for (char *at = field.name; (at = strpbrk(at, ":-"));)
		*at = '_';
	return field;
}

static void add_tested(char **names, const struct spoor_event *offered, const struct expr *expr)
{
	char *word = expr->kind == EXPR_TEST ? xstrndup(expr->field.start, expr->field.length) :
					       NULL;
	char *earlier = *names;

	if (word && spoor_find_field(offered, operand_context_name(word)) >= 0) {
		*names = xasprintf("%s,%s", earlier, operand_context_name(word));
		free(earlier);
	}
	free(word);
	for (const struct expr *member = expr->first; member; member = member->next)
		add_tested(names, offered, member);
}

/* A viewer runs some filters again, and so needs the fields that they test. The caller frees them. */
static char *wanted_names(const struct channel_options *options, const struct spoor_event *offered)
{
	char *names = xstrdup(options->contexts ?: DEFAULT_CONTEXT);
	struct spoor_error error;

	for (size_t i = 0; options->implies_names && i < options->selection.nr_patterns; i++) {
		const char *filter = options->selection.patterns[i].filter;
		struct expr *expr = filter ? expr_parse(filter, &error) : NULL;

		if (expr)
			add_tested(&names, offered, expr);
		expr_free(expr);
	}
	return names;
}

/**
 * contexts_add() - give a channel its context fields, and declare its stream class
 * @channel: which has no events yet
 */
void contexts_add(struct channel *channel)
{
	const struct session *session = channel->session;
	const struct spoor_event *offered = spoor_catalog_contexts(session->catalog);
	struct spoor_field *fields = xcalloc(session->info.max_contexts, sizeof(*fields));
	char *names = wanted_names(channel->options, offered), *rest = names;
	struct spoor_event added = { .fields = fields };

	for (const char *name; (name = next_word(&rest));) {
		struct spoor_field field;
		int index, err = 0;

		if (!strcmp(name, "none"))
			continue;
		field = describe(offered, name, &index);
		if (spoor_find_field(&added, field.name) >= 0)
			continue;
		if (added.nr_fields == session->info.max_contexts)
			die("--context: too many fields; the limit is %u for a channel",
			    added.nr_fields);
		if (index < 0)
			add_counter(channel, name + strlen(PERF_PREFIX));
		else if (!strcmp(name, "ustack"))
			err = spoor_add_user_stack(channel->fd, index,
						   session->options->ustack_size);
		else
			err = spoor_add_context(channel->fd, index);
		if (err == -EOPNOTSUPP)
			die("--context: this kernel does not give %s to a module; leave it out",
			    name);
		if (err)
			die("--context: cannot add %s: %s", name, strerror(-err));
		fields[added.nr_fields++] = field;
		channel->needs_symbols |= !strcmp(name, "stack");
	}
	spoor_metadata_add_stream(session->metadata, channel->id, channel->options->name, fields,
				  added.nr_fields);
	free(fields);
	free(names);
}
