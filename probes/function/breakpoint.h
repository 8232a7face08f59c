/* SPDX-License-Identifier: GPL-2.0 */
/* The kernel's interface to uprobes, which has changed twice. */
#ifndef SPOOR_BREAKPOINT_H
#define SPOOR_BREAKPOINT_H

#include <linux/err.h>
#include <linux/fs.h>
#include <linux/uprobes.h>

#ifdef HAVE_UPROBE_SESSIONS
#define UPROBE_HANDLER_REGS struct pt_regs *regs, __u64 *data
#else
#define UPROBE_HANDLER_REGS struct pt_regs *regs
#endif

#ifdef HAVE_UPROBE_FILTER_CONTEXT
#define UPROBE_FILTER_CONTEXT enum uprobe_filter_ctx context,
#else
#define UPROBE_FILTER_CONTEXT
#endif

/**
 * struct breakpoint - one consumer on one instruction
 * @consumer: its handlers
 * @uprobe: the kernel's handle, where it gives one
 * @inode: the file
 * @offset: of the instruction in it
 * @semaphore: as in struct spoor_site
 */
struct breakpoint {
	struct uprobe_consumer consumer;
	struct uprobe *uprobe;
	struct inode *inode;
	loff_t offset;
	loff_t semaphore;
};

/* A handler may still run after breakpoint_remove(), until breakpoints_synchronize(). */
#ifdef HAVE_UPROBE_HANDLES
static inline int breakpoint_insert(struct breakpoint *at)
{
	at->uprobe = uprobe_register(at->inode, at->offset, at->semaphore, &at->consumer);
	return PTR_ERR_OR_ZERO(at->uprobe);
}

static inline void breakpoint_remove(struct breakpoint *at)
{
	uprobe_unregister_nosync(at->uprobe, &at->consumer);
}

static inline void breakpoints_synchronize(void)
{
	uprobe_unregister_sync();
}
#else
static inline int breakpoint_insert(struct breakpoint *at)
{
	return uprobe_register_refctr(at->inode, at->offset, at->semaphore, &at->consumer);
}

static inline void breakpoint_remove(struct breakpoint *at)
{
	uprobe_unregister(at->inode, at->offset, &at->consumer);
}

static inline void breakpoints_synchronize(void)
{
}
#endif

static inline struct timespec64 modification_time(const struct inode *inode)
{
#ifdef HAVE_INODE_GET_MTIME
	return inode_get_mtime(inode);
#else
	return inode->i_mtime;
#endif
}

#endif
