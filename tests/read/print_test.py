# SPDX-License-Identifier: GPL-2.0
"""spoor print: merging, selecting, and getting along with terminals and pipes."""

import os
import pty
import re
import subprocess

from common import (FIXTURES, HOSTILE_MARK, HOSTILE_NAME, HOSTILE_PATH, TRACE, Case, events, only,
                    report, spoor)


def on_terminal(*arguments, **variables):
    master, slave = pty.openpty()
    with subprocess.Popen(["spoor", *arguments], stdout=slave, env=os.environ | variables):
        os.close(slave)
        output = os.read(master, 4096)
    os.close(master)
    return output


class Print(Case):
    def test_gaps_are_the_time_since_the_line_above(self):
        marks = events("-e", "mark", TRACE)
        self.assertEqual([mark["gap_ns"] for mark in marks],
                         [0] + [b["clock_ns"] - a["clock_ns"] for a, b in zip(marks, marks[1:])])
        line = spoor("print", "-e", "mark", TRACE).splitlines()[2]
        self.assertEqual(line[:18], marks[1]["time"][11:29])
        self.assertIn(f"gap  {marks[1]['gap_ns'] / 1e6:.0f} ms", line)

    def test_a_duration_is_from_the_entry_even_if_that_is_not_selected(self):
        entry, end = events("-s", "nanosleep", "-t", "known", TRACE)
        alone = only(events("-e", "syscall_exit_nanosleep", "-t", "known", TRACE))
        self.assertEqual(alone["duration_ns"], end["clock_ns"] - entry["clock_ns"])

    def test_an_lttng_ust_trace_is_merged(self):
        merged = FIXTURES / "merged"
        for paths in [merged], [merged / "ust", merged / "kernel"]:
            # LTTng-UST makes calls of its own as it starts.
            lines = events(*paths)[-12:]
            self.assertEqual(
                [line["fields"].get("msg", line["event"]) for line in lines],
                [word for n in (1, 2, 3) for word in
                 (f"before {n}", "syscall_entry_getppid", "syscall_exit_getppid", f"after {n}")])
            self.assertEqual(len({(line["tid"], line["thread"]) for line in lines}), 1)
        self.assertRegex(spoor("print", merged / "ust"),
                         r'ust\[\d+\] +lttng_ust_tracef:event msg="before 1"\n')

    def test_selection(self):
        everything = events(TRACE)
        hog = only({event["tid"] for event in everything if event["thread"] == "hog"})
        begin, end = (event["time"] for event in everything if event["event"] == "mark"
                      and event["fields"]["text"].startswith("calls"))
        for options, wanted in [
            (["-e", "sched_switch, mark"], lambda e: e["event"] in ("sched_switch", "mark")),
            (["-e", "irq:*"], lambda e: re.match("irq_handler|softirq", e["event"])),
            (["-e", "!sys*"], lambda e: not e["event"].startswith("sys")),
            (["-s", "openat"], lambda e: e["event"].endswith("_openat")),
            (["--failed"], lambda e: e.get("error")),
            (["-C", "1"], lambda e: e["cpu"] == 1),
            (["-t", hog, "-e", "sched_switch"], lambda e: e["event"] == "sched_switch"
             and hog in (e["fields"]["prev_pid"], e["fields"]["next_pid"])),
            (["--from", begin[11:29], "--to", end], lambda e: begin <= e["time"] <= end),
        ]:
            with self.subTest(options):
                expected = [event["clock_ns"] for event in everything if wanted(event)]
                self.assertTrue(0 < len(expected) < len(everything))
                self.assertEqual([event["clock_ns"] for event in events(*options, TRACE)], expected)

    def test_the_patterns_of_record(self):
        def names(*options, trace=TRACE):
            return {event["event"] for event in events(*options, trace)}

        everything = names()
        sched = {name for name in everything if name.startswith("sched_")}
        calls = {name for name in everything if name.startswith("syscall_")}
        openat = {"syscall_entry_openat", "syscall_exit_openat"}
        (self.work / "list").write_text("# wanted\r\nsched : sched_switch\r\n'mark'\r\n")
        for patterns, wanted in [
            ("sched", sched),
            ("sched:", sched),
            ("sched/sched_switch;mark", {"sched_switch", "mark"}),
            (f"@{self.work}/list", {"sched_switch", "mark"}),
            ("syscalls", calls),
            ("syscalls:*", calls),
            ("syscalls:sys_enter_openat", openat),
            ("sys_exit_opena?", openat),
            ("! sched", everything - sched),
            ("!sched:*,sched_switch", everything - sched | {"sched_switch"}),
            ("sched,!sched_s*,sched_switch,!sched_[!s]*", {"sched_switch"}),
            ("!sched_switch,sched:*", sched - {"sched_switch"}),
            ("!sched_switch,mark", {"mark"}),
        ]:
            with self.subTest(patterns):
                self.assertTrue(wanted and wanted < everything)
                self.assertEqual(names("-e", patterns), wanted)
        self.assertEqual(names("-e", "lttng_ust_tracef", trace=FIXTURES / "merged"),
                         {"lttng_ust_tracef:event"})
        self.refused(2, ["print", "-e", "@missing", TRACE], "cannot read the list 'missing'")
        self.refused(1, ["print", "-s", "sched", TRACE], "no event like 'sched'")

    def test_relative_times_split_the_trace(self):
        for moment in "150ms", "-0.15":
            early, late = events("--to", moment, TRACE), events("--from", moment, TRACE)
            self.assertTrue(early and late)
            self.assertEqual(len(early) + len(late), len(events(TRACE)))

    def test_a_process_has_its_threads(self):
        leader = events("-e", "mark", TRACE)[0]["tid"]
        self.assertEqual(len(events("-e", "mark", "-t", leader, TRACE)), 2)
        self.assertEqual(len(events("-e", "mark", "-p", leader, TRACE)), 3)

    def test_the_state_is_shown_on_request(self):
        self.assertNotIn("state_thread", spoor("print", TRACE))
        for option in ["--state"], ["-e", "state_block_device"]:
            self.assertIn('state_block_device dev=7,3 name="loop3"', spoor("print", *option, TRACE))

    def test_hostile_text_stays_text(self):
        for command in "print", "report":
            text = spoor(command, *(["--top", "all"] if command == "report" else []), TRACE)
            self.assertNotRegex(text, r"[\x00-\x09\x0b-\x1f\x7f]|\nsecond line")
            self.assertIn(r'<b>\x1b[2J"\n\xff', text)
        mark = events("-e", "mark", TRACE)[2]
        self.assertEqual(mark["fields"]["text"].encode(), HOSTILE_MARK)
        self.assertEqual(mark["thread"], HOSTILE_NAME.decode(errors="replace"))
        self.assertIn(HOSTILE_PATH.decode(errors="replace"),
                      [event.get("path") for event in events("--failed", TRACE)])

    def test_an_empty_text_is_not_the_one_before(self):
        self.assertEqual({event["fields"]["filename"]
                          for event in events("-e", "syscall_exit_openat", TRACE)
                          if event["decoded"]["filename_status"] == "none"}, {""})

    def test_colour_is_for_terminals(self):
        arguments = "print", "-e", "mark", TRACE
        self.assertIn(b"\033[", on_terminal(*arguments))
        self.assertNotIn(b"\033[", on_terminal(*arguments, NO_COLOR="1"))
        self.assertEqual(re.sub("\033\\[[0-9;]*m", "", spoor(*arguments, "--color=always")),
                         spoor(*arguments))

    def test_a_closed_pipe_ends_quietly(self):
        for command in ["print"], ["report"], ["export", "--to", "perfetto", "-o", "-"]:
            reader, writer = os.pipe()
            os.close(reader)
            done = subprocess.run(["spoor", *command, TRACE], stdout=writer, stderr=subprocess.PIPE)
            os.close(writer)
            self.assertEqual((done.returncode, done.stderr), (0, b""), command)

    def test_a_full_disk_does_not(self):
        for command in ["print"], ["report"], ["export", "--to", "perfetto", "-o", "-"]:
            with open("/dev/full", "w") as full:
                done = subprocess.run(["spoor", *command, TRACE], stdout=full,
                                      stderr=subprocess.PIPE)
            self.assertEqual(done.returncode, 1)
            self.assertIn(b"No space left", done.stderr)

    def test_mistakes_are_explained(self):
        self.refused(2, ["print"], "directory")
        self.refused(1, ["print", self.work], "no trace in")
        self.refused(1, ["print", TRACE / "metadata"], "a trace is a directory")
        self.refused(1, ["print", "-e", "sched_swich", TRACE], "did you mean 'sched_switch'")
        self.refused(2, ["print", "--from", "soon", TRACE], "--from")
        self.refused(2, ["print", "--from", "25:61", TRACE], "--from")
        self.refused(2, ["print", "--from", "20ms", "--to", "10ms", TRACE], "later than")
        self.refused(1, ["print", "--from", "1h", TRACE], "outside the trace")
        self.refused(2, ["print", "-C", "x", TRACE], "--cpus")


class Bytes(Case):
    """Three of the seven opens of /no/such/file get paths that differ in one stray byte."""

    def setUp(self):
        super().setUp()
        self.trace = self.copy()
        self.paths = [b"/no/such/fil\xfe", b"/no/such/fil\xff", b"/no/such/f\xef\xbf\xbd"]
        stream = max(self.trace.glob("channel0_*"),
                     key=lambda path: path.read_bytes().count(b"/no/such/file"))
        for path in self.paths:
            stream.write_bytes(stream.read_bytes().replace(b"/no/such/file", path, 1))
        self.paths += [b"/no/such/file"] * 4

    def exact(self, members, key):
        text = members.get(key) or ""
        if key + "_hex" not in members:
            return text.encode()
        data = bytes.fromhex(members[key + "_hex"])
        self.assertEqual(text, data.decode(errors="replace"))
        self.assertNotEqual(text.encode(), data)
        return data

    def test_print_tells_them_apart(self):
        lines = events("-s", "openat", self.trace)
        for found in ([self.exact(line["fields"], "filename") for line in lines],
                      [self.exact(line, "path") for line in lines]):
            self.assertCountEqual([path for path in found if b"/no/such" in path], self.paths)
        self.assertIn(HOSTILE_NAME, [self.exact(line, "thread") for line in events(TRACE)])

    def test_report_tells_them_apart(self):
        found = [self.exact(row, "path") for row in report(self.trace)["files"]["failed"]
                 for _ in range(row["count"])]
        self.assertCountEqual([path for path in found if b"/no/such" in path], self.paths)
        self.assertIn(HOSTILE_NAME,
                      [self.exact(row, "thread") for row in report(TRACE)["cpu"]["threads"]])
