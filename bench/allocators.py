"""How to run a workload under each allocator, and how to tell that it was in effect."""

import hashlib
import json
import os
import shlex
import subprocess
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, Protocol

import runtimes
from cli import Failure
from machine import huge_page_mode
from probe import Facts
from process import plain_environment, tree

Command = Sequence[str | Path]
Result = dict[str, Any]


@dataclass(frozen=True)
class Places:
    build: Path
    scratch: Path  # Lasts for the whole comparison.
    other_build: Path | None = None
    other_variables: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Launch:
    command: Command
    variables: dict[str, str] = field(default_factory=dict)


class Allocator(Protocol):
    def require(self, places: Places) -> None:
        """Installs what it needs, or fails, before anything is measured."""

    def launch(self, workload: str, plain: Launch, places: Places) -> Launch:
        """Puts a workload.py command under this allocator."""

    def prove(self, result: Result, pid: int, places: Places) -> Result:
        """Adds the evidence that it served the process, which is still alive, or fails."""


def environment(variables: dict[str, str] | None = None) -> dict[str, str]:
    plain = plain_environment()
    plain.pop("PYTHONDONTWRITEBYTECODE", None)  # Compiling at each start would show in the peak.
    return plain | {"PYTHONHASHSEED": "0", "ORT_DISABLE_TELEMETRY": "1"} | (variables or {})


def output_of(command: Command, variables: dict[str, str] | None = None) -> str:
    done = subprocess.run(command, env=environment(variables), stdout=subprocess.PIPE, text=True)
    if done.returncode != 0:
        raise Failure(f"status {done.returncode} from {shlex.join(map(str, command))}")
    return done.stdout


def parse(text: str, source: str) -> Result:
    try:
        return dict(json.loads(text))
    except (ValueError, TypeError) as error:
        raise Failure(f"{source} gave no JSON object") from error


@dataclass(frozen=True)
class Library:
    file: str
    debian_package: str
    pattern_in_peers: str | None = None  # A newer build than Debian's, where it is installed.

    def find(self) -> Path:
        found: list[Path] = []
        if self.pattern_in_peers:
            found += runtimes.install("peers").glob(self.pattern_in_peers)
        found += Path("/usr/lib").glob(f"{os.uname().machine}-linux-gnu/{self.file}")
        if not found:
            raise Failure(f"{self.file} is missing: install the package {self.debian_package}")
        return found[0]


@dataclass(frozen=True)
class Peer:
    expected: Facts
    variables: dict[str, str] = field(default_factory=dict)
    library: Library | None = None

    def require(self, places: Places) -> None:
        if self.library:
            self.library.find()

    def launch(self, workload: str, plain: Launch, places: Places) -> Launch:
        preload = {"LD_PRELOAD": str(self.library.find())} if self.library else {}
        return Launch([*plain.command, "--probe"], plain.variables | self.variables | preload)

    def prove(self, result: Result, pid: int, places: Places) -> Result:
        facts = result.pop("probe")
        if not self.expected.items() <= facts.items():
            raise Failure(f"not in effect: expected {self.expected}, found {facts}")
        return result | {"evidence": facts, "allocator_version": facts["version"]}


@dataclass(frozen=True)
class Tarn:
    """The evidence is `tarn top`, which needs no setting in the process that is timed."""

    mode: Literal["run", "plan", "record"]
    options: tuple[str, ...] = ()

    def require(self, places: Places) -> None:
        if not os.access(places.build / "tarn", os.X_OK):
            raise Failure(f"{places.build / 'tarn'} is missing: build it, or give --build DIR")

    def launch(self, workload: str, plain: Launch, places: Places) -> Launch:
        words: Command = ["run"]
        if self.mode == "record":
            words = ["record", "-o", Path(tempfile.mkdtemp(dir=places.scratch), "recording")]
        elif self.mode == "plan":
            words = ["run", "--plan", make_plan(workload, plain, places)]
        command = [places.build / "tarn", *words, *self.options, "--", *plain.command]
        return Launch(command, plain.variables)

    def prove(self, result: Result, pid: int, places: Places) -> Result:
        census = parse(output_of([places.build / "tarn", "top", "--format", "json"]), "tarn top")
        pids = tree(pid)
        own = [process for process in census["processes"] if process["pid"] in pids]
        if sum(process["gets"] for process in own) < result["requests"]:
            raise Failure("not in effect: it routed fewer buffers than there were requests")
        counters = [key for key, value in census.items() if isinstance(value, int)]
        return result | {"evidence": {key: sum(p.get(key, 0) for p in own) for key in counters}}


class Profiler:
    """Records what glibc serves, with native stacks. The evidence is its output."""

    def output(self, places: Places) -> Path:
        return places.scratch / type(self).__name__

    def require(self, places: Places) -> None:
        pass

    def version(self) -> str:
        raise NotImplementedError

    def prove(self, result: Result, pid: int, places: Places) -> Result:
        size = self.output(places).stat().st_size
        self.output(places).unlink()
        if size == 0:
            raise Failure("not in effect: it wrote nothing")
        return result | {
            "evidence": {"name": type(self).__name__.lower(), "written_bytes": size},
            "allocator_version": self.version(),
        }


class Heaptrack(Profiler):
    LIBRARY = Path("/usr/lib/heaptrack/libheaptrack_preload.so")

    def require(self, places: Places) -> None:
        if not self.LIBRARY.exists():
            raise Failure(f"{self.LIBRARY.name} is missing: install the package heaptrack")

    def version(self) -> str:
        return output_of(["heaptrack", "--version"]).split()[-1]

    def launch(self, workload: str, plain: Launch, places: Places) -> Launch:
        """Without the second process, in which its own command names and compresses the events."""
        own = {"LD_PRELOAD": str(self.LIBRARY), "DUMP_HEAPTRACK_OUTPUT": str(self.output(places))}
        return Launch(plain.command, plain.variables | own)


class Memray(Profiler):
    def version(self) -> str:
        return output_of([runtimes.install("serving") / "bin/memray", "--version"]).strip()

    def launch(self, workload: str, plain: Launch, places: Places) -> Launch:
        python, *program = plain.command
        version = output_of([python, "-c", "import sys; print(*sys.version_info[:2], sep='.')"])
        folder = places.scratch / f"memray-{version.strip()}"
        if not folder.exists():
            pins = runtimes.SOURCE_ROOT / "scripts/runtimes/serving.pip"
            pip: Command = [runtimes.install("serving") / "bin/pip", "install", "--quiet"]
            target = [f"--target={folder}", f"--python-version={version.strip()}"]
            output_of([*pip, *target, "--only-binary=:all:", f"--constraint={pins}", "memray"])
        path = os.pathsep.join(filter(None, [plain.variables.get("PYTHONPATH"), str(folder)]))
        options: Command = ["run", "--quiet", "--native", "--force", "-o", self.output(places)]
        command = [python, "-m", "memray", *options, *program]
        return Launch(command, plain.variables | {"PYTHONPATH": path})


class OtherTarn:
    """Another build or other settings, to see what a change did."""

    def there(self, places: Places) -> Places:
        if not places.other_build and not places.other_variables:
            raise Failure("tarn-other needs --other-build DIR or --other-set VARIABLE=VALUE")
        return Places(places.other_build or places.build, places.scratch)

    def require(self, places: Places) -> None:
        Tarn("run").require(self.there(places))

    def launch(self, workload: str, plain: Launch, places: Places) -> Launch:
        changed = Launch(plain.command, plain.variables | places.other_variables)
        return Tarn("run").launch(workload, changed, self.there(places))

    def prove(self, result: Result, pid: int, places: Places) -> Result:
        return Tarn("run").prove(result, pid, self.there(places))


def fingerprint(places: Places) -> str:
    """Tells builds and settings apart, so that their results are never mixed."""
    digest = hashlib.sha256(repr(sorted(places.other_variables.items())).encode())
    for build in filter(None, (places.build, places.other_build)):
        digest.update((build / "libtarn-preload.so").read_bytes())
    return digest.hexdigest()[:12]


def make_plan(workload: str, plain: Launch, places: Places) -> Path:
    """Tunes once per workload, on another seed: a plan never knows the requests to come."""
    tarn, plan = places.build / "tarn", places.scratch / f"{workload}.plan"
    if not plan.exists():
        with tempfile.TemporaryDirectory(dir=places.scratch) as directory:
            recording = Path(directory, "recording")
            command = [*plain.command, "--seed", "1000003"]
            output_of([tarn, "record", "-o", recording, "--", *command], plain.variables)
            output_of([tarn, "tune", recording, "-o", plan])
    return plan


JEMALLOC = Library("libjemalloc.so.2", "libjemalloc2")
TCMALLOC = Library(
    "libtcmalloc_minimal.so.4", "libtcmalloc-minimal4", "conda/lib/libtcmalloc_minimal.so.4"
)
MIMALLOC = Library(
    "libmimalloc.so.2",
    "libmimalloc2.0",
    "lib/python3*/site-packages/cmeel.prefix/lib/libmimalloc.so",
)
TUNED_GLIBC = (
    "glibc.malloc.hugetlb=1:glibc.malloc.mmap_max=0:glibc.malloc.trim_threshold=17179869184"
)
TUNED_JEMALLOC = (
    "oversize_threshold:1,metadata_thp:auto,dirty_decay_ms:-1,muzzy_decay_ms:-1,thp:always"
)

ALLOCATORS: dict[str, Allocator] = {
    "glibc": Peer({"name": "glibc", "maps": "adaptive", "huge_pages": False}),
    "tarn": Tarn("run"),
    "tarn-plan": Tarn("plan"),
    "tarn-other": OtherTarn(),
    "tarn-record": Tarn("record"),
    "memray": Memray(),
    "heaptrack": Heaptrack(),
    # glibc advises huge pages only where the kernel's mode is madvise.
    "glibc-tuned": Peer(
        {"name": "glibc", "maps": "never", "huge_pages": huge_page_mode() == "madvise"},
        {"GLIBC_TUNABLES": TUNED_GLIBC},
    ),
    "jemalloc": Peer({"name": "jemalloc", "thp": "default"}, library=JEMALLOC),
    "jemalloc-tuned": Peer(
        {"name": "jemalloc", "thp": "always", "dirty_decay_ms": -1},
        {"MALLOC_CONF": TUNED_JEMALLOC},
        JEMALLOC,
    ),
    "tcmalloc": Peer({"name": "tcmalloc"}, library=TCMALLOC),
    "mimalloc": Peer({"name": "mimalloc"}, library=MIMALLOC),
    "floor": Peer(
        {"name": "glibc", "maps": "always"}, {"GLIBC_TUNABLES": "glibc.malloc.mmap_threshold=65536"}
    ),
}
PEERS = ("glibc", "glibc-tuned", "jemalloc", "jemalloc-tuned", "tcmalloc", "mimalloc")


def allowance(allocator: str, contestants: int) -> dict[str, str]:
    """mimalloc 3 releases free pages once a second. Waiting for a turn must not count."""
    return {"MIMALLOC_PURGE_DELAY": str(1000 * contestants)} if allocator == "mimalloc" else {}


def is_tarn(allocator: str) -> bool:
    return isinstance(ALLOCATORS[allocator], Tarn | OtherTarn)
