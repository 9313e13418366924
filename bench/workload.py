"""Runs one workload in this process and prints its measurements as one JSON object."""

import argparse
import hashlib
import json
import random
import statistics
import sys
import time
from dataclasses import dataclass
from typing import Any

import cli
import probe
from process import minor_faults, own_mib
from workloads import WORKLOADS, Server

WARM_UP_REQUESTS = 2
RUNTIME_MODULES = ("torch", "torchvision", "numpy", "onnxruntime")


@dataclass
class Cost:
    ms: float = 0
    faults: int = 0

    def __enter__(self) -> None:
        self.faults -= minor_faults()
        self.ms -= time.perf_counter() * 1000

    def __exit__(self, *_: object) -> None:
        self.ms += time.perf_counter() * 1000
        self.faults += minor_faults()


class Shapes(random.Random):
    """While `largest` is set, every range gives its end. The other draws stay as they were."""

    largest = False

    def randint(self, a: int, b: int) -> int:
        drawn = super().randint(a, b)
        return b if self.largest else drawn


def serve_one(server: Server, rng: random.Random, digest: "hashlib._Hash") -> Cost:
    """Charges a request for its work and for freeing its outputs, but not for hashing them."""
    request = server(rng)
    cost = Cost()
    with cost:
        outputs = request()
    for index in range(len(outputs)):  # A loop variable would keep the last one alive.
        digest.update(outputs[index])
    with cost:
        del outputs
    return cost


def measure(
    name: str, requests: int, seed: int, idle: float | None, with_largest: bool
) -> dict[str, Any]:
    try:
        server = WORKLOADS[name].load()
    except ModuleNotFoundError as error:
        raise cli.Failure(
            f"{name} needs {error.name}: use the Python of `scripts/install-runtimes torch`"
        ) from error
    loaded_mib = own_mib("VmRSS")
    rng, digest = Shapes(seed), hashlib.sha256()
    largest_at = random.Random(f"largest {seed}").randrange(requests) if with_largest else None
    costs = []
    for index in range(-WARM_UP_REQUESTS, requests):
        rng.largest = index == largest_at
        costs.append(serve_one(server, rng, digest))
    steady = costs[WARM_UP_REQUESTS:]
    result = {
        "workload": name,
        "requests": requests,
        "seed": seed,
        "largest_at": largest_at,
        "digest": digest.hexdigest(),
        "mean_ms": round(statistics.fmean(cost.ms for cost in steady), 2),
        "first_ms": round(costs[0].ms, 2),
        "faults_per_request": round(statistics.fmean(cost.faults for cost in steady), 1),
        "loaded_mib": loaded_mib,
        "peak_mib": own_mib("VmHWM"),
        "request_ms": [round(cost.ms, 2) for cost in steady],
        "request_faults": [cost.faults for cost in steady],
        "versions": {
            module: sys.modules[module].__version__
            for module in RUNTIME_MODULES
            if module in sys.modules
        },
    }
    if idle:  # The model and its threads are still alive, as in a server.
        time.sleep(idle)
        result["idle_mib"] = own_mib("VmRSS")
    return result


def parse_arguments() -> argparse.Namespace:
    parser = cli.Parser(description=__doc__)
    add = parser.add_argument
    add("workload", choices=WORKLOADS)
    add("--requests", type=cli.count, metavar="N", help="timed requests, after two to warm up")
    add("--seed", type=int, default=0, metavar="N", help="seed of the shapes and inputs")
    add("--with-largest", action="store_true", help="one timed request has the largest shape")
    add("--idle", type=cli.positive, metavar="SECONDS", help="then wait, and report idle_mib")
    add("--probe", action="store_true", help="at the end, find out which allocator is in effect")
    return parser.parse_args()


def main() -> None:
    options = parse_arguments()
    requests = options.requests or WORKLOADS[options.workload].requests
    result = measure(options.workload, requests, options.seed, options.idle, options.with_largest)
    if options.probe:
        result["probe"] = probe.identify()
    print(json.dumps(result))


if __name__ == "__main__":
    cli.run_main(main)
