"""`shared_weights.py reads|writes COMMAND...`: three forked workers use their master's 200 MiB.

The command runs once the master has loaded and forked.
"""

import ctypes
import multiprocessing
import os
import sys

SIZE = 200 << 20
weights = ctypes.create_string_buffer(SIZE)
ctypes.memset(weights, 1, SIZE)
together = multiprocessing.get_context("fork").Barrier(4)
bytearray(1 << 20)

for _ in range(3):
    if os.fork() == 0:
        if sys.argv[1] == "writes":
            ctypes.memset(weights, 2, SIZE)
        together.wait()
        bytearray(1 << 20)
        together.wait()
        os._exit(0)
os.waitpid(os.posix_spawn(sys.argv[2], sys.argv[2:], {}), 0)
together.wait()
together.wait()
for _ in range(3):
    os.wait()
if "TARN_PAUSED" in os.environ:
    os._exit(0)  # An exit would sample the master.
