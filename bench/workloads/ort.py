"""ResNet-18 on varying shapes in ONNX Runtime, with its own arena off."""

import os
import random
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnxruntime

from process import plain_environment
from workloads import Request, Server


def cached_model() -> Path:
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    path = cache / "tarn/models/resnet18.onnx"
    if not path.exists():
        # In a process of its own, so that PyTorch shows in no peak and in no recording.
        subprocess.run(
            [sys.executable, "-m", "workloads.export_onnx", path.absolute()],
            cwd=Path(__file__).parents[1],
            env=plain_environment(),
            stdout=sys.stderr,
            check=True,
        )
    return path


def ort_dyn() -> Server:
    options = onnxruntime.SessionOptions()
    options.enable_cpu_mem_arena = False
    options.intra_op_num_threads = 2
    session = onnxruntime.InferenceSession(cached_model(), options, ["CPUExecutionProvider"])

    def draw(rng: random.Random) -> Request:
        shape = (rng.randint(1, 3), 3, rng.randint(160, 640), rng.randint(160, 640))
        images = np.random.default_rng(rng.getrandbits(63)).random(shape, dtype=np.float32)
        return lambda: list(session.run(None, {"images": images}))

    return draw
