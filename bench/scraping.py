"""What scraping tarn serve every 5 seconds costs a busy server. Run it with PyTorch's Python.

One server runs throughout, with a client that keeps it busy. A scrape is over well within a second,
so the second that begins with it is compared with the second before, which had none.
It also gives the processor time of tarn serve, which bounds how long that held any lock.
"""

import argparse
import os
import re
import subprocess
import tempfile
import threading
import time
import urllib.request
from pathlib import Path

import server
from cli import Failure, run_main
from intervals import ratio_of
from runtimes import SOURCE_ROOT

TARN = Path(os.environ.get("TARN_BUILD", SOURCE_ROOT / "build")) / "tarn"
PERIOD = 5
REQUEST = "/1/96/96/1"
OPENER = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def processor_seconds(pid: int) -> float:
    """With that of its children."""
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return sum(map(int, fields[11:15])) / os.sysconf("SC_CLK_TCK")


def throughput(target: server.Server, answer: str, seconds: float, url: str = "") -> float:
    scraper = threading.Thread(target=lambda: url and OPENER.open(url).read())
    start, count = time.monotonic(), 0
    scraper.start()
    while time.monotonic() < start + seconds:
        if (got := target.get(REQUEST)) != answer:
            raise Failure(f"a request failed: {got}")
        count += 1
    scraper.join()
    return count / (time.monotonic() - start)


def measure(target: server.Server, url: str, pid: int, scrapes: int) -> None:
    answer = target.get(REQUEST)
    ratios = []
    before = processor_seconds(pid)
    for _ in range(scrapes):
        throughput(target, answer, PERIOD - 2)
        without = throughput(target, answer, 1)
        ratios.append(throughput(target, answer, 1, url) / without)
    used = processor_seconds(pid) - before
    ratio = ratio_of(ratios)
    most, least = ((1 - bound) / PERIOD for bound in ratio.bounds)
    print(f"throughput in the second of a scrape, against the one before: {ratio}")
    print(f"so scraping costs {(1 - ratio.value) / PERIOD:.2%} ({least:.2%} to {most:.2%})")
    print(f"tarn serve took {used / scrapes / PERIOD:.2%} of one core")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scrapes", type=int, default=30, help="how many (30)")
    scrapes = parser.parse_args().scrapes
    with (
        tempfile.TemporaryDirectory() as scratch,
        server.running([str(TARN), "run", "--"], 0, Path(scratch, "log")) as target,
        subprocess.Popen(
            [TARN, "serve", "--listen", "127.0.0.1:0"], stderr=subprocess.PIPE, text=True
        ) as serving,
    ):
        try:
            found = serving.stderr and re.search(r"http://\S+", serving.stderr.readline())
            if not found:
                raise Failure("tarn serve did not start")
            measure(target, found[0] + "metrics", serving.pid, scrapes)
        finally:
            serving.terminate()


if __name__ == "__main__":
    run_main(main)
