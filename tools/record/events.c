// SPDX-License-Identifier: GPL-2.0
/* Gives a channel's sources their ids, declares them, and only then has the kernel record them. */
#include <errno.h>
#include <string.h>

#include "tools/record/recording.h"
#include "tools/record/wishes.h"

static int gather(struct recording *recording, struct channel *channel, bool again,
		  struct wishes *wishes, struct spoor_error *error)
{
	struct channel_options *options = channel->options;
	unsigned int flags = options->default_events ? SPOOR_SELECT_OPTIONAL : 0;
	struct spoor_choice *choices;
	int count;

	if (!channel->id) {
		const struct spoor_source *mark = spoor_catalog_find(recording->catalog,
								     SPOOR_PROBE_MARK, "mark");

		if (!mark)
			return spoor_fail(error, "the module does not describe marks: %m");
		wish_to_record(wishes, mark, &(struct spoor_filter){});
	}

	count = spoor_selection_resolve(&options->selection, recording->catalog,
					again ? SPOOR_SELECT_AGAIN : flags, &choices, error);
	if (count < 0)
		return -1;
	channel->has_chosen |= count > 0;
	for (int i = 0; i < count; i++)
		wish_to_record(wishes, choices[i].source, &choices[i].filter);
	spoor_choices_free(choices, count);

	for (size_t i = 0; i < options->nr_triggers; i++)
		if (wish_to_trigger(wishes, &options->triggers[i], recording->catalog, again,
				    error))
			return -1;
	return wishes_check(wishes, &recording->info, error);
}

/* Gives @wish the id that it had in an earlier round, if any. */
static bool recall(const struct channel *channel, size_t nr_known, struct wish *wish)
{
	for (const struct known_source *known = channel->sources; nr_known--; known++) {
		if (known->source == wish->source && known->trigger == wish->trigger) {
			wish->id = known->id;
			return true;
		}
	}
	return false;
}

static int declare(struct recording *recording, struct channel *channel, struct wish *wish,
		   struct spoor_error *error)
{
	unsigned int id = channel->next_id, first_filtered = 0;

	if (id + wish->source->nr_parts > SPOOR_EVENT_ID_MAX + 1)
		return spoor_fail(error,
				  "channel %s has more than %d events; spread them over channels",
				  channel->options->name, SPOOR_EVENT_ID_MAX + 1);
	*APPEND(channel->sources, channel->nr_sources) = (struct known_source){ wish->source,
										wish->trigger, id };
	wish->id = id;
	channel->next_id += wish->source->nr_parts;
	while (first_filtered < SPOOR_MAX_PARTS && !wish->filter.programs[first_filtered].nr_tests)
		first_filtered++;
	if (!wish->trigger)
		spoor_metadata_add_source(recording->metadata, channel->id, id, wish->source,
					  wish->filter.text, first_filtered);
	return 0;
}

static const char *why_no_kprobe(int err)
{
	switch (err) {
	case EINVAL:
		return "the kernel allows no probe there; choose a function that calls it, or that it calls";
	case EADDRNOTAVAIL:
		return "several functions have that name; MODULE:SYMBOL picks the one in a module";
	case ENOMEM:
		return "memory is short; probe fewer functions, or lower --subbuf-size or --subbufs";
	case ENODEV:
		return switches_why_no_kprobes();
	case EOPNOTSUPP:
		return "this kernel has no kprobes; use a tracepoint from \"spoor list\"";
	default:
		return NULL;
	}
}

static int attach(struct recording *recording, struct channel *channel, const struct wish *wish,
		  struct spoor_error *error)
{
	const struct spoor_source *source = wish->source;
	unsigned int flags = recording->options.own_calls ? 0 : SPOOR_EVENT_IGNORE_CALLER;
	int err;

	if (wish->trigger)
		flags |= SPOOR_EVENT_TRIGGER | SPOOR_EVENT_SILENT;
	err = spoor_add_event(channel->fd, source->probe, source->name, wish->id,
			      wish->filter.programs, flags);

	channel->nr_attached += !err;
	/* A tracepoint may be live from an earlier round, or have just left with its module. */
	if (!err || (source->probe == SPOOR_PROBE_TRACEPOINT && (err == -EEXIST || err == -ENOENT)))
		return 0;
	if (err == -EOPNOTSUPP && source->probe != SPOOR_PROBE_KPROBE &&
	    wish->filter.programs[0].nr_tests + wish->filter.programs[1].nr_tests)
		return spoor_fail(
			error,
			"cannot filter %s: this kernel does not give one of the context fields that the filter tests; leave that test out",
			source->name);
	if (source->probe == SPOOR_PROBE_KPROBE && err == -ENOENT)
		return spoor_no_such_function(source->name, error);
	if (source->probe == SPOOR_PROBE_KPROBE && why_no_kprobe(-err))
		return spoor_fail(error, "cannot probe %s: %s", source->name, why_no_kprobe(-err));
	return spoor_fail(error, "cannot record %s: %s%s", source->name, strerror(-err),
			  remedy_for(-err));
}

static int fulfil(struct recording *recording, struct channel *channel, const struct wishes *wishes,
		  bool again, struct spoor_error *error)
{
	size_t nr_known = channel->nr_sources;

	for (size_t i = 0; i < wishes->count; i++)
		if (!recall(channel, nr_known, &wishes->list[i]) &&
		    declare(recording, channel, &wishes->list[i], error))
			return -1;
	if (again && channel->nr_sources != nr_known)
		traces_update_metadata(recording);

	for (size_t i = 0; i < wishes->count && !recording->failed; i++) {
		const struct wish *wish = &wishes->list[i];

		if (again && wish->source->probe != SPOOR_PROBE_TRACEPOINT)
			continue;
		if (!attach(recording, channel, wish, error))
			continue;
		if (!again)
			return -1;
		gap_report(channel, "%s", error->text);
	}
	return 0;
}

/**
 * events_add() - record all that a channel's options select
 * @recording: the recording
 * @channel: one of its channels
 * @again: it has started, and modules may have brought new tracepoints
 * @error: why not
 *
 * Return: 0 or -1.
 */
int events_add(struct recording *recording, struct channel *channel, bool again,
	       struct spoor_error *error)
{
	struct wishes wishes = {};
	int err = gather(recording, channel, again, &wishes, error);

	if (!err)
		err = fulfil(recording, channel, &wishes, again, error);
	wishes_free(&wishes);
	return err;
}

static bool modules_went_on(const struct recording *recording)
{
	struct spoor_session_status status = {};

	spoor_get_session_status(recording->session, &status);
	return status.late;
}

/**
 * events_add_new_modules() - pick up the tracepoints of modules that have come
 * @recording: the recording, which goes on without them if this fails
 */
void events_add_new_modules(struct recording *recording)
{
	struct spoor_error error;
	int err = spoor_catalog_refresh(recording->catalog, &error);

	for (size_t id = 0; id < recording->options.nr_channels; id++) {
		struct channel *channel = &recording->channels[id];
		size_t before = channel->nr_attached;

		if (err || events_add(recording, channel, true, &error))
			gap_report(channel, "a new module's events are left out: %s", error.text);
		else if (channel->nr_attached != before && modules_went_on(recording))
			gap_report(
				channel,
				"a new module ran before its events were added, since the recorder was stopped or stalled");
	}
}

/**
 * events_check_kprobes() - report the kprobes that did not come back with their modules
 * @recording: which is about to stop
 */
void events_check_kprobes(struct recording *recording)
{
	for (size_t id = 0; id < recording->options.nr_channels; id++) {
		struct channel *channel = &recording->channels[id];

		for (size_t i = 0; i < channel->nr_sources; i++) {
			const struct known_source *known = &channel->sources[i];
			const char *why;
			int err;

			if (known->source->probe != SPOOR_PROBE_KPROBE)
				continue;
			err = spoor_enable_event(channel->fd, known->id, true);
			if (!err || err == -EBUSY)
				continue;
			why = err == -ENODEV ? "kprobes were switched off" : why_no_kprobe(-err);
			gap_report(channel, "%s was not probed again when its module came back: %s",
				   known->source->name, why ?: strerror(-err));
		}
	}
}
