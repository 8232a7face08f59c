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

void histogram_add(struct histogram *histogram, uint64_t ns);

/* Adds all the durations of @other to @histogram. */
void histogram_merge(struct histogram *histogram, const struct histogram *other);

/* The least duration that @percent of all do not exceed, to within 1.6%. There must be some. */
uint64_t histogram_percentile(const struct histogram *histogram, unsigned int percent);

/*
 * The duration at which @bar begins and the one before it ends. @bar goes up to HISTOGRAM_BARS.
 * The last bar also holds all durations beyond its end.
 */
uint64_t histogram_edge(unsigned int bar);

/* The index of the bar that holds a duration. */
unsigned int histogram_bar(uint64_t ns);

/* The count of the tallest bar, and at least 1. */
uint64_t histogram_peak(const struct histogram *histogram);

#endif
