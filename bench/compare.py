"""Compares tarn with other allocators, in interleaved rounds of one process per measurement.

Prints Markdown tables of the medians. Fails if an allocator is not in effect or outputs differ.
"""

import argparse
import json
import os
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import cli
import machine
import runtimes
import tables
from allocators import ALLOCATORS, ON_REQUEST_ONLY, Places, Result, output_of
from workloads import WORKLOADS

BENCH = runtimes.SOURCE_ROOT / "bench"


def parse_arguments() -> argparse.Namespace:
    parser = cli.Parser(prog="bench/run", description=__doc__)
    add = parser.add_argument
    add(
        "--workloads",
        type=cli.names_from(WORKLOADS),
        default=list(WORKLOADS),
        metavar="A,B",
        help=f"of {', '.join(WORKLOADS)} (default: all)",
    )
    add(
        "--allocators",
        type=cli.names_from(ALLOCATORS),
        default=[name for name in ALLOCATORS if name not in ON_REQUEST_ONLY],
        metavar="A,B",
        help=f"of {', '.join(ALLOCATORS)} (default: all but {', '.join(ON_REQUEST_ONLY)})",
    )
    add("--rounds", type=cli.count, default=3, metavar="N", help="default: 3")
    add("--requests", type=cli.count, metavar="N", help="timed requests (default: by workload)")
    add("--seed", type=int, default=0, metavar="N", help="seed of the shapes and inputs")
    add("--idle", type=cli.positive, metavar="SECONDS", help="also measure memory after a pause")
    add(
        "--build",
        type=Path,
        default=runtimes.SOURCE_ROOT / "build",
        metavar="DIR",
        help="where tarn was built (default: build)",
    )
    add("--other-build", type=Path, metavar="DIR", help="the build that tarn-other stands for")
    add(
        "--runtime",
        default=runtimes.default_runtime(),
        metavar="NAME",
        help="see scripts/install-runtimes (default: torch-cpu with micromamba, else torch)",
    )
    add("--json", type=Path, metavar="FILE", help="raw results (default: DIR/bench-TIME.json)")
    return parser.parse_args()


def schedule(options: argparse.Namespace) -> Iterator[tuple[int, str, str]]:
    """Keeps a workload's runs together, and lets another allocator go first in each round."""
    for round_index in range(options.rounds):
        shift = round_index % len(options.allocators)
        for workload in options.workloads:
            for allocator in options.allocators[shift:] + options.allocators[:shift]:
                yield round_index + 1, workload, allocator


def warm_caches(python: Path, workloads: list[str]) -> None:
    """Spares the first run from compiling modules and reading libraries from the disk."""
    modules = ", ".join({WORKLOADS[name].module for name in workloads})
    output_of([python, "-c", f"import {modules}"], {"PYTHONPATH": os.fspath(BENCH)})


def measurements(options: argparse.Namespace, places: Places) -> Iterator[Result]:
    for name in options.allocators:
        ALLOCATORS[name].require(places)
    python = runtimes.install(options.runtime) / "bin/python"
    warm_caches(python, options.workloads)
    arguments = [
        f"--{name}={value}"
        for name in ("requests", "seed", "idle")
        if (value := getattr(options, name)) is not None
    ]
    steps = list(schedule(options))
    for step, (round_number, workload, allocator) in enumerate(steps, start=1):
        command = [python, BENCH / "workload.py", workload, *arguments]
        try:
            run = ALLOCATORS[allocator].measure(workload, list(map(str, command)), places)
        except cli.Failure as error:
            raise cli.Failure(f"{allocator} on {workload}: {error}") from error
        cli.progress(
            f"[{step}/{len(steps)}] {workload}, {allocator}: {run['mean_ms']:.0f} ms, "
            f"{run['faults_per_request']:,.0f} faults, peak {run['peak_mib']:.0f} MiB"
        )
        yield {"round": round_number, "allocator": allocator} | run


def require_identical_outputs(runs: list[Result]) -> None:
    first: dict[str, Result] = {}
    for run in runs:
        other = first.setdefault(run["workload"], run)
        if run["digest"] != other["digest"]:
            raise cli.Failure(
                f"{run['workload']}: the outputs under {run['allocator']} in round {run['round']} "
                f"differ from those under {other['allocator']} in round {other['round']}"
            )


def main() -> None:
    options = parse_arguments()
    path = options.json or options.build / time.strftime("bench-%Y%m%d-%H%M%S.json")
    results: dict[str, Any] = {
        "machine": machine.describe(),
        "runtime": options.runtime,
        "rounds": options.rounds,
        "idle_seconds": options.idle,
        "runs": [],
    }
    with tempfile.TemporaryDirectory(prefix="tarn-bench-") as scratch:
        for run in measurements(
            options, Places(options.build.absolute(), Path(scratch), options.other_build)
        ):
            results["runs"].append(run)
            # After every run, so that an interrupted comparison keeps what it measured.
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(json.dumps(results, indent=1) + "\n")
            require_identical_outputs(results["runs"])
    print(tables.markdown(results))
    print("\nEvery run of a workload gave identical outputs.")
    cli.progress(f"raw results: {path}")


if __name__ == "__main__":
    cli.run_main(main)
