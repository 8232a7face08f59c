# SPDX-License-Identifier: GPL-2.0
"""spoor report: its arithmetic, its page, and where it will write."""

import collections
import html.parser
import math

from common import FIXTURES, TRACE, Case, events, report, spoor


class Page(html.parser.HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.attributes, self.text = set(), [], ""
        self.feed(text)

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self.attributes += attrs

    def handle_data(self, data):
        self.text += data


class Report(Case):
    def test_percentiles_and_histograms_match_the_calls(self):
        durations = collections.defaultdict(list)
        for event in events("-e", "syscall_exit_*", TRACE):
            if event["duration_ns"] is not None:
                durations[event["event"].removeprefix("syscall_exit_")].append(event["duration_ns"])
        rows = {row["call"]: row for row in report(TRACE)["syscalls"]["calls"]}
        self.assertGreater(len(durations), 20)
        for call, times in durations.items():
            row = rows[call]
            times.sort()
            self.assertEqual((row["timed"], row["total_ns"], row["min_ns"], row["max_ns"]),
                             (len(times), sum(times), times[0], times[-1]))
            for percent in 50, 90, 99:
                exact = times[math.ceil(len(times) * percent / 100) - 1]
                self.assertAlmostEqual(row[f"p{percent}_ns"], exact, delta=exact * 0.016)
            self.assertEqual(sum(bar["count"] for bar in row["histogram"]), len(times))
            for bar in row["histogram"]:
                self.assertEqual(bar["count"],
                                 sum(bar["from_ns"] <= t < bar["below_ns"] for t in times))
        self.assertEqual([call["duration_ns"] for call in report(TRACE)["syscalls"]["slowest"]],
                         sorted(sum(durations.values(), []), reverse=True)[:100])

    def test_a_window_within_one_run_belongs_to_its_thread(self):
        spin = events("-e", "syscall_exit_write", "-t", "hog", TRACE)[0]["time"]
        end = events("-e", "sched_process_exit", "-t", "hog", TRACE)[0]["time"]
        part = report("--from", spin, "--to", end, TRACE)
        hog = part["cpu"]["threads"][0]
        self.assertEqual(hog["thread"], "hog")
        self.assertTrue(0.9 < hog["share"] <= 1, hog)
        self.assertNotIn("getppid", [row["call"] for row in part["syscalls"]["calls"]])

    def test_missing_sections_say_what_they_need(self):
        text = spoor("report", FIXTURES / "merged")
        for needs in "-e sched_switch", "-s 'open*,creat'", "-e 'irq:*'", "block_rq_complete":
            self.assertIn(needs, text)
        self.assertRegex(text, r"getppid +5 +0 ")

    def test_the_page_is_whole_and_inert(self):
        spoor("report", TRACE, "-o", self.work / "page.html")
        page = Page((self.work / "page.html").read_text())
        self.assertFalse(page.tags & {"script", "img", "link", "iframe"})
        for name, value in page.attributes:
            self.assertFalse(name == "src" or name.startswith("on") or
                             (name == "href" and value[0] != "#"), name)
        self.assertNotIn("url(", page.text)
        for text in "<script>alert(1)</script>", r"<b>\x1b[2J", "CPU 1", "Wake-ups by latency":
            self.assertIn(text, page.text)
        self.assertTrue(any(r'"><img src=x>|\x1b[31m' in (value or "")
                            or "calls end (and" in (value or "")
                            for _, value in page.attributes))

    def test_sections_and_rows_can_be_chosen(self):
        part = report("--only", "files,cpu", "--top", "2", TRACE)
        self.assertEqual(list(part), ["trace", "cpu", "files"])
        self.assertEqual(part["cpu"]["threads"], report(TRACE)["cpu"]["threads"][:2])

    def test_mistakes_are_explained(self):
        trace = self.copy()
        self.copy("other")
        self.refused(1, ["report", self.work], "2 recordings")
        self.refused(1, ["report", FIXTURES / "merged/ust"], "spoor did not record")
        self.refused(1, ["report", trace, "-o", trace / "page.html"], "among the trace's streams")
        self.refused(2, ["report", "--html", "page.html", trace], "put -o before it")
        self.refused(2, ["report", "--only", "disks", trace], "no section 'disks'")
        self.refused(2, ["report", "--top", "0", trace], "--top")
