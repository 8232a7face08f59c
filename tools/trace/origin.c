// SPDX-License-Identifier: GPL-2.0
/* What a trace says about the machine that made it. */
#include <endian.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "tools/common/parse.h"
#include "tools/trace/metadata.h"

#define CLOCK_TRIES 1000

static int64_t read_clock(clockid_t clock)
{
	struct timespec time;

	clock_gettime(clock, &time);
	return time.tv_sec * (int64_t)NSEC_PER_SEC + time.tv_nsec;
}

/* How far this process's time namespace is ahead of the kernel. Its first line is "monotonic". */
static int64_t namespace_offset(void)
{
	long long seconds, nanoseconds;
	static int64_t offset;
	static bool known;
	char line[80];

	if (!known && !read_line("/proc/self/timens_offsets", line, sizeof(line)) &&
	    sscanf(line, "%*s %lld %lld", &seconds, &nanoseconds) == 2)
		offset = seconds * (int64_t)NSEC_PER_SEC + nanoseconds;
	known = true;
	return offset;
}

uint64_t spoor_clock_now(void)
{
	return read_clock(CLOCK_MONOTONIC) - namespace_offset();
}

/*
 * The two coarse clocks advance together at each tick, so between ticks their difference is exact.
 * A measured one would differ a little from chunk to chunk, and disorder the events at their seams.
 */
uint64_t spoor_clock_offset(void)
{
	int64_t offset = 0;

	for (int i = 0; i < CLOCK_TRIES; i++) {
		int64_t tick = read_clock(CLOCK_MONOTONIC_COARSE);

		offset = read_clock(CLOCK_REALTIME_COARSE) - tick;
		if (read_clock(CLOCK_MONOTONIC_COARSE) == tick)
			break;
	}
	offset += namespace_offset();
	return offset > 0 ? offset : 0;
}

/* A coarse clock advances by one jiffy at a time. */
static unsigned int find_hz(void)
{
	struct timespec tick;

	if (clock_getres(CLOCK_MONOTONIC_COARSE, &tick) || !tick.tv_nsec)
		return 0;
	return (NSEC_PER_SEC + tick.tv_nsec / 2) / tick.tv_nsec;
}

void spoor_origin_init(struct spoor_origin *origin, const struct spoor_info *info)
{
	char machine[sizeof(origin->uts.machine)];

	*origin = (struct spoor_origin){
		.clock_offset = spoor_clock_offset(),
		.big_endian = BYTE_ORDER == BIG_ENDIAN,
		.word_bits = info->word_bits,
		.dev_minor_bits = info->dev_minor_bits,
		.nr_cpus = info->nr_cpus,
		.hz = find_hz(),
		.has_roles = info->features & SPOOR_FEATURE_ROLES,
	};
	uname(&origin->uts);
	/* uname() answers by the caller's personality, which "linux32" changes. */
	if (!read_line("/proc/sys/kernel/arch", machine, sizeof(machine)))
		memcpy(origin->uts.machine, machine, sizeof(machine));
	read_line("/proc/sys/kernel/random/boot_id", origin->boot_id, sizeof(origin->boot_id));
	snprintf(origin->release, sizeof(origin->release), "%s", info->release);
}
