#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""report.py KERNEL DIR: check the traces of one section of the benchmarks, and print its table.

Each trace is counted by its tracer's stock reader. A figure stands only if the trace holds the
events that the workload made.
"""

import json
import re
import resource
import struct
import subprocess
import sys
import tempfile
from pathlib import Path

PEERS = ("ftrace", "perf", "lttng")
ROWS = {
    "switch": "`sched_switch`",
    "lseek": "`lseek`, entry and exit",
    "followed": "`lseek`, following a command",
    "contexts": "`lseek`, with eight context fields",
    "openat": "`openat`, entry and exit",
    "ext4": "`ext4_sync_file_enter`, compiled",
    "xfs": "`xfs_dir_fsync`, bridged",
    "filtered": "`sched_switch` rejected by a filter",
    "unselected": "A call that is not selected",
    "timed": "`lseek`, too fast for its filter on `duration`",
    "waits": "A sleep and its wake-up, too short for `--waits`",
    "idle": "Module loaded, nothing enabled",
    "kprobe": "A kernel function, entry and return",
    "kfetch": "The same, with a string and a member",
    "uprobe": "A user function with a string, entry and return",
    "usdt": "A USDT probe",
}


def output(*command):
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def number(pattern, text):
    found = re.search(pattern, text, re.MULTILINE)
    return int(found[1]) if found else 0


def count(path):
    """The events in a measurement's trace, and their bytes."""
    if (path / "stats").exists():
        stats = (path / "stats").read_text()
        return number(r"^entries: (\d+)", stats), number(r"^bytes: (\d+)", stats)
    if (path / "shown").exists():
        return 2 * int((path / "shown").read_text()), 0
    if (path / "strace.txt").exists():
        # A call counts as its entry and its exit, as with the other tracers.
        return 2 * len(re.findall(rb"(?m)^\d+ +\w+\(", (path / "strace.txt").read_bytes())), 0
    if (path / "perf.data").exists():
        stats = output("perf", "report", "--force", "--stats", "-i", path / "perf.data")
        # The size of the data section, in the file's header.
        with open(path / "perf.data", "rb") as file:
            size = int.from_bytes(file.read(56)[48:], "little")
        return number(r"SAMPLE events: +(\d+)", stats), size
    if (path / "trace.dat").exists():
        with subprocess.Popen(["trace-cmd", "report", "-N", "-i", path / "trace.dat"],
                              stdout=subprocess.PIPE) as reader:
            return sum(bool(re.search(rb"\] +\d+\.\d+: ", line)) for line in reader.stdout), 0
    stats = output("babeltrace2", path / "trace", "-c", "sink.utils.counter", "-p", "step=+0")
    streams = [f for f in (path / "trace").rglob("channel*") if f.is_file()]
    return number(r"(\d+) Event message", stats), sum(f.stat().st_size for f in streams)


def read(path):
    result = {k: int(v) for k, v in map(str.split, (path / "result").read_text().splitlines())}
    if result["least"]:
        result["events"], result["bytes"] = count(path)
        if not result["least"] <= result["events"] <= (result["most"] or result["events"]):
            sys.exit(f"{path} holds {result['events']} events, "
                     f"not {result['least']} to {result['most'] or 'more'}")
    return result | {"path": path}


def table(title, header, rows):
    lines = [header] + [[f"{c:,.0f}" if isinstance(c, (int, float)) else c for c in row]
                        for row in rows]
    widths = [max(map(len, column)) for column in zip(*lines)]
    lines.insert(1, ["-" * widths[0]] + ["-" * (width - 1) + ":" for width in widths[1:]])
    print(f"\n{title}, on {sys.argv[1]}\n")
    for first, *rest in lines:
        cells = [first.ljust(widths[0])] + [c.rjust(w) for c, w in zip(rest, widths[1:])]
        print("| " + " | ".join(cells) + " |")


def tracers_of(rows):
    return list(dict.fromkeys(t for row in rows.values() for t in row if t != "none"))


def added(row, tracer):
    return (row[tracer]["ns"] - row["none"]["ns"]) / row[tracer]["operations"]


def probe(rows):
    tracers = tracers_of(rows)
    lines = []
    for name, row in rows.items():
        cost = {t: round(added(row, t)) for t in tracers if t in row}
        # On 6.1 these two do not record the path, so their figures are not compared.
        pathless = ("ftrace", "perf") if (name, sys.argv[1]) == ("openat", "6.1") else ()
        peers = [cost[t] for t in PEERS if t in cost and t not in pathless]
        lead = f"{min(peers) / cost['spoor']:.1f}" if peers and cost.get("spoor", 0) > 0 else ""
        untraced = row["none"]["ns"] / row["none"]["operations"]
        lines.append([ROWS[name], untraced, *(cost.get(t, "") for t in tracers), lead])
    table("Instructions added to one operation",
          ["Operation", "untraced", *tracers, "best peer / spoor"], lines)

    lines = [[ROWS[name], *(events * rows[name][t]["bytes"] / rows[name][t]["events"]
                            for t in tracers)]
             for name, events in (("switch", 1), ("lseek", 2)) if name in rows]
    if lines:
        table("Bytes for one operation", ["Operation", *tracers], lines)


def file(rows):
    table("The whole way to a file", ["Tracer", "instructions an event"],
          [[t, added(rows["lseek"], t) / 2] for t in tracers_of(rows)])


def rate(rows):
    table("The highest rate with nothing lost", ["Tracer", "events in 10^9 instructions"],
          [[t, round(2e9 * r["operations"] / r["ns"], -3)] for t, r in rows["lseek"].items()])


def workload(rows):
    row = rows["tar"]
    table("tar, with scheduling and all calls recorded", ["Tracer", "events", "slowdown"],
          [[t, row[t]["events"], f"{row[t]['ns'] / row['none']['ns'] - 1:.1%}"]
           for t in tracers_of(rows)])


def growth(rows):
    enabled = {"lseek": "`lseek`", "calls": "every call", "all-but-raw": "every call and event"}
    lines = []
    for name, row in rows.items():
        cpus, events = name.split("-", 1)
        lines.append([enabled[events], cpus, added(row, "spoor")])
    table("Growth", ["Enabled", "CPUs", "instructions added to `lseek`"], lines)


def memory(rows):
    rows = {name: row["spoor"] for name, row in rows.items()}
    base = rows["loaded"]["kernel_kib"]
    lines = [["Kernel: the module, loaded", base - rows["unloaded"]["kernel_kib"]]]
    for row in rows.values():
        if "buffers_kib" in row:
            lines.append([f"Kernel: recording into {row['buffers_kib']:,} KiB of sub-buffers",
                          row["kernel_kib"] - base])
        elif "parent_kib" in row:
            lines.append([f"Recorder: peak after {row['operations']:,} calls", row["parent_kib"]])
    table("Memory", ["What", "KiB"], lines)


def start(rows):
    table("Starting and stopping with everything enabled", ["Tracer", "start, ms", "stop, ms"],
          [[t, (r["clock"] - r["began"]) / 1e6, (r["ended"] - r["clock"]) / 1e6]
           for t, r in rows["all"].items()])


def cost(*command: object, runs: int = 5) -> tuple[float, float]:
    """The least CPU time of the runs, or of as many as begin within 5 s, and the peak in MiB."""
    times: list[float] = []
    while len(times) < runs and sum(times) < 5:
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        done = subprocess.run(["time", "-f", "%M", *map(str, command)], check=True,
                              stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        times.append(after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime)
    return min(times), int(done.stderr.split()[-1]) / 1024


def reading_commands(tracer: str, path: Path) -> dict[str, list]:
    if tracer == "ftrace":
        return {"`trace-cmd report`": ["trace-cmd", "report", "-i", path / "trace.dat"]}
    if tracer == "perf":
        return {"`perf script`": ["perf", "script", "--force", "-i", path / "perf.data"]}
    trace = path / "trace"
    length = json.loads(output("spoor", "report", "--json", trace))["trace"]["duration_ns"]
    window = ["--from", f"{length // 2}ns", "--to", f"{length // 2 + length // 100}ns"]
    commands = {"`babeltrace2 -o dummy`": ["babeltrace2", "-o", "dummy", trace]}
    for words in "report", "print", "print --json", "export --to perfetto -o -":
        commands[f"`spoor {words}`"] = ["spoor", *words.split(), trace]
    for word in "report", "print":
        commands[f"`spoor {word}`, 1% from the middle"] = ["spoor", word, *window, trace]
    return commands


def make_up_threads(source: Path, trace: Path, threads: int) -> None:
    """Write a trace with the metadata of `source`, in which each thread makes one lseek call."""
    metadata = (source / "metadata").read_text()
    enter, leave = (number(rf'"syscall_{side}_lseek";\s+id = (\d+)', metadata)
                    for side in ("entry", "exit"))
    start, batch = number(r"trace_begin = (\d+)", metadata), 10000
    (trace / "metadata").write_text(metadata)
    with open(trace / "channel0_0", "wb") as file:
        for sequence, first in enumerate(range(0, threads, batch)):
            begin = start + 2 * first
            body = b"".join(struct.pack("<IiIqIIiq", (begin + 2 * i) % 2**20 << 12 | enter,
                                        1000 + first + i, 3, 0, 0,
                                        (begin + 2 * i + 1) % 2**20 << 12 | leave,
                                        1000 + first + i, 0) for i in range(batch))
            bits = 8 * (72 + len(body))
            file.write(struct.pack("<IIQIIQQQQQQ", 0xc1fc1fc1, 0, 2 * first, 0, 2 * batch, begin,
                                   begin + 2 * batch, bits, bits, sequence, 0) + body)


def dead_threads(source: Path) -> None:
    lines = []
    for threads in 200000, 2000000:
        with tempfile.TemporaryDirectory() as trace:
            make_up_threads(source, Path(trace), threads)
            calls = json.loads(output("spoor", "report", "--json", trace))["syscalls"]["calls"]
            if [call["count"] for call in calls] != [threads]:
                sys.exit(f"the made-up trace does not hold {threads} calls")
            lines.append([threads, *(cost("spoor", word, trace, runs=1)[1]
                                     for word in ("report", "print"))])
    table("Peak memory with threads that leave no exit event",
          ["Threads", "`spoor report`, MiB", "`spoor print`, MiB"], lines)


def reading(rows: dict) -> None:
    for name, row in rows.items():
        costs = {label: (result["events"], *cost(*command)) for tracer, result in row.items()
                 for label, command in reading_commands(tracer, result["path"]).items()}
        base = costs.get("`babeltrace2 -o dummy`")
        table(f"Reading the {name} trace",
              ["Command", "events", "CPU time, ms", "times faster", "peak, MiB"],
              [[label, events, 1000 * seconds, f"{base[1] / seconds:.1f}" if base else "", peak]
               for label, (events, seconds, peak) in costs.items()])
    if "spoor" in rows.get("calls", {}):
        dead_threads(rows["calls"]["spoor"]["path"] / "trace")


def samples(tracer: str, result: dict) -> int:
    """Spoor's events include its statement of the machine's state, and perf's do not."""
    if tracer == "perf":
        return result["events"]
    return output("spoor", "print", "--json", "-e", "sample",
                  result["path"] / "trace").count('"event":"sample"')


def sample(rows: dict) -> None:
    table("One sample, with a copy of up to 8 KiB", ["Stack", "Tracer", "instructions", "bytes"],
          [[name, t, (r["ns"] - row["none"]["ns"]) / (r["ns"] * r["hz"] / 1e9),
            r["bytes"] / samples(t, r)]
           for name, row in rows.items() for t, r in row.items() if t != "none"])


def profile(rows: dict) -> None:
    commands = {"spoor": ["spoor", "report", "--only", "profile"],
                "perf": ["perf", "report", "--force", "--stdio", "--no-inline", "-g", "none", "-i"]}
    files = {"spoor": "trace", "perf": "perf.data"}
    costs = {t: (samples(t, r), *cost(*commands[t], r["path"] / files[t]))
             for t, r in rows["python"].items()}
    table("Reporting a profile of Python", ["Tracer", "samples", "CPU time, ms", "peak, MiB"],
          [[t, events, 1000 * seconds, peak] for t, (events, seconds, peak) in costs.items()])


def live(rows: dict) -> None:
    table("The highest rate that is shown with nothing lost",
          ["Tracer", "calls in 10^9 instructions"],
          [[t, round(1e9 * r["operations"] / r["ns"], -3)] for t, r in rows["lseek"].items()])


def live_memory(rows: dict) -> None:
    table("Memory of a live recording",
          ["Tracer", "processes", "viewer, KiB", "its files, KiB", "recorder, KiB"],
          sorted([t, int(name), r["viewer_kib"], r["files_kib"], r["recorder_kib"]]
                 for name, row in rows.items() for t, r in row.items()))


def main():
    top = Path(sys.argv[2])
    if not (top / "index").exists():
        return
    rows = {}
    for name in dict.fromkeys((top / "index").read_text().split()):
        section, row, tracer = name.split("/")
        rows.setdefault(row, {})[tracer] = read(top / name)
    sections = (probe, file, rate, workload, growth, memory, start, reading, sample, profile,
                live, live_memory)
    {function.__name__: function for function in sections}[section](rows)


if __name__ == "__main__":
    main()
