"""Serves ten marked requests with a small PyTorch model, and leaves its counters in a file."""

import json
from pathlib import Path

import tarn
import torch

torch.manual_seed(0)
torch.set_num_threads(1)
model = torch.nn.Sequential(torch.nn.Linear(256, 1024), torch.nn.GELU(), torch.nn.Linear(1024, 256))


@tarn.cycle("request")
@torch.inference_mode()
def handle():
    return model(torch.randn(512, 256)).sum().item()


print([handle() for _ in range(10)])
Path("counters.json").write_text(json.dumps(tarn.counters()._asdict()))
