# SPDX-License-Identifier: GPL-2.0
"""What the tests of the reading commands share."""

import functools
import json
import os
import pathlib
import shutil
import struct
import subprocess
import tempfile
import unittest

HERE = pathlib.Path(__file__).resolve().parent
FIXTURES = pathlib.Path(os.environ.get("SPOOR_FIXTURES", HERE.parent / "fixtures"))
MACHINES = sorted(path.parent for path in FIXTURES.glob("*/metadata"))
TRACE = FIXTURES / "x86_64"
RELEASED = HERE.parent / "fixtures/released/traces"
# A packet's header, from a little-endian machine; docs/format.md names its fields.
HEAD = struct.Struct("<IIQIIQQQQQQ")

# What tests/selftests/progs/known.c does when it is hostile.
HOSTILE_NAME = b'<b>\033[2J"\n\xff'
HOSTILE_PATH = b"/</td><script>alert(1)</script>\033]0;x\a\"'&\\\xc3\xa9\xff"
HOSTILE_MARK = b'"><img src=x>|\033[31m\nsecond line'

os.environ.update(TZ="UTC", LC_ALL="C.UTF-8", TERM="xterm")
os.environ.pop("NO_COLOR", None)


def attempt(*command, **options):
    return subprocess.run([str(word) for word in command], capture_output=True, timeout=600,
                          **options)


def run(*command, **options):
    """The output of a command that must succeed, which must be valid UTF-8."""
    done = attempt(*command, **options)
    assert done.returncode == 0, f"{command}: {done.returncode} {done.stderr[-2000:]}"
    return done.stdout.decode()


def stock_text(*command):
    """The same from a Babeltrace, which passes stray bytes on."""
    done = attempt(*command)
    assert done.returncode == 0 and not done.stderr, f"{command}: {done.stderr[-2000:]}"
    return done.stdout.decode(errors="replace")


def spoor(*arguments):
    return run("spoor", *arguments)


def events(*arguments):
    return [json.loads(line) for line in spoor("print", "--json", *arguments).split("\n")[:-1]]


@functools.cache
def report(*arguments):
    return json.loads(spoor("report", "--json", *arguments))


def packets(data):
    """The packets of one of spoor's streams that is whole."""
    order = "<" if data[1:2] == b"\x1f" else ">"
    found = []
    while data:
        size = struct.unpack_from(order + "Q", data, 48)[0] // 8
        found.append(data[:size])
        data = data[size:]
    return found


def only(items):
    (item,) = items
    return item


class Case(unittest.TestCase):
    def setUp(self):
        self.work = pathlib.Path(tempfile.mkdtemp())
        self.addCleanup(shutil.rmtree, self.work)

    def copy(self, name="trace"):
        return pathlib.Path(shutil.copytree(TRACE, self.work / name))

    def refused(self, status, arguments, *words):
        done = attempt("spoor", *arguments)
        self.assertEqual(done.returncode, status, done.stderr)
        for word in words:
            self.assertIn(str(word), done.stderr.decode())
