# SPDX-License-Identifier: GPL-2.0
"""The order of time, where two parts of a recording overlap."""

from common import HEAD, TRACE, Case, events, only, packets


class Order(Case):
    def test_a_loss_that_began_during_the_snapshot_before(self):
        """Its stream begins with an empty packet, which is earlier than the snapshot's state."""
        first, second = self.copy("snapshot-0001"), self.copy("snapshot-0002")
        (first / "channel0_1").write_bytes(b"")
        (second / "channel0_0").write_bytes(b"")
        last = packets((TRACE / "channel0_1").read_bytes())[-1]
        magic, channel, _, cpu, records, *times_and_sizes, _, _ = HEAD.unpack_from(last)
        began = [e["clock_ns"] for e in events(first) if e["clock_ns"] < times_and_sizes[0]][-10]
        bits = 8 * HEAD.size
        (second / "channel0_1").write_bytes(
            HEAD.pack(magic, channel, 0, cpu, 0, began, began, bits, bits, 0, 0) +
            HEAD.pack(magic, channel, 0, cpu, records, *times_and_sizes, 1, 40) + last[HEAD.size:])

        lines = events(self.work)
        self.assertEqual(only((e["clock_ns"], e["count"]) for e in lines if "lost" in e),
                         (began, 40))
        times = [e["clock_ns"] for e in lines]
        self.assertTrue(times == sorted(times))
