"""Keeps one big array, one just above the threshold, and 32 MiB of small ones."""

import ctypes

import numpy as np

big = np.ones((2000, 3000), np.float32)
medium = np.ones((100, 100))
small = [None] * 8192
for index in range(len(small)):
    small[index] = np.ones((32, 16), np.int64)
highest = b"x" * (64 << 20)  # The account is of the moment with the most memory.

# On a busy machine, the reading may last into the interpreter's end.
ctypes.pythonapi.Py_IncRef(ctypes.py_object((big, medium, small, highest)))
