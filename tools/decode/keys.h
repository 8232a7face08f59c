/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The fields that the commands ask for by name. Each is looked up once for each kind of event, and
 * after that KEY(name) is an index.
 */
#ifndef SPOOR_DECODE_KEYS_H
#define SPOOR_DECODE_KEYS_H

/* clang-format off */
#define ALL_KEYS(each) \
	each(argv) \
	each(began) \
	each(blocked) \
	each(bytes) \
	each(child_comm) \
	each(child_pid) \
	each(clone_flags) \
	each(cmd) \
	each(code) \
	each(comm) \
	each(delay) \
	each(dest_cpu) \
	each(dev) \
	each(dst_path) \
	each(dst_root) \
	each(duration) \
	each(error) \
	each(error_code) \
	each(fd_out) \
	each(filename) \
	each(flags) \
	each(in_fd) \
	each(irq) \
	each(level) \
	each(name) \
	each(newcomm) \
	each(next_comm) \
	each(next_pid) \
	each(next_prio) \
	each(nr) \
	each(nr_sector) \
	each(old_pid) \
	each(oldcomm) \
	each(op) \
	each(optname) \
	each(optval_value) \
	each(overruns) \
	each(parent_pid) \
	each(path) \
	each(period) \
	each(pid) \
	each(ppid) \
	each(prev_comm) \
	each(prev_pid) \
	each(prev_prio) \
	each(prev_state) \
	each(result) \
	each(ret) \
	each(rwbs) \
	each(sa_handler) \
	each(sector) \
	each(sig) \
	each(state) \
	each(tail_call) \
	each(target_cpu) \
	each(text) \
	each(throttled) \
	each(tid) \
	each(uaddr) \
	each(unshared) \
	each(uservaddr_addr) \
	each(uservaddr_family) \
	each(uservaddr_path) \
	each(uservaddr_port) \
	each(val) \
	each(vec) \
	each(vector) \
	each(waker) \
	each(waker_comm) \
	each(waker_context)

#define KEY(name) KEY_##name
#define DECLARE_KEY(name) KEY_##name,
#define KEY_NAME(name) #name,

enum key {
	ALL_KEYS(DECLARE_KEY)
	NR_KEYS
};

/* clang-format on */

#endif
