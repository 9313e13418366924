"""What the PyTorch workloads share: repeatable weights and inputs, and gradients off."""

import random
from collections.abc import Callable
from typing import Any

import torch

from workloads import Request, Server


def random_model(build: Callable[[], Any]) -> Any:
    torch.manual_seed(0)
    return build().eval()


def random_tensor(rng: random.Random, *shape: int) -> Any:
    return torch.rand(shape, generator=torch.Generator().manual_seed(rng.getrandbits(63)))


def infer(model: Callable[..., Any], *inputs: Any) -> Any:
    with torch.inference_mode():
        return model(*inputs).numpy()


def serve(build: Callable[[], Any], draw_shape: Callable[[random.Random], list[int]]) -> Server:
    """Serves one forward pass per request."""
    model = random_model(build)

    def draw(rng: random.Random) -> Request:
        batch = random_tensor(rng, *draw_shape(rng))
        return lambda: [infer(model, batch)]

    return draw
