"""ctypes copies a returned C string and forgets the pointer, so nothing frees it."""

# report: https://github.com/krypton-byte/neonize/pull/186
# cure: free these blocks
import ctypes
import time

libc = ctypes.CDLL(None)
libc.strdup.restype = ctypes.c_char_p
for _ in range(300):
    for _ in range(100):
        libc.strdup(b"status " * 200)  # cause
    time.sleep(0.02)
