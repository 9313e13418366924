"""A cache of words has no bound, but the vocabulary has one, so it fills ever more slowly."""

import numpy as np

cache, random = {}, np.random.default_rng(0)
for _ in range(300):
    words = random.integers(0, 30_000, 1 << 16)
    for word in words[:400].tolist():
        if word not in cache:
            cache[word] = [f"{word}-{piece}" for piece in range(10)]
