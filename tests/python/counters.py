"""Checks the counters as buffers come and go, under a threshold of 4 MiB, and prints the last."""

import json
import os

import tarn

assert tarn.counters() == tarn.Counters()
first = bytearray(5_000_000)
assert tarn.counters().live_bytes == 5_000_001
del first
assert (tarn.counters().live_bytes, tarn.counters().reclaims) == (0, 1)

if os.fork() == 0:
    fresh = tarn.counters() == tarn.Counters()
    own = bytearray(7_000_000)
    os._exit(0 if fresh and tarn.counters().requested_bytes == 7_000_001 else 1)
assert os.wait()[1] == 0

second = bytearray(6_000_000)
print(json.dumps({"pid": os.getpid(), **tarn.counters()._asdict()}), flush=True)
os._exit(0)
