# SPDX-License-Identifier: GPL-2.0
"""Other tracers' traces are read, or else called what they are."""

import struct

from common import Case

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
