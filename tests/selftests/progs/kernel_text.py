#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""kernel_text.py FTRACE SPOOR: find the kinds of event that spoor's text tells less about.

For each kind, the words and addresses that the kernel made of the records must all occur in
spoor's lines. The fixed words of the kind's print format do not count.
"""

import collections
import functools
import glob
import os
import re
import sys

LEAST_KINDS = 100
WORD = re.compile(r"\d+\.\d+\.\d+\.\d+|(?<![\w:])[\da-f]*::[\da-f]*|\b[A-Za-z]\w*")
NUMBER = re.compile(r"[\da-f]+")

# The kernel makes these up while it prints, so they stand for no value in the record.
FILLERS = {"ptrval", "none"}


def lines_by_kind(path, pattern):
    kinds = collections.defaultdict(set)
    with open(path, errors="replace") as file:
        for line in file:
            if found := pattern.search(line):
                kinds[found[1]].add(found[2])
    return {kind: "\n".join(lines) for kind, lines in kinds.items()}


def words(text):
    return {word for word in WORD.findall(text) if not NUMBER.fullmatch(word)}


def print_format(kind):
    with open(glob.glob(f"/sys/kernel/tracing/events/*/{kind}/format")[0]) as file:
        return re.search(r"^print fmt: (.*)", file.read(), re.M)[1]


def fixed_words(kind):
    text = re.match(r'"((?:[^"\\]|\\.)*)"', print_format(kind))[1]
    return re.sub(r"%[-#\d.*]*(?:p[A-Za-z\d]*|[hlLzjt]*[a-zX])", " ", text)


def unknowable_words(kind):
    """Those of enumerators that the format leaves by name, whose values only BTF would give."""
    if os.path.exists("/sys/kernel/btf/vmlinux"):
        return set()
    return words(" ".join(re.findall(r'\{ ?[A-Z]\w+, "([^"]*)"', print_format(kind))))


@functools.cache
def has_data_symbols():
    with open("/proc/kallsyms") as file:
        return any(line.split()[2] == "init_task" for line in file)


def missing(kind, kernel, spoor):
    # The kernel joins flags of one letter without a bar, and spoor joins a name's words with "_".
    shown = words(spoor) | words(spoor.replace("|", "")) | words(spoor.replace("_", " "))
    if not has_data_symbols():
        # The kernel then names a table after the last function before it.
        kernel = re.sub(r" ops \S+", "", kernel)
    return words(kernel) - words(fixed_words(kind)) - unknowable_words(kind) - shown - FILLERS


def main():
    kernel = lines_by_kind(sys.argv[1], re.compile(r" \d+\.\d+: (\w+): (.*)"))
    spoor = lines_by_kind(sys.argv[2], re.compile(r"\] +([a-z]\w+)(.*)"))
    worse = 0
    for kind, text in sorted(kernel.items()):
        if lacks := missing(kind, text, spoor.get(kind, "")):
            print(kind, "lacks", *sorted(lacks)[:8])
            worse += 1
    print(f"{worse} of {len(kernel)} kinds of event read worse than in the kernel's text")
    return worse > 0 or len(kernel) < LEAST_KINDS


if __name__ == "__main__":
    sys.exit(main())
