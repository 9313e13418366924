"""Reads this process's page of live counters, which src/format/live.h describes."""

from __future__ import annotations

import ctypes
import os
import struct
from functools import lru_cache
from typing import NamedTuple

from tarn._marks import active


class Counters(NamedTuple):
    """The counters of `tarn run --stats`, for one process."""

    gets: int = 0
    pool_hits: int = 0
    workspace_hits: int = 0
    growths: int = 0
    spills: int = 0
    reclaims: int = 0
    requested_bytes: int = 0
    spilled_bytes: int = 0
    released_bytes: int = 0
    live_bytes: int = 0
    peak_live_bytes: int = 0
    footprint_bytes: int = 0
    peak_footprint_bytes: int = 0
    planned_gets: int = 0
    planned_bytes: int = 0
    stale_plans: int = 0


_SEGMENT_SIZE = 3989
_MAGIC = b"tarnliv1"
_PAGE = struct.Struct(f"8sQ{len(Counters._fields)}Q")
_SHM_RDONLY = 0o10000
_READ_TRIES = 1000

_libc = ctypes.PyDLL(None)
_libc.shmat.restype = ctypes.c_ssize_t


@lru_cache(maxsize=1)
def _find_segment(pid: int) -> int:
    """Raises LookupError, which is not cached, while the process has none."""
    with open("/proc/sysvipc/shm", encoding="ascii") as table:
        for line in table:
            key, segment, _, size, creator = line.split()[:5]
            if (key, size, creator) == ("0", str(_SEGMENT_SIZE), str(pid)):
                return int(segment)
    raise LookupError


def _read_page(address: int) -> Counters | None:
    for _ in range(_READ_TRIES):
        before, page, after = (
            _PAGE.unpack(ctypes.string_at(address, _PAGE.size)) for _ in range(3)
        )
        # The sequence is odd while another thread changes the counters.
        if before[1] == after[1] and before[1] % 2 == 0:
            break
        os.sched_yield()
    return Counters(*page[2:]) if page[0] == _MAGIC else None


def counters() -> Counters | None:
    """This process's counters now: all zero until its first buffer is routed.

    Returns None without tarn, and where the system has no System V shared memory.
    """
    if not active():
        return None
    try:
        segment = _find_segment(os.getpid())
    except LookupError:
        return Counters()
    except OSError:
        return None
    # Attached only for the moment, so that no forked child keeps the segment alive.
    address = _libc.shmat(segment, None, _SHM_RDONLY)
    if address == -1:
        return None
    try:
        return _read_page(address)
    finally:
        _libc.shmdt(ctypes.c_void_p(address))
