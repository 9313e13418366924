"""Holds results against tarn's targets. A target without all its results is not measured."""

import statistics
from dataclasses import dataclass

from allocators import TUNED_PEERS
from intervals import geometric_mean
from results import Results
from workloads import CORE

BEHIND, OVER_LEANEST, OVER_FLOOR, IDLE_OVER_FLOOR, OVER_GLIBC = 1.03, 1.01, 1.05, 1.1, 1.01


@dataclass(frozen=True)
class Verdict:
    met: bool | None = None
    figure: str = ""

    def word(self) -> str:
        return {True: "met", False: "missed", None: "not measured"}[self.met]


def leanest_tuned(results: Results, workload: str) -> float | None:
    peaks = [peak for peer in TUNED_PEERS if (peak := results.memory(workload, peer))]
    return min(peaks) if len(peaks) == len(TUNED_PEERS) else None


def tarn_over(results: Results, workload: str, other: str, key: str = "peak_mib") -> float | None:
    """`other` is an allocator, or "leanest"."""
    own = results.memory(workload, "tarn", key)
    if other == "leanest":
        theirs = leanest_tuned(results, workload)
    else:
        theirs = results.memory(workload, other, key)
    return own / theirs if own and theirs else None


def latency(results: Results) -> tuple[Verdict, Verdict]:
    ratios = {name: r for name in CORE if (r := results.against_best(name)) and r.freedom}
    if len(ratios) < len(CORE):
        return Verdict(), Verdict()
    mean = geometric_mean(list(ratios.values()))
    low, high = mean.bounds
    worst = max(ratios, key=lambda name: ratios[name].bounds[0])
    return (
        Verdict(mean.value <= 1, f"{mean}{', a tie within the interval' * (low <= 1 < high)}"),
        Verdict(ratios[worst].bounds[0] <= BEHIND, f"at worst {ratios[worst]}, on {worst}"),
    )


def core_peaks(results: Results, other: str) -> dict[str, float]:
    """Empty unless it has them all."""
    ratios = {name: ratio for name in CORE if (ratio := tarn_over(results, name, other))}
    return ratios if len(ratios) == len(CORE) else {}


def peak_against_peers(results: Results) -> Verdict:
    if not (ratios := core_peaks(results, "leanest")):
        return Verdict()
    worst = max(ratios, key=lambda name: ratios[name])
    return Verdict(ratios[worst] <= OVER_LEANEST, f"at worst {ratios[worst]:.3f}, on {worst}")


def at_most(ratio: float | None, limit: float, digits: int = 3) -> Verdict:
    return Verdict(ratio <= limit, f"{ratio:.{digits}f}") if ratio else Verdict()


def verdicts(results: Results) -> dict[str, Verdict]:
    mean, worst = latency(results)
    floors = core_peaks(results, "floor")
    counted = results.ratio("instructions", "small", "tarn", "glibc", "instructions")
    return {
        "Latency over the best peer's: geometric mean at most 1": mean,
        f"Latency over the best peer's: no interval wholly above {BEHIND}": worst,
        f"Peak over the leanest tuned peer's: each at most {OVER_LEANEST}": peak_against_peers(
            results
        ),
        f"Peak over the floor's: geometric mean at most {OVER_FLOOR}": at_most(
            statistics.geometric_mean(floors.values()) if floors else None, OVER_FLOOR
        ),
        f"Idle memory after `threads` over the floor's: at most {IDLE_OVER_FLOOR}": at_most(
            tarn_over(results, "threads", "floor", "idle_mib"), IDLE_OVER_FLOOR
        ),
        f"Instructions of `small` over glibc's: at most {OVER_GLIBC}": at_most(
            counted.value if counted else None, OVER_GLIBC, digits=4
        ),
    }
