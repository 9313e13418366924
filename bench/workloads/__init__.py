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
    summary: str
    needs: Literal["torch", "transformers", "gunicorn"] = "torch"
    burst: int = 0  # If set, a pause comes before every so many timed requests.

    def pauses_before(self, timed_request: int) -> bool:
        return self.burst > 0 and timed_request >= 0 and timed_request % self.burst == 0

    def load(self) -> Server:
        module = importlib.import_module(f"workloads.{self.module}")
        server: Server = getattr(module, self.function)()
        return server


# The targets for latency and peak memory are set on these.
CORE = {
    "mobilenet": Workload("vision", "mobilenet", 10, "MobileNetV2, batch 16"),
    "resnet50": Workload("vision", "resnet50", 8, "ResNet-50, batch 8"),
    "bert-dyn": Workload("attention", "bert_dyn", 40, "six encoder layers, varying shape"),
    "resnet-dyn": Workload("vision", "resnet_dyn", 50, "ResNet-18, one image of varying size"),
    "threads": Workload("vision", "threads", 8, "eight concurrent MobileNetV2 calls"),
    "decode": Workload("attention", "decode", 12, "attention over a growing key/value cache"),
    "numpy-pre": Workload("preprocess", "numpy_pre", 15, "NumPy normalises eight frames"),
    "ort-dyn": Workload("ort", "ort_dyn", 30, "ONNX Runtime ResNet-18, arena off, varying size"),
}
WORKLOADS = CORE | {
    "minilm": Workload(
        "pretrained", "minilm", 20, "all-MiniLM-L6-v2 embeds 1-32 sentences", "transformers"
    ),
    "gpt2": Workload("pretrained", "gpt2", 6, "GPT-2 generates 8 tokens", "transformers"),
    "whisper": Workload(
        "pretrained", "whisper", 6, "whisper-tiny decodes 8 tokens from 30 s", "transformers"
    ),
    "gunicorn": Workload("web", "Gunicorn", 10, "eight HTTP calls to four workers", "gunicorn"),
    "small": Workload("small", "small", 30, "a recurrent cell on tensors of 512 bytes"),
    "bursts": Workload(
        "vision",
        "mobilenet",
        8,
        f"`mobilenet`, {PAUSE_SECONDS} s idle before every fourth",
        burst=4,
    ),
}
