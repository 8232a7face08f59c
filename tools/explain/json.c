// SPDX-License-Identifier: GPL-2.0
/* An explanation for programs, with every segment of the path. */
#include <inttypes.h>

#include "tools/common/format.h"
#include "tools/explain/hot_code.h"
#include "tools/explain/sentence.h"

static const char *const kinds[] = {
	[SEGMENT_RUNNING] = "running",	   [SEGMENT_INTERRUPTED] = "interrupted",
	[SEGMENT_BLOCKED] = "blocked",	   [SEGMENT_RUNNABLE] = "runnable",
	[SEGMENT_THROTTLED] = "throttled", [SEGMENT_UNBORN] = "unborn",
	[SEGMENT_IDLE_CPU] = "idle_cpu",   [SEGMENT_UNKNOWN] = "unknown",
};

static const char *const wakers[] = {
	[WAKER_THREAD] = "thread",   [WAKER_DISK] = "disk",	      [WAKER_TIMER] = "timer",
	[WAKER_NETWORK] = "network", [WAKER_INTERRUPT] = "interrupt",
};

/* Each of these follows another member. NULL and 0 stand for null. */
static void put_member(FILE *out, const char *key, const char *text)
{
	fprintf(out, ",\"%s\":", key);
	if (!text) {
		fputs("null", out);
		return;
	}
	put_json_text(out, text);
	put_json_hex(out, key, text, strlen(text));
}

static void put_id(FILE *out, const char *key, int id)
{
	fprintf(out, ",\"%s\":%s", key, id > 0 ? format_unsigned(TEMPORARY, id) : "null");
}

static void put_flag(FILE *out, const char *key, bool flag)
{
	fprintf(out, ",\"%s\":%s", key, flag ? "true" : "false");
}

static void put_thread(FILE *out, const struct segment *segment)
{
	put_member(out, "thread", *segment->name ? segment->name : NULL);
	put_id(out, "tid", segment->key.lane->tid);
	put_id(out, "pid", segment->key.lane->pid);
}

static void put_blocked(FILE *out, const struct path *path, const struct segment *segment)
{
	const struct segment_key *key = &segment->key;

	put_member(out, "call", key->call);
	put_member(out, "on", key->subject);
	put_member(out, "woken_by", wakers[key->waker]);
	put_member(out, "waker", key->waker_tid ? segment->pause->waker.name : NULL);
	put_id(out, "waker_tid", key->waker_tid);
	put_flag(out, "waker_sure", key->waker && key->limit != LIMIT_DOUBT);
	put_member(out, "disk",
		   key->device ? disk_name(path->history->machine, key->device) : NULL);
}

static void put_running(FILE *out, const struct segment *segment)
{
	struct hot_code code = hot_code_of(segment);

	put_flag(out, "holds_cpu", is_holder(segment));
	put_flag(out, "real_time", segment->key.lane->is_real_time);
	put_member(out, "call", hot_call_of(segment));
	put_member(out, "function", code.node ? code.node->name : NULL);
	put_member(out, "stack", code.node ? call_path_text(code.node) : NULL);
	fprintf(out, ",\"samples\":%zu,\"function_samples\":%" PRIu64, segment->samples.count,
		code.samples);
}

static void put_facts(FILE *out, const struct path *path, const struct segment *segment)
{
	const struct segment_key *key = &segment->key;

	put_member(out, "kind", kinds[key->kind]);
	put_thread(out, segment);
	put_member(out, "text", sentence_of_segment(path, segment));
	put_member(out, "detail", sentence_of_detail(path, segment));
	put_member(out, "interrupt", key->interrupt);
	if (key->kind == SEGMENT_RUNNING)
		put_running(out, segment);
	if (key->kind == SEGMENT_BLOCKED)
		put_blocked(out, path, segment);
	if (!segment->pause)
		return;
	put_member(out, "cause", cause_key(key->cause));
	put_member(out, "stack",
		   segment->pause->stack ? call_path_text(segment->pause->stack) : NULL);
}

static void put_children(FILE *out, const struct path *path, const struct segment *parent)
{
	fputs(",\"parts\":[", out);
	for (size_t i = 0; i < parent->nr_children; i++) {
		const struct segment *segment = parent->children[i];

		fprintf(out, "%s\n%*s{\"duration_ns\":%" PRIu64 ",\"count\":%" PRIu64, i ? "," : "",
			segment->depth + 1, "", segment->ns, segment->count);
		put_facts(out, path, segment);
		put_flag(out, "leads_to_main_cause", leads_to_main(path, segment));
		put_children(out, path, segment);
		putc('}', out);
	}
	putc(']', out);
}

static void put_stall(FILE *out, const struct explanation *explanation)
{
	static const char *const choices[] = {
		[STALL_WORST] = "worst",
		[STALL_TRIGGER] = "trigger",
		[STALL_GIVEN] = "given",
		[STALL_FUNCTION] = "function",
	};
	const struct segment *root = &explanation->path.root;
	const struct stall *stall = &explanation->stall;

	fprintf(out, ",\n \"stall\":{\"duration_ns\":%" PRIu64, root->ns);
	put_member(out, "chosen_as", choices[stall->choice]);
	put_thread(out, root);
	put_member(out, "call", stall->call);
	put_member(out, "on", stall->call ? stall->subject : NULL);
	put_member(out, "begin", ISO(explanation->date));
	put_member(out, "end", ISO(explanation->date + root->ns));
	put_children(out, &explanation->path, root);
	putc('}', out);
}

static void put_usual(FILE *out, const struct explanation *explanation)
{
	struct comparison usual;

	fputs(",\n \"usual\":", out);
	if (!usual_compare(&explanation->usual, &explanation->path, &usual)) {
		fputs("null", out);
		return;
	}
	fprintf(out, "{\"count\":%" PRIu64 ",\"median_ns\":%" PRIu64 ",\"max_ns\":%" PRIu64,
		usual.count, usual.median, usual.max);
	put_flag(out, "same_process", usual.same_process);
	put_flag(out, "filtered", usual.filtered);
	put_member(out, "differs_in",
		   !usual.own_ns	     ? NULL :
		   usual.use == TIME_RUNNING ? "running" :
					       cause_key(usual.use));
	fprintf(out, ",\"own_ns\":%" PRIu64 ",\"mean_ns\":%" PRIu64, usual.own_ns, usual.mean_ns);
	put_member(out, "text", sentence_of_usual(explanation));
	putc('}', out);
}

static void put_limits(FILE *out, const struct explanation *explanation)
{
	fputs(",\n \"limits\":[", out);
	for (size_t i = 0; i < explanation->nr_limits; i++) {
		const struct limit_note *note = &explanation->limits[i];

		fprintf(out, "%s\n  {\"duration_ns\":%" PRIu64, i ? "," : "", note->ns);
		put_member(out, "limit", note->key);
		put_member(out, "text", note->text);
		put_member(out, "options", note->options);
		putc('}', out);
	}
	putc(']', out);
}

void explanation_put_json(FILE *out, const struct explanation *explanation)
{
	const struct path *path = &explanation->path;

	fputs("{\"summary\":", out);
	put_json_text(out, sentence_of_cause(explanation));
	put_member(out, "chain", sentence_of_chain(explanation));
	put_member(out, "trace", explanation->trace);
	fprintf(out, ",\n \"main_cause\":{\"duration_ns\":%" PRIu64, path->main_ns);
	put_facts(out, path, path->main);
	putc('}', out);
	put_stall(out, explanation);
	put_usual(out, explanation);
	put_limits(out, explanation);
	fputs("\n}\n", out);
}
