"""A gunicorn server with preloaded PyTorch workers, on a free loopback port."""

import http.client
import json
import os
import re
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from cli import Failure
from process import plain_environment
from runtimes import SOURCE_ROOT

APP = SOURCE_ROOT / "tests/models/gunicorn_app.py"
HOST = "127.0.0.1"
WORKERS = 4
START_SECONDS, ANSWER_SECONDS, STOP_SECONDS = 120, 30, 40
# The ways in which gunicorn's master reports a worker's unplanned end.
CRASH = re.compile(r"Worker \(pid:\d+\) (was sent SIG(?!TERM)|exited with code)|WORKER TIMEOUT")


def expected_answers(paths: list[str]) -> dict[str, str]:
    """Computes them in a process that has no server and no other allocator."""
    command = [sys.executable, str(APP), *paths]
    done = subprocess.run(command, env=plain_environment(), stdout=subprocess.PIPE)
    if done.returncode != 0:
        raise Failure(f"status {done.returncode} from {APP}")
    return dict(json.loads(done.stdout))


@dataclass(frozen=True)
class Server:
    process: "subprocess.Popen[bytes]"
    port: int
    log_path: Path

    def get(self, path: str) -> str:
        """Returns the answer, or else what went wrong."""
        try:
            with closing(http.client.HTTPConnection(HOST, self.port, ANSWER_SECONDS)) as connection:
                connection.request("GET", path)
                response = connection.getresponse()
                body = response.read().decode(errors="replace")
        except (OSError, http.client.HTTPException) as error:
            return repr(error)
        return body if response.status == 200 else f"status {response.status}"

    def log(self) -> str:
        return self.log_path.read_text(errors="replace")

    def boots(self) -> int:
        return self.log().count("Booting worker with pid")

    def crashes(self) -> list[str]:
        return [line for line in self.log().splitlines() if CRASH.search(line)]

    def wait_for_workers(self) -> None:
        deadline = time.monotonic() + START_SECONDS
        while self.boots() < WORKERS:
            if self.process.poll() is not None or time.monotonic() > deadline:
                last_line = self.log().strip().rpartition("\n")[2]
                raise Failure(f"the server did not start: {last_line or 'it logged nothing'}")
            time.sleep(0.1)

    def stop(self) -> None:
        self.process.terminate()
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(STOP_SECONDS)
        # Workers outlive a master that crashed. Unless attached, it leads their process group.
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()


@contextmanager
def running(
    prefix: list[str],
    max_requests: int,
    log_path: Path,
    module: str = APP.stem,
    attached: bool = False,
) -> Iterator[Server]:
    """An attached server shares this process's allocator settings and its process group."""
    # The server inherits the socket, so nothing else can take the port in between.
    with socket.create_server((HOST, 0)) as listener, log_path.open("wb") as log:
        options = [
            "--preload",
            "--no-control-socket",
            f"--bind=fd://{listener.fileno()}",
            f"--workers={WORKERS}",
            f"--max-requests={max_requests}",
            f"--max-requests-jitter={max_requests // 2}",
            f"--pythonpath={APP.parent},{SOURCE_ROOT / 'bench'}",
        ]
        process = subprocess.Popen(
            [*prefix, sys.executable, "-m", "gunicorn", *options, f"{module}:app"],
            env=None if attached else plain_environment(),
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            pass_fds=[listener.fileno()],
            start_new_session=not attached,
        )
        server = Server(process, listener.getsockname()[1], log_path)
    try:
        server.wait_for_workers()
        yield server
    finally:
        server.stop()
