"""What scraping tarn serve every 5 seconds costs a busy server. Run it with PyTorch's Python.

One server runs throughout, with a client that keeps it busy. Periods with a scrape and periods
without take turns. Since the ratio of their throughputs is noisy, it also gives the processor time
that tarn serve took, which bounds both what it takes from the server and how long it held any lock.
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


def throughput(target: server.Server, answer: str, url: str | None) -> float:
    scraper = threading.Thread(target=lambda: url and OPENER.open(url).read())
    start, count = time.monotonic(), 0
    scraper.start()
    while time.monotonic() < start + PERIOD:
        if (got := target.get(REQUEST)) != answer:
            raise Failure(f"a request failed: {got}")
        count += 1
    scraper.join()
    return count / (time.monotonic() - start)


def measure(target: server.Server, url: str, pid: int, pairs: int) -> None:
    answer = target.get(REQUEST)
    throughput(target, answer, None)
    ratios, used = [], []
    for pair in range(pairs):
        before = processor_seconds(pid)
        order = (url, None) if pair % 2 else (None, url)
        rates = {chosen: throughput(target, answer, chosen) for chosen in order}
        ratios.append(rates[url] / rates[None])
        used.append(processor_seconds(pid) - before)
    print(f"throughput with scraping, against without: {ratio_of(ratios)}")
    print(f"tarn serve took {sum(used) / pairs / PERIOD:.2%} of one core")
    print(f"its dearest scrape took {max(used) * 1000:.0f} ms")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pairs", type=int, default=15, help="of periods (15)")
    pairs = parser.parse_args().pairs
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
            measure(target, found[0] + "metrics", serving.pid, pairs)
        finally:
            serving.terminate()


if __name__ == "__main__":
    run_main(main)
