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


def interpreter(needs: str, runtime: str) -> tuple[Path, dict[str, str]]:
    """Returns a Python that has what a workload needs, and the variables to run it with."""
    variables = {}
    if needs == "transformers" and shutil.which("micromamba"):
        runtime = "torch-new"
    elif needs == "transformers":
        packages = next(install("transformers").glob("lib/python3*/site-packages"))
        runtime, variables = "torch", {"PYTHONPATH": str(packages)}
    elif needs == "gunicorn":
        runtime = "torch"
    return install(runtime) / "bin/python", variables


@cache
def install(name: str) -> Path:
    script = SOURCE_ROOT / "scripts/install-runtimes"
    if subprocess.run([script, name]).returncode != 0:
        raise Failure(f'cannot install the runtime "{name}"')
    return Path(subprocess.check_output([script, "--print-path", name], text=True).rstrip("\n"))
