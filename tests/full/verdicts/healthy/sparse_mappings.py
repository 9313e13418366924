"""Every request has a large mapping, touches little of it, and the last eight are kept."""

import mmap
import time

kept = []
for _ in range(80):
    body = bytearray(1 << 20)
    kept = [*kept[-7:], mmap.mmap(-1, 64 << 20, mmap.MAP_PRIVATE)]
    kept[-1][:4096] = body[:4096]
    time.sleep(0.01)
