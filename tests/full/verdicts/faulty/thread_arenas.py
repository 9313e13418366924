"""Requests take turns on a pool, and each thread's arena keeps the memory of one."""

# report: https://github.com/amule-org/amule/pull/1095
# cure: MALLOC_ARENA_MAX=2
import ctypes
import os
import sys
import time
from concurrent.futures import ThreadPoolExecutor

latest = {}


def handle(thread):
    rows = [bytes([row % 251]) * 2000 for row in range(8000)]  # cause
    latest.setdefault(thread, rows[-1])


threads = [ThreadPoolExecutor(1) for _ in range(12)]
for thread in threads * 4:
    thread.submit(handle, thread).result()
    if "cured" in sys.argv and "MALLOC_ARENA_MAX" not in os.environ:
        ctypes.CDLL(None).malloc_trim(0)
    time.sleep(0.03)
