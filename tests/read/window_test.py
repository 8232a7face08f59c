# SPDX-License-Identifier: GPL-2.0
"""--from leaves out what it can of the past, and that changes nothing that it shows."""

import random
import struct

from common import HEAD, MACHINES, RELEASED, TRACE, Case, events, report

PACKET_NS = 100000


def day_time(line):
    return line["time"].replace("T", " ")


def without_gaps(lines):
    return [line | {"gap_ns": None} for line in lines]


def packet(cpu, number, records, before):
    """Records are (nanoseconds into the packet, id, tid), and each has its time as a field."""
    begin = (number + 1) * PACKET_NS
    body = b"".join(struct.pack("<Iiq", (begin + time) % 2**20 << 12 | event, tid, begin + time)
                    for time, event, tid in records)
    bits = 8 * (HEAD.size + len(body))
    return HEAD.pack(0xc1fc1fc1, 0, before, cpu, len(records), begin, begin + PACKET_NS,
                     bits, bits, number, 0) + body


class Window(Case):
    def make(self, names, streams):
        head = (TRACE / "metadata").read_text().partition("\nevent {\n")[0]
        head += "\ntypealias integer { size = 64; align = 8; signed = true; base = 10; } := result;"
        (self.work / "metadata").write_text(head + "".join(
            f'\nevent {{ name = "{name}"; id = {number}; stream_id = 0; fields := struct {{'
            ' result _ret; }; };\n'
            for number, name in enumerate(names)))
        for cpu, packets in enumerate(streams):
            (self.work / f"channel0_{cpu}").write_bytes(b"".join(
                packet(cpu, number, records, sum(map(len, packets[:number])))
                for number, records in enumerate(packets)))
        return self.work

    def check(self, trace, turns):
        lines = events(trace)
        records = [line for line in lines[len(lines) // 10:] if "event" in line]
        for first in random.Random(1).sample(records, min(turns, len(records))):
            wanted = [line for line in lines if line["time"] >= first["time"]]
            with self.subTest((trace, first["time"])):
                self.assertTrue(without_gaps(events("--from", day_time(first), trace))
                                == without_gaps(wanted))
                calls = report("--from", day_time(first), trace)["syscalls"].get("calls", [])
                self.assertEqual(sum(row["total_ns"] or 0 for row in calls),
                                 sum(line.get("duration_ns") or 0 for line in wanted))

    def test_recorded_traces(self):
        for trace in *MACHINES, RELEASED / "chunks", RELEASED / "snapshots", RELEASED / "contexts":
            self.check(trace, 6)

    def test_threads_that_sleep_and_move_without_a_switch_in_the_trace(self):
        chance = random.Random(1)
        streams = [[[] for _ in range(8)] for _ in range(3)]
        inside, running = set(), [1, 2, 3]
        for time in range(0, 8 * PACKET_NS, 250):
            cpu = chance.randrange(3)
            if chance.random() < 0.1:
                running[cpu] = chance.choice(sorted(set(range(1, 20)) - set(running)))
            tid = running[cpu]
            event = 2 if chance.random() < 0.3 else int(tid in inside)
            inside ^= {tid} if event < 2 else set()
            streams[cpu][time // PACKET_NS].append((time % PACKET_NS, event, tid))
        self.check(self.make(["syscall_entry_pause", "syscall_exit_pause", "tick"], streams), 20)

    def test_packets_are_not_read_if_no_event_depends_on_another(self):
        whole, undeclared = [(5, 0, 1), (9, 0, 2)], [(5, 77, 1)]
        trace = self.make(["tick"], [[whole, undeclared, whole, whole]])
        self.refused(1, ["print", trace], "does not declare")
        self.assertEqual([line["fields"]["ret"] for line in events("--from", "200007ns", trace)],
                         [300009, 400005, 400009])
        self.assertEqual(len(events("--to", "7ns", trace)), 1)
        self.make(["tick", "syscall_entry_pause"], [])
        self.refused(1, ["print", "--from", "200007ns", trace], "does not declare")
