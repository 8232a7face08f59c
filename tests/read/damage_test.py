# SPDX-License-Identifier: GPL-2.0
"""A damaged trace gets a message that names the file, never a crash."""

import random
import struct

from common import HEAD, TRACE, Case, attempt, events, spoor


def overwrite(path, offset, data):
    with open(path, "r+b") as file:
        file.seek(offset)
        file.write(data)


class Damage(Case):
    def named(self, trace, path, advice=None):
        for command in (["print"], ["report"],
                        ["export", "--to", "perfetto", "-o", self.work / "out"]):
            self.refused(1, [*command, trace], f"'{path}' is damaged",
                         advice or f"spoor repair {trace}")

    def test_a_cut_stream_and_its_repair(self):
        trace = self.copy()
        path = trace / "channel0_1"
        path.write_bytes(path.read_bytes()[:-10])
        self.named(trace, path)
        spoor("repair", trace)
        self.assertTrue(events("-C", "0", trace))

    def test_a_tail_of_zeroes(self):
        path = self.copy() / "channel0_0"
        path.write_bytes(path.read_bytes() + bytes(4096))
        self.named(path.parent, path)

    def test_cut_metadata(self):
        for size in 0, 20, -30:
            path = self.copy(f"cut{size}") / "metadata"
            path.write_bytes(path.read_bytes()[:size])
            self.named(path.parent, path, "read another copy")

    def test_a_record_with_an_unknown_id(self):
        path = self.copy() / "channel0_1"
        overwrite(path, HEAD.size, struct.pack("<HH", 0xfff, 0xeeee))
        self.named(path.parent, path)

    def test_an_older_file_survives_a_failed_export(self):
        path = self.copy() / "channel0_1"
        overwrite(path, HEAD.size, struct.pack("<HH", 0xfff, 0xeeee))
        (self.work / "out").write_text("older")
        self.named(path.parent, path)
        self.assertEqual((self.work / "out").read_text(), "older")
        self.assertEqual(sorted(file.name for file in self.work.iterdir()), ["out", "trace"])

    def test_a_stray_file(self):
        for name in "notes.txt", "channel0_0.bak", "run_1st":
            trace = self.copy(f"with-{name}")
            (trace / name).write_text("It was slow on Tuesday.\n")
            self.refused(1, ["print", trace], name, "Move it out")

    def test_no_name_of_a_channel_is_taken_for_a_stray_file(self):
        trace = self.copy()
        for path in list(trace.glob("channel0_*")):
            path.rename(trace / path.name.replace("channel0", "net_v1.2"))
        self.assertEqual(events(trace), events(TRACE))

    def test_a_trace_with_no_packets(self):
        trace = self.copy()
        for path in trace / "state", *trace.glob("channel0_*"):
            path.write_bytes(b"")
        self.assertEqual(spoor("print", trace), "")
        self.assertIn("0 events", spoor("report", trace))

    def test_random_damage(self):
        trace = self.copy()
        chance = random.Random(1)
        commands = [["print"], ["print", "--json"], ["report", "--html"],
                    ["export", "--to", "perfetto", "-o", "-"], ["export", "--to", "lttng", "-o"]]
        for turn in range(60):
            path = trace / chance.choice(["channel0_0", "channel0_1", "state"])
            whole = path.read_bytes()
            for _ in range(chance.choice([1, 4, 30])):
                overwrite(path, chance.randrange(len(whole)), chance.randbytes(1))
            command = commands[turn % len(commands)]
            output = [self.work / str(turn)] if command[-1] == "-o" else []
            done = attempt("spoor", *command, *output, trace)
            self.assertIn(done.returncode, (0, 1), (turn, done.stderr))
            self.assertEqual(b"' is damaged" in done.stderr, done.returncode == 1,
                             (turn, done.stderr))
            path.write_bytes(whole)
