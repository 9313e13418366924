"""Pretrained models of Hugging Face, through transformers. Their inputs are random."""

import random
from collections.abc import Callable
from typing import Any

import torch
import transformers  # type: ignore[import-not-found, unused-ignore]

from cli import Failure
from workloads import Request, Server
from workloads.pytorch import infer, random_tensor

# The same work whatever a model makes of its input.
GREEDY = {"do_sample": False, "min_new_tokens": 8, "max_new_tokens": 8}


def load(kind: Any, name: str, **options: Any) -> Any:
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    for cached in (True, False):
        try:
            return kind.from_pretrained(name, local_files_only=cached, **options)
        except OSError as error:
            cause = str(error).partition("\n")[0]
    raise Failure(f"cannot download {name}: {cause}")


def random_tokens(rng: random.Random, *shape: int) -> Any:
    return (1000 + 19000 * random_tensor(rng, *shape)).long()


def embedder(lengths_of: Callable[[random.Random], list[int]]) -> Server:
    model = load(transformers.AutoModel, "sentence-transformers/all-MiniLM-L6-v2")

    def embed(tokens: Any, mask: Any) -> Any:
        states = model(input_ids=tokens, attention_mask=mask).last_hidden_state
        return torch.nn.functional.normalize((states * mask[..., None]).sum(1))

    def draw(rng: random.Random) -> Request:
        lengths = lengths_of(rng)
        tokens = random_tokens(rng, len(lengths), max(lengths))
        mask = (torch.arange(max(lengths)) < torch.tensor(lengths)[:, None]).long()
        return lambda: [infer(embed, tokens, mask)]

    return draw


def minilm() -> Server:
    return embedder(lambda rng: [rng.randint(8, 128) for _ in range(rng.randint(1, 32))])


def query() -> Server:
    return embedder(lambda _: [16])


def generator(name: str, shortest: int, longest: int) -> Server:
    model = load(transformers.AutoModelForCausalLM, name, dtype=torch.float32)

    def complete(prompt: Any) -> Any:
        return model.generate(prompt, attention_mask=torch.ones_like(prompt), **GREEDY)

    def draw(rng: random.Random) -> Request:
        prompt = random_tokens(rng, 1, rng.randint(shortest, longest))
        return lambda: [infer(complete, prompt)]

    return draw


def gpt2() -> Server:
    return generator("openai-community/gpt2", 32, 192)


def generate() -> Server:
    return generator("HuggingFaceTB/SmolLM2-135M-Instruct", 16, 16)


def whisper() -> Server:
    name = "openai/whisper-tiny"
    model = load(transformers.WhisperForConditionalGeneration, name, dtype=torch.float32)
    model.generation_config = load(transformers.GenerationConfig, name)  # Even if not cached yet.

    def transcribe(spectrogram: Any) -> Any:
        return model.generate(spectrogram, language="en", **GREEDY).contiguous()

    def draw(rng: random.Random) -> Request:
        spectrogram = 2 * random_tensor(rng, 1, model.config.num_mel_bins, 3000) - 1
        return lambda: [infer(transcribe, spectrogram)]

    return draw
