"""Writes the recordings of made-up servers for tarn tune: `servers.py CASE FOLDER`."""

import random
import struct
import sys
from pathlib import Path

from encoder import EXITED, GET, GROWTH, MIB, RECLAIM, SAMPLE, START, header, record

FORKED, SECOND, NO_LIMIT = 8, 10**9, 2**64 - 1
KIB = 1024


def get(slot, size):
    return record(GET, 1000, slot, size, GROWTH)


def reclaim(slot):
    return record(RECLAIM, 1000, slot)


def use(size):
    return get(0, size) + reclaim(0)


def wait(seconds):
    return record(SAMPLE, seconds * SECOND, MIB)


def write(pid, events, parent=None, decay=10):
    events = record(START, 0, 0, 65536, 0, NO_LIMIT, decay * SECOND, tail=b"app\0") + events
    flags = EXITED if parent is None else EXITED | FORKED
    data = bytearray(header([(1, len(events))], flags) + events)
    struct.pack_into("<2I", data, 16, pid, parent or 1)
    Path(sys.argv[2], f"{pid}.tarn").write_bytes(data)


REQUEST = get(1, 32 * MIB) + use(32 * MIB) + reclaim(1)


def take_turns():
    """Three workers, of which one at a time has requests."""
    for turn in range(3):
        write(10 + turn, wait(30 * turn) + 8 * REQUEST + wait(90 - 30 * turn), parent=9)


def all_at_once():
    for worker in range(3):
        write(10 + worker, 8 * REQUEST + wait(90), parent=9)


def spill_in_turns():
    """Best fit needs 64 MiB for what a plan packs into 48."""
    request = get(1, 16 * MIB) + get(2, 16 * MIB) + reclaim(1) + use(32 * MIB) + reclaim(2)
    for turn in range(3):
        write(10 + turn, wait(30 * turn) + 8 * request + wait(90 - 30 * turn), parent=9)


def warm_master():
    """The master loads weights and runs two requests. Only the workers read from a socket."""
    write(9, get(2, 100 * MIB) + 2 * REQUEST + wait(90))
    for worker in range(3):
        write(10 + worker, wait(30) + 8 * (use(64 * KIB) + REQUEST) + wait(60), parent=9)


def lookalike_master():
    """No size tells the master from its workers, and the run is over before any memory decays."""
    write(9, 2 * REQUEST + wait(3))
    for worker in range(3):
        write(10 + worker, wait(1) + 8 * REQUEST + wait(1), parent=9)


def only_loads():
    write(9, b"".join(get(slot, (4 + slot) * MIB) for slot in range(8)))


def one_buffer():
    write(9, 20 * use(32 * MIB))


def late_turn():
    """The same two sizes for longer than layouts are compared on, and then a larger request."""
    write(9, 140_000 * (use(MIB) + use(2 * MIB)) + use(64 * MIB))


def many_live():
    """With a decay of 0, at which each call sweeps the workspace."""
    order = list(range(200_000))
    gets = b"".join(get(slot, 64 * KIB * (1 + slot % 4)) for slot in order)
    random.Random(0).shuffle(order)
    write(9, gets + b"".join(map(reclaim, order)), decay=0)


if __name__ == "__main__":
    Path(sys.argv[2]).mkdir()
    globals()[sys.argv[1]]()
