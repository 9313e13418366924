"""The first samples of each clip are kept as a slice, which holds the whole clip."""

# report: https://github.com/numpy/numpy/issues/15746
# cure: .copy()
import sys

import numpy as np

heads = []
for _ in range(60):
    clip = np.arange(300_000)  # cause
    heads.append(clip[:50].copy() if "cured" in sys.argv else clip[:50])
