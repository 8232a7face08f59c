// SPDX-License-Identifier: GPL-2.0
/* Makes the channels, with rings that fit the machine, and opens their streams. */
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "tools/common/parse.h"
#include "tools/record/recording.h"

#define DEFAULT_SUBBUF_SIZE (256 << 10)
#define DEFAULT_SUBBUFS	    16
/* The longest system call records need this much. */
#define LEAST_DEFAULT_SUBBUF_SIZE (16 << 10)
#define LEAST_DEFAULT_SUBBUFS	  4
/* Default buffers take at most one part in this many of the free memory. */
#define MEMORY_SHARE 16

static bool is_wanted(const struct recording *recording, unsigned int cpu)
{
	const struct record_options *options = &recording->options;

	for (size_t i = 0; i < options->nr_cpus; i++)
		if (options->cpus[i] == cpu)
			return true;
	return !options->nr_cpus && recording->machine.possible[cpu];
}

static void check_cpus(const struct recording *recording)
{
	const struct machine *machine = &recording->machine;

	for (size_t i = 0; i < recording->options.nr_cpus; i++) {
		unsigned int cpu = recording->options.cpus[i];

		if (cpu >= machine->nr_cpus || !machine->possible[cpu])
			die("--cpus: this machine has no CPU %u; give numbers from 0 to %u", cpu,
			    machine->nr_cpus - 1);
	}
}

static void check_geometry(const struct channel_options *options, const struct spoor_info *info)
{
	uint64_t size = options->subbuf_size, count = options->nr_subbufs, page = getpagesize();
	char given[FORMAT_SIZE], min[FORMAT_SIZE], max[FORMAT_SIZE];

	if (size && (size < info->min_subbuf_size || size > info->max_subbuf_size))
		die("--subbuf-size: %s is out of range; give from %s to %s",
		    format_size(given, size), format_size(min, info->min_subbuf_size),
		    format_size(max, info->max_subbuf_size));
	if (size % page)
		die("--subbuf-size: %" PRIu64 " is not a multiple of the page size; try %" PRIu64
		    "K",
		    size, roundup(size, page) / 1024);
	if (count && (count < info->min_subbufs || count > info->max_subbufs))
		die("--subbufs: %" PRIu64 " is out of range; give from %u to %u", count,
		    info->min_subbufs, info->max_subbufs);
}

/* With the sub-buffer that the reader holds. */
static uint64_t ring_memory(const struct channel *channel)
{
	return (uint64_t)channel->subbuf_size * (channel->nr_subbufs + 1);
}

/* Whatever the user left open shrinks until a ring is within @budget. */
static void choose_geometry(struct channel *channel, const struct spoor_info *info, uint64_t budget)
{
	const struct channel_options *options = channel->options;
	uint32_t least_size = MAX(LEAST_DEFAULT_SUBBUF_SIZE, info->min_subbuf_size);

	check_geometry(options, info);
	channel->subbuf_size = options->subbuf_size ?: DEFAULT_SUBBUF_SIZE;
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

static unsigned int count_rings(const struct recording *recording)
{
	bool *online = machine_online(&recording->machine);
	unsigned int count = 0;

	for (unsigned int cpu = 0; cpu < recording->machine.nr_cpus; cpu++)
		count += online[cpu] && is_wanted(recording, cpu);
	free(online);
	return MAX(count, 1);
}

static _Noreturn void die_of_channel(const struct recording *recording,
				     const struct channel *channel, int err)
{
	char total[FORMAT_SIZE], each[FORMAT_SIZE];
	unsigned int rings = count_rings(recording);

	if (err == -ENOMEM)
		die("not enough memory for channel %s: %s, in %u sub-buffers of %s on each of %u CPUs, must fit any cgroup limit and leave the machine a reserve; free some memory, lower --subbuf-size or --subbufs, or choose CPUs with -C",
		    channel->options->name, format_size(total, ring_memory(channel) * rings),
		    channel->nr_subbufs, format_size(each, channel->subbuf_size), rings);
	die("cannot set up channel %s: %s%s", channel->options->name, strerror(-err),
	    remedy_for(-err));
}

/**
 * channels_create() - make every channel, with its context and its events
 * @recording: which has its session
 */
void channels_create(struct recording *recording)
{
	struct record_options *options = &recording->options;
	size_t cpus_size = howmany(recording->machine.nr_cpus, 8);
	uint8_t *cpus = xcalloc(cpus_size, 1);
	bool *wanted = xcalloc(recording->machine.nr_cpus, sizeof(*wanted));
	struct spoor_error error;
	uint64_t budget;

	check_cpus(recording);
	for (unsigned int cpu = 0; cpu < recording->machine.nr_cpus; cpu++) {
		wanted[cpu] = is_wanted(recording, cpu);
		cpus[cpu / 8] |= wanted[cpu] << cpu % 8;
	}
	spoor_metadata_add_cpus(recording->metadata, wanted, "cpus");
	free(wanted);
	budget = machine_free_memory() / MEMORY_SHARE / options->nr_channels /
		 count_rings(recording);

	recording->channels = xcalloc(options->nr_channels, sizeof(*recording->channels));
	for (unsigned int id = 0; id < options->nr_channels; id++) {
		struct channel *channel = &recording->channels[id];

		channel->options = &options->channels[id];
		channel->metadata = recording->metadata;
		channel->id = id;
		choose_geometry(channel, &recording->info, budget);
		channel->fd = spoor_create_channel(
			recording->session, id, channel->subbuf_size, channel->nr_subbufs, cpus,
			cpus_size, channel->options->overwrite ? SPOOR_CHANNEL_OVERWRITE : 0);
		if (channel->fd < 0)
			die_of_channel(recording, channel, channel->fd);
		contexts_add(recording, channel);
		if (events_add(recording, channel, false, &error))
			die("%s", error.text);
	}
	free(cpus);
}

static void stream_open(struct recording *recording, struct channel *channel, unsigned int cpu)
{
	struct stream *stream = APPEND(recording->streams, recording->nr_streams);
	bool isolated = recording->machine.isolated[cpu];
	bool silent = isolated || channel->options->overwrite;

	stream->channel = channel;
	stream->cpu = cpu;
	stream->isolated = isolated;
	stream->file.fd = -1;
	stream_file_name(channel->options->name, cpu, stream->file.name);
	stream->fd = spoor_open_stream(channel->fd, cpu, silent ? SPOOR_STREAM_NO_WAKEUPS : 0);
	if (stream->fd < 0)
		die_of_channel(recording, channel, stream->fd);
}

/**
 * streams_open() - open a stream for each channel on each CPU that may ever record
 * @recording: which has its channels
 */
void streams_open(struct recording *recording)
{
	for (size_t id = 0; id < recording->options.nr_channels; id++)
		for (unsigned int cpu = 0; cpu < recording->machine.nr_cpus; cpu++)
			if (is_wanted(recording, cpu))
				stream_open(recording, &recording->channels[id], cpu);
}
