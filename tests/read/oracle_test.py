# SPDX-License-Identifier: GPL-2.0
"""spoor's decoder and libbabeltrace2 agree, event for event and field for field."""

import shutil

from common import HERE, MACHINES, RELEASED, Case, events, run


def compared(trace):
    return tuple(map(int, run("oracle", trace).split()))


class Oracle(Case):
    def test_every_fixture(self):
        for frames in RELEASED.glob("*.frames"):
            with frames.open("rb") as stream:
                run("spoor", "receive", self.work / frames.stem, stdin=stream)
        traces = [*MACHINES, HERE.parent / "fixtures/merged/kernel", *self.work.iterdir(),
                  *(path for path in RELEASED.iterdir() if path.is_dir())]
        self.assertGreaterEqual(len(traces), 11)
        for trace in traces:
            with self.subTest(trace):
                records = sum("event" in line for line in events("--state", trace))
                self.assertTrue(records)
                self.assertEqual(compared(trace)[1], records)

    def test_made_up_records_of_every_declared_event(self):
        for number, source in enumerate([*MACHINES, RELEASED / "contexts", RELEASED / "kprobes"]):
            with self.subTest(source):
                trace = self.work / str(number)
                trace.mkdir()
                shutil.copy(source / "metadata", trace)
                run("oracle", "--make-up", trace)
                classes = (trace / "metadata").read_text().count("\nevent {\n")
                self.assertEqual(compared(trace), (classes, 3 * classes))
