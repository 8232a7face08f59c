// SPDX-License-Identifier: GPL-2.0
/* Names, frames and stacks are sent once each, with the first sample that has them. */
#include "tools/common/format.h"
#include "tools/export/perfetto_samples.h"

/* The other packets have no such state, and are a sequence of their own. */
#define SEQUENCE 2

/* clang-format off */
enum { TRACE_PACKET = 1 };
enum { PACKET_TIME = 8, PACKET_SEQUENCE = 10, PACKET_INTERNED = 12, PACKET_FLAGS, PACKET_SAMPLE = 66 };
enum { STATE_CLEARED = 1, STATE_NEEDED };
enum { INTERNED_FUNCTION = 5, INTERNED_FRAME, INTERNED_STACK, INTERNED_BUILD_ID = 16 };
enum { INTERNED_PATH = 17, INTERNED_MAPPING = 19 };
enum { ID = 1, STRING_TEXT };
enum { MAPPING_BUILD_ID = 2, MAPPING_PATH = 7 };
enum { FRAME_FUNCTION = 2, FRAME_MAPPING, FRAME_ADDRESS };
enum { STACK_FRAME = 2 };
enum { SAMPLE_CPU = 1, SAMPLE_PID, SAMPLE_TID, SAMPLE_STACK, SAMPLE_MODE };
enum { MODE_KERNEL = 1, MODE_USER };
/* clang-format on */

static bool is_new(struct table *written, uint64_t number)
{
	size_t count = written->count;

	table_get(written, &number, sizeof(number), 0);
	return written->count != count;
}

static void add_string(struct bytes *bytes, unsigned int field, uint64_t id, const char *text)
{
	size_t begin = proto_begin(bytes, field);
	static struct scratch safe;

	put_text(scratch_begin(&safe), text);
	scratch_end(&safe);
	proto_number(bytes, ID, id);
	proto_bytes(bytes, STRING_TEXT, safe.text, safe.length);
	proto_end(bytes, begin);
}

static void add_object(struct bytes *bytes, const struct code_object *object)
{
	size_t begin;

	add_string(bytes, INTERNED_BUILD_ID, object->number, object->build_id);
	add_string(bytes, INTERNED_PATH, object->number, object->path + (*object->path == '/'));
	begin = proto_begin(bytes, INTERNED_MAPPING);
	proto_number(bytes, ID, object->number);
	proto_number(bytes, MAPPING_BUILD_ID, object->number);
	proto_number(bytes, MAPPING_PATH, object->number);
	proto_end(bytes, begin);
}

static void add_frame(struct bytes *bytes, const struct location *location)
{
	const struct function *function = location->function;
	size_t begin;

	add_string(bytes, INTERNED_FUNCTION, function->number, function->name);
	begin = proto_begin(bytes, INTERNED_FRAME);
	proto_number(bytes, ID, function->number);
	proto_number(bytes, FRAME_FUNCTION, function->number);
	proto_number(bytes, FRAME_MAPPING, function->object->number);
	proto_number(bytes, FRAME_ADDRESS, location->address - location->offset);
	proto_end(bytes, begin);
}

static void add_path(struct bytes *bytes, const struct call_node *node)
{
	if (!node->location)
		return;
	add_path(bytes, node->parent);
	proto_number(bytes, STACK_FRAME, node->location->function->number);
}

static void add_stack(struct sample_writer *writer, const struct call_node *leaf)
{
	struct bytes *bytes = &writer->packet;
	size_t interned = proto_begin(bytes, PACKET_INTERNED), begin;

	for (const struct call_node *node = leaf; node->location; node = node->parent) {
		const struct function *function = node->location->function;

		if (is_new(&writer->objects, function->object->number))
			add_object(bytes, function->object);
		if (is_new(&writer->functions, function->number))
			add_frame(bytes, node->location);
	}
	begin = proto_begin(bytes, INTERNED_STACK);
	proto_number(bytes, ID, leaf->number);
	add_path(bytes, leaf);
	proto_end(bytes, begin);
	proto_end(bytes, interned);
}

void write_sample(struct sample_writer *writer, FILE *out, const struct event *event, int tid)
{
	const struct stack *stack = stack_of(event);
	struct call_tree *stacks = &writer->stacks;
	struct bytes *bytes = &writer->packet;
	size_t packet = proto_begin(bytes, TRACE_PACKET), sample;
	const struct call_node *leaf;

	proto_number(bytes, PACKET_TIME, event->clock);
	proto_number(bytes, PACKET_SEQUENCE, SEQUENCE);
	proto_number(bytes, PACKET_FLAGS, STATE_NEEDED | (stacks->top.total ? 0 : STATE_CLEARED));
	leaf = call_tree_add(stacks, call_tree_root(stacks, ""), stack, 1);
	if (leaf->count == 1)
		add_stack(writer, leaf);
	sample = proto_begin(bytes, PACKET_SAMPLE);
	proto_number(bytes, SAMPLE_CPU, event->cpu);
	proto_number(bytes, SAMPLE_PID, stack->pid ?: tid);
	proto_number(bytes, SAMPLE_TID, tid);
	proto_number(bytes, SAMPLE_STACK, leaf->number);
	proto_number(bytes, SAMPLE_MODE, stack->nr_kernel ? MODE_KERNEL : MODE_USER);
	proto_end(bytes, sample);
	proto_end(bytes, packet);
	fwrite(bytes->data, 1, bytes->size, out);
	bytes->size = 0;
}
