"""The bytes of a recording, for the tests and bench/analysis.py. docs/formats.md has the format."""

import struct
from collections.abc import Iterable

START, PLAN, LIVE, IDLE, HELD, STATE, MODULE, STACK, TYPE, THREAD = range(1, 11)
GET, RECLAIM, RELEASE, WARM, MARK, RETYPE, SAMPLE, SOURCE, ADAPTER = range(11, 20)
SOURCES = 0xFFFF
POOL_HIT, WORKSPACE_HIT, GROWTH, SPILL = range(4)
MARK_NEXT = 2
EXITED, OBSERVED = 1, 4
F32 = 2
HEADER_SIZE = 152
PAGE, MIB = 4096, 1 << 20


def numbers(*values: int) -> bytes:
    out = bytearray()
    for value in values:
        rest = value
        while rest > 127:
            out.append(rest & 127 | 128)
            rest >>= 7
        out.append(rest)
    return bytes(out)


def record(kind: int, *fields: int, tail: bytes = b"") -> bytes:
    head = bytes([kind, len(fields) | (128 if tail else 0)]) + numbers(*fields)
    return head + numbers(len(tail)) + tail if tail else head


def header(segments: Iterable[tuple[int, int]], flags: int = EXITED, version: int = 1) -> bytes:
    """Of process 7. Each segment is its sequence number and length; they follow without gaps."""
    out = b"TARNREC\n" + struct.pack("<4I4Q", version, flags, 7, 1, 0, 0, PAGE, 2 * MIB)
    offset = HEADER_SIZE
    for sequence, length in segments:
        out += struct.pack("<3Q", sequence, offset, length)
        offset += length
    return out.ljust(HEADER_SIZE, b"\0")
