"""Recordings for the HTML report and the exports, and checks of what those make of them.

`views.py CASE FOLDER` writes one of the cases below. `views.py data FILE` prints a page's data, and
`views.py CHECK TARN` runs one of the checks.
"""

import csv
import gzip
import json
import random
import re
import struct
import subprocess
import sys
from pathlib import Path

from encoder import (
    DOMAIN,
    GET,
    GROWTH,
    MARK,
    MARK_NEXT,
    MIB,
    RECLAIM,
    RELEASE,
    RETYPE,
    SAMPLE,
    SOURCE,
    SOURCES,
    SPILL,
    STACK,
    WORKSPACE_HIT,
    numbers,
    record,
)
from synthetic import domains, nested, other_get, recording, start

MARKUP = "</script><img src=x onerror=alert(1)><!--"
HOSTILE = [MARKUP, '=cmd|"/c calc"!A1,x', "a;b 7\nc\x1b[2J\u202e", " @SUM(1)", "@DATA@ $& \\"]


def get(slot, size, stack, page=0, route=WORKSPACE_HIT, delay=1000):
    return record(GET, delay, slot, size, route, stack, page, 0, 0, size * (route == GROWTH))


def reclaim(slot, delay=1000):
    return record(RECLAIM, delay, slot, 3)


def python_site(number, function, file, callers=(), line=None):
    """Stack and source `number` are a line of Python, called from those of `callers`."""
    frames = b"".join(numbers(SOURCES, source) for source in (number, *callers))
    source = record(SOURCE, number, line or number, tail=function + b"\0" + file)
    return source + record(STACK, number, tail=frames)


def server():
    """Weights of 8 MiB, and 40 requests that each keep 1 MiB. The last one spills the peak."""
    out = [start(), python_site(4, b"main", b"/srv/app.py")]
    for number, name in (5, b"load"), (6, b"forward"), (7, b"remember"), (8, b"sort"):
        out.append(python_site(number, name, b"/srv/app.py", [4]))
    out += [get(0, 8 * MIB, 5, route=GROWTH), record(RETYPE, 0, 0, 1)]
    for request in range(40):
        out += [
            record(MARK, 10**6, MARK_NEXT, 0, tail=b"predict"),
            get(1, 4 * MIB, 6, 2048, GROWTH if request == 0 else WORKSPACE_HIT),
            get(2 + request, MIB, 7, 3072 + 256 * request, GROWTH, 10**6),
            record(SAMPLE, 1000, (20 + request) * MIB, 5 * MIB),
            get(50, 16 * MIB, 8, route=SPILL) + reclaim(50, 10**5) if request == 39 else b"",
            reclaim(1, 10**6),
        ]
    return recording(b"".join([*out, record(RELEASE, 10**6, 1, 4 * MIB)]))


def hostile():
    names = [name.encode() for name in HOSTILE] + [b"\xff\xed\xa0\x80"]
    out = start(module=b"/" + names[0], command=b"\0".join(names) + b"\0")
    for number, name in enumerate(names, 4):
        out += python_site(number, name, name) + record(MARK, 1000, MARK_NEXT, 0, tail=name)
        out += get(number, number * MIB, number, 4096 * number, GROWTH)
    return recording(out + get(0, MIB, 1))


def busy(events=300_000):
    """Returns random traffic of more buffers than a page holds, and what was live at each time."""
    out, held, shares, history = [start(stacks=5)], {}, [0] * 6, {}
    for time in range(1000, 1000 * events + 1, 1000):
        slot = random.randrange(12)
        if slot in held:
            size, stack = held.pop(slot)
            shares[stack] -= size
            out.append(reclaim(slot))
        else:
            size, stack = held[slot] = random.randint(1, MIB), random.randint(1, 5)
            shares[stack] += size
            out.append(get(slot, size, stack, 256 * slot))
        history[time] = tuple(shares)
    return recording(b"".join(out)), history


def wordy():
    """More, deeper and longer names than a page has room for, in the costliest character."""
    out = [start()]
    for number in range(4, 3000):
        name = b"%d" % number + b"<" * 2000
        out.append(python_site(number, name, name, random.choices(range(4, number + 1), k=20)))
        out.append(get(number, MIB + number, number, 300 * number))
    return recording(b"".join(out))


def as_process(pid, data):
    return data[:16] + struct.pack("<I", pid) + data[20:]


def family(count):
    """Process N holds N MiB from the same site."""
    return [recording(start() + get(0, pid * MIB, 1)) for pid in range(1, count + 1)]


def namesakes():
    """Sites whose briefest names are the same, down to two that differ only in their folder."""
    out = start()
    for number, file in enumerate([b"/a/util.py", b"/b/util.py", b"/b/util.py"], 4):
        out += python_site(number, b"pad" if number < 6 else b"<lambda>", file, line=9)
        out += get(number, number * MIB, number, 4096 * number, GROWTH)
    return recording(out)


SECOND, HEAP, MAPPING = 10**9, 1 << 32, 1 << 36
LABEL, MAPPINGS_KIND, HEAP_AREA = 25, 3, 1


def placed(slot, size, domain, stack, address, weight=0, parent=0, label=0):
    return record(GET, 0, slot, size, 0, stack, *[0] * 6, domain, weight, parent, address, label)


class Service:
    """A container of 1 GiB, read after each of 9 seconds. Process 2 has only 8 MiB of stack.

    Process 1 maps 64 MiB, of which a tensor is 48. It has two steady sites in files of one name,
    with `steady` and 20 samples of 1 MiB, and keeps `leak` more samples each second. `shift` moves
    its lines, as an edit would. At the last reading it has freed what it kept.
    """

    def __init__(self, leak=16, steady=40, shift=0):
        self.leak, self.steady, self.shift = leak, steady, shift

    def recordings(self):
        out = start() + domains() + record(DOMAIN, 4, MAPPINGS_KIND, tail=b"mmap")
        out += record(LABEL, 1, tail=MARKUP.encode()) + python_site(4, b"main", b"/srv/app.py")
        sites = [b"load app.py", b"remember app.py", b"parse a/util.py", b"split b/util.py"]
        for number, (name, file) in enumerate(map(bytes.split, sites), 5):
            out += python_site(number, name, b"/srv/" + file, [4], number + self.shift)
        out += get(0, 4 * MIB, 5, route=GROWTH) + placed(1, 64 * MIB, 4, 5, MAPPING)
        out += placed(2, 48 * MIB, 2, 5, MAPPING, parent=2, label=1)
        slots = iter(range(3, 1000))

        def samples(count, stack):
            taken = [next(slots) for _ in range(count)]
            return b"".join(placed(n, 256, 1, stack, HEAP + 256 * n, MIB) for n in taken)

        out += samples(self.steady, 7) + samples(20, 8)
        for _ in range(8):
            out += samples(self.leak, 6) + record(SAMPLE, SECOND, MIB)
        first = 3 + self.steady + 20
        out += b"".join(reclaim(slot, 0) for slot in range(first, first + 8 * self.leak))
        return [recording(out, version=3), recording(start(), version=3)]

    def reading(self, second):
        heap = (self.steady + 20 + self.leak * (second if second < 9 else 0) + 10) * MIB
        time = second * SECOND - SECOND // 10

        def process(pid, *areas):
            rows = [number for start, size, kind in areas for number in (start, size, kind, 0)]
            runs = [number for start, size, _ in areas for number in (start, size, size, 0)]
            return {"pid": pid, "name": "app", "time": time, "areas": rows, "runs": runs}

        files = [("/lib/one/libm.so", 1, 30), ("/lib/two/libm.so", 1, 20), ("/w.gguf", 0, 100)]
        cache = {"mapped": 150 * MIB, "cache": 150 * MIB}
        return {
            "version": 1,
            "time": time,
            "end_time": time,
            "container": {"total": heap + (64 + 8 + 150 + 6) * MIB, "limit": 1024 * MIB, **cache},
            "processes": [
                process(1, (HEAP, heap, HEAP_AREA), (MAPPING, 64 * MIB, 0)),
                process(2, (HEAP, 8 * MIB, 2)),
            ],
            "files": [
                {"path": path, "kind": kind, "mapped": size * MIB, "resident": size * MIB}
                for path, kind, size in files
            ],
        }


def crowded_reading(second):
    """Of process 1, which maps more files with longer names than a page has room for."""
    files = [{"path": f"/{n}" + "<" * 1500, "mapped": MIB + n} for n in range(3000)]
    process = {"pid": 1, "time": second * SECOND, "bytes": 4096 * MIB}
    times = {"time": second * SECOND, "end_time": second * SECOND}
    return {"version": 1, **times, "container": {}, "processes": [process], "files": files}


SERVICES = {
    "service": Service(),
    "service_fixed": Service(leak=0, steady=48, shift=10),
    "service_again": Service(steady=48, shift=10),
}
READINGS = {
    **{name: map(service.reading, range(1, 10)) for name, service in SERVICES.items()},
    "crowded": map(crowded_reading, range(1, 3)),
}

CASES = {
    **{name: service.recordings for name, service in SERVICES.items()},
    "crowded": lambda: [recording(start())],
    "namesakes": lambda: [namesakes()],
    "server": lambda: [server()],
    "hostile": lambda: [hostile()],
    "busy": lambda: [busy()[0]],
    "wordy": lambda: [wordy()],
    "family": lambda: [*family(20), server()],
    "domains": lambda: [recording(nested(name=MARKUP.encode()), version=3)],
    "domains_only": lambda: [recording(start() + domains() + other_get(0, MIB, 2), version=3)],
    "empty": lambda: [recording(start())],
}


def data_of(page):
    return json.loads(re.search('<script id="data"[^>]*>(.*?)</script>', page, re.DOTALL)[1])


def rows(flat, width):
    return [flat[at : at + width] for at in range(0, len(flat), width)]


def output_of(tarn, data, *arguments):
    Path("7.tarn").write_bytes(data)
    return subprocess.run([tarn, *arguments, "7.tarn"], capture_output=True, check=True).stdout


def check_thinned(tarn):
    """What a page says of a long run is true, though it holds only a part."""
    data, history = busy()
    page = data_of(output_of(tarn, data, "report", "--format=html").decode())
    (timeline,) = page["timelines"]
    frames = rows(page["frames"], 5)
    stacks = [None] + [int(page["strings"][frames[s[1] - 1][0] - 1][-2]) for s in page["sites"]]

    assert 100 < len(timeline["moments"]) <= 256
    for time, live, *shares in timeline["moments"]:
        told = {stacks[site]: size for site, size in rows(shares, 2)}
        assert told == {stack: size for stack, size in enumerate(history[time]) if size}, time
        assert live == sum(history[time])
    peak = max(history, key=lambda time: sum(history[time]))
    assert max(timeline["moments"], key=lambda moment: moment[1])[0] == peak

    bins, level = [[0, 0]], 0
    for time, shares in history.items():
        if time // timeline["bin_ns"] == len(bins):
            bins.append([level, level])
        level = sum(shares)
        bins[-1] = [min(bins[-1][0], level), max(bins[-1][1], level)]
    assert [row[:2] for row in rows(timeline["bins"], 5)] == bins
    assert timeline["band_bytes"] == MIB // 16
    assert max(map(len, timeline["bands"])) == 12 * 16 // 4
    assert all(int(digit, 16) & 1 for digit in timeline["bands"][1][::4]), "each slot's first band"

    buffers = rows(json.loads(f"[{timeline['buffers']}]"), 7)
    assert len(buffers) == 100_000
    assert timeline["buffers_left_out"] == page["report"]["gets"] - 100_000
    time, end, live = timeline["whole_from"] + 1000, 0, 0
    for step, lifetime, size, *_ in buffers:
        end += step
        live += size * (end - lifetime <= time < end)
    assert live == sum(history[time])


def check_csv(tarn):
    """Each name is one field, which no spreadsheet takes for a formula."""
    expected = [
        MARKUP,
        "'" + HOSTILE[1],
        r"a;b 7\x0ac\x1b[2J\xe2\x80\xae",
        "' @SUM(1)",
        "'" + HOSTILE[4],
        r"\xff\xed\xa0\x80",
    ]
    for table in "buffers", "sites":
        text = output_of(tarn, hostile(), "export", "--format=csv", "--table", table).decode()
        named = [row for row in csv.DictReader(text.splitlines(), strict=True) if row["file"]]
        assert [row["site_name"] for row in named] == expected
        assert [row["file"] for row in named] == expected


if __name__ == "__main__":
    what, path = sys.argv[1:]
    random.seed(1)
    if what in CASES:
        Path(path).mkdir()
        for pid, file in enumerate(CASES[what](), 1):
            Path(path, f"{pid}.tarn").write_bytes(as_process(pid, file))
        for number, reading in enumerate(READINGS.get(what, [])):
            Path(path, "readings").mkdir(exist_ok=True)
            text = json.dumps(reading).encode()
            Path(path, "readings", f"{number}.json.gz").write_bytes(gzip.compress(text, 1))
    elif what == "data":
        json.dump(data_of(Path(path).read_text(encoding="utf-8")), sys.stdout)
    else:
        {"thinned": check_thinned, "csv": check_csv}[what](path)
