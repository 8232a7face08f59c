// SPDX-License-Identifier: GPL-2.0
#include <sys/param.h>

#include "tools/common/histogram.h"

#define BINS_PER_OCTAVE (1U << HISTOGRAM_BIN_BITS)

uint64_t histogram_edge(unsigned int bar)
{
	static const unsigned int steps[] = { 1, 2, 5 };
	uint64_t decade = 100;

	if (!bar--)
		return 0;
	for (; bar >= 3; bar -= 3)
		decade *= 10;
	return decade * steps[bar];
}

unsigned int histogram_bar(uint64_t ns)
{
	unsigned int bar = 0;

	for (ns /= 100; ns >= 10; ns /= 10)
		bar += 3;
	bar += (ns >= 1) + (ns >= 2) + (ns >= 5);
	return MIN(bar, HISTOGRAM_BARS - 1);
}

/* A bin's index is a floating-point number: an exponent, then the leading bits. */
static unsigned int bin_of(uint64_t ns)
{
	unsigned int shift;

	if (ns < BINS_PER_OCTAVE)
		return ns;
	shift = 63 - __builtin_clzll(ns) - HISTOGRAM_BIN_BITS;
	return MIN(shift * BINS_PER_OCTAVE + (ns >> shift), HISTOGRAM_BINS - 1);
}

static uint64_t middle_of(unsigned int bin)
{
	unsigned int shift;

	if (bin < 2 * BINS_PER_OCTAVE)
		return bin;
	shift = bin / BINS_PER_OCTAVE - 1;
	return (2ULL * (bin - shift * BINS_PER_OCTAVE) + 1) << (shift - 1);
}

void histogram_add(struct histogram *histogram, uint64_t ns)
{
	histogram->min = histogram->count++ ? MIN(histogram->min, ns) : ns;
	histogram->max = MAX(histogram->max, ns);
	histogram->total += ns;
	histogram->bars[histogram_bar(ns)]++;
	histogram->bins[bin_of(ns)]++;
}

void histogram_merge(struct histogram *histogram, const struct histogram *other)
{
	if (!other->count)
		return;
	histogram->min = histogram->count ? MIN(histogram->min, other->min) : other->min;
	histogram->max = MAX(histogram->max, other->max);
	histogram->count += other->count;
	histogram->total += other->total;
	for (unsigned int bar = 0; bar < HISTOGRAM_BARS; bar++)
		histogram->bars[bar] += other->bars[bar];
	for (unsigned int bin = 0; bin < HISTOGRAM_BINS; bin++)
		histogram->bins[bin] += other->bins[bin];
}

uint64_t histogram_percentile(const struct histogram *histogram, unsigned int percent)
{
	uint64_t rank = (histogram->count * percent + 99) / 100, seen = 0, ns;
	unsigned int bin;

	if (rank == histogram->count)
		return histogram->max;
	if (rank <= 1)
		return histogram->min;
	for (bin = 0; seen + histogram->bins[bin] < rank; bin++)
		seen += histogram->bins[bin];
	ns = MIN(middle_of(bin), histogram->max);
	return MAX(ns, histogram->min);
}

uint64_t histogram_peak(const struct histogram *histogram)
{
	uint64_t peak = 1;

	for (unsigned int bar = 0; bar < HISTOGRAM_BARS; bar++)
		peak = MAX(peak, histogram->bars[bar]);
	return peak;
}
