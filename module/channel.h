/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SPOOR_CHANNEL_H
#define SPOOR_CHANNEL_H

#include <linux/cpumask.h>
#include <linux/xarray.h>

#include "buffer/buffer.h"
#include "context/context.h"

/**
 * struct spoor_channel - events that share rings; changed under the session's lock
 * @session: its parent
 * @buffers: one for each possible CPU, with memory only once that CPU has come
 * @cpus: those that it records
 * @context: of its records
 * @sources: by the id of each of their events
 * @id: the stream_id of its packets
 * @subbuf_size: in bytes
 * @nr_subbufs: in each ring
 * @overwrite: its mode
 * @created: so a CPU that comes now must not be refused for want of memory
 * @session_file: holds the session
 * @node: in the session's list
 * @hotplug: in the list of those who hear of CPUs
 */
struct spoor_channel {
	struct spoor_session *session;
	struct spoor_buffer __percpu *buffers;
	cpumask_var_t cpus;
	struct spoor_context context;
	struct xarray sources;
	u32 id;
	u32 subbuf_size;
	u32 nr_subbufs;
	bool overwrite;
	bool created;
	struct file *session_file;
	struct list_head node;
	struct hlist_node hotplug;
};

int spoor_channel_create(struct file *session_file, const struct spoor_create_channel *request);

#endif
