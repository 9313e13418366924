"""`shared_weights.py USE COMMAND...`: three forked workers use their master's 200 MiB.

USE is reads, writes or writes-late. The command runs once the master has loaded and forked.
"""

import ctypes
import multiprocessing
import os
import sys
import time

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
        if sys.argv[1] == "writes-late":
            ctypes.memset(weights, 2, SIZE)
            time.sleep(0.03)  # Samples are 20 ms apart.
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
