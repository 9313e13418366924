"""A cache is bounded by sys.getsizeof, which leaves out the buffer behind a view."""

# report: https://github.com/seung-lab/cloud-volume/pull/695
# known miss: inconclusive
# cure: drop what still refers
import collections
import random
import sys

import numpy as np

cache, sizes = collections.OrderedDict(), random.Random(0)
for key in range(120):
    raw = b"\1" * (sizes.randint(64, 512) * 4096)  # cause
    cache[key] = np.frombuffer(raw, np.float32).reshape(-1, 1024)
    while sum(map(sys.getsizeof, cache.values())) > 16 << 20:
        cache.popitem(last=False)
