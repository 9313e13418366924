"""Times relayout beside memcpy, the plain walk, NumPy, PyTorch and oneDNN's reorder.

Prints the tables of docs/performance.md, and exits with 1 if a target is missed.
"""

import argparse
import ctypes
import math
import random
import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import torch

import cli
import machine
from tables import row

NATIVE = ("tarn", "memcpy", "walk", "oneDNN")
COLUMNS = ("tarn", "memcpy", "walk", "NumPy", "PyTorch", "oneDNN")
KERNELS = ("best", "portable", "sse2", "avx2", "neon")
MAX_RANK = 12
# A smaller copy is repeated up to this many bytes, so that the clock can resolve it.
TIMED_BYTES = 4 << 20
# The plain walk is slow, and no target rests on it.
WALK_ROUNDS = 1

Speeds = dict[str, float]


@dataclass(frozen=True)
class Case:
    """A strided layout that is gathered into a dense one, or scattered from it."""

    name: str
    dims: tuple[int, ...]
    strides: tuple[int, ...]
    element: int = 4
    scatters: bool = False

    @property
    def title(self) -> str:
        return f"{self.name}, {'u8' if self.element == 1 else 'f32'}{', scatter' * self.scatters}"

    @property
    def dense(self) -> tuple[int, ...]:
        return tuple(math.prod(self.dims[axis + 1 :]) for axis in range(len(self.dims)))


def both_ways(*cases: Case) -> list[Case]:
    return [replace(case, scatters=scatters) for case in cases for scatters in (False, True)]


def swap(batch: int, height: int, width: int, channels: int, element: int = 4) -> Case:
    name = f"{batch} of " * (batch > 1) + f"{height}x{width}" + f"x{channels}" * (channels > 1)
    strides = (height * width * channels, channels, width * channels, 1)
    return Case(name, (batch, width, height, channels), strides, element)


def images(batch: int, side: int, channels: int, element: int) -> list[Case]:
    size = f"{batch}x{side}x{side}x{channels}"
    plane, line = side * side, side * channels
    planar, packed = (batch, channels, side, side), (batch, side, side, channels)
    return [
        Case(f"NHWC to NCHW, {size}", planar, (side * line, 1, line, channels), element),
        Case(f"NCHW to NHWC, {size}", packed, (side * line, side, 1, plane), element),
    ]


TRANSPOSES = [
    *both_ways(
        Case("1025x2049", (2049, 1025), (1, 2049)),
        Case("2049x1025", (1025, 2049), (1, 1025)),
        Case("10 of 1024x1024", (10, 1024, 1024), (1048576, 1, 1024)),
    ),
    swap(1, 255, 256, 1),
    swap(1, 255, 256, 1, element=1),
    swap(1, 513, 1025, 3),
    swap(1, 513, 1025, 3, element=1),
    swap(1, 255, 256, 3),
    swap(1, 513, 1025, 1),
    swap(2, 987, 573, 6),
    *images(16, 224, 3, element=1),
    *images(16, 224, 3, element=4),
    *images(8, 56, 64, element=1),
    *images(8, 56, 64, element=4),
]
ROW_COPIES = both_ways(
    Case("dense 1234x5678", (1234, 5678), (5678, 1)),
    Case("padded rows of 1 KiB", (256, 256, 256), (65792, 257, 1)),
    Case("runs of 4 MiB", (3, 2, 1024, 1024), (1048576, 3145728, 1024, 1)),
    Case("padded rows of 240 bytes", (60, 60, 60), (3969, 63, 1)),
)


class Layout(ctypes.Structure):
    _fields_ = (
        ("rank", ctypes.c_size_t),
        ("dims", ctypes.c_int64 * MAX_RANK),
        ("strides", ctypes.c_int64 * MAX_RANK),
    )


class Side:
    """One buffer, as each contender sees it. Like a framework's tensors, it starts on a line."""

    def __init__(self, case: Case, strides: tuple[int, ...]) -> None:
        span = 1 + sum(stride * (dim - 1) for dim, stride in zip(case.dims, strides, strict=True))
        raw = np.empty(span * case.element + 64, np.uint8)
        self.flat = raw[-raw.ctypes.data % 64 :][: span * case.element].view(
            np.uint8 if case.element == 1 else np.float32
        )
        steps = [stride * case.element for stride in strides]
        self.array = np.lib.stride_tricks.as_strided(self.flat, case.dims, steps)
        self.tensor = torch.from_numpy(self.flat).as_strided(case.dims, strides)
        self.arguments = (
            ctypes.byref(Layout(len(strides), case.dims, strides)),
            ctypes.c_void_p(self.flat.ctypes.data),
        )


def repeat(copy: Callable[[], Any], repeats: int) -> None:
    for _ in range(repeats):
        copy()


def check(case: Case, to: Side, contenders: dict[str, Callable[[int], None]]) -> None:
    expected = None
    for name in ("walk", "tarn", "NumPy", "PyTorch", "oneDNN"):
        to.flat.fill(255)
        contenders[name](1)
        if expected is None:
            expected = to.flat.copy()
        elif not np.array_equal(to.flat, expected):
            raise cli.Failure(f"{case.title}: {name} differs from the plain walk")


def measure(case: Case, native: ctypes.CDLL, options: argparse.Namespace) -> Speeds:
    """Each contender's median speed, in GiB/s."""
    to, source = Side(case, case.dense), Side(case, case.strides)
    if case.scatters:
        to, source = source, to
    limit = 255 if case.element == 1 else 1 << 24
    source.flat[:] = np.random.default_rng(1).integers(limit, size=source.flat.size, dtype=np.int32)
    element, kernels = ctypes.c_size_t(case.element), KERNELS.index(options.kernels)
    race = native.race_create(*to.arguments, *source.arguments, element, kernels)
    if not race:
        raise cli.Failure(f"{case.title}: refused by oneDNN or tarn's {options.kernels} kernels")
    contenders: dict[str, Callable[[int], None]] = {
        name: partial(native.race_run, race, number) for number, name in enumerate(NATIVE)
    }
    contenders["NumPy"] = partial(repeat, partial(np.copyto, to.array, source.array))
    contenders["PyTorch"] = partial(repeat, partial(to.tensor.copy_, source.tensor))
    check(case, to, contenders)

    size = math.prod(case.dims) * case.element
    repeats = max(TIMED_BYTES // size, 1)
    seconds: dict[str, list[float]] = {name: [] for name in COLUMNS}
    for number in range(options.rounds):
        # Each finds the caches as the last one left them, so the order changes.
        for name in random.Random(number).sample(COLUMNS, len(COLUMNS)):
            if name == "walk" and number >= WALK_ROUNDS:
                continue
            contenders[name](1)
            start = time.thread_time()
            contenders[name](repeats)
            seconds[name].append(time.thread_time() - start)
    native.race_destroy(race)
    return {name: size * repeats / 2**30 / statistics.median(own) for name, own in seconds.items()}


def over(speeds: Speeds, *others: str) -> float:
    return speeds["tarn"] / max(speeds[name] for name in others)


def table(heading: str, cases: list[Case], run: Callable[[Case], Speeds]) -> dict[str, Speeds]:
    if not cases:
        return {}
    ratios = {"memcpy": ["memcpy"], "better of two": ["NumPy", "PyTorch"], "oneDNN": ["oneDNN"]}
    print(row([heading, *COLUMNS, *(f"tarn / {name}" for name in ratios)]))
    print(row(["---"] + ["---:"] * (len(COLUMNS) + len(ratios))))
    results = {}
    for case in cases:
        speeds = results[case.title] = run(case)
        cells = [f"{speeds[name]:.1f}" for name in COLUMNS]
        cells += [f"{over(speeds, *others):.2f}" for others in ratios.values()]
        print(row([case.title, *cells]), flush=True)
    print()
    return results


def worst(results: dict[str, Speeds], *others: str) -> tuple[float, str]:
    return min((over(speeds, *others), title) for title, speeds in results.items())


def judge(transposes: dict[str, Speeds], copies: dict[str, Speeds]) -> bool:
    targets = []
    if transposes:
        mean = statistics.geometric_mean(over(speeds, "memcpy") for speeds in transposes.values())
        targets += [
            ("Every transpose / better of two", 2.0, *worst(transposes, "NumPy", "PyTorch")),
            ("Every transpose / oneDNN", 1.0, *worst(transposes, "oneDNN")),
            ("Transposes / memcpy", 0.5, mean, "geometric mean"),
        ]
    if copies:
        targets.append(("Every row copy / better of two", 0.95, *worst(copies, "NumPy", "PyTorch")))
    print(row(["Target", "At least", "Measured", "On", "Verdict"]))
    print(row(["---", "---:", "---:", "---", "---"]))
    for name, least, value, where in targets:
        print(
            row(
                [name, f"{least:.2f}", f"{value:.2f}", where, "met" if value >= least else "missed"]
            )
        )
    return all(value >= least for _, least, value, _ in targets)


def main() -> None:
    parser = cli.Parser(prog="bench/relayout", description=__doc__)
    parser.add_argument("library", help=argparse.SUPPRESS)
    parser.add_argument("--rounds", type=cli.count, default=15, help="timings of each contender")
    parser.add_argument("--kernels", choices=KERNELS, default="best")
    parser.add_argument("--only", default="", metavar="TEXT", help="cases whose name holds TEXT")
    options = parser.parse_args()
    transposes, copies = (
        [case for case in cases if options.only in case.title] for cases in (TRANSPOSES, ROW_COPIES)
    )
    if not transposes + copies:
        parser.error(f'no case has "{options.only}" in its name')

    torch.set_num_threads(1)
    native = ctypes.CDLL(options.library)
    native.race_create.restype = ctypes.c_void_p
    native.race_run.argtypes = (ctypes.c_void_p, ctypes.c_int, ctypes.c_size_t)
    native.race_destroy.argtypes = (ctypes.c_void_p,)
    onednn = "{}.{}".format(*divmod(native.race_onednn_version(), 100))
    print("{cpu}; {system}; transparent huge pages: {huge_pages}.".format(**machine.describe()))
    print(f"NumPy {np.__version__}, PyTorch {torch.__version__}, oneDNN {onednn}.")
    print(f"GiB/s on one thread, median of {options.rounds} rounds; {options.kernels} kernels.\n")
    run = partial(measure, native=native, options=options)
    if not judge(table("Transpose", transposes, run), table("Row copy", copies, run)):
        raise cli.Failure("a target was missed")


if __name__ == "__main__":
    cli.run_main(main)
