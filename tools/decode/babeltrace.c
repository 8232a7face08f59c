// SPDX-License-Identifier: GPL-2.0
/* The decoder for other tracers' traces: a graph in libbabeltrace2, from which messages are pulled. */
#include <stdlib.h>
#include <string.h>

#include "tools/common/message.h"
#include "tools/decode/babeltrace_types.h"
#include "tools/decode/decoders.h"
#include "tools/trace/advice.h"

struct graph {
	struct trace trace;
	bt_graph *handle;
	const bt_message *message; /* that the trace's event was made from */
	bt_message_array_const batch;
	uint64_t batch_size, batch_used;
	bool started;  /* its metadata has been read */
	bool in_state; /* the state is being given, ahead of all else */

	struct table classes; /* struct known_class, by bt_event_class */
	struct table cpus;    /* of each bt_stream's latest packet, plus 1 */
	struct obstack values;
	void *first_value;
};

struct known_class {
	const struct event_class *class;
	struct kind *kind; /* or NULL, until it occurs */
};

/* The causes of an error name the stream at fault by its path, as a port or as a file. */
static char *file_in(const struct part *part, const char *cause)
{
	const char *port = strstr(cause, "upstream-port-name=\""), *end = NULL, *name;

	if (port)
		end = strstr(port, "\",");
	else if (starts_with(cause, "Failed to index CTF stream file '"))
		end = strrchr(cause, '\'');
	name = end ? memrchr(cause, '/', end - cause) : NULL;
	return name ? xasprintf("%s%.*s", part->path, (int)(end - name), name) : NULL;
}

static const char *cause_of(const bt_error *error, uint64_t index)
{
	if (!error || index == bt_error_get_cause_count(error))
		return NULL;
	return bt_error_cause_get_message(bt_error_borrow_cause_by_index(error, index));
}

/* The library does not tell what is invalid from what it has not learnt to read. */
static __attribute__((noreturn)) void die_unread(const struct part *part, const char *file,
						 const char *what)
{
	const char *remedy =
		"If none does, nothing here can restore it; read another copy of the trace.";

	if (file && strcmp(basename(file), METADATA_FILE))
		remedy = advise_hiding(part->path, basename(file));
	fflush(stdout);
	die("'%s' is damaged, or needs a newer Babeltrace than %u.%u.%u: %s\n"
	    "If a newer babeltrace2 prints it, it is valid, and spoor needs that version's library.\n%s",
	    file ?: part->path, bt_version_get_major(), bt_version_get_minor(),
	    bt_version_get_patch(), what, remedy);
}

static __attribute__((noreturn)) void die_decoding(const struct graph *graph)
{
	const bt_error *error = bt_current_thread_take_error();
	const char *cause, *what = cause_of(error, 0) ?: "libbabeltrace2 cannot decode it";
	bool in_streams = graph->started;
	char *file = NULL;

	for (uint64_t i = 0; (cause = cause_of(error, i)); i++) {
		if (strstr(cause, "Too many open files"))
			die("cannot open all the streams of '%s'\nRaise the limit with 'ulimit -n'.",
			    graph->trace.part->path);
		in_streams |= !!strstr(cause, "stream file");
		file = file ?: file_in(graph->trace.part, cause);
	}
	if (!in_streams)
		die_unread(graph->trace.part, xasprintf("%s/metadata", graph->trace.part->path),
			   "it is not whole and valid CTF 1.8");
	die_unread(graph->trace.part, file, xstrndup(what, strcspn(what, ":\n")));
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
	if (source_class)
		return;
	setenv("LIBBABELTRACE2_DISABLE_PYTHON_PLUGINS", "1", 1);
	source_class = bt_plugin_borrow_source_component_class_by_name_const(find_plugin("ctf"),
									     "fs");
	muxer_class = bt_plugin_borrow_filter_component_class_by_name_const(find_plugin("utils"),
									    "muxer");
}

/* The two sets of statuses have the same values, as the library promises. */
static bt_graph_simple_sink_component_consume_func_status consume_events(
	struct bt_message_iterator *iterator, void *data)
{
	struct graph *graph = data;

	if (graph->in_state)
		return BT_GRAPH_SIMPLE_SINK_COMPONENT_CONSUME_FUNC_STATUS_AGAIN;
	return (int)bt_message_iterator_next(iterator, &graph->batch, &graph->batch_size);
}

static bt_graph_simple_sink_component_consume_func_status consume_state(
	struct bt_message_iterator *iterator, void *data)
{
	struct graph *graph = data;
	int status = bt_message_iterator_next(iterator, &graph->batch, &graph->batch_size);

	graph->in_state = status != BT_MESSAGE_ITERATOR_NEXT_STATUS_END;
	return status;
}

static const bt_component_source *add_source(struct graph *graph)
{
	bt_value *parameters = bt_value_map_create(), *inputs;
	const bt_component_source *source;

	if (!parameters || bt_value_map_insert_empty_array_entry(parameters, "inputs", &inputs) ||
	    bt_value_array_append_string_element(inputs, graph->trace.part->path) ||
	    bt_graph_add_source_component(graph->handle, source_class, "source", parameters,
					  BT_LOGGING_LEVEL_NONE, &source))
		die_decoding(graph);
	bt_value_put_ref(parameters);
	return source;
}

static void add_sink(struct graph *graph, const bt_port_output *port, bool state)
{
	const bt_component_sink *sink;

	if (bt_graph_add_simple_sink_component(graph->handle, state ? "state" : "events", NULL,
					       state ? consume_state : consume_events, NULL, graph,
					       &sink) ||
	    bt_graph_connect_ports(graph->handle, port,
				   bt_component_sink_borrow_input_port_by_index_const(sink, 0),
				   NULL))
		die_decoding(graph);
	graph->in_state |= state;
}

/*
 * The state is read from /proc a little after the start, or at the end of a snapshot. It bypasses
 * the muxer, so that threads have their names from the first event on.
 */
static void build_graph(struct graph *graph)
{
	const bt_component_source *source = add_source(graph);
	const bt_component_filter *muxer;
	uint64_t nr_muxed = 0;

	if (bt_graph_add_filter_component(graph->handle, muxer_class, "muxer", NULL,
					  BT_LOGGING_LEVEL_NONE, &muxer))
		die_decoding(graph);
	for (uint64_t i = 0; i < bt_component_source_get_output_port_count(source); i++) {
		const bt_port_output *port =
			bt_component_source_borrow_output_port_by_index_const(source, i);
		const char *name = bt_port_get_name(bt_port_output_as_port_const(port));

		if (graph->trace.part->spoor && !strcmp(basename(name), "state"))
			add_sink(graph, port, true);
		else if (bt_graph_connect_ports(
				 graph->handle, port,
				 bt_component_filter_borrow_input_port_by_index_const(muxer,
										      nr_muxed++),
				 NULL))
			die_decoding(graph);
	}
	add_sink(graph, bt_component_filter_borrow_output_port_by_index_const(muxer, 0), false);
}

static const bt_message *pull(struct graph *graph)
{
	while (graph->batch_used == graph->batch_size) {
		bt_graph_run_once_status status;

		graph->batch_used = 0;
		graph->batch_size = 0;
		status = bt_graph_run_once(graph->handle);
		if (status == BT_GRAPH_RUN_ONCE_STATUS_END)
			return NULL;
		if (status < 0)
			die_decoding(graph);
	}
	return graph->batch[graph->batch_used++];
}

static void learn_classes(struct graph *graph, const bt_stream_class *stream)
{
	for (uint64_t i = 0; i < bt_stream_class_get_event_class_count(stream); i++) {
		const bt_event_class *class =
			bt_stream_class_borrow_event_class_by_index_const(stream, i);
		uintptr_t key = (uintptr_t) class;
		struct known_class *known = table_get(&graph->classes, &key, sizeof(key),
						      sizeof(*known));

		known->class = convert_class(&graph->trace.schema, class);
	}
}

static void begin_stream(struct graph *graph, const bt_stream *stream)
{
	const bt_stream_class *class = bt_stream_borrow_class_const(stream);
	const bt_clock_class *clock = bt_stream_class_borrow_default_clock_class_const(class);
	const bt_trace_class *all = bt_stream_class_borrow_trace_class_const(class);
	struct schema *schema = &graph->trace.schema;

	if (schema->nr_classes)
		return;
	convert_environment(schema, bt_stream_borrow_trace_const(stream));
	for (uint64_t i = 0; i < bt_trace_class_get_stream_class_count(all); i++)
		learn_classes(graph, bt_trace_class_borrow_stream_class_by_index_const(all, i));
	if (!clock)
		return;
	if (bt_clock_class_get_uuid(clock))
		memcpy(schema->boot_id, bt_clock_class_get_uuid(clock), BOOT_ID_SIZE);
	if (bt_clock_class_cycles_to_ns_from_origin(clock, 0, &schema->epoch_offset))
		die_decoding(graph);
}

static void take_time(struct graph *graph, const bt_clock_snapshot *time)
{
	const struct part *part = graph->trace.part;
	struct event *event = &graph->trace.event;

	event->clock = bt_clock_snapshot_get_value(time);
	if (bt_clock_snapshot_get_ns_from_origin(time, &event->date))
		die_decoding(graph);
	if (graph->in_state && part->end) {
		event->clock = part->begin;
		event->date = part->begin + graph->trace.schema.epoch_offset;
	}
}

static int *cpu_of(struct graph *graph, const bt_stream *stream)
{
	uintptr_t key = (uintptr_t)stream;

	return table_get(&graph->cpus, &key, sizeof(key), sizeof(int));
}

static void take_stream(struct graph *graph, enum event_type type, const bt_stream *stream)
{
	graph->trace.event.type = type;
	graph->trace.event.cpu = *cpu_of(graph, stream) - 1;
}

static bool take_record(struct graph *graph)
{
	const bt_event *record = bt_message_event_borrow_event_const(graph->message);
	uintptr_t key = (uintptr_t)bt_event_borrow_class_const(record);
	struct known_class *known = table_find(&graph->classes, &key, sizeof(key));
	struct event *event = &graph->trace.event;

	if (!known->kind)
		known->kind = trace_add_kind(&graph->trace, known->class);
	event->kind = known->kind;
	obstack_free(&graph->values, graph->first_value);
	graph->first_value = obstack_alloc(&graph->values, 0);
	convert_record(&graph->values, event, known->class, record);
	take_stream(graph, EVENT_RECORD, bt_event_borrow_stream_const(record));
	event->undated =
		!bt_message_event_borrow_stream_class_default_clock_class_const(graph->message);
	if (!event->undated)
		take_time(graph,
			  bt_message_event_borrow_default_clock_snapshot_const(graph->message));
	return true;
}

static bool take_packet(struct graph *graph)
{
	const bt_message *message = graph->message;
	const bt_packet *packet = bt_message_packet_beginning_borrow_packet_const(message);
	const bt_stream *stream = bt_packet_borrow_stream_const(packet);

	*cpu_of(graph, stream) = convert_cpu(packet) + 1;
	if (!bt_stream_class_packets_have_beginning_default_clock_snapshot(
		    bt_stream_borrow_class_const(stream)))
		return false;
	take_stream(graph, EVENT_PACKET, stream);
	take_time(graph, bt_message_packet_beginning_borrow_default_clock_snapshot_const(message));
	return true;
}

static bool take_discarded_events(struct graph *graph)
{
	const bt_message *message = graph->message;
	const bt_stream *stream = bt_message_discarded_events_borrow_stream_const(message);
	uint64_t count;

	if (!bt_stream_class_discarded_events_have_default_clock_snapshots(
		    bt_stream_borrow_class_const(stream)))
		return false;
	if (bt_message_discarded_events_get_count(message, &count))
		graph->trace.event.lost = count;
	take_stream(graph, EVENT_DROPPED, stream);
	take_time(graph, bt_message_discarded_events_borrow_beginning_default_clock_snapshot_const(
				 message));
	return true;
}

static bool take_discarded_packets(struct graph *graph)
{
	const bt_message *message = graph->message;
	const bt_stream *stream = bt_message_discarded_packets_borrow_stream_const(message);
	uint64_t count;

	if (!bt_stream_class_discarded_packets_have_default_clock_snapshots(
		    bt_stream_borrow_class_const(stream)))
		return false;
	if (bt_message_discarded_packets_get_count(message, &count))
		graph->trace.event.lost = count;
	take_stream(graph, EVENT_LOST_PACKETS, stream);
	take_time(graph, bt_message_discarded_packets_borrow_beginning_default_clock_snapshot_const(
				 message));
	return true;
}

/* Returns whether the message makes an event. */
static bool take_message(struct graph *graph)
{
	const bt_message *message = graph->message;

	switch (bt_message_get_type(message)) {
	case BT_MESSAGE_TYPE_EVENT:
		return take_record(graph);
	case BT_MESSAGE_TYPE_STREAM_BEGINNING:
		begin_stream(graph, bt_message_stream_beginning_borrow_stream_const(message));
		return false;
	case BT_MESSAGE_TYPE_PACKET_BEGINNING:
		return take_packet(graph);
	case BT_MESSAGE_TYPE_DISCARDED_EVENTS:
		return take_discarded_events(graph);
	case BT_MESSAGE_TYPE_DISCARDED_PACKETS:
		return take_discarded_packets(graph);
	default:
		return false;
	}
}

static bool graph_advance(struct trace *trace)
{
	struct graph *graph = (struct graph *)trace;

	trace->event = (struct event){ .trace = trace };
	do {
		bt_message_put_ref(graph->message);
		graph->message = pull(graph);
	} while (graph->message && !take_message(graph));
	return graph->message;
}

static struct trace *graph_open(const struct part *part)
{
	struct graph *graph = xcalloc(1, sizeof(*graph));

	start_library();
	graph->trace.part = part;
	obstack_init(&graph->values);
	graph->first_value = obstack_alloc(&graph->values, 0);
	graph->handle = bt_graph_create(0);
	if (!graph->handle)
		die("out of memory");
	build_graph(graph);
	graph->started = true;
	return &graph->trace;
}

static void graph_close(struct trace *trace)
{
	struct graph *graph = (struct graph *)trace;

	bt_message_put_ref(graph->message);
	while (graph->batch_used < graph->batch_size)
		bt_message_put_ref(graph->batch[graph->batch_used++]);
	bt_graph_put_ref(graph->handle);
	table_clear(&graph->classes, NULL);
	table_clear(&graph->cpus, NULL);
	obstack_free(&graph->values, NULL);
	free(graph);
}

const struct decoder babeltrace_decoder = {
	.open = graph_open,
	.advance = graph_advance,
	.close = graph_close,
	.converts = true,
};
