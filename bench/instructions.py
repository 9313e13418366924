"""Counts the instructions of a match's timed requests, and of nothing before them, by callgrind."""

import re
import shutil
import subprocess
from collections.abc import Sequence
from pathlib import Path

from allocators import Launch, Places, Result
from cli import Failure
from match import Contestant, Match, collect, started
from workloads import WARM_UP_REQUESTS


def control(contestant: Contestant, *command: str) -> None:
    words = ["vgdb", f"--pid={contestant.process.pid}", *command]
    done = subprocess.run(words, capture_output=True, text=True)
    if done.returncode != 0:
        raise Failure(f"vgdb cannot reach callgrind: {done.stderr.strip()}")


def serve(contestants: Sequence[Contestant], requests: int) -> None:
    """Counts need no quiet, so all serve at once."""
    for _ in range(requests):
        for contestant in contestants:
            contestant.tell("request")
        for contestant in contestants:
            contestant.answer()


def total(dump: Path) -> int:
    if not (found := re.search(r"^totals: (\d+)", dump.read_text(errors="replace"), re.MULTILINE)):
        raise Failure(f"callgrind wrote no total in {dump.name}")
    return int(found[1])


def count(match: Match, plain: Launch, places: Places) -> list[Result]:
    if not shutil.which("valgrind"):
        raise Failure("valgrind is missing: install the package valgrind")
    options = ["--quiet", "--tool=callgrind", "--instr-atstart=no", "--vgdb=yes"]
    files = [f"--callgrind-out-file={places.scratch}/%p", f"--vgdb-prefix={places.scratch}/vgdb"]
    launch = Launch(["valgrind", *options, *files, *plain.command], plain.variables)
    with started(match, launch, places) as contestants:

        def control_all(*command: str) -> None:
            for contestant in contestants:
                control(contestant, files[1], *command)

        serve(contestants, WARM_UP_REQUESTS)
        control_all("instrumentation", "on")
        serve(contestants, match.requests)
        control_all("dump")
        control_all("instrumentation", "off")
        totals = [total(places.scratch / f"{each.process.pid}.1") for each in contestants]
        runs = collect(match, contestants, places)
    # Valgrind's processor has other instructions, so its outputs are a kind of their own.
    return [
        run | {"instructions": n, "emulated": True} for run, n in zip(runs, totals, strict=True)
    ]
