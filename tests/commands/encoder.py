"""The bytes of a recording, for the tests and bench/analysis.py. docs/formats.md has the format."""

import struct
from collections.abc import Iterable

START, PLAN, LIVE, IDLE, HELD, STATE, MODULE, STACK, TYPE, THREAD = range(1, 11)
GET, RECLAIM, RELEASE, WARM, MARK, RETYPE, SAMPLE, SOURCE, ADAPTER = range(11, 20)
DOMAIN, FIRST_LATER_EVENT = 24, 128
SMALL_BLOCKS, ARENA, DEVICE = 1, 4, 6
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


def difference_coded(records: bytes) -> bytes:
    """Turns a segment of version 1 into the later encoding, with one row for every record."""
    rest = iter(records)

    def number() -> int:
        low = next(rest)
        return low if low < 128 else low & 127 | number() << 7

    out, row = b"", [0] * 16
    for kind in rest:
        has_tail, count = divmod(next(rest), 128)
        fields = [number() for _ in range(count)] + [0] * (16 - count)
        changes = [
            (new - old + 2**63) % 2**64 - 2**63 for new, old in zip(fields, row, strict=True)
        ]
        changed = [place for place in range(1, 16) if changes[place]]
        out += numbers(sum(1 << place for place in changed), 3, 2 * kind + has_tail, fields[0])
        out += numbers(*(2 * changes[place] ^ changes[place] >> 63 for place in changed))
        if has_tail:
            size = number()
            out += numbers(size, size) + bytes(next(rest) for _ in range(size))
        row = fields
    return out


def header(segments: Iterable[tuple[int, int]], flags: int = EXITED, version: int = 1) -> bytes:
    """Of process 7. Each segment is its sequence number and length; they follow without gaps."""
    out = b"TARNREC\n" + struct.pack("<4I4Q", version, flags, 7, 1, 0, 0, PAGE, 2 * MIB)
    offset = HEADER_SIZE
    for sequence, length in segments:
        out += struct.pack("<3Q", sequence, offset, length)
        offset += length
    return out.ljust(HEADER_SIZE, b"\0")
