"""Times `tarn report` on generated recordings of 10 to 100 million events."""

import itertools
import json
import os
import random
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import cli
from tables import row, table

sys.path.append(str(Path(__file__).parents[1] / "tests/commands"))
from encoder import (
    GET,
    HEADER_SIZE,
    MARK,
    MARK_NEXT,
    MIB,
    MODULE,
    PAGE,
    RECLAIM,
    SAMPLE,
    STACK,
    START,
    THREAD,
    WORKSPACE_HIT,
    header,
    numbers,
    record,
)

SITES, DEPTH, SHAPES, GETS_PER_REQUEST, LIVE_AT_ONCE = 2000, 40, 64, 1000, 8
EVENTS_PER_REQUEST = 2 * GETS_PER_REQUEST + 1


def definitions() -> bytes:
    out = record(START, 0, 0, 65536, tail=b"generated\0") + record(THREAD, 1)
    out += record(MODULE, 1, tail=b"linux-vdso.so.1")  # The one module that is never looked up.
    for site in range(1, SITES + 1):
        frames = (numbers(1, 16 * (site >> level) + level) for level in range(DEPTH))
        out += record(STACK, site, tail=b"".join(frames))
    return out


def request(rng: random.Random, marked: bool) -> bytes:
    """Layers of varying shapes, each freeing a buffer of an earlier one."""
    scale = rng.randint(1, 200)
    out = [record(MARK, 0, MARK_NEXT)] if marked else []
    for step in range(GETS_PER_REQUEST + LIVE_AT_ONCE):
        slot = step % LIVE_AT_ONCE
        if step >= LIVE_AT_ONCE:
            out.append(record(RECLAIM, 900, slot, SITES - step % 500))
        if step < GETS_PER_REQUEST:
            size = 65536 + scale * 1024 * (1 + step % 50)
            site = 1 if step == 0 else 2 + step % 300
            out.append(record(GET, 90_000, slot, size, WORKSPACE_HIT, site, slot * PAGE))
    return b"".join([*out, record(SAMPLE, 0, 300 * MIB, 50 * MIB)])


def requests(count: int, marked: bool) -> Iterator[bytes]:
    rng = random.Random(0)
    shapes = [request(rng, marked) for _ in range(SHAPES)]
    return (rng.choice(shapes) for _ in range(count))


def generate(path: Path, count: int, marked: bool) -> None:
    with path.open("wb") as file:
        file.seek(HEADER_SIZE)
        file.writelines(itertools.chain([definitions()], requests(count, marked)))
        length = file.tell() - HEADER_SIZE
        file.seek(0)
        file.write(header([(1, length)]))


def measure(tarn: Path, recording: Path, form: str, output: Path) -> tuple[float, float]:
    """Returns CPU seconds, which a busy machine disturbs least, and the peak in MiB."""
    with subprocess.Popen([tarn, "report", recording, "--format", form, "-o", output]) as child:
        _, status, usage = os.wait4(child.pid, 0)
    if status != 0:
        raise cli.Failure(f"tarn report --format {form} failed")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def main() -> None:
    parser = cli.Parser(description=__doc__)
    add = parser.add_argument
    add("millions", type=cli.count, nargs="*", default=[10, 30, 100], help="of events")
    add("--tarn", type=Path, default=Path(__file__).parents[1] / "build/tarn", metavar="PATH")
    add("--formats", type=cli.names_from(["json", "html"]), default=["json", "html"])
    add("--marks", action="store_true", help="mark the cycles, instead of leaving them to be found")
    options = parser.parse_args()
    heads = ["Events", "Format", "CPU", "Events a second", "Peak", "Output"]
    print(*table(heads, [], words=2), sep="\n")
    with tempfile.TemporaryDirectory() as folder:
        recording, output = Path(folder, "1.tarn"), Path(folder, "report")
        for millions in options.millions:
            count = millions * 1_000_000 // EVENTS_PER_REQUEST
            generate(recording, count, options.marks)
            for form in options.formats:
                seconds, peak = measure(options.tarn, recording, form, output)
                if form == "json" and json.loads(output.read_text())["cycles"]["count"] != count:
                    raise cli.Failure(f"the report does not have the {count} cycles")
                cells = [f"{millions} M", form, f"{seconds:.2f} s", f"{millions / seconds:.1f} M"]
                cells += [f"{peak:.0f} MiB", f"{output.stat().st_size / MIB:.1f} MiB"]
                print(row(cells), flush=True)


if __name__ == "__main__":
    cli.run_main(main)
