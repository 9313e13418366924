"""Forked loaders read a list of dictionaries, and so copy it."""

# report: https://github.com/tier4/autoware-ml/pull/78
# cure: NumPy or Arrow array
import os
import sys
import time

import numpy as np

if "cured" in sys.argv:
    notes = np.zeros(300_000, [("path", "S40"), ("score", float)])
    notes["score"] = 1
else:
    notes = [{"path": f"{i:040}", "score": i / 2} for i in range(300_000)]  # cause
for _ in range(3):
    if os.fork() == 0:
        for start in list(range(0, len(notes), 30_000)) * 4:
            sum(len(note["path"]) + note["score"] for note in notes[start : start + 30_000])
            time.sleep(0.15)
        os._exit(0)
for _ in range(3):
    os.wait()
