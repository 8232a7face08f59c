/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What each event header expects of the file that includes it, and what we must
 * know of it. A section may define:
 *
 *   SPOOR_MODULE         the in-tree module that may have the events, if it is
 *                        not named as their system is
 *   SPOOR_PRIVATE_TYPES  integer types that the header's user defines
 *   SPOOR_SKIP_class     as 1, for a class that compiles but must be bridged
 *   SPOOR_SYSTEM_CALLS   as 1, if the events are system calls, of which a
 *                        recorder's own would feed its trace
 *
 * Nothing here may define a private structure or constant: no check at run time
 * could show it to be right.
 */
#if defined(SPOOR_HEADER_9p)
#include <net/9p/9p.h>
#include <net/9p/client.h>
#define SPOOR_MODULE "9pnet"

#elif defined(SPOOR_HEADER_block) || defined(SPOOR_HEADER_nbd)
#include <linux/blk-mq.h>

#elif defined(SPOOR_HEADER_compaction)
#include <linux/compaction.h>

#elif defined(SPOOR_HEADER_ext4)
#include <linux/buffer_head.h>
#include <linux/jbd2.h>
#include <linux/pagemap.h>
#define SPOOR_PRIVATE_TYPES(X, ...)          \
	X(ext4_fsblk_t, u64, ##__VA_ARGS__)  \
	X(ext4_group_t, u32, ##__VA_ARGS__)  \
	X(ext4_grpblk_t, s32, ##__VA_ARGS__) \
	X(ext4_lblk_t, u32, ##__VA_ARGS__)

#elif defined(SPOOR_HEADER_filelock)
#if __has_include("linux/filelock.h")
#include <linux/filelock.h>
#endif

#elif defined(SPOOR_HEADER_filemap)
#include <linux/pagemap.h>

#elif defined(SPOOR_HEADER_fs_dax)
#include <linux/dax.h>
#include <linux/iomap.h>

#elif defined(SPOOR_HEADER_fscache) || defined(SPOOR_HEADER_netfs)
#include <linux/fscache-cache.h>
#include <linux/netfs.h>
#define SPOOR_MODULE "netfs"

#elif defined(SPOOR_HEADER_handshake) || defined(SPOOR_HEADER_neigh) || defined(SPOOR_HEADER_udp)
#include <net/ip.h>
#include <net/ipv6.h>

#elif defined(SPOOR_HEADER_hugetlbfs)
#include <linux/hugetlb.h>

#elif defined(SPOOR_HEADER_hyperv)
#include <asm/mshyperv.h>
#include <asm/tlbflush.h>

#elif defined(SPOOR_HEADER_kmem) || defined(SPOOR_HEADER_pagemap) || defined(SPOOR_HEADER_vmscan)
#include <linux/mm.h>
#include <linux/mm_inline.h>

#elif defined(SPOOR_HEADER_kvm)
#include <linux/kvm_host.h>

#elif defined(SPOOR_HEADER_libata)
#include <linux/libata.h>

#elif defined(SPOOR_HEADER_lock)
/* A probe may call lockdep, which fires these before it guards against recursion. */
#define SPOOR_SKIP_lock		1
#define SPOOR_SKIP_lock_acquire 1

#elif defined(SPOOR_HEADER_migrate)
#include <linux/migrate.h>

#elif defined(SPOOR_HEADER_mptcp)
#include <net/mptcp.h>

#elif defined(SPOOR_HEADER_rtc)
#include <linux/rtc.h>

#elif defined(SPOOR_HEADER_scsi)
#include <scsi/scsi_cmnd.h>
#include <scsi/scsi_eh.h>
#include <scsi/scsi_host.h>
#define SPOOR_MODULE "scsi_mod"

#elif defined(SPOOR_HEADER_skb) || defined(SPOOR_HEADER_sock)
#include <net/sock.h>

#elif defined(SPOOR_HEADER_spi)
#include <linux/spi/spi.h>

#elif defined(SPOOR_HEADER_sunrpc)
#include <linux/sunrpc/clnt.h>
#include <linux/sunrpc/svc_xprt.h>
#include <linux/sunrpc/svcsock.h>

#elif defined(SPOOR_HEADER_syscalls)
#define SPOOR_SYSTEM_CALLS 1

#elif defined(SPOOR_HEADER_writeback)
#include <linux/backing-dev.h>
#include <linux/memcontrol.h>
#include <linux/pagemap.h>

#elif defined(SPOOR_HEADER_xdp)
#include <linux/filter.h>

#elif defined(SPOOR_HEADER_xen)
#include <asm/xen/hypercall.h>
#endif
