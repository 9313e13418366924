"""Rows pile up, and are written out every thirty requests."""

import time

import numpy as np

pending = []
for request in range(205):
    pending.append(np.random.rand(1 << 16)[:20_000].tolist())
    if request % 30 == 29:
        pending.clear()
    time.sleep(0.005)
