"""How to run a workload under each allocator, and how to tell that it was in effect."""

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
from process import plain_environment

Command = Sequence[str | Path]
Result = dict[str, Any]


@dataclass(frozen=True)
class Places:
    build: Path
    scratch: Path  # Lasts for the whole comparison.
    other_build: Path | None = None


class Allocator(Protocol):
    def require(self, places: Places) -> None:
        """Installs what it needs, or fails, before anything is measured."""

    def measure(self, workload: str, command: Command, places: Places) -> Result:
        """Runs a workload.py command, and fails unless this allocator served it."""


def output_of(command: Command, variables: dict[str, str] | None = None) -> str:
    environment = plain_environment() | {"PYTHONHASHSEED": "0"} | (variables or {})
    done = subprocess.run(command, env=environment, stdout=subprocess.PIPE, text=True)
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

    def measure(self, workload: str, command: Command, places: Places) -> Result:
        preload = {"LD_PRELOAD": str(self.library.find())} if self.library else {}
        result = parse(output_of([*command, "--probe"], self.variables | preload), workload)
        facts = result.pop("probe")
        if not self.expected.items() <= facts.items():
            raise Failure(f"not in effect: expected {self.expected}, found {facts}")
        return result | {"evidence": facts, "allocator_version": facts["version"]}


@dataclass(frozen=True)
class Tarn:
    """Its own counters are the evidence, as a probe's buffers would end up in the plan."""

    mode: Literal["run", "plan", "record"]
    options: tuple[str, ...] = ()

    def require(self, places: Places) -> None:
        if not os.access(places.build / "tarn", os.X_OK):
            raise Failure(f"{places.build / 'tarn'} is missing: build it, or give --build DIR")

    def measure(self, workload: str, command: Command, places: Places) -> Result:
        tarn = places.build / "tarn"
        with tempfile.TemporaryDirectory(dir=places.scratch) as directory:
            if self.mode == "record":
                recording = Path(directory, "recording")
                output = output_of([tarn, "record", "-o", recording, "--", *command])
                stats = output_of([tarn, "report", recording, "--format", "json"])
            else:
                path = Path(directory, "stats.json")
                plan = (
                    ["--plan", make_plan(workload, command, places)] if self.mode == "plan" else []
                )
                options = [*self.options, *map(str, plan), "--stats", str(path)]
                output = output_of([tarn, "run", *options, "--", *command])
                stats = path.read_text() if path.exists() else "{}"
        result = parse(output, workload)
        counters = {key: n for key, n in parse(stats, "tarn").items() if isinstance(n, int)}
        if counters.get("gets", 0) < result["requests"]:
            raise Failure("not in effect: it routed fewer buffers than there were requests")
        return result | {"evidence": counters}


class OtherTarn:
    """Another build, to see what a change did."""

    def there(self, places: Places) -> Places:
        if not places.other_build:
            raise Failure("tarn-other needs --other-build DIR")
        return Places(places.other_build, places.scratch)

    def require(self, places: Places) -> None:
        Tarn("run").require(self.there(places))

    def measure(self, workload: str, command: Command, places: Places) -> Result:
        return Tarn("run").measure(workload, command, self.there(places))


def make_plan(workload: str, command: Command, places: Places) -> Path:
    """Tunes once per workload, on another seed: a plan never knows the requests to come."""
    tarn, plan = places.build / "tarn", places.scratch / f"{workload}.plan"
    if not plan.exists():
        with tempfile.TemporaryDirectory(dir=places.scratch) as directory:
            recording = Path(directory, "recording")
            output_of([tarn, "record", "-o", recording, "--", *command, "--seed", "1000003"])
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
    "tarn-small": Tarn("run", ("--small", "jemalloc")),
    "tarn-other": OtherTarn(),
    "tarn-record": Tarn("record"),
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
ON_REQUEST_ONLY = ("tarn-plan", "tarn-small", "tarn-other", "tarn-record", "jemalloc")
