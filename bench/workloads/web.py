"""A gunicorn server under load: as many clients as workers, on loopback."""

import json
import random
import re
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import server
from cli import Failure
from meter import Meter
from probe import Facts
from process import read_mib, tree
from workloads import Request

CALLS = 8
NO_RESTARTS = 0


class Gunicorn(Meter):
    """Its costs are those of the master and the workers, without the clients."""

    def __init__(self) -> None:
        with ExitStack() as stack:
            log = Path(stack.enter_context(tempfile.TemporaryDirectory()), "log")
            self.server = stack.enter_context(
                server.running([], NO_RESTARTS, log, "workloads.wsgi", attached=True)
            )
            self.clients = stack.enter_context(ThreadPoolExecutor(server.WORKERS))
            self.pids = tree(self.server.process.pid)
            self.stack = stack.pop_all()

    def __call__(self, rng: random.Random) -> Request:
        paths = [
            f"/{rng.randint(1, 3)}/{rng.randint(96, 320)}/{rng.randint(96, 320)}/{seed}"
            for seed in range(CALLS)
        ]
        return lambda: list(self.clients.map(self.classify, paths))

    def classify(self, path: str) -> bytes:
        answer = self.server.get(path)
        if not re.fullmatch("[0-9a-f]{64}", answer):
            raise Failure(f"the server failed on {path}: {answer}")
        return answer.encode()

    def faults(self) -> int:
        stats = (Path(f"/proc/{pid}/stat").read_bytes() for pid in self.pids)
        return sum(int(stat.rpartition(b")")[2].split()[7]) for stat in stats)

    def sizes(self, file: str) -> list[dict[str, float]]:
        return [read_mib(f"/proc/{pid}/{file}") for pid in self.pids]

    def resident_mib(self) -> float:
        """Counts shared pages once. Plain PSS would divide files among the competitors too."""
        anonymous = sum(size["Pss_Anon"] for size in self.sizes("smaps_rollup"))
        return round(anonymous + max(size["RssFile"] for size in self.sizes("status")), 1)

    def peak_mib(self) -> float:
        """As if every process were at its own peak at once."""
        fallen = sum(size["VmHWM"] - size["VmRSS"] for size in self.sizes("status"))
        return round(self.resident_mib() + fallen, 1)

    def identify(self) -> Facts:
        answer = self.server.get("/probe")
        if not answer.startswith("{"):
            raise Failure(f"the server failed on /probe: {answer}")
        return dict(json.loads(answer))

    def close(self) -> None:
        self.stack.close()
