"""A running mean is updated with gradients on, so its graph gets longer with each batch."""

# report: https://github.com/pytorch/pytorch/issues/20275
# runtime: torch-cpu
# cure: torch.inference_mode()
import torch

scale, mean = torch.ones(16, requires_grad=True), torch.zeros(16)
for _ in range(200):
    batch = torch.ones(8192, 16).sum(0)
    for _ in range(60):
        mean = 0.9 * mean + 0.1 * (batch * scale)  # cause
