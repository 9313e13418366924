"""The JSON file of a comparison: a list of runs, each one process, and what follows from them."""

import fcntl
import json
import statistics
from collections import defaultdict
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from allocators import Result, is_tarn
from cli import Failure
from intervals import Ratio, ratio_of

# The runs of one match, by allocator.
Outcome = dict[str, Result]


class Results:
    def __init__(self, data: dict[str, Any]) -> None:
        self.data = data

    def runs(self, *stages: str) -> list[Result]:
        """Leaves out the matches of any build of tarn but the latest."""
        builds = (None, self.data.get("build"))
        return [r for r in self.data["runs"] if r["stage"] in stages and r.get("build") in builds]

    def outcomes(self, stage: str, workload: str, among: Iterable[str] = ()) -> list[Outcome]:
        """The matches in which all of `among` took part."""
        matches: dict[tuple[Any, ...], Outcome] = defaultdict(dict)
        for run in self.runs(stage):
            if run["workload"] == workload:
                matches[run["round"], tuple(run["among"])][run["allocator"]] = run
        wanted = set(among)
        return [outcome for outcome in matches.values() if wanted <= outcome.keys()]

    def ratio(
        self, stage: str, workload: str, over: str, under: str, key: str = "mean_ms"
    ) -> Ratio | None:
        outcomes = self.outcomes(stage, workload, (over, under))
        return ratio_of([o[over][key] / o[under][key] for o in outcomes]) if outcomes else None

    def ranking(self, workload: str) -> list[str]:
        """The peers of the selection's latest round, fastest first over all rounds they share."""
        if not (outcomes := self.outcomes("select", workload)):
            return []
        peers = list(outcomes[-1])
        shared = self.outcomes("select", workload, peers)
        return sorted(peers, key=lambda p: ratio_of([o[p]["mean_ms"] for o in shared]).value)

    def best_peer(self, workload: str) -> str | None:
        return next(iter(self.ranking(workload)), None)

    def against_best(self, workload: str) -> Ratio | None:
        best = self.best_peer(workload)
        return self.ratio("compare", workload, "tarn", best) if best else None

    def memory(self, workload: str, allocator: str, key: str = "peak_mib") -> float | None:
        """These two stages make the same requests in every round."""
        sizes = [
            run[key]
            for run in self.runs("select", "memory")
            if (run["workload"], run["allocator"]) == (workload, allocator) and key in run
        ]
        return float(statistics.median(sizes)) if sizes else None

    def add(self, runs: list[Result]) -> None:
        first: dict[tuple[Any, ...], Result] = {}
        for run in [*self.data["runs"], *runs]:
            work = run["workload"], run["seed"], run["requests"], run.get("emulated")
            other = first.setdefault(work, run)
            if run["digest"] != other["digest"]:
                raise Failure(
                    f"the outputs under {run['allocator']} in round {run['round']} differ from "
                    f"those under {other['allocator']} in round {other['round']}"
                )
        stamp = {"build": self.data["build"]} if any(is_tarn(r["allocator"]) for r in runs) else {}
        self.data["runs"] += [run | stamp for run in runs]


def read(path: Path) -> Results:
    try:
        data = json.loads(path.read_text())
        if all("stage" in run for run in data["runs"]):
            return Results(data)
    except (ValueError, TypeError, KeyError):
        pass
    raise Failure(f"{path} holds no results of bench/run that can be continued")


def update(path: Path, header: dict[str, Any], change: Callable[[Results], None]) -> Results:
    """Reads, changes and replaces the file in one step, so that stages can run side by side."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.with_name(f".{path.name}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        results = read(path) if path.exists() else Results(header | {"runs": []})
        for key, value in header.items():
            if key != "build" and (old := results.data.get(key)) != value:
                raise Failure(
                    f"{path} was begun with {key} {old}, not {value}: give another --json"
                )
        results.data |= header
        change(results)
        draft = path.with_name(f".{path.name}.draft")
        draft.write_text(json.dumps(results.data, indent=1) + "\n")
        draft.replace(path)
    return results
