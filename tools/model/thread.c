// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <sys/param.h>

#include "tools/model/thread.h"

static struct thread **bucket_of(const struct threads *threads, int tid)
{
	return &threads->buckets[tid & (threads->nr_buckets - 1)];
}

static void insert(struct threads *threads, struct thread *thread)
{
	struct thread **bucket = bucket_of(threads, thread->tid);

	thread->next = *bucket;
	*bucket = thread;
}

static void grow(struct threads *threads)
{
	struct threads old = *threads;

	threads->nr_buckets = old.nr_buckets ? 2 * old.nr_buckets : 1024;
	threads->buckets = xcalloc(threads->nr_buckets, sizeof(void *));
	for (size_t i = 0; i < old.nr_buckets; i++) {
		for (struct thread *thread = old.buckets[i], *next; thread; thread = next) {
			next = thread->next;
			insert(threads, thread);
		}
	}
	free(old.buckets);
}

struct thread *threads_add(struct threads *threads, int tid)
{
	struct thread *thread = xcalloc(1, sizeof(*thread));

	if (threads->count++ == threads->nr_buckets)
		grow(threads);
	thread->tid = tid;
	insert(threads, thread);
	return thread;
}

void threads_remove(struct threads *threads, struct thread *thread)
{
	struct thread **link = bucket_of(threads, thread->tid);

	while (*link != thread)
		link = &(*link)->next;
	*link = thread->next;
	threads->count--;
	free(thread->call.path);
	free(thread);
}

static int by_last_seen(const void *left, const void *right)
{
	const struct thread *a = *(struct thread *const *)left, *b = *(struct thread *const *)right;

	return DESCENDING(b->last_seen, a->last_seen) ?: DESCENDING(b->tid, a->tid);
}

struct thread **threads_list(const struct threads *threads)
{
	struct thread **all = xcalloc(threads->count + 1, sizeof(void *)), **place = all;

	for (size_t i = 0; i < threads->nr_buckets; i++)
		for (struct thread *thread = threads->buckets[i]; thread; thread = thread->next)
			*place++ = thread;
	qsort(all, threads->count, sizeof(void *), by_last_seen);
	return all;
}

/* The kernel makes up "/dev/fd/N" for an exec by descriptor, and names the thread after the file. */
bool thread_name_after(struct thread *thread, struct text path)
{
	static const char descriptors[] = "/dev/fd/";
	const char *slash = memrchr(path.bytes, '/', path.length);
	const char *name = slash ? slash + 1 : path.bytes;
	size_t length = path.bytes + path.length - name;

	if (!length || ((size_t)(name - path.bytes) == strlen(descriptors) &&
			starts_with(path.bytes, descriptors)))
		return false;
	thread_set_name(thread, (struct text){ name, MIN(length, KERNEL_NAME_SIZE - 1) });
	return true;
}
