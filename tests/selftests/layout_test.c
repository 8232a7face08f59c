// SPDX-License-Identifier: GPL-2.0
/* The ABI as released. Lines are added here; none is ever changed, but for a structure's size. */
#include <stddef.h>

#include "abi/spoor_ioctl.h"
#include "abi/spoor_packet.h"
#include "kselftest_harness.h"

#define SIZE(type, size) EXPECT_EQ(sizeof(struct spoor_##type), size)
#define MEMBER(type, member, offset, size)                               \
	EXPECT_TRUE(offsetof(struct spoor_##type, member) == (offset) && \
		    sizeof(((struct spoor_##type *)0)->member) == (size))

TEST(structures_are_pinned)
{
	SIZE(request, 8);
	MEMBER(request, size, 0, 4);
	MEMBER(request, flags, 4, 4);

	SIZE(info, 88);
	MEMBER(info, size, 0, 4);
	MEMBER(info, flags, 4, 4);
	MEMBER(info, abi_version, 8, 4);
	MEMBER(info, features, 12, 4);
	MEMBER(info, word_bits, 16, 4);
	MEMBER(info, dev_minor_bits, 20, 4);
	MEMBER(info, nr_cpus, 24, 4);
	MEMBER(info, min_subbuf_size, 28, 4);
	MEMBER(info, max_subbuf_size, 32, 4);
	MEMBER(info, min_subbufs, 36, 4);
	MEMBER(info, max_subbufs, 40, 4);
	MEMBER(info, max_contexts, 44, 4);
	MEMBER(info, max_filter_tests, 48, 4);
	MEMBER(info, max_filter_text, 52, 4);
	MEMBER(info, release, 56, 32);

	SIZE(field, 144);
	MEMBER(field, name, 0, 64);
	MEMBER(field, type, 64, 64);
	MEMBER(field, flags, 128, 4);
	MEMBER(field, size, 132, 4);
	MEMBER(field, count, 136, 4);
	MEMBER(field, offset, 140, 4);

	SIZE(describe_event, 320);
	MEMBER(describe_event, size, 0, 4);
	MEMBER(describe_event, flags, 4, 4);
	MEMBER(describe_event, probe, 8, 4);
	MEMBER(describe_event, part, 12, 4);
	MEMBER(describe_event, source, 16, 128);
	MEMBER(describe_event, fields, 144, 8);
	MEMBER(describe_event, nr_fields, 152, 4);
	MEMBER(describe_event, nr_parts, 156, 4);
	MEMBER(describe_event, traits, 160, 4);
	MEMBER(describe_event, reserved, 164, 4);
	MEMBER(describe_event, name, 168, 128);
	MEMBER(describe_event, roles, 296, 8);
	MEMBER(describe_event, params, 304, 8);
	MEMBER(describe_event, params_size, 312, 4);
	MEMBER(describe_event, reserved2, 316, 4);

	SIZE(role, 8);
	MEMBER(role, roles, 0, 4);
	MEMBER(role, status, 4, 4);

	SIZE(task_ids, 24);
	MEMBER(task_ids, size, 0, 4);
	MEMBER(task_ids, flags, 4, 4);
	MEMBER(task_ids, target, 8, 4);
	MEMBER(task_ids, tid, 12, 4);
	MEMBER(task_ids, pid, 16, 4);
	MEMBER(task_ids, ppid, 20, 4);

	SIZE(describe_context, 160);
	MEMBER(describe_context, size, 0, 4);
	MEMBER(describe_context, flags, 4, 4);
	MEMBER(describe_context, index, 8, 4);
	MEMBER(describe_context, reserved, 12, 4);
	MEMBER(describe_context, field, 16, 144);

	SIZE(get_syscall, 144);
	MEMBER(get_syscall, size, 0, 4);
	MEMBER(get_syscall, flags, 4, 4);
	MEMBER(get_syscall, probe, 8, 4);
	MEMBER(get_syscall, number, 12, 4);
	MEMBER(get_syscall, source, 16, 128);

	SIZE(create_channel, 32);
	MEMBER(create_channel, size, 0, 4);
	MEMBER(create_channel, flags, 4, 4);
	MEMBER(create_channel, id, 8, 4);
	MEMBER(create_channel, subbuf_size, 12, 4);
	MEMBER(create_channel, nr_subbufs, 16, 4);
	MEMBER(create_channel, cpus_size, 20, 4);
	MEMBER(create_channel, cpus, 24, 8);

	SIZE(follow, 16);
	MEMBER(follow, size, 0, 4);
	MEMBER(follow, flags, 4, 4);
	MEMBER(follow, target, 8, 4);
	MEMBER(follow, reserved, 12, 4);

	SIZE(session_status, 56);
	MEMBER(session_status, size, 0, 4);
	MEMBER(session_status, flags, 4, 4);
	MEMBER(session_status, state, 8, 4);
	MEMBER(session_status, modules, 12, 4);
	MEMBER(session_status, late, 16, 4);
	MEMBER(session_status, cause, 24, 32);
	MEMBER(trigger_cause, time, 0, 8);
	MEMBER(trigger_cause, duration, 8, 8);
	MEMBER(trigger_cause, tid, 16, 4);
	MEMBER(trigger_cause, channel, 20, 4);
	MEMBER(trigger_cause, id, 24, 4);

	SIZE(ack_modules, 16);
	MEMBER(ack_modules, size, 0, 4);
	MEMBER(ack_modules, flags, 4, 4);
	MEMBER(ack_modules, modules, 8, 4);
	MEMBER(ack_modules, reserved, 12, 4);

	SIZE(attach, 24);
	MEMBER(attach, kind, 8, 4);
	MEMBER(attach, length, 12, 4);
	MEMBER(attach, data, 16, 8);

	SIZE(add_context, 32);
	MEMBER(add_context, size, 0, 4);
	MEMBER(add_context, flags, 4, 4);
	MEMBER(add_context, index, 8, 4);
	MEMBER(add_context, perf_type, 12, 4);
	MEMBER(add_context, perf_config, 16, 8);
	MEMBER(add_context, ustack_size, 24, 4);
	MEMBER(add_context, reserved, 28, 4);

	SIZE(sample_params, 8);
	MEMBER(sample_params, period, 0, 4);
	MEMBER(sample_params, ustack_size, 4, 4);

	SIZE(wait_params, 16);
	MEMBER(wait_params, threshold, 0, 8);
	MEMBER(wait_params, ustack_size, 8, 4);

	SIZE(test, 16);
	MEMBER(test, operand, 0, 1);
	MEMBER(test, op, 1, 1);
	MEMBER(test, index, 2, 2);
	MEMBER(test, if_true, 4, 2);
	MEMBER(test, if_false, 6, 2);
	MEMBER(test, value, 8, 8);

	SIZE(program, 24);
	MEMBER(program, tests, 0, 8);
	MEMBER(program, text, 8, 8);
	MEMBER(program, nr_tests, 16, 4);
	MEMBER(program, text_size, 20, 4);

	SIZE(add_event, 208);
	MEMBER(add_event, size, 0, 4);
	MEMBER(add_event, flags, 4, 4);
	MEMBER(add_event, probe, 8, 4);
	MEMBER(add_event, id, 12, 4);
	MEMBER(add_event, source, 16, 128);
	MEMBER(add_event, filters, 144, 48);
	MEMBER(add_event, params, 192, 8);
	MEMBER(add_event, params_size, 200, 4);
	MEMBER(add_event, reserved, 204, 4);

	SIZE(enable_event, 16);
	MEMBER(enable_event, size, 0, 4);
	MEMBER(enable_event, flags, 4, 4);
	MEMBER(enable_event, id, 8, 4);
	MEMBER(enable_event, reserved, 12, 4);

	SIZE(open_stream, 16);
	MEMBER(open_stream, size, 0, 4);
	MEMBER(open_stream, flags, 4, 4);
	MEMBER(open_stream, cpu, 8, 4);
	MEMBER(open_stream, reserved, 12, 4);

	SIZE(stream_status, 56);
	MEMBER(stream_status, size, 0, 4);
	MEMBER(stream_status, flags, 4, 4);
	MEMBER(stream_status, packets, 8, 8);
	MEMBER(stream_status, written, 16, 8);
	MEMBER(stream_status, dropped, 24, 8);
	MEMBER(stream_status, read, 32, 8);
	MEMBER(stream_status, overwritten, 40, 8);
	MEMBER(stream_status, missed, 48, 8);

	SIZE(packet, 72);
	MEMBER(packet, magic, 0, 4);
	MEMBER(packet, stream_id, 4, 4);
	MEMBER(packet, records_before, 8, 8);
	MEMBER(packet, cpu_id, 16, 4);
	MEMBER(packet, records, 20, 4);
	MEMBER(packet, timestamp_begin, 24, 8);
	MEMBER(packet, timestamp_end, 32, 8);
	MEMBER(packet, content_size, 40, 8);
	MEMBER(packet, packet_size, 48, 8);
	MEMBER(packet, packet_seq_num, 56, 8);
	MEMBER(packet, events_discarded, 64, 8);

	SIZE(extended_header, 12);
	MEMBER(extended_header, escape, 0, 2);
	MEMBER(extended_header, id, 2, 2);
	MEMBER(extended_header, timestamp, 4, 8);
}

TEST(numbers_are_pinned)
{
	EXPECT_STREQ(SPOOR_DEVICE, "/dev/spoor");
	EXPECT_EQ(SPOOR_ABI_VERSION, 1);
	EXPECT_EQ(SPOOR_NAME_SIZE, 128);
	EXPECT_EQ(SPOOR_FIELD_NAME_SIZE, 64);
	EXPECT_EQ(SPOOR_MARK_MAX, 4000);
	EXPECT_EQ(SPOOR_EVENT_ID_MAX, 0xffff);
	EXPECT_EQ(SPOOR_GET_INFO, _IO(0xf7, 0x00));
	EXPECT_EQ(SPOOR_DESCRIBE_EVENT, _IO(0xf7, 0x01));
	EXPECT_EQ(SPOOR_DESCRIBE_CONTEXT, _IO(0xf7, 0x02));
	EXPECT_EQ(SPOOR_GET_SYSCALL, _IO(0xf7, 0x03));
	EXPECT_EQ(SPOOR_CREATE_SESSION, _IO(0xf7, 0x04));
	EXPECT_EQ(SPOOR_GET_TASK_IDS, _IO(0xf7, 0x05));
	EXPECT_EQ(SPOOR_CREATE_CHANNEL, _IO(0xf7, 0x10));
	EXPECT_EQ(SPOOR_FOLLOW, _IO(0xf7, 0x11));
	EXPECT_EQ(SPOOR_START, _IO(0xf7, 0x12));
	EXPECT_EQ(SPOOR_STOP, _IO(0xf7, 0x13));
	EXPECT_EQ(SPOOR_SET_TRIGGER, _IO(0xf7, 0x14));
	EXPECT_EQ(SPOOR_GET_SESSION_STATUS, _IO(0xf7, 0x15));
	EXPECT_EQ(SPOOR_ACK_MODULES, _IO(0xf7, 0x16));
	EXPECT_EQ(SPOOR_ATTACH, _IO(0xf7, 0x17));
	EXPECT_EQ(SPOOR_ADD_CONTEXT, _IO(0xf7, 0x20));
	EXPECT_EQ(SPOOR_ADD_EVENT, _IO(0xf7, 0x21));
	EXPECT_EQ(SPOOR_ENABLE_EVENT, _IO(0xf7, 0x22));
	EXPECT_EQ(SPOOR_OPEN_STREAM, _IO(0xf7, 0x23));
	EXPECT_EQ(SPOOR_FLUSH, _IO(0xf7, 0x30));
	EXPECT_EQ(SPOOR_GET_STREAM_STATUS, _IO(0xf7, 0x31));
	EXPECT_EQ(SPOOR_FEATURE_BRIDGE, 1);
	EXPECT_EQ(SPOOR_FEATURE_SYSCALLS, 2);
	EXPECT_EQ(SPOOR_FEATURE_COMPAT_SYSCALLS, 4);
	EXPECT_EQ(SPOOR_FEATURE_KPROBES, 8);
	EXPECT_EQ(SPOOR_FEATURE_PERF_COUNTERS, 16);
	EXPECT_EQ(SPOOR_FEATURE_CGROUPS, 32);
	EXPECT_EQ(SPOOR_FEATURE_ROLES, 64);
	EXPECT_EQ(SPOOR_FEATURE_DATA, 128);
	EXPECT_EQ(SPOOR_FEATURE_STACKS, 256);
	EXPECT_EQ(SPOOR_FEATURE_DURATIONS, 512);
	EXPECT_EQ(SPOOR_DATA_MAX, 4096);
	EXPECT_EQ(sizeof(struct spoor_syscall_params), 4);
	EXPECT_EQ(SPOOR_ROLE_PATH, 1);
	EXPECT_EQ(SPOOR_ROLE_FD, 2);
	EXPECT_EQ(SPOOR_ROLE_ERRNO, 4);
	EXPECT_EQ(SPOOR_ROLE_PID, 8);
	EXPECT_EQ(SPOOR_ROLE_VPID, 16);
	EXPECT_EQ(SPOOR_ROLE_ADDRESS, 32);
	EXPECT_EQ(SPOOR_ROLE_DURATION, 64);
	EXPECT_EQ(SPOOR_ROLE_SECONDS, 128);
	EXPECT_EQ(SPOOR_ROLE_NANOSECONDS, 256);
	EXPECT_EQ(SPOOR_ROLE_READ_STATUS, 512);
	EXPECT_EQ(SPOOR_ROLE_FETCHED, 1024);
	EXPECT_EQ(SPOOR_ROLE_DATA, 2048);
	EXPECT_EQ(SPOOR_ROLE_STACK, 4096);
	EXPECT_EQ(SPOOR_ROLE_USER_STACK, 8192);
	EXPECT_EQ(SPOOR_ROLE_CLOCK, 16384);
	EXPECT_EQ(SPOOR_FIELD_SIGNED, 1);
	EXPECT_EQ(SPOOR_FIELD_BIG_ENDIAN, 2);
	EXPECT_EQ(SPOOR_FIELD_ARRAY, 4);
	EXPECT_EQ(SPOOR_FIELD_DYNAMIC, 8);
	EXPECT_EQ(SPOOR_FIELD_TEXT, 16);
	EXPECT_EQ(SPOOR_FIELD_OPTIONAL, 32);
	EXPECT_EQ(SPOOR_MAX_PARTS, 2);
	EXPECT_EQ(SPOOR_TRAIT_BRIDGED, 1);
	EXPECT_EQ(SPOOR_SESSION_WATCH_MODULES, 1);
	EXPECT_EQ(SPOOR_CHANNEL_OVERWRITE, 1);
	EXPECT_EQ(SPOOR_FOLLOW_CGROUP, 1);
	EXPECT_EQ(SPOOR_FOLLOW_FROM_EXEC, 2);
	EXPECT_EQ(SPOOR_FOLLOW_QUERY, 4);
	EXPECT_EQ(SPOOR_FOLLOW_PATH, 8);
	EXPECT_EQ(SPOOR_TRIGGER_ARMED, 1);
	EXPECT_EQ(SPOOR_TRIGGER_HELD, 2);
	EXPECT_EQ(SPOOR_SESSION_STARTED, 1);
	EXPECT_EQ(SPOOR_SESSION_STOPPED, 2);
	EXPECT_EQ(SPOOR_SESSION_ARMED, 4);
	EXPECT_EQ(SPOOR_SESSION_HELD, 8);
	EXPECT_EQ(SPOOR_SESSION_FIRED, 16);
	EXPECT_EQ(SPOOR_SESSION_NEW_MODULES, 32);
	EXPECT_EQ(SPOOR_CONTEXT_PERF, 1);
	EXPECT_EQ(SPOOR_TEST_REJECT, 0xfffe);
	EXPECT_EQ(SPOOR_TEST_ACCEPT, 0xffff);
	EXPECT_EQ(SPOOR_EVENT_DISABLED, 1);
	EXPECT_EQ(SPOOR_EVENT_IGNORE_CALLER, 2);
	EXPECT_EQ(SPOOR_EVENT_TRIGGER, 4);
	EXPECT_EQ(SPOOR_EVENT_SILENT, 8);
	EXPECT_EQ(SPOOR_EVENT_TIMED, 16);
	EXPECT_EQ(SPOOR_STREAM_NO_WAKEUPS, 1);
	EXPECT_EQ(SPOOR_PACKET_MAGIC, 0xc1fc1fc1);
	EXPECT_EQ(SPOOR_ID_BITS, 12);
	EXPECT_EQ(SPOOR_TIME_BITS, 20);
	EXPECT_EQ(SPOOR_ID_EXTENDED, 0xfff);
	EXPECT_EQ(SPOOR_READ_OK, 0);
	EXPECT_EQ(SPOOR_READ_NULL, 1);
	EXPECT_EQ(SPOOR_READ_EMPTY, 2);
	EXPECT_EQ(SPOOR_READ_UNREADABLE, 3);
	EXPECT_EQ(SPOOR_READ_CUT, 4);
	EXPECT_EQ(SPOOR_READ_NONE, 5);
	EXPECT_EQ(SPOOR_PROBE_TRACEPOINT, 0);
	EXPECT_EQ(SPOOR_PROBE_SYSCALL, 1);
	EXPECT_EQ(SPOOR_PROBE_COMPAT_SYSCALL, 2);
	EXPECT_EQ(SPOOR_PROBE_KPROBE, 3);
	EXPECT_EQ(SPOOR_PROBE_MARK, 4);
	EXPECT_EQ(SPOOR_PROBE_SAMPLE, 5);
	EXPECT_EQ(SPOOR_PROBE_WAIT, 6);
	EXPECT_EQ(SPOOR_PROBE_UPROBE, 7);
	EXPECT_EQ(SPOOR_WAKER_TASK, 1);
	EXPECT_EQ(SPOOR_WAKER_NMI, 4);
	EXPECT_EQ(SPOOR_OPERAND_FIELD, 0);
	EXPECT_EQ(SPOOR_OPERAND_CONTEXT, 1);
	EXPECT_EQ(SPOOR_OP_EQ, 0);
	EXPECT_EQ(SPOOR_OP_LT, 1);
	EXPECT_EQ(SPOOR_OP_LE, 2);
	EXPECT_EQ(SPOOR_OP_AND, 3);
	EXPECT_EQ(SPOOR_OP_TEXT_EQ, 4);
	EXPECT_EQ(SPOOR_OP_TEXT_GLOB, 5);
}

TEST_HARNESS_MAIN
