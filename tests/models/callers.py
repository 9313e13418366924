"""Ways to serve REQUESTS requests with a model, some of which mislead: `callers.py CASE`."""

import os
import sys
import threading

import torch
from torch import nn

REQUESTS = 30
torch.set_num_threads(1)
model = nn.Sequential(nn.Conv2d(8, 8, 3, padding=1), nn.GELU(), nn.Conv2d(8, 8, 3, padding=1))


def image(side=64):
    return torch.randn(1, 8, side, side)


def keeps_graphs():
    deep = nn.Sequential(*(layer for _ in range(4) for layer in model[:2]))
    return [deep(image(96)).mean() for _ in range(REQUESTS)]


def keeps_rows():
    linear, kept = nn.Sequential(nn.Linear(384, 1536), nn.Linear(1536, 384)), []
    with torch.no_grad():
        for _ in range(20 * REQUESTS):
            output = linear(torch.randn(100, 384))
            kept.extend(row.clone() for row in output)


def mostly_tiny():
    """Only every tenth request gets anything that is recorded."""
    for request in range(REQUESTS):
        model(image(64 if request % 10 == 0 else 2))


def threads():
    def serve():
        for _ in range(REQUESTS // 3):
            model(image())

    pool = [threading.Thread(target=serve) for _ in range(3)]
    for thread in pool:
        thread.start()
    for thread in pool:
        thread.join()


def workers():
    """The master only warms up."""
    for _ in range(4):
        model(image())
    for _ in range(2):
        if os.fork() == 0:
            for _ in range(REQUESTS // 2):
                model(image())
            os._exit(0)
    os.wait()
    os.wait()


def compiled():
    fast = torch.compile(model, backend="eager", fullgraph=True)
    for _ in range(REQUESTS):
        fast(image())


def twice():
    for request in range(REQUESTS):
        first = model(image(64 + request))
        model(first)


def layer_by_layer():
    for _ in range(REQUESTS):
        hidden = image()
        for layer in model:
            hidden = layer(hidden)


def generates():
    def generate(hidden):
        for _ in range(5):
            hidden = model(hidden)

    for _ in range(REQUESTS):
        generate(image())


def only_warms_up():
    for _ in range(4):
        model(image())
    for _ in range(REQUESTS):
        hidden = image()
        for _ in range(4):
            hidden = hidden.tanh()


globals()[sys.argv[1]]()
