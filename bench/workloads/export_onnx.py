"""Writes ResNet-18, with a free batch size and image size, to the ONNX file that is named."""

import sys
import tempfile
import warnings
from pathlib import Path

import torch
from torchvision import models

from workloads.pytorch import random_model


def export(path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    # The tracing exporter is deprecated, but the other one needs more packages and more time.
    warnings.simplefilter("ignore", DeprecationWarning)
    with tempfile.TemporaryDirectory(dir=path.parent) as scratch:
        draft = Path(scratch, path.name)
        torch.onnx.export(
            random_model(models.resnet18),
            (torch.zeros(1, 3, 224, 224),),
            str(draft),
            input_names=["images"],
            output_names=["scores"],
            dynamic_axes={"images": {0: "batch", 2: "height", 3: "width"}, "scores": {0: "batch"}},
            dynamo=False,
        )
        draft.replace(path)


if __name__ == "__main__":
    export(Path(sys.argv[1]))
