# SPDX-License-Identifier: GPL-2.0
"""What is written from a trace is as private as the trace."""

import os
import stat
import unittest

from common import TRACE, Case, run, spoor

TO_FILE = ["report"], ["report", "--html"], ["export", "--to", "perfetto"]


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


class Private(Case):
    def setUp(self):
        super().setUp()
        self.addCleanup(os.umask, os.umask(0))

    def test_files_new_old_and_behind_links(self):
        file, link = self.work / "file", self.work / "link"
        link.symlink_to(file)
        for command in TO_FILE:
            for name, existed in (file, False), (file, True), (link, False), (link, True):
                with self.subTest(command=command, name=name.name, existed=existed):
                    file.unlink(missing_ok=True)
                    if existed:
                        file.write_bytes(b"stale" * 500000)
                    spoor(*command, TRACE, "-o", name)
                    self.assertEqual(mode(file), 0o600)
                    self.assertTrue(link.is_symlink() and file.stat().st_size)
                    self.assertFalse(b"stalestale" in file.read_bytes())

    def test_a_pipe_keeps_its_mode(self):
        os.mkfifo(self.work / "pipe", 0o644)
        reader = os.open(self.work / "pipe", os.O_RDWR)
        self.addCleanup(os.close, reader)
        spoor("report", "--only", "events", TRACE, "-o", self.work / "pipe")
        self.assertIn(b"none lost", os.read(reader, 65536))
        self.assertEqual(mode(self.work / "pipe"), 0o644)

    def test_directories(self):
        (self.work / "old").mkdir()
        for name in "new", "old":
            spoor("export", "--to", "lttng", TRACE, "-o", self.work / name)
            self.assertEqual(mode(self.work / name / "kernel"), 0o700)
            self.assertEqual({mode(file) for file in self.work.glob(f"{name}/kernel/*")}, {0o600})
        self.assertEqual(mode(self.work / "new"), 0o700)

    @unittest.skipIf(os.geteuid(), "only root can give files away")
    def test_under_sudo_they_are_the_callers(self):
        for number, command in enumerate([*TO_FILE, ["export", "--to", "lttng"]]):
            run("spoor", *command, TRACE, "-o", self.work / str(number),
                env=os.environ | {"SUDO_UID": "1234", "SUDO_GID": "5678"})
        self.assertEqual({(path.stat().st_uid, path.stat().st_gid)
                          for path in self.work.rglob("*")}, {(1234, 5678)})
