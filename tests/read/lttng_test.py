# SPDX-License-Identifier: GPL-2.0
"""The LTTng export: its layout, and lttng-analyses' answers against spoor's own."""

import collections
import json
import re
import struct

from common import MACHINES, TRACE, Case, attempt, events, report, run, spoor, stock_text


class Lttng(Case):
    def export(self, trace=TRACE):
        out = self.work / trace.name
        spoor("export", "--to", "lttng", trace, "-o", out)
        return out

    def analyse(self, name, *options):
        """The tables of an analysis, by class, or by title if they have one."""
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
            r'lttng_statedump_file_descriptor: .*pid = \d+, fd = \d+, filename = "/dev/null"',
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

    def test_losses_are_carried_over_or_named(self):
        trace = self.copy()
        for cpu in 0, 1:
            path = trace / f"channel0_{cpu}"
            whole = path.read_bytes() if cpu == 0 else b""
            end = events(TRACE)[-1]["clock_ns"] + 10**9
            before = len(events("-C", "0", TRACE)) if whole else 0
            path.write_bytes(whole + b"".join(
                struct.pack("<IIQIIQQQQQQ", 0xc1fc1fc1, 0, before, cpu, 0, end + n, end + n, 576,
                            576, 1000 + n, n * (5 + cpu)) for n in (0, 1)))
        done = attempt("spoor", "export", "--to", "lttng", trace, "-o", self.work / "out")
        self.assertEqual(done.returncode, 0)
        self.assertIn(b"CPU 1 lost 6 events and recorded none", done.stderr)
        self.assertIn(b"discarded", attempt("babeltrace2", self.work / "out").stderr)

    def test_a_directory_in_use_is_refused(self):
        self.refused(1, ["export", "--to", "lttng", TRACE, "-o", self.export()], "not empty")
        self.refused(2, ["export", "--to", "lttng", TRACE], "-o")
        self.refused(2, ["export", "--to", "ctf", TRACE, "-o", self.work], "--to perfetto")
