"""Reads processes' memory from the kernel, and gives children an environment without tuning."""

import os
import resource
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

TUNING_PREFIXES = ("LD_PRELOAD", "GLIBC_TUNABLES", "MALLOC_", "MIMALLOC_", "TCMALLOC_", "TARN_")


def plain_environment() -> dict[str, str]:
    return {key: value for key, value in os.environ.items() if not key.startswith(TUNING_PREFIXES)}


def minor_faults() -> int:
    """Counts those of every thread of this process."""
    return resource.getrusage(resource.RUSAGE_SELF).ru_minflt


def read_mib(path: str) -> dict[str, float]:
    """Reads the sizes of a file such as /proc/self/status."""
    rows = (line.split() for line in Path(path).read_text(errors="replace").splitlines())
    return {row[0].rstrip(":"): int(row[1]) / 1024 for row in rows if row[2:] == ["kB"]}


def own_mib(field: str) -> float:
    return round(read_mib("/proc/self/status")[field], 1)


def tree(root: int) -> list[int]:
    """Lists a process and its descendants."""
    children = defaultdict(list)
    for stat in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError, IndexError):  # It has just ended.
            parent = int(stat.read_bytes().rpartition(b")")[2].split()[1])
            children[parent].append(int(stat.parent.name))
    pids = [root]
    for pid in pids:
        pids.extend(children[pid])
    return pids


def tree_mib(root: int) -> dict[str, float]:
    """Sums over a process tree. RSS counts a shared page in every process, PSS once in all."""
    sizes = []
    for pid in tree(root):
        with suppress(OSError):
            sizes.append(read_mib(f"/proc/{pid}/smaps_rollup"))
    return {
        "processes": len(sizes),
        "pss_mib": round(sum(size.get("Pss", 0) for size in sizes), 1),
        "rss_mib": round(sum(size.get("Rss", 0) for size in sizes), 1),
    }
