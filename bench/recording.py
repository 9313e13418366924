"""Measures what `tarn record` adds to `tarn run`, and prints the manual's table.

The two run in pairs, and take turns to go first. Time is that of the whole command, from start to
exit. Bytes are those of the whole folder, and events are gets and reclaims.
"""

import argparse
import json
import os
import statistics
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import cli
import machine
from intervals import ratio_of
from process import plain_environment
from runtimes import SOURCE_ROOT, default_runtime, install
from tables import row, table
from workloads import WORKLOADS

COLUMNS = (
    "Workload",
    "`tarn run`, s",
    "Wall time, ratio",
    "CPU time, ratio",
    "Added peak, MiB",
    "Events",
    "Bytes per event",
)


@dataclass(frozen=True)
class Run:
    wall: float
    cpu: float
    peak_mib: float
    digest: str


@dataclass(frozen=True)
class Pair:
    plain: Run
    recorded: Run
    events: int
    size: int


def measure(command: list[str | Path]) -> Run:
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=plain_environment()) as child:
        assert child.stdout is not None
        output = child.stdout.read()
        _, status, usage = os.wait4(child.pid, 0)
        wall = time.perf_counter() - start
        child.returncode = os.waitstatus_to_exitcode(status)
    if child.returncode != 0:
        raise cli.Failure(f"{' '.join(map(str, command))} ended with status {child.returncode}")
    digest = json.loads(output)["digest"]
    return Run(wall, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, digest)


def count_events(tarn: Path, folder: Path) -> int:
    """Refuses a recording that is cheap because something is missing from it."""
    command: list[str | Path] = [tarn, "report", folder, "--format", "json"]
    done = subprocess.run(command, stdout=subprocess.PIPE, check=False)
    if done.returncode != 0:
        raise cli.Failure("the recording cannot be read")
    report = json.loads(done.stdout)
    frames = [frame for site in report["sites"] for frame in site["frames"]]
    if report["truncated"] or len({frame.get("language") == "python" for frame in frames}) != 2:
        raise cli.Failure("the recording is cut short, or lacks native or Python frames")
    return int(report["gets"] + report["reclaims"])


def measure_pair(tarn: Path, command: list[str | Path], record_first: bool) -> Pair:
    with tempfile.TemporaryDirectory(prefix="tarn-recording-") as scratch:
        folder = Path(scratch) / "rec"
        ways: list[list[str | Path]] = [["run"], ["record", "-o", folder]]
        step = -1 if record_first else 1
        plain, recorded = [measure([tarn, *way, "--", *command]) for way in ways[::step]][::step]
        if plain.digest != recorded.digest:
            raise cli.Failure("the outputs differ under tarn record")
        size = sum(file.stat().st_size for file in folder.iterdir())
        return Pair(plain, recorded, count_events(tarn, folder), size)


def summarise(name: str, pairs: list[Pair]) -> str:
    added = statistics.median(pair.recorded.peak_mib - pair.plain.peak_mib for pair in pairs)
    cells = [
        f"`{name}`",
        f"{statistics.median(pair.plain.wall for pair in pairs):.1f}",
        str(ratio_of([pair.recorded.wall / pair.plain.wall for pair in pairs])),
        str(ratio_of([pair.recorded.cpu / pair.plain.cpu for pair in pairs])),
        f"{added:.1f}",
        f"{statistics.median(pair.events for pair in pairs):,.0f}",
        f"{statistics.median(pair.size / pair.events for pair in pairs):.1f}",
    ]
    return row(cells)


def parse_arguments() -> argparse.Namespace:
    parser = cli.Parser(description=__doc__)
    add = parser.add_argument
    names = cli.names_from(WORKLOADS)
    add("--workloads", type=names, default=["bert-dyn"], metavar="A,B", help="default: bert-dyn")
    add("--pairs", type=cli.count, default=10, metavar="N", help="default: 10")
    add("--requests", type=cli.count, metavar="N", help="default: the workload's own")
    add("--runtime", default=default_runtime(), metavar="NAME", help="of scripts/install-runtimes")
    add("--build", type=Path, default=SOURCE_ROOT / "build", metavar="DIR", help="holds tarn")
    return parser.parse_args()


def main() -> None:
    options = parse_arguments()
    tarn = options.build.resolve() / "tarn"
    if not os.access(tarn, os.X_OK):
        raise cli.Failure(f"{tarn} is missing: build it, or give --build DIR")
    python = install(options.runtime) / "bin/python"
    lines = table(COLUMNS, [])
    for name in options.workloads:
        command: list[str | Path] = [python, SOURCE_ROOT / "bench/workload.py", name]
        measure([tarn, "run", "--", *command, "--requests", "1"])  # Fills the page cache.
        command += ["--requests", str(options.requests)] if options.requests else []
        pairs = []
        for index in range(options.pairs):
            cli.progress(f"{name}: pair {index + 1} of {options.pairs}")
            pairs.append(measure_pair(tarn, command, record_first=index % 2 == 1))
        lines.append(summarise(name, pairs))
    print("{cpu}, {cores} cores; {system}.".format(**machine.describe()))
    print(f"Runtime `{options.runtime}`; {options.pairs} pairs; in brackets, 95% intervals.\n")
    print("\n".join(lines))


if __name__ == "__main__":
    cli.run_main(main)
