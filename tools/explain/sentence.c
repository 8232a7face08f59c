// SPDX-License-Identifier: GPL-2.0
#include <math.h>

#include "tools/common/format.h"
#include "tools/explain/hot_code.h"
#include "tools/explain/sentence.h"
#include "tools/model/requests.h"

/* Of a longer chain, the sentence has only both ends. */
#define MAX_LINKS 5

static struct scratch scratch;

unsigned int percent_of(uint64_t part, uint64_t whole)
{
	unsigned int percent = lround(100.0 * part / whole);

	return percent == 100 && part < whole ? 99 : percent;
}

static void put_thread(FILE *out, const char *name, int tid)
{
	fprintf(out, "%s[%d]", *name ? name : "thread", tid);
}

static void put_owner(FILE *out, const struct segment *segment)
{
	put_thread(out, segment->name, segment->key.lane->tid);
}

static void put_waker(FILE *out, const struct segment *segment)
{
	put_thread(out, segment->pause->waker.name, segment->key.waker_tid);
}

static void put_call(FILE *out, const char *call, const char *subject)
{
	fputs(call, out);
	if (subject)
		fprintf(out, "(%s)", subject);
}

static void put_cpu(FILE *out, const struct segment *segment)
{
	if (segment->cpu == NO_CPU)
		fputs("a CPU", out);
	else
		fprintf(out, "CPU %d", segment->cpu);
}

static const char *disk_of(const struct path *path, const struct segment *segment)
{
	return disk_name(path->history->machine, segment->key.device);
}

static void put_code(FILE *out, const struct segment *segment)
{
	struct hot_code code = hot_code_of(segment);
	const char *call = hot_call_of(segment);

	if (code.dominates)
		fprintf(out, " in %s", code.node->name);
	else if (call)
		fprintf(out, " in the system call %s", call);
}

static void put_place(FILE *out, const struct segment *segment)
{
	const struct segment_key *key = &segment->key;

	if (key->cause == CAUSE_FAULT) {
		fputs(" in a page fault", out);
	} else if (key->call && starts_with(key->call, "futex") && key->subject) {
		fprintf(out, " on the futex %s", key->subject);
	} else if (key->call) {
		fputs(" in ", out);
		put_call(out, key->call, key->subject);
	}
	if (key->cause == CAUSE_LOCK && !(key->call && starts_with(key->call, "futex")))
		fputs(" on a lock", out);
}

/* @next is the child that the sentence goes on with, or NULL. */
static void put_awaited_thread(FILE *out, const struct segment *segment, const struct segment *next)
{
	if (segment->key.limit == LIMIT_DOUBT) {
		fputs(" until ", out);
		put_waker(out, segment);
		fputs(", or an interrupt that landed on it, woke it", out);
	} else if (next && next->key.lane->tid != segment->key.waker_tid) {
		fputs(" behind ", out);
		put_owner(out, next);
	} else {
		fputs(" for ", out);
		put_waker(out, segment);
	}
}

static void put_blocked(FILE *out, const struct path *path, const struct segment *segment,
			const struct segment *next)
{
	const struct segment_key *key = &segment->key;
	bool was_released = key->waker == WAKER_THREAD && key->limit != LIMIT_DOUBT;

	fputs(key->cause == CAUSE_STOPPED ? "was stopped" :
	      key->cause == CAUSE_TIMER	  ? "slept" :
					    "waited",
	      out);
	put_place(out, segment);
	if (key->cause == CAUSE_FROZEN || key->cause == CAUSE_STOPPED) {
		fputs(key->cause == CAUSE_FROZEN ? " for a frozen file system" : "", out);
		if (!was_released)
			return;
		fputs(", until ", out);
		put_waker(out, segment);
		fputs(key->cause == CAUSE_FROZEN ? " thawed it" : " let it go on", out);
	} else if (key->waker == WAKER_THREAD) {
		put_awaited_thread(out, segment, next);
	} else if (key->waker == WAKER_DISK) {
		fprintf(out, " for the disk %s", disk_of(path, segment));
	} else if (key->waker == WAKER_TIMER) {
		fputs(" until a timer expired", out);
	} else if (key->waker == WAKER_NETWORK || key->limit == LIMIT_SENDER) {
		fputs(key->waker == WAKER_NETWORK ? " for a packet from the network" :
						    " for a packet",
		      out);
	} else if (key->waker == WAKER_INTERRUPT) {
		fprintf(out, " for %s%s", key->interrupt ? "the interrupt " : "an interrupt",
			key->interrupt ?: "");
	} else if (segment->pause->open) {
		fputs(" until the trace ended", out);
	}
}

static void put_predicate(FILE *out, const struct path *path, const struct segment *segment,
			  const struct segment *next)
{
	switch (segment->key.kind) {
	case SEGMENT_RUNNING:
		fputs(segment->key.limit ? "or another thread that was not followed ran" : "ran",
		      out);
		put_code(out, segment);
		break;
	case SEGMENT_INTERRUPTED:
		fprintf(out, "was interrupted by %s", segment->key.interrupt);
		break;
	case SEGMENT_BLOCKED:
		put_blocked(out, path, segment, next);
		break;
	case SEGMENT_RUNNABLE:
		fputs("waited for ", out);
		put_cpu(out, segment);
		break;
	case SEGMENT_THROTTLED:
		fputs("was throttled by a cgroup's CPU limit", out);
		break;
	case SEGMENT_UNBORN:
		fputs("had yet to be started by ", out);
		put_thread(out, segment->key.lane->parent->name, segment->key.lane->parent->tid);
		break;
	case SEGMENT_IDLE_CPU:
		fputs("was idle", out);
		break;
	case SEGMENT_UNKNOWN:
		fputs(segment->key.limit == LIMIT_SCOPE && !is_holder(segment) ?
			      "was not followed" :
			      "did what the trace does not show",
		      out);
		break;
	}
}

/* Whether its subject is the CPU that another thread waited for, and not a thread. */
static bool is_about_cpu(const struct segment *segment)
{
	return is_holder(segment) && segment->key.kind >= SEGMENT_IDLE_CPU;
}

static void put_subject(FILE *out, const struct segment *segment)
{
	if (is_about_cpu(segment)) {
		fputs("the CPU", out);
		return;
	}
	if (is_holder(segment) && segment->key.lane->is_real_time && !segment->key.limit)
		fputs("the real-time task ", out);
	put_owner(out, segment);
}

const char *sentence_of_segment(const struct path *path, const struct segment *segment)
{
	FILE *out = scratch_begin(&scratch);

	put_subject(out, segment);
	putc(' ', out);
	put_predicate(out, path, segment, NULL);
	return scratch_end(&scratch);
}

static void put_link(FILE *out, const struct segment *segment, bool is_skip)
{
	if (is_skip || (is_holder(segment) && !is_about_cpu(segment))) {
		fputs(is_skip ? ", and so on until " : " while ", out);
		put_subject(out, segment);
		putc(' ', out);
	} else {
		fputs(", which ", out);
	}
}

/* Writes the chain from the stall's thread down to @segment. */
static void put_chain(FILE *out, const struct path *path, const struct segment *segment,
		      const struct segment *next)
{
	int from_end = path->main->depth - segment->depth;
	bool is_long = path->main->depth > MAX_LINKS;

	if (segment->depth > 1)
		put_chain(out, path, segment->key.parent, segment);
	if (is_long && segment->depth > 2 && from_end > 1)
		return;
	if (segment->depth == 1) {
		put_subject(out, segment);
		putc(' ', out);
	} else {
		put_link(out, segment, is_long && from_end == 1);
	}
	put_predicate(out, path, segment, next);
}

const char *sentence_of_chain(const struct explanation *explanation)
{
	FILE *out = scratch_begin(&scratch);

	put_chain(out, &explanation->path, explanation->path.main, NULL);
	putc('.', out);
	return scratch_end(&scratch);
}

static void put_blocking_cause(FILE *out, const struct path *path, const struct segment *segment)
{
	const struct segment_key *key = &segment->key;

	if (key->cause == CAUSE_FROZEN) {
		fputs("a frozen file system", out);
	} else if (key->waker == WAKER_DISK) {
		fprintf(out, "the disk %s", disk_of(path, segment));
	} else if (key->waker == WAKER_NETWORK) {
		fputs("a peer on the network", out);
	} else {
		put_owner(out, segment);
		if (key->cause == CAUSE_STOPPED)
			fputs(" being stopped", out);
		else if (key->cause == CAUSE_TIMER)
			fputs(" sleeping", out);
		else
			fprintf(out, " waiting for %s",
				cause_text(key->waker == WAKER_TIMER ? CAUSE_TIMER : key->cause));
	}
}

static void put_cause(FILE *out, const struct path *path, const struct segment *segment)
{
	switch (segment->key.kind) {
	case SEGMENT_RUNNING:
		put_subject(out, segment);
		fputs(is_holder(segment) ? " holding the CPU" : " computing", out);
		put_code(out, segment);
		break;
	case SEGMENT_INTERRUPTED:
		fprintf(out, "the interrupt %s", segment->key.interrupt);
		break;
	case SEGMENT_BLOCKED:
		put_blocking_cause(out, path, segment);
		break;
	case SEGMENT_THROTTLED:
		fputs("a cgroup's CPU limit", out);
		break;
	default:
		put_owner(out, segment);
		fputs(" being kept from an idle CPU", out);
		break;
	}
}

static void put_stall(FILE *out, const struct explanation *explanation)
{
	const struct stall *stall = &explanation->stall;
	const struct segment *root = &explanation->path.root;

	if (stall->call) {
		put_call(out, stall->call, stall->subject);
		fprintf(out, " took %s in ", DURATION(root->ns));
		put_owner(out, root);
		return;
	}
	put_owner(out, root);
	fprintf(out,
		stall->is_busy		     ? " was busy for %s between two idle waits" :
		stall->choice == STALL_GIVEN ? " took %s" :
					       " stalled for %s",
		DURATION(root->ns));
}

const char *sentence_of_cause(const struct explanation *explanation)
{
	const struct path *path = &explanation->path;
	const struct segment_key *key = &path->main->key;
	FILE *out = scratch_begin(&scratch);
	bool is_most = 2 * path->main_ns > path->root.ns;

	put_stall(out, explanation);
	if (key->kind == SEGMENT_UNKNOWN || (key->kind == SEGMENT_RUNNING && key->limit)) {
		fprintf(out, ", and the trace does not show the cause of %s",
			is_most ? "most of it" : "its largest part");
	} else {
		fputs(is_most ? ", mostly because of " : ", for several reasons. The largest is ",
		      out);
		put_cause(out, path, path->main);
	}
	fprintf(out, " (%s, %u%%).", DURATION(path->main_ns),
		percent_of(path->main_ns, path->root.ns));
	return scratch_end(&scratch);
}

const char *sentence_of_detail(const struct path *path, const struct segment *segment)
{
	const struct segment_key *key = &segment->key;
	const struct slowest_request *slowest = table_find(&path->history->disks, &key->device,
							   sizeof(key->device));
	const struct call_node *stack = segment->pause ? segment->pause->stack : NULL;
	struct hot_code code = hot_code_of(segment);
	FILE *out = scratch_begin(&scratch);

	if (code.node)
		fprintf(out, "%s of %s sample%s in %s", COUNT(code.samples),
			COUNT(segment->samples.count), plural(segment->samples.count),
			call_path_brief(code.node));
	else if (key->kind == SEGMENT_THROTTLED && key->lane->cgroup)
		fprintf(out, "its process was listed in the cgroup %s", key->lane->cgroup);
	else if (stack && key->kind == SEGMENT_BLOCKED)
		fprintf(out, "in %s", call_path_brief(stack));
	if (key->device && slowest && segment == path->main)
		fprintf(out, "%sthe disk's slowest request, a %s, took %s", stack ? "; " : "",
			operation_name(slowest->operation), DURATION(slowest->ns));
	return *scratch_end(&scratch) ? scratch.text : NULL;
}

const char *sentence_of_usual(const struct explanation *explanation)
{
	const char *call = explanation->stall.call;
	FILE *out = scratch_begin(&scratch);
	struct comparison usual;

	if (!call)
		return NULL;
	if (!usual_compare(&explanation->usual, &explanation->path, &usual)) {
		fprintf(out, "The trace has no other such %s to compare it with.", call);
		return scratch_end(&scratch);
	}
	fprintf(out, "The %s other %s call%s of %s%s took %s", COUNT(usual.count), call,
		plural(usual.count), usual.same_process ? "this process" : "other processes",
		usual.filtered ? " that the filter kept" : "", DURATION(usual.median));
	if (usual.count > 1)
		fprintf(out, " at the median and %s at most", DURATION(usual.max));
	putc('.', out);
	if (explanation->path.root.ns < 2 * usual.median)
		fputs(" This one is not unusual.", out);
	else if (usual.own_ns)
		fprintf(out, " This one %s%s for %s, against %s on average.",
			usual.use == TIME_RUNNING ? "ran" : "waited for ",
			usual.use == TIME_RUNNING ? "" : cause_text(usual.use),
			DURATION(usual.own_ns), DURATION(usual.mean_ns));
	return scratch_end(&scratch);
}

const char *sentence_of_limit(const struct limit_note *note)
{
	FILE *out = scratch_begin(&scratch);

	fputs(note->text, out);
	if (note->options)
		fprintf(out, " To see more, record with %s.", note->options);
	return scratch_end(&scratch);
}

const char *sentence_of_choice(const struct stall *stall)
{
	static const char *const texts[] = {
		[STALL_WORST] = "the worst stall",
		[STALL_TRIGGER] = "the snapshot's trigger",
		[STALL_GIVEN] = "the chosen time",
		[STALL_FUNCTION] = "the slowest call",
	};

	return texts[stall->choice];
}
