"""Every request needs all of ONNX Runtime's arena."""

# runtime: torch
import time

import numpy as np
import onnx.parser
import onnxruntime

GRAPH = """<ir_version: 8, opset_import: ["": 17]> pairs (float[N, 1] x) => (float y) {
    row = Transpose(x)  all = Sub(x, row)  near = Softmax(all)
    y = ReduceMax<keepdims = 0>(near) }"""
session = onnxruntime.InferenceSession(onnx.parser.parse_model(GRAPH).SerializeToString())
for _ in range(20):
    session.run(None, {"x": np.ones((2500, 1), np.float32)})
    time.sleep(0.05)
