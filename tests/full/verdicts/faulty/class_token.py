"""Only the class token's features are wanted, but the view keeps those of all tokens."""

# report: https://github.com/ViCCo-Group/thingsvision/pull/150
# runtime: torch-cpu
# cure: .clone()
import sys

import torch

model = torch.nn.Sequential(torch.nn.Linear(64, 384), torch.nn.LayerNorm(384))
features = []
with torch.no_grad():
    for _ in range(70):
        tokens = model(torch.randn(6, 197, 64))  # cause
        features.append(tokens[:, 0].clone() if "cured" in sys.argv else tokens[:, 0])
