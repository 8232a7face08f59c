# SPDX-License-Identifier: GPL-2.0
"""However a recording was cut down, each figure in its report is right, absent or a marked bound.

SPOOR_SEEDS=FIRST-LAST tries other seeds.
"""

import collections
import json
import math
import os
import random
import shutil

import simulation
import synthetic
from common import Case, events, only, spoor
from simulation import CPUS

FIRST_SEED, LAST_SEED = map(int, os.environ.get("SPOOR_SEEDS", "1-250").split("-"))
EVENTS = [name for name in synthetic.FIELDS if name not in ("state_thread", "task_rename", "wait")]
SECTIONS = "cpu", "syscalls", "files", "wakeups", "interrupts", "block"
FIRST_THREADS = [simulation.Thread(1, 1, "init"), simulation.Thread(2, 2, "kthreadd")]

# For each filter, the events that it is on, and which of them it keeps.
FILTERS = {
    "prev_state & D": (["sched_switch"], lambda event: event.fields[2] & simulation.BLOCKED),
    "pid & 1": (["sched_waking"], lambda event: event.fields[1] & 1),
    "irq == 10": (["irq_handler_entry", "irq_handler_exit"], lambda event: event.fields[0] == 10),
    "ret < 0": (["syscall_exit_read"], lambda event: event.fields[0] < 0),
    "filename == /file1": (["syscall_entry_openat", "syscall_exit_openat"],
                           lambda event: event.call.path == "/file1"),
}


class Recording:
    """A stretch of the machine's life, with random parts left out."""

    def __init__(self, machine, dice):
        self.machine, self.dice = machine, dice
        self.begin, self.end = machine.events[150].time + 1, machine.events[-50].time + 1
        self.cuts = {cut for cut in ["scope", "cpus", "filter", "events", "no tid", "losses",
                                     "overwritten", "missing", "twice", "window", "released"]
                     if dice.random() < 0.2}
        if "released" in self.cuts:
            # These leave no sign in a trace that does not state them.
            self.cuts -= {"cpus", "missing", "filter"}
        self.families = dice.sample([100, 200, 300], 2 if "scope" in self.cuts else 3)
        self.cpus = sorted(dice.sample(range(CPUS), CPUS - ("cpus" in self.cuts)))
        self.filter = dice.choice(list(FILTERS)) if "filter" in self.cuts else None
        left_out = dice.choice(["sched_switch", "sched_wak", "sched_process_fork", "syscall_",
                                "block_rq_requeue"]) if "events" in self.cuts else "none"
        self.names = [name for name in EVENTS if not name.startswith(left_out)]
        self.statement, self.written = {}, set()

    def follows(self, thread):
        return "scope" not in self.cuts or (thread and thread.family in self.families)

    def selects(self, event):
        filtered, keeps = FILTERS.get(self.filter, ([], None))
        return self.begin <= event.time <= self.end and event.name in self.names and \
            (self.follows(event.thread) or self.follows(event.subject)) and \
            (event.name not in filtered or keeps(event))

    def make_stream(self, channel, cpu):
        events = [event for event in self.machine.events
                  if event.cpu == cpu and self.selects(event)]
        stream = synthetic.Stream(channel, cpu)
        if "overwritten" in self.cuts and len(events) > 1:
            stream.records = self.dice.randrange(1, len(events) // 2 + 1)
            del events[:stream.records]
            self.statement[f"begin_{channel}_{cpu}"] = events[0].time
        while events:
            kept, events = events[:40], events[40:]
            self.written |= {event.time for event in kept}
            stream.add_packet(kept[0].time, kept[-1].time, [
                synthetic.record(event.time, None if "no tid" in self.cuts else event.thread.tid,
                                 event.name, event.fields) for event in kept])
            if "losses" in self.cuts and self.dice.random() < 0.3:
                dropped = events[:self.dice.randrange(1, 40)]
                stream.dropped += len(dropped)
                del events[:len(dropped)]
        stream.add_packet(self.end, self.end, [])
        return stream.data

    def make_state(self):
        stream = synthetic.Stream(synthetic.STATE_CHANNEL, 0)
        ready = {span.thread for span in self.machine.runs + self.machine.waits
                 if span.begin <= self.begin < (span.end or math.inf)}
        stream.add_packet(self.begin, self.begin, [
            synthetic.record(self.begin, None, "state_thread",
                             (thread.tid, thread.pid, thread.name, "SR"[thread in ready]))
            for thread in FIRST_THREADS + self.machine.threads
            if self.follows(thread) and thread.born < self.begin < (thread.died or math.inf)])
        return stream.data

    def write(self, directory):
        files, cpus = {"state": self.make_state()}, ",".join(map(str, self.cpus))
        environment = {"scope": "tasks" if "scope" in self.cuts else "all",
                       f"channel_{synthetic.STATE_CHANNEL}": "state"}
        declarations = synthetic.declare_channel(synthetic.STATE_CHANNEL, ["state_thread"], False)
        self.statement = {
            "recording_begin": self.begin, "trace_begin": self.begin, "trace_end": self.end,
            "recording_end": self.end, "cpus": cpus, "cpus_online": f"0-{CPUS - 1}",
            "pid_namespace_initial": 1, "filter_0": self.filter or ""}
        missing = "missing" in self.cuts and (0, self.dice.choice(self.cpus))
        for channel in range(1 + ("twice" in self.cuts)):
            environment[f"channel_{channel}"] = f"channel{channel}"
            self.statement[f"streams_{channel}"] = cpus
            for name in FILTERS[self.filter][0] if self.filter else []:
                self.statement[f"event_{channel}_{synthetic.IDS[name]}"] = "filter=0"
            declarations += synthetic.declare_channel(channel, self.names,
                                                      "no tid" not in self.cuts)
            files |= {f"channel{channel}_{cpu}": self.make_stream(channel, cpu) for cpu in self.cpus
                      if (channel, cpu) != missing}
        if "released" not in self.cuts:
            environment |= self.statement
        synthetic.write_metadata(directory, CPUS, environment, declarations)
        for name, data in files.items():
            (directory / name).write_bytes(data)


def clock(date):
    seconds, _, nanoseconds = date.removeprefix("1970-01-01T00:00:").rstrip("Z").partition(".")
    return int(seconds) * 10**9 + int(nanoseconds)


class Truth(Case):
    def test_each_figure_is_right_or_absent_or_a_bound(self):
        self.seen = collections.Counter()
        for seed in range(FIRST_SEED, LAST_SEED + 1):
            dice = random.Random(seed)
            self.machine = simulation.Machine(dice, 1200)
            self.recording = Recording(self.machine, dice)
            with self.subTest(seed=seed, cuts=self.recording.cuts, filter=self.recording.filter):
                self.check_report(dice)
        if "SPOOR_SEEDS" not in os.environ:
            for section in SECTIONS:
                self.assertGreater(min(self.seen[section, exact] for exact in (True, False)), 30)
            for table in "slowest", "unfinished", "bounded", "worst", "held_by":
                self.assertGreater(self.seen[table], 200, table)

    def test_a_rename_without_a_pid_is_of_the_events_own_thread(self):
        stream = synthetic.Stream(0, 0)
        stream.add_packet(10, 30, [synthetic.record(10, 0, "irq_handler_exit", [1]),
                                   synthetic.record(20, 7, "task_rename", ["old", "new"]),
                                   synthetic.record(25, 0, "irq_handler_exit", [1]),
                                   synthetic.record(30, 7, "irq_handler_exit", [1])])
        synthetic.write_metadata(self.work / "t", 1, {"channel_0": "c"}, synthetic.declare_channel(
            0, ["task_rename", "irq_handler_exit"], True))
        (self.work / "t/c_0").write_bytes(stream.data)
        self.assertEqual([event["thread"] for event in events(self.work / "t")],
                         ["swapper/0", "new", "swapper/0", "new"])

    def test_an_idle_stream_may_lag_behind_the_chunks(self):
        """CPU 1 is idle, and only the last chunk says that it has been so all along."""
        for number in 1, 2, 3, 4:
            begin, end, last = 100 * number, 100 * number + 100, number == 4
            stream, chunk = synthetic.Stream(0, 0), self.work / f"chunk-000{number}"
            stream.add_packet(begin, end, [
                synthetic.record(begin + 10, 7, "syscall_entry_read", [0]),
                synthetic.record(begin + 30, 7, "syscall_exit_read", [0])])
            synthetic.write_metadata(chunk, 2, {
                "channel_0": "c", "streams_0": "0-1", "recording_begin": 100, "trace_begin": begin,
                "trace_end": end, "begin_0_1": 100, "recording_end" if last else "end_0_1":
                end if last else 100,
            }, synthetic.declare_channel(0, ["syscall_entry_read", "syscall_exit_read"], True))
            (chunk / "c_0").write_bytes(stream.data)
            (chunk / "c_1").touch()
        calls = json.loads(spoor("report", "--json", self.work))["syscalls"]
        self.assertEqual((calls["exact"], calls["calls"][0]["total_ns"]), (True, 80))

    def check_report(self, dice):
        recording, trace, window = self.recording, self.work / "trace", []
        shutil.rmtree(trace, ignore_errors=True)
        recording.write(trace)
        span = recording.end - recording.begin
        offsets = sorted(dice.sample(range(1, span // 2), 2))
        if "window" in recording.cuts:
            window = ["--from", f"{offsets[0]}ns", "--to", f"{offsets[1]}ns"]
        report = json.loads(spoor("report", "--json", *window, trace))
        self.begin, self.end = clock(report["trace"]["begin"]), clock(report["trace"]["end"])
        if "released" not in recording.cuts:
            self.assertEqual([self.begin - recording.begin, self.end - recording.begin],
                             offsets if window else [0, span])
        self.assertEqual(len(report["trace"]["missing_streams"]), "missing" in recording.cuts)

        for key in SECTIONS:
            section = report[key]
            if "needs" in section:
                continue
            self.exact = section["exact"]
            self.seen[key, self.exact] += 1
            if recording.cuts <= {"twice"}:
                self.assertTrue(self.exact, section["caveats"])
            if self.exact is False:
                self.assertIn("Unsure", section["caveats"][0])
            getattr(self, f"check_{key}")(section)

    def check_sums(self, shown, true):
        """In an exact section the sums are the true ones, and in any other they are no higher."""
        true = +collections.Counter(true)
        if self.exact:
            self.assertEqual(+collections.Counter(shown), true)
        self.assertEqual({key: (value, true[key]) for key, value in shown.items()
                          if value > true[key]}, {})

    def time_within(self, span, begin=None, end=None):
        begin = max(span.begin, begin or self.begin)
        return max(min(span.end or math.inf, end or self.end) - begin, 0)

    def followed(self, spans):
        return [span for span in spans if self.recording.follows(span.thread)]

    def ended_within(self, spans):
        return [span for span in self.followed(spans) if self.begin <= (span.end or 0) <= self.end]

    def began_recorded(self, spans):
        return [span for span in spans if span.begin >= self.recording.begin]

    def find(self, spans, row):
        """The span that a row is about."""
        span = only(span for span in spans if span.begin == clock(row["time"]))
        self.assertEqual(row["tid"], span.thread.tid)
        self.assertIn(row["thread"], (None, span.thread.name))
        return span

    def check_bounds(self, section, spans):
        for row in section["unfinished"]:
            span = self.find(spans, row)
            self.assertGreater(span.end or math.inf, span.begin + row["at_least_ns"])
        for row in section["bounded"]:
            span = self.find(spans, row)
            self.assertLessEqual(span.end - span.begin, row["at_most_ns"])
        self.seen.update({table: len(section[table]) for table in ("unfinished", "bounded")})

    def check_cpu(self, section):
        by_thread, by_cpu, waited = (collections.Counter() for _ in range(3))
        for run in self.followed(self.machine.runs):
            if run.thread.tid:
                by_thread[run.thread.tid] += self.time_within(run)
                by_cpu[run.what] += self.time_within(run)
        for wait in self.began_recorded(self.machine.waits):
            waited[wait.thread.tid] += self.time_within(wait)
        threads = {thread.tid: thread for thread in self.machine.threads}

        self.check_sums({row["tid"]: row["cpu_ns"] for row in section["threads"]}, by_thread)
        self.check_sums({row["cpu"]: row["busy_ns"] for row in section["cpus"]}, by_cpu)
        self.check_sums({row["cpu"]: row["known_ns"] for row in section["cpus"]},
                        {cpu: self.end - self.begin for cpu in range(CPUS)})
        if "scope" not in self.recording.cuts:
            self.check_sums({row["cpu"]: row["known_ns"] - row["busy_ns"]
                             for row in section["cpus"]},
                            {cpu: self.end - self.begin - by_cpu[cpu] for cpu in range(CPUS)})
        for row in section["threads"]:
            self.assertEqual(row["thread"], threads[row["tid"]].name)
            self.assertIn(row["pid"], (None, threads[row["tid"]].pid))
            if row["waiting_ns"] is not None:
                self.check_sums({row["tid"]: row["waiting_ns"]}, {row["tid"]: waited[row["tid"]]})

    def check_syscalls(self, section):
        calls = self.ended_within(self.machine.calls)
        self.check_sums({row["call"]: row["count"] for row in section["calls"]},
                        [call.what for call in calls])
        self.check_sums({row["call"]: row["errors"] for row in section["calls"]},
                        [call.what for call in calls if call.result < 0])
        for row in section["calls"]:
            times = [call.end - call.begin for call in self.began_recorded(calls)
                     if call.what == row["call"]]
            self.check_times(row, row["timed"], times, "no tid" not in self.recording.cuts)
        for row in section["slowest"]:
            call = self.find(calls, row)
            self.assertEqual((row["call"], row["duration_ns"], row["path"], row["result"]),
                             (call.what, call.end - call.begin, call.path,
                              "ENOENT" if call.result < 0 else str(call.result)))
        self.seen["slowest"] += len(section["slowest"])
        self.check_bounds(section, self.machine.calls)
        if self.exact and "no tid" not in self.recording.cuts:
            self.assertEqual(len(section["unfinished"]), sum(
                call.begin < self.end < (call.end or math.inf)
                for call in self.followed(self.began_recorded(self.machine.calls))))

    def check_times(self, row, count, times, are_all):
        """A row has the durations of that many of the spans."""
        if self.exact and are_all:
            self.assertEqual(count, len(times))
        if count:
            self.assertLessEqual({row["min_ns"], row["max_ns"]}, set(times))
            times.sort()
            self.assertTrue(sum(times[:count]) <= row["total_ns"] <= sum(times[-count:]), row)

    def check_files(self, section):
        opens = [call for call in self.ended_within(self.machine.calls) if call.path]
        self.exact = self.exact and "no tid" not in self.recording.cuts
        for table, failed in ("opened", False), ("failed", True):
            self.check_sums({row["path"]: row["count"] for row in section[table]},
                            [call.path for call in self.began_recorded(opens)
                             if (call.result < 0) == failed])

    def check_wakeups(self, section):
        waits = [wait for wait in self.began_recorded(self.ended_within(self.machine.waits))
                 if wait.what == "woken"]
        self.check_sums({row["tid"]: row["count"] for row in section["threads"]},
                        [wait.thread.tid for wait in waits])
        for row in section["all"]:
            self.check_times(row, row["count"], [wait.end - wait.begin for wait in waits], True)
        for row in section["worst"]:
            wait = self.find(waits, row)
            self.assertEqual(row["latency_ns"], wait.end - wait.begin)
            waking = only(event for event in self.machine.events if event.time == wait.begin)
            self.assertIn(row["waker_tid"], (None, waking.thread.tid))
            for holder in row["held_by"]:
                self.check_holder(holder, row["cpu"], wait)
        self.seen["worst"] += len(section["worst"])
        self.check_bounds(section, self.machine.waits)

    def check_holder(self, holder, cpu, wait):
        true = sum(self.time_within(run, wait.begin, wait.end) for run in self.machine.runs
                   if (run.what, run.thread.tid) == (cpu, holder["tid"]))
        if holder["tid"] is not None and not holder["bystander"]:
            self.check_sums({"held": holder["held_ns"]}, {"held": true})
            self.seen["held_by"] += 1

    def check_interrupts(self, section):
        spans = [span for span in self.ended_within(self.machine.interrupts)
                 if span.begin >= self.begin]
        self.check_sums({row["number"]: row["count"] for row in section["handlers"]},
                        [span.what for span in spans])
        for row in section["handlers"]:
            self.assertEqual(row["name"], f"device{row['number']}")
            self.check_times(row, row["count"], [span.end - span.begin for span in spans
                                                 if span.what == row["number"]], True)

    def check_block(self, section):
        requests = [request for request in self.machine.requests
                    if self.begin <= (request.end or 0) <= self.end]
        self.check_sums({row["dev"]: row["count"] for row in section["devices"]},
                        {"8,0": len(requests)})
        self.check_sums({row["dev"]: row["bytes"] for row in section["devices"]},
                        {"8,0": 4096 * len(requests)})
        # Nothing tells a request's second issue from a first, if that is all that the trace has.
        for request in requests:
            signs = {event.time for event in (request.reissue or [])[:2]}
            if signs and not signs & self.recording.written:
                request.begin = request.reissue[2].time
        for row in section["devices"]:
            self.check_times(row, row["timed"], [
                request.end - request.begin for request in self.began_recorded(requests)], True)
