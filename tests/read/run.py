# SPDX-License-Identifier: GPL-2.0
"""Run the tests here, or in $SPOOR_TESTS, whose names hold any argument, or all, and print TAP."""

import os
import sys
import unittest


def each_test(suite):
    for item in suite:
        if isinstance(item, unittest.TestSuite):
            yield from each_test(item)
        else:
            yield item


def main():
    directory = os.environ.get("SPOOR_TESTS", os.path.dirname(__file__))
    found = unittest.defaultTestLoader.discover(directory, "*_test.py")
    tests = [test for test in each_test(found)
             if any(word in test.id() for word in sys.argv[1:] or [""])]
    failed = False
    print(f"1..{len(tests)}")
    for number, test in enumerate(tests, 1):
        result = unittest.TestResult()
        test.run(result)
        for case, text in result.errors + result.failures:
            print("".join(f"# {line}\n" for line in f"{case}\n{text[-3000:]}".splitlines()), end="")
        failed |= not result.wasSuccessful()
        verdict = f"{'ok' if result.wasSuccessful() else 'not ok'} {number} {test.id()}"
        if result.skipped and result.wasSuccessful():
            verdict += f" # SKIP {result.skipped[0][1]}"
        print(verdict, flush=True)
    return failed


sys.exit(main())
