"""Runs one workload in this process and prints its measurements as one JSON object."""

import argparse
import hashlib
import json
import os
import random
import statistics
import sys
import time
from contextlib import closing
from typing import Any

import cli
from meter import Meter
from workloads import PAUSE_SECONDS, WARM_UP_REQUESTS, WORKLOADS

RUNTIME_MODULES = ("torch", "torchvision", "numpy", "onnxruntime", "transformers")


class Shapes(random.Random):
    """While `largest` is set, every range gives its end. The other draws stay as they were."""

    largest = False

    def randint(self, a: int, b: int) -> int:
        drawn = super().randint(a, b)
        return b if self.largest else drawn


class Run:
    """A loaded workload, and what its requests have cost so far."""

    def __init__(self, name: str, seed: int, largest_at: int | None) -> None:
        self.name, self.seed, self.largest_at = name, seed, largest_at
        try:
            self.server = WORKLOADS[name].load()
        except ModuleNotFoundError as error:
            raise cli.Failure(
                f"{name} needs {error.name}: use a Python of scripts/install-runtimes that has it"
            ) from error
        self.meter = self.server if isinstance(self.server, Meter) else Meter()
        self.memory = {"loaded_mib": self.meter.resident_mib()}
        self.rng, self.digest = Shapes(seed), hashlib.sha256()
        self.ms: list[float] = []
        self.faults: list[int] = []

    def serve(self) -> None:
        """Charges a request for its work and for freeing its outputs, but not for hashing them."""
        self.rng.largest = len(self.ms) - WARM_UP_REQUESTS == self.largest_at
        request = self.server(self.rng)
        faults, start = self.meter.faults(), time.perf_counter()
        outputs = request()
        seconds = time.perf_counter() - start
        for index in range(len(outputs)):  # A loop variable would keep the last one alive.
            self.digest.update(outputs[index])
        start = time.perf_counter()
        del outputs
        self.ms.append(round((seconds + time.perf_counter() - start) * 1000, 3))
        self.faults.append(self.meter.faults() - faults)

    def idle(self, seconds: float) -> None:
        """The model and its threads stay alive, as in a server."""
        self.memory["peak_mib"] = self.meter.peak_mib()
        time.sleep(seconds)
        self.memory["idle_mib"] = self.meter.resident_mib()

    def result(self, with_probe: bool) -> dict[str, Any]:
        ms, faults = self.ms[WARM_UP_REQUESTS:], self.faults[WARM_UP_REQUESTS:]
        result = {
            "workload": self.name,
            "requests": len(ms),
            "seed": self.seed,
            "largest_at": self.largest_at,
            "digest": self.digest.hexdigest(),
            "mean_ms": round(statistics.fmean(ms), 2),
            "first_ms": round(self.ms[0], 2),
            "faults_per_request": round(statistics.fmean(faults), 1),
            "peak_mib": self.meter.peak_mib(),
            **self.memory,
            "request_ms": ms,
            "request_faults": faults,
            "versions": {
                module: sys.modules[module].__version__
                for module in RUNTIME_MODULES
                if module in sys.modules
            },
        }
        return result | {"probe": self.meter.identify()} if with_probe else result

    def close(self) -> None:
        self.meter.close()


def run_alone(options: argparse.Namespace) -> None:
    workload = WORKLOADS[options.workload]
    requests = options.requests or workload.requests
    position = random.Random(f"largest {options.seed}").randrange(requests)
    largest_at = position if options.with_largest else None
    with closing(Run(options.workload, options.seed, largest_at)) as run:
        for index in range(-WARM_UP_REQUESTS, requests):
            if workload.pauses_before(index):
                time.sleep(PAUSE_SECONDS)
            run.serve()
        if options.idle:
            run.idle(options.idle)
        print(json.dumps(run.result(options.probe)))


def run_in_turns(options: argparse.Namespace) -> None:
    """Answers with an empty line once loaded and after each turn, and last with the result."""
    answers = os.fdopen(os.dup(sys.stdout.fileno()), "w", buffering=1)
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # What a runtime prints is no answer.
    with closing(Run(options.workload, options.seed, None)) as run:
        print(file=answers)
        for line in sys.stdin:
            if line == "request\n":
                run.serve()
                print(file=answers)
            elif line == "idle\n" and options.idle:
                run.idle(options.idle)
                print(file=answers)
            elif line == "result\n" and len(run.ms) > WARM_UP_REQUESTS:
                print(json.dumps(run.result(options.probe)), file=answers)
            else:
                raise cli.Failure(f'cannot do "{line.strip()}" now')


def parse_arguments() -> argparse.Namespace:
    parser = cli.Parser(description=__doc__)
    add = parser.add_argument
    add("workload", choices=WORKLOADS)
    add("--requests", type=cli.count, metavar="N", help="timed requests, after two to warm up")
    add("--seed", type=int, default=0, metavar="N", help="seed of the shapes and inputs")
    add("--with-largest", action="store_true", help="one timed request has the largest shape")
    add("--idle", type=cli.positive, metavar="SECONDS", help="then wait, and report idle_mib")
    add("--probe", action="store_true", help="at the end, find out which allocator is in effect")
    add("--turns", action="store_true", help="obey the lines request, idle and result on stdin")
    add("--load-only", action="store_true", help="fetch what it needs, and serve nothing")
    options = parser.parse_args()
    if options.turns and (options.requests or options.with_largest):
        parser.error("--turns takes its requests from stdin")
    return options


def main() -> None:
    options = parse_arguments()
    if options.load_only:
        Run(options.workload, options.seed, None).close()
    elif options.turns:
        run_in_turns(options)
    else:
        run_alone(options)


if __name__ == "__main__":
    cli.run_main(main)
