"""What a user might try first."""

import numpy
import torch


def multiply():
    return torch.ones(512, 256) @ torch.ones(256, 384)


def convert(tensor):
    return tensor.to(torch.bfloat16)


def fill():
    return numpy.ones((1000, 1000))


convert(multiply())
fill()
