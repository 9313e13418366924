"""The environments of scripts/install-runtimes."""

import shutil
import subprocess
from functools import cache
from pathlib import Path

from cli import Failure

SOURCE_ROOT = Path(__file__).resolve().parents[1]


def default_runtime() -> str:
    """Prefers the CPU-only PyTorch: unused CUDA libraries weigh on every peak."""
    return "torch-cpu" if shutil.which("micromamba") else "torch"


@cache
def install(name: str) -> Path:
    script = SOURCE_ROOT / "scripts/install-runtimes"
    if subprocess.run([script, name]).returncode != 0:
        raise Failure(f'cannot install the runtime "{name}"')
    return Path(subprocess.check_output([script, "--print-path", name], text=True).rstrip("\n"))
