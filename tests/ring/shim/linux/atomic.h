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

#define atomic_read(v)	       READ_ONCE((v)->counter)
#define atomic64_read(v)       READ_WHOLE((v)->counter)
#define atomic64_set(v, value) WRITE_WHOLE((v)->counter, value)

#ifdef RING_MODEL

u64 model_load(const void *address, size_t size);
void model_store(void *address, size_t size, u64 value);
u64 model_swap(u64 *address, u64 old, u64 new);
void model_add(u64 *address, u64 value);
void model_barrier(void);

static inline u64 model_load_halves(const void *address)
{
	u64 low = model_load(address, sizeof(u32));

	return low | model_load(address + sizeof(u32), sizeof(u32)) << 32;
}

static inline void model_store_halves(void *address, u64 value)
{
	model_store(address, sizeof(u32), (u32)value);
	model_store(address + sizeof(u32), sizeof(u32), value >> 32);
}

/* As on a 32-bit machine, a u64 is whole only in an atomic operation. An address always is. */
#define TEARS(x) __builtin_types_compatible_p(__typeof__(x), u64)

#define READ_WHOLE(x)	      ((__typeof__(x))model_load(&(x), sizeof(x)))
#define WRITE_WHOLE(x, value) model_store(&(x), sizeof(x), (u64)(value))
#define READ_ONCE(x)	      (TEARS(x) ? (__typeof__(x))model_load_halves(&(x)) : READ_WHOLE(x))
#define WRITE_ONCE(x, value) \
	(TEARS(x) ? model_store_halves(&(x), (u64)(value)) : WRITE_WHOLE(x, value))
#define atomic64_read_acquire	    atomic64_read
#define atomic64_set_release	    atomic64_set
#define barrier()		    model_barrier()
#define smp_load_acquire(p)	    READ_ONCE(*(p))	    /* PUBLISH */
#define smp_store_release(p, value) WRITE_ONCE(*(p), value) /* PUBLISH */
#define cmpxchg64		    model_swap
#define cmpxchg64_local		    model_swap
#define atomic64_add(value, v)	    model_add(&(v)->counter, value)

#else

#define READ_ONCE(x)		       __atomic_load_n(&(x), __ATOMIC_RELAXED)
#define WRITE_ONCE(x, value)	       __atomic_store_n(&(x), value, __ATOMIC_RELAXED)
#define READ_WHOLE		       READ_ONCE
#define WRITE_WHOLE		       WRITE_ONCE
#define atomic64_read_acquire(v)       __atomic_load_n(&(v)->counter, __ATOMIC_ACQUIRE)
#define atomic64_set_release(v, value) __atomic_store_n(&(v)->counter, value, __ATOMIC_RELEASE)
#define barrier()		       __atomic_signal_fence(__ATOMIC_SEQ_CST)
#define smp_load_acquire(p)	       __atomic_load_n(p, __ATOMIC_ACQUIRE)	    /* PUBLISH */
#define smp_store_release(p, value)    __atomic_store_n(p, value, __ATOMIC_RELEASE) /* PUBLISH */
#define smp_rmb()		       __atomic_thread_fence(__ATOMIC_ACQUIRE)
#define cmpxchg64		       __sync_val_compare_and_swap
#define atomic64_add(value, v)	       __atomic_fetch_add(&(v)->counter, value, __ATOMIC_RELAXED)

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
