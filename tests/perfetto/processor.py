# SPDX-License-Identifier: GPL-2.0
"""SQL in Perfetto's trace processor."""

import os
import pathlib

from common import attempt
from perfetto_test import parse

HERE = pathlib.Path(__file__).resolve().parent
NULL, NUMBER, TEXT = 1, 2, 4


def pipe(data, *command):
    done = attempt(*command, input=data)
    assert done.returncode == 0, f"{command}: {done.stderr[-2000:]}"
    return done.stdout


def protoc(action, data):
    return pipe(data, "protoc", f"--{action}=Stream", f"-I{HERE}", "rpc.proto")


def cells(batch):
    texts = "".join(batch["texts"]).encode("latin-1").decode().split("\0")
    values = {NUMBER: iter(batch["numbers"]), TEXT: iter(texts)}
    return [None if kind == NULL else next(values[kind]) for kind in batch["types"]]


def query(trace, statements):
    """Load the bytes of a trace, and give the rows of each statement."""
    requests = [f"request: APPEND trace: {repr(trace)[1:]}", "request: FINALIZE"]
    requests += [f"request: QUERY query {{ sql: {sql!r} }}" for sql in statements]
    text = "".join(f"message {{ sequence: {number} {request} }}"
                   for number, request in enumerate(requests, 1))
    replies = pipe(protoc("encode", text.encode()),
                   "node", HERE / "processor.js", os.environ["SPOOR_PERFETTO"])

    tables, flat, width = [], [], 0
    for reply in parse(protoc("decode", replies).decode())["message"]:
        for body in reply["appended"] + reply["result"]:
            assert not any(body["error"]), body["error"]
            width = len(body["columns"]) or width
            for batch in body["batch"]:
                flat += cells(batch)
                if any(batch["is_last"]):
                    tables.append(list(zip(*[iter(flat)] * width)))
                    flat = []
    assert len(tables) == len(statements)
    return tables
