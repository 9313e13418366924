"""Which matches each stage of a comparison plays."""

from collections.abc import Iterator
from dataclasses import dataclass

from allocators import PEERS
from cli import Failure
from match import Match
from results import Results
from workloads import CORE, WORKLOADS

FINALISTS = 3
IDLE_SECONDS = 15
COUNTED_REQUESTS = 2


@dataclass(frozen=True)
class Stage:
    purpose: str
    rounds: int
    workloads: tuple[str, ...]
    allocators: tuple[str, ...]


ALL = tuple(WORKLOADS)
STAGES = {
    "select": Stage("picks each workload's best peer, and reads the peers' memory", 2, ALL, PEERS),
    "memory": Stage("peak and idle memory, one process at a time", 1, ALL, ("floor", "tarn")),
    "compare": Stage("tarn against the best peer, in fresh runs", 6, ALL, ("tarn",)),
    "field": Stage("tarn against every peer, in shorter runs", 3, tuple(CORE), ("tarn", *PEERS)),
    "plan": Stage("the first request with a plan", 4, ("mobilenet",), ("tarn", "tarn-plan")),
    "instructions": Stage("callgrind's count, against glibc", 1, ("small",), ("glibc", "tarn")),
    "ab": Stage("each of --allocators against the first", 3, tuple(CORE), ("tarn", "tarn-other")),
}


@dataclass(frozen=True)
class Wishes:
    """What the command line changes in every stage."""

    rounds: int | None = None
    workloads: list[str] | None = None
    allocators: list[str] | None = None
    requests: int | None = None
    seed: int = 0
    idle: float | None = None

    def allocators_of(self, stage: str) -> tuple[str, ...]:
        given = self.allocators if stage not in ("compare", "plan", "instructions") else None
        return tuple(given or STAGES[stage].allocators)


def slots(stage: str, wishes: Wishes) -> Iterator[tuple[int, str]]:
    """Round by round, so that a stage that is cut short has covered every workload."""
    for round_number in range(1, (wishes.rounds or STAGES[stage].rounds) + 1):
        for workload in wishes.workloads or STAGES[stage].workloads:
            if stage != "instructions" or workload == "small":  # The others' threads spin.
                yield round_number, workload


def line_ups(
    stage: str, round_number: int, workload: str, wishes: Wishes, results: Results
) -> list[tuple[str, ...]]:
    allocators = wishes.allocators_of(stage)
    if stage == "memory":
        return [(name,) for name in allocators]
    if stage == "select":
        if len(results.outcomes(stage, workload)) >= round_number:
            return []
        return [tuple(results.ranking(workload)[:FINALISTS]) or allocators]
    if stage == "compare":
        if not (best := results.best_peer(workload)):
            raise Failure("it has no best peer yet: run `bench/run select` first")
        return [("tarn", best)]
    return [allocators]


def missing(
    stage: str, round_number: int, workload: str, wishes: Wishes, results: Results
) -> list[Match]:
    """The matches of this slot that have no result yet."""
    requests = WORKLOADS[workload].requests
    if stage == "field":
        requests = max(4, requests // 3)
    elif stage == "instructions":
        requests = COUNTED_REQUESTS
    requests = wishes.requests or requests
    if stage in ("select", "memory"):
        seed, idle = wishes.seed, wishes.idle or (IDLE_SECONDS if round_number == 1 else None)
    else:
        seed, idle = wishes.seed + round_number - 1, wishes.idle if stage == "ab" else None
    played = [
        run["among"]
        for run in results.runs(stage)
        if (run["round"], run["workload"]) == (round_number, workload)
    ]
    return [
        Match(stage, workload, round_number, allocators, seed, requests, idle)
        for allocators in line_ups(stage, round_number, workload, wishes, results)
        if sorted(allocators) not in played
    ]
