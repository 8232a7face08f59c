/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/*
 * The ioctls of /dev/spoor.
 *
 * Objects are close-on-exec file descriptors, each made by an ioctl on its
 * parent, which returns it: device, trace session, channel, stream. Each holds
 * its parent; a channel records until it and its streams are all closed.
 *
 * Every argument begins with its own size and its flags. Structures only grow,
 * and zero in a new field means the old behaviour. Pointers travel as 64-bit
 * integers, names end with a NUL, and reserved fields are zero. A failed call
 * changes nothing. These errors mean the same everywhere:
 *
 *   ENOTTY      unknown command, or one for another kind of object
 *   E2BIG       the structure has a tail that is unknown here, and not zero
 *   EOPNOTSUPP  unknown flag, or something that this kernel cannot do
 *   EINVAL      bad value
 *   EBUSY       wrong state
 *   ENOENT      no such event
 *   ENOMEM      the memory is not there, or not without harm to the machine
 *   EPERM       no CAP_SYS_ADMIN in the first user namespace, or lockdown
 *
 * A write() to the device is a mark, of up to SPOOR_MARK_MAX bytes (EMSGSIZE
 * beyond), less one final newline. A descriptor opened for writing alone can
 * do nothing else, and needs no capability.
 */
#ifndef SPOOR_ABI_IOCTL_H
#define SPOOR_ABI_IOCTL_H

#include <linux/ioctl.h>
#include <linux/types.h>

#include "spoor_function.h"

#define SPOOR_DEVICE	  "/dev/spoor"
#define SPOOR_ABI_VERSION 1

#define SPOOR_NAME_SIZE	      128
#define SPOOR_FIELD_NAME_SIZE 64
#define SPOOR_MARK_MAX	      4000
#define SPOOR_DATA_MAX	      4096
#define SPOOR_USTACK_MAX      (256 << 10)
#define SPOOR_EVENT_ID_MAX    0xffff

/* The size is in the argument, not in the number, so that it can grow. */
#define SPOOR_IOC(nr) _IO(0xf7, nr)

/* On the device */
#define SPOOR_GET_INFO	       SPOOR_IOC(0x00) /* struct spoor_info */
#define SPOOR_DESCRIBE_EVENT   SPOOR_IOC(0x01) /* struct spoor_describe_event */
#define SPOOR_DESCRIBE_CONTEXT SPOOR_IOC(0x02) /* struct spoor_describe_context */
#define SPOOR_GET_SYSCALL      SPOOR_IOC(0x03) /* struct spoor_get_syscall */
#define SPOOR_CREATE_SESSION   SPOOR_IOC(0x04) /* struct spoor_request */
#define SPOOR_GET_TASK_IDS     SPOOR_IOC(0x05) /* struct spoor_task_ids */

/* On a trace session, which starts once and stops once */
#define SPOOR_CREATE_CHANNEL	 SPOOR_IOC(0x10) /* struct spoor_create_channel */
#define SPOOR_FOLLOW		 SPOOR_IOC(0x11) /* struct spoor_follow */
#define SPOOR_START		 SPOOR_IOC(0x12) /* struct spoor_request */
#define SPOOR_STOP		 SPOOR_IOC(0x13) /* struct spoor_request */
#define SPOOR_SET_TRIGGER	 SPOOR_IOC(0x14) /* struct spoor_request */
#define SPOOR_GET_SESSION_STATUS SPOOR_IOC(0x15) /* struct spoor_session_status */
#define SPOOR_ACK_MODULES	 SPOOR_IOC(0x16) /* struct spoor_ack_modules */
#define SPOOR_ATTACH		 SPOOR_IOC(0x17) /* struct spoor_attach */

/* On a channel */
#define SPOOR_ADD_CONTEXT  SPOOR_IOC(0x20) /* struct spoor_add_context */
#define SPOOR_ADD_EVENT	   SPOOR_IOC(0x21) /* struct spoor_add_event */
#define SPOOR_ENABLE_EVENT SPOOR_IOC(0x22) /* struct spoor_enable_event */
#define SPOOR_OPEN_STREAM  SPOOR_IOC(0x23) /* struct spoor_open_stream */

/* On a stream */
#define SPOOR_FLUSH		SPOOR_IOC(0x30) /* struct spoor_request */
#define SPOOR_GET_STREAM_STATUS SPOOR_IOC(0x31) /* struct spoor_stream_status */
#define SPOOR_PEEK		SPOOR_IOC(0x32) /* struct spoor_peek */

/* The argument of a command that needs no more than flags. */
struct spoor_request {
	__u32 size;
	__u32 flags;
};

#define SPOOR_FEATURE_BRIDGE	      (1U << 0) /* tracepoints that are not compiled in */
#define SPOOR_FEATURE_SYSCALLS	      (1U << 1)
#define SPOOR_FEATURE_COMPAT_SYSCALLS (1U << 2)
#define SPOOR_FEATURE_KPROBES	      (1U << 3)
#define SPOOR_FEATURE_PERF_COUNTERS   (1U << 4)
#define SPOOR_FEATURE_CGROUPS	      (1U << 5)
#define SPOOR_FEATURE_ROLES	      (1U << 6)	 /* struct spoor_role */
#define SPOOR_FEATURE_DATA	      (1U << 7)	 /* struct spoor_syscall_params */
#define SPOOR_FEATURE_STACKS	      (1U << 8)	 /* SPOOR_PROBE_SAMPLE, and user stacks */
#define SPOOR_FEATURE_DURATIONS	      (1U << 9)	 /* SPOOR_PROBE_WAIT, and SPOOR_EVENT_TIMED */
#define SPOOR_FEATURE_LIVE	      (1U << 10) /* SPOOR_PEEK, and SPOOR_FOLLOW_EXCLUDE */
#define SPOOR_FEATURE_FETCHES	      (1U << 11) /* struct spoor_function_params, for kprobes */
#define SPOOR_FEATURE_UPROBES	      (1U << 12)
#define SPOOR_FEATURE_CRASHES	      (1U << 13) /* SPOOR_ATTACH, and SPOOR_SESSION_FIRE_ON_OOPS */

/**
 * struct spoor_info - what this module and its kernel are; all output
 * @size: of this structure
 * @flags: none
 * @abi_version: SPOOR_ABI_VERSION
 * @features: SPOOR_FEATURE_*
 * @word_bits: of the kernel's long and pointer
 * @dev_minor_bits: low bits of the kernel's dev_t that hold the minor number
 * @nr_cpus: every CPU that can ever be online has a lower number
 * @min_subbuf_size: in bytes
 * @max_subbuf_size: in bytes
 * @min_subbufs: in a ring
 * @max_subbufs: in a ring
 * @max_contexts: in a channel
 * @max_filter_tests: in a filter
 * @max_filter_text: bytes of text in a filter
 * @release: spoor's own version
 */
struct spoor_info {
	__u32 size;
	__u32 flags;
	__u32 abi_version;
	__u32 features;
	__u32 word_bits;
	__u32 dev_minor_bits;
	__u32 nr_cpus;
	__u32 min_subbuf_size;
	__u32 max_subbuf_size;
	__u32 min_subbufs;
	__u32 max_subbufs;
	__u32 max_contexts;
	__u32 max_filter_tests;
	__u32 max_filter_text;
	char release[32];
};

#define SPOOR_FIELD_SIGNED     (1U << 0)
#define SPOOR_FIELD_BIG_ENDIAN (1U << 1) /* whatever the machine is */
#define SPOOR_FIELD_ARRAY      (1U << 2) /* of @count elements, in place */
#define SPOOR_FIELD_DYNAMIC    (1U << 3) /* a 16-bit count in place; see below */
#define SPOOR_FIELD_TEXT       (1U << 4) /* characters, up to the first NUL if any */
#define SPOOR_FIELD_OPTIONAL   (1U << 5) /* dynamic text that most records leave empty */

/**
 * struct spoor_field - one field of an event or of a context
 * @name: the kernel's name for it
 * @type: its C type, or that of an element, as the kernel spells it
 * @flags: SPOOR_FIELD_*
 * @size: of the value or of an element: 1, 2, 4 or 8 bytes. Anything else is
 *	described as an array of bytes.
 * @count: elements of an array, else 1
 * @offset: in the event's fixed part; 0 for a context field
 *
 * An event's fields, and likewise a channel's context fields, are a fixed part
 * that holds each in turn, and then the elements of each dynamic one in turn.
 */
struct spoor_field {
	char name[SPOOR_FIELD_NAME_SIZE];
	char type[SPOOR_FIELD_NAME_SIZE];
	__u32 flags;
	__u32 size;
	__u32 count;
	__u32 offset;
};

#define SPOOR_ROLE_PATH	       (1U << 0)  /* text that names a file */
#define SPOOR_ROLE_FD	       (1U << 1)  /* a file descriptor, or an array of them */
#define SPOOR_ROLE_ERRNO       (1U << 2)  /* -4095 to -1 are negated error numbers */
#define SPOOR_ROLE_PID	       (1U << 3)  /* a thread or process, by the kernel's id */
#define SPOOR_ROLE_VPID	       (1U << 4)  /* one by its id in the caller's pid namespace */
#define SPOOR_ROLE_ADDRESS     (1U << 5)  /* the bytes of a network address */
#define SPOOR_ROLE_DURATION    (1U << 6)  /* in nanoseconds */
#define SPOOR_ROLE_SECONDS     (1U << 7)  /* of a time that has two fields */
#define SPOOR_ROLE_NANOSECONDS (1U << 8)  /* of such a time */
#define SPOOR_ROLE_READ_STATUS (1U << 9)  /* an enum spoor_read */
#define SPOOR_ROLE_FETCHED     (1U << 10) /* read through a pointer, which may have failed */
#define SPOOR_ROLE_DATA	       (1U << 11) /* bytes that a program read or wrote */
#define SPOOR_ROLE_STACK       (1U << 12) /* the kernel's stack, from the innermost frame */
#define SPOOR_ROLE_USER_STACK  (1U << 13) /* see enum spoor_ustack_word */
#define SPOOR_ROLE_CLOCK       (1U << 14) /* a moment, on the clock of the records */
#define SPOOR_ROLE_RAW	       (1U << 15) /* a register that is better told by other fields */

/**
 * struct spoor_role - what a field means
 * @roles: SPOOR_ROLE_*, of which there may be several or none. Ignore unknown ones.
 * @status: with SPOOR_ROLE_FETCHED, the index of the field that tells how the read went
 */
struct spoor_role {
	__u32 roles;
	__u32 status;
};

/* The values of a field of this type: how a read of the caller's memory went. */
enum spoor_read {
	SPOOR_READ_OK,
	SPOOR_READ_NULL,       /* the pointer was null */
	SPOOR_READ_EMPTY,      /* text of no length */
	SPOOR_READ_UNREADABLE, /* not mapped, or not paged in */
	SPOOR_READ_CUT,	       /* only the beginning is here */
	SPOOR_READ_NONE,       /* nothing to read: the entry has it, or the call gave none */
};

/*
 * Where events come from. A source is named within its probe, and has one or
 * two parts, each an event with an id and fields of its own.
 */
enum spoor_probe_id {
	SPOOR_PROBE_TRACEPOINT,	    /* "system:event" */
	SPOOR_PROBE_SYSCALL,	    /* "openat", or "unknown"; entry and exit */
	SPOOR_PROBE_COMPAT_SYSCALL, /* the same for 32-bit programs */
	SPOOR_PROBE_KPROBE,	    /* a function's name; entry and return */
	SPOOR_PROBE_MARK,	    /* "mark" */
	SPOOR_PROBE_SAMPLE,	    /* "sample" */
	SPOOR_PROBE_WAIT,	    /* "wait" */
	SPOOR_PROBE_UPROBE,	    /* any name; entry and return, as its parameters say */
};

#define SPOOR_MAX_PARTS 2

#define SPOOR_TRAIT_BRIDGED (1U << 0) /* a tracepoint that the kernel formats */

/**
 * struct spoor_describe_event - the name and fields of one part of a source
 * @size: of this structure
 * @flags: SPOOR_EVENT_TIMED, as in struct spoor_add_event
 * @probe: enum spoor_probe_id
 * @part: counts from 0
 * @source: its name
 * @fields: address of an array of struct spoor_field, filled as far as it goes
 * @nr_fields: in, the length of that array; out, how many the event has
 * @nr_parts: out
 * @traits: out, SPOOR_TRAIT_*
 * @reserved: zero
 * @name: out, the event's name in a trace
 * @roles: 0, or the address of an array of struct spoor_role, filled like @fields
 * @params: as in struct spoor_add_event
 * @params_size: bytes at @params
 * @reserved2: zero
 */
struct spoor_describe_event {
	__u32 size;
	__u32 flags;
	__u32 probe;
	__u32 part;
	char source[SPOOR_NAME_SIZE];
	__aligned_u64 fields;
	__u32 nr_fields;
	__u32 nr_parts;
	__u32 traits;
	__u32 reserved;
	char name[SPOOR_NAME_SIZE];
	__aligned_u64 roles;
	__aligned_u64 params;
	__u32 params_size;
	__u32 reserved2;
};

/**
 * struct spoor_describe_context - one of the context fields on offer
 * @size: of this structure
 * @flags: none
 * @index: counts from 0; ENOENT past the last
 * @reserved: zero
 * @field: out
 */
struct spoor_describe_context {
	__u32 size;
	__u32 flags;
	__u32 index;
	__u32 reserved;
	struct spoor_field field;
};

/**
 * struct spoor_get_syscall - the next system call that the kernel has
 * @size: of this structure
 * @flags: none
 * @probe: SPOOR_PROBE_SYSCALL or SPOOR_PROBE_COMPAT_SYSCALL
 * @number: in, where to start looking; out, the call's. ENOENT past the last.
 * @source: out, its name
 */
struct spoor_get_syscall {
	__u32 size;
	__u32 flags;
	__u32 probe;
	__u32 number;
	char source[SPOOR_NAME_SIZE];
};

/**
 * struct spoor_task_ids - the ids by which events know a thread
 * @size: of this structure
 * @flags: none
 * @target: a thread, in the caller's pid namespace; ESRCH if there is none
 * @tid: out, the kernel's id of that thread
 * @pid: out, of its process
 * @ppid: out, of that one's parent
 */
struct spoor_task_ids {
	__u32 size;
	__u32 flags;
	__s32 target;
	__s32 tid;
	__s32 pid;
	__s32 ppid;
};

/*
 * For SPOOR_CREATE_SESSION. A module with tracepoints then waits before its
 * init function, for five seconds at most, until SPOOR_ACK_MODULES says that
 * its events have been added. No module waits for a session that is already
 * late with an answer.
 */
#define SPOOR_SESSION_WATCH_MODULES (1U << 0)

/*
 * Also for SPOOR_CREATE_SESSION: an oops that the machine survives fires the
 * running session's trigger, armed or not, and does so again until the session is
 * set to SPOOR_TRIGGER_HELD. One that was held at the time fires when it is let go.
 */
#define SPOOR_SESSION_FIRE_ON_OOPS (1U << 1)
#define SPOOR_CAUSE_OOPS	   0xffffffffU

/* A full ring loses its oldest packet instead of the new record. */
#define SPOOR_CHANNEL_OVERWRITE (1U << 0)

/**
 * struct spoor_create_channel - one ring for each CPU; only before the start
 * @size: of this structure
 * @flags: SPOOR_CHANNEL_*
 * @id: the stream_id of its packets; EEXIST if the session has it already
 * @subbuf_size: in bytes, a multiple of the page size
 * @nr_subbufs: in each ring, which has one more for its reader
 * @cpus_size: bytes at @cpus; 0 for every CPU
 * @cpus: address of the CPUs to record: CPU n is bit n % 8 of byte n / 8
 */
struct spoor_create_channel {
	__u32 size;
	__u32 flags;
	__u32 id;
	__u32 subbuf_size;
	__u32 nr_subbufs;
	__u32 cpus_size;
	__aligned_u64 cpus;
};

#define SPOOR_FOLLOW_CGROUP    (1U << 0) /* @target is an open cgroup v2 directory */
#define SPOOR_FOLLOW_FROM_EXEC (1U << 1) /* from its next exec; one process at a time */
#define SPOOR_FOLLOW_QUERY     (1U << 2) /* only ask, at any time: ESRCH if it is out of scope */
#define SPOOR_FOLLOW_PATH      (1U << 3) /* and every cgroup that is made later at its path */
#define SPOOR_FOLLOW_EXCLUDE   (1U << 4) /* leave this process out instead, whatever the scope */
#define SPOOR_FOLLOW_CHILDREN  (1U << 5) /* and the processes that it starts from now on */

/**
 * struct spoor_follow - add to the scope, which is all tasks until the first call
 * @size: of this structure
 * @flags: SPOOR_FOLLOW_*
 * @target: a process, in the caller's pid namespace, with all its threads and
 *	descendants (ESRCH if there is none); or a cgroup, with those below it
 * @reserved: zero
 *
 * The first call must come before the start. SPOOR_FOLLOW_PATH goes with
 * SPOOR_FOLLOW_CGROUP, and gives ENAMETOOLONG for a path of over 1,022 bytes.
 *
 * SPOOR_FOLLOW_EXCLUDE works only before the start. It keeps the interrupts that
 * hit the process, and the events that are about a task, such as its switches.
 */
struct spoor_follow {
	__u32 size;
	__u32 flags;
	__s32 target;
	__u32 reserved;
};

/*
 * For SPOOR_STOP: not now, but when the calling thread's table of descriptors
 * closes the session, whoever else still holds it. A killed process keeps its
 * descriptors for as long as any of its threads is stuck in a file system. A
 * thread that has a table of its own, and only waits, loses them at once.
 */
#define SPOOR_STOP_ON_CLOSE (1U << 0)

/*
 * For SPOOR_SET_TRIGGER, whose flags give the whole new state. While a session
 * is held, its overwriting rings drop new records and keep the old. An event
 * with SPOOR_EVENT_TRIGGER turns an armed session into a held one that has
 * fired. A new session is neither, and every call clears SPOOR_SESSION_FIRED.
 */
#define SPOOR_TRIGGER_ARMED (1U << 0)
#define SPOOR_TRIGGER_HELD  (1U << 1)

#define SPOOR_SESSION_STARTED	  (1U << 0)
#define SPOOR_SESSION_STOPPED	  (1U << 1)
#define SPOOR_SESSION_ARMED	  (1U << 2)
#define SPOOR_SESSION_HELD	  (1U << 3)
#define SPOOR_SESSION_FIRED	  (1U << 4) /* poll() gives POLLIN */
#define SPOOR_SESSION_NEW_MODULES (1U << 5) /* poll() gives POLLIN */

/**
 * struct spoor_trigger_cause - the event that has fired a session's trigger
 * @time: on the clock of the records, just after the event's own; 0 if it could not be read
 * @duration: its field of that name if it is a wait or a timed exit, else 0
 * @tid: the thread that was running
 * @channel: the id of the trigger's
 * @id: of the trigger's part, or SPOOR_CAUSE_OOPS
 * @reserved: zero
 */
struct spoor_trigger_cause {
	__aligned_u64 time;
	__aligned_u64 duration;
	__s32 tid;
	__u32 channel;
	__u32 id;
	__u32 reserved;
};

/**
 * struct spoor_session_status - all output
 * @size: of this structure
 * @flags: none
 * @state: SPOOR_SESSION_STARTED and those after it
 * @modules: counts the modules with tracepoints that came while it watched
 * @late: 1 from when a module has stopped waiting for SPOOR_ACK_MODULES until
 *	that call, so that the first events of new modules may have been missed
 * @reserved: zero
 * @cause: with SPOOR_SESSION_FIRED; else zero
 */
struct spoor_session_status {
	__u32 size;
	__u32 flags;
	__u32 state;
	__u32 modules;
	__u32 late;
	__u32 reserved;
	struct spoor_trigger_cause cause;
};

/**
 * struct spoor_ack_modules - let new modules go on
 * @size: of this structure
 * @flags: none
 * @modules: the status's count, read before looking for new events
 * @reserved: zero
 */
struct spoor_ack_modules {
	__u32 size;
	__u32 flags;
	__u32 modules;
	__u32 reserved;
};

/* The files of a trace that its rings cannot be read without, or not as well. */
enum spoor_attachment {
	SPOOR_ATTACHMENT_METADATA,
	SPOOR_ATTACHMENT_STATE,
	SPOOR_ATTACHMENT_SYMBOLS,
	SPOOR_ATTACHMENT_MAPPINGS,
	SPOOR_NR_ATTACHMENTS
};

#define SPOOR_MAX_ATTACHMENT (1U << 27)

/**
 * struct spoor_attach - keep a copy of a file in the kernel's memory, where a dump has it
 * @size: of this structure
 * @flags: none
 * @kind: enum spoor_attachment; the copy replaces any earlier one
 * @length: of @data, at most SPOOR_MAX_ATTACHMENT (E2BIG beyond); 0 leaves no copy
 * @data: its address. The module never looks into it.
 */
struct spoor_attach {
	__u32 size;
	__u32 flags;
	__u32 kind;
	__u32 length;
	__aligned_u64 data;
};

/* In irq_context, irqs_off and preempt_count: the probe cannot tell. */
#define SPOOR_CONTEXT_UNKNOWN 255

/* An unsigned 64-bit count for the CPU. ENOENT or ENODEV if the machine lacks it. */
#define SPOOR_CONTEXT_PERF (1U << 0)

/**
 * struct spoor_add_context - append a field to every record; before any event
 * @size: of this structure
 * @flags: SPOOR_CONTEXT_*
 * @index: as in struct spoor_describe_context; 0 for a perf counter
 * @perf_type: the type of struct perf_event_attr
 * @perf_config: the config of struct perf_event_attr
 * @ustack_size: for the field "ustack": the most bytes to copy, up to
 *	SPOOR_USTACK_MAX, or 0 for frame pointers alone
 * @reserved: zero
 */
struct spoor_add_context {
	__u32 size;
	__u32 flags;
	__u32 index;
	__u32 perf_type;
	__aligned_u64 perf_config;
	__u32 ustack_size;
	__u32 reserved;
};

enum spoor_operand {
	SPOOR_OPERAND_FIELD,   /* @index is that of one of the event's fields */
	SPOOR_OPERAND_CONTEXT, /* of a context field, in the channel or not */
};

/* Numbers are widened to 64 bits and compared by the operand's signedness. */
enum spoor_operator {
	SPOOR_OP_EQ,
	SPOOR_OP_LT,
	SPOOR_OP_LE,
	SPOOR_OP_AND,	    /* some bit is set in both */
	SPOOR_OP_TEXT_EQ,   /* @value is the offset of a string in the filter's text */
	SPOOR_OP_TEXT_GLOB, /* likewise, of a pattern with *, ? and [] */
};

#define SPOOR_TEST_REJECT 0xfffe
#define SPOOR_TEST_ACCEPT 0xffff

/**
 * struct spoor_test - one step of a filter: "operand OP value"
 * @operand: enum spoor_operand
 * @op: enum spoor_operator
 * @index: of the field or the context field
 * @if_true: where to go if it holds: a later test, SPOOR_TEST_ACCEPT or SPOOR_TEST_REJECT
 * @if_false: where to go otherwise, in the same form
 * @value: what the operand is compared with
 */
struct spoor_test {
	__u8 operand;
	__u8 op;
	__u16 index;
	__u16 if_true;
	__u16 if_false;
	__aligned_u64 value;
};

/**
 * struct spoor_program - a filter, which starts at its first test
 * @tests: address of an array of struct spoor_test
 * @text: address of the strings that they name, each with its NUL
 * @nr_tests: 0 for no filter
 * @text_size: in bytes
 */
struct spoor_program {
	__aligned_u64 tests;
	__aligned_u64 text;
	__u32 nr_tests;
	__u32 text_size;
};

/* For a system call that is no trigger: record so many bytes, up to SPOOR_DATA_MAX, of its data. */
struct spoor_syscall_params {
	__u32 data_size;
};

#define SPOOR_SAMPLE_MIN_PERIOD	    100000
#define SPOOR_SAMPLE_DEFAULT_PERIOD 10101010

/**
 * struct spoor_sample_params - how to sample
 * @period: in nanoseconds
 * @ustack_size: as in struct spoor_add_context
 */
struct spoor_sample_params {
	__u32 period;
	__u32 ustack_size;
};

#define SPOOR_WAIT_MIN_THRESHOLD     1000
#define SPOOR_WAIT_DEFAULT_THRESHOLD 10000000

/**
 * struct spoor_wait_params - which waits to record
 * @threshold: those of at least so many nanoseconds
 * @ustack_size: as in struct spoor_add_context
 * @reserved: zero
 */
struct spoor_wait_params {
	__aligned_u64 threshold;
	__u32 ustack_size;
	__u32 reserved;
};

/* The values of a wait's field "waker_context". Its "waker" is known only for a task. */
enum spoor_waker_context {
	SPOOR_WAKER_NONE, /* it did not sleep, or was woken before it had left its CPU */
	SPOOR_WAKER_TASK,
	SPOOR_WAKER_SOFTIRQ,
	SPOOR_WAKER_HARDIRQ,
	SPOOR_WAKER_NMI,
};

#define SPOOR_EVENT_DISABLED	  (1U << 0) /* until SPOOR_ENABLE_EVENT */
#define SPOOR_EVENT_IGNORE_CALLER (1U << 1) /* system calls, waits and uprobes of this process */
#define SPOOR_EVENT_TRIGGER	  (1U << 2) /* the last part that has a filter, else the first */
#define SPOOR_EVENT_SILENT	  (1U << 3) /* a trigger that records nothing */
#define SPOOR_EVENT_TIMED	  (1U << 4) /* for a system call or a function; see below */

/**
 * struct spoor_add_event - record a source in this channel, at any time
 * @size: of this structure
 * @flags: SPOOR_EVENT_*
 * @probe: enum spoor_probe_id
 * @id: of the first part's records; the second part's is the next. Ids below
 *	SPOOR_ID_EXTENDED are the cheaper. EEXIST if one is in use; the id of a
 *	tracepoint is free again once its module has been unloaded.
 * @source: its name
 * @filters: one for each part. A system call's exit is recorded only if its
 *	entry passed the first.
 * @params: address of what the probe needs to know beside the name, in a form of
 *	its own. System calls take struct spoor_syscall_params, samples struct
 *	spoor_sample_params, waits struct spoor_wait_params, and functions struct
 *	spoor_function_params. The other probes refuse any with EINVAL.
 * @params_size: bytes at @params; 0 for none
 * @reserved: zero
 *
 * A timed source writes both records at the exit, or neither: both filters must
 * pass. Its entry gains the last fixed field "began", and its exit "duration".
 * As a trigger it fires at the exit. Other probes refuse the flag with EINVAL.
 *
 * A trigger sees an occurrence after the session's other sources have recorded
 * it, in whatever order they were added.
 *
 * A kprobe is refused with ENOENT if there is no such function, EINVAL if it
 * cannot be probed, and EADDRNOTAVAIL if several have its name.
 *
 * A kprobe is refused with ENODEV while kprobes, or the ftrace that they use,
 * are switched off. While one is on, kernel.ftrace_enabled cannot be cleared.
 *
 * A bridged tracepoint with dynamic fields is refused with EMSGSIZE, here and by
 * SPOOR_DESCRIBE_EVENT, while a kernel warning would be fatal to the machine.
 */
struct spoor_add_event {
	__u32 size;
	__u32 flags;
	__u32 probe;
	__u32 id;
	char source[SPOOR_NAME_SIZE];
	struct spoor_program filters[SPOOR_MAX_PARTS];
	__aligned_u64 params;
	__u32 params_size;
	__u32 reserved;
};

/**
 * struct spoor_enable_event - turn a source on or off, at any time
 * @size: of this structure
 * @flags: SPOOR_EVENT_DISABLED to turn it off
 * @id: the one that it was added with
 * @reserved: zero
 *
 * Turning on a source that is on changes nothing, and tells whether it has
 * worked since then. A kprobe is put back whenever its function's module is
 * loaded again, and a uprobe is put into each process that comes into scope.
 * If that has ever failed, the error is returned here.
 */
struct spoor_enable_event {
	__u32 size;
	__u32 flags;
	__u32 id;
	__u32 reserved;
};

/* The ring's CPU raises no interrupt for a new packet, so poll() does not wake. */
#define SPOOR_STREAM_NO_WAKEUPS (1U << 0)
/* SPOOR_PEEK sees into the open packet. Each record costs more. Only before the start. */
#define SPOOR_STREAM_PEEKABLE (1U << 1)

/**
 * struct spoor_open_stream - become the one reader of a ring
 * @size: of this structure
 * @flags: SPOOR_STREAM_*
 * @cpu: online or not; ENODEV if it is not the channel's or can never exist
 * @reserved: zero
 *
 * read() and splice() share one position, take any length, and never go past
 * the end of a packet in one call. They never wait: EAGAIN means that there is
 * no packet now, 0 that the session has stopped and all has been delivered.
 * poll() gives POLLIN for a packet and POLLHUP once the session has stopped.
 *
 * SPOOR_FLUSH ends the packet being filled, if any, which takes an interrupt
 * on the ring's CPU. That packet can be read when the call returns.
 */
struct spoor_open_stream {
	__u32 size;
	__u32 flags;
	__u32 cpu;
	__u32 reserved;
};

/**
 * struct spoor_stream_status - a ring's counts; all output
 * @size: of this structure
 * @flags: none
 * @packets: finished so far, so the packet_seq_num of the next to be finished
 * @written: records in those packets
 * @dropped: records that found no room, and the @missed
 * @read: records in the packets that the reader has begun
 * @overwritten: records lost before the last of those packets
 * @missed: records that a probe could not make, so that no ring would have held them
 *
 * Once the stream has ended, @written is @read plus @overwritten.
 */
struct spoor_stream_status {
	__u32 size;
	__u32 flags;
	__aligned_u64 packets;
	__aligned_u64 written;
	__aligned_u64 dropped;
	__aligned_u64 read;
	__aligned_u64 overwritten;
	__aligned_u64 missed;
};

/**
 * struct spoor_peek - copy the packet that is being filled, with no interrupt on its CPU
 * @size: of this structure
 * @flags: none
 * @skip: bytes of records to leave out, which an earlier call has given
 * @complete: output: 1 if the ring had begun no other record
 * @buffer: address of room for a sub-buffer. It gets the header that the packet would
 *	have if it ended now, and then the records after @skip.
 *
 * Nothing is taken: read() later gives the whole packet. If none is open, an empty
 * one tells of the drops so far. EAGAIN means that a packet must be read first, or
 * that the open one cannot be seen into. A channel that overwrites gives EINVAL.
 */
struct spoor_peek {
	__u32 size;
	__u32 flags;
	__u32 skip;
	__u32 complete;
	__aligned_u64 buffer;
};

#endif
