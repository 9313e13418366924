"""A forward hook saves activations for a backward pass that never comes."""

# report: https://github.com/meta-pytorch/opacus/issues/176
# runtime: torch-cpu
# cure: drop what still refers
import torch

model = torch.nn.Sequential(torch.nn.Linear(32, 512), torch.nn.ReLU(), torch.nn.Linear(512, 4))
saved = []
model[2].register_forward_hook(lambda layer, inputs, output: saved.append(inputs[0].detach()))
with torch.no_grad():
    for _ in range(80):
        model(torch.randn(512, 32))  # cause
