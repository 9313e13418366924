"""Losses are summed as tensors, so the sum holds the graph of every batch."""

# report: https://github.com/pai4451/ML2021/issues/2
# runtime: torch-cpu
# cure: torch.inference_mode()
import sys

import torch


class Net(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.up, self.down = torch.nn.Linear(32, 1024), torch.nn.Linear(1024, 1)

    def forward(self, batch):
        hidden = self.up(batch)  # cause
        hidden = torch.nn.functional.gelu(hidden)  # cause
        return self.down(hidden)


net, total = Net(), 0
with torch.inference_mode("cured" in sys.argv):
    for _ in range(60):
        total = total + net(torch.ones(256, 32)).mean()
