# SPDX-License-Identifier: GPL-2.0
"""Other tracers' traces are read, or else called what they are."""

import struct

from common import TRACE, Case, events, spoor

PREAMBLE = b'\x1e{"type": "preamble", "version": 2}\n'
WORDS = """/* CTF 1.8 */
trace { major = 1; minor = 8; byte_order = le; };
event { name = "word"; fields := struct { string text; }; };
"""


class Foreign(Case):
    def trace(self, metadata):
        (self.work / "metadata").write_bytes(metadata)
        (self.work / "stream").write_bytes(b"one\0two\0three\0")
        return self.work

    def test_a_trace_without_a_clock_has_no_times(self):
        trace = self.trace(WORDS.encode())
        self.assertEqual([(line["time"], line["clock_ns"], line["gap_ns"], line["fields"]["text"])
                          for line in events(trace)],
                         [(None, None, None, word) for word in ("one", "two", "three")])
        heading, first, *_ = spoor("print", trace).splitlines()
        self.assertEqual(heading.split()[:3], ["#", "no", "clock"])
        self.assertEqual(first.split(), ["-", "-", "-", "-", "word", 'text="one"'])
        self.assertEqual(first.index("word"), heading.index("event"))
        self.refused(1, ["print", "--from", "1ms", trace], "has no clock")

    def test_it_comes_before_a_trace_that_has_a_clock(self):
        trace = self.trace(WORDS.encode())
        self.assertEqual(spoor("print", TRACE, trace),
                         spoor("print", trace) + spoor("print", TRACE))
        self.assertEqual(events(TRACE, trace), events(trace) + events(TRACE))

    def test_long_names_and_long_lines_are_printed_whole(self):
        fields = {"f" * length: length for length in range(1, 100)}
        declared = " ".join(f"integer {{ size = 8; }} {name};" for name in fields)
        event = "e" * 3000
        trace = self.trace(WORDS.replace("string text;", declared).replace("word", event).encode())
        (trace / "stream").write_bytes(bytes(fields.values()))
        self.assertEqual([(line["event"], line["fields"]) for line in events(trace)],
                         [(event, fields)])
        self.assertEqual(spoor("print", trace).splitlines()[1].split()[4:],
                         [event, *(f"{name}={value}" for name, value in fields.items())])

    def test_ctf_2_is_named(self):
        bits = 8 * (44 + len(PREAMBLE))
        packets = [struct.pack(order + "I16xIIIBBBBB3xI", 0x75d11d57, 0, bits, bits, 0, 0, 0, 2, 0,
                               8 * 44) + PREAMBLE for order in "<>"]
        for metadata in PREAMBLE, *packets:
            for command in "print", "report":
                self.refused(1, [command, self.trace(metadata)], "is in CTF 2", "babeltrace2 2.1")

    def test_what_the_library_refuses_may_be_valid(self):
        trace = self.trace(WORDS.replace("string", "text_of_tomorrow").encode())
        self.refused(1, ["print", trace], "or needs a newer Babeltrace than 2.")
