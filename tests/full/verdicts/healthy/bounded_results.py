"""The last twenty results are kept."""

import collections

import numpy as np

recent = collections.deque(maxlen=20)
for _ in range(150):
    recent.append(np.ones(1 << 18))
