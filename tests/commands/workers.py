"""A master that loads and then forks workers, which have no weights of their own.

`workers.py COUNT SEED`: each worker gets other requests, and keeps scratch memory of the size of
its first one, as a BLAS library does.
"""

import os
import random
import sys

KIB = 1024


def load():
    for _ in range(200):
        bytearray(100 * KIB)


def serve(rng):
    scratch = None
    for _ in range(40):
        bytearray(64 * KIB)  # The socket's buffer is the one size that every request has.
        output = bytearray(rng.randrange(8192 * KIB, 12288 * KIB))
        scratch = scratch or bytearray(len(output) // 4)
        del output


load()
count, seed = map(int, sys.argv[1:])
for worker in range(count):
    if os.fork() == 0:
        serve(random.Random(100 * seed + worker))
        os._exit(0)
for _ in range(count):
    os.wait()
