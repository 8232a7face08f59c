/* SPDX-License-Identifier: GPL-2.0 */
/* Every access that the ring marks: the machine's own, or with RING_MODEL a call into model.c. */
#ifndef SHIM_ATOMIC_H
#define SHIM_ATOMIC_H

#include <linux/types.h>

#define atomic_t   struct shim_atomic
#define atomic64_t struct shim_atomic64

struct shim_atomic {
	int counter;
};

struct shim_atomic64 {
	u64 counter;
};

#define atomic_read(v)	 READ_ONCE((v)->counter)
#define atomic64_read(v) READ_ONCE((v)->counter)

#ifdef RING_MODEL

u64 model_load(const void *address, size_t size);
void model_store(void *address, size_t size, u64 value);
u64 model_swap(u64 *address, u64 old, u64 new);
void model_add(u64 *address, u64 value);
void model_barrier(void);

#define READ_ONCE(x)		    ((__typeof__(x))model_load(&(x), sizeof(x)))
#define WRITE_ONCE(x, value)	    model_store(&(x), sizeof(x), (u64)(value))
#define barrier()		    model_barrier()
#define smp_load_acquire(p)	    READ_ONCE(*(p))	    /* PUBLISH */
#define smp_store_release(p, value) WRITE_ONCE(*(p), value) /* PUBLISH */
#define cmpxchg64		    model_swap
#define cmpxchg64_local		    model_swap
#define atomic64_add(value, v)	    model_add(&(v)->counter, value)

#else

#define READ_ONCE(x)		    __atomic_load_n(&(x), __ATOMIC_RELAXED)
#define WRITE_ONCE(x, value)	    __atomic_store_n(&(x), value, __ATOMIC_RELAXED)
#define barrier()		    __atomic_signal_fence(__ATOMIC_SEQ_CST)
#define smp_load_acquire(p)	    __atomic_load_n(p, __ATOMIC_ACQUIRE)	 /* PUBLISH */
#define smp_store_release(p, value) __atomic_store_n(p, value, __ATOMIC_RELEASE) /* PUBLISH */
#define smp_rmb()		    __atomic_thread_fence(__ATOMIC_ACQUIRE)
#define cmpxchg64		    __sync_val_compare_and_swap
#define atomic64_add(value, v)	    __atomic_fetch_add(&(v)->counter, value, __ATOMIC_RELAXED)

/* Whole with respect to signals, and ordered by nothing but the compiler. */
static inline u64 cmpxchg64_local(u64 *address, u64 old, u64 new)
{
#if defined(__x86_64__) && !defined(__SANITIZE_THREAD__)
	asm volatile("cmpxchgq %2, %1" : "+a"(old), "+m"(*address) : "r"(new) : "memory", "cc");
#else
	barrier();
	__atomic_compare_exchange_n(address, &old, new, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED);
	barrier();
#endif
	return old;
}

#endif
#endif
