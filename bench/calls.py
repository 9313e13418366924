#!/usr/bin/env python3
"""Measures what the allocation calls cost under tarn and its peers."""

import os
import re
import shutil
import statistics
import tempfile
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from allocators import ALLOCATORS, Peer, output_of
from cli import Failure, Parser, count, names_from, progress, run_main
from machine import describe
from tables import row

KIB, MIB = 1 << 10, 1 << 20
SMALL = 64
RIVALS = ("jemalloc-tuned", "tcmalloc")
PATTERNS = {"same": "one size", "mix": "a mix of sizes", "grow": "fill and double"}


@dataclass(frozen=True)
class Case:
    allocator: str
    pattern: str
    size: int
    threads: int = 1
    live: int = 0


@dataclass(frozen=True)
class Bench:
    build: Path
    rounds: int
    seconds: float

    def variables(self, allocator: str) -> dict[str, str]:
        if allocator == "tarn":
            return {"LD_PRELOAD": str(self.build / "libtarn-preload.so")}
        peer = ALLOCATORS[allocator]
        assert isinstance(peer, Peer)
        return peer.variables | ({"LD_PRELOAD": str(peer.library.find())} if peer.library else {})

    def run(self, case: Case, steps: int, prefix: Iterable[str] = ()) -> float:
        numbers = map(str, (case.size, case.threads, case.live, steps))
        command = [*prefix, str(self.build / "bench/calls"), case.pattern, *numbers]
        return float(output_of(command, self.variables(case.allocator)))

    def times(self, cases: list[Case]) -> dict[Case, float]:
        """Median nanoseconds per step. Every round runs every case, in alternating order."""
        steps = {}
        for case in cases:
            # The first few moves fault their pages in, which is not what is measured.
            trial = 16 if case.pattern == "grow" else 20000 // case.threads
            steps[case] = max(trial, int(self.seconds * 1e9 / self.run(case, trial)))
        samples: dict[Case, list[float]] = {case: [] for case in cases}
        for number in range(self.rounds):
            progress(f"round {number + 1} of {self.rounds}")
            for case in cases[:: -1 if number % 2 else 1]:
                samples[case].append(self.run(case, steps[case]))
        return {case: statistics.median(values) for case, values in samples.items()}

    def instructions(self, case: Case) -> float:
        """Per step: the difference between two runs, which leaves the start out."""
        if not shutil.which("valgrind"):
            raise Failure("valgrind is missing: install the package valgrind")
        totals = []
        for steps in (4000, 24000):
            with tempfile.NamedTemporaryFile("r") as file:
                options = ["-q", "--tool=callgrind", f"--callgrind-out-file={file.name}"]
                # valgrind cannot run the decay thread.
                self.run(case, steps, ["env", "TARN_DECAY=never", "valgrind", *options])
                totals += re.findall(r"^summary: (\d+)", Path(file.name).read_text(), re.M)
        return (int(totals[1]) - int(totals[0])) / (20000 * 1.25)  # A quarter more warms up.


def label(case: Case) -> str:
    unit, name = (
        (MIB, "MiB") if case.size >= MIB else (KIB, "KiB") if case.size >= KIB else (1, "B")
    )
    start = "from " if case.pattern == "mix" else ""
    return f"{PATTERNS[case.pattern]}, {start}{case.size // unit} {name}"


def show(title: str, heads: list[str], rows: Iterable[list[str]]) -> None:
    lines = [row(heads), row(["---"] + ["---:"] * (len(heads) - 1)), *map(row, rows)]
    print("", f"### {title}", "", *lines, sep="\n", flush=True)


def small(bench: Bench) -> None:
    glibc, tarn = (bench.instructions(Case(name, "same", SMALL)) for name in ("glibc", "tarn"))
    cells = [f"{glibc:.0f}", f"{tarn:.0f}"]
    heads = ["Calls", "glibc", "tarn"]
    show("Instructions for a small block", heads, [["`malloc` and `free`", *cells]])


def routed(bench: Bench) -> None:
    unit = Case("glibc", "same", SMALL)
    cases = [Case("tarn", pattern, 64 * KIB) for pattern in ("same", "mix")]
    time = bench.times([unit, *cases])
    rows = [[f"glibc, {label(unit)}", f"{time[unit]:.1f}", "1.0"]]
    for case in cases:
        ratio = time[case] / time[unit]
        rows.append([f"tarn, {label(case)}", f"{time[case]:.1f}", f"{ratio:.1f}"])
    show("A big pair against a small one", ["Pair", "ns", "ratio"], rows)


def against(bench: Bench, cases: list[Case], peers: Iterable[str]) -> dict[Case, list[float]]:
    """The times of each case under tarn, and then under each peer."""
    groups = {case: [replace(case, allocator=name) for name in ("tarn", *peers)] for case in cases}
    time = bench.times([member for group in groups.values() for member in group])
    return {case: [time[member] for member in group] for case, group in groups.items()}


def threads(bench: Bench) -> None:
    cores = len(os.sched_getaffinity(0))
    counts = sorted({1, cores, 8, 64})
    cases = [Case("tarn", pattern, MIB, n) for pattern in ("same", "mix") for n in counts]
    cases += [Case("tarn", "same", 32 * MIB, n) for n in sorted({1, cores})]
    rows = (
        [label(case), str(case.threads)]
        + [f"{time * min(cores, case.threads) / case.threads:,.0f}" for time in times]
        for case, times in against(bench, cases, RIVALS).items()
    )
    heads = ["Pattern", "Threads", "tarn", *RIVALS]
    show("An allocation and its free, ns of one core", heads, rows)


def live(bench: Bench) -> None:
    counts = (100, 1000, 10000, 100000)
    groups = [[Case("tarn", name, 128 * KIB, live=n) for n in counts] for name in ("same", "mix")]
    time = bench.times([case for group in groups for case in group])
    rows = ([label(group[0])] + [f"{time[case]:,.0f}" for case in group] for group in groups)
    heads = ["Pattern", *(f"{n:,}" for n in counts)]
    show("An allocation and its free among so many live buffers and as many holes, ns", heads, rows)


def grow(bench: Bench) -> None:
    peers = ("glibc", *RIVALS)
    cases = [Case("tarn", "grow", size * MIB) for size in (4, 32, 256)]
    rows = (
        [label(case), *(f"{time / 1e6:,.2f}" for time in times)]
        for case, times in against(bench, cases, peers).items()
    )
    show("A `realloc` that has to move, ms", ["Pattern", "tarn", *peers], rows)


TABLES: dict[str, Callable[[Bench], None]] = {
    table.__name__: table for table in (small, routed, threads, live, grow)
}


def main() -> None:
    parser = Parser(description=__doc__)
    parser.add_argument("--build", type=Path, default=Path(__file__).parent.parent / "build")
    parser.add_argument("--tables", type=names_from(TABLES), default=list(TABLES))
    parser.add_argument("--rounds", type=count, default=7)
    parser.add_argument("--milliseconds", type=count, default=100, help="of one timed run")
    options = parser.parse_args()
    bench = Bench(options.build.resolve(), options.rounds, options.milliseconds / 1000)
    for name in ("bench/calls", "libtarn-preload.so"):
        if not (bench.build / name).exists():
            raise Failure(f"{bench.build / name} is missing: build it, or give --build DIR")
    print("{cpu}, {cores} cores; {system}; huge pages: {huge_pages}.".format(**describe()))
    print(f"Times are medians of {bench.rounds} interleaved rounds; callgrind counts instructions.")
    for name in options.tables:
        TABLES[name](bench)


if __name__ == "__main__":
    run_main(main)
