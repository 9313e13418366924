"""The table of workloads. Each imports only its own runtime, which counts towards its peak."""

import importlib
import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

# A request does the timed work and returns its outputs, as contiguous NumPy arrays.
Request = Callable[[], Sequence[Any]]
# A server draws the next request's shape and inputs, which is not timed.
Server = Callable[[random.Random], Request]


@dataclass(frozen=True)
class Workload:
    module: str
    function: str
    requests: int

    def load(self) -> Server:
        module = importlib.import_module(self.module)
        server: Server = getattr(module, self.function)()
        return server


WORKLOADS = {
    "mobilenet": Workload("workloads.vision", "mobilenet", requests=10),
    "resnet50": Workload("workloads.vision", "resnet50", requests=8),
    "bert-dyn": Workload("workloads.attention", "bert_dyn", requests=40),
    "resnet-dyn": Workload("workloads.vision", "resnet_dyn", requests=50),
    "threads": Workload("workloads.vision", "threads", requests=8),
    "decode": Workload("workloads.attention", "decode", requests=12),
    "numpy-pre": Workload("workloads.preprocess", "numpy_pre", requests=15),
    "ort-dyn": Workload("workloads.ort", "ort_dyn", requests=30),
}
