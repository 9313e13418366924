"""Tensors far below the threshold, where tarn can only cost time."""

import random
from typing import Any

import torch
from torch import nn

from workloads import Request, Server
from workloads.pytorch import infer, random_model, random_tensor

STEPS, BATCH, WIDTH = 1000, 4, 32


def small() -> Server:
    torch.set_num_threads(1)  # No thread spins, so instructions can be counted.
    cell = random_model(lambda: nn.GRUCell(WIDTH, WIDTH))

    def recur(token: Any) -> Any:
        state = token
        for _ in range(STEPS):
            state = cell(token, state)
            token = (token + state).softmax(-1)
        return state

    def draw(rng: random.Random) -> Request:
        token = random_tensor(rng, BATCH, WIDTH)
        return lambda: [infer(recur, token)]

    return draw
