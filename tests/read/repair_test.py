# SPDX-License-Identifier: GPL-2.0
"""What a reader advises is run, and must work; repair loses nothing and keeps to spoor's files."""

import fcntl
import os
import random
import re
import shutil
import struct
import subprocess

from common import FIXTURES, HEAD, RELEASED, TRACE, Case, attempt, events, packets, run, spoor

FIELDS = dict(magic=(0, 4), stream_id=(4, 4), records_before=(8, 8), cpu_id=(16, 4),
              records=(20, 4), timestamp_begin=(24, 8), timestamp_end=(32, 8),
              content_size=(40, 8), packet_size=(48, 8), packet_seq_num=(56, 8),
              events_discarded=(64, 8))
CHUNKS = RELEASED / "chunks"
# Unquoted, this name would break any command that a message advises.
AWKWARD = "it's a $trace"


def empty_packet_after(packet):
    layout = ("<" if packet[1:2] == b"\x1f" else ">") + "IIQIIQQQQQQ"
    head = dict(zip(FIELDS, struct.unpack_from(layout, packet)))
    head.update(records_before=head["records_before"] + head["records"], records=0,
                timestamp_begin=head["timestamp_end"], content_size=8 * HEAD.size,
                packet_size=8 * HEAD.size, packet_seq_num=head["packet_seq_num"] + 1)
    return struct.pack(layout, *head.values())


def contents(top):
    return {str(path.relative_to(top)): path.read_bytes()
            for path in top.rglob("*") if path.is_file()}


def advice(done):
    found = re.search(r"(?:Try '|with: )(spoor repair .*(?=', which)|(?:find|mv) .*)",
                      done.stderr.decode())
    return found and found[1]


class Agreement(Case):
    def prepare(self, machine):
        """A trace in which one stream has several packets, and metadata for its events alone."""
        self.whole = self.work / machine
        shutil.copytree(FIXTURES / machine, self.whole)
        used = {event["event"] for event in events("--state", self.whole)}
        metadata = self.whole / "metadata"
        metadata.write_text(re.sub(r'(?ms)^event {\n\tname = "(\w+)";.*?^};\n\n',
                                   lambda event: event[0] if event[1] in used else "",
                                   metadata.read_text()))
        self.stream = max(self.whole.glob("channel0_*"),
                          key=lambda path: len(packets(path.read_bytes()))).name
        self.packets = packets((self.whole / self.stream).read_bytes())
        self.packets.append(empty_packet_after(self.packets[-1]))
        self.assertGreaterEqual(len(self.packets), 3)
        (self.whole / self.stream).write_bytes(b"".join(self.packets))

    def machines(self):
        for machine in "x86_64", "s390x":
            self.prepare(machine)
            yield machine

    def check(self, name, data, case):
        """Return the stream after repair, or None if the reader did not advise that."""
        trace = self.work / AWKWARD
        shutil.rmtree(trace, ignore_errors=True)
        shutil.copytree(self.whole, trace)
        (trace / name).write_bytes(data)
        before = contents(trace)
        read = attempt("spoor", "print", "--state", trace)
        case = (case, read.stderr)
        self.assertIn(read.returncode, (0, 1), case)
        if b"read another copy" in read.stderr:
            self.assertNotIn(b"spoor repair", read.stderr, case)
            return None
        self.assertEqual(bool(advice(read)), read.returncode == 1, case)
        if advice(read):
            repaired = attempt("sh", "-c", advice(read))
            self.assertEqual(repaired.returncode, 0, (case, repaired.stderr))
            self.assertNotIn(b"nothing was changed", repaired.stderr, case)
        else:
            repaired = attempt("spoor", "repair", trace)
        after = contents(trace)
        self.assertEqual(repaired.returncode, 0, (case, repaired.stderr))
        if after == before:
            self.assertEqual(read.returncode, 0, case)
        else:
            for reader in ["spoor", "print"], ["spoor", "report"], ["babeltrace2", "-o", "dummy"]:
                done = attempt(*reader, trace)
                self.assertEqual(done.returncode, 0, (case, reader, done.stderr[-500:]))
            self.nothing_is_lost(before, after, case)
        return after[name] if advice(read) else None

    def nothing_is_lost(self, before, after, case):
        """The saved pieces, put back at their offsets, give each file again but for an end."""
        for name, data in before.items():
            pieces = sorted((int(saved.rpartition(".")[2]), piece)
                            for saved, piece in after.items() if saved.startswith(f".{name}."))
            joined = after[name]
            for offset, piece in pieces:
                joined = joined[:offset] + piece + joined[offset:]
            self.assertTrue(data.startswith(joined), (name, case))
            self.assertLessEqual(len(data[len(joined):].rstrip(b"\0")), HEAD.size, (name, case))

    def with_damage(self, index, offset, mask):
        damaged = list(self.packets)
        damaged[index] = bytearray(damaged[index])
        damaged[index][offset] ^= mask
        return b"".join(damaged)

    def test_every_field_of_a_header(self):
        chance = random.Random(1)
        for machine in self.machines():
            last = len(self.packets) - 1
            for field, (start, size) in FIELDS.items():
                advised = 0
                for index, byte in (0, 0), (1, size - 1), (last, chance.randrange(size)), \
                        (1, size // 2), (1, 0):
                    mask = chance.randrange(1, 256)
                    case = (machine, field, index, byte, mask)
                    left = self.check(self.stream, self.with_damage(index, start + byte, mask),
                                      case)
                    if left is not None:
                        advised += 1
                        self.assertEqual(len(packets(left)), last, case)
                self.assertTrue(advised, (machine, field))

    def test_damage_among_the_records(self):
        for machine in self.machines():
            first, *rest = self.packets
            data = first[:HEAD.size] + b"\xff" * (len(first) - HEAD.size) + b"".join(rest)
            self.assertEqual(self.check(self.stream, data, machine), b"".join(rest))
            chance = random.Random(2)
            damage = [(chance.randrange(HEAD.size, len(first)), chance.randrange(1, 256))
                      for _ in range(25)]
            left = {self.check(self.stream, self.with_damage(0, *each), (machine, each))
                    for each in damage}
            self.assertEqual(left, {None, b"".join(rest)})

    def test_the_end_of_a_file(self):
        chance = random.Random(3)
        for machine in self.machines():
            whole, start = b"".join(self.packets), b"".join(self.packets[:-2])
            for size in 1, 3, 4, 40, HEAD.size - 1, HEAD.size, HEAD.size + 1:
                data = whole[:len(start) + size]
                self.assertEqual(self.check(self.stream, data, (machine, size)), start)
            for tail in b"\0", bytes(9000), b"notes\n", chance.randbytes(500), self.packets[0]:
                self.assertEqual(self.check(self.stream, whole + tail, (machine, tail[:9])), whole)
            for name in self.stream, "state":
                for data in bytes(5000), whole[:2], whole[:HEAD.size + 9], chance.randbytes(99):
                    self.assertEqual(self.check(name, data, (machine, name, data[:9])), b"")

    def test_packets_behind_a_hole_are_kept(self):
        for machine in self.machines():
            first, second, *rest = self.packets
            for hole in bytes(len(second)), second[9:]:
                left = self.check(self.stream, b"".join([first, hole, *rest]), machine)
                self.assertEqual(left, b"".join([first, *rest]))


class Repair(Case):
    def follow(self, trace, *words):
        done = attempt("spoor", "print", trace)
        self.assertEqual(done.returncode, 1, done.stderr)
        for word in words:
            self.assertIn(word, done.stderr)
        self.assertEqual(advice(attempt("spoor", "repair", trace)), advice(done))
        run("sh", "-c", advice(done), stdin=subprocess.DEVNULL)

    def test_other_files_are_left_alone(self):
        for name, data in ("disk.img", bytes(9000)), ("disk_1", bytes(9000)), \
                ("video_2", bytes(4) + b"ftyp" * 99), ("old", (TRACE / "state").read_bytes()[:99]):
            trace = self.copy(name)
            (trace / name).write_bytes(data)
            (trace / "chunk-0001").mkdir()
            (trace / "chunk-0001/.unfinished").write_text("mine")
            before = contents(trace)
            for command in "print", "repair":
                self.refused(1, [command, trace], name, "Move it out")
            self.assertTrue(contents(trace) == before, name)

    def test_a_trace_that_babeltrace_converted_is_not_ours(self):
        # Later versions write CTF 2 unless told otherwise, and 2.0 cannot be told.
        ctf1 = "" if " 2.0." in run("babeltrace2", "--version") else ',ctf-version="1"'
        run("babeltrace2", CHUNKS / "chunk-0001", "-c", "sink.ctf.fs", "-p",
            f'path="{self.work}/copy",assume-single-trace=true{ctf1}')
        before = contents(self.work)
        self.assertIn(b'tracer_name = "spoor"', before["copy/metadata"])
        self.refused(1, ["repair", self.work / "copy"], "left alone")
        self.assertTrue(contents(self.work) == before)
        self.assertIn("syscall_entry_lseek", spoor("print", self.work / "copy"))

    def test_another_tracer_s_damaged_stream_is_to_be_hidden(self):
        trace = shutil.copytree(FIXTURES / "merged/ust", self.work / AWKWARD)
        good, bad = sorted(trace.glob("small_*"),
                           key=lambda path: b"before" not in path.read_bytes())
        bad.write_bytes(bad.read_bytes()[:-9])
        done = attempt("spoor", "print", trace)
        self.assertIn(b"hide this one", done.stderr)
        run("sh", "-c", advice(done))
        self.assertIn("before", spoor("print", trace))

    def test_a_trace_whose_metadata_is_damaged_is_not_called_whole(self):
        trace = self.copy()
        (trace / "metadata").write_bytes((TRACE / "metadata").read_bytes()[:-30])
        before = contents(trace)
        self.refused(1, ["repair", trace], "metadata is damaged", "line ")
        self.assertTrue(contents(trace) == before)

    def test_a_newer_format_is_left_alone(self):
        trace = self.copy()
        (trace / "metadata").write_text(
            (TRACE / "metadata").read_text().replace("spoor_format = 1", "spoor_format = 2"))
        (trace / "channel0_0").write_bytes((TRACE / "channel0_0").read_bytes()[:-1])
        before = contents(trace)
        self.refused(1, ["repair", trace], "newer spoor")
        self.assertTrue(contents(trace) == before)

    def test_a_second_repair_keeps_the_first_one_s_copy(self):
        path = self.copy() / "channel0_0"
        whole = path.read_bytes()
        path.chmod(0o640)
        for tail in b"one", b"two":
            path.write_bytes(whole + tail)
            spoor("repair", path.parent)
        saved = sorted(path.parent.glob(".channel0_0.*"))
        self.assertEqual([copy.read_bytes() for copy in saved], [b"one", b"two"])
        self.assertEqual(saved[0].stat().st_mode & 0o777, 0o640)

    def test_repair_is_not_advised_through_a_link(self):
        path = self.copy() / "channel0_0"
        (self.work / "outside").write_bytes(path.read_bytes()[:-1])
        path.unlink()
        path.symlink_to("../outside")
        done = attempt("spoor", "print", path.parent)
        self.assertIn(b"cp -rL", done.stderr)
        self.assertNotIn(b"spoor repair", done.stderr)

    def test_compressed_files_are_to_be_unpacked(self):
        expected = events(CHUNKS)
        for number, pack in enumerate(["gzip", "xz", "zstd -q --rm", "bzip2", "lz4 -qm --rm"]):
            for files in "*/*", "chunk-0002/metadata", "*/channel0_0":
                top = self.work / f"{AWKWARD} {number}{files[-1]}"
                shutil.copytree(CHUNKS, top)
                run("sh", "-c", f"{pack} {files}", cwd=top)
                self.follow(top, b"is compressed")
                self.assertEqual(events(top), expected)

    def test_a_compressed_file_under_its_own_name(self):
        for name in "metadata", "channel0_0":
            trace = self.copy(f"{AWKWARD} {name}")
            run("sh", "-c", f"gzip {name} && mv {name}.gz {name}", cwd=trace)
            self.follow(trace, b"is compressed")
            self.assertTrue(contents(trace) == contents(TRACE))

    def test_a_compressed_copy_beside_its_original_is_a_stray(self):
        trace = self.copy()
        run("gzip", "-k", trace / "channel0_0")
        self.refused(1, ["print", trace], "channel0_0.gz", "Move it out")


class Live(Case):
    """The test holds a directory's lock, as a recorder does."""

    def setUp(self):
        super().setUp()
        self.top = self.work / "top"
        shutil.copytree(CHUNKS, self.top)

    def lock(self, path):
        fd = os.open(path, os.O_RDONLY)
        self.addCleanup(os.close, fd)
        fcntl.flock(fd, fcntl.LOCK_EX)

    def test_a_snapshot_that_is_not_finished(self):
        hidden = self.top / ".snapshot-0001"
        (self.top / "chunk-0002").rename(hidden)
        self.refused(0, ["print", self.top], hidden, f"'spoor repair {self.top}'")
        spoor("repair", self.top)
        self.assertEqual(len(events(self.top)), len(events(CHUNKS)))
        (self.top / "snapshot-0001").rename(hidden)
        self.lock(hidden)
        self.refused(0, ["print", self.top], hidden, "still being written")
        self.assertEqual(events(self.top), events(CHUNKS / "chunk-0001"))

    def test_a_chunk_that_is_being_removed(self):
        (self.top / "chunk-0001/metadata").unlink()
        self.refused(0, ["print", self.top], "chunk-0001", "left out")
        self.assertEqual(events(self.top), events(CHUNKS / "chunk-0002"))
