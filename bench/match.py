"""One process per allocator, all alive at once, which serve the same requests in turn.

A machine's speed drifts by more than allocators differ, but little within a second. Whoever waits
is stopped, since a runtime's idle threads spin for a while after a request.
"""

import os
import random
import signal
import subprocess
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from allocators import ALLOCATORS, Launch, Places, Result, allowance, environment, parse
from cli import Failure
from workloads import PAUSE_SECONDS, WARM_UP_REQUESTS, WORKLOADS


@dataclass(frozen=True)
class Match:
    stage: str
    workload: str
    round: int
    allocators: tuple[str, ...]
    seed: int
    requests: int
    idle: float | None = None


class Contestant:
    """Talks to a `workload.py --turns`."""

    def __init__(self, allocator: str, launch: Launch) -> None:
        self.allocator = allocator
        self.last_turn: float | None = None
        self.longest_wait = 0.0
        # A group, not a session: the kernel then ends it if it is left behind stopped.
        self.process = subprocess.Popen(
            launch.command,
            env=environment(launch.variables),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            preexec_fn=os.setpgrp,
        )

    def signal(self, number: int) -> None:
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, number)

    def tell(self, line: str) -> None:
        assert self.process.stdin
        self.signal(signal.SIGCONT)
        with suppress(BrokenPipeError):  # The missing answer tells.
            os.write(self.process.stdin.fileno(), f"{line}\n".encode())

    def answer(self) -> str:
        assert self.process.stdout
        if not (line := self.process.stdout.readline()):
            raise Failure(f"under {self.allocator} it ended with status {self.process.wait()}")
        return str(line)

    def take_turn(self) -> None:
        if self.last_turn is not None:
            self.longest_wait = max(self.longest_wait, time.monotonic() - self.last_turn)
        self.tell("request")
        self.answer()
        self.signal(signal.SIGSTOP)
        self.last_turn = time.monotonic()

    def result(self, places: Places) -> Result:
        result = parse(self.answer(), self.allocator)
        try:
            result = ALLOCATORS[self.allocator].prove(result, self.process.pid, places)
        except Failure as error:
            raise Failure(f"{self.allocator}: {error}") from error
        return {"allocator": self.allocator, "longest_wait_s": round(self.longest_wait, 2)} | result

    def end(self) -> None:
        self.signal(signal.SIGKILL)
        self.process.communicate()


def order(count: int, round_number: int, request: int) -> list[int]:
    """Everyone goes first equally often, and has other neighbours in the next round.

    The last moves to the front: the other way round, a wait could be twice as long.
    """
    seats = list(range(count))
    if count > 2:
        random.Random(round_number).shuffle(seats)
    shift = -(round_number + request) % count
    return seats[shift:] + seats[:shift]


@contextmanager
def started(match: Match, plain: Launch, places: Places) -> Iterator[list[Contestant]]:
    """Yields once all have loaded the workload."""
    options = ["--turns", f"--seed={match.seed}", *([f"--idle={match.idle}"] if match.idle else [])]
    scratch = {"TMPDIR": str(places.scratch)}  # A killed process cannot clean up.
    launches = [ALLOCATORS[name].launch(match.workload, plain, places) for name in match.allocators]
    contestants: list[Contestant] = []
    try:
        for name, launch in zip(match.allocators, launches, strict=True):
            variables = launch.variables | scratch | allowance(name, len(launches))
            contestants.append(Contestant(name, Launch([*launch.command, *options], variables)))
        for contestant in contestants:
            contestant.answer()
            contestant.signal(signal.SIGSTOP)
        yield contestants
    finally:
        for contestant in contestants:
            contestant.end()


def play(match: Match, contestants: Sequence[Contestant]) -> None:
    """Returns after the last request, without waiting for the idle time to pass."""
    for request in range(-WARM_UP_REQUESTS, match.requests):
        if WORKLOADS[match.workload].pauses_before(request):
            pause(contestants)
        for seat in order(len(contestants), match.round, request):
            contestants[seat].take_turn()
    if match.idle:
        for contestant in contestants:
            contestant.tell("idle")


def pause(contestants: Sequence[Contestant]) -> None:
    """Lets all run, so that they can release memory."""
    for contestant in contestants:
        contestant.signal(signal.SIGCONT)
        contestant.last_turn = None
    time.sleep(PAUSE_SECONDS)
    for contestant in contestants:
        contestant.signal(signal.SIGSTOP)


def collect(match: Match, contestants: Sequence[Contestant], places: Places) -> list[Result]:
    for contestant in contestants:
        if match.idle:
            contestant.answer()
        contestant.tell("result")
    label = {"stage": match.stage, "round": match.round, "among": sorted(match.allocators)}
    return [label | contestant.result(places) for contestant in contestants]
