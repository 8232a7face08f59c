# SPDX-License-Identifier: GPL-2.0
"""Descriptors' names in made-up traces, whose truth is known: right or absent, and never stale."""

import collections
import dataclasses
import random
import struct

import synthetic
from common import Case, events, report, run, spoor

CLONE_FS, CLONE_FILES, CLONE_THREAD, O_CLOEXEC, AT_FDCWD = 0x200, 0x400, 0x10000, 0o2000000, -100
STATE = synthetic.STATE_CHANNEL
START, STEP = 10**9, 1000

ARGUMENTS = {
    "read": "fd:int:fd", "openat": "dfd:int:fd filename:text:path flags:int", "close": "fd:int:fd",
    "dup2": "oldfd:int:fd newfd:int:fd", "close_range": "fd:int max_fd:int flags:int",
    "fcntl": "fd:int:fd cmd:int arg:long", "chdir": "filename:text:path",
    "clone": "clone_flags:long", "unshare": "unshare_flags:long",
    # It stands for the calls that make a descriptor which has no name.
    "bpf": "",
    **dict.fromkeys(["dup3", "execve", "execveat", "setns", "fchdir", "chroot", "pivot_root",
                     "connect", "io_uring_setup", "clone3", "fork", "vfork", "exit", "open",
                     "openat2", "dup", "pipe2", "socket", "socketpair", "accept", "accept4"], ""),
}
CLASSES = {
    **{f"syscall_entry_{call}": fields for call, fields in ARGUMENTS.items()},
    **{f"syscall_exit_{call}": "ret:long:fd" if call in ("openat", "dup2") else "ret:long"
       for call in ARGUMENTS},
    "task_newtask": "pid:int clone_flags:long",
    "sched_process_exit": "",
    "state_thread": "tid:int pid:int unshared:int",
    "state_file": "pid:int fd:int flags:int delay_us:int unchanged:int path:text",
    "state_cwd": "pid:int delay_us:int unchanged:int path:text",
}
IDS = {name: number for number, name in enumerate(CLASSES)}
FIELDS = {name: [field.split(":") for field in fields.split()] for name, fields in CLASSES.items()}

Event = collections.namedtuple("Event", "time cpu tid name values")


def pack(event):
    layout = "".join(synthetic.TYPES[kind][1] for _, kind, *_ in FIELDS[event.name])
    values = [value.encode() if isinstance(value, str) else value for value in event.values]
    return struct.pack("<HHQ", 0xfff, IDS[event.name], event.time) + \
        (b"" if event.tid is None else struct.pack("<i", event.tid)) + \
        struct.pack("<" + layout, *values)


def declare(channel, names, environment):
    text = synthetic.declare_channel(channel, [], channel != STATE)
    for name in names:
        body = " ".join(synthetic.TYPES[kind][0] % field + ";" for field, kind, *_ in FIELDS[name])
        environment[f"event_{channel}_{IDS[name]}"] = " ".join(
            f"{role[0]}:{field}" for field, _, *role in FIELDS[name] if role)
        text += f"""event {{ name = "{name}"; id = {IDS[name]}; stream_id = {channel};
            fields := struct {{ {body} }}; }};\n"""
    return text


@dataclasses.dataclass(eq=False)
class Thread:
    tid: int
    pid: int
    files: dict  # of a name and whether an exec closes it; threads may share one
    cwd: list  # of one path, likewise


class Machine:
    """Threads whose calls overlap. Each takes effect at a step between its entry and its exit."""

    def __init__(self, dice):
        self.dice, self.time, self.serial = dice, START, 100
        self.events, self.truth, self.calls = [], {}, {}
        self.threads = [Thread(100, 100, {fd: (f"/first{fd}", False) for fd in range(3)}, ["/"])]

    def emit(self, thread, name, *values):
        self.events.append(Event(self.time, self.dice.randrange(2), thread.tid, name, values))

    def new_name(self):
        self.serial += 1
        return self.serial

    def family(self, thread):
        return [other for other in self.threads if other.pid == thread.pid]

    def call(self, thread, name, arguments, effect):
        self.emit(thread, f"syscall_entry_{name}", *arguments)
        yield
        result = effect()
        yield
        self.emit(thread, f"syscall_exit_{name}", result)

    def read(self, thread, fd):
        self.emit(thread, "syscall_entry_read", fd)
        self.events.append(self.events[-1]._replace(
            time=self.time + 1, name="syscall_exit_read", values=[0 if fd in thread.files else -9]))

    def install(self, thread, name, on_exec):
        fd = min(set(range(len(thread.files) + 1)) - thread.files.keys())
        thread.files[fd] = (name, on_exec)
        return fd

    def clone(self, thread, flags):
        tid = self.new_name()
        self.threads.append(Thread(
            tid, thread.pid if flags & CLONE_THREAD else tid,
            thread.files if flags & CLONE_FILES else dict(thread.files),
            thread.cwd if flags & CLONE_FS else list(thread.cwd)))
        self.emit(thread, "task_newtask", tid, flags)
        return tid

    def copy(self, thread, old, new):
        if old not in thread.files:
            return -9
        if old != new:
            thread.files[new] = (thread.files[old][0], False)
        return new

    def keep(self, thread, wanted):
        for fd in [fd for fd, file in thread.files.items() if not wanted(fd, file[1])]:
            del thread.files[fd]
        return 0

    def set_flag(self, thread, fd, on_exec):
        if fd not in thread.files:
            return -9
        thread.files[fd] = (thread.files[fd][0], on_exec)
        return 0

    def choose(self, thread):
        """A call that does not race with another on the same descriptors, as no program's does."""
        dice, files = self.dice, thread.files
        fd, other, flag = dice.randrange(8), dice.randrange(8), dice.randrange(2)
        name, alone = f"f{self.new_name()}", len(self.family(thread)) == 1
        busy = any(each.files is files and each in self.calls for each in self.threads)
        choice = dice.choice(["read"] * 6 + ["openat"] * 4 + ["close"] * 2 + [
            "dup2", "close_range", "fcntl", "chdir", "clone", "clone", "execve", "exit", "bpf"])
        if busy or choice == "read":
            if not busy:
                self.truth[self.time] = files.get(fd, [None])[0]
            return self.read(thread, fd)
        if choice == "exit" and (thread.tid != thread.pid or alone) and len(self.threads) > 3:
            self.emit(thread, "syscall_entry_exit")
            self.threads.remove(thread)
            return None
        flags = flag * (CLONE_FS | CLONE_FILES | CLONE_THREAD)
        arguments, effect = {
            "openat": ((AT_FDCWD, name, flag * O_CLOEXEC),
                       lambda: self.install(thread, f"{thread.cwd[0].rstrip('/')}/{name}", flag)),
            "close": ((fd,), lambda: self.keep(thread, lambda each, _: each != fd)),
            "dup2": ((fd, other), lambda: self.copy(thread, fd, other)),
            "close_range": ((fd + 4, 99, 0),
                            lambda: self.keep(thread, lambda each, _: each < fd + 4)),
            "fcntl": ((fd, 2, flag), lambda: self.set_flag(thread, fd, flag)),
            "chdir": ((f"/{name}",), lambda: thread.cwd.insert(0, f"/{name}") or 0),
            "clone": ((flags,), lambda: self.clone(thread, flags)),
            "execve": ((), lambda: self.keep(thread, lambda _, on_exec: not on_exec)),
            "bpf": ((), lambda: self.install(thread, "bpf", True)),
        }.get(choice, ((), None))
        if not effect or (choice == "execve" and not alone) or \
                (choice == "clone" and len(self.threads) > 7):
            return None
        return self.call(thread, choice, arguments, effect)

    def run(self, steps):
        for _ in range(steps):
            self.time += STEP
            thread = self.dice.choice(self.threads)
            call = self.calls.pop(thread, None) or self.choose(thread)
            if call and next(call, self) is not self:
                self.calls[thread] = call

    def read_state(self):
        """The machine goes on while its processes are read, one after another."""
        self.time += STEP
        begin, found = self.time, []
        for leader in [thread for thread in self.threads if thread.tid == thread.pid]:
            self.run(3)
            if leader not in self.threads:
                continue
            pid, delay = leader.pid, (self.time - begin) // 1000 + 1
            found += [("state_thread", (thread.tid, pid, 0)) for thread in self.family(leader)]
            found += [("state_file", (pid, fd, on_exec * O_CLOEXEC, delay, 0, name))
                      for fd, (name, on_exec) in leader.files.items()]
            found.append(("state_cwd", (pid, delay, 0, leader.cwd[0])))
        return [Event(begin, 0, None, name, values) for name, values in found]


def make_stream(dice, cpu, chosen, window, lossy):
    stream, waiting = synthetic.Stream(0, cpu), [event for event in chosen if event.cpu == cpu]
    while waiting:
        kept, waiting = waiting[:100], waiting[100:]
        stream.add_packet(kept[0].time, kept[-1].time, list(map(pack, kept)))
        if lossy and dice.random() < 0.25:
            count = min(dice.randrange(1, 30), len(waiting))
            stream.dropped += count
            del waiting[:count]
    stream.add_packet(window[1], window[1], [])
    return stream.data


def write_trace(directory, machine, window, state, without=(), lossy=False, filtered=None):
    names = [name for name in CLASSES if not name.startswith("state_") and name not in without]
    environment = {
        "scope": "all", "channel_0": "channel0", "streams_0": "0-1", "cpus": "0-1",
        "cpus_online": "0-1", "pid_namespace_initial": 1, "recording_begin": window[0],
        "trace_begin": window[0], "trace_end": window[1], "recording_end": window[1]}
    if "field_roles" not in synthetic.PREAMBLE:
        environment["field_roles"] = 1
    declarations = declare(0, names, environment)
    if filtered:
        environment[f"event_0_{IDS[filtered]}"] += " filter=0"
        environment["filter_0"] = "fd > 0"
    if state:
        environment[f"channel_{STATE}"] = "state"
        declarations += declare(STATE, [name for name in CLASSES if name.startswith("state_")],
                                environment)
    synthetic.write_metadata(directory, 2, environment, declarations)
    chosen = [event for event in machine.events
              if window[0] <= event.time <= window[1] and event.name in names]
    for cpu in range(2):
        (directory / f"channel0_{cpu}").write_bytes(
            make_stream(machine.dice, cpu, chosen, window, lossy))
    if state:
        stream = synthetic.Stream(STATE, 0)
        stream.add_packet(state[0].time, state[0].time, list(map(pack, state)))
        (directory / "state").write_bytes(stream.data)
    return directory


class Simulated(Case):
    def share_named(self, before=20, after=900, gap=0, stated=True, **options):
        """The share of open descriptors that have their names. Any other name fails the test."""
        named = total = 0
        for seed in range(12):
            machine = Machine(random.Random(seed))
            machine.run(300)
            begin = machine.time + 2
            machine.run(before)
            end = machine.time + 2
            machine.run(gap)
            state = machine.read_state()
            machine.run(after)
            window = begin, end if gap else machine.time + STEP
            trace = write_trace(self.work / str(seed), machine, window, stated and state, **options)
            for event in events("-s", "read", trace):
                if "lost" in event or event["clock_ns"] not in machine.truth:
                    continue
                name, truth = event["decoded"].get("fd"), machine.truth[event["clock_ns"]]
                self.assertIn(name, (None, truth), f"seed {seed}: {event}")
                named += name is not None and truth != "bpf"
                total += truth not in (None, "bpf")
        self.assertGreater(total, 300)
        return named / total

    def test_running_processes_are_named_from_the_state(self):
        self.assertGreater(self.share_named(), 0.9)

    def test_a_state_at_the_end_names_what_has_not_changed(self):
        self.assertGreater(self.share_named(before=600, after=5), 0.3)

    def test_a_state_after_the_end_gives_no_stale_name(self):
        self.assertGreater(self.share_named(before=900, gap=200), 0.1)

    def test_losses_leave_no_stale_name(self):
        self.assertGreater(self.share_named(lossy=True), 0.2)

    def test_losses_before_the_state_leave_none(self):
        self.assertGreater(self.share_named(before=900, after=5, lossy=True), 0.1)

    def test_threads_of_unknown_processes_leave_none(self):
        self.assertGreater(self.share_named(stated=False), 0.1)

    def test_children_that_run_before_their_parents_return_leave_none(self):
        self.assertGreater(self.share_named(without=["task_newtask"]), 0.3)

    def test_unrecorded_opens_leave_none(self):
        self.assertGreater(
            self.share_named(without=["syscall_entry_openat", "syscall_exit_openat"]), 0.05)

    def test_nothing_is_named_without_every_close(self):
        self.assertEqual(self.share_named(without=["syscall_entry_close_range"]), 0)

    def test_nothing_is_named_if_closes_are_filtered(self):
        self.assertEqual(self.share_named(filtered="syscall_entry_close"), 0)


class Scripted(Case):
    def trace(self, *calls, state=None):
        """Each call is its name, its arguments and its result."""
        machine = Machine(random.Random(0))
        state = state or [Event(START, 0, None, "state_thread", (100, 100, 0)),
                          Event(START, 0, None, "state_cwd", (100, 0, 0, "/home/me"))]
        for name, *arguments, result in calls:
            for event in (f"syscall_entry_{name}", *arguments), (f"syscall_exit_{name}", result):
                machine.time += STEP
                machine.emit(machine.threads[0], *event)
        return write_trace(self.work / "trace", machine, (START, machine.time + STEP), state)

    def test_dots_go_only_where_there_is_no_link(self):
        paths = {"./a//b/.": "/home/me/a/b", "../you": "/home/you", "../../..": "/",
                 "link/../c": "/home/me/link/../c"}
        trace = self.trace(*(("openat", AT_FDCWD, path, 0, -2) for path in paths))
        self.assertEqual([event["decoded"]["filename"] for event in events(trace)[::2]],
                         list(paths.values()))
        self.assertEqual([row["path"] for row in report(trace)["files"]["failed"]],
                         list(paths.values()))

    def test_a_name_stays_text(self):
        trace = self.trace(("openat", AT_FDCWD, b"/a> b=\033\xff", 0, 3), ("read", 3, 0))
        self.assertIn(r"syscall_entry_read fd=3</a\x3e b=\x1b\xff>" + "\n", spoor("print", trace))
        self.assertEqual(events(trace)[2]["decoded"]["fd_hex"], b"/a> b=\033\xff".hex())

    def test_every_output_has_the_name_and_keeps_the_number(self):
        trace = self.trace(("openat", AT_FDCWD, "notes", 0, 3), ("read", 3, 0), ("close", 3, 0),
                           ("read", 3, -9))
        text = spoor("print", trace)
        for part in ['filename="notes"</home/me/notes>', "ret=3</home/me/notes>",
                     "close fd=3</home/me/notes>", "read fd=3\n"]:
            self.assertIn(part, text)
        entry, leave = events(trace)[2:4]
        self.assertEqual((entry["fields"], entry["decoded"], leave["file"]),
                         ({"fd": 3}, {"fd": "/home/me/notes"}, "/home/me/notes"))
        self.assertEqual(
            {row["path"] for row in report(trace)["syscalls"]["slowest"] if row["call"] == "read"},
            {"/home/me/notes", None})
        spoor("export", "--to", "lttng", trace, "-o", self.work / "lttng")
        self.assertRegex(
            run("babeltrace2", self.work / "lttng"),
            r'(?s)read: [^\n]*{ fd = 3, fd_file = "/home/me/notes" }.*read: .*{ fd = 3 }')
        spoor("export", "--to", "perfetto", trace, "-o", self.work / "perfetto")
        self.assertEqual((self.work / "perfetto").read_bytes().count(
            b"\x0a\x07fd_file\x1a\x0e/home/me/notes"), 2)

    def test_a_window_has_the_names_of_the_whole(self):
        turn = [("read", 9, -9), ("openat", AT_FDCWD, "old", 0, 3), ("close", 3, 0)]
        trace = self.trace(*turn, *turn, ("openat", AT_FDCWD, "new", 0, 3), *[("read", 3, 0)] * 9)
        self.assertEqual(events("--from", "-4us", trace)[-2]["decoded"], {"fd": "/home/me/new"})

    def test_a_descriptor_that_was_refused_gets_no_name_from_the_state(self):
        listed = [Event(START + 4 * STEP + 1, 0, None, name, values) for name, values in [
            ("state_thread", (100, 100, 0)), ("state_file", (100, 3, 0, 0, 0, "/later")),
            ("state_file", (100, 4, 0, 0, 0, "/always"))]]
        trace = self.trace(("read", 3, -9), ("read", 4, 0), ("read", 3, 0), state=listed)
        self.assertEqual([event["decoded"].get("fd") for event in events(trace)[::2]],
                         [None, "/always", "/later"])

    def test_a_thread_keeps_its_files_through_an_exec_that_ends_both_ids(self):
        machine = Machine(random.Random(0))
        for tid, *event in [
            (100, "task_newtask", 101, CLONE_FS | CLONE_FILES | CLONE_THREAD),
            (101, "syscall_entry_execve"), (100, "sched_process_exit"), (101, "sched_process_exit"),
            (100, "syscall_exit_execve", 0), (100, "syscall_entry_read", 3),
        ]:
            machine.time += STEP
            machine.emit(Thread(tid, 100, {}, []), *event)
        state = [Event(START, 0, None, "state_thread", (100, 100, 0)),
                 Event(START, 0, None, "state_file", (100, 3, 0, 0, 0, "/kept"))]
        trace = write_trace(self.work / "trace", machine, (START, machine.time + STEP), state)
        self.assertEqual(events(trace)[-1]["decoded"], {"fd": "/kept"})

    def test_io_uring_may_close_anything(self):
        trace = self.trace(("openat", AT_FDCWD, "notes", 0, 3), ("read", 3, 0),
                           ("io_uring_setup", 4), ("read", 3, 0))
        self.assertEqual([event["decoded"] for event in events("-s", "read", trace)[::2]],
                         [{"fd": "/home/me/notes"}, {}])
