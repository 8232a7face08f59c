// SPDX-License-Identifier: GPL-2.0
/* /dev/spoor: tells what can be recorded, makes trace sessions, and takes marks. */
#include <linux/fs.h>
#include <linux/miscdevice.h>
#include <linux/module.h>
#include <linux/sched/signal.h>
#include <linux/uaccess.h>

#include "context/provider.h"
#include "device.h"
#include "ioctl.h"
#include "layout.h"
#include "lib/ringbuffer/ring.h"
#include "registry.h"
#include "session.h"
#include "source.h"

static int get_info(struct file *file, union spoor_argument *arg)
{
	struct spoor_info *info = &arg->info;

	*info = (struct spoor_info){
		.size = info->size,
		.abi_version = SPOOR_ABI_VERSION,
		.features = SPOOR_FEATURE_ROLES | SPOOR_FEATURE_LIVE | SPOOR_FEATURE_CRASHES,
		.word_bits = BITS_PER_LONG,
		.dev_minor_bits = MINORBITS,
		.nr_cpus = nr_cpu_ids,
		.min_subbuf_size = PAGE_SIZE,
		.max_subbuf_size = RING_MAX_SUBBUF_SIZE,
		.min_subbufs = RING_MIN_SUBBUFS,
		.max_subbufs = RING_MAX_SUBBUFS,
		.max_contexts = SPOOR_MAX_CONTEXTS,
		.max_filter_tests = SPOOR_MAX_FILTER_TESTS,
		.max_filter_text = SPOOR_MAX_FILTER_TEXT,
	};
	strscpy(info->release, SPOOR_VERSION, sizeof(info->release));

	if (IS_ENABLED(CONFIG_PERF_EVENTS))
		info->features |= SPOOR_FEATURE_PERF_COUNTERS;
	if (IS_ENABLED(CONFIG_CGROUPS))
		info->features |= SPOOR_FEATURE_CGROUPS;
	for (int i = 0; i < SPOOR_NR_PROBES; i++)
		info->features |= spoor_probes[i]->features;
	return 0;
}

static int describe_part(const struct spoor_source *source, struct spoor_describe_event *out)
{
	struct spoor_field __user *fields = u64_to_user_ptr(out->fields);
	struct spoor_role __user *roles = u64_to_user_ptr(out->roles);
	const struct spoor_layout *layout;

	if (out->part >= source->nr_events)
		return -EINVAL;
	layout = source->events[out->part].layout;
	for (u32 i = 0; i < min(out->nr_fields, layout->nr_fields); i++) {
		if (copy_to_user(&fields[i], &layout->fields[i].field, sizeof(*fields)))
			return -EFAULT;
		if (roles && copy_to_user(&roles[i], &layout->fields[i].role, sizeof(*roles)))
			return -EFAULT;
	}

	out->nr_fields = layout->nr_fields;
	out->nr_parts = source->nr_events;
	out->traits = source->traits;
	strscpy_pad(out->name, layout->name, sizeof(out->name));
	return 0;
}

static int describe_event(struct file *file, union spoor_argument *arg)
{
	struct spoor_describe_event *request = &arg->describe_event;
	struct spoor_source *source;
	int err;

	if (request->reserved || request->reserved2)
		return -EINVAL;
	source = spoor_source_find(request->probe, request->source, request->params,
				   request->params_size, request->flags);
	if (IS_ERR(source))
		return PTR_ERR(source);
	err = describe_part(source, request);
	spoor_source_free(source);
	return err;
}

static int describe_context(struct file *file, union spoor_argument *arg)
{
	const struct spoor_provider *provider = spoor_provider(arg->describe_context.index);

	if (arg->describe_context.reserved)
		return -EINVAL;
	if (!provider)
		return -ENOENT;
	arg->describe_context.field = provider->field;
	return 0;
}

static int get_syscall(struct file *file, union spoor_argument *arg)
{
	struct spoor_get_syscall *request = &arg->get_syscall;
	const struct spoor_probe *probe;
	const char *name;

	if (request->probe == SPOOR_PROBE_SYSCALL)
		probe = spoor_probes[SPOOR_PROBE_SYSCALL];
	else if (request->probe == SPOOR_PROBE_COMPAT_SYSCALL)
		probe = spoor_probes[SPOOR_PROBE_COMPAT_SYSCALL];
	else
		return -EINVAL;

	name = probe->syscall(&request->number);
	if (!name)
		return -ENOENT;
	strscpy_pad(request->source, name, sizeof(request->source));
	return 0;
}

static int get_task_ids(struct file *file, union spoor_argument *arg)
{
	struct spoor_task_ids *ids = &arg->task_ids;
	struct task_struct *task;

	rcu_read_lock();
	task = pid_task(find_vpid(ids->target), PIDTYPE_PID);
	if (task) {
		ids->tid = task->pid;
		ids->pid = task->tgid;
		ids->ppid = task_ppid_nr(task);
	}
	rcu_read_unlock();
	return task ? 0 : -ESRCH;
}

static int create_session(struct file *file, union spoor_argument *arg)
{
	return spoor_session_create(arg->request.flags);
}

static const struct spoor_command device_commands[] = {
	SPOOR_QUERY(SPOOR_GET_INFO, info, 0, get_info),
	SPOOR_QUERY(SPOOR_DESCRIBE_EVENT, describe_event, SPOOR_EVENT_TIMED, describe_event),
	SPOOR_QUERY(SPOOR_DESCRIBE_CONTEXT, describe_context, 0, describe_context),
	SPOOR_QUERY(SPOOR_GET_SYSCALL, get_syscall, 0, get_syscall),
	SPOOR_ACTION(SPOOR_CREATE_SESSION, request,
		     SPOOR_SESSION_WATCH_MODULES | SPOOR_SESSION_FIRE_ON_OOPS, create_session),
	SPOOR_QUERY(SPOOR_GET_TASK_IDS, task_ids, 0, get_task_ids),
	{}
};

static long device_ioctl(struct file *file, unsigned int number, unsigned long address)
{
	if (!(file->f_mode & FMODE_READ))
		return -EPERM;
	return spoor_check_privilege() ?: spoor_dispatch(device_commands, file, number, address);
}

static int device_open(struct inode *inode, struct file *file)
{
	int err = file->f_mode & FMODE_READ ? spoor_check_privilege() : 0;

	return err ?: stream_open(inode, file);
}

static ssize_t device_write(struct file *file, const char __user *text, size_t size, loff_t *pos)
{
	return spoor_probes[SPOOR_PROBE_MARK]->write(text, size);
}

static const struct file_operations device_fops = {
	.owner = THIS_MODULE,
	.open = device_open,
	.write = device_write,
	.unlocked_ioctl = device_ioctl,
	.compat_ioctl = compat_ptr_ioctl,
};

static struct miscdevice device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = "spoor",
	.fops = &device_fops,
	.mode = 0600,
};

int __init spoor_device_init(void)
{
	return misc_register(&device);
}

void spoor_device_exit(void)
{
	misc_deregister(&device);
}
