"""Holds about 32 MiB each of big buffers, small blocks and Python objects, to its end."""

import os

import numpy as np

kept = []


def arrays():
    for _ in range(8):
        kept.append(np.ones(1 << 19))


def blocks():
    for _ in range(8192):
        kept.append(bytes(4096))


def objects():
    for _ in range(1 << 17):
        kept.append(bytes(220))


arrays()
blocks()
objects()
os._exit(0)
