"""Holds results against tarn's targets. A target without all its results is not measured."""

import statistics
from collections.abc import Iterable
from dataclasses import dataclass

from allocators import PEERS
from intervals import Ratio, geometric_mean
from results import Results
from workloads import CORE

SINGLE_REQUESTS = ("small", "query", "generate")
MEAN, BEHIND, BURSTS = 0.99, 1.03, 1.05
OVER_FLOOR, IDLE_OVER_FLOOR, OVER_GLIBC = 1.05, 1.1, 1.01


@dataclass(frozen=True)
class Verdict:
    met: bool | None = None
    figure: str = ""

    def word(self) -> str:
        return {True: "met", False: "missed", None: "not measured"}[self.met]


def tarn_over(results: Results, workload: str, other: str, key: str = "peak_mib") -> float | None:
    own, theirs = results.memory(workload, "tarn", key), results.memory(workload, other, key)
    return own / theirs if own and theirs else None


def mean_peak_over(results: Results, other: str) -> float | None:
    """The geometric mean over the core workloads, if it has them all."""
    ratios = [ratio for name in CORE if (ratio := tarn_over(results, name, other))]
    return statistics.geometric_mean(ratios) if len(ratios) == len(CORE) else None


def latencies(results: Results, names: Iterable[str]) -> dict[str, Ratio]:
    """Empty unless each has an interval."""
    ratios = {name: results.against_best(name) for name in names}
    found = {name: ratio for name, ratio in ratios.items() if ratio and ratio.freedom}
    return found if len(found) == len(ratios) else {}


def mean_latency(results: Results) -> Verdict:
    if not (ratios := latencies(results, CORE)):
        return Verdict()
    mean = geometric_mean(list(ratios.values()))
    return Verdict(mean.value <= MEAN, str(mean))


def none_behind(results: Results) -> Verdict:
    if not (ratios := latencies(results, CORE)):
        return Verdict()
    worst = max(ratios, key=lambda name: ratios[name].bounds[0])
    return Verdict(ratios[worst].bounds[0] <= BEHIND, f"at worst {ratios[worst]}, on {worst}")


def each_latency(results: Results, names: Iterable[str], limit: float) -> Verdict:
    if not (ratios := latencies(results, names)):
        return Verdict()
    worst = max(ratios, key=lambda name: ratios[name].value)
    return Verdict(ratios[worst].value <= limit, f"at worst {ratios[worst]}, on {worst}")


def peak_against_peers(results: Results) -> Verdict:
    ratios = {peer: ratio for peer in PEERS if (ratio := mean_peak_over(results, peer))}
    if len(ratios) < len(PEERS):
        return Verdict()
    leanest = max(ratios, key=lambda peer: ratios[peer])
    return Verdict(ratios[leanest] < 1, f"{ratios[leanest]:.3f} of {leanest}'s")


def at_most(ratio: float | None, limit: float, digits: int = 3) -> Verdict:
    return Verdict(ratio <= limit, f"{ratio:.{digits}f}") if ratio else Verdict()


def verdicts(results: Results) -> dict[str, Verdict]:
    counted = results.ratio("instructions", "small", "tarn", "glibc", "instructions")
    return {
        f"Latency over the best peer's: geometric mean at most {MEAN}": mean_latency(results),
        f"Latency over the best peer's: no interval wholly above {BEHIND}": none_behind(results),
        "Peak over each peer's: geometric mean below 1": peak_against_peers(results),
        f"Peak over the floor's: geometric mean at most {OVER_FLOOR}": at_most(
            mean_peak_over(results, "floor"), OVER_FLOOR
        ),
        f"Idle memory after `threads` over the floor's: at most {IDLE_OVER_FLOOR}": at_most(
            tarn_over(results, "threads", "floor", "idle_mib"), IDLE_OVER_FLOOR
        ),
        "Latency of single requests over the best peer's: each at most 1": each_latency(
            results, SINGLE_REQUESTS, 1
        ),
        f"Latency of `bursts` over the best peer's: at most {BURSTS}": each_latency(
            results, ["bursts"], BURSTS
        ),
        f"Instructions of `small` over glibc's: at most {OVER_GLIBC}": at_most(
            counted.value if counted else None, OVER_GLIBC, digits=4
        ),
    }
