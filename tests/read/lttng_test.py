# SPDX-License-Identifier: GPL-2.0
"""The LTTng export: its layout, and lttng-analyses' answers against spoor's own."""

import collections
import json
import re

from common import MACHINES, TRACE, Case, events, report, run, spoor, stock_text


class Lttng(Case):
    def export(self, trace=TRACE):
        out = self.work / trace.name
        spoor("export", "--to", "lttng", trace, "-o", out)
        return out

    def analyse(self, name, *options):
        """Each table of an analysis, by its class, with its subtitle."""
        # Babeltrace's Python bindings give up on a name that is not UTF-8, so leave that thread out.
        out = self.export()
        for path in (out / "kernel").glob("channel0_*"):
            path.write_bytes(path.read_bytes().replace(b'"\n\xff', b'"\n?').replace(b"\xa9\xff", b"\xa9?"))
        self.assertTrue(run(f"lttng-{name}", "--no-progress", *options, out))
        tables = collections.defaultdict(list)
        base = {"schedstats": "schedstats", "iousagetop": "iousagetop"}.get(name, name)
        for table in json.loads(run(f"lttng-{base}-mi", *options, out))["results"]:
            kind = table["class"]
            if isinstance(kind, dict):
                tables[kind["inherit"]].append((kind["title"], table["data"]))
            else:
                tables[kind].append(("", table["data"]))
        return tables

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

    def test_a_directory_in_use_is_refused(self):
        self.refused(1, ["export", "--to", "lttng", TRACE, "-o", self.export()], "not empty")
        self.refused(2, ["export", "--to", "lttng", TRACE], "-o")
        self.refused(2, ["export", "--to", "ctf", TRACE, "-o", self.work], "--to perfetto")
