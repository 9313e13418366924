"""The app of bench/sharing.py. It loads $MODEL, warms it up, and leaves a file in $READY.

/SEED runs the model on that input, and /ping does nothing. The answer is the pid, a digest of the
output, and the model's time in seconds.
"""

import ctypes
import hashlib
import os
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

PR_SET_MEMORY_MERGE = 67
Model = Callable[[np.random.Generator], Any]


def tokens(rng: np.random.Generator, length: int) -> dict[str, Any]:
    ids = rng.integers(1000, 20000, (1, length))
    return {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": ids * 0}


def ort(path: str) -> Model:
    import onnxruntime  # type: ignore[import-not-found, import-untyped, unused-ignore]

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 3
    session = onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
    return lambda rng: session.run(None, tokens(rng, 64))[0]


def openvino(path: str) -> Model:
    sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]
    import openvino  # type: ignore[import-not-found, import-untyped, unused-ignore]

    model = openvino.Core().compile_model(path, "CPU", {"INFERENCE_NUM_THREADS": 1})
    request = model.create_infer_request()
    return lambda rng: request.infer(tokens(rng, 64))[0]


def resnet(_: str) -> Model:
    import torch
    import torchvision  # type: ignore[import-not-found, import-untyped, unused-ignore]

    torch.manual_seed(0)
    model = torchvision.models.resnet50().eval().requires_grad_(False)
    return lambda rng: model(torch.from_numpy(rng.random((1, 3, 224, 224), np.float32))).numpy()


def smollm2(path: str) -> Model:
    import torch
    import transformers  # type: ignore[import-not-found, unused-ignore]

    transformers.logging.disable_progress_bar()
    model = transformers.AutoModelForCausalLM.from_pretrained(path, dtype=torch.float32)
    model.requires_grad_(False)
    return lambda rng: model(torch.from_numpy(tokens(rng, 4)["input_ids"])).logits.numpy()


if "MERGE" in os.environ and ctypes.CDLL(None).prctl(PR_SET_MEMORY_MERGE, 1, 0, 0, 0) != 0:
    sys.exit("this kernel cannot merge a whole process")
LOADERS = {load.__name__: load for load in (ort, openvino, resnet, smollm2)}
MODEL = LOADERS[os.environ["MODEL"]](os.environ["MODEL_PATH"])
MODEL(np.random.default_rng(0))
Path(os.environ["READY"], str(os.getpid())).touch()


async def app(scope: dict[str, Any], _: Any, send: Any) -> None:
    if scope["type"] != "http":
        return
    start = time.perf_counter()
    seed = scope["path"][1:]
    output = b"" if seed == "ping" else MODEL(np.random.default_rng(int(seed))).tobytes()
    seconds = time.perf_counter() - start
    body = f"{os.getpid()} {hashlib.sha256(output).hexdigest()} {seconds}".encode()
    headers = [(b"content-length", str(len(body)).encode())]
    await send({"type": "http.response.start", "status": 200, "headers": headers})
    await send({"type": "http.response.body", "body": body})
