"""Writes the recordings of containers that have the same pids, and clocks that overlap.

`fleets.py FOLDER[,KEY=VALUE...]...` adds a container to each folder; the keys are those of `write`.
"""

import gzip
import json
import struct
import sys
from pathlib import Path

from encoder import EXITED, GET, GROWTH, MARK, MARK_NEXT, MIB, SAMPLE, START, record
from synthetic import recording
from views import HEAP, SECOND, get, python_site, reclaim


def write(
    folder,
    size=100,
    seconds=40,
    load=1,
    leak=0,
    files=50,
    start=0,
    boot=0,
    killed=0,
    command="app",
    keeper="remember",
    settings="",
    cached=0,
):
    """It loads `size` MiB in `load` seconds, and serves a request that keeps `leak` MiB in each.

    The function `keeper` keeps those, and two files have `cached` MiB each in the page cache.
    """
    folder.mkdir(parents=True, exist_ok=True)
    number = len(list(folder.glob("*.tarn"))) + 1
    words = command.replace(" ", "\0").encode() + b"\0"
    out = record(START, 0, 0, 65536, 0, 0, 0, 0, HEAP, 1 << 34, number, tail=words)
    for site, name in enumerate([b"free", b"load", b"forward", keeper.encode()], 3):
        out += python_site(site, name, b"/srv/app.py")
    zero, held = (1000 + start) * SECOND + boot * SECOND // 100, 0
    (folder / "readings").mkdir(exist_ok=True)
    for second in range(1, seconds + 1):
        more, site = (size // load, 4) if second <= load else (leak, 6)
        if second > load:
            out += record(MARK, 0, MARK_NEXT, 0, tail=b"predict")
            out += get(0, MIB, 5, delay=0) + reclaim(0, 0)
        if more:
            route = GROWTH, site, 256 * (1 + held), 0, 0, more * MIB
            out += record(GET, 0, second, more * MIB, *route, *[0] * 5, HEAP + (1 + held) * MIB)
        held += more
        out += record(SAMPLE, SECOND, (held + 10) * MIB, 50 * MIB)
        time = zero + second * SECOND - SECOND // 10
        span = [HEAP + MIB, held * MIB]
        process = {"pid": 7, "name": "app", "started": zero, "time": time}
        process |= {"areas": [*span, 0, 0], "runs": [*span, held * MIB, 0]}
        cache = (files + 2 * cached) * MIB
        charge = {"total": held * MIB + cache, "cache": cache, "mapped": files * MIB}
        logs = [{"path": f"/{name}.log", "stored": cached * MIB} for name in "ab" if cached]
        reading = {
            "version": 1,
            "time": time,
            "container": {**charge, "limit": 512 * MIB},
            "processes": [process],
            "files": [{"path": "/lib/libm.so", "mapped": 50 * MIB, "resident": 50 * MIB}, *logs],
            "settings": settings,
        }
        last = reading | {"time": time + SECOND, "is_last": 1, "kills": killed, "processes": []}
        for one in [reading, last] if second == seconds else [reading]:
            path = folder / "readings" / f"{one['time']}.json.gz"
            path.write_bytes(gzip.compress(json.dumps(one).encode(), 1))
    data = recording(out, flags=0 if killed else EXITED, version=3)
    clocks = struct.pack("<2Q", 10**18 + boot * 10**14 + zero, zero)
    (folder / f"7-{number}.tarn").write_bytes(data[:24] + clocks + data[40:])


for container in sys.argv[1:]:
    name, *pairs = container.split(",")
    settings = dict(pair.split("=", 1) for pair in pairs)
    write(Path(name), **{key: int(v) if v.isdigit() else v for key, v in settings.items()})
