"""One large request grows ONNX Runtime's arena, which stays that large for the small ones."""

# report: https://github.com/microsoft/onnxruntime/issues/11627
# runtime: torch
# cure: enable_cpu_mem_arena = False
import sys
import time

import numpy as np
import onnx.parser
import onnxruntime

GRAPH = """<ir_version: 8, opset_import: ["": 17]> pairs (float[N, 1] x) => (float y) {
    row = Transpose(x)  all = Sub(x, row)  near = Softmax(all)
    y = ReduceMax<keepdims = 0>(near) }"""
options = onnxruntime.SessionOptions()
options.enable_cpu_mem_arena = "cured" not in sys.argv
session = onnxruntime.InferenceSession(onnx.parser.parse_model(GRAPH).SerializeToString(), options)
for points in [300] * 5 + [4000] + [300] * 40:
    session.run(None, {"x": np.ones((points, 1), np.float32)})  # cause
    time.sleep(0.05)
with open("/proc/self/status") as status:
    print(next(int(line.split()[1]) >> 10 for line in status if line.startswith("RssAnon")))
