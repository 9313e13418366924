"""The matrix of real runtimes and models, for the full tests and for bench/support.py.

    cases.py            prints the table as JSON
    cases.py NAME       makes what the case needs, and prints its command, a word a line

The command takes REQUESTS [timed] [marked] [no-arena], and prints one JSON object: the runtime's
`version`, a `digest` of every output and, if timed, `mean_ms` after two requests to warm up.
"""

import json
import os
import subprocess
import sys
from dataclasses import asdict, dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "tarn"
RUNTIMES = Path(os.environ.get("TARN_RUNTIMES") or CACHE / "runtimes")
MODELS = CACHE / "models"

# A model's file, and the environments in which fetch.py makes it from the files before it.
MAKERS = {
    "smollm2.gguf": (("transformers",), "smollm2"),
    "smollm2.ct2": (("ctranslate2", "transformers", "torch"),),
    "resnet18.tflite": (("tensorflow",), "resnet18.npz"),
}


@dataclass(frozen=True)
class Case:
    runtime: str
    route: str
    environments: tuple[str, ...]  # The first runs it, and the others add their packages.
    program: str  # A function of programs.py, or a C file.
    model: str = ""
    library: str = ""  # For a C file, a pattern in the environment.
    adapter: str = ""  # The one that must mark its cycles.
    arena_setting: str = ""  # What no-arena sets.


PYPI, CONDA = "PyPI", "conda-forge"
HUGGING_FACE = "PyTorch, transformers"
ENGINES, LAYERED, NEW = ("engines",), ("transformers", "torch"), ("torch-new",)
CASES = {
    "torch-pypi": Case("PyTorch", PYPI, ("torch",), "torch_resnet", "resnet18.npz"),
    "torch-old": Case("PyTorch", CONDA, ("torch-old",), "torch_resnet", "resnet18.npz"),
    "torch-new": Case("PyTorch", CONDA, NEW, "torch_resnet", "resnet18.npz"),
    "embed-pypi": Case(HUGGING_FACE, PYPI, LAYERED, "embed", "minilm"),
    "embed-conda": Case(HUGGING_FACE, CONDA, NEW, "embed", "minilm"),
    "complete": Case(HUGGING_FACE, CONDA, NEW, "complete", "smollm2"),
    "whisper": Case(HUGGING_FACE, PYPI, LAYERED, "whisper", "whisper-tiny"),
    "ort-python": Case(
        "ONNX Runtime, Python", PYPI, ENGINES, "onnxruntime", "minilm.onnx",
        arena_setting="enable_cpu_mem_arena = False",
    ),
    "ort-c": Case(
        "ONNX Runtime, C", CONDA, ("native",), "onnxruntime.c", "minilm.onnx",
        "conda/lib/libonnxruntime.so", "onnxruntime", "DisableCpuMemArena",
    ),
    "openvino": Case("OpenVINO, Python", PYPI, ENGINES, "openvino", "minilm.onnx", "", "openvino"),
    "llama": Case(
        "llama.cpp, C", CONDA, ("native",), "llama.c", "smollm2.gguf",
        "conda/lib/libllama.so", "llama.cpp",
    ),
    "ctranslate2": Case("CTranslate2, MKL", PYPI, ("ctranslate2",), "ctranslate2", "smollm2.ct2"),
    "litert-python": Case("LiteRT, Python", PYPI, ENGINES, "litert", "resnet18.tflite"),
    "litert-c": Case(
        "LiteRT, C", PYPI, ENGINES, "litert.c", "resnet18.tflite",
        "lib/python3*/site-packages/ai_edge_litert/libLiteRt.so", "litert",
    ),
    "tensorflow": Case(
        "TensorFlow", PYPI, ("tensorflow",), "tensorflow", "resnet18.npz",
        arena_setting="TF_ONEDNN_USE_SYSTEM_ALLOCATOR=1",
    ),
    "numpy": Case("NumPy", PYPI, ENGINES, "numpy"),
    "opencv": Case("OpenCV", PYPI, ENGINES, "opencv"),
}  # fmt: skip


def python(environment):
    path = RUNTIMES / environment / "bin/python"
    if not path.exists():
        sys.exit(f"cases: run `scripts/install-runtimes {environment}` first")
    return path


def search_path(environments):
    roots = (python(environment).parents[1] for environment in environments)
    folders = [str(next(root.glob("lib/python3*/site-packages"))) for root in roots]
    return [f"PYTHONPATH={':'.join(folders)}"] if folders else []


def step(what, *command):
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode != 0:
        sys.exit(f"{done.stderr[-2000:]}cases: cannot {what}")


def model(name):
    path = MODELS / name
    if not path.exists():
        (first, *others), *sources = MAKERS.get(name, (("transformers",),))
        MODELS.mkdir(parents=True, exist_ok=True)
        fetch = ["env", *search_path(others), python(first), HERE / "fetch.py"]
        step(f"make {path}", *fetch, path, *map(model, sources))
    return path


def compiled(case):
    root = RUNTIMES / case.environments[0]
    library = next(root.glob(case.library))
    program = CACHE / "programs" / Path(case.program).stem
    program.parent.mkdir(parents=True, exist_ok=True)
    partial = program.with_suffix(f".{os.getpid()}")
    flags = ["-g", "-O1", "-Wall", "-Wextra", "-Werror", "-isystem", root / "conda/include"]
    flags += [f"-I{HERE.parents[2]}/src", f"-Wl,-rpath,{library.parent},--allow-shlib-undefined"]
    if case.program == "llama.c":
        flags += ["-Wl,--no-as-needed", library.with_name("libggml-base.so")]
    if case.program == "litert.c":  # The library does not tell its version.
        package = next(library.parents[1].glob("ai_edge_litert-*.dist-info"))
        flags += [f'-DPACKAGE_VERSION="{package.stem.partition("-")[2]}"']
    step(f"build {case.program}", "cc", HERE / case.program, *flags, library, "-o", partial)
    return partial.replace(program)


def command(case):
    interpreter = python(case.environments[0])
    words = ["env", "-u", "PYTHONDONTWRITEBYTECODE", "PYTHONHASHSEED=0"]  # Imports compile once.
    words += ["ORT_DISABLE_TELEMETRY=1", "HF_HUB_OFFLINE=1"]  # No runtime may report home.
    words += search_path(case.environments[1:])
    words += [compiled(case)] if case.library else [interpreter, HERE / "programs.py", case.program]
    return [*words, model(case.model) if case.model else "-"]


if __name__ == "__main__":
    if len(sys.argv) == 1:
        print(json.dumps({name: asdict(case) for name, case in CASES.items()}))
    elif sys.argv[1] in CASES:
        print(*command(CASES[sys.argv[1]]), sep="\n")
    else:
        sys.exit(f'cases: "{sys.argv[1]}" is none of {", ".join(CASES)}')
