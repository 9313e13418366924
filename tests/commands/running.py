"""A program to record while it runs: `running.py SCENE [CYCLES]`. `cycles` gets a byte for each."""

import _ctypes
import collections
import ctypes
import itertools
import os
import subprocess
import sys
import threading
import time
from pathlib import Path

MIB = 1 << 20
mark = ctypes.CDLL(None).tarn_mark
kept = []
turns = itertools.count()
cache = collections.deque(maxlen=200_000)


def load():
    """Buffers, small blocks and objects from before any recording."""
    return (
        bytearray(b"w") * (40 * MIB),
        [b"s" * 2000 + b"%d" % n for n in range(8000)],
        [str(n) for n in range(300_000)],
    )


def steady():
    return bytearray(b"x") * MIB, [bytes(1000) for _ in range(200)]


def leak():
    kept.append([float(n) for n in range(8000)])  # LEAK


def slow():
    """So seldom that a window seldom has two."""
    if next(turns) % 100 == 0:
        kept.append(b"y" * (2 * MIB))  # SLOW
    for _ in range(100):
        bytearray(100_000)


def full_cache():
    cache.extend(b"c" * 300 + b"%d" % n for n in range(800))


def children():
    if Path("spawn").exists():
        Path("spawn").unlink()
        if os.fork() == 0:
            for _ in range(10):
                steady()
            os._exit(0)
        kept.append(subprocess.Popen([sys.executable, __file__, "child"]))


def fork_once():
    pid = os.fork()
    if pid == 0:
        steady()
        ctypes.CDLL("libutil.so.1")
        os._exit(0)
    assert os.waitpid(pid, 0)[1] == 0


def open_library():
    _ctypes.dlclose(ctypes.CDLL("libresolv.so.2")._handle)


def storm():
    jobs = [fork_once, fork_once, open_library, steady, lambda: subprocess.run("true", check=True)]
    threads = [threading.Thread(target=job) for job in jobs]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()


def child():
    if os.getppid() != PARENT:
        sys.exit()


def main(scene, cycles=None):
    weights = load() if scene not in ("child", "slow", "storm") else None
    while scene == "full_cache" and len(cache) < cache.maxlen:
        full_cache()
    if scene == "worker":
        scene = "steady"
        if os.fork() != 0:
            os.wait()
    with open("child-cycles" if scene == "child" else "cycles", "w", buffering=1) as log:
        for _ in range(int(cycles)) if cycles else itertools.count():
            mark(b"cycle")
            steady()
            globals()[scene]()
            log.write("\n")
            time.sleep(0.01)
    return weights


PARENT = os.getppid()
main(*sys.argv[1:])
