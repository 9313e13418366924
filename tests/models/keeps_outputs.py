"""A server that keeps the output of every request, or with `bounded` only the last four."""

import collections
import sys

import torch

model = torch.nn.Sequential(torch.nn.Linear(256, 512), torch.nn.ReLU(), torch.nn.Linear(512, 1024))
history = collections.deque(maxlen=4 if "bounded" in sys.argv else None)


def handle(batch):
    with torch.inference_mode():
        scores = model(batch)  # the kept output
    history.append(scores)
    return int(scores.argmax())


for _ in range(30):
    handle(torch.rand(256, 256))
