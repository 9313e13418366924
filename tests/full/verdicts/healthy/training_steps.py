"""Every step builds an autograd graph, and the backward pass frees it."""

# runtime: torch-cpu
import torch

model = torch.nn.Sequential(torch.nn.Linear(64, 512), torch.nn.GELU(), torch.nn.Linear(512, 1))
losses = []
for _ in range(80):
    loss = model(torch.randn(256, 64)).square().mean()
    loss.backward()
    losses.append(loss.item())
