"""Transformers: an encoder on varying shapes, and decoding over key/value caches."""

import random
from typing import Any

import torch
from torch import nn

from workloads import Request, Server
from workloads.pytorch import infer, random_model, random_tensor, serve

LAYERS, STEPS, BATCH, HEADS, HEAD_WIDTH = 4, 24, 4, 8, 64
CONTEXT = 8192
WIDTH = HEADS * HEAD_WIDTH


def bert_dyn() -> Server:
    def build() -> Any:
        layers = (nn.TransformerEncoderLayer(384, 12, 1536, batch_first=True) for _ in range(6))
        return nn.Sequential(*layers)

    return serve(build, lambda rng: [rng.randint(1, 12), rng.randint(16, 320), 384])


def attend(layer: Any, cache: list[Any], token: Any) -> Any:
    """Runs one token through one layer, and appends its key and value to the layer's cache."""
    query, key, value = layer["qkv"](token).view(BATCH, HEADS, 1, -1).chunk(3, dim=-1)
    cache[0] = torch.cat([cache[0], key], dim=2)
    cache[1] = torch.cat([cache[1], value], dim=2)
    context = nn.functional.scaled_dot_product_attention(query, *cache)
    return token + layer["out"](context.reshape(BATCH, WIDTH))


def decode() -> Server:
    layers = random_model(
        lambda: nn.ModuleList(
            nn.ModuleDict({"qkv": nn.Linear(WIDTH, 3 * WIDTH), "out": nn.Linear(WIDTH, WIDTH)})
            for _ in range(LAYERS)
        )
    )

    def generate(caches: list[list[Any]], token: Any) -> Any:
        for _ in range(STEPS):
            for layer, cache in zip(layers, caches, strict=True):
                token = attend(layer, cache, token)
        return token

    def draw(rng: random.Random) -> Request:
        shape = (BATCH, HEADS, rng.randint(300, 700), HEAD_WIDTH)
        caches = [[random_tensor(rng, *shape), random_tensor(rng, *shape)] for _ in layers]
        token = random_tensor(rng, BATCH, WIDTH)
        return lambda: [infer(generate, caches, token)]

    return draw


def kv_cache() -> Server:
    """Each request allocates its cache for the whole context, and uses the start of each head."""

    def generate(prompt: Any) -> Any:
        length = prompt.shape[2]
        caches = [torch.empty(BATCH, HEADS, CONTEXT, HEAD_WIDTH) for _ in range(2 * LAYERS)]
        for cache in caches:
            cache[:, :, :length] = prompt
        token = prompt[:, :, -1:]
        for end in range(length + 1, length + 1 + STEPS):
            for keys, values in zip(caches[::2], caches[1::2], strict=True):
                keys[:, :, end - 1 : end] = values[:, :, end - 1 : end] = token
                token = nn.functional.scaled_dot_product_attention(
                    token, keys[:, :, :end], values[:, :, :end]
                )
        return token.contiguous()

    def draw(rng: random.Random) -> Request:
        prompt = random_tensor(rng, BATCH, HEADS, rng.randint(100, 700), HEAD_WIDTH)
        return lambda: [infer(generate, prompt)]

    return draw
