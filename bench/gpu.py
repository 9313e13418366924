"""Measures what it costs to record a GPU tensor, beside PyTorch's own memory history.

Each way runs in a process of its own, and they take turns at short loops that allocate a tensor and
free it. Without --real the devices are simulated, so the times are only those of the host's code.
"""

import argparse
import contextlib
import json
import statistics
import subprocess
import tempfile
from pathlib import Path

import cli
import machine
from process import plain_environment
from runtimes import SOURCE_ROOT, install
from tables import row, table

SIMULATOR = SOURCE_ROOT / "tests/gpu/simulator"
TENSORS = 20_000

# Its arguments are the history's stacks, the depth of Python calls and the tensors of a turn.
PROGRAM = """
import sys, time, torch

def turn(depth):
    if depth:
        return turn(depth - 1)
    device, start = torch.device("cuda"), time.perf_counter()
    for _ in range(int(sys.argv[3])):
        torch.empty(64, 64, device=device)
    return (time.perf_counter() - start) / int(sys.argv[3]) * 1e6

if sys.argv[1] != "none":
    torch.cuda.memory._record_memory_history(stacks=sys.argv[1], max_entries=100_000)
for _ in sys.stdin:
    print(turn(int(sys.argv[2])), flush=True)
"""


def take_turn(child: subprocess.Popen[str]) -> float:
    assert child.stdin is not None and child.stdout is not None
    print(file=child.stdin, flush=True)
    if not (line := child.stdout.readline()):
        raise cli.Failure("PyTorch's process ended early")
    return float(line)


def check_recording(tarn: Path, folder: Path, tensors: int) -> None:
    """Refuses a recording that is cheap because something is missing from it."""
    report = json.loads(subprocess.check_output([tarn, "report", folder, "--format", "json"]))
    if [device["typed_bytes"] for device in report["devices"]] != [tensors * 64 * 64 * 4]:
        raise cli.Failure("the recording lacks tensors, or their types")


def measure(options: argparse.Namespace, scratch: Path) -> dict[str, list[float]]:
    tarn, runtime = options.build.resolve() / "tarn", install("torch")
    python: list[str | Path] = [runtime / "bin/python", "-c", PROGRAM]
    environment = plain_environment()
    if not options.real:
        packages = next(runtime.glob("lib/python3*/site-packages"))
        subprocess.run([SIMULATOR / "build", scratch, packages], check=True)
        environment |= {"SIMULATED_GPUS": str(scratch), "LD_LIBRARY_PATH": str(scratch)}
        python.insert(0, SIMULATOR / "run")
    ways: dict[str, list[str | Path]] = {
        "glibc": [*python, "none"],
        "`tarn run`": [tarn, "run", "--", *python, "none"],
        "`tarn record`": [tarn, "record", "-o", scratch / "rec", "--", *python, "none"],
        "PyTorch's history, Python stacks": [*python, "python"],
        "PyTorch's history, all stacks": [*python, "all"],
    }
    times: dict[str, list[float]] = {name: [] for name in ways}
    with contextlib.ExitStack() as stack:
        children = {
            name: stack.enter_context(
                subprocess.Popen(
                    [*command, str(options.depth), str(TENSORS)],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    text=True,
                    env=environment,
                )
            )
            for name, command in ways.items()
        }
        for _ in range(options.rounds + 1):
            for name, child in children.items():
                times[name].append(take_turn(child))
    check_recording(tarn, scratch / "rec", TENSORS * (options.rounds + 1))
    return {name: turns[1:] for name, turns in times.items()}


def main() -> None:
    parser = cli.Parser(description=__doc__)
    add = parser.add_argument
    add("--rounds", type=cli.count, default=20, metavar="N", help="default: 20")
    add("--depth", type=cli.count, default=20, metavar="N", help="of Python calls; default: 20")
    add("--real", action="store_true", help="use this machine's GPU")
    add("--build", type=Path, default=SOURCE_ROOT / "build", metavar="DIR", help="holds tarn")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="tarn-gpu-") as scratch:
        times = measure(options, Path(scratch))
    lines = table(("Way", "A tensor and its free, µs", "Added, µs"), [])
    for name, turns in times.items():
        added = statistics.median(
            own - base for own, base in zip(turns, times["glibc"], strict=True)
        )
        lines.append(row([name, f"{statistics.median(turns):.2f}", f"{added:.2f}"]))
    print("{cpu}, {cores} cores; {system}.".format(**machine.describe()))
    print(f"{'A real' if options.real else 'A simulated'} GPU; {options.rounds} rounds.\n")
    print("\n".join(lines))


if __name__ == "__main__":
    cli.run_main(main)
