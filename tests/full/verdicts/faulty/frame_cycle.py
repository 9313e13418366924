"""A function keeps its own stack frame in a local variable, and so its callers' screenshots."""

# report: https://github.com/stb-tester/stb-tester/pull/587
# cure: break the reference cycle
import inspect

import numpy as np


def find_user_file():
    frame = inspect.currentframe()
    return frame.f_back.f_code.co_filename


def match():
    screen = np.full((360, 640, 3), 7, np.uint8)  # cause
    return find_user_file(), screen.max()


for _ in range(1200):
    match()
