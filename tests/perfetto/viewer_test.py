# SPDX-License-Identifier: GPL-2.0
"""What Perfetto makes of an export is what "spoor report" says of the trace."""

import collections
import functools
import os
import pathlib
import re
import shutil
import types

from common import MACHINES, RELEASED, Case, attempt, events, only, report
from processor import query

FRESH = pathlib.Path(os.environ["SPOOR_TRACES"])
TRACES = [*sorted(FRESH.iterdir()), *MACHINES,
          *(path for path in sorted(RELEASED.iterdir()) if path.is_dir())]
UNKNOWN = 1 << 22

QUERIES = {
    "stats": "select name, severity from stats where value and severity != 'info'"
             " or value and name glob '*truncated*' or value and name glob 'misplaced*'",
    "runs": "select tid, cpu, ts, dur from sched join thread using (utid)",
    "states": "select tid, state, ts, dur from thread_state join thread using (utid)"
              f" where tid < {UNKNOWN}",
    "threads": "select tid, thread.name, pid from thread left join process using (upid)",
    "processes": "select child.pid, child.name, parent.pid from process child"
                 " left join process parent on child.parent_upid = parent.upid",
    "slices": "select tid, slice.name, dur, depth from slice"
              " join thread_track on track_id = thread_track.id join thread using (utid)",
    "interrupts": "select category, name, dur, depth from slice"
                  " where track_id not in (select id from thread_track)",
    "renamed": "select extract_arg(arg_set_id, 'pid'), extract_arg(arg_set_id, 'newcomm')"
               " from ftrace_event where name = 'task_rename' order by ts",
    "listed": "select name, count(to_ftrace(id)) from ftrace_event group by name",
}


@functools.cache
def view(trace):
    done = attempt("spoor", "export", "--to", "perfetto", trace, "-o", "-")
    assert done.returncode == 0, done.stderr
    return types.SimpleNamespace(**dict(zip(QUERIES, query(done.stdout, QUERIES.values()))))


def rows(trace, section, table):
    return report(trace)[section].get(table, [])


def totals(pairs):
    sums = collections.Counter()
    for key, number in pairs:
        sums[key] += number
    return dict(+sums)


@functools.cache
def calls(trace):
    """Each slice that is no mark, as (tid, call, duration, depth)."""
    marks = {e["tid"] for e in events(trace) if e.get("event") == "mark"}
    return [(tid, name.removeprefix("sys_"), ns, depth)
            for tid, name, ns, depth in view(trace).slices
            if ns or not (tid in marks or tid >= UNKNOWN)]


class Viewer(Case):
    def each(self, check):
        for trace in TRACES:
            with self.subTest(trace=trace.name):
                check(trace)

    def test_the_traces_are_as_hard_as_they_are_meant_to_be(self):
        self.assertTrue(report(FRESH / "lossy")["trace"]["dropped"])
        self.assertFalse(report(FRESH / "system")["trace"]["dropped"])
        self.assertGreater(len(list((FRESH / "snapshots").glob("*/metadata"))), 1)
        self.assertIn("only at the exit", str(rows(FRESH / "filtered", "syscalls", "caveats")))
        self.assertTrue(rows(FRESH / "attached", "syscalls", "unfinished"))
        self.assertTrue(rows(FRESH / "one_cpu", "syscalls", "bounded"))
        for name in "system", "scoped", "lossy", "snapshots", "attached", "one_cpu":
            self.assertTrue(rows(FRESH / name, "cpu", "threads"), name)
            self.assertTrue(rows(FRESH / name, "syscalls", "calls"), name)
            self.assertTrue(rows(FRESH / name, "interrupts", "handlers"), name)

    def test_no_error(self):
        loss = ("ftrace_cpu_has_data_loss", "data_loss")
        self.each(lambda trace: self.assertLessEqual(set(view(trace).stats), {loss}))
        self.assertIn(loss, view(FRESH / "lossy").stats)
        self.assertEqual(view(FRESH / "system").stats, [])

    def check_cpu_time(self, trace):
        runs = [run for run in view(trace).runs if run[0] < UNKNOWN]
        want = totals((row["tid"], row["cpu_ns"]) for row in rows(trace, "cpu", "threads"))
        self.assertEqual(totals((tid, ns) for tid, _, _, ns in runs if tid), want)
        self.assertEqual(totals((tid, ns) for tid, state, _, ns in view(trace).states
                                if state == "Running"), want)
        # Under a scope the report knows only that no followed thread ran, and not who did.
        key = "busy_ns" if report(trace)["trace"]["scope"] == "tasks" else "known_ns"
        self.assertEqual(totals((cpu, ns) for _, cpu, _, ns in runs),
                         totals((row["cpu"], row[key]) for row in rows(trace, "cpu", "cpus")))

    def test_cpu_time(self):
        self.each(self.check_cpu_time)

    def test_filtered_switches_are_only_listed(self):
        trace = FRESH / "filtered"
        self.assertEqual((view(trace).runs, view(trace).states), ([], []))
        self.assertIn(("sched_switch", len(events("-e", "sched_switch", trace))),
                      view(trace).listed)

    def test_no_state_spans_a_loss(self):
        for trace in FRESH / "lossy", FRESH / "snapshots":
            losses = [e["clock_ns"] for e in events("-e", "mark", trace) if "lost" in e]
            states = [row for row in view(trace).states if row[1] not in ("P", "X", "Z")]
            self.assertTrue(losses)
            self.assertLessEqual({"R", "S"}, {state for _, state, _, _ in states})
            self.assertEqual([(tid, state, ts, ns) for tid, state, ts, ns in states
                              if state != "Running" and any(
                                  ts < time and (ns < 0 or time < ts + ns) for time in losses)], [])

    def check_names(self, trace):
        # A thread that takes its leader's id at an exec has a second row in the report.
        want = collections.defaultdict(set)
        for row in rows(trace, "cpu", "threads"):
            want[row["tid"]].add((row["thread"], row["pid"]))
        for tid, name, pid in view(trace).threads:
            if tid in want and all(known.isprintable() for known, _ in want[tid]):
                self.assertIn((name, pid), want.pop(tid), tid)
        self.assertTrue(all(not known.isprintable() for row in want.values() for known, _ in row),
                        want)

    def test_names(self):
        self.each(self.check_names)

    def test_the_last_name_counts(self):
        for name in "system", "scoped", "calls_only", "filtered":
            names = collections.Counter(name for _, name, _ in view(FRESH / name).threads)
            self.assertEqual([names[each] for each in ("the partner", "renamed", "successor")],
                             [3, 1, 1], name)
        for name in "system", "scoped":
            processes = view(FRESH / name).processes
            pid = only(pid for pid, name, _ in processes if name == "successor")
            self.assertEqual([parent for _, name, parent in processes if name == "the partner"],
                             [pid] * 3)

    def check_calls(self, trace):
        ended = [call for call in calls(trace) if call[2] >= 0]
        want = rows(trace, "syscalls", "calls")
        self.assertEqual(totals((call, 1) for _, call, _, _ in ended),
                         totals((row["call"], row["timed"]) for row in want))
        self.assertEqual(totals((call, ns) for _, call, ns, _ in ended),
                         totals((row["call"], row["total_ns"] or 0) for row in want))
        self.assertCountEqual([(tid, call) for tid, call, ns, _ in calls(trace) if ns < 0],
                              [(row["tid"], row["call"])
                               for row in rows(trace, "syscalls", "unfinished")])
        self.assertEqual([call for call in calls(trace) if call[3]], [])

    def test_calls(self):
        self.each(self.check_calls)

    def check_interrupts(self, trace):
        drawn = view(trace).interrupts
        want = [row for row in rows(trace, "interrupts", "handlers") if row["kind"] != "vector"]
        names = [f"IRQ ({row['name']})" if row["kind"] == "irq" else row["name"] for row in want]
        self.assertEqual(totals((name, 1) for _, name, _, _ in drawn),
                         totals(zip(names, (row["count"] for row in want))))
        self.assertEqual(totals((name, ns) for _, name, ns, _ in drawn),
                         totals(zip(names, (row["total_ns"] for row in want))))
        self.assertEqual([row for row in drawn if row[2] < 0 or row[3]], [])

    def test_interrupts(self):
        self.each(self.check_interrupts)

    def test_marks(self):
        for name in "system", "scoped":
            self.assertEqual([depth for _, text, _, depth in view(FRESH / name).slices
                              if text == "round"], [1] * 3)

    def test_a_missing_file(self):
        trace = pathlib.Path(shutil.copytree(FRESH / "system", self.work / "trace"))
        only(trace.glob("*_1")).unlink()
        self.assertEqual({tid for tid, cpu, _, _ in view(trace).runs if cpu == 1}, {UNKNOWN + 1})
        self.assertEqual(view(trace).stats, [("ftrace_cpu_has_data_loss", "data_loss")])
        self.check_cpu_time(trace)
        self.check_calls(trace)

    def test_filtered_switches_with_no_statement(self):
        trace = pathlib.Path(shutil.copytree(FRESH / "filtered", self.work / "trace"))
        lines = (trace / "metadata").read_text().splitlines(keepends=True)
        (trace / "metadata").write_text("".join(
            line for line in lines if "recording_begin" not in line and "filter" not in line))
        self.assertIn("a filter must have left others out", str(rows(trace, "cpu", "caveats")))
        self.assertEqual(view(trace).runs, [])

    def test_renames_with_no_pid(self):
        """Some kernels leave that field out, so that only a thread's own renaming names it."""
        trace = pathlib.Path(shutil.copytree(FRESH / "system", self.work / "trace"))
        text, count = re.subn(r'(name = "task_rename";.*? _)pid;', r"\1other;",
                              (trace / "metadata").read_text(), 1, re.DOTALL)
        (trace / "metadata").write_text(text)
        self.assertTrue(count)
        self.assertNotIn("pid", events("-e", "task_rename", trace)[0]["fields"])
        whole = events("-e", "task_rename", FRESH / "system")
        self.assertEqual(view(trace).renamed, [
            (each["tid"] if each["tid"] == each["fields"]["pid"] else None,
             each["fields"]["newcomm"]) for each in whole])
        self.check_names(trace)
