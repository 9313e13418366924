"""An unbounded cache on a method keeps every reader, with its data."""

# report: https://github.com/AllenInstitute/ipfx/issues/495
# cure: drop what still refers
import functools

import numpy as np


class Reader:
    def __init__(self):
        self.sweep = np.ones(200_000)  # cause

    @functools.cache  # noqa: B019
    def mean(self):
        return self.sweep.mean()


for _ in range(60):
    Reader().mean()
