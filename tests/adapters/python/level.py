"""Prints what level.c reads of pymalloc, and has the interpreter print its own figures."""

import ctypes
import mmap
import sys

kept = [str(number).ljust(number % 450) for number in range(200_000)][::3]
unmapped = [number + 0.5 for number in range(500_000)]
del unmapped
same_size_as_an_arena = mmap.mmap(-1, 1 << 20, prot=0)

used, idle = ctypes.c_uint64(), ctypes.c_uint64()
assert ctypes.CDLL(None).pymalloc_measure(ctypes.byref(used), ctypes.byref(idle)) & 0xFF
sys._debugmallocstats()
print(used.value, idle.value)
