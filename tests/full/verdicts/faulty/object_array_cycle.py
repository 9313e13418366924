"""The collector cannot see into an array of objects, so a cycle through one is never freed."""

# report: https://github.com/numpy/numpy/issues/1601
# cure: drop what still refers
import numpy as np


class Lattice:
    def __init__(self):
        self.cells = np.full(40_000, self, object)  # cause


for _ in range(150):
    Lattice()
