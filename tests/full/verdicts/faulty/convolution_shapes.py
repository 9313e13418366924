"""Each new input size leaves its convolution kernels in two caches."""

# report: https://github.com/pytorch/pytorch/issues/27971
# runtime: torch-cpu
# cure: ONEDNN_PRIMITIVE_CACHE_CAPACITY=16 LRU_CACHE_CAPACITY=16
import torch

model = torch.nn.Sequential(*(torch.nn.Conv2d(16 + n, 17 + n, 3) for n in range(8)))
with torch.inference_mode():
    for request in range(80):
        model(torch.ones(2, 16, 40 + request % 11, 40 + request // 11))  # cause
