"""The table of workloads. Each imports only its own runtime, which counts towards its peak."""

import importlib
import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

# A request does the timed work and returns its outputs, as contiguous NumPy arrays.
Request = Callable[[], Sequence[Any]]
# A server draws the next request's shape and inputs, which is not timed.
Server = Callable[[random.Random], Request]

WARM_UP_REQUESTS = 2
PAUSE_SECONDS = 15  # Longer than the decay time of tarn and of jemalloc.


@dataclass(frozen=True)
class Workload:
    module: str
    function: str
    requests: int
    needs: Literal["torch", "transformers", "gunicorn"] = "torch"
    burst: int = 0  # If set, a pause comes before every so many timed requests.

    def pauses_before(self, timed_request: int) -> bool:
        """The last request that warms up has one too, as a server in bursts has had pauses."""
        if self.burst == 0 or timed_request < -1:
            return False
        return timed_request == -1 or timed_request % self.burst == 0

    def load(self) -> Server:
        module = importlib.import_module(f"workloads.{self.module}")
        server: Server = getattr(module, self.function)()
        return server


# The targets for latency and peak memory are set on these.
CORE = {
    "mobilenet": Workload("vision", "mobilenet", requests=10),
    "resnet50": Workload("vision", "resnet50", requests=8),
    "bert-dyn": Workload("attention", "bert_dyn", requests=40),
    "resnet-dyn": Workload("vision", "resnet_dyn", requests=50),
    "threads": Workload("vision", "threads", requests=8),
    "decode": Workload("attention", "decode", requests=12),
    "numpy-pre": Workload("preprocess", "numpy_pre", requests=15),
    "ort-dyn": Workload("ort", "ort_dyn", requests=30),
    "small": Workload("small", "small", requests=60),
    "query": Workload("pretrained", "query", requests=400, needs="transformers"),
    "generate": Workload("pretrained", "generate", requests=20, needs="transformers"),
}
WORKLOADS = CORE | {
    "minilm": Workload("pretrained", "minilm", requests=20, needs="transformers"),
    "gpt2": Workload("pretrained", "gpt2", requests=6, needs="transformers"),
    "whisper": Workload("pretrained", "whisper", requests=6, needs="transformers"),
    "gunicorn": Workload("web", "Gunicorn", requests=10, needs="gunicorn"),
    "kv-cache": Workload("attention", "kv_cache", requests=12),
    "bursts": Workload("vision", "mobilenet", requests=8, burst=4),
}
