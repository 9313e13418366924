"""A ring buffer is allocated once, and its pages become resident as it first fills."""

import time

import numpy as np

ring = np.empty((60, 1 << 17))
for request in range(100):
    ring[request % 60] = np.ones(1 << 17)
    time.sleep(0.02)
