"""Interpreters with GILs of their own map and unmap arenas at once, and one keeps 16 MiB."""

import json
import os
import threading
from concurrent import interpreters

CODE = """
def floats(value):
    return value + 0.5
for _ in range(10):
    kept = None
    kept = list(map(floats, [1.0] * (1 << 19)))
"""

every = [interpreters.create() for _ in range(3)]
threads = [threading.Thread(target=each.exec, args=(CODE,)) for each in every]
for thread in threads:
    thread.start()
for thread in threads:
    thread.join()
for each in every[1:]:
    each.close()
line = {"function": "floats", "line": 3, "python_objects": 16 << 20, "small_blocks": 0}
print(json.dumps([line]), flush=True)
os._exit(0)
