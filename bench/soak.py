"""Soaks a gunicorn server in requests of varying shapes, and prints the outcome as JSON.

Run it with the Python of `scripts/install-runtimes torch`. It fails if an answer is missing or
differs from the one computed without PREFIX, or if a worker or the server ends badly.
"""

import argparse
import importlib.util
import json
import random
import statistics
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import cli
import server
from process import tree_mib

SAMPLES = 120
MIN_SAMPLE_SECONDS = 0.5
FAILURES_SHOWN = 10


def parse_arguments() -> argparse.Namespace:
    parser = cli.Parser(description=__doc__)
    add = parser.add_argument
    add("--seconds", type=cli.positive, default=60, metavar="S", help="default: 60")
    add("--rate", type=cli.positive, default=5, metavar="R", help="requests a second (default: 5)")
    add("--max-requests", type=cli.count, default=20, metavar="N", help="per worker (default: 20)")
    add("--shapes", type=cli.count, default=32, metavar="N", help="distinct requests (default: 32)")
    add("--seed", type=int, default=0, metavar="N", help="seed of the shapes and their order")
    add("--log", type=Path, metavar="FILE", help="keep the server's output here")
    add("prefix", nargs="*", metavar="PREFIX", help="after --, for example: build/tarn run --")
    return parser.parse_args()


def draw_paths(rng: random.Random, count: int) -> list[str]:
    return [
        f"/{rng.randint(1, 3)}/{rng.randint(96, 320)}/{rng.randint(96, 320)}/{seed}"
        for seed in range(count)
    ]


class Load:
    """One client per worker. A slow server lowers the rate: no backlog outlasts the deadline."""

    def __init__(self, target: server.Server, answers: dict[str, str], seconds: float) -> None:
        self.target, self.answers, self.seconds = target, answers, seconds
        self.start = time.monotonic()
        self.over = threading.Event()
        self.failures: list[str] = []

    def elapsed(self) -> float:
        return time.monotonic() - self.start

    def client(self, seed: int, due: float, period: float) -> int:
        rng, paths, sent = random.Random(seed), list(self.answers), 0
        while not self.over.wait(due - self.elapsed()):
            path = rng.choice(paths)
            if (answer := self.target.get(path)) != self.answers[path]:
                self.failures.append(f"{path}: expected {self.answers[path]}, got {answer}")
            sent += 1
            due = max(due + period, self.elapsed())
        return sent

    def watch_memory(self) -> list[dict[str, float]]:
        samples = []
        while self.elapsed() < self.seconds and self.target.process.poll() is None:
            samples.append(
                {"seconds": round(self.elapsed(), 2)} | tree_mib(self.target.process.pid)
            )
            period = max(self.seconds / SAMPLES, MIN_SAMPLE_SECONDS)
            self.over.wait(min(period, self.seconds - self.elapsed()))
        return samples

    def run(self, rng: random.Random, rate: float) -> tuple[int, list[dict[str, float]]]:
        with ThreadPoolExecutor(server.WORKERS) as executor:
            try:
                clients = [
                    executor.submit(
                        self.client, rng.getrandbits(63), i / rate, server.WORKERS / rate
                    )
                    for i in range(server.WORKERS)
                ]
                samples = self.watch_memory()
            finally:
                self.over.set()
        return sum(client.result() for client in clients), samples


def trend(samples: list[dict[str, float]], key: str) -> dict[str, float] | None:
    """Leaves out the first third, in which the workers warm up. None if that leaves too little."""
    third = len(samples) // 3
    if third == 0:
        return None
    sizes = [sample[key] for sample in samples[third:]]
    minutes = [sample["seconds"] / 60 for sample in samples[third:]]
    return {
        "peak": max(sample[key] for sample in samples),
        "middle_third": round(statistics.fmean(sizes[:third]), 1),
        "last_third": round(statistics.fmean(sizes[third:]), 1),
        "rise_per_minute": round(statistics.linear_regression(minutes, sizes).slope, 1),
    }


def soak(options: argparse.Namespace, log_path: Path) -> dict[str, Any]:
    rng = random.Random(options.seed)
    cli.progress(f"computing {options.shapes} answers")
    answers = server.expected_answers(draw_paths(rng, options.shapes))
    with server.running(options.prefix, options.max_requests, log_path) as target:
        cli.progress(f"driving {server.HOST}:{target.port} for {options.seconds:g} s")
        load = Load(target, answers, options.seconds)
        requests, samples = load.run(rng, options.rate)
        survived = target.process.poll() is None
    return {
        "prefix": options.prefix,
        "seconds": options.seconds,
        "requests": requests,
        "failed_requests": len(load.failures),
        "restarts": target.boots() - server.WORKERS,
        "worker_crashes": len(target.crashes()),
        "server_survived": survived,
        "server_status": target.process.returncode,
        "first_failures": (target.crashes() + load.failures)[:FAILURES_SHOWN],
        "pss_mib": trend(samples, "pss_mib"),
        "rss_mib": trend(samples, "rss_mib"),
        "samples": samples,
    }


def main() -> None:
    options = parse_arguments()
    if importlib.util.find_spec("gunicorn") is None:
        raise cli.Failure("gunicorn is missing: use the Python of `scripts/install-runtimes torch`")
    with tempfile.TemporaryDirectory(prefix="tarn-soak-") as scratch:
        result = soak(options, options.log or Path(scratch, "server.log"))
    print(json.dumps(result))
    if not result["server_survived"] or result["server_status"] != 0:
        raise cli.Failure(f"the server ended early or badly (status {result['server_status']})")
    if result["first_failures"]:
        raise cli.Failure(result["first_failures"][0])


if __name__ == "__main__":
    cli.run_main(main)
