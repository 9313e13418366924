"""Tries the container limit that a report recommends, and finds the least that works. Needs root.

Prints the table of docs/performance.md. A run that takes ten times as long as without a limit
counts as failed, since it does little but read its code again.
"""

import json
import os
import subprocess
import tempfile
import time
from pathlib import Path

import cli
import runtimes
from allocators import Command, output_of, parse
from process import plain_environment
from support import CASES, MIB
from tables import table

DEFAULT_CASES = (
    "numpy,opencv,ort-python,ort-c,openvino,llama,litert-c,ctranslate2,torch-new,embed-conda"
)
COLUMNS = ("Workload", "Recommended, MiB", "Least, MiB", "Ratio", "Peak RSS, MiB")


def new_group() -> tuple[Path, str]:
    """Returns a group below this process's own, and the name of the file that limits it."""
    groups = dict(line.split(":", 2)[1:] for line in Path("/proc/self/cgroup").read_text().split())
    if "memory" in groups:
        parent, limit = f"/sys/fs/cgroup/memory{groups['memory']}", "memory.limit_in_bytes"
    else:
        parent, limit = f"/sys/fs/cgroup{groups['']}", "memory.max"
    return Path(tempfile.mkdtemp(dir=parent, prefix="tarn-limits.")), limit


def finishes(command: Command, mib: int, seconds: float) -> bool:
    group, limit = new_group()
    try:
        (group / limit).write_text(str(mib * MIB))
        enter: Command = ["sh", "-c", 'echo $$ >"$0/cgroup.procs" && exec "$@"', group]
        done = subprocess.run(
            [*enter, *command], env=plain_environment(), capture_output=True, timeout=seconds
        )
        return done.returncode == 0
    except subprocess.TimeoutExpired:
        return False
    finally:
        group.rmdir()


def try_case(tarn: Path, name: str) -> list[str]:
    command = [*output_of([*CASES, name]).splitlines(), "6"]
    with tempfile.TemporaryDirectory() as folder:
        start = time.monotonic()
        if not finishes([tarn, "record", "-o", folder, "--", *command], 1 << 20, 600):
            raise cli.Failure(f"{name} failed")
        seconds = 10 * (time.monotonic() - start)
        report = parse(output_of([tarn, "report", folder, "--format", "json"]), "tarn report")
    finding = next(each for each in report["findings"] if each["kind"] == "limit")
    recommended = finding["limit_bytes"] // MIB
    run: Command = [tarn, "run", "--", *command]
    if not finishes(run, recommended, seconds):
        raise cli.Failure(f"{name} does not finish in the recommended {recommended} MiB")
    low, least = 0, recommended
    while least - low > max(least // 20, 2):
        middle = (low + least) // 2
        low, least = (low, middle) if finishes(run, middle, seconds) else (middle, least)
    figures = (recommended, least, f"{recommended / least:.2f}", finding["bytes"] // MIB)
    return [f"`{name}`", *map(str, figures)]


def main() -> None:
    parser = cli.Parser(description=__doc__)
    known = json.loads(output_of(CASES))
    parser.add_argument("--cases", type=cli.names_from(known), default=DEFAULT_CASES)
    parser.add_argument("--build", type=Path, default=runtimes.SOURCE_ROOT / "build", metavar="DIR")
    options = parser.parse_args()
    if os.geteuid() != 0:
        raise cli.Failure("making control groups needs root")
    rows = []
    for name in options.cases:
        rows.append(try_case(options.build.resolve() / "tarn", name))
        cli.progress(" ".join(rows[-1]))
    print("\n".join(table(COLUMNS, rows)))


if __name__ == "__main__":
    cli.run_main(main)
