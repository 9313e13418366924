"""Keeps one big array, one just above the threshold, and 32 MiB of small ones."""

import ctypes

import numpy as np

big = np.ones((2000, 3000), np.float32)
medium = np.ones((100, 100))
small = [np.ones((32, 16), np.int64) for _ in range(8192)]
ctypes.pythonapi.Py_IncRef(ctypes.py_object((big, medium, small)))  # They stay to the end.
highest = b"x" * (64 << 20)  # The account is of the moment with the most memory.
