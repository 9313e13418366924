"""Convolutional networks from torchvision."""

import random
from concurrent.futures import ThreadPoolExecutor

import torch
from torchvision import models

from workloads import Request, Server
from workloads.pytorch import infer, random_model, random_tensor, serve

CONCURRENT_CALLS = 8


def mobilenet() -> Server:
    return serve(models.mobilenet_v2, lambda _: [16, 3, 224, 224])


def resnet50() -> Server:
    return serve(models.resnet50, lambda _: [8, 3, 224, 224])


def resnet_dyn() -> Server:
    return serve(models.resnet18, lambda rng: [1, 3, rng.randint(160, 640), rng.randint(160, 640)])


def threads() -> Server:
    torch.set_num_threads(1)
    model = random_model(models.mobilenet_v2)
    executor = ThreadPoolExecutor(CONCURRENT_CALLS)

    def draw(rng: random.Random) -> Request:
        sides = [32 * rng.randint(5, 12) for _ in range(CONCURRENT_CALLS)]
        batches = [random_tensor(rng, 2, 3, side, side) for side in sides]
        return lambda: list(executor.map(lambda batch: infer(model, batch), batches))

    return draw
