"""Makes arrays in many ways, and prints the type that each should be recorded with."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np

KINDS = {"f": "f", "i": "i", "u": "u", "c": "c"}


def expect(array):
    element = array.dtype
    kind = "bool" if element.kind == "b" else f"{KINDS[element.kind]}{element.itemsize * 8}"
    print(f"{kind}[{','.join(map(str, array.shape))}]")
    return array


class Subclass(np.ndarray):
    pass


def zeros_in_a_loop(shape):
    return [np.zeros(shape, np.float32) for _ in range(200)][-1]


for index, letter in enumerate("?bBhHiIlLqQefdFD"):
    expect(np.empty((300 + index, 400), letter))
matrix = expect(np.zeros((201, 301), np.float32))
expect(matrix @ matrix.T)
expect(matrix.astype(np.float64))
expect(np.concatenate([matrix, matrix]))
expect(np.empty((11, 12, 13, 14), order="F"))
expect(Subclass((401, 402), np.int16))
expect(np.arange(100_003))

# The same size in each thread, and calloc runs without the GIL.
with ThreadPoolExecutor(3) as threads:
    for array in threads.map(zeros_in_a_loop, [(100, 600), (200, 300), (60_000,)]):
        expect(array)

# tarn has no kind for these, so they stay untyped.
for element in ("U8", "M8[s]", object, np.longdouble, [("x", "f4"), ("y", "f4")]):
    np.empty((150, 150), element)
np.empty((3,) * 13, np.uint8)

expect(np.ones((1000, 1000)))
