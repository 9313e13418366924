"""Ratios with 95% intervals: Student's t on the logarithms of independent samples."""

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass

CONFIDENCE = 0.95


def within(t: float, freedom: int) -> float:
    """The probability that Student's variable lies in -t..t, by its finite series."""
    angle = math.atan(t / math.sqrt(freedom))
    odd = freedom % 2
    total, term = 0.0, math.cos(angle) if odd else 1.0
    for power in range(odd, freedom - 1, 2):
        total += term
        term *= math.cos(angle) ** 2 * (power + 1) / (power + 2)
    total *= math.sin(angle)
    return (angle + total) * 2 / math.pi if odd else total


def critical_t(freedom: int) -> float:
    low, high = 0.0, 100.0
    while high - low > 1e-6:
        middle = (low + high) / 2
        low, high = (middle, high) if within(middle, freedom) < CONFIDENCE else (low, middle)
    return high


@dataclass(frozen=True)
class Ratio:
    log: float
    variance: float  # Of `log`.
    freedom: int  # 0 if one sample is all there is: then nothing bounds the ratio.

    @property
    def value(self) -> float:
        return math.exp(self.log)

    @property
    def bounds(self) -> tuple[float, float]:
        if self.freedom == 0:
            return 0, math.inf
        margin = critical_t(self.freedom) * math.sqrt(self.variance)
        return math.exp(self.log - margin), math.exp(self.log + margin)

    def __str__(self) -> str:
        interval = " ({:.3f}-{:.3f})".format(*self.bounds) if self.freedom else ""
        return f"{self.value:.3f}{interval}"


def ratio_of(samples: Sequence[float]) -> Ratio:
    """Each sample is the ratio within one pair of processes."""
    logs = [math.log(sample) for sample in samples]
    variance = statistics.variance(logs) / len(logs) if len(logs) > 1 else 0
    return Ratio(statistics.fmean(logs), variance, len(logs) - 1)


def geometric_mean(ratios: Sequence[Ratio]) -> Ratio:
    """Over these very workloads, not a sample of all. The freedom is Welch's."""
    variance = sum(ratio.variance for ratio in ratios)
    freedom = min(ratio.freedom for ratio in ratios)
    if freedom and variance:
        spread = sum(ratio.variance**2 / ratio.freedom for ratio in ratios)
        freedom = int(variance**2 / spread + 1e-9)
    return Ratio(statistics.fmean(r.log for r in ratios), variance / len(ratios) ** 2, freedom)


def percentile(values: Sequence[float], percent: int) -> float:
    """By nearest rank, so it is a value that was seen."""
    return sorted(values)[math.ceil(len(values) * percent / 100) - 1]
