"""Describes the machine, without which a figure means little."""

import os
import re
from pathlib import Path


def first_match(path: str, pattern: str) -> str:
    try:
        match = re.search(pattern, Path(path).read_text())
    except OSError:
        match = None
    return match[1] if match else "unknown"


def huge_page_mode() -> str:
    return first_match("/sys/kernel/mm/transparent_hugepage/enabled", r"\[(\w+)\]")


def describe() -> dict[str, str | int]:
    return {
        "cpu": first_match("/proc/cpuinfo", r"model name\s*: (.*)"),
        "cores": len(os.sched_getaffinity(0)),
        "system": first_match("/etc/os-release", r'PRETTY_NAME="(.*)"'),
        "kernel": os.uname().release,
        "huge_pages": huge_page_mode(),
    }
