"""Measures tarn run --share on Uvicorn's workers, and prints the tables of docs/workers.md.

It needs root for control groups. `memory` turns the kernel's same-page merging on for one run, and
then puts its settings back.
"""

import argparse
import hashlib
import http.client
import os
import signal
import socket
import statistics
import struct
import subprocess
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import cli
import runtimes
from allocators import output_of
from intervals import ratio_of
from limits import new_group
from process import plain_environment
from support import CASES, MIB
from tables import table

TARN = Path(os.environ.get("TARN_BUILD", runtimes.SOURCE_ROOT / "build")).resolve() / "tarn"
KSM = Path("/sys/kernel/mm/ksm")
KSM_SETTINGS = {"pages_to_scan": "5000", "run": "1"}  # 50 times the default's speed
PAGE = os.sysconf("SC_PAGESIZE")
SETTLE_SECONDS, START_SECONDS = 20, 300
WAYS = ("glibc", "preload", "ksm", "tarn", "share")

# The name, what it needs, and a case of the matrix that has the model.
MODELS = {
    "ort": ("ONNX Runtime, MiniLM", "engines", "openvino"),
    "openvino": ("OpenVINO, MiniLM", "engines", "openvino"),
    "resnet": ("PyTorch, ResNet-50", "torch", ""),
    "smollm2": ("transformers, SmolLM2 as f32", "transformers", "complete"),
}
OWN_PACKAGES = "import importlib.util as u; print(u.find_spec('numpy').origin.rsplit('/', 2)[0])"


@cache
def interpreter(model: str) -> tuple[Path, list[str]]:
    """Returns a Python, and folders that have its own packages first and then the servers."""
    needs = MODELS[model][1]
    runtime = needs if needs == "engines" else runtimes.default_runtime()
    python, variables = runtimes.interpreter(needs, runtime)
    folders = [output_of([python, "-c", OWN_PACKAGES]).strip(), *variables.values()]
    for name in ("serving", "torch"):
        folders.append(str(next(runtimes.install(name).glob("lib/python3*/site-packages"))))
    return python, folders


@dataclass
class Worker:
    connection: http.client.HTTPConnection

    def ask(self, path: object) -> tuple[int, str, float]:
        self.connection.request("GET", f"/{path}")
        pid, digest, seconds = self.connection.getresponse().read().decode().split()
        return int(pid), digest, float(seconds)


class Container:
    """A control group, with servers in it that may share."""

    def __init__(self, model: str, way: str, stack: ExitStack, limit: int = 0) -> None:
        self.model, self.way, self.stack = model, way, stack
        self.folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        self.group, limit_file = new_group()
        stack.callback(self.remove)
        self.is_version_2 = limit_file == "memory.max"
        if limit:
            (self.group / limit_file).write_text(str(limit))

    def remove(self) -> None:
        while pids := (self.group / "cgroup.procs").read_text().split():
            for pid in pids:
                with suppress(ProcessLookupError):
                    os.kill(int(pid), signal.SIGKILL)
            time.sleep(0.1)
        self.group.rmdir()

    def charge(self) -> int:
        name = "memory.current" if self.is_version_2 else "memory.usage_in_bytes"
        return int((self.group / name).read_text())

    def peak(self) -> int:
        name = "memory.peak" if self.is_version_2 else "memory.max_usage_in_bytes"
        return int((self.group / name).read_text())

    def kills(self) -> int:
        words = (
            (self.group / ("memory.events" if self.is_version_2 else "memory.oom_control"))
            .read_text()
            .split()
        )
        return int(words[words.index("oom_kill") + 1])

    def environment(self, ready: Path) -> dict[str, str]:
        case, folders = MODELS[self.model][2], interpreter(self.model)[1]
        variables = plain_environment() | {
            "PYTHONPATH": ":".join([str(runtimes.SOURCE_ROOT / "bench/workloads"), *folders]),
            "MODEL": self.model,
            "MODEL_PATH": output_of([*CASES, case]).splitlines()[-1] if case else "",
            "READY": str(ready),
            "OMP_NUM_THREADS": "1",
            "HF_HUB_OFFLINE": "1",
            "ORT_DISABLE_TELEMETRY": "1",
        }
        variables.pop("PYTHONDONTWRITEBYTECODE", None)
        return variables | ({"MERGE": "1"} if self.way == "ksm" else {})

    def start(self, workers: int) -> "Server":
        ready = Path(tempfile.mkdtemp(dir=self.folder))
        with socket.create_server(("127.0.0.1", 0)) as listener:
            listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            file = listener.fileno()
            server = (
                f"uvicorn --fd={file} --timeout-keep-alive=900 --timeout-worker-healthcheck=900"
            )
            if self.way == "preload":
                server = (
                    f"gunicorn --bind=fd://{file} --preload --keep-alive=900 --no-control-socket"
                )
                server += " --worker-class=uvicorn.workers.UvicornWorker"
            prefixes = {"tarn": [TARN, "run"], "share": [TARN, "run", "--share-dir", self.folder]}
            command = ["sh", "-c", 'echo $$ >"$0/cgroup.procs" && exec "$@"', self.group]
            command += [*prefixes.get(self.way, []), interpreter(self.model)[0]]
            command += ["-m", *server.split(), f"--workers={workers}", "--log-level=error"]
            process = subprocess.Popen(
                [*map(str, command), "asgi:app"], env=self.environment(ready), pass_fds=[file]
            )
            self.stack.callback(process.wait)
            self.stack.callback(process.kill)
            return Server(self, process, listener.getsockname()[1], workers, ready)


@dataclass
class Server:
    container: Container
    process: "subprocess.Popen[bytes]"
    port: int
    count: int
    ready: Path

    def has_loaded(self) -> bool:
        if self.process.poll() is not None or self.container.kills():
            raise cli.Failure(f"{self.container.model}, {self.container.way}: a process ended")
        loaders = 1 if self.container.way == "preload" else self.count
        return len(list(self.ready.iterdir())) == loaders

    def workers(self) -> dict[int, Worker]:
        """Waits until all have loaded, and returns a connection to each."""
        deadline = time.monotonic() + START_SECONDS
        found: dict[int, Worker] = {}
        while len(found) < self.count:
            if time.monotonic() > deadline:
                raise cli.Failure(f"{self.container.model}, {self.container.way}: no start")
            if self.has_loaded():
                worker = Worker(http.client.HTTPConnection("127.0.0.1", self.port, START_SECONDS))
                found.setdefault(worker.ask("ping")[0], worker)
            time.sleep(0.01)
        return found


def buffer_pages(pid: int) -> Counter[bytes]:
    """Digests of the private pages of tarn's workspace, which lies below the program."""
    digests: Counter[bytes] = Counter()
    lines = [line.split() for line in Path(f"/proc/{pid}/maps").read_text().splitlines()]
    with open(f"/proc/{pid}/mem", "rb", 0) as memory, open(f"/proc/{pid}/pagemap", "rb", 0) as map_:
        for begin, end in (
            [int(x, 16) for x in row[0].split("-")] for row in lines if len(row) == 5
        ):
            if not 1 << 45 <= begin < 5 << 44:
                continue
            entries = os.pread(map_.fileno(), (end - begin) // PAGE * 8, begin // PAGE * 8)
            for index, (entry,) in enumerate(struct.iter_unpack("Q", entries)):
                page = (
                    os.pread(memory.fileno(), PAGE, begin + index * PAGE)
                    if entry >> 56 & 1
                    else b""
                )
                if page.strip(b"\0"):
                    digests[hashlib.sha256(page).digest()] += 1
    return digests


def duplicate_bytes(pids: list[int]) -> int:
    """What would go if no two processes had the same page."""
    total: Counter[bytes] = Counter()
    once: Counter[bytes] = Counter()
    for pages in map(buffer_pages, pids):
        total += pages
        once |= pages
    return (total.total() - once.total()) * PAGE


@contextmanager
def merging() -> Iterator[None]:
    before = {name: (KSM / name).read_text() for name in KSM_SETTINGS}
    try:
        for name, value in KSM_SETTINGS.items():
            (KSM / name).write_text(value)
        yield
    finally:
        for name, value in before.items():
            (KSM / name).write_text(value)


@dataclass
class Memory:
    peak: int
    charges: list[tuple[float, int]]  # by seconds since the last worker loaded
    outputs: set[str]
    duplicates: int

    @property
    def settled(self) -> int:
        return self.charges[-1][1]


def measure_memory(
    model: str, way: str, count: int, limit: int = 0, in_turn: bool = False
) -> Memory:
    cli.progress(f"{model}, {way}")
    with ExitStack() as stack:
        if way == "ksm":
            stack.enter_context(merging())
        container = Container(model, way, stack, limit)
        workers: dict[int, Worker] = {}
        for _ in range(count if in_turn else 1):
            workers |= container.start(1 if in_turn else count).workers()
        start = time.monotonic()
        # Each ends with an input of its own, so that no request counts as a duplicate.
        outputs = {worker.ask(1)[1] for worker in workers.values()}
        for pid, worker in workers.items():
            worker.ask(pid)
        charges = []
        while (seconds := time.monotonic() - start) < SETTLE_SECONDS:
            charges.append((seconds, container.charge()))
            time.sleep(0.1)
        peak = container.peak()
        duplicates = duplicate_bytes(list(workers)) if way == "tarn" else 0
        outputs |= {worker.ask(1)[1] for worker in workers.values()}
        return Memory(peak, charges, outputs, duplicates)


def memory(options: argparse.Namespace) -> None:
    rows, savings = [], []
    for model in options.models:
        of = {way: measure_memory(model, way, options.workers) for way in options.ways}
        if len(set().union(*(each.outputs for each in of.values()))) != 1:
            raise cli.Failure(f"the outputs of {model} differ")
        cells = [f"{each.settled // MIB:,} ({each.peak // MIB:,})" for each in of.values()]
        rows.append([MODELS[model][0], *cells])
        if "tarn" in of and "share" in of:
            plain, shared = of["tarn"], of["share"]
            gone = plain.settled - shared.settled
            gaps = (
                (at, a - b) for (_, a), (at, b) in zip(plain.charges, shared.charges, strict=False)
            )
            when = next((f"{at:.1f}" for at, gap in gaps if gap >= 0.9 * plain.duplicates), "never")
            figures = [f"{plain.duplicates // MIB:,}", f"{gone // MIB:,}"]
            savings.append([MODELS[model][0], *figures, f"{gone / plain.duplicates:.0%}", when])
    print("\n".join(table(["MiB settled (peak)", *options.ways], rows)), end="\n\n")
    print(
        "\n".join(table(["Model", "Duplicates, MiB", "Gone, MiB", "Share", "90% by, s"], savings))
    )


def half(options: argparse.Namespace) -> None:
    for model in options.models:
        plain = measure_memory(model, "glibc", options.workers)
        print(f"{model} on glibc: {plain.settled // MIB} MiB, with a peak of {plain.peak // MIB}")
        for in_turn in (True, False):
            how = f"{'in turn' if in_turn else 'together'}, in {plain.settled // 2 // MIB} MiB"
            try:
                shared = measure_memory(
                    model, "share", options.workers, plain.settled // 2, in_turn
                )
            except cli.Failure as failure:
                print(f"started {how}: {failure}")
                continue
            if shared.outputs != plain.outputs:
                raise cli.Failure(f"the outputs of {model} differ")
            print(
                f"started {how}: {shared.settled // MIB} MiB, with a peak of {shared.peak // MIB}"
            )


def latency(options: argparse.Namespace) -> None:
    """Each worker that shares takes turns with one that does not."""
    for model in options.models:
        with ExitStack() as stack:
            servers = [
                Container(model, way, stack).start(options.workers) for way in ("tarn", "share")
            ]
            pairs = list(zip(*(server.workers().values() for server in servers), strict=True))
            time.sleep(5)
            ratios: list[list[float]] = [[] for _ in pairs]
            end = time.monotonic() + options.seconds
            while time.monotonic() < end:
                for pair, samples in zip(pairs, ratios, strict=True):
                    # The first of each finds the caches full of another's data.
                    plain, shared = ([worker.ask(1)[2] for _ in range(2)][1] for worker in pair)
                    samples.append(shared / plain)
            print(f"{model}: {ratio_of([statistics.median(each) for each in ratios])}", flush=True)


def stall(options: argparse.Namespace) -> None:
    """A worker answers empty requests while a second one loads, and both then share."""
    for model in options.models:
        for way in ("tarn", "share"):
            with ExitStack() as stack:
                container = Container(model, way, stack)
                (worker,) = container.start(1).workers().values()
                second = container.start(1)
                waits, end = [], None
                while end is None or time.monotonic() < end:
                    start = time.monotonic()
                    worker.ask("ping")
                    waits.append(time.monotonic() - start)
                    time.sleep(0.001)
                    end = end or (time.monotonic() + 5 if second.has_loaded() else None)
                print(
                    f"{model}, {way}: the longest of {len(waits)} took {max(waits) * 1000:.1f} ms"
                )


def main() -> None:
    parts = {part.__name__: part for part in (memory, half, latency, stall)}
    parser = cli.Parser(description=__doc__)
    add = parser.add_argument
    add("part", choices=list(parts))
    add("--models", type=cli.names_from(MODELS), default=list(MODELS), help=", ".join(MODELS))
    add("--ways", type=cli.names_from(WAYS), default=list(WAYS), help=", ".join(WAYS))
    add("--workers", type=cli.count, default=4, metavar="N")
    add("--seconds", type=cli.positive, default=20, help="for the latency of each model (20)")
    options = parser.parse_args()
    if os.geteuid() != 0:
        raise cli.Failure("making control groups needs root")
    # The files' pages are then charged to none of the groups.
    for model in options.models:
        with ExitStack() as stack:
            Container(model, "glibc", stack).start(1).workers()
    parts[options.part](options)


if __name__ == "__main__":
    cli.run_main(main)
