/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The ring's words have 64 bits on every machine. A 32-bit one makes READ_ONCE() and WRITE_ONCE()
 * of two halves, and an interrupt or another CPU may come between those. On a 64-bit machine
 * these are the very same loads and stores.
 *
 * A word must be an __aligned_u64, or lie in an allocated array.
 */
#ifndef SPOOR_RING_WORD_H
#define SPOOR_RING_WORD_H

#include <linux/atomic.h>
#include <linux/compiler.h>
#include <linux/types.h>

static __always_inline u64 word_read(const u64 *word)
{
	return atomic64_read((const atomic64_t *)word);
}

static __always_inline void word_write(u64 *word, u64 value)
{
	atomic64_set((atomic64_t *)word, value);
}

static __always_inline u64 word_acquire(const u64 *word)
{
	return atomic64_read_acquire((const atomic64_t *)word);
}

static __always_inline void word_release(u64 *word, u64 value)
{
	atomic64_set_release((atomic64_t *)word, value);
}

#endif
