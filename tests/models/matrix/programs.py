"""programs.py PROGRAM MODEL REQUESTS [OPTION...]: serves requests of one shape, as cases.py says.

A program loads its model, and returns the runtime's version and a function that serves a request.
"""

import ctypes
import hashlib
import json
import os
import sys
import time

import numpy as np
import resnet

WARM_UP = 2
OPTIONS = sys.argv[4:]
RANDOM = np.random.default_rng(0)


def tokens():
    ids = RANDOM.integers(1000, 20000, (4, 128))
    return {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": ids * 0}


def images():
    return RANDOM.random((resnet.BATCH, resnet.SIDE, resnet.SIDE, 3), np.float32)


def frame():
    return RANDOM.integers(0, 256, (1080, 1920, 3), np.uint8)


def torch_resnet(path):
    import torch

    classify = resnet.for_torch(path)
    batch = torch.from_numpy(images()).permute(0, 3, 1, 2).contiguous()
    return torch.__version__, lambda: classify(batch).numpy()


def pretrained(kind, path):
    import torch
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    torch.set_grad_enabled(False)
    model = getattr(transformers, kind).from_pretrained(path, dtype=torch.float32)
    return f"{torch.__version__}, {transformers.__version__}", model, torch.from_numpy


def embed(path):
    version, model, tensor = pretrained("AutoModel", path)
    inputs = {name: tensor(array) for name, array in tokens().items()}
    return version, lambda: model(**inputs).last_hidden_state.mean(1).numpy()


def complete(path):
    version, model, tensor = pretrained("AutoModelForCausalLM", path)
    prompt = tensor(tokens()["input_ids"][:1, :96])
    return version, lambda: model(prompt, logits_to_keep=1).logits.numpy()


def whisper(path):
    version, model, tensor = pretrained("WhisperForConditionalGeneration", path)
    sound = tensor(RANDOM.standard_normal((1, 80, 3000), np.float32))
    start = tensor(np.array([[model.config.decoder_start_token_id]]))
    return version, lambda: model(sound, decoder_input_ids=start).logits.numpy()


def onnxruntime(path):
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.enable_cpu_mem_arena = "no-arena" not in OPTIONS
    options.intra_op_num_threads = 2
    options.log_severity_level = 3
    session = onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
    inputs = tokens()
    return onnxruntime.__version__, lambda: session.run(None, inputs)[0]


def openvino(path):
    sys.modules["openvino_telemetry"] = None  # It then does without.
    import openvino

    request = openvino.Core().compile_model(path, "CPU").create_infer_request()
    inputs = tokens()
    return openvino.__version__.partition("-")[0], lambda: request.infer(inputs)[0]


def ctranslate2(path):
    os.environ["CT2_USE_MKL"] = "1"  # The default depends on the processor.
    import ctranslate2

    generator = ctranslate2.Generator(path, intra_threads=2)

    def serve():
        results = generator.generate_batch([["Hello"] * 24], min_length=40, max_length=40)
        return np.array(results[0].sequences_ids[0])

    return ctranslate2.__version__, serve


def litert(path):
    from importlib.metadata import version

    from ai_edge_litert.interpreter import Interpreter

    interpreter = Interpreter(path)
    interpreter.allocate_tensors()
    batch = images()

    def serve():
        interpreter.set_tensor(interpreter.get_input_details()[0]["index"], batch)
        interpreter.invoke()
        return interpreter.get_tensor(interpreter.get_output_details()[0]["index"])

    return version("ai-edge-litert"), serve


def tensorflow(path):
    os.environ["TF_ENABLE_ONEDNN_OPTS"] = "1"  # The default depends on the processor.
    os.environ["TF_ONEDNN_USE_SYSTEM_ALLOCATOR"] = "1" if "no-arena" in OPTIONS else "0"
    import tensorflow

    classify, batch = resnet.for_tensorflow(path), tensorflow.constant(images())
    return tensorflow.__version__, lambda: classify(batch).numpy()


def numpy(_):
    pixels = frame()

    def serve():
        scaled = pixels.astype(np.float32) / 255
        return ((scaled - scaled.mean()) / scaled.std()).transpose(2, 0, 1).copy()

    return np.__version__, serve


def opencv(_):
    import cv2

    pixels = frame()

    def serve():
        smooth = cv2.GaussianBlur(cv2.cvtColor(pixels, cv2.COLOR_BGR2RGB), (5, 5), 0)
        return cv2.dnn.blobFromImage(smooth, 1 / 255, (1280, 736))

    return cv2.__version__, serve


def main():
    version, serve = globals()[sys.argv[1]](sys.argv[2])
    mark = getattr(ctypes.CDLL(None), "tarn_mark", lambda label: None)
    digest, seconds = hashlib.sha256(), []
    for _ in range(int(sys.argv[3])):
        if "marked" in OPTIONS:
            mark(b"request")
        start = time.perf_counter()
        output = serve()
        seconds.append(time.perf_counter() - start)
        assert np.isfinite(output.sum()) and output.min() < output.max()
        digest.update(output)
        del output
    result = {"version": version, "digest": digest.hexdigest()}
    if "timed" in OPTIONS:
        result["mean_ms"] = 1000 * float(np.mean(seconds[WARM_UP:]))
    print(json.dumps(result))


main()
