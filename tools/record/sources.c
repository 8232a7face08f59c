// SPDX-License-Identifier: GPL-2.0
/* Gives a channel's sources their ids, declares them, and only then has the kernel record them. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tools/catalog/probes.h"
#include "tools/record/descriptor_events.h"
#include "tools/record/failure.h"
#include "tools/record/request.h"
#include "tools/record/sources.h"
#include "tools/trace/style.h"

static int gather(struct channel *channel, bool again, struct event_requests *requests,
		  struct spoor_error *error)
{
	struct spoor_catalog *catalog = channel->session->catalog;
	struct channel_options *options = channel->options;
	unsigned int flags = options->default_events ? SPOOR_SELECT_OPTIONAL : 0;
	struct lone_source marks = { SPOOR_PROBE_MARK, "mark" };
	struct lone_source samples = { SPOOR_PROBE_SAMPLE, "sample", options->sample_filter };
	struct lone_source waits = { SPOOR_PROBE_WAIT, "wait", options->wait_filter };
	struct spoor_choice *choices = NULL;
	int count = 0;

	if (!channel->id && request_lone_source(requests, catalog, &marks, again, error))
		return -1;
	if (options->samples && request_lone_source(requests, catalog, &samples, again, error))
		return -1;
	if (options->waits && request_lone_source(requests, catalog, &waits, again, error))
		return -1;

	if (options->selection.nr_options)
		count = spoor_selection_resolve(&options->selection, catalog,
						again ? SPOOR_SELECT_AGAIN : flags, &choices,
						error);
	if (count < 0)
		return -1;
	channel->has_matched |= count > 0 || options->samples || options->waits;
	for (int i = 0; i < count; i++) {
		request_source(requests, choices[i].source, &choices[i].filter);
		requests->list[requests->count - 1].optional = choices[i].by_wildcard &&
							       choices[i].source->function;
	}
	spoor_choices_free(choices, count);
	if (options->descriptors && request_descriptor_events(requests, catalog, error))
		return -1;
	if (options->implies_names && !options->descriptors &&
	    request_implied_events(requests, catalog, error))
		return -1;

	for (size_t i = 0; i < options->nr_triggers; i++)
		if (request_trigger(requests, &options->triggers[i], catalog, again, error))
			return -1;
	return requests_check(requests, &channel->session->info, error);
}

/* Gives @request the id that it had in an earlier round, if any. */
static bool reuse_id(const struct channel *channel, size_t nr_known, struct event_request *request)
{
	for (const struct channel_source *known = channel->sources; nr_known--; known++) {
		if (known->source == request->source && known->trigger == request->trigger) {
			request->id = known->id;
			return true;
		}
	}
	return false;
}

static bool has_symbol(const struct spoor_source *source)
{
	for (const struct spoor_event *event = source->parts;
	     event < source->parts + source->nr_parts; event++)
		for (unsigned int i = 0; i < event->nr_fields; i++)
			if (!strcmp(spoor_style_of(event, i).word ?: "", "symbol") ||
			    (event->roles && event->roles[i].roles & SPOOR_ROLE_STACK))
				return true;
	return false;
}

/* Tells a viewer which records not to show. An entry alone may be that of a call that did not pass. */
static void note_wanted(const struct channel *channel, const struct event_request *request)
{
	unsigned int parts = 0;

	if (request->implied)
		parts = request->source->nr_parts;
	else if (request->source->nr_parts > 1 && request->filter.programs[1].nr_tests)
		parts = 1;
	while (parts--)
		spoor_metadata_add_note(channel->session->metadata, request->wanted ?: "",
					"%s_%u_%u", request->implied ? "wanted" : "undecided",
					channel->id, request->id + parts);
}

/* No recorder runs again after these functions. The trigger is kept, since it does no harm. */
static void warn_if_fatal(const struct spoor_source *source)
{
	if (source->probe == SPOOR_PROBE_KPROBE &&
	    like(source->name,
		 "@(?(v|nmi_)panic|?(__)crash_kexec|machine_kexec|sysrq_handle_crash|emergency_restart)"))
		message("the machine stops before a snapshot at %s can be written; take a memory dump, as kdump does, and run 'spoor recover DUMP -o DIR'",
			source->name);
}

static int declare(struct channel *channel, struct event_request *request,
		   struct spoor_error *error)
{
	unsigned int id = channel->next_id, first_filtered = 0;

	if (id + request->source->nr_parts > SPOOR_EVENT_ID_MAX + 1)
		return spoor_fail(error,
				  "channel %s has more than %d events; spread them over channels",
				  channel->options->name, SPOOR_EVENT_ID_MAX + 1);
	*APPEND(channel->sources, channel->nr_sources) =
		(struct channel_source){ request->source, request->trigger, id };
	request->id = id;
	channel->next_id += request->source->nr_parts;
	while (first_filtered < SPOOR_MAX_PARTS && !request->source->timed &&
	       !request->filter.programs[first_filtered].nr_tests)
		first_filtered++;
	if (request->trigger) {
		warn_if_fatal(request->source);
		return 0;
	}
	spoor_metadata_add_source(channel->session->metadata, channel->id, id, request->source,
				  request->filter.text, first_filtered);
	if (channel->options->implies_names)
		note_wanted(channel, request);
	channel->needs_symbols |= has_symbol(request->source);
	return 0;
}

static int attach(struct channel *channel, const struct event_request *request,
		  struct spoor_error *error)
{
	const struct spoor_source *source = request->source;
	const struct probe_ops *ops = probe_ops(source->probe);
	unsigned int flags = channel->session->options->own_calls ? 0 : SPOOR_EVENT_IGNORE_CALLER;
	struct spoor_add_event event = { sizeof(event), flags, source->probe, request->id };
	int err;

	if (source->timed)
		event.flags |= SPOOR_EVENT_TIMED;
	if (request->trigger)
		event.flags |= SPOOR_EVENT_TRIGGER | SPOOR_EVENT_SILENT;
	/* A trigger records nothing, and so takes none of a call's data. */
	if (!request->trigger || ops->selected_as != SPOOR_PROBE_SYSCALL) {
		event.params = (uintptr_t)source->params;
		event.params_size = source->params_size;
	}
	snprintf(event.source, sizeof(event.source), "%s", source->name);
	memcpy(event.filters, request->filter.programs, sizeof(event.filters));
	err = spoor_add_source(channel->fd, &event);

	channel->nr_attached += !err;
	/* It may be attached from an earlier round, or have just left with its module. */
	if (!err || (ops->follows_modules && (err == -EEXIST || err == -ENOENT)))
		return 0;
	if (ops->explain_failure && ops->explain_failure(source->name, -err, error))
		return err;
	if (err == -EOPNOTSUPP &&
	    request->filter.programs[0].nr_tests + request->filter.programs[1].nr_tests)
		return spoor_fail(
			error,
			"cannot filter %s: this kernel does not give one of the context fields that the filter tests; leave that test out",
			source->name);
	return spoor_fail(error, "cannot record %s: %s%s", source->name, strerror(-err),
			  remedy_for(-err));
}

static int declare_new(struct channel *channel, struct event_requests *requests,
		       struct spoor_error *error)
{
	size_t nr_known = channel->nr_sources;

	for (size_t i = 0; i < requests->count; i++)
		if (!reuse_id(channel, nr_known, &requests->list[i]) &&
		    declare(channel, &requests->list[i], error))
			return -1;
	return 0;
}

static void tell_of_refused(const struct channel *channel, const char *const *names, size_t count)
{
	struct spoor_error list = {};

	if (!count)
		return;
	for (size_t i = 0; i < count; i++)
		spoor_fail_more(&list, " %s", names[i]);
	message("the kernel cannot probe %zu of the functions that match, which are left out:%s",
		count, list.text);
	spoor_metadata_add_note(channel->session->metadata, list.text + 1, "unprobed_%u",
				channel->id);
}

/**
 * sources_add() - record all that a channel's options select, or exit with a message
 * @channel: which has its context, in a session that has not started
 */
void sources_add(struct channel *channel)
{
	struct event_requests requests = {};
	size_t nr_optional = 0, nr_refused = 0;
	const char **refused = NULL;
	struct spoor_error error;

	if (gather(channel, false, &requests, &error) || declare_new(channel, &requests, &error))
		die("%s", error.text);
	for (size_t i = 0; i < requests.count; i++) {
		int err = attach(channel, &requests.list[i], &error);

		nr_optional += requests.list[i].optional;
		if (err && (!requests.list[i].optional || err == -ENOMEM || err == -ENODEV))
			die("%s", error.text);
		if (err)
			*APPEND(refused, nr_refused) = requests.list[i].source->name;
	}
	if (nr_refused && nr_refused == nr_optional)
		die("%s", error.text);
	tell_of_refused(channel, refused, nr_refused);
	free(refused);
	requests_free(&requests);
}

/* The metadata is written first, so that no trace ever has a record that it does not describe. */
static int add_again(struct channel *channel, struct series *continuous, struct spoor_error *error)
{
	struct event_requests requests = {};
	int err = gather(channel, true, &requests, error) ?: declare_new(channel, &requests, error);

	if (!err)
		series_put_metadata(continuous);
	for (size_t i = 0; !err && i < requests.count && !recording_failed(); i++) {
		const struct event_request *request = &requests.list[i];

		if (probe_ops(request->source->probe)->follows_modules &&
		    attach(channel, request, error))
			channel_report_gap(channel, "%s", error->text);
	}
	requests_free(&requests);
	return err;
}

static bool module_ran_early(const struct session *session)
{
	struct spoor_session_status status = {};

	spoor_get_session_status(session->fd, &status);
	return status.late;
}

/**
 * sources_add_new_modules() - pick up the tracepoints of modules that have come
 * @channels: which go on without them if this fails
 * @continuous: whose open trace must declare them
 */
void sources_add_new_modules(const struct channels *channels, struct series *continuous)
{
	const struct session *session = continuous->session;
	struct spoor_error error;
	int err = spoor_catalog_refresh(session->catalog, &error);

	for_each_channel(channel, channels) {
		size_t before = channel->nr_attached;

		if (err || add_again(channel, continuous, &error))
			channel_report_gap(channel, "a new module's events are left out: %s",
					   error.text);
		else if (channel->nr_attached != before && module_ran_early(session))
			channel_report_gap(
				channel,
				"a new module ran before its events were added, since the recorder was stopped or stalled");
	}
}

/**
 * sources_report_lost() - report the functions whose probes the module could not keep in place
 * @channels: of a session that is about to stop
 */
void sources_report_lost(const struct channels *channels)
{
	for_each_channel(channel, channels) {
		for (size_t i = 0; i < channel->nr_sources; i++) {
			const struct channel_source *known = &channel->sources[i];
			const struct probe_ops *ops = probe_ops(known->source->probe);
			struct spoor_error gap;
			int err;

			if (!ops->explain_gap)
				continue;
			err = spoor_enable_event(channel->fd, known->id, true);
			/* One that a wildcard matched may never have been added. */
			if (!err || err == -EBUSY || err == -ENOENT)
				continue;
			ops->explain_gap(known->source->name, -err, &gap);
			channel_report_gap(channel, "%s", gap.text);
		}
	}
}
