"""Compares tarn with other allocators, in processes that serve the same requests in turn.

Runs the stages that are named, or all but ab, and prints Markdown. It measures only what the
results file lacks, so a run can be resumed, given more --rounds, or repeated for a new build.
It fails if an allocator is not in effect or outputs differ.
"""

import argparse
import math
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import cli
import instructions
import machine
import report
import results
import runtimes
from allocators import ALLOCATORS, PEERS, Launch, Places, Result, fingerprint, is_tarn, output_of
from match import Contestant, Match, collect, play, started
from stages import STAGES, Wishes, missing, slots
from workloads import WORKLOADS

MANUAL = runtimes.SOURCE_ROOT / "docs/performance.md"


def assignment(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not name or not equals:
        raise argparse.ArgumentTypeError(f'"{text}" is not VARIABLE=VALUE')
    return name, value


def parse_arguments() -> argparse.Namespace:
    stages = [f"  {name:14}{each.purpose} (rounds: {each.rounds})" for name, each in STAGES.items()]
    parser = cli.Parser(
        prog="bench/run",
        description=__doc__,
        epilog="\n".join(["stages:", *stages, f"  {'report':14}measures nothing"]),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("stages", nargs="*", metavar="STAGE", help="see below")
    add("--workloads", type=cli.names_from(WORKLOADS), metavar="A,B", help=", ".join(WORKLOADS))
    add(
        "--allocators",
        type=cli.names_from(ALLOCATORS),
        metavar="A,B",
        help=f"for select, memory, field and ab, which it implies: {', '.join(ALLOCATORS)}",
    )
    add("--rounds", type=cli.count, metavar="N", help="in all, with those already in the file")
    add("--minutes", type=cli.positive, metavar="M", help="then start nothing more")
    add("--requests", type=cli.count, metavar="N", help="timed requests (default: by workload)")
    add("--seed", type=int, default=0, metavar="N", help="first seed of the shapes and inputs")
    add("--idle", type=cli.positive, metavar="SECONDS", help="the pause before idle memory is read")
    add(
        "--build",
        type=Path,
        default=runtimes.SOURCE_ROOT / "build",
        metavar="DIR",
        help="where tarn was built (default: build)",
    )
    add("--other-build", type=Path, metavar="DIR", help="the build that tarn-other stands for")
    add(
        "--other-set",
        type=assignment,
        action="append",
        default=[],
        metavar="VARIABLE=VALUE",
        help="a setting of tarn-other",
    )
    add(
        "--runtime",
        default=runtimes.default_runtime(),
        metavar="NAME",
        help="see scripts/install-runtimes (default: torch-cpu with micromamba, else torch)",
    )
    add(
        "--json",
        type=Path,
        metavar="FILE",
        help="the results (default: DIR/bench.json, and for ab DIR/bench-TIME.json)",
    )
    add("--write", action="store_true", help="put the tables and the chart in the manual as well")
    options = parser.parse_intermixed_args()
    other = options.other_build or options.other_set
    if not options.stages:
        options.stages = ["ab"] if options.allocators or other else [s for s in STAGES if s != "ab"]
    for stage in options.stages:
        if stage not in (*STAGES, "report"):
            parser.error(f'"{stage}" is none of {", ".join(STAGES)}, report')
    if "ab" in options.stages and (len(options.stages) > 1 or options.write):
        parser.error("ab goes with no other stage, and not with --write")
    if other and options.stages != ["ab"]:
        parser.error("--other-build and --other-set are for ab")
    if "select" in options.stages and not set(options.allocators or ()) <= set(PEERS):
        parser.error(f"select picks among {', '.join(PEERS)}")
    return options


@dataclass
class Resting:
    """A match that has been played. Its idle time passes while the next one runs."""

    match: Match
    contestants: list[Contestant]
    processes: ExitStack
    until: float


class Comparison:
    def __init__(self, options: argparse.Namespace, path: Path, places: Places) -> None:
        self.path, self.places, self.runtime = path, places, options.runtime
        self.wishes = Wishes(**{each.name: getattr(options, each.name) for each in fields(Wishes)})
        self.start = time.monotonic()
        self.deadline = self.start + 60 * (options.minutes or math.inf)
        self.resting: list[Resting] = []
        self.failed: set[str] = set()
        self.header: dict[str, Any] = {
            "machine": machine.describe(),
            "runtime": options.runtime,
            "requests": options.requests,
            "seed": options.seed,
            "idle_seconds": options.idle,
        }
        stages = [stage for stage in options.stages if stage != "report"]
        allocators = {name for stage in stages for name in self.wishes.allocators_of(stage)}
        for name in sorted(allocators):
            ALLOCATORS[name].require(places)
        if any(map(is_tarn, allocators)):
            self.header["build"] = fingerprint(places)
        self.results = results.update(path, self.header, lambda _: None)
        self.warm = {run["workload"] for run in self.results.data["runs"]}

    @contextmanager
    def carrying_on(self, workload: str) -> Iterator[None]:
        """A workload that fails is dropped, and costs the others nothing."""
        try:
            yield
        except cli.Failure as error:
            cli.progress(f"bench: {workload}: {error}")
            self.failed.add(workload)

    def plain(self, workload: str) -> Launch:
        python, variables = runtimes.interpreter(WORKLOADS[workload].needs, self.runtime)
        command = [str(python), str(runtimes.SOURCE_ROOT / "bench/workload.py"), workload]
        if workload not in self.warm:  # No measured run may download, export or compile.
            output_of([*command, "--load-only"], variables)
            self.warm.add(workload)
        return Launch(command, variables)

    def save(self, runs: list[Result]) -> None:
        if "build" in self.header and self.header["build"] != fingerprint(self.places):
            raise OSError("tarn was rebuilt during the comparison: measure a copy of the build")
        self.results = results.update(self.path, self.header, lambda known: known.add(runs))
        figures = (f"{r['allocator']} {r['mean_ms']:.1f} ms {r['peak_mib']:.0f} MiB" for r in runs)
        label = "{stage} {round}, {workload}".format(**runs[0])
        cli.progress(f"[{time.monotonic() - self.start:4.0f} s] {label}: {', '.join(figures)}")

    def begin(self, match: Match) -> None:
        plain = self.plain(match.workload)
        if match.stage == "instructions":
            self.save(instructions.count(match, plain, self.places))
            return
        with ExitStack() as stack:
            contestants = stack.enter_context(started(match, plain, self.places))
            play(match, contestants)
            until = time.monotonic() + (match.idle or 0)
            self.resting.append(Resting(match, contestants, stack.pop_all(), until))

    def settle(self, now: float = math.inf) -> None:
        for each in [each for each in self.resting if each.until <= now]:
            with each.processes, self.carrying_on(each.match.workload):
                self.resting.remove(each)
                self.save(collect(each.match, each.contestants, self.places))

    def run(self, stage: str) -> None:
        try:
            for round_number, workload in slots(stage, self.wishes):
                if any(each.match.workload == workload for each in self.resting):
                    self.settle()  # Its last round can decide who plays in this one.
                with self.carrying_on(workload):
                    if workload in self.failed:
                        continue
                    for match in missing(stage, round_number, workload, self.wishes, self.results):
                        if time.monotonic() < self.deadline:
                            self.begin(match)
                            self.settle(time.monotonic())
            self.settle()
        finally:
            for each in self.resting:
                each.processes.close()


def main() -> None:
    options = parse_arguments()
    side_by_side = options.stages == ["ab"]
    name = time.strftime("bench-%Y%m%d-%H%M%S.json") if side_by_side else "bench.json"
    path, failed = options.json or options.build / name, set()
    if stages := [stage for stage in options.stages if stage != "report"]:
        with tempfile.TemporaryDirectory(prefix="tarn-bench-") as scratch:
            build, settings = options.build.absolute(), dict(options.other_set)
            places = Places(build, Path(scratch), options.other_build, settings)
            comparison = Comparison(options, path, places)
            cli.progress(f"results: {path}")
            for stage in stages:
                comparison.run(stage)
            failed = comparison.failed
    known = results.read(path)
    if side_by_side:
        print(report.pairs(known, options.allocators or STAGES["ab"].allocators))
    else:
        print(report.markdown(known))
    if failed:
        raise cli.Failure(f"not measured: {', '.join(sorted(failed))}")
    if options.write:
        report.write_manual(known, MANUAL)


if __name__ == "__main__":
    cli.run_main(main)
