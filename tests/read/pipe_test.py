# SPDX-License-Identifier: GPL-2.0
"""What "spoor record -o -" sends reads as its directory would, and as it comes."""

import json
import os
import pathlib
import random
import signal
import struct
import subprocess

from common import MACHINES, RELEASED, TRACE, Case, attempt, events, packets, report, run, spoor

GREETING = b"\x89spoor\n\x01"
BEGIN, PUT, APPEND, FINISH, REMOVE, CLOSE = range(1, 7)
WHOLE = (0, 0)


def frame(what, trace=WHOLE, name="", payload=b""):
    head = struct.pack("<BBHIQ", what, trace[0], len(name), trace[1], len(payload))
    return head + name.encode() + payload


def put(path, trace=WHOLE):
    return [frame(PUT, trace, path.name, path.read_bytes())] if path.exists() else []


def opening(directory, trace=WHOLE):
    return [frame(BEGIN, trace), *put(directory / "metadata", trace),
            *(frame(APPEND, trace, path.name) for path in directory.glob("*_*"))]


def appends(path, trace=WHOLE):
    return [frame(APPEND, trace, path.name, packet) for packet in packets(path.read_bytes())]


def mix(queues, chance):
    """Each queue's items in their order."""
    turns = [iter(queue) for queue in queues]
    order = [turn for turn, queue in zip(turns, queues) for _ in queue]
    chance.shuffle(order)
    return [next(turn) for turn in order]


def sent(top, seed=0):
    """The frames of a recording. Rings, the state and new metadata come in any order."""
    chance = random.Random(seed)
    frames = [GREETING]
    for directory in sorted(path.parent for path in top.rglob("metadata")):
        kind, _, number = directory.name.partition("-")
        trace = WHOLE if directory == top else (1 if kind == "chunk" else 2, int(number))
        own = (put(directory / "state", trace) + put(directory / ".symbols", trace)
               + put(directory / "metadata", trace) * (seed % 4))
        rings = [appends(path, trace) for path in directory.glob("*_*")]
        frames += opening(directory, trace) + mix([own, *rings], chance) + [frame(FINISH, trace)]
    return frames + [frame(CLOSE)]


def without_removals(data):
    """A reader of the pipe sees every chunk, including those that --keep later deletes."""
    kept, offset = [GREETING], len(GREETING)
    while offset < len(data):
        what, _, name, _, payload = struct.unpack_from("<BBHIQ", data, offset)
        end = offset + 16 + name + payload
        if what != REMOVE:
            kept.append(data[offset:end])
        offset = end
    return b"".join(kept)


def piped(frames, *arguments):
    return run("spoor", *arguments, "-", input=b"".join(frames))


def packet_end(packet):
    return struct.unpack_from("<Q", packet, 32)[0]


class Pipe(Case):
    def test_print_shows_what_the_directory_holds(self):
        for trace in *MACHINES, *(path for path in RELEASED.iterdir() if path.is_dir()):
            expected = spoor("print", "--state", trace)
            for seed in range(8):
                with self.subTest((trace, seed)):
                    self.assertTrue(piped(sent(trace, seed), "print", "--state") == expected)

    def test_the_streams_of_the_release(self):
        for name in "channels", "chunks":
            data = (RELEASED / f"{name}.frames").read_bytes()
            run("spoor", "receive", self.work / name, input=without_removals(data))
            self.assertEqual(piped([data], "print", "--json"),
                             spoor("print", "--json", self.work / name))
            with open(RELEASED / f"{name}.frames", "rb") as file:
                self.assertEqual(run("spoor", "print", "-", stdin=file),
                                 spoor("print", self.work / name))

    def test_options_select_alike(self):
        for options in ["-e", "mark"], ["-t", "hog"], ["--from", "0.1", "--to", "0.2"]:
            self.assertEqual(piped(sent(TRACE), "print", *options), spoor("print", *options, TRACE))

    def test_report_gives_the_same_answers(self):
        for trace in *MACHINES, RELEASED / "chunks", RELEASED / "snapshots":
            for options in [], ["--from", "1ms", "--to", "20ms"], ["--from", "-0.1"]:
                with self.subTest((trace, options)):
                    found = json.loads(piped(sent(trace, 1), "report", "--json", *options))
                    expected = report(*options, trace)
                    self.assertEqual(found, expected | {"trace": expected["trace"] | {"path": "-"}})

    def test_a_page_has_its_timeline(self):
        self.assertEqual(piped(sent(TRACE), "report", "--html").partition("<svg")[1:],
                         spoor("report", "--html", TRACE).partition("<svg")[1:])

    def test_chunks_keep_their_own_dates(self):
        trace = self.work / "chunks"
        run("cp", "-r", RELEASED / "chunks", trace)
        run("sed", "-i", r"s/offset_s = 17/offset_s = 16/", trace / "chunk-0002/metadata")
        self.assertIn("a step", spoor("print", trace))
        self.assertEqual(piped(sent(trace), "print"), spoor("print", trace))

    def test_a_cut_stream_gives_what_came_before(self):
        frames = sent(TRACE)
        data = b"".join(frames)
        start = len(b"".join(frames[:3]))
        for size in start, *random.Random(1).sample(range(start, len(data)), 8), len(data) - 1:
            attempt("spoor", "receive", self.work / str(size), input=data[:size])
            done = attempt("spoor", "print", "-", input=data[:size])
            self.assertEqual(done.returncode, 1)
            self.assertIn(b"cut short", done.stderr)
            self.assertEqual(done.stdout.decode(), spoor("print", self.work / str(size)))
        done = attempt("spoor", "report", "--json", "-", input=data[:-1])
        calls = json.loads(done.stdout)["syscalls"]
        self.assertEqual((done.returncode, calls["exact"], calls["calls"]),
                         (1, False, report(TRACE)["syscalls"]["calls"]))

    def test_a_cpu_that_nothing_announced(self):
        frames = opening(TRACE) + put(TRACE / "state")
        frames.remove(frame(APPEND, name="channel0_1"))
        frames += appends(TRACE / "channel0_0") + appends(TRACE / "channel0_1") + [frame(CLOSE)]
        done = attempt("spoor", "print", "--json", "-", input=b"".join([GREETING, *frames]))
        self.assertIn(b"came too late to be put in order", done.stderr)
        self.assertCountEqual([json.loads(line)["clock_ns"] for line in done.stdout.splitlines()],
                              [line["clock_ns"] for line in events(TRACE)])
        self.assertIn("events", piped([GREETING, *frames], "report", "--html"))

    def test_mistakes_are_explained(self):
        for data, words in [(b"", b"no trace arrived"), (b"Welcome to host\n", b"is not what"),
                            (GREETING + frame(CLOSE), b"holds no trace"),
                            (b"".join(sent(TRACE)[:3])[:-1], b"cut short"),
                            (b"".join(sent(TRACE)[:-1]) + frame(10), b"of an unknown type")]:
            done = attempt("spoor", "print", "-", input=data)
            self.assertEqual(done.returncode, 1)
            self.assertIn(words, done.stderr)
        data = b"".join(sent(TRACE))
        self.assertIn(b"not known in advance",
                      attempt("spoor", "print", "--from", "-1ms", "-", input=data).stderr)
        self.assertIn(b"another directory in TMPDIR", attempt(
            "spoor", "print", "-", input=data, env=os.environ | {"TMPDIR": "/no/such"}).stderr)
        self.refused(1, ["print", "-", TRACE], "cannot be merged")
        self.refused(2, ["export", "--to", "perfetto", "-o", self.work / "out", "-"], "receive")

    def test_random_damage(self):
        chance = random.Random(1)
        whole = (RELEASED / "channels.frames").read_bytes()
        for turn in range(60):
            data = bytearray(whole)
            for _ in range(chance.choice([1, 3])):
                data[chance.randrange(len(data))] = chance.randrange(256)
            done = attempt("spoor", ("print", "report")[turn % 2], "-", input=data)
            self.assertIn(done.returncode, (0, 1), (turn, done.stderr))
            self.assertTrue(done.stderr or not done.returncode, turn)


class Live(Case):
    """The pipe stays open, so a reader that waits for its end runs into the alarm."""

    def setUp(self):
        super().setUp()
        self.reader = subprocess.Popen(["spoor", "print", "--json", "-"], stdin=subprocess.PIPE,
                                       stdout=subprocess.PIPE,
                                       env=os.environ | {"TMPDIR": str(self.work)})
        self.addCleanup(self.reader.communicate)
        signal.signal(signal.SIGALRM, lambda *_: self.reader.kill())
        signal.alarm(300)
        self.addCleanup(signal.alarm, 0)
        self.send([GREETING, *opening(TRACE), *put(TRACE / "state")])

    def send(self, frames):
        self.reader.stdin.write(b"".join(frames))
        self.reader.stdin.flush()

    def expect(self, wanted):
        self.assertTrue(wanted)
        self.assertEqual([json.loads(self.reader.stdout.readline())["clock_ns"] for _ in wanted],
                         [line["clock_ns"] for line in wanted])

    def finish(self):
        self.send([frame(CLOSE)])
        self.reader.stdout.read()
        self.assertEqual(self.reader.wait(), 0)

    def test_events_are_printed_once_every_ring_has_passed_them(self):
        firsts = [appends(TRACE / f"channel0_{cpu}")[0] for cpu in (0, 1)]
        horizon = min(packet_end((TRACE / f"channel0_{cpu}").read_bytes()) for cpu in (0, 1))
        self.send(firsts)
        self.expect([line for line in events(TRACE) if line["clock_ns"] < horizon])
        self.reader.send_signal(signal.SIGINT)
        self.finish()

    def test_an_idle_ring_holds_nothing_back_and_what_is_read_takes_no_room(self):
        self.send([*appends(TRACE / "channel0_0"), frame(APPEND, name="channel0_1")])
        self.expect(events("-C", "0", TRACE))
        files = [path.stat() for path in pathlib.Path(f"/proc/{self.reader.pid}/fd").iterdir()
                 if path.readlink().parent == self.work]
        size = (TRACE / "channel0_0").stat().st_size
        self.assertEqual([(file.st_blocks * 512 < size / 2, file.st_mode & 0o777, file.st_nlink)
                          for file in files if file.st_size == size], [(True, 0o600, 0)])
        self.finish()
