// SPDX-License-Identifier: GPL-2.0
/* Makes the channels, with rings that fit the machine. */
#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "tools/common/parse.h"
#include "tools/record/channel.h"
#include "tools/record/failure.h"
#include "tools/record/progress.h"

#define DEFAULT_SUBBUF_SIZE (256 << 10)
#define DEFAULT_SUBBUFS	    16
/* The longest system call records need this much. */
#define LEAST_DEFAULT_SUBBUF_SIZE (16 << 10)
#define LEAST_DEFAULT_SUBBUFS	  4
/* Default buffers take at most one part in this many of the free memory. */
#define MEMORY_SHARE 16

static void check_cpus(const struct session *session)
{
	const struct host *host = &session->host;

	for (size_t i = 0; i < session->options->nr_cpus; i++) {
		unsigned int cpu = session->options->cpus[i];

		if (cpu >= host->nr_cpus || !host->possible[cpu])
			die("--cpus: this machine has no CPU %u; give numbers from 0 to %u", cpu,
			    host->nr_cpus - 1);
	}
}

/* Any multiple of this is a valid --subbuf-size. A machine with larger pages rounds it up. */
#define LEAST_PAGE_SIZE 4096

static void check_geometry(const struct channel_options *options, const struct spoor_info *info)
{
	uint64_t size = options->subbuf_size, count = options->nr_subbufs;
	char given[FORMAT_SIZE], min[FORMAT_SIZE], max[FORMAT_SIZE];

	if (size && (size < LEAST_PAGE_SIZE || size > info->max_subbuf_size))
		die("--subbuf-size: %s is out of range; give from %s to %s",
		    format_size(given, size), format_size(min, LEAST_PAGE_SIZE),
		    format_size(max, info->max_subbuf_size));
	if (size % LEAST_PAGE_SIZE)
		die("--subbuf-size: %" PRIu64 " is not a multiple of the page size; try %" PRIu64
		    "K",
		    size, roundup(size, getpagesize()) / 1024);
	if (count && (count < info->min_subbufs || count > info->max_subbufs))
		die("--subbufs: %" PRIu64 " is out of range; give from %u to %u", count,
		    info->min_subbufs, info->max_subbufs);
}

/* With the sub-buffer that the reader holds. */
static uint64_t ring_memory(const struct channel *channel)
{
	return (uint64_t)channel->subbuf_size * (channel->nr_subbufs + 1);
}

/* The size and the count that the user did not give are halved until a ring fits @budget. */
static void choose_geometry(struct channel *channel, const struct spoor_info *info, uint64_t budget)
{
	const struct channel_options *options = channel->options;
	uint32_t least_size = MAX(LEAST_DEFAULT_SUBBUF_SIZE, info->min_subbuf_size);

	if (options->has_user_stacks)
		least_size = MAX(least_size, 4 * channel->session->options->ustack_size);
	check_geometry(options, info);
	channel->subbuf_size = roundup(options->subbuf_size, info->min_subbuf_size) ?:
				       MAX(DEFAULT_SUBBUF_SIZE, roundup(least_size, getpagesize()));
	channel->nr_subbufs = options->nr_subbufs ?: DEFAULT_SUBBUFS;
	while (ring_memory(channel) > budget) {
		if (!options->subbuf_size && channel->subbuf_size / 2 >= least_size)
			channel->subbuf_size /= 2;
		else if (!options->nr_subbufs && channel->nr_subbufs > LEAST_DEFAULT_SUBBUFS)
			channel->nr_subbufs /= 2;
		else
			break;
	}
}

static unsigned int count_rings(const struct session *session)
{
	bool *online = host_online(&session->host);
	unsigned int count = 0;

	for (unsigned int cpu = 0; cpu < session->host.nr_cpus; cpu++)
		count += online[cpu] && session_records_cpu(session, cpu);
	free(online);
	return MAX(count, 1);
}

static _Noreturn void die_of_channel(const struct channel *channel, int err)
{
	char total[FORMAT_SIZE], each[FORMAT_SIZE];
	unsigned int rings = count_rings(channel->session);

	if (err == -ENOMEM)
		die("not enough memory for channel %s: %s, in %u sub-buffers of %s on each of %u CPUs, must fit any cgroup limit and leave the machine a reserve; free some memory, lower --subbuf-size or --subbufs, or choose CPUs with -C",
		    channel->options->name, format_size(total, ring_memory(channel) * rings),
		    channel->nr_subbufs, format_size(each, channel->subbuf_size), rings);
	die("cannot set up channel %s: %s%s", channel->options->name, strerror(-err),
	    remedy_for(-err));
}

/**
 * channels_create() - make every channel with its rings, or exit with a message
 * @channels: the result
 * @session: not yet started
 */
void channels_create(struct channels *channels, const struct session *session)
{
	const struct record_options *options = session->options;
	size_t cpus_size = howmany(session->host.nr_cpus, 8);
	uint8_t *cpus = xcalloc(cpus_size, 1);
	bool *wanted = xcalloc(session->host.nr_cpus, sizeof(*wanted));
	uint64_t budget;

	check_cpus(session);
	for (unsigned int cpu = 0; cpu < session->host.nr_cpus; cpu++) {
		wanted[cpu] = session_records_cpu(session, cpu);
		cpus[cpu / 8] |= wanted[cpu] << cpu % 8;
	}
	spoor_metadata_add_cpus(session->metadata, wanted, "cpus");
	free(wanted);
	budget = host_free_memory() / MEMORY_SHARE / options->nr_channels / count_rings(session);

	channels->count = options->nr_channels;
	channels->list = xcalloc(channels->count, sizeof(*channels->list));
	for (unsigned int id = 0; id < options->nr_channels; id++) {
		struct channel *channel = &channels->list[id];

		channel->options = &options->channels[id];
		channel->session = session;
		channel->id = id;
		choose_geometry(channel, &session->info, budget);
		channel->fd = spoor_create_channel(
			session->fd, id, channel->subbuf_size, channel->nr_subbufs, cpus, cpus_size,
			channel->options->overwrite ? SPOOR_CHANNEL_OVERWRITE : 0);
		if (channel->fd < 0)
			die_of_channel(channel, channel->fd);
	}
	free(cpus);
}

/**
 * channel_open_stream() - open the reading end of a ring, or exit with a message
 * @channel: the ring's channel
 * @cpu: its CPU
 * @flags: SPOOR_STREAM_*
 *
 * Return: the descriptor.
 */
int channel_open_stream(const struct channel *channel, unsigned int cpu, unsigned int flags)
{
	int fd = spoor_open_stream(channel->fd, cpu, flags);

	if (fd < 0)
		die_of_channel(channel, fd);
	return fd;
}

/**
 * channel_report_gap() - tell the user of a gap, and keep it for the metadata and the summary
 * @channel: which has it
 * @format: the cause and the remedy, as for printf()
 */
void channel_report_gap(struct channel *channel, const char *format, ...)
{
	struct spoor_error cause;
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(cause.text, sizeof(cause.text), format, arguments);
	va_end(arguments);
	progress_clear();
	message("%s has a gap: %s", channel->options->name, cause.text);

	for (size_t i = 0; i < channel->nr_gaps; i++)
		if (!strcmp(channel->gaps[i], cause.text))
			return;
	spoor_metadata_add_note(channel->session->metadata, cause.text, "gap_%u_%zu", channel->id,
				channel->nr_gaps);
	*APPEND(channel->gaps, channel->nr_gaps) = xstrdup(cause.text);
}
