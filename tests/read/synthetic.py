# SPDX-License-Identifier: GPL-2.0
"""Write a trace as docs/format.md describes it, from events that a test has made up."""

import json
import struct

from common import HEAD, TRACE

REQUEST = "dev:device sector:long nr_sector:int rwbs:text"
WAKEUP = "comm:text pid:int target_cpu:int"
FIELDS = {
    "sched_switch": "prev_comm:text prev_pid:int prev_state:long next_comm:text next_pid:int",
    "sched_waking": WAKEUP,
    "sched_wakeup_new": WAKEUP,
    "sched_process_fork": "parent_comm:text parent_pid:int child_comm:text child_pid:int",
    "task_rename": "oldcomm:text newcomm:text",
    "irq_handler_entry": "irq:int name:text",
    "irq_handler_exit": "irq:int",
    "block_rq_issue": REQUEST,
    "block_rq_requeue": REQUEST,
    "block_rq_complete": REQUEST,
    "syscall_entry_read": "fd:int",
    "syscall_entry_fsync": "fd:int",
    "syscall_entry_openat": "filename:text",
    "syscall_entry_clone": "clone_flags:long",
    "syscall_entry_exit": "error_code:int",
    **{f"syscall_exit_{call}": "ret:long" for call in ("read", "fsync", "openat", "clone")},
    "wait": "duration:long blocked:long state:int waker_context:int waker:int",
    "state_thread": "tid:int pid:int name:text state:text",
}
IDS = {name: number for number, name in enumerate(FIELDS)}
TYPES = {"int": ("s32 _%s", "i"), "long": ("s64 _%s", "q"), "device": ("dev_t _%s", "I"),
         "text": ("utf8 _%s[16]", "16s")}
PACKERS = {name: struct.Struct("<" + "".join(TYPES[field.split(":")[1]][1]
                                             for field in fields.split()))
           for name, fields in FIELDS.items()}
STATE_CHANNEL = 64

# The declarations that all traces share, with the clock's beginning at the Epoch.
PREAMBLE = (TRACE / "metadata").read_text().partition("stream {")[0] \
    .replace("offset_s = 1798206087", "offset_s = 0").replace("offset = 957418474", "offset = 0") \
    + "typealias integer { size = 64; align = 8; signed = true; base = 10; } := s64;\n"


def declare_channel(channel, names, has_tid):
    text = f"""stream {{ id = {channel}; packet.context := struct packet_context;
        event.header := struct event_header;
        {"event.context := struct { s32 _tid; };" if has_tid else ""} }};\n"""
    for name in names:
        members = (field.split(":") for field in FIELDS[name].split())
        body = " ".join(TYPES[kind][0] % member + ";" for member, kind in members)
        text += f"""event {{ name = "{name}"; id = {IDS[name]}; stream_id = {channel};
            fields := struct {{ {body} }}; }};\n"""
    return text


def write_metadata(directory, cpus, environment, declarations):
    entries = "".join(f"\t{key} = {json.dumps(value)};\n" for key, value in environment.items())
    directory.mkdir(parents=True)
    (directory / "metadata").write_text(PREAMBLE.replace("nr_cpus = 2", f"nr_cpus = {cpus}") +
                                        f"env {{\n{entries}}};\n{declarations}")


def record(time, tid, name, fields):
    """A record with an extended header. The tid is None if the channel has no context."""
    values = (value.encode() if isinstance(value, str) else value for value in fields)
    return struct.pack("<HHQ", 0xfff, IDS[name], time) + \
        (b"" if tid is None else struct.pack("<i", tid)) + PACKERS[name].pack(*values)


class Stream:
    def __init__(self, channel, cpu):
        self.channel, self.cpu, self.data = channel, cpu, b""
        self.records = self.packets = self.dropped = 0

    def add_packet(self, begin, end, records):
        bits = 8 * (HEAD.size + sum(map(len, records)))
        self.data += HEAD.pack(0xc1fc1fc1, self.channel, self.records, self.cpu, len(records),
                               begin, end, bits, bits, self.packets, self.dropped)
        self.data += b"".join(records)
        self.records += len(records)
        self.packets += 1
