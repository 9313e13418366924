"""Writes recordings byte by byte, for what the recorder cannot be made to write on demand.

`synthetic.py CASE PATH` writes one of the cases below; `mangle` and `model` also run tarn.
"""

import json
import os
import random
import subprocess
import sys
from pathlib import Path

from encoder import (
    ADAPTER,
    EXITED,
    F32,
    GET,
    GROWTH,
    HEADER_SIZE,
    LIVE,
    MARK,
    MIB,
    MODULE,
    OBSERVED,
    POOL_HIT,
    RECLAIM,
    RELEASE,
    RETYPE,
    SAMPLE,
    SOURCE,
    SOURCES,
    SPILL,
    STACK,
    START,
    STATE,
    THREAD,
    TYPE,
    WORKSPACE_HIT,
    header,
    numbers,
    record,
)


def start(time=0, continues=0, module=b"/nowhere/app", command=b"app\0--fast\0", stacks=3):
    """Stack N is the single frame app+0xN0."""
    out = record(START, time, continues, 65536, tail=command)
    out += record(MODULE, 1, random.getrandbits(40), 2, tail=b"\xab\xcd" + module)
    for stack in range(1, stacks + 1):
        out += record(STACK, stack, tail=numbers(1, 16 * stack))
    return out + record(TYPE, 1, F32, tail=numbers(512, 512))


def get(slot, size, stack=1, route=GROWTH, kind=0):
    return record(GET, 1000, slot, size, route, stack, 0, kind, 0, size * (route == GROWTH))


def reclaim(slot, stack=3):
    return record(RECLAIM, 1000, slot, stack)


def live(slot, size, stack=1):
    return record(LIVE, slot, size, GROWTH, stack)


def recording(*segments, sequences=(1, 2, 3, 4), flags=EXITED, version=1):
    table = zip(sequences, map(len, segments), strict=False)
    return header(table, flags, version) + b"".join(segments)


def story(**how):
    """The peak is 5 MiB: 1 from stack 1 and 4 from stack 2. Stack 1 holds more at other times."""
    return b"".join(
        [
            start(**how),
            record(THREAD, 7),
            get(0, 3 * MIB),
            reclaim(0),
            get(0, MIB, route=WORKSPACE_HIT, kind=1),
            get(1, 4 * MIB, stack=2),
            reclaim(1),
            record(RELEASE, 1000, 1, 6 * MIB),
            get(1, MIB, route=SPILL, kind=1),
        ]
    )


def second_segment(continues):
    snapshot = live(0, MIB) + live(1, MIB) + record(STATE, 2 * MIB)
    return start(9000, continues) + snapshot + reclaim(0) + get(0, MIB // 2, route=POOL_HIT)


def adapted():
    """A line of Python gets the peak's one buffer, which learns its type afterwards."""
    return b"".join(
        [
            start(),
            record(ADAPTER, 0, tail=b"numpy\0no such symbol"),
            record(SOURCE, 1, 88, tail=b"forward\0/srv/model.py"),
            record(STACK, 4, tail=numbers(SOURCES, 1, 1, 16)),
            record(MARK, 1000, 2, 0, tail=b"label"),
            get(0, MIB, stack=4),
            record(SAMPLE, 1000, 3 * MIB, MIB, 10, 1),
            record(RETYPE, 1000, 0, 1),
            record(ADAPTER, 1, tail=b"numpy\0v2"),
            reclaim(0),
        ]
    )


def crowded():
    events = [get(slot, MIB + slot, 1 + slot % 50, slot % 4) for slot in range(100)]
    events += [reclaim(slot, 1 + slot % 40) for slot in range(50)]
    return recording(start(module=b"/" + b"n" * 200, stacks=50) + b"".join(events))


def many_sizes():
    return recording(start() + b"".join(get(0, MIB + n) + reclaim(0) for n in range(30000)))


CASES = {
    "story": lambda: recording(story()),
    "observed": lambda: recording(start() + get(0, MIB, route=SPILL), flags=OBSERVED),
    "newer": lambda: recording(story(), version=99),
    "extended": lambda: recording(
        story()
        + record(99, *range(40), tail=b"?")
        + record(TYPE, 2, 200)
        + record(RELEASE, 0, 99, 4096)
        + record(MARK, 0, 99)
        + get(5, MIB, kind=2)
    ),
    "adapted": lambda: recording(adapted()),
    "continued": lambda: recording(second_segment(1), story(), sequences=(2, 1)),
    "window": lambda: recording(second_segment(1), sequences=(5,)),
    "paused": lambda: recording(story() + start(9000) + live(1 << 50, MIB // 2, stack=2)),
    "double_reclaim": lambda: recording(story() + reclaim(1) + reclaim(1) + get(9, MIB)),
    "odd_names": lambda: recording(
        story(module=b'/\x1b[2J"\\\n\xff\xed\xa0\x80\xc2\x9b\xc3\xa9', command=b"\x1b]0;\xfe")
    ),
    "fifo_module": lambda: recording(story(module=os.fsencode(Path.cwd() / "fifo"))),
    "crowded": crowded,
    "many_sizes": many_sizes,
}


def report(tarn, data):
    Path("7.tarn").write_bytes(data)
    command = [tarn, "report", "7.tarn", "--format", "json"]
    done = subprocess.run(command, capture_output=True, timeout=60, check=False)
    if done.returncode == 1:
        assert done.stderr.startswith(b"tarn: 7.tarn: "), done.stderr
        assert done.stderr.count(b"\n") == 1, done.stderr
        return None
    assert done.returncode == 0, (done, data)
    result = json.loads(done.stdout)
    for items in result["sites"], result["types"]:
        assert sum(item["bytes_at_peak"] for item in items) == result["peak_live_bytes"], data
    return result


def mangle(tarn):
    whole = recording(story(), second_segment(1))
    gets = [0]
    for cut in range(len(whole)):
        result = report(tarn, whole[:cut])
        assert (result is None) == (cut < HEADER_SIZE), cut
        if result:
            assert result["truncated"], cut
            gets.append(result["gets"])
    assert gets == sorted(gets)
    assert set(gets) == {0, 1, 2, 3, 4}
    for place in range(len(whole)):
        for mask in 0x80, 0xFF, random.randrange(1, 128):
            report(tarn, whole[:place] + bytes([whole[place] ^ mask]) + whole[place + 1 :])


def model(tarn):
    """Compares the peak's sites with a model that copies its state at every new peak."""
    for _ in range(30):
        data, held, peak = start(stacks=5), {}, []
        for _ in range(300):
            slot, size, stack = random.randrange(20), random.randint(1, MIB), random.randint(1, 5)
            if random.random() < 0.02:
                data += start(stacks=5) + live(slot, size, stack)
                held = {slot: (size, stack)}
            elif held.pop(slot, None):
                data += reclaim(slot)
            else:
                data += get(slot, size, stack)
                held[slot] = size, stack
            peak = max(peak, list(held.values()), key=lambda all_: sum(s for s, _ in all_))
        for site in report(tarn, recording(data))["sites"]:
            stack = site["frames"][0]["offset"] // 16
            assert site["bytes_at_peak"] == sum(size for size, at in peak if at == stack)
            assert site["live_bytes"] == sum(size for size, at in held.values() if at == stack)


if __name__ == "__main__":
    case, path = sys.argv[1:]
    random.seed(path if case in CASES else 1)
    if case in CASES:
        Path(path).parent.mkdir(exist_ok=True)
        Path(path).write_bytes(CASES[case]())
    else:
        {"mangle": mangle, "model": model}[case](path)
