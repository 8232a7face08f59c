# SPDX-License-Identifier: GPL-2.0
"""A real trace from each architecture gives the same right values in every reader."""

import collections
import re
import struct

from common import FIXTURES, MACHINES, Case, events, only, report, spoor, stock_text


def stock_events(reader, trace):
    """The clock's value and the name of each event, the state apart."""
    text = stock_text(reader, "--clock-cycles", trace)
    found = re.findall(r"^\[(\d{20})\] (?:\S+ )*?(\w+): ", text, re.M)
    return [(int(clock), name) for clock, name in found if not name.startswith("state_")]


class Fixtures(Case):
    def each(self, check):
        for trace in MACHINES:
            with self.subTest(trace.name):
                check(trace)

    def test_every_architecture_is_here(self):
        self.assertEqual([report(trace)["trace"]["architecture"] for trace in MACHINES],
                         ["aarch64", "i686", "ppc64le", "s390x", "x86_64"])
        self.assertEqual((FIXTURES / "s390x/channel0_0").read_bytes()[:4],
                         struct.pack(">I", 0xc1fc1fc1))

    def test_print_spells_values(self):
        def check(trace):
            text = spoor("print", trace)
            for count, pattern in [
                (7, r'exit_openat ret=-2 ENOENT filename="/no/such/file" took \S+ [num]?s$'),
                (3, r'dfd=AT_FDCWD filename="/dev/zero" flags=O_WRONLY\|O_NOFOLLOW\|O_CLOEXEC '),
                (1, r'exit_chdir ret=-20 ENOTDIR filename="/dev/null" took'),
                (1, r"entry_lseek fd=-1 offset=16909060 whence=SEEK_END$"),
                (1, r"entry_kill pid=\d+ sig=SIGUSR1$"),
                (1, r"entry_connect .*family=AF_INET .*port=4242 .*addr=127\.0\.0\.1$"),
                (1, r"exit_connect ret=-111 ECONNREFUSED .*took"),
                (16, r'known\[\d+\] +syscall_exit_pwrite64 ret=4096 took'),
                (16, r'block_rq_complete dev=7,3 sector=\d+ nr_sector=8 .*rwbs="WS"'),
                (1, r'prev_comm="hog" prev_pid=\d+ prev_prio=79 prev_state=Z '),
                (1, r'mark text="calls begin"$'),
            ]:
                self.assertEqual(len(re.findall(pattern, text, re.M)), count, pattern)
            self.assertRegex(text, r"softirq_entry vec=NET_RX")
        self.each(check)

    def test_both_babeltraces_see_the_same_events_at_the_same_times(self):
        def check(trace):
            own = sorted((event["clock_ns"], event["event"]) for event in events(trace))
            self.assertGreater(len(own), 500)
            for reader in "babeltrace", "babeltrace2":
                self.assertEqual(sorted(stock_events(reader, trace)), own, reader)
        self.each(check)

    def test_both_babeltraces_see_the_right_values(self):
        def check(trace):
            for reader in "babeltrace", "babeltrace2":
                text = stock_text(reader, trace)
                devices = re.findall(r"block_rq_issue: .* dev = \{ (\w+ = \d+), (\w+ = \d+) \}",
                                     text)
                self.assertEqual({frozenset(pair) for pair in devices},
                                 {frozenset(["major = 7", "minor = 3"])})
                self.assertIn("offset = 16909060", text)
                self.assertIn("uservaddr_port = 4242", text)
                self.assertEqual(len(re.findall(r'entry_openat: .*"/no/such/file"', text)), 7)
        self.each(check)

    def test_compact_headers_carry_the_time(self):
        """Readers that agree might all be wrong; the sleep and the packets' sizes are not."""
        def check(trace):
            sleep = events("-s", "nanosleep", "-t", "known", trace)
            entry, end = (event["clock_ns"] for event in sleep)
            self.assertTrue(200e6 <= end - entry < 2e9)
            calls = events("-s", "getppid", "-t", "known", trace)
            self.assertEqual([call["event"] for call in calls],
                             ["syscall_entry_getppid", "syscall_exit_getppid"] * 100)
            # An exit holds the tid and the parent's, and the next exit follows in 24 bytes only
            # if both headers between them are compact.
            order = ">" if trace.name == "s390x" else "<"
            body = struct.pack(order + "iq", calls[1]["tid"], calls[1]["fields"]["ret"])
            data = b"".join(path.read_bytes() for path in trace.glob("channel0_*"))
            places = [match.start() for match in re.finditer(re.escape(body), data)]
            steps = collections.Counter(b - a for a, b in zip(places, places[1:]))
            self.assertEqual(steps.most_common(1)[0][0], 24)
        self.each(check)

    def test_report_has_the_known_answers(self):
        def check(trace):
            whole = report(trace)
            wait = only(wait for wait in whole["wakeups"]["worst"]
                        if (wait["thread"], wait["waker"]) == ("sleeper", "hog"))
            self.assertGreaterEqual(wait["latency_ns"], 150e6)
            self.assertEqual(wait["held_by"][0]["thread"], "hog")
            self.assertEqual({(row["name"], row["dev"], row["operation"], row["count"])
                              for row in whole["block"]["devices"] if row["bytes"]},
                             {("loop3", "7,3", "read", 8), ("loop3", "7,3", "write", 16)})
            caller = {"thread": "known", "tid": events("-e", "mark", trace)[0]["tid"]}
            self.assertIn({"count": 7, "error": "ENOENT", "path": "/no/such/file"} | caller,
                          whole["files"]["failed"])
            self.assertIn({"count": 1, "call": "chdir", "error": "ENOTDIR", "path": "/dev/null"}
                          | caller, whole["files"]["other_failed"])
        self.each(check)
