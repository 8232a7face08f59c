#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""strace_names.py STRACE SPOOR: compare "strace -f -y" with "spoor print" of the same run.

A call is complete if spoor shows each of strace's descriptors, paths and constants. A name is wrong
if spoor gives a descriptor another file, or shows a constant that strace does not. Strace
names the working directory where spoor gives the whole of a relative path, so those are compared.
"""

import collections
import functools
import os
import re
import sys

LEAST_SHARE = 0.97
LEAST_CALLS = 2000

STRING = re.compile(r'"((?:[^"\\]|\\.)*)"')
DESCRIPTOR = re.compile(r"\b(\d+)<((?:->|[^>])*)>")
RELATIVE = re.compile(r'(AT_FDCWD|\d+)<([^>]*)>, "([^/"][^"]*)"')
WHOLE = re.compile(r'"([^"]*)"<([^>]*)>')
INET_ADDRESS = re.compile(r'inet_addr\("([\d.]+)"\)')
CONSTANT = re.compile(r"\b_*[A-Z][A-Z\d_]{2,}\b")
SIGNAL_SET = re.compile(r"\[([A-Z][A-Z\d_ ]*)\]")

# The quoted text of these calls is data, a structure's or a list of arguments.
DATA_CALLS = re.compile(r"p?(read|write)v?(64)?|send.*|recv.*|getrandom|uname")
AT_CALLS = re.compile(r".*at2?|statx")
FIRST_TEXT_ONLY = re.compile(r"execve|.*xattr")

# Each tracer has its own name for these values. The key is strace's.
SYNONYMS = {
    "RLIM64_INFINITY": "RLIM_INFINITY",
    "WSTOPPED": "WUNTRACED",
    "FASYNC": "O_ASYNC",
    "SIGRTMIN": "SIG32",
    "BTRFS_IOC_CLONE": "FICLONE",
} | {f"SIGRT_{n}": f"SIG{32 + n}" for n in range(1, 33)}

# Strace does not show what spoor has in these fields.
EXTRA_FIELDS = re.compile(r"\bsock_\w+=\S*")


def strace_calls(path):
    calls, begun = collections.defaultdict(list), {}
    with open(path, errors="replace") as file:
        for line in file:
            tid, text = line.rstrip("\n").split(None, 1)
            if found := re.match(r"<\.\.\. \w+ resumed>", text):
                text = begun.pop(tid) + text[found.end():]
            if text.endswith(" <unfinished ...>"):
                begun[tid] = text.removesuffix(" <unfinished ...>")
            elif found := re.match(r"(\w+)\(", text):
                calls[tid].append((found[1], text[found.end():]))
    return calls


def spoor_calls(path):
    calls = collections.defaultdict(list)
    with open(path, errors="replace") as file:
        for line in file:
            if found := re.search(r"\[(\d+)\] +syscall_(entry|exit)_(\w+)(.*)", line):
                tid, side, name, text = found.groups()
                if side == "entry":
                    calls[tid].append([name, text + " "])
                elif calls[tid]:
                    calls[tid][-1][1] += text
    return calls


def bare(text):
    return re.sub(r"<(?:->|[^>])*>", "", STRING.sub("", text))


def strace_constants(text):
    text = re.sub(r"/\*.*?\*/|\([A-Z][a-z/][^()]*\)$", "", bare(text))
    text = SIGNAL_SET.sub(lambda found: " ".join(
        name if "_" in name and not name.startswith("RT_") else "SIG" + name
        for name in found[1].split()), text)
    text = re.sub(r"\b(FUTEX_\w+)_PRIVATE\b", r"\1|FUTEX_PRIVATE_FLAG", text)
    text = re.sub(r"\bW[A-Z]+\(s\)|\bNULL\b", "", text)
    return {SYNONYMS.get(name, name) for name in CONSTANT.findall(text)}


def strace_phrases(name, text):
    """The paths, IP addresses and wait statuses, as spoor would write them."""
    addresses = INET_ADDRESS.findall(text)
    text = INET_ADDRESS.sub("", text)
    strings = [] if DATA_CALLS.fullmatch(name) else STRING.findall(text)
    if FIRST_TEXT_ONLY.fullmatch(name):
        strings = strings[:1]
    return ([f'"{string}"' for string in strings if string]
            + [f"addr={address} " for address in addresses]
            + [f"exited with {code}" for code in re.findall(r"WEXITSTATUS\(s\) == (\d+)", text)])


@functools.cache
def real_path(path, tid):
    return os.path.realpath(path).replace(f"/proc/{os.getpid()}/", f"/proc/{tid}/")


def is_same_file(theirs, ours, tid):
    if theirs.startswith("/"):
        return theirs.removesuffix(" (deleted)") in (ours, real_path(ours, tid))
    # Strace has the numbers of these inodes, where spoor may have a protocol or the other end.
    if theirs.startswith("socket:"):
        return bool(re.match(r"socket|TCP|UDP|UNIX|NETLINK", ours))
    return ours.startswith("pipe") if theirs.startswith("pipe:") else ours == theirs


def compare_paths(tid, name, theirs, ours):
    missing = [phrase for phrase in strace_phrases(name, theirs) if phrase not in ours]
    wrong, wholes = [], dict(WHOLE.findall(ours))
    for fd, directory, path in RELATIVE.findall(theirs) if AT_CALLS.fullmatch(name) else []:
        if path not in wholes and fd == "AT_FDCWD":
            missing.append(f"the directory of {path}")
        elif path in wholes and (real_path(wholes[path], tid)
                                 != real_path(os.path.join(directory, path), tid)):
            wrong.append(wholes[path])
    return missing, wrong


def compare(tid, name, theirs, ours):
    """Returns what is missing from spoor's text of a call, and what is wrong in it."""
    missing, wrong = compare_paths(tid, name, theirs, ours)
    their_files = DESCRIPTOR.findall(STRING.sub("", theirs))
    our_files = DESCRIPTOR.findall(STRING.sub("", ours))
    missing += [f"{fd}<{file}>" for fd, file in their_files
                if not any(fd == our_fd and is_same_file(file, our_file, tid)
                           for our_fd, our_file in our_files)]
    for our_fd, our_file in our_files:
        files = [file for fd, file in their_files if fd == our_fd]
        if files and not any(is_same_file(file, our_file, tid) for file in files):
            wrong.append(f"{our_fd}<{our_file}>")
    named, shown = strace_constants(theirs), set(CONSTANT.findall(bare(ours)))
    wrong += set(CONSTANT.findall(EXTRA_FIELDS.sub("", bare(ours)))) - named - {"NULL"}
    return missing + sorted(named - shown), wrong


def main():
    recorded = spoor_calls(sys.argv[2])
    faults = {"wrong": collections.Counter(), "missing": collections.Counter()}
    total = complete = 0
    for tid, calls in strace_calls(sys.argv[1]).items():
        # The first thread was strace's own until its exec.
        ours = recorded[tid][-len(calls):]
        if len(ours) != len(calls):
            sys.exit(f"the two tracers saw different calls of thread {tid}")
        for (name, theirs), (our_name, text) in zip(calls, ours):
            # Where libc goes through this one call, strace shows the call that it stands for.
            if our_name == "socketcall":
                continue
            # A libc may try a call that is newer than the kernel.
            if our_name == "unknown" and "= -1 ENOSYS" in theirs:
                continue
            if our_name != name:
                sys.exit(f"thread {tid} called {name}, and not {our_name}")
            missing, wrong = compare(tid, name, theirs, text)
            total += 1
            complete += not missing
            faults["missing"].update(f"{name} {what}" for what in missing[:1])
            faults["wrong"].update(f"{name} {what}" for what in wrong)
    print(f"{complete} of {total} calls are complete: {complete / total:.1%};",
          f"{faults['wrong'].total()} names are wrong")
    for fault, counts in faults.items():
        for what, count in counts.most_common(20):
            print(f"{fault} {count} times: {what}")
    return total < LEAST_CALLS or complete < LEAST_SHARE * total or bool(faults["wrong"])


if __name__ == "__main__":
    sys.exit(main())
