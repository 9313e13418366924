"""Inputs are padded to three sizes, so the primitive caches stay small."""

# runtime: torch-cpu
import torch

model = torch.nn.Sequential(*(torch.nn.Conv2d(16 + n, 17 + n, 3) for n in range(6)))
with torch.inference_mode():
    for request in range(120):
        model(torch.ones(2, 16, 48, 32 + request % 3 * 16))
