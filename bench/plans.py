"""Measures the footprint under plans, and prints the manual's table.

Each plan is learnt from one run and used in another, with other random requests. Where shapes vary,
both include the largest. Outputs must also be the same under another workload's plan, and under one
with random offsets. Nothing here is timed, so it needs no quiet machine.
"""

import argparse
import json
import random
import re
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cli
from process import plain_environment
from runtimes import SOURCE_ROOT, default_runtime, install
from tables import row, table

MIB = 1 << 20
PREDICTION_TOLERANCE = 0.01
COLUMNS = (
    "Workload",
    "Peak live, MiB",
    "Footprint without a plan",
    "with it",
    "predicted",
    "Bytes that followed",
    "Spills",
    "Target",
)


@dataclass(frozen=True)
class Case:
    name: str
    most: float
    varies: bool


CASES = (
    Case("mobilenet", 1.02, varies=False),
    Case("resnet50", 1.02, varies=False),
    Case("bert-dyn", 1.10, varies=True),
    Case("ort-dyn", 1.10, varies=True),
)


@dataclass(frozen=True)
class Bench:
    tarn: Path
    python: Path
    scratch: Path

    def call(self, *words: str | Path) -> str:
        done = subprocess.run(
            [self.tarn, *words], capture_output=True, text=True, env=plain_environment()
        )
        if done.returncode != 0:
            raise cli.Failure(f"tarn {words[0]} failed: {done.stderr.strip()}")
        return done.stdout

    def serve(self, case: Case, seed: int, *way: str | Path) -> str:
        """Returns the digest of the outputs."""
        extra = ["--with-largest"] if case.varies else ["--requests", "6"]
        workload = SOURCE_ROOT / "bench/workload.py"
        output = self.call(
            *way, "--", self.python, workload, case.name, "--seed", str(seed), *extra
        )
        return str(json.loads(output)["digest"])

    def counters(self, *words: str | Path) -> dict[str, Any]:
        return dict(json.loads(self.call(*words, "--format", "json")))


def with_random_offsets(plan: str) -> str:
    rng = random.Random(0)
    return re.sub(
        r"(?m)^(step \S+) .*", lambda step: f"{step[1]} at {rng.randrange(2048) * 64}K", plan
    )


def measure(bench: Bench, case: Case, foreign: Path | None) -> tuple[str, Path]:
    learnt, plain, plan, stats, scrambled = (
        bench.scratch / f"{case.name}.{part}" for part in ("1", "2", "plan", "json", "random")
    )
    bench.serve(case, 1, "record", "-o", learnt)
    bench.call("tune", learnt, "-o", plan)
    digest = bench.serve(case, 2, "record", "-o", plain)
    scrambled.write_text(with_random_offsets(plan.read_text()))
    for tried in (foreign or scrambled, plan):
        if bench.serve(case, 2, "run", "--plan", tried, "--stats", stats) != digest:
            raise cli.Failure(f"{case.name}: the outputs differ under {tried.name}")

    real = json.loads(stats.read_text())
    live, footprint = real["peak_live_bytes"], real["peak_footprint_bytes"]
    predicted = bench.counters("replay", plain, "--plan", plan)["peak_footprint_bytes"]
    without = bench.counters("report", plain)
    met = footprint <= case.most * live and real["spills"] == 0
    met &= case.varies or abs(predicted / footprint - 1) <= PREDICTION_TOLERANCE
    cells = [
        f"`{case.name}`",
        f"{live / MIB:.0f}",
        f"{without['peak_footprint_bytes'] / without['peak_live_bytes']:.3f}",
        f"{footprint / live:.3f}",
        f"{predicted / live:.3f}",
        f"{real['planned_bytes'] / real['requested_bytes']:.0%}",
        str(real["spills"]),
        f"{case.most:.2f}, {'met' if met else 'missed'}",
    ]
    return row(cells), plan


def parse_arguments() -> argparse.Namespace:
    parser = cli.Parser(description=__doc__)
    add = parser.add_argument
    add("--runtime", default=default_runtime(), metavar="NAME", help="of scripts/install-runtimes")
    add("--build", type=Path, default=SOURCE_ROOT / "build", metavar="DIR", help="holds tarn")
    return parser.parse_args()


def main() -> None:
    options = parse_arguments()
    python = install(options.runtime) / "bin/python"
    lines = table(COLUMNS, [])
    with tempfile.TemporaryDirectory(prefix="tarn-plans-") as scratch:
        bench = Bench(options.build.resolve() / "tarn", python, Path(scratch))
        plan = None
        for case in CASES:
            cli.progress(case.name)
            line, plan = measure(bench, case, plan)
            lines.append(line)
    print("\n".join(lines))


if __name__ == "__main__":
    cli.run_main(main)
