# SPDX-License-Identifier: GPL-2.0
"""print --calls, print -f, and the report's -t and -p."""

import collections
import re

from common import MACHINES, TRACE, Case, events, only, report, spoor


def names(lines):
    return collections.Counter(line["event"] for line in lines)


class Calls(Case):
    def test_a_call_is_one_line(self):
        for trace in MACHINES:
            text = spoor("print", "--calls", "-s", "*", trace)
            for count, pattern in [
                (7, r' openat\(dfd=AT_FDCWD\S*, filename="/no/such/file", flags=O_RDONLY, mode=0\) '
                    r"= -2 ENOENT took \S+ [num]?s$"),
                (100, r"known\[\d+\] +getppid\(\) = \d+ took"),
                (1, r"hog\[\d+\] +exit_group\(error_code=0\) = \?$"),
                (0, "syscall_e"),
            ]:
                self.assertEqual(len(re.findall(pattern, text, re.M)), count, pattern)

    def test_every_entry_and_exit_is_in_some_line(self):
        apart, whole = events("-s", "*", TRACE), events("--calls", "-s", "*", TRACE)
        self.assertCountEqual(
            [(line["tid"], line["fields"]) for line in apart if "_entry_" in line["event"]],
            [(line["tid"], line["arguments"]) for line in whole if line["arguments"] is not None])
        self.assertEqual(
            [(line["clock_ns"], line["duration_ns"]) for line in apart if "_exit_" in line["event"]
             and "_entry_" not in line["event"]
             and (line["fields"]["ret"] or "clone" not in line["event"])],
            [(line["clock_ns"], line["duration_ns"]) for line in whole if line["returned"]])

    def test_a_call_that_is_under_way_at_the_end_has_no_result(self):
        entry = events("-s", "nanosleep", "-t", "known", TRACE)[0]
        line = only(events("--calls", "-s", "nanosleep", "--to", entry["time"], TRACE))
        self.assertEqual((line["returned"], line["arguments"]), (False, entry["fields"]))


class Filters(Case):
    def test_a_test_of_the_arguments_keeps_both_ends(self):
        for trace in MACHINES:
            for text in 'filename == "/dev/zero"', "filename ~ '*/zer?' && flags & O_NOFOLLOW":
                self.assertEqual(names(events("-s", "openat", "-f", text, trace)),
                                 {"syscall_entry_openat": 3, "syscall_exit_openat": 3})

    def test_a_test_of_the_result_keeps_the_exit(self):
        self.assertEqual(names(events("-f", "ret == ENOENT", "-f", "filename ~ /no/*", TRACE)),
                         {"syscall_exit_openat": 7})

    def test_filters_agree_with_the_values(self):
        every = events(TRACE)
        for text, wanted in [
            ("duration > 50ms", lambda line: (line.get("duration_ns") or 0) > 50e6),
            ("prev_state & 3 == 1 && !(next_pid >= 100 || prev_comm ~ 'k*')",
             lambda line: line["event"] == "sched_switch"
             and line["fields"]["prev_state"] & 3 == 1 and line["fields"]["next_pid"] < 100
             and line["fields"]["prev_comm"][0] != "k"),
            ("dev == 7,3 && sector < 16", lambda line: line["fields"].get("sector", 16) < 16),
            ("vec == NET_RX", lambda line: line["decoded"].get("vec") == "NET_RX"),
            ("procname == ksoftirqd/1 && ctx.cpu == 1",
             lambda line: line["thread"] == "ksoftirqd/1"),
            ("ret < -100", lambda line: line["fields"].get("ret", 0) < -100),
        ]:
            expected = [line["clock_ns"] for line in every if wanted(line)]
            self.assertTrue(expected, text)
            self.assertEqual([line["clock_ns"] for line in events("-f", text, TRACE)], expected,
                             text)

    def test_mistakes_are_explained(self):
        for text, *words in [("filname == x", "no field", "'filename'?"),
                             ("prev_state & FOO", "is a number"), ("prev_comm < 3", "is text"),
                             ("duration > soon", "such as 10ms"), ("ret ==", "bad filter")]:
            self.refused(2, ["print", "-f", text, TRACE], *words)


class Threads(Case):
    def test_a_report_keeps_to_the_selected_threads(self):
        whole = report(TRACE)
        hog = only(row for row in whole["cpu"]["threads"] if row["thread"] == "hog")
        for option in "-t", "-p":
            part = report(option, str(hog["tid"]), TRACE)
            self.assertEqual(part["cpu"]["threads"], [hog])
            self.assertEqual(sum(row["busy_ns"] for row in part["cpu"]["cpus"]), hog["cpu_ns"])
            self.assertEqual({row["tid"] for row in part["syscalls"]["slowest"]}, {hog["tid"]})
            self.assertEqual({row["tid"] for row in part["wakeups"]["threads"]}, {hog["tid"]})
        by_name = report("-t", "known", TRACE)["syscalls"]["calls"]
        self.assertEqual(only(row for row in by_name if row["call"] == "getppid")["count"], 100)

    def test_sleeps_are_set_apart(self):
        calls = report(TRACE)["syscalls"]
        self.assertEqual([row["call"] for row in calls["sleeps"][:3]],
                         ["wait4", "nanosleep", "wait4"])
        self.assertFalse({"nanosleep", "wait4"} & {row["call"] for row in calls["stalls"]})
        self.assertEqual(calls["stalls"][0]["call"], "read")
