"""Finds out which allocator serves this process's big buffers, and with which settings.

A preloaded library may be mapped and yet replace nothing, and a misspelt setting is ignored. So
the probe allocates, and asks each allocator's own accounts whether it served the buffer.
"""

import ctypes
import gc
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from ctypes import byref, c_bool, c_char_p, c_size_t, c_ssize_t, c_uint64, c_void_p
from typing import Any

Facts = dict[str, str | int | bool]

# Big, yet below the 32 MiB up to which glibc adapts its threshold for mapping a buffer.
SIZE = 24 << 20
HUGE_SIZE = 1 << 30
ATTEMPTS = 3
SETTLE_SECONDS = 0.2
MALLINFO_FIELDS = "arena ordblks smblks hblks hblkhd usmblks fsmblks uordblks fordblks keepcost"

PROCESS = ctypes.CDLL(None)


class Mallinfo2(ctypes.Structure):
    _fields_ = tuple((name, c_size_t) for name in MALLINFO_FIELDS.split())


def call(library: ctypes.CDLL, name: str, result: Any, *arguments: Any) -> Any:
    function = library[name]
    function.restype = result
    return function(*arguments)


@contextmanager
def buffer(size: int, aligned: bool = False) -> Iterator[c_void_p]:
    """Allocates as NumPy does or, when aligned, as PyTorch does. Touches nothing."""
    address = c_void_p()
    if aligned:
        PROCESS.posix_memalign(byref(address), c_size_t(64), c_size_t(size))
    else:
        address.value = call(PROCESS, "malloc", c_void_p, c_size_t(size))
    try:
        yield address
    finally:
        call(PROCESS, "free", None, address)


def counts(read_bytes: Callable[[], int], size: int = SIZE, aligned: bool = False) -> bool:
    before = read_bytes()
    with buffer(size, aligned):
        return read_bytes() - before > size // 2


def serves(read_bytes: Callable[[], int]) -> bool:
    return counts(read_bytes) and counts(read_bytes, aligned=True)


def advised_huge(address: int) -> bool:
    inside = False
    with open("/proc/self/smaps", errors="replace") as smaps:
        for first, *rest in map(str.split, smaps):
            if not first.endswith(":"):
                start, end = (int(bound, 16) for bound in first.split("-"))
                inside = start <= address < end
            elif inside and first == "VmFlags:":
                return "hg" in rest
    return False


def glibc() -> Facts | None:
    libc = ctypes.CDLL("libc.so.6")  # Others define mallinfo2 too.

    def mapped() -> int:
        return int(call(libc, "mallinfo2", Mallinfo2).hblkhd)

    if not serves(lambda: mapped() + int(call(libc, "mallinfo2", Mallinfo2).uordblks)):
        return None
    with buffer(HUGE_SIZE) as address:
        huge_pages = advised_huge((address.value or 0) + HUGE_SIZE // 2)
    # Buffers of SIZE have been freed by now, so an adaptive threshold has risen above it.
    maps = "always" if counts(mapped) else "adaptive" if counts(mapped, HUGE_SIZE) else "never"
    version = call(libc, "gnu_get_libc_version", c_char_p).decode()
    return {"name": "glibc", "version": version, "maps": maps, "huge_pages": huge_pages}


def jemalloc() -> Facts | None:
    def read(name: bytes, kind: Any) -> Any:
        value = kind()
        PROCESS.mallctl(name, byref(value), byref(c_size_t(ctypes.sizeof(kind))), None, c_size_t())
        return value.value

    if not hasattr(PROCESS, "mallctl") or not serves(lambda: read(b"thread.allocated", c_uint64)):
        return None
    return {
        "name": "jemalloc",
        "version": read(b"version", c_char_p).decode().partition("-")[0],
        "thp": read(b"opt.thp", c_char_p).decode(),
        "dirty_decay_ms": read(b"opt.dirty_decay_ms", c_ssize_t),
    }


def tcmalloc() -> Facts | None:
    def allocated() -> int:
        value = c_size_t()
        PROCESS.MallocExtension_GetNumericProperty(b"generic.current_allocated_bytes", byref(value))
        return value.value

    if not hasattr(PROCESS, "tc_version") or not serves(allocated):
        return None
    version = call(PROCESS, "tc_version", c_char_p, None, None, None).decode()
    return {"name": "tcmalloc", "version": version.removeprefix("gperftools ")}


def mimalloc() -> Facts | None:
    if not hasattr(PROCESS, "mi_version"):
        return None
    for aligned in (False, True):
        # Version 2 keeps track of its regions only for buffers that fit a segment.
        with buffer(1 << 20, aligned) as address:
            if not call(PROCESS, "mi_is_in_heap_region", c_bool, address):
                return None
    number = PROCESS.mi_version()  # 3.4.3 is 30403, but 2.0.9 is 209.
    base = 100 if number >= 10000 else 10
    version = f"{number // base**2}.{number // base % base}.{number % base}"
    return {"name": "mimalloc", "version": version}


def identify() -> Facts:
    # Threads that are still ending free memory, which can hide the probe's buffer in the accounts.
    for _ in range(ATTEMPTS):
        gc.collect()
        time.sleep(SETTLE_SECONDS)
        if facts := glibc() or jemalloc() or tcmalloc() or mimalloc():
            return facts
    return {"name": "unknown"}
