# SPDX-License-Identifier: GPL-2.0
"""Perfetto and pprof find the stacks that "spoor export --to folded" gives."""

import collections
import os
import pathlib
import re
import tempfile

from common import Case, attempt, run, spoor
from processor import query

TRACE = pathlib.Path(os.environ["SPOOR_TRACES"]) / "sampled"


def folded():
    stacks = collections.Counter()
    for line in spoor("export", "--to", "folded", TRACE).splitlines():
        stack, count = line.rsplit(" ", 1)
        stacks[tuple(stack.split(";")[1:])] += int(count)
    return stacks


class Samples(Case):
    def test_perfetto_has_every_sample_with_its_stack(self):
        export = attempt("spoor", "export", "--to", "perfetto", TRACE, "-o", "-").stdout
        sites, samples, texts = query(export, [
            "select site.id, parent_id, name from stack_profile_callsite site"
            " join stack_profile_frame frame on frame_id = frame.id",
            "select callsite_id from perf_sample",
            "select string_value from args where key = 'stack'"])
        sites = {site: (parent, name) for site, parent, name in sites}

        def path(site):
            return () if site is None else (*path(sites[site][0]), sites[site][1])

        self.assertGreater(len(samples), 100)
        self.assertEqual(collections.Counter(path(site) for site, in samples), folded())
        self.assertTrue(any("__libc_start_main" in text for text, in texts))

    def test_pprof_has_the_same(self):
        with tempfile.NamedTemporaryFile() as file:
            spoor("export", "--to", "pprof", TRACE, "-o", file.name)
            text = run("go", "tool", "pprof", "-traces", "-sample_index=samples", file.name)
        stacks = collections.Counter()
        for trace in re.split(r"(?m)^-+\+-+\n", text)[1:-1]:
            lines = [line.strip() for line in trace.splitlines() if "thread:" not in line]
            count, lines[0] = lines[0].split(None, 1)
            stacks[tuple(reversed(lines))] += int(count)
        self.assertEqual(stacks, folded())
