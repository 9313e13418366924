"""Python programs with everyday faults: `everyday.py orphans|queue|late_worker|untimed`."""

import os
import sys
import time


def orphans(daemon=False):
    """The master dies, as in an OOM kill, and then its workers copy what it had loaded."""
    reader, writer = os.pipe()
    if os.fork() != 0:
        os.close(writer)
        os.read(reader, 1)
        return
    vocabulary = [f"token-{number:040}" for number in range(1_000_000)]
    if daemon and os.fork() != 0:
        time.sleep(1)
        os._exit(0)
    for _ in range(3):
        if os.fork() == 0:
            time.sleep(3)
            sum(map(len, vocabulary))
            time.sleep(3)
            os._exit(0)
    time.sleep(6 if daemon else 2)
    os._exit(0)


def daemon():
    """The process that loaded forks the master and exits."""
    orphans(daemon=True)


def decode(size):
    return bytearray(size)


def infer(kept):
    kept.append(decode(1 << 20))


def queue():
    kept = []
    for _ in range(30):
        infer(kept)


def late_worker():
    """The first process serves well. A second begins to leak just before both end."""
    for _ in range(30):
        decode(1 << 20)
        decode(3 << 20)
    if os.fork() == 0:
        _kept = [decode(size << 20) for size in (30, 7, 19)]
        os._exit(0)
    os.wait()


def untimed():
    """Nothing shows where its requests begin."""
    kept = {}
    for number in range(400):
        kept[number] = {str(key): key for key in range(1000)}
        time.sleep(0.01)


globals()[sys.argv[1]]()
