// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tools/common/message.h"
#include "tools/common/text.h"
#include "tools/decode/trace.h"

/* The trace that libbabeltrace2 is decoding at this moment, if any. */
static const struct part *volatile decoding;

static void say(const char *text)
{
	char safe[PATH_MAX];

	safe_text(safe, sizeof(safe), text, strlen(text));
	if (write(STDERR_FILENO, safe, strlen(safe)) < 0)
		_exit(EXIT_FAILURE);
}

/* libbabeltrace2 answers some kinds of damage with a failed assertion. */
static void on_crash(int number)
{
	if (!decoding) {
		raise(number);
		return;
	}
	say("spoor: '");
	say(decoding->path);
	say("' is damaged in a way that stops libbabeltrace2. Try 'spoor repair ");
	say(decoding->path);
	_exit(write(STDERR_FILENO, "'.\n", 3) < 0 ? 2 : EXIT_FAILURE);
}

/* The causes of an error name the stream at fault only as a port, which has its path. */
static char *file_in(const struct part *part, const char *cause)
{
	const char *port = strstr(cause, "upstream-port-name=\""), *end, *name;

	end = port ? strstr(port, "\",") : NULL;
	name = end ? memrchr(port, '/', end - port) : NULL;
	return name ? xasprintf("%s%.*s", part->path, (int)(end - name), name) : NULL;
}

static const char *cause_of(const bt_error *error, uint64_t index)
{
	if (!error || index == bt_error_get_cause_count(error))
		return NULL;
	return bt_error_cause_get_message(bt_error_borrow_cause_by_index(error, index));
}

static __attribute__((noreturn)) void die_decoding(const struct trace *trace)
{
	const bt_error *error = bt_current_thread_take_error();
	const char *cause, *what = cause_of(error, 0) ?: "libbabeltrace2 cannot decode it";
	bool in_streams = trace->started;
	char *file = NULL;

	for (uint64_t i = 0; (cause = cause_of(error, i)); i++) {
		if (strstr(cause, "Too many open files"))
			die("cannot open all the streams of '%s'\nRaise the limit with 'ulimit -n'.",
			    trace->part->path);
		in_streams |= !!strstr(cause, "stream file");
		file = file ?: file_in(trace->part, cause);
	}
	if (!in_streams)
		die_damaged(trace->part, xasprintf("%s/metadata", trace->part->path),
			    "it is not whole and valid CTF");
	die_damaged(trace->part, file, xstrndup(what, strcspn(what, ":\n")));
}

static const bt_plugin *find_plugin(const char *name)
{
	const bt_plugin *plugin;

	if (bt_plugin_find(name, BT_TRUE, BT_FALSE, BT_TRUE, BT_TRUE, BT_FALSE, &plugin))
		die("libbabeltrace2's plugin '%s' is missing; install the package babeltrace2",
		    name);
	return plugin;
}

static const struct bt_component_class_source *source_class;
static const struct bt_component_class_filter *muxer_class;

static void start_library(void)
{
	struct sigaction action = { .sa_handler = on_crash, .sa_flags = SA_RESETHAND };

	if (source_class)
		return;
	setenv("LIBBABELTRACE2_DISABLE_PYTHON_PLUGINS", "1", 1);
	source_class = bt_plugin_borrow_source_component_class_by_name_const(find_plugin("ctf"),
									     "fs");
	muxer_class = bt_plugin_borrow_filter_component_class_by_name_const(find_plugin("utils"),
									    "muxer");
	sigaction(SIGABRT, &action, NULL);
	sigaction(SIGSEGV, &action, NULL);
	sigaction(SIGBUS, &action, NULL);
}

/* The two sets of statuses have the same values, as the library promises. */
static bt_graph_simple_sink_component_consume_func_status consume_events(
	struct bt_message_iterator *iterator, void *data)
{
	struct trace *trace = data;

	if (trace->in_state)
		return BT_GRAPH_SIMPLE_SINK_COMPONENT_CONSUME_FUNC_STATUS_AGAIN;
	return (int)bt_message_iterator_next(iterator, &trace->batch, &trace->batch_size);
}

static bt_graph_simple_sink_component_consume_func_status consume_state(
	struct bt_message_iterator *iterator, void *data)
{
	struct trace *trace = data;
	int status = bt_message_iterator_next(iterator, &trace->batch, &trace->batch_size);

	trace->in_state = status != BT_MESSAGE_ITERATOR_NEXT_STATUS_END;
	return status;
}

static const bt_component_source *add_source(struct trace *trace)
{
	bt_value *parameters = bt_value_map_create(), *inputs;
	const bt_component_source *source;

	if (!parameters || bt_value_map_insert_empty_array_entry(parameters, "inputs", &inputs) ||
	    bt_value_array_append_string_element(inputs, trace->part->path) ||
	    bt_graph_add_source_component(trace->graph, source_class, "source", parameters,
					  BT_LOGGING_LEVEL_NONE, &source))
		die_decoding(trace);
	bt_value_put_ref(parameters);
	return source;
}

static void add_sink(struct trace *trace, const bt_port_output *port, bool state)
{
	const bt_component_sink *sink;

	if (bt_graph_add_simple_sink_component(trace->graph, state ? "state" : "events", NULL,
					       state ? consume_state : consume_events, NULL, trace,
					       &sink) ||
	    bt_graph_connect_ports(trace->graph, port,
				   bt_component_sink_borrow_input_port_by_index_const(sink, 0),
				   NULL))
		die_decoding(trace);
	trace->in_state |= state;
}

/*
 * The state is read from /proc a little after the start, or at the end of a snapshot. It bypasses
 * the muxer, so that threads have their names from the first event on.
 */
static void build_graph(struct trace *trace)
{
	const bt_component_source *source = add_source(trace);
	const bt_component_filter *muxer;
	uint64_t nr_muxed = 0;

	if (bt_graph_add_filter_component(trace->graph, muxer_class, "muxer", NULL,
					  BT_LOGGING_LEVEL_NONE, &muxer))
		die_decoding(trace);
	for (uint64_t i = 0; i < bt_component_source_get_output_port_count(source); i++) {
		const bt_port_output *port =
			bt_component_source_borrow_output_port_by_index_const(source, i);
		const char *name = bt_port_get_name(bt_port_output_as_port_const(port));

		if (trace->part->spoor && !strcmp(basename(name), "state"))
			add_sink(trace, port, true);
		else if (bt_graph_connect_ports(
				 trace->graph, port,
				 bt_component_filter_borrow_input_port_by_index_const(muxer,
										      nr_muxed++),
				 NULL))
			die_decoding(trace);
	}
	add_sink(trace, bt_component_filter_borrow_output_port_by_index_const(muxer, 0), false);
}

static const bt_message *pull(struct trace *trace)
{
	while (trace->batch_used == trace->batch_size) {
		bt_graph_run_once_status status;

		trace->batch_used = 0;
		trace->batch_size = 0;
		decoding = trace->part;
		status = bt_graph_run_once(trace->graph);
		decoding = NULL;
		if (status == BT_GRAPH_RUN_ONCE_STATUS_END)
			return NULL;
		if (status < 0)
			die_decoding(trace);
	}
	return trace->batch[trace->batch_used++];
}

static void begin_stream(struct trace *trace, const bt_stream *stream)
{
	const bt_clock_class *clock = bt_stream_class_borrow_default_clock_class_const(
		bt_stream_borrow_class_const(stream));

	if (!clock)
		die("'%s' has no clock, so its events have no order", trace->part->path);
	if (trace->handle)
		return;
	trace->handle = bt_stream_borrow_trace_const(stream);
	bt_trace_get_ref(trace->handle);
	trace->abi = dictionary_abi(trace_text(trace, "architecture"));
	if (bt_clock_class_get_uuid(clock))
		memcpy(trace->boot_id, bt_clock_class_get_uuid(clock), BOOT_ID_SIZE);
	if (bt_clock_class_cycles_to_ns_from_origin(clock, 0, &trace->epoch_offset))
		die_decoding(trace);
}

/* Returns the time of a message, or NULL for one that can be passed over. */
static const bt_clock_snapshot *time_of(struct trace *trace, const bt_message *message)
{
	const bt_stream *stream;

	switch (bt_message_get_type(message)) {
	case BT_MESSAGE_TYPE_EVENT:
		return bt_message_event_borrow_default_clock_snapshot_const(message);
	case BT_MESSAGE_TYPE_STREAM_BEGINNING:
		begin_stream(trace, bt_message_stream_beginning_borrow_stream_const(message));
		return NULL;
	case BT_MESSAGE_TYPE_PACKET_BEGINNING:
		stream = bt_packet_borrow_stream_const(
			bt_message_packet_beginning_borrow_packet_const(message));
		if (!bt_stream_class_packets_have_beginning_default_clock_snapshot(
			    bt_stream_borrow_class_const(stream)))
			return NULL;
		return bt_message_packet_beginning_borrow_default_clock_snapshot_const(message);
	case BT_MESSAGE_TYPE_DISCARDED_EVENTS:
		stream = bt_message_discarded_events_borrow_stream_const(message);
		if (!bt_stream_class_discarded_events_have_default_clock_snapshots(
			    bt_stream_borrow_class_const(stream)))
			return NULL;
		return bt_message_discarded_events_borrow_beginning_default_clock_snapshot_const(
			message);
	case BT_MESSAGE_TYPE_DISCARDED_PACKETS:
		stream = bt_message_discarded_packets_borrow_stream_const(message);
		if (!bt_stream_class_discarded_packets_have_default_clock_snapshots(
			    bt_stream_borrow_class_const(stream)))
			return NULL;
		return bt_message_discarded_packets_borrow_beginning_default_clock_snapshot_const(
			message);
	default:
		return NULL;
	}
}

void trace_advance(struct trace *trace)
{
	const bt_clock_snapshot *time = NULL;

	while (!time) {
		bt_message_put_ref(trace->message);
		trace->message = pull(trace);
		if (!trace->message)
			return;
		time = time_of(trace, trace->message);
	}
	trace->clock = bt_clock_snapshot_get_value(time);
	if (trace->in_state && trace->part->end)
		trace->clock = trace->part->begin;
	if (bt_clock_snapshot_get_ns_from_origin(time, &trace->time))
		die_decoding(trace);
}

struct trace *trace_open(const struct part *part)
{
	struct trace *trace = xcalloc(1, sizeof(*trace));

	start_library();
	trace->part = part;
	trace->symbols.directory = part->path;
	trace->graph = bt_graph_create(0);
	if (!trace->graph)
		die("out of memory");
	decoding = part;
	build_graph(trace);
	trace->started = true;
	trace_advance(trace);
	return trace;
}

static void release_names(void *names)
{
	names_clear(names);
}

void trace_close(struct trace *trace)
{
	bt_message_put_ref(trace->message);
	while (trace->batch_used < trace->batch_size)
		bt_message_put_ref(trace->batch[trace->batch_used++]);
	bt_trace_put_ref(trace->handle);
	bt_graph_put_ref(trace->graph);
	table_clear(&trace->kinds, kind_release);
	table_clear(&trace->tables, release_names);
	symbols_clear(&trace->symbols);
	free(trace);
}

static const bt_value *entry_of(const struct trace *trace, const char *key)
{
	if (!trace->handle)
		return NULL;
	return bt_trace_borrow_environment_entry_value_by_name_const(trace->handle, key);
}

const char *trace_text(const struct trace *trace, const char *key)
{
	const bt_value *value = entry_of(trace, key);

	return value && bt_value_is_string(value) ? bt_value_string_get(value) : "";
}

int64_t trace_number(const struct trace *trace, const char *key)
{
	const bt_value *value = entry_of(trace, key);

	return value && bt_value_is_signed_integer(value) ? bt_value_integer_signed_get(value) : 0;
}

struct kind *trace_kind(struct trace *trace, const bt_event_class *class)
{
	uintptr_t key = (uintptr_t) class;
	struct kind *kind = table_get(&trace->kinds, &key, sizeof(key), sizeof(*kind));

	if (!kind->name)
		kind_describe(kind, trace, class);
	return kind;
}

static void list_event(const struct trace *trace, struct table *names, uint64_t channel,
		       const bt_event_class *class)
{
	const char *name = bt_event_class_get_name(class) ?: "", *system;
	struct declared *declared = table_get(names, name, strlen(name), sizeof(*declared));
	char key[64];

	if (declared->system) {
		declared->repeated |= declared->channel != channel;
		return;
	}
	snprintf(key, sizeof(key), "event_%" PRIu64 "_%" PRIu64, channel,
		 bt_event_class_get_id(class));
	system = strstr(trace_text(trace, key), "system=");
	system = system ? system + strlen("system=") : "";
	declared->system = xstrndup(system, strcspn(system, " "));
	declared->channel = channel;
}

void trace_list_events(const struct trace *trace, struct table *names)
{
	const bt_trace_class *class = trace->handle ? bt_trace_borrow_class_const(trace->handle) :
						      NULL;

	for (uint64_t i = 0; class && i < bt_trace_class_get_stream_class_count(class); i++) {
		const bt_stream_class *stream =
			bt_trace_class_borrow_stream_class_by_index_const(class, i);

		for (uint64_t j = 0; j < bt_stream_class_get_event_class_count(stream); j++)
			list_event(trace, names, bt_stream_class_get_id(stream),
				   bt_stream_class_borrow_event_class_by_index_const(stream, j));
	}
}
