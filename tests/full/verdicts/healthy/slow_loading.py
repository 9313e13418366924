"""An index is built piece by piece for most of the run, and then serves."""

import time

import numpy as np

index = {}
for shard in range(40):
    index.update((f"{shard}/{key}", key / 2) for key in range(8000))
    time.sleep(0.05)
for _ in range(40):
    np.ones(1 << 18).sum()
    time.sleep(0.02)
