# SPDX-License-Identifier: GPL-2.0
"""Traces that end while their machine goes on, or with it: snapshots, and those from a dump."""

import json
import re

import synthetic
from common import HERE, Case, only, report, run, spoor

BEGIN, END = 10**9, 2 * 10**9
BLOCKED, BY_TASK = 2, 1
TRIGGER = {"trigger_event": "wait", "trigger_tid": 7, "trigger_time": END - 10,
           "trigger_duration": 10**8}


class Snapshot(Case):
    def write(self, streams, names, environment, has_tid=True):
        trace = self.work / "snapshot-0001"
        synthetic.write_metadata(trace, len(streams), {
            "scope": "all", "channel_0": "c", "streams_0": f"0-{len(streams) - 1}",
            "recording_begin": BEGIN, "trace_begin": BEGIN, "trace_end": END,
        } | environment, synthetic.declare_channel(0, names, has_tid))
        for stream in streams:
            (trace / f"c_{stream.cpu}").write_bytes(stream.data)
        return trace

    def cut(self, **environment):
        """Thread 7 blocks for good. CPU 1 is flushed after CPU 0, and has an event in between."""
        first, second = synthetic.Stream(0, 0), synthetic.Stream(0, 1)
        first.add_packet(BEGIN + 10, END + 100, [
            synthetic.record(BEGIN + 10, 7, "syscall_entry_fsync", [3]),
            synthetic.record(BEGIN + 20, 7, "sched_switch", ["app", 7, BLOCKED, "idle", 0])])
        second.add_packet(BEGIN + 10, END + 300, [
            synthetic.record(BEGIN + 10, 0, "sched_switch", ["idle", 0, 0, "busy", 8]),
            synthetic.record(END + 200, 8, "sched_switch", ["busy", 8, 0, "idle", 0])])
        return self.write([first, second],
                          ["sched_switch", "syscall_entry_fsync", "syscall_exit_fsync"],
                          {"end_0_0": END + 100, "end_0_1": END + 300} | environment)

    def test_rings_that_are_flushed_in_turn_cover_the_snapshot(self):
        whole = report(self.cut())
        self.assertEqual(whole["trace"]["duration_ns"], END - BEGIN)
        for key in "cpu", "syscalls", "events":
            self.assertEqual((whole[key]["exact"], whole[key]["caveats"]), (True, []), key)
        self.assertEqual(only(whole["syscalls"]["unfinished"])["at_least_ns"], END - BEGIN - 10)

    def test_perfetto_ends_where_the_report_does(self):
        spoor("export", "--to", "perfetto", self.cut(), "-o", self.work / "out")
        text = run("protoc", "--decode=Trace", f"-I{HERE}", "perfetto.proto",
                   input=(self.work / "out").read_bytes())
        self.assertEqual(max(map(int, re.findall(r"timestamp: (\d+)", text))), END)

    def test_a_stream_that_ends_before_the_cut_does_not(self):
        self.assertIn("Some CPUs' streams do not cover all of this time.",
                      report(self.cut(end_0_0=END - 100))["cpu"]["caveats"])

    def test_a_wait_that_is_under_way_at_the_cut_is_explained(self):
        answer = json.loads(spoor("explain", "--json", self.cut()))
        self.assertEqual(answer["chain"], "app[7] waited in fsync until the trace ended.")

    def test_torn_records_are_not_blamed_on_a_full_ring(self):
        stream = synthetic.Stream(0, 0)
        for time, dropped in (BEGIN, 5), (END, 2):
            stream.add_packet(time, time, [synthetic.record(time, 7, "irq_handler_exit", [1])])
            stream.dropped += dropped
        stream.add_packet(END, END, [])
        text = spoor("print", self.write([stream], ["irq_handler_exit"], {"recovered": 1}))
        self.assertIn("LOST 5 events: dropped, with no room in the ring, or missed\n", text)
        self.assertIn("LOST 2 events: dropped, or being written when the machine stopped\n", text)

    def test_drops_after_the_last_recovered_record_are_counted(self):
        stream = synthetic.Stream(0, 0)
        stream.add_packet(BEGIN, END + 5, [synthetic.record(END, 7, "irq_handler_exit", [1])])
        stream.dropped = 3
        stream.add_packet(END + 5, END + 5, [])
        trace = self.write([stream], ["irq_handler_exit"], {"recovered": 1})
        self.assertEqual(report(trace)["trace"]["dropped"], 3)

    def waits(self, has_tid, environment):
        """Under a scope and with no switches, thread 8 makes a call, and 7 is woken by it."""
        stream = synthetic.Stream(0, 0)
        stream.add_packet(BEGIN, END, [
            synthetic.record(BEGIN, 8 if has_tid else None, "syscall_entry_read", [0]),
            synthetic.record(END - 10, 7 if has_tid else None, "wait",
                             [10**8, 10**8, BLOCKED, BY_TASK, 8])])
        return self.write([stream], ["syscall_entry_read", "wait"],
                          {"scope": "tasks"} | environment, has_tid)

    def test_a_trigger_in_a_trace_without_tids(self):
        text = spoor("explain", self.waits(False, TRIGGER))
        self.assertNotIn("followed", text)
        self.assertIn("record with -x tid", text)

    def test_waits_without_tids_are_not_said_to_be_absent(self):
        trace = self.waits(False, {})
        self.refused(1, ["explain", trace], "record with -x tid")
        self.assertIn("Record with -x tid", report(trace)["waits"]["caveats"][1])

    def test_a_waker_that_never_waited_was_followed_all_the_same(self):
        answer = json.loads(spoor("explain", "--json", self.waits(True, TRIGGER)))
        self.assertEqual(answer["main_cause"]["tid"], 8)
        self.assertEqual(only(answer["limits"])["limit"], "switches")
