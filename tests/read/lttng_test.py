# SPDX-License-Identifier: GPL-2.0
"""The LTTng export: its layout, and lttng-analyses' answers against spoor's own."""

import collections
import json
import re
import shutil
import struct

from common import (HEAD, MACHINES, RELEASED, TRACE, Case, attempt, events, only, packets, report,
                    run, spoor, stock_text)

EXPORTED_HEAD_SIZE = 52


class Lttng(Case):
    def export(self, trace=TRACE):
        out = self.work / f"{trace.name}.lttng"
        spoor("export", "--to", "lttng", trace, "-o", out)
        return out

    def need_analyses(self):
        if not shutil.which("lttng-cputop"):
            self.skipTest("Debian 13 has no lttng-analyses")

    def analyse(self, name, *options):
        """The tables of an analysis, by class, or by title if they have one."""
        self.need_analyses()
        out = self.export()
        self.assertIn("Timerange", stock_text(f"lttng-{name}", "--no-progress", *options, out))
        tables = collections.defaultdict(list)
        for table in json.loads(run(f"lttng-{name}-mi", *options, out))["results"]:
            kind = table["class"]
            tables[kind["title"] if isinstance(kind, dict) else kind] += table["data"]
        return tables

    def test_cputop_agrees(self):
        end = events(TRACE)[-1]["clock_ns"]
        span = end - events("--state", TRACE)[0]["clock_ns"]
        theirs = {row[0]["tid"]: row[3]["value"] * span
                  for row in self.analyse("cputop", "--limit", "1000")["per-process"]
                  if row[0]["tid"]}
        ours = {row["tid"]: row["cpu_ns"] for row in report(TRACE)["cpu"]["threads"]}
        self.assertEqual(set(ours), set(theirs))
        for tid, time in ours.items():
            self.assertAlmostEqual(time, theirs[tid], delta=1, msg=tid)

    def test_schedstats_agrees(self):
        self.assertEqual(
            {row[0]["tid"]: (row[1]["value"], row[4]["value"], int(row[3]["value"]))
             for row in self.analyse("schedstats")["per_tid_stats"] if row[0]["tid"]},
            {row["tid"]: (row["count"], row["max_ns"], row["mean_ns"])
             for row in report(TRACE)["wakeups"]["threads"]})

    def test_syscallstats_agrees(self):
        theirs = collections.defaultdict(lambda: (0, 0))
        for title, rows in self.analyse("syscallstats").items():
            for row in rows if title.startswith("System call") else []:
                count, longest = theirs[row[0]["name"]]
                theirs[row[0]["name"]] = (count + row[1]["value"], max(longest, row[4]["value"]))
        self.assertEqual(dict(theirs),
                         {row["call"]: (row["timed"], row["max_ns"])
                          for row in report(TRACE)["syscalls"]["calls"] if row["timed"]})

    def test_irqstats_agrees(self):
        tables = self.analyse("irqstats")
        self.assertTrue(tables["hard-stats"] and tables["soft-stats"])
        self.assertEqual(
            {(row[0]["hard"], row[0]["nr"]): (row[1]["value"], row[2]["value"], row[4]["value"])
             for row in tables["hard-stats"] + tables["soft-stats"]},
            {(row["kind"] == "irq", row["number"]): (row["count"], row["min_ns"], row["max_ns"])
             for row in report(TRACE)["interrupts"]["handlers"] if row["kind"] != "vector"})

    def test_iousagetop_agrees(self):
        tables = self.analyse("iousagetop")
        ours = [row for row in report(TRACE)["block"]["devices"] if row["bytes"]]
        requests = sum(row["count"] for row in ours)
        for table, value in [("sector", sum(row["bytes"] for row in ours) / 512),
                             ("request", requests),
                             ("rps", sum(row["total_ns"] for row in ours) / requests)]:
            ((disk, figure),) = tables[f"per-disk-top-{table}"]
            self.assertEqual(disk["name"], "loop3")
            self.assertAlmostEqual(figure["value"], value, places=3)
        self.assertIn(("/dev/loop3", 65536), [(row[0]["path"], row[1]["value"]) for row in
                                              tables["Per-file top I/O operations [written]"]])

    def test_both_babeltraces_read_it(self):
        for trace in MACHINES:
            out = self.export(trace)
            count = sum(1 + e["event"].startswith("softirq_") for e in events("--state", trace))
            for reader in "babeltrace", "babeltrace2":
                self.assertEqual(len(re.findall(r"^\[\d\d:", stock_text(reader, out), re.M)), count)

    def test_names_and_values_are_lttngs(self):
        out = self.export()
        text = stock_text("babeltrace2", out)
        for pattern in [
            r'sched_switch: .*prev_comm = "hog", prev_tid = \d+, prev_prio = -21, ',
            r'sched_waking: .*comm = "sleeper", tid = \d+, prio = -11, ',
            r"irq_softirq_entry: .*\{ vec = 3 \}",
            r"block_rq_issue: .*dev = 7340035, .*rwbs = 33, .*tid = \d+",
            r'lttng_statedump_process_state: .*tid = 2, pid = 2, ppid = 0, .*status = 5',
            r'lttng_statedump_block_device: .*dev = 7340035, diskname = "loop3"',
            r'lttng_statedump_file_descriptor: .*pid = \d+, fd = \d+, .*filename = "/dev/null"',
            r"syscall_entry_connect: .*family = 2, dport = 4242, v4addr = \[ \[0\] = 127, ",
        ]:
            self.assertRegex(text, pattern)
        forks = re.findall(r"child_tid = (\d+),.* parent_pid = (\d+), child_pid = (\d+)", text)
        self.assertEqual(["process" if tid == pid else "thread" if pid == parent else "wrong"
                          for tid, parent, pid in forks][-3:], ["thread", "process", "process"])
        metadata = (out / "kernel/metadata").read_text()
        self.assertIn('tracer_name = "lttng-modules"', metadata)
        for name in re.findall(r'\tname = "(\w+)"', metadata):
            self.assertIn(f" {name}: ", text)

    def test_states_are_those_that_trace_compass_knows(self):
        older = {256: 0, 128: 2}
        states = [e["fields"]["prev_state"] for e in events("-e", "sched_switch", TRACE)]
        self.assertLessEqual(set(older), set(states))
        self.assertEqual([e["fields"]["prev_state"]
                          for e in events("-e", "sched_switch", self.export())],
                         [older.get(state, state) for state in states])

    def test_every_loss_is_counted(self):
        """CPU 0 loses events after its last record, 1 before its first, and 2 has no record."""
        def empty_packet(cpu, before, time, number, lost):
            return HEAD.pack(0xc1fc1fc1, 0, before, cpu, 0, time, time, 576, 576, number, lost)

        def after_a_loss(packet):
            *head, number, _ = HEAD.unpack_from(packet)
            return HEAD.pack(*head, number + 2, 6) + packet[HEAD.size:]

        trace = self.copy()
        begin, end = (events(TRACE)[at]["clock_ns"] + gap for at, gap in [(0, -10**9), (-1, 10**9)])
        with open(trace / "channel0_0", "ab") as stream:
            stream.write(empty_packet(0, len(events("-C", "0", TRACE)), end, 2, 5))
        (trace / "channel0_1").write_bytes(
            empty_packet(1, 0, begin, 0, 0) + empty_packet(1, 0, begin, 1, 6) +
            b"".join(map(after_a_loss, packets((TRACE / "channel0_1").read_bytes()))))
        (trace / "channel0_2").write_bytes(empty_packet(2, 0, begin, 0, 0) +
                                           empty_packet(2, 0, end, 1, 7))
        out = self.export(trace)
        for lines in events(trace), events(out):
            self.assertCountEqual([(e["cpu"], e["count"]) for e in lines if "lost" in e],
                                  [(0, 5), (1, 6), (2, 7)])
        for reader in "babeltrace", "babeltrace2":
            self.assertCountEqual(re.findall(rb"discarded (\d+) events",
                                             attempt(reader, out).stderr), [b"5", b"6", b"7"])
        for stream in out.glob("kernel/channel0_*"):
            data = stream.read_bytes()
            while len(data) > EXPORTED_HEAD_SIZE:
                size = struct.unpack_from("<Q", data, 32)[0] // 8
                self.assertGreater(size, EXPORTED_HEAD_SIZE, "only a last packet may be empty")
                data = data[size:]
        self.need_analyses()
        hog = only(row for row in report(TRACE)["cpu"]["threads"] if row["thread"] == "hog")
        self.assertIn(f"({hog['tid']})", run("lttng-cputop", "--no-progress", out))

    def test_a_gap_of_unknown_size_is_named(self):
        top = shutil.copytree(RELEASED / "chunks", self.work / "top")
        (top / "chunk-0002").rename(top / "chunk-0003")
        self.refused(0, ["export", "--to", "lttng", top, "-o", self.work / "out"], "unknown size")

    def test_a_directory_in_use_is_refused(self):
        self.refused(1, ["export", "--to", "lttng", TRACE, "-o", self.export()], "not empty")
        self.refused(2, ["export", "--to", "lttng", TRACE], "-o")
        self.refused(2, ["export", "--to", "ctf", TRACE, "-o", self.work], "--to perfetto")
