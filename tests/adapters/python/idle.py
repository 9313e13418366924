"""Makes 64 MiB of floats and keeps each fourth, which leaves pymalloc with 48 MiB idle."""

import ctypes


def floats(value):
    return value + 0.5


kept = list(map(floats, [1.0] * (2 << 20)))[::4]
highest = b"x" * (128 << 20)  # The account is of the moment with the most memory.

# On a busy machine, the reading may last into the interpreter's end.
ctypes.pythonapi.Py_IncRef(ctypes.py_object((kept, highest)))
