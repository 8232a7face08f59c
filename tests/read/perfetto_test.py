# SPDX-License-Identifier: GPL-2.0
"""The Perfetto export, as protoc decodes it."""

import ast
import collections

from common import HERE, MACHINES, TRACE, Case, attempt, events, only, spoor

GETPPID = {"x86_64": 110, "aarch64": 173}
UNKNOWN_TID, UNKNOWN_STATE = 1 << 22, 0x40


def parse(text):
    """protoc's text, as nested dictionaries of lists."""
    stack = [collections.defaultdict(list)]
    for line in map(str.strip, text.splitlines()):
        name, _, value = line.partition(": ")
        assert not name[0].isdigit(), f"a field that the schema lacks: {line}"
        if line == "}":
            stack.pop()
        elif value:
            stack[-1][name].append(ast.literal_eval(value.replace("true", "True", value == "true")))
        else:
            stack.append(collections.defaultdict(list))
            stack[-2][name.removesuffix(" {")].append(stack[-1])
    return stack[0]


def is_added(kind, body):
    """Whether it is a switch that bounds what is known. In a whole trace, those are at its ends."""
    return kind == "sched_switch" and (max(body["prev_pid"] + body["next_pid"]) >= UNKNOWN_TID or
                                       body["prev_state"] == [UNKNOWN_STATE])


class Perfetto(Case):
    def export(self, trace):
        """The packets, and each event but the added switches as (time, CPU, tid, kind, body)."""
        spoor("export", "--to", "perfetto", trace, "-o", self.work / "out")
        done = attempt("protoc", "--decode=Trace", f"-I{HERE}", "perfetto.proto",
                       input=(self.work / "out").read_bytes())
        self.assertEqual((done.returncode, done.stderr), (0, b""))
        packets = parse(done.stdout.decode())["packet"]
        flat = []
        for bundle in (bundle for packet in packets for bundle in packet["ftrace_events"]):
            for event in bundle["event"]:
                kind = only(set(event) - {"timestamp", "pid"})
                flat.append((event["timestamp"][0], bundle["cpu"][0], event["pid"][0], kind,
                             event[kind][0]))
        kept = [event for event in flat if not is_added(*event[3:])]
        self.assertLessEqual(len(flat) - len(kept), 3 * len({cpu for _, cpu, *_ in flat}))
        return packets, kept

    def test_every_event_is_there(self):
        for trace in MACHINES:
            packets, flat = self.export(trace)
            self.assertEqual(packets[0]["system_info"][0]["utsname"][0]["machine"], [trace.name])
            self.assertEqual(
                sorted((time, cpu, tid, body["event_name"][0] if kind == "generic" else kind)
                       for time, cpu, tid, kind, body in flat
                       if kind not in ("print", "sys_enter", "sys_exit")),
                sorted((e["clock_ns"], e["cpu"], e["tid"], e["event"]) for e in events(trace)))

    def test_tracks_have_the_kernels_values(self):
        source = {(e["clock_ns"], e["cpu"], e["event"]): e["fields"] for e in events(TRACE)}
        kinds = set()
        for time, cpu, _, kind, body in self.export(TRACE)[1]:
            fields = source.get((time, cpu, kind))
            if fields and "<b>" not in str(fields):
                self.assertEqual({name: value for name, (value,) in body.items()}, fields)
                kinds.add(kind)
        self.assertLessEqual({"sched_switch", "sched_waking", "softirq_entry", "softirq_exit",
                              "task_newtask", "task_rename"}, kinds)

    def test_calls_are_slices(self):
        for trace in MACHINES:
            flat = self.export(trace)[1]
            count = len(events("-e", "syscall_exit_getppid", trace))
            self.assertGreaterEqual(count, 100)
            if trace.name in GETPPID:
                ends = [kind for *_, kind, body in flat if body["id"] == [GETPPID[trace.name]]]
                self.assertEqual(collections.Counter(ends), {"sys_enter": count, "sys_exit": count})
            else:
                ends = [body["buf"][0][0] for *_, kind, body in flat
                        if kind == "print" and body["buf"][0].endswith("|getppid\n")]
                self.assertEqual(collections.Counter(ends), {"B": count, "E": count})

    def test_marks_threads_and_arguments(self):
        packets, flat = self.export(TRACE)
        marks = [body["buf"][0].split("|") for *_, kind, body in sorted(flat, key=lambda e: e[0])
                 if kind == "print" and body["buf"][0][0] == "I"]
        self.assertEqual([text for _, _, text in marks],
                         ["calls begin\n", "calls end\n",
                          '"><img src=x>\\x7c\\x1b[31m\\nsecond line\n'])
        self.assertIn({"tid": [2], "name": ["kthreadd"], "tgid": [2]},
                      [thread for packet in packets for tree in packet["process_tree"]
                       for thread in tree["threads"]])
        self.assertEqual(sum(field["str_value"] == ["/no/such/file"]
                             for *_, body in flat for field in body["field"]), 7)

    def test_a_missing_file_is_told_of(self):
        trace = self.copy()
        (trace / "channel0_0").unlink()
        times = [e["clock_ns"] for e in events(TRACE)]
        with open(trace / "metadata", "a") as metadata:
            metadata.write(f'env {{\n\trecording_begin = {times[0]};\n\tstreams_0 = "0-1";\n'
                           f'\ttrace_end = {times[-1]};\n}};\n')
        for form in "perfetto", "lttng":
            done = attempt("spoor", "export", "--to", form, trace, "-o", self.work / form)
            self.assertEqual(done.returncode, 0)
            self.assertEqual(done.stderr.count(b"channel0_0' is missing"), 1, done.stderr)
