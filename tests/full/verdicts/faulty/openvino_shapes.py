"""A model with dynamic shapes caches a kernel for each layer and size."""

# report: https://github.com/openvinotoolkit/openvino/issues/23316
# cure: CPU_RUNTIME_CACHE_CAPACITY
import sys

import numpy as np
import openvino as ov
import openvino.opset13 as ops

node = image = ops.parameter([1, 16, -1, -1], np.float32)
for width in range(16, 22):
    weights = np.ones((width + 1, width, 3, 3), np.float32)
    node = ops.relu(ops.convolution(node, weights, [1, 1], [1, 1], [1, 1], [1, 1]))
settings = {"CPU_RUNTIME_CACHE_CAPACITY": "0"} if "cured" in sys.argv else {}
model = ov.Core().compile_model(ov.Model([node], [image]), "CPU", settings)
for shape in np.random.default_rng(0).permutation(200):
    model(np.ones((1, 16, 48 + shape % 15, 48 + shape // 15), np.float32))  # cause
