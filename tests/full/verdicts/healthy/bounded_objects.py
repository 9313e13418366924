"""A cache of Python objects fills in the first quarter of the run, and then turns over."""

import functools

import numpy as np


@functools.lru_cache(maxsize=60)
def scores(request):
    return np.random.rand(1 << 16)[:10_000].tolist()


for request in range(300):
    scores(request)
