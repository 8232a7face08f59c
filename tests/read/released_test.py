# SPDX-License-Identifier: GPL-2.0
"""The release's traces read as they did with the release's tools. JSON may grow, but not change."""

import hashlib
import json
import lzma
import re
import shutil

from common import HERE, Case, attempt, run, spoor

RELEASED = HERE.parent / "fixtures/released"
TRACES = ["channels-frames", "chunks", "chunks-frames", "contexts", "kprobes", "snapshots",
          "system"]

# A section's sentences are for people, and may be reworded.
PROSE = re.compile(r"\.\w+\.(summary|caveats|needs)")

# In these, the last five calls are made while another CPU is dropping events. The release timed
# them, though each exit might be that of a later call. Their times are now given as upper bounds.
BOUNDED = {"chunks": 5, "chunks-frames": 5}
CALL_TIMES = re.compile(r"\.syscalls\.(calls\[0]\.(timed|\w+_ns|histogram)|slowest|histogram)")


def changes(old, new, path=""):
    """Each way in which a value is not the old one with some more keys."""
    if type(old) is not type(new):
        yield f"{path} was {old!r} and is {new!r}"
    elif PROSE.fullmatch(path):
        return
    elif isinstance(old, dict):
        for key, value in old.items():
            if key in new:
                yield from changes(value, new[key], f"{path}.{key}")
            else:
                yield f"{path}.{key} is gone"
    elif isinstance(old, list):
        if len(old) != len(new):
            yield f"{path} had {len(old)} elements and has {len(new)}"
        for index, pair in enumerate(zip(old, new)):
            yield from changes(*pair, f"{path}[{index}]")
    elif old != new:
        yield f"{path} was {old!r} and is {new!r}"


def parse_lines(text):
    return [json.loads(line) for line in text.split("\n")[:-1]]


def expected(trace, what):
    return lzma.decompress((RELEASED / f"expected/{trace}.{what}.xz").read_bytes()).decode()


def contents(directory):
    return {path: path.read_bytes() for path in directory.rglob("*") if path.is_file()}


class Released(Case):
    def setUp(self):
        super().setUp()
        shutil.copytree(RELEASED / "traces", self.work, dirs_exist_ok=True)
        for frames in self.work.glob("*.frames"):
            with frames.open("rb") as stream:
                run("spoor", "receive", self.work / f"{frames.stem}-frames", stdin=stream)

    def each(self, check):
        for trace in TRACES:
            with self.subTest(trace):
                check(trace)

    def assert_only_grew(self, old, new):
        self.assertEqual(list(changes(old, new))[:5], [])

    def test_the_headers_are_the_released_ones(self):
        digest = hashlib.sha256(b"".join(
            path.read_bytes() for path in sorted((RELEASED / "include").iterdir())))
        self.assertEqual(digest.hexdigest(),
                         "4870eaf6556cb05c3c6f7726a7fcbc0e4e0f19062c93e0cff92c15d7aa08ee81")

    def test_the_comparison_allows_new_keys_and_nothing_else(self):
        old = {"a": {"n": 1, "rows": [{"x": None}], "summary": "Some."}}
        self.assert_only_grew(
            old, {"a": {"n": 1, "rows": [{"x": None, "y": 2}], "summary": "More."}, "b": 3})
        for change in [{"n": 2}, {"n": 1.0}, {"n": True}, {"n": "1"}, {"rows": []}, {"rows": [{}]},
                       {"rows": [{"x": 0}]}, {"rows": [{"x": None}] * 2}, {"summary": []}]:
            self.assertTrue(list(changes(old, {"a": old["a"] | change})), change)

    def test_the_fixtures_hold_what_they_are_for(self):
        for trace, *parts in [
            ("system", '"event":"state_', '"event":"sched_switch"', '"path":"/no/such/file"'),
            ("chunks", '"lost":"dropped"'),
            ("snapshots", '"lost":"earlier"', '"event":"mark"'),
            ("contexts", '"procname":"numbered"', '"perf_page_faults":'),
            ("kprobes", '"event":"kprobe_return_ksys_lseek"', '"ksys_lseek+0x'),
            ("chunks-frames", '"event":"syscall_exit_lseek"'),
            ("channels-frames", '"event":"sched_process_exit"', '"lost":"earlier"'),
        ]:
            for part in parts:
                self.assertTrue(part in expected(trace, "events"), f"{trace} lacks {part}")
        self.assertNotIn('"needs"', expected("system", "report"))

    def test_print_gives_the_same_events(self):
        def check(trace):
            lines = parse_lines(spoor("print", "--json", "--state", self.work / trace))
            bounded = [line for line in lines if "duration_at_most_ns" in line]
            self.assertEqual(len(bounded), BOUNDED.get(trace, 0))
            for line in bounded:
                self.assertIsNone(line["duration_ns"])
                line["duration_ns"] = line["duration_at_most_ns"]
            self.assert_only_grew(parse_lines(expected(trace, "events")), lines)
        self.each(check)

    def test_report_gives_the_same_answers(self):
        def check(trace):
            old = json.loads(expected(trace, "report"))
            new = json.loads(run("spoor", "report", "--json", trace, cwd=self.work))
            if trace not in BOUNDED:
                self.assert_only_grew(old, new)
                return
            self.assertEqual([text for text in changes(old, new) if not CALL_TIMES.match(text)], [])
            was, now = old["syscalls"]["calls"][0], new["syscalls"]["calls"][0]
            bounds = [call["at_most_ns"] for call in new["syscalls"]["bounded"]]
            self.assertEqual((now["timed"] + BOUNDED[trace], now["total_ns"] + sum(bounds)),
                             (was["timed"], was["total_ns"]))
        self.each(check)

    def test_babeltrace2_finds_those_events_too(self):
        def check(trace):
            done = attempt("babeltrace2", "--clock-cycles", *(
                path.parent for path in (self.work / trace).rglob("metadata")))
            self.assertEqual(done.returncode, 0, done.stderr)
            found = re.findall(rb"^\[(\d{20})\] \(\S+\) fixture (?!state_)(\w+): ", done.stdout,
                               re.M)
            self.assertEqual(sorted((int(clock), name.decode()) for clock, name in found), sorted(
                (event["clock_ns"], event["event"])
                for event in parse_lines(expected(trace, "events"))
                if not event.get("event", "state_").startswith("state_")))
        self.each(check)

    def test_the_other_commands_take_them(self):
        def check(trace):
            path = self.work / trace
            before = contents(path)
            self.assertIn("</html>", spoor("report", "--html", path))
            spoor("export", "--to", "perfetto", path, "-o", f"{path}.perfetto")
            spoor("export", "--to", "lttng", path, "-o", f"{path}.lttng")
            self.assertEqual(attempt("babeltrace2", f"{path}.lttng").returncode, 0)
            spoor("repair", path)
            self.assertTrue(contents(path) == before, "repair changed a whole trace")
        self.each(check)
