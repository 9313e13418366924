"""Measures tarn pack, checks each solution, and prints a Markdown table.

It packs every CSV file under the folders given, then generated inputs of 100,000 buffers. A file
named like A.1048576.csv must fit that capacity within 30 s. Any other is taken for a recording and
must come within 1% of its peak in 5 s; a generated input, within 5% in 10 s. A miss is a failure.
"""

import bisect
import csv
import random
import resource
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import cli
import machine
from tables import row, table

GENERATED_COUNT = 100_000
PAGE = 4096
# The share of a target's time that goes to --timeout. The rest is for reading and writing.
TIMEOUT_SHARE = 0.8

Buffer = tuple[int, int, int]  # lower, upper, size
Generator = Callable[[random.Random], Iterator[Buffer]]


@dataclass
class Case:
    name: str
    path: Path
    seconds: float
    most_gap: float = 0
    capacity: int | None = None


def scattered(lifetime: Callable[[random.Random], int], even_sizes: bool) -> Generator:
    def generate(chance: random.Random) -> Iterator[Buffer]:
        for _ in range(GENERATED_COUNT):
            lower = chance.randrange(GENERATED_COUNT)
            size = (
                chance.randint(1, 2**20) if even_sizes else PAGE * int(2 ** chance.uniform(4, 12))
            )
            yield lower, lower + lifetime(chance), size

    return generate


def level(chance: random.Random) -> Iterator[Buffer]:
    """Each buffer replaces one of 50, so that the load is near its peak all the time."""
    starts = [0] * 50
    for moment in range(1, GENERATED_COUNT + 1):
        slot = chance.randrange(len(starts))
        yield starts[slot], moment, PAGE * chance.randint(1, 256)
        starts[slot] = moment


GENERATORS: dict[str, Generator] = {
    "20 live, sizes even": scattered(lambda chance: chance.randint(1, 40), True),
    "100 live, sizes skewed": scattered(lambda chance: chance.randint(1, 200), False),
    "300 live, lifetimes skewed": scattered(
        lambda chance: 1 + int(chance.expovariate(1 / 300)), True
    ),
    "3% long-lived": scattered(
        lambda chance: chance.randint(1, 20_000 if chance.random() < 0.03 else 50), False
    ),
    "half of all live": scattered(lambda chance: chance.randint(1, GENERATED_COUNT), True),
    "50 live at all times": level,
}


def cases(folders: list[Path], scratch: Path, with_generated: bool) -> Iterator[Case]:
    for folder in folders:
        paths = sorted(folder.rglob("*.csv"))
        if not paths:
            raise cli.Failure(f"{folder} holds no CSV file")
        for path in paths:
            capacity = Path(path.stem).suffix[1:]
            if capacity.isdecimal():
                yield Case(path.name, path, 30, capacity=int(capacity))
            else:
                yield Case(path.name, path, 5, most_gap=0.01)
    for name, generate in GENERATORS.items() if with_generated else ():
        path = scratch / "generated.csv"
        with path.open("w", newline="") as file:
            csv.writer(file).writerows([("lower", "upper", "size"), *generate(random.Random(1))])
        yield Case(name, path, 10, most_gap=0.05)


def examine(solution: str) -> tuple[int, int, int]:
    """Returns the count, peak and height of a solution, or fails if live buffers overlap."""
    rows = list(csv.DictReader(solution.splitlines()))
    events = []
    for fields in rows:
        lower, upper, size, offset = (
            int(fields[key]) for key in ("lower", "upper", "size", "offset")
        )
        if lower < upper and size > 0:
            extent = (offset, offset + size)
            events += [(lower, True, extent), (upper, False, extent)]
    live: list[tuple[int, int]] = []
    load = peak = height = 0
    for moment, starts, (start, end) in sorted(events):
        place = bisect.bisect_left(live, (start, end))
        if not starts:
            del live[place]
            load -= end - start
            continue
        if any(
            start < other[1] and other[0] < end for other in live[max(place - 1, 0) : place + 1]
        ):
            raise cli.Failure(f"two buffers overlap at offset {start} and time {moment}")
        live.insert(place, (start, end))
        load += end - start
        peak, height = max(peak, load), max(height, end)
    return len(rows), peak, height


def measure(tarn: Path, case: Case) -> tuple[list[str], bool]:
    command = [str(tarn), "pack", str(case.path), f"--timeout={TIMEOUT_SHARE * case.seconds:g}"]
    if case.capacity is not None:
        command.append(f"--capacity={case.capacity}")
    cpu_before = resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime
    start = time.monotonic()
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    seconds = time.monotonic() - start
    cpu = resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime - cpu_before
    times = [f"{seconds:.2f}", f"{cpu:.2f}"]
    if done.returncode != 0:
        cli.progress(done.stderr.strip())
        return [case.name, "", "", "none", "", *times], False
    count, peak, height = examine(done.stdout)
    most = peak * (1 + case.most_gap) if case.capacity is None else case.capacity
    gap = f"{height / peak - 1:.2%}" if peak else ""
    cells = [case.name, f"{count:,}", f"{peak:,}", f"{height:,}", gap, *times]
    return cells, height <= most and seconds <= case.seconds


def main() -> None:
    parser = cli.Parser(description=__doc__)
    built = Path(__file__).resolve().parent.parent / "build" / "tarn"
    parser.add_argument("folders", nargs="*", type=Path, metavar="FOLDER")
    parser.add_argument("--tarn", type=Path, default=built, help="the command to measure")
    parser.add_argument("--no-generated", action="store_true", help="pack only the folders")
    arguments = parser.parse_args()
    print("{cpu}; {system}. One run each.\n".format(**machine.describe()))
    headings = ["Input", "Buffers", "Peak", "Height", "Above the peak", "Seconds", "User CPU"]
    print(*table(headings, []), sep="\n")
    missed = []
    with tempfile.TemporaryDirectory() as scratch:
        for case in cases(arguments.folders, Path(scratch), not arguments.no_generated):
            cells, is_met = measure(arguments.tarn, case)
            print(row(cells), flush=True)
            if not is_met:
                missed.append(case.name)
    if missed:
        raise cli.Failure(f"missed the target: {'; '.join(missed)}")


if __name__ == "__main__":
    cli.run_main(main)
