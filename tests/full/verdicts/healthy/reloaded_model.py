"""A model in a reference cycle is replaced now and then, and collected at once."""

import gc

import numpy as np


class Model:
    def __init__(self):
        self.layers, self.hook = [np.ones(1 << 19) for _ in range(12)], self.run

    def run(self):
        return (self.layers[0] * 2).sum()


for _ in range(5):
    model = Model()
    gc.collect()
    for _ in range(20):
        model.run()
