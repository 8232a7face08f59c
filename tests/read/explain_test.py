# SPDX-License-Identifier: GPL-2.0
"""However a recording was cut down, what explain says is true, or is said to be unknown."""

import collections
import json
import math
import random

import simulation
import truth_test
from common import HOSTILE_NAME, MACHINES, TRACE, Case, attempt, events, spoor
from report_test import Page


def parts_of(parent):
    for part in parent["parts"]:
        yield part
        yield from parts_of(part)


def overlap(spans, thread, begin, end):
    return sum(max(min(span.end or math.inf, end) - max(span.begin, begin), 0)
               for span in spans if span.thread is thread)


class Explain(Case):
    def assert_adds_up(self, stall):
        for parent in [stall, *parts_of(stall)]:
            if parent["parts"]:
                self.assertEqual(sum(part["duration_ns"] for part in parent["parts"]),
                                 parent["duration_ns"])

    def check_against(self, machine, answer):
        stall = answer["stall"]
        begin, end = truth_test.clock(stall["begin"]), truth_test.clock(stall["end"])
        thread = next(each for each in machine.threads if each.tid == stall["tid"])
        told = collections.Counter()
        for part in stall["parts"]:
            told[part["kind"]] += part["duration_ns"]
        ran = overlap(machine.runs, thread, begin, end)
        runnable = overlap(machine.waits, thread, begin, end)

        self.assert_adds_up(stall)
        self.assertLessEqual(told["running"] + told["interrupted"], ran)
        self.assertLessEqual(told["runnable"], runnable)
        if told["unknown"]:
            self.assertTrue(answer["limits"])
        elif not answer["limits"] or {limit["limit"] for limit in answer["limits"]}.isdisjoint(
                {"wakeups", "loss", "history", "cpus", "scope", "unseen"}):
            self.assertEqual((told["running"] + told["interrupted"], told["runnable"]),
                             (ran, runnable))
            self.seen["exact"] += 1
        self.seen.update(limit["limit"] for limit in answer["limits"])

        wakers = {event.thread.tid for event in machine.events
                  if event.name == "sched_waking" and event.subject is thread}
        for part in stall["parts"]:
            if part.get("waker_tid"):
                self.assertIn(part["waker_tid"], wakers)

    def test_no_part_is_longer_than_the_truth(self):
        self.seen = collections.Counter()
        for seed in range(truth_test.FIRST_SEED, truth_test.LAST_SEED + 1):
            dice = random.Random(seed)
            machine = simulation.Machine(dice, 1200)
            recording = truth_test.Recording(machine, dice)
            recording.write(self.work / str(seed))
            done = attempt("spoor", "explain", "--json", self.work / str(seed))
            with self.subTest(seed=seed, cuts=recording.cuts):
                if "sched_switch" not in recording.names:
                    self.assertIn(b"does not show when threads waited", done.stderr)
                elif done.returncode:
                    self.assertIn(b"no thread stalled", done.stderr)
                else:
                    self.check_against(machine, json.loads(done.stdout))
        for kind in "exact", "loss", "scope", "history":
            self.assertGreater(self.seen[kind], 2, self.seen)

    def test_every_machine_is_explained(self):
        for trace in MACHINES:
            with self.subTest(trace.name):
                answer = json.loads(spoor("explain", "--json", trace))
                self.assert_adds_up(answer["stall"])
                self.assertEqual(spoor("explain", trace).split("\n")[0], answer["summary"])

    def test_names_stay_text(self):
        name = HOSTILE_NAME.decode(errors="ignore")[:3]
        hostile = [event for event in events(TRACE) if (event.get("thread") or "").startswith(name)]
        choice = "-t", hostile[-1]["tid"], "--from", hostile[0]["time"], TRACE
        text = spoor("explain", *choice)
        self.assertIn(r"<b>\x1b[2J", text)
        self.assertNotIn("\033", text)
        self.assertIn("\033[2J", json.loads(spoor("explain", "--json", *choice))["stall"]["thread"])
        page = Page(spoor("explain", "--html", *choice))
        self.assertIn(r"<b>\x1b[2J", page.text)
        self.assertFalse(page.tags & {"script", "img", "link", "iframe"})

    def test_mistakes_are_refused(self):
        self.refused(2, ["explain"], "directory")
        self.refused(2, ["explain", "-"], "spoor receive")
        self.refused(2, ["explain", "--json", "--html", TRACE])
        self.refused(1, ["explain", "-t", "nobody", TRACE], "no such thread")
        self.refused(1, ["export", "--to", "folded", "--what", "waits", TRACE], "-w 10ms")
