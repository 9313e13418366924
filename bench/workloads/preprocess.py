"""Preparing video frames for a network, in NumPy alone."""

import random
from typing import Any

import numpy as np

from workloads import Request, Server

MEAN = np.array([123.675, 116.28, 103.53], dtype=np.float32).reshape(3, 1, 1)
DEVIATION = np.array([58.395, 57.12, 57.375], dtype=np.float32).reshape(3, 1, 1)


def normalise(frames: Any) -> Any:
    planes = np.ascontiguousarray(frames.astype(np.float32).transpose(0, 3, 1, 2))
    return (planes - MEAN) / DEVIATION


def numpy_pre() -> Server:
    def draw(rng: random.Random) -> Request:
        generator = np.random.default_rng(rng.getrandbits(63))
        frames = generator.integers(256, size=(8, 720, 1280, 3), dtype=np.uint8)
        return lambda: [normalise(frames)]

    return draw
