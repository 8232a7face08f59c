// SPDX-License-Identifier: GPL-2.0
/*
 * The output of a recording that is watched: frames for the viewer, and perhaps a directory as well.
 * The viewer may leave at any time. That is no failure, and the directory is still completed.
 */
#include <errno.h>
#include <stdlib.h>

#include "tools/common/util.h"
#include "tools/trace/output.h"

struct tee {
	struct trace_output output;
	struct trace_output *viewer;
	struct trace_output *kept; /* or NULL */
};

static int unless_gone(int err)
{
	return err == -EPIPE ? 0 : err;
}

/* Runs an operation on the directory and then, if that has worked, on the frames. */
#define on_both(tee, operation, ...)                                               \
	(((tee)->kept ? (tee)->kept->operation((tee)->kept, ##__VA_ARGS__) : 0) ?: \
		 unless_gone((tee)->viewer->operation((tee)->viewer, ##__VA_ARGS__)))

/* A ring gives its bytes only once. The caller frees the head of @loaded, even after a failure. */
static int load(const struct payload *payload, struct payload *loaded)
{
	size_t size = payload->head_size + payload->rest;
	char *bytes = malloc(size + 1);

	*loaded = (struct payload){ .head = bytes, .head_size = size };
	if (!bytes)
		return -ENOMEM;
	if (payload->head_size)
		memcpy(bytes, payload->head, payload->head_size);
	return read_fully(payload->source, bytes + payload->head_size, payload->rest);
}

static int tee_begin(struct trace_output *output, struct trace_dir *trace)
{
	return on_both((struct tee *)output, begin, trace);
}

/* The recorder has whole files in memory. */
static int tee_put(struct trace_output *output, const struct trace_dir *trace, const char *name,
		   const struct payload *payload, struct mover *mover)
{
	return on_both((struct tee *)output, put, trace, name, payload, mover);
}

static int tee_append(struct trace_output *output, const struct trace_dir *trace,
		      struct stream_file *file, const struct payload *payload, struct mover *mover)
{
	struct payload loaded;
	int err = load(payload, &loaded);

	if (!err)
		err = on_both((struct tee *)output, append, trace, file, &loaded, mover);
	free((void *)loaded.head);
	return err;
}

static int tee_share(struct trace_output *output, const char *name, const struct payload *payload,
		     struct mover *mover)
{
	struct payload loaded;
	int err = load(payload, &loaded);

	if (!err)
		err = on_both((struct tee *)output, share, name, &loaded, mover);
	free((void *)loaded.head);
	return err;
}

static int tee_link(struct trace_output *output, const struct trace_dir *trace, const char *name)
{
	return on_both((struct tee *)output, link, trace, name);
}

static int tee_pass_time(struct trace_output *output, uint64_t time)
{
	struct trace_output *viewer = ((struct tee *)output)->viewer;

	return unless_gone(viewer->pass_time(viewer, time));
}

static int tee_finish(struct trace_output *output, struct trace_dir *trace)
{
	return on_both((struct tee *)output, finish, trace);
}

static int tee_remove(struct trace_output *output, const struct trace_dir *trace)
{
	return on_both((struct tee *)output, remove, trace);
}

static int tee_close(struct trace_output *output)
{
	int err = on_both((struct tee *)output, close);

	free(output);
	return err;
}

/**
 * tee_open() - join two outputs
 * @viewer: frames
 * @kept: a directory, or NULL
 *
 * Return: the output, which owns both.
 */
struct trace_output *tee_open(struct trace_output *viewer, struct trace_output *kept)
{
	struct tee *tee = xcalloc(1, sizeof(*tee));

	tee->viewer = viewer;
	tee->kept = kept;
	tee->output = (struct trace_output){
		.name = (kept ?: viewer)->name,
		.begin = tee_begin,
		.put = tee_put,
		.append = tee_append,
		.share = tee_share,
		.link = tee_link,
		.pass_time = tee_pass_time,
		.finish = tee_finish,
		.remove = tee_remove,
		.close = tee_close,
	};
	return &tee->output;
}
