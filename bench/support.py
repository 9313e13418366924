"""Measures tarn on the matrix of real runtimes, and prints the tables of docs/runtimes.md."""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import cli
import machine
import runtimes
from allocators import Command, Result, output_of, parse
from process import plain_environment
from tables import table, with_section

CASES = [sys.executable, str(runtimes.SOURCE_ROOT / "tests/models/matrix/cases.py")]
MIB = 1 << 20
MANUAL = runtimes.SOURCE_ROOT / "docs/runtimes.md"
MARKER = "<!-- bench/support.py -->"


def serves(site: dict[str, Any]) -> bool:
    return any(
        frame["function"] in ("<lambda>", "serve") and "/models/matrix/" in (frame["file"] or "")
        for frame in site["frames"]
    )


@dataclass
class Subject:
    name: str
    case: dict[str, Any]
    command: list[str]
    arena_off: bool = False
    runs: dict[str, list[Result]] = field(default_factory=lambda: {"glibc": [], "tarn": []})
    report: Result = field(default_factory=dict)

    def median(self, allocator: str, key: str) -> float:
        return float(statistics.median(run[key] for run in self.runs[allocator]))

    def pair(self, key: str) -> str:
        glibc, tarn = self.median("glibc", key), self.median("tarn", key)
        return f"{glibc:,.0f} → {tarn:,.0f} ({tarn / glibc:.2f})"

    def routed(self) -> str:
        steady = self.report["cycles"]["steady"]
        if steady["cycles"] == 0:
            return "-"
        return f"{steady['requested_bytes'] / steady['cycles'] / MIB:,.0f}"

    def typed(self) -> str:
        """Of the sites that serve requests, since imports and loading would drown them."""
        sites = [site for site in self.report["sites"] if serves(site) and not site["scratch"]]
        total = sum(site["requested_bytes"] for site in sites)
        return "-" if total == 0 else f"{sum(site['typed_bytes'] for site in sites) / total:.0%}"

    def cycles(self) -> str:
        cycles = self.report["cycles"]
        return f"{cycles['count']}, {cycles['source']}" if cycles["count"] else "none"


def run(subject: Subject, prefix: Command) -> Result:
    """Runtimes chatter on stderr, which is shown only when they fail."""
    with tempfile.NamedTemporaryFile("r") as peak:
        # Through GNU time, as a direct child's peak would start from this process's own.
        command = ["time", "--format=%M", f"--output={peak.name}", *prefix, *subject.command]
        done = subprocess.run(command, env=plain_environment(), capture_output=True, text=True)
        if done.returncode != 0:
            cli.progress(done.stderr)
            raise cli.Failure(f"{subject.name} failed")
        result = parse(done.stdout, subject.name) | {"peak_mib": int(peak.read()) / 1024}
    if any(earlier["digest"] != result["digest"] for earlier in subject.runs["glibc"]):
        raise cli.Failure(f"the outputs of {subject.name} differ between runs")
    return result


def prepare(name: str, case: dict[str, Any], requests: int) -> list[Subject]:
    for environment in case["environments"]:
        runtimes.install(environment)
    command = [*output_of([*CASES, name]).splitlines(), str(requests), "timed"]
    subjects = [Subject(name, case, command)]
    if case["arena_setting"]:
        subjects.append(Subject(name, case, [*command, "no-arena"], arena_off=True))
    return subjects


def record(subject: Subject, tarn: Path) -> None:
    with tempfile.TemporaryDirectory() as directory:
        recording = Path(directory, "recording")
        run(subject, [tarn, "record", "-o", recording, "--"])
        subject.report = parse(output_of([tarn, "report", recording, "--format", "json"]), "tarn")


def markdown(subjects: list[Subject], options: argparse.Namespace) -> str:
    support, arenas = [], []
    for each in subjects:
        case = each.case
        figures = [each.routed(), each.typed(), each.cycles()]
        figures += [each.pair("mean_ms"), each.pair("peak_mib")]
        if each.arena_off:
            arenas.append([case["runtime"], f"`{case['arena_setting']}`", *figures])
        else:
            version = each.runs["glibc"][0]["version"]
            support.append([case["runtime"], version, case["route"], case["model"], *figures])
    heads = ["Served, MiB", "Typed", "Requests", "Request, ms", "Peak, MiB"]
    method = "{cpu}, {cores} cores; {system}; transparent huge pages: {huge_pages}."
    return "\n\n".join(
        [
            method.format(**machine.describe()),
            f"{options.requests} requests; medians of {options.rounds} interleaved rounds.",
            "\n".join(table(["Runtime", "Version", "From", "Model", *heads], support, words=4)),
            "\n".join(table(["Runtime", "Setting", *heads], arenas, words=2)),
        ]
    )


def main() -> None:
    cases = json.loads(output_of(CASES))
    parser = cli.Parser(description=__doc__)
    add = parser.add_argument
    add("--cases", type=cli.names_from(cases), default=list(cases), help=", ".join(cases))
    add("--rounds", type=cli.count, default=3, metavar="N", help="runs under each allocator (3)")
    add("--requests", type=cli.count, default=10, metavar="N", help="with two to warm up (10)")
    add("--build", type=Path, default=runtimes.SOURCE_ROOT / "build", metavar="DIR")
    add("--write", action="store_true", help="put the tables in docs/runtimes.md as well")
    options = parser.parse_args()
    tarn = options.build / "tarn"
    if options.requests < 3:
        parser.error("--requests must be at least 3")
    if not os.access(tarn, os.X_OK):
        raise cli.Failure(f"{tarn} is missing: build it, or give --build DIR")

    subjects = [s for name in options.cases for s in prepare(name, cases[name], options.requests)]
    for subject in subjects:  # This also fills the page cache.
        cli.progress(f"recording {subject.name}")
        record(subject, tarn)
    prefixes: list[tuple[str, Command]] = [("glibc", []), ("tarn", [tarn, "run", "--"])]
    for number in range(options.rounds):
        cli.progress(f"round {number + 1} of {options.rounds}")
        for subject in subjects:
            for allocator, prefix in prefixes[:: -1 if number % 2 else 1]:
                subject.runs[allocator].append(run(subject, prefix))
    tables = markdown(subjects, options)
    print(tables)
    if options.write:
        MANUAL.write_text(with_section(MANUAL, MARKER, tables))


if __name__ == "__main__":
    cli.run_main(main)
