"""Reads a checkpoint as docs/checkpoints.md describes it. It shares no code with the library."""

import struct

import numpy as np


def version_of(data):
    return struct.unpack_from("<I", data, 8)[0]


def records_of(data):
    """The first record of each name. Only format 1 repeats names."""
    at, records = 12, {}
    while at < len(data) - 4:
        name, kind, count = struct.unpack_from(f"<x{data[at]}sBQ", data, at)
        at += len(name) + 10
        numbers = np.frombuffer(data, ["u1", "<i8", "<f4", "<f8"][kind], count, at)
        records.setdefault(name.decode(), numbers)
        at += numbers.nbytes
    return records
