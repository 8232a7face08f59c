/* SPDX-License-Identifier: GPL-2.0 */
/* The distribution of any number of durations, in a fixed amount of memory. */
#ifndef SPOOR_COMMON_HISTOGRAM_H
#define SPOOR_COMMON_HISTOGRAM_H

#include <stdint.h>

/* Bars are what people see. They begin at 0, 100 ns, 200 ns, 500 ns, 1 us and so on. */
#define HISTOGRAM_BARS 32

/* Percentiles come from finer bins: 32 to each power of two, up to 2^46 ns, some 19 hours. */
#define HISTOGRAM_BIN_BITS 5
#define HISTOGRAM_BINS	   ((46 - HISTOGRAM_BIN_BITS + 1) << HISTOGRAM_BIN_BITS)

/* All zeroes is an empty histogram. */
struct histogram {
	uint64_t count, total, min, max;
	uint64_t bars[HISTOGRAM_BARS];
	uint64_t bins[HISTOGRAM_BINS];
};

/**
 * histogram_add() - count a duration
 * @histogram: where
 * @ns: the duration
 */
void histogram_add(struct histogram *histogram, uint64_t ns);

/**
 * histogram_merge() - count all the durations of another histogram
 * @histogram: where
 * @other: which
 */
void histogram_merge(struct histogram *histogram, const struct histogram *other);

/**
 * histogram_percentile() - the least duration that a share of all do not exceed
 * @histogram: which, not empty
 * @percent: the share
 *
 * Return: the duration, to within 1.6%.
 */
uint64_t histogram_percentile(const struct histogram *histogram, unsigned int percent);

/**
 * histogram_edge() - where a bar begins, and the one before it ends
 * @bar: from 0 to HISTOGRAM_BARS
 *
 * Return: a duration. The last bar also holds all that lie beyond its end.
 */
uint64_t histogram_edge(unsigned int bar);

/**
 * histogram_bar() - the bar that holds a duration
 * @ns: the duration
 *
 * Return: its index.
 */
unsigned int histogram_bar(uint64_t ns);

/**
 * histogram_peak() - the count of the tallest bar
 * @histogram: which
 *
 * Return: that count, and 1 at least.
 */
uint64_t histogram_peak(const struct histogram *histogram);

#endif
