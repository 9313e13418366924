"""Turns the raw results of a comparison into Markdown: one table per measure."""

import statistics
from collections.abc import Iterable
from typing import Any

Run = dict[str, Any]

REFERENCE = "glibc"
# Key, title, and whether to compare with the reference.
MEASURES = (
    ("mean_ms", "Mean latency, ms", True),
    ("first_ms", "First request, ms", True),
    ("faults_per_request", "Minor faults per steady request", False),
    ("peak_mib", "Peak resident memory, MiB", True),
    ("idle_mib", "Resident memory when idle, MiB", True),
)


def distinct(runs: list[Run], key: str) -> list[str]:
    return list(dict.fromkeys(run[key] for run in runs))


def row(cells: Iterable[str]) -> str:
    return f"| {' | '.join(cells)} |"


def table(runs: list[Run], key: str, with_ratios: bool) -> list[str]:
    allocators = distinct(runs, "allocator")
    ratios: dict[str, list[float]] = {name: [] for name in allocators}
    lines = [row(["Workload", *allocators]), row(["---"] + ["---:"] * len(allocators))]
    for workload in distinct(runs, "workload"):
        own = [run for run in runs if run["workload"] == workload]
        medians = {
            name: statistics.median(run[key] for run in own if run["allocator"] == name)
            for name in allocators
        }
        cells = {name: f"{median:,.0f}" for name, median in medians.items()}
        if with_ratios and REFERENCE in medians:
            for name, median in medians.items():
                ratios[name].append(median / medians[REFERENCE])
                if name != REFERENCE:
                    cells[name] += f" ({ratios[name][-1]:.2f})"
        lines.append(row([workload, *cells.values()]))
    if len(ratios[allocators[0]]) > 1:
        means = (f"{statistics.geometric_mean(values):.2f}" for values in ratios.values())
        lines.append(row(["geometric mean", *means]))
    return lines


def method(results: dict[str, Any]) -> list[str]:
    runs, machine = results["runs"], results["machine"]
    versions = {name: version for run in runs for name, version in run["versions"].items()}
    versions |= {
        run["evidence"]["name"]: run["allocator_version"]
        for run in runs
        if "allocator_version" in run
    }
    lines = [
        "{cpu}, {cores} cores; {system}; transparent huge pages: {huge_pages}.".format(**machine),
        f"Runtime `{results['runtime']}`; {', '.join(map(' '.join, versions.items()))}.",
        f"Medians of interleaved rounds: {results['rounds']}.",
    ]
    if REFERENCE in distinct(runs, "allocator"):
        lines.append(f"In brackets, the ratio to {REFERENCE}; lower is better.")
    if results["idle_seconds"]:
        lines.append(f"Idle means {results['idle_seconds']:g} s after the last request.")
    return lines


def markdown(results: dict[str, Any]) -> str:
    lines = method(results)
    for key, title, with_ratios in MEASURES:
        if key in results["runs"][0]:
            lines += ["", f"### {title}", "", *table(results["runs"], key, with_ratios)]
    return "\n".join(lines)
