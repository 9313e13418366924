"""Ends, and forks, while daemon threads allocate without the GIL."""

import ctypes
import os
import threading
import warnings

libc = ctypes.CDLL(None)
libc.malloc.restype = ctypes.c_void_p
libc.free.argtypes = [ctypes.c_void_p]
busy = threading.Semaphore(0)


def churn():
    while True:
        libc.free(libc.malloc(100_000))
        busy.release()


def in_child():
    libc.free(libc.malloc(200_000))
    os._exit(0)


for _ in range(3):
    threading.Thread(target=churn, daemon=True).start()
for _ in range(300):
    busy.acquire()
warnings.simplefilter("ignore")
if os.fork() == 0:
    in_child()
print(os.wait()[1])
