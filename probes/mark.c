// SPDX-License-Identifier: GPL-2.0
/* Marks: what programs write to the device goes to every channel that asked for it. */
#include <linux/rculist.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "probes.h"

struct mark_source {
	struct spoor_source source;
	struct list_head node;
};

struct mark {
	u16 length;
	char text[];
};

static DEFINE_MUTEX(mark_lock); /* guards changes to the list */
static LIST_HEAD(mark_sources);

static void record(struct mark *mark)
{
	struct mark_source *each;

	preempt_disable();
	list_for_each_entry_rcu(each, &mark_sources, node, rcu_read_lock_sched_held())
		if (spoor_wanted(each->source.events, NULL))
			spoor_emit(each->source.events, mark, sizeof(*mark) + mark->length);
	preempt_enable();
}

static ssize_t mark_write(const char __user *text, size_t size)
{
	struct mark *mark;
	ssize_t ret = size;

	if (size > SPOOR_MARK_MAX)
		return -EMSGSIZE;
	mark = kzalloc(spoor_scratch_size(struct_size(mark, text, size)), GFP_KERNEL);
	if (!mark)
		return -ENOMEM;

	if (copy_from_user(mark->text, text, size)) {
		ret = -EFAULT;
	} else if (size) {
		mark->length = size - (mark->text[size - 1] == '\n');
		record(mark);
	}
	kfree(mark);
	return ret;
}

static struct spoor_source *mark_find(const struct spoor_query *query)
{
	struct mark_source *mark;

	if (strcmp(query->name, "mark"))
		return ERR_PTR(-ENOENT);
	mark = kzalloc(sizeof(*mark), GFP_KERNEL_ACCOUNT);
	if (!mark)
		return ERR_PTR(-ENOMEM);

	mark->source.unscoped = true;
	spoor_describe(&mark->source, "mark");
	spoor_describe_field(&mark->source, "char", 1, 1, SPOOR_FIELD_DYNAMIC | SPOOR_FIELD_TEXT,
			     "text");
	return &mark->source;
}

static int mark_attach(struct spoor_source *source)
{
	struct mark_source *mark = container_of(source, struct mark_source, source);

	mutex_lock(&mark_lock);
	spoor_list_source(source, &mark->node, &mark_sources);
	mutex_unlock(&mark_lock);
	return 0;
}

static void mark_detach(struct spoor_source *source)
{
	mutex_lock(&mark_lock);
	list_del_rcu(&container_of(source, struct mark_source, source)->node);
	mutex_unlock(&mark_lock);
}

static void mark_release(struct spoor_source *source)
{
	kfree(container_of(source, struct mark_source, source));
}

const struct spoor_probe spoor_mark_probe = {
	.find = mark_find,
	.attach = mark_attach,
	.detach = mark_detach,
	.release = mark_release,
	.write = mark_write,
};
