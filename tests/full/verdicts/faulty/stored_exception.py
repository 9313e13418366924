"""An exception in a local variable ties its frame into a cycle, with the request's image."""

# report: https://github.com/omry/omegaconf/issues/1295
# cure: break the reference cycle
import sys

import numpy as np


def handle():
    image = np.ones(1 << 17)  # cause
    try:
        raise KeyError("optional setting")
    except KeyError as error:
        problem = str(error) if "cured" in sys.argv else error
    return image.sum(), problem is None


for _ in range(500):
    handle()
