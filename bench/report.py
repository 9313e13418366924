"""Turns results into Markdown, and into the generated part of the manual."""

import statistics
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

import chart
from allocators import PEERS, Result, is_tarn
from cli import Failure
from intervals import Ratio, geometric_mean, percentile
from results import Outcome, Results
from stages import IDLE_SECONDS, STAGES
from tables import table, with_section
from verdicts import mean_peak_over, verdicts
from workloads import CORE, WORKLOADS

MARKER = "<!-- bench/run -->"
CHART = "performance.svg"
DECAY_SECONDS = 10
MEAN_ROW = "geometric mean of the above"
COSTS = ("Mean, ms", "p99, ms", "First request, ms", "Faults per request")
Rows = list[list[str]]


def number(value: float | None) -> str:
    return "" if value is None else f"{value:,.0f}"


def median(runs: Iterable[Result], key: str) -> float:
    return float(statistics.median(run[key] for run in runs))


def costs(outcomes: Sequence[Outcome], allocator: str) -> list[str]:
    runs = [outcome[allocator] for outcome in outcomes]
    mean = statistics.geometric_mean(run["mean_ms"] for run in runs)
    p99 = percentile([ms for run in runs for ms in run["request_ms"]], 99)
    faults = statistics.fmean(run["faults_per_request"] for run in runs)
    return [number(value) for value in (mean, p99, median(runs, "first_ms"), faults)]


def mean_of(ratios: Iterable[Ratio | None]) -> str:
    given = list(ratios)
    return str(geometric_mean([r for r in given if r])) if given and all(given) else ""


def by_workload(cells: Callable[[str], list[str]], summary: list[str]) -> Rows:
    """The core workloads, their summary, then the others. Leaves out what has no results."""
    rows = {name: [f"`{name}`", *found] for name in WORKLOADS if any(found := cells(name))}
    core = [rows.pop(name) for name in CORE if name in rows]
    return [*core, *([[MEAN_ROW, *summary]] if any(summary) else []), *rows.values()]


def section(title: str, note: str, heads: Sequence[str], rows: Rows, words: int = 1) -> list[str]:
    return [f"### {title}", "", note, "", *table(heads, rows, words), ""] if rows else []


def method(results: Results) -> list[str]:
    versions: dict[str, dict[str, None]] = {}
    for run in results.runs(*STAGES):
        found = dict(run["versions"])
        if "allocator_version" in run:
            found[run["evidence"]["name"]] = run["allocator_version"]
        for name, version in found.items():
            versions.setdefault(name, {})[version] = None
    machine = "{cpu}, {cores} cores; {system}; transparent huge pages: {huge_pages}."
    listed = "; ".join(f"{name} {', '.join(each)}" for name, each in versions.items())
    lines = [machine.format(**results.data["machine"]), f"Versions: {listed}."]
    stalled = {
        run["workload"]
        for run in results.runs("compare", "field", "plan", "ab")
        if is_tarn(run["allocator"]) and run["longest_wait_s"] >= DECAY_SECONDS
    }
    if stalled:
        lines.append(f"tarn waited past its decay time for a turn on {', '.join(sorted(stalled))}.")
    return [*lines, ""]


def targets(results: Results) -> list[str]:
    rows = [[target, each.word(), each.figure] for target, each in verdicts(results).items()]
    note = "Latency and peak are those of the core workloads."
    return section("Targets", note, ["Target", "Verdict", "Figure"], rows, words=3)


def against_best(results: Results) -> list[str]:
    def cells(name: str) -> list[str]:
        if not (best := results.best_peer(name)):
            return []
        if not (outcomes := results.outcomes("compare", name, ("tarn", best))):
            return [best]
        pairs = zip(costs(outcomes, best), costs(outcomes, "tarn"), strict=True)
        return [best, str(results.against_best(name)), str(len(outcomes)), *map(" → ".join, pairs)]

    rows = by_workload(cells, ["", mean_of(map(results.against_best, CORE))])
    heads = ["Workload", "Best peer", "tarn / peer", "Rounds", *COSTS]
    note = "Mean latency with its 95% interval; below 1, tarn is faster. Then peer → tarn."
    return section("Against the best peer", note, heads, rows, words=2)


def against_all(results: Results) -> list[str]:
    measured = {run["allocator"] for run in results.runs("field")}
    peers = [peer for peer in PEERS if peer in measured]

    def ratios(name: str) -> list[Ratio | None]:
        return [results.ratio("field", name, "tarn", peer) for peer in peers]

    def faults(name: str) -> list[str]:
        found = ((results.outcomes("field", name, [each]), each) for each in ("tarn", *peers))
        return [costs(outcomes, each)[-1] if outcomes else "" for outcomes, each in found]

    summary = [mean_of(column) for column in zip(*map(ratios, CORE), strict=True)]
    rows = by_workload(lambda name: [str(ratio or "") for ratio in ratios(name)], summary)
    note = "tarn's mean latency over the peer's, with its 95% interval."
    return [
        *section("Against each peer", note, ["Workload", *peers], rows),
        *section(
            "Page faults",
            "Minor faults per timed request of the same runs, growth included.",
            ["Workload", "tarn", *peers],
            by_workload(faults, []),
        ),
    ]


def memory(results: Results) -> list[str]:
    allocators = ("tarn", "floor", *PEERS)

    def sizes(name: str, key: str) -> list[str]:
        return [number(results.memory(name, each, key)) for each in allocators]

    means = [mean_peak_over(results, each) for each in allocators]
    heads, idle = ["Workload", *allocators], results.data["idle_seconds"] or IDLE_SECONDS
    return [
        *section(
            "Peak memory",
            "RSS in MiB. The mean is of tarn's peak over the other's.",
            heads,
            by_workload(
                lambda name: sizes(name, "peak_mib"),
                [f"{mean:.3f}" if mean else "" for mean in means],
            ),
        ),
        *section(
            "Idle memory",
            f"RSS in MiB, {idle:g} s after the last request.",
            heads,
            by_workload(lambda name: sizes(name, "idle_mib"), []),
        ),
    ]


def side_by_side(results: Results, stage: str, title: str, allocators: Sequence[str]) -> list[str]:
    base, rows = allocators[0], []
    played = [name for name in WORKLOADS if results.outcomes(stage, name, allocators)]
    for name in played:
        outcomes = results.outcomes(stage, name, allocators)
        for allocator in allocators:
            runs = [outcome[allocator] for outcome in outcomes]
            ratios = [
                str(results.ratio(stage, name, allocator, base, key)) if allocator != base else ""
                for key in ("mean_ms", "first_ms")
            ]
            sizes = [
                number(median(runs, key)) for key in ("peak_mib", "idle_mib") if key in runs[0]
            ]
            rows.append([f"`{name}`", allocator, *ratios, *costs(outcomes, allocator), *sizes])
    for allocator in allocators[1:] if len(played) > 1 else ():
        mean = mean_of(results.ratio(stage, name, allocator, base) for name in played)
        rows.append([MEAN_ROW, allocator, mean])
    heads = ["Workload", "Allocator", f"Mean / {base}", f"First / {base}", *COSTS, "Peak, MiB"]
    if any("idle_mib" in run for run in results.runs(stage)):
        heads.append("Idle, MiB")
    return section(title, "Ratios have their 95% interval.", heads, rows, words=2)


def pairs(results: Results, allocators: Sequence[str]) -> str:
    lines = method(results) + side_by_side(results, "ab", "Side by side", allocators)
    return "\n".join(lines).rstrip()


def markdown(results: Results, picture: Sequence[str] = ()) -> str:
    """The manual has a picture in place of the targets."""
    lines = [*method(results), *(picture or targets(results)), *against_best(results)]
    lines += against_all(results) + memory(results)
    lines += side_by_side(results, "plan", "With a plan", STAGES["plan"].allocators)
    return "\n".join(lines).rstrip()


def write_manual(results: Results, manual: Path) -> None:
    if not any(map(results.against_best, WORKLOADS)):
        raise Failure("there is no comparison to write: run `bench/run select compare` first")
    picture = [f"![Latency against the best peer, and peak memory against the floor]({CHART})", ""]
    text = with_section(manual, MARKER, markdown(results, picture))
    manual.with_name(CHART).write_text(chart.svg(results))
    manual.write_text(text)
