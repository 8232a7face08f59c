# SPDX-License-Identifier: GPL-2.0
"""A made-up machine, which gives its events and also keeps the truth about what it did."""

import collections
import dataclasses
import itertools

CPUS = 3
DEVICE = 8 << 20
CALLS = ["read", "read", "openat", "fsync"]
RUNNABLE, SLEEPING, BLOCKED, ZOMBIE = 0, 1, 2, 0x20
CLONE_THREAD = 0x10000
ENOENT = 2

# The subject is the other thread that an event is about, which can bring it into a scope. The call
# is the one that it enters or leaves.
Event = collections.namedtuple("Event", "time cpu thread subject name fields call")


@dataclasses.dataclass(eq=False)
class Span:
    """A run, a wait, a call, an interrupt or a request. Its end is None while it lasts."""
    begin: int
    thread: object = None
    what: object = None
    end: int = None
    result: int = None
    path: str = None
    reissue: list = None  # a request's issue, requeue and second issue


@dataclasses.dataclass(eq=False)
class Thread:
    tid: int
    pid: int
    name: str
    family: int = None  # the process from which it descends
    born: int = 0
    died: int = None
    asleep: bool = False
    is_new: bool = False
    call: Span = None
    wait: Span = None


class Machine:
    def __init__(self, random, steps):
        self.random, self.now = random, 10**9
        self.events, self.waits, self.calls, self.interrupts, self.requests = [], [], [], [], []
        self.threads = [Thread(pid + i, pid, f"name{pid + i}", pid, asleep=True)
                        for pid in (100, 200, 300) for i in range(3)]
        self.idle = [Thread(0, 0, f"swapper/{cpu}") for cpu in range(CPUS)]
        self.running = [Span(0, thread, cpu) for cpu, thread in enumerate(self.idle)]
        self.runs, self.ready, self.tids = list(self.running), [], itertools.count(1000)
        for _ in range(steps):
            self.step(random.randrange(CPUS))

    def emit(self, cpu, event, *fields, subject=None, call=None):
        self.now += self.random.choice([2, 30, 400, 5000])
        self.events.append(Event(self.now, cpu, self.running[cpu].thread, subject, event, fields,
                                 call))

    def step(self, cpu):
        thread = self.running[cpu].thread
        if thread.is_new:
            self.emit(cpu, "syscall_exit_clone", 0)
            thread.is_new = False
        weights = {self.wake: 6, self.interrupt: 3, self.preempt: 4 if thread.tid else 20}
        if thread.call:
            weights |= {self.leave: 12, self.sleep: 6, self.issue: 2}
        elif thread.tid:
            weights |= {self.enter: 20, self.clone: 0.4, self.exit: 0.6 * (thread.tid >= 1000)}
        self.random.choices(list(weights), list(weights.values()))[0](cpu, thread)

    def begin_wait(self, thread, cause):
        thread.wait = Span(self.now, thread, cause)
        self.waits.append(thread.wait)
        self.ready.append(thread)

    def switch(self, cpu, old, state):
        new = self.ready.pop(self.random.randrange(len(self.ready))) if self.ready \
            else self.idle[cpu]
        self.emit(cpu, "sched_switch", old.name, old.tid, state, new.name, new.tid, subject=new)
        self.running[cpu].end = self.now
        self.running[cpu] = Span(self.now, new, cpu)
        self.runs.append(self.running[cpu])
        if new.tid:
            new.wait.end = self.now

    def preempt(self, cpu, thread):
        if self.ready:
            self.switch(cpu, thread, RUNNABLE)
            if thread.tid:
                self.begin_wait(thread, "preempted")

    def sleep(self, cpu, thread):
        self.switch(cpu, thread, self.random.choice([SLEEPING, BLOCKED]))
        thread.asleep = True

    def wake(self, cpu, _):
        thread = self.random.choice(self.threads)
        if thread.asleep:
            self.emit(cpu, "sched_waking", thread.name, thread.tid, self.random.randrange(CPUS),
                      subject=thread)
            thread.asleep = False
            self.begin_wait(thread, "woken")

    def begin_call(self, cpu, thread, name, argument):
        thread.call = Span(None, thread, name, path=argument if name == "openat" else None)
        self.emit(cpu, f"syscall_entry_{name}", argument, call=thread.call)
        thread.call.begin = self.now
        self.calls.append(thread.call)

    def enter(self, cpu, thread):
        name, number = self.random.choice(CALLS), self.random.randrange(4)
        self.begin_call(cpu, thread, name, f"/file{number}" if name == "openat" else number)

    def leave(self, cpu, thread, result=None):
        call, thread.call = thread.call, None
        call.result = result or self.random.choice([-ENOENT, 3, 4])
        self.emit(cpu, f"syscall_exit_{call.what}", call.result, call=call)
        call.end = self.now

    def clone(self, cpu, parent):
        tid, flags = next(self.tids), self.random.choice([0, CLONE_THREAD])
        self.begin_call(cpu, parent, "clone", flags)
        child = Thread(tid, parent.pid if flags else tid, parent.name, parent.family, is_new=True)
        self.threads.append(child)
        self.emit(cpu, "sched_process_fork", parent.name, parent.tid, child.name, tid,
                  subject=child)
        child.born = self.now
        self.emit(cpu, "sched_wakeup_new", child.name, tid, cpu, subject=child)
        self.begin_wait(child, "woken")
        self.leave(cpu, parent, tid)

    def exit(self, cpu, thread):
        self.emit(cpu, "syscall_entry_exit", 0)
        self.switch(cpu, thread, ZOMBIE)
        thread.died = self.now

    def issue(self, cpu, thread):
        request = Span(None, thread, 8 * len(self.requests))
        fields = DEVICE, request.what, 8, "W"
        self.emit(cpu, "block_rq_issue", *fields)
        request.begin = self.now
        self.requests.append(request)
        if self.random.random() < 0.2:
            self.emit(cpu, "block_rq_requeue", *fields)
            self.emit(cpu, "block_rq_issue", *fields)
            request.reissue = self.events[-3:]

    def interrupt(self, cpu, thread):
        irq = self.random.choice([10, 11])
        self.emit(cpu, "irq_handler_entry", irq, f"device{irq}")
        span = Span(self.now, thread, irq)
        request = self.random.choice(self.requests[-4:] or [None])
        if request and not request.end:
            self.emit(cpu, "block_rq_complete", DEVICE, request.what, 8, "W")
            request.end = self.now
        self.emit(cpu, "irq_handler_exit", irq)
        span.end = self.now
        self.interrupts.append(span)
