"""programs.py NAME [ARGUMENT...]: PyTorch programs for a GPU, real or simulated.

Each prints PyTorch's own figures as JSON, and leaves at once, so that they are those of the end.
Sizes that are meant to fill the device are shares of what it has free.
"""

import json
import os
import random
import sys
import time

import torch
from torch import nn

MIB = 1 << 20
# The simulator has no cuDNN.
torch.backends.cudnn.enabled = "SIMULATED_GPUS" not in os.environ


def share(fraction, free=[]):  # noqa: B006
    """The floats in that share of the device, as it was at the first call."""
    free[:] = free or [torch.cuda.mem_get_info()[0]]
    return int(free[0] * fraction) // (2 * MIB) * (2 * MIB) // 4


def make_model(name):
    """Returns it with a function that makes a request of a random shape."""
    if name == "resnet":
        import torchvision

        def images():
            side = random.randrange(128, 320, 32)
            return {"x": torch.empty(random.randint(1, 16), 3, side, side)}

        return torchvision.models.resnet18(), images

    import transformers

    def tokens():
        return {"input_ids": torch.zeros(random.randint(1, 16), random.randint(16, 512)).long()}

    sizes = {"num_hidden_layers": 4, "hidden_size": 512, "num_attention_heads": 8}
    sizes |= {"intermediate_size": 2048, "vocab_size": 8000}
    if name == "bert":
        return transformers.BertModel(transformers.BertConfig(**sizes)), tokens
    return transformers.LlamaForCausalLM(transformers.LlamaConfig(**sizes)).half(), tokens


@torch.inference_mode()
def serve(*names):
    """Each model goes on a device of its own."""
    served = [make_model(name) for name in names]
    for device, (model, _) in enumerate(served):
        model.eval().to(device)
    for number in range(24):
        for device, (model, request) in enumerate(served):
            model(**{key: value.to(device) for key, value in request().items()})
        if number == 3 and "EMPTY_CACHE" in os.environ:
            torch.cuda.empty_cache()


class Scorer(nn.Module):
    def forward(self, size):
        scores = torch.empty(size, device="cuda")  # the line of the scores
        return scores[:4]


def leak(cure="", requests=40):
    """Keeps a view of each result, until the device is full."""
    model, kept = Scorer(), []
    for _ in range(int(requests)):
        result = model(share(1 / 32))
        kept.append(result.clone() if cure == "clone" else result)
        del result


def cache():
    """Looks like a leak at first."""
    model, kept = Scorer(), []
    for _ in range(40):
        kept = [*kept[-7:], model(share(1 / 32))]


def fragment():
    """Half the device is in use, and no segment can be given back."""
    blocks = [torch.empty(share(1 / 10), device="cuda") for _ in range(9)]
    del blocks
    kept = [torch.empty(share(1 / 18), device="cuda") for _ in range(9)]
    kept.append(torch.empty(share(1 / 4), device="cuda"))  # the line of the large one


def batch(size):
    weights = torch.empty(share(1 / 4), device="cuda")
    for rows in (1, 2, int(size)):
        hidden = torch.empty(rows, share(1 / 16), device="cuda")
        output = hidden + 1  # the line of the output
        del hidden, output
    del weights


def load():
    layers = [nn.Module() for _ in range(5)]
    for layer in layers:
        layer.register_buffer("weight", torch.empty(1).expand(share(1 / 4)))
    nn.Sequential(*layers).cuda()


def capped():
    torch.cuda.set_per_process_memory_fraction(0.25)
    torch.empty(share(1 / 2), device="cuda")


def streams():
    """The second stream cannot use what the first has freed."""
    for stream in (torch.cuda.Stream(), torch.cuda.Stream(), torch.cuda.Stream()):
        with torch.cuda.stream(stream):
            torch.empty(64 * MIB, device="cuda")


def pinned():
    kept = torch.empty(16 * MIB, pin_memory=True)  # the line of the pinned one
    time.sleep(1.5)
    del kept


def fixed():
    kept = torch.empty(25 * MIB, device="cuda")
    torch.empty(50 * MIB, device="cuda")
    del kept


def wait():
    kept = torch.empty(1024, 25 * 1024, device="cuda")  # the line of the kept one
    torch.empty(50 * MIB, device="cuda")
    open("ready", "w").close()
    time.sleep(600)
    del kept


def figures(device):
    stats = torch.cuda.memory_stats(device)
    return {
        when: {key: stats.get(f"{key}.all.{word}") for key in ("allocated_bytes", "reserved_bytes")}
        for when, word in (("peak", "peak"), ("end", "current"))
    }


random.seed(1)
if "SNAPSHOT" in os.environ:
    torch.cuda.memory._record_memory_history(context=None)
failure = None
try:
    globals()[sys.argv[1]](*sys.argv[2:])
except torch.OutOfMemoryError as error:
    failure = error
if "SNAPSHOT" in os.environ:
    torch.cuda.memory._dump_snapshot(os.environ["SNAPSHOT"])
devices = [figures(device) for device in range(torch.cuda.device_count())]
print(json.dumps({"failed": failure is not None, "devices": devices}), flush=True)
os._exit(0)
