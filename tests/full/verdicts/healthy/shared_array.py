"""Forked workers read one large array, which stays shared."""

import os
import time

import numpy as np

table = np.ones((20, 1 << 20))
for _ in range(3):
    if os.fork() == 0:
        for row in table:
            (row * 2).sum()
            time.sleep(0.05)
        os._exit(0)
for _ in range(3):
    os.wait()
