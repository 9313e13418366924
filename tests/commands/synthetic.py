"""Writes recordings byte by byte, for what the recorder cannot be made to write on demand.

`synthetic.py CASE PATH` writes one of the cases below; those of CHECKS take tarn's path.
"""

import json
import os
import random
import subprocess
import sys
from pathlib import Path

from encoder import (
    ADAPTER,
    ARENA,
    DEVICE,
    DOMAIN,
    EXITED,
    F32,
    FIRST_LATER_EVENT,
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
    SMALL_BLOCKS,
    SOURCE,
    SOURCES,
    SPILL,
    STACK,
    START,
    STATE,
    THREAD,
    TYPE,
    WORKSPACE_HIT,
    difference_coded,
    header,
    numbers,
    record,
)


def start(time=0, continues=0, module=b"/nowhere/app", command=b"app\0--fast\0", stacks=3, limit=0):
    """Stack N is the single frame app+0xN0."""
    out = record(START, time, continues, 65536, 0, limit, tail=command)
    out += record(MODULE, 1, random.getrandbits(40), 2, tail=b"\xab\xcd" + module)
    for stack in range(1, stacks + 1):
        out += record(STACK, stack, tail=numbers(1, 16 * stack))
    return out + record(TYPE, 1, F32, tail=numbers(512, 512))


def get(slot, size, stack=1, route=GROWTH, kind=0, resized=None):
    fresh, origin = size * (route == GROWTH), [] if resized is None else [0, resized + 1]
    return record(GET, 1000, slot, size, route, stack, 0, kind, 0, fresh, *origin)


def reclaim(slot, stack=3):
    return record(RECLAIM, 1000, slot, stack)


def live(slot, size, stack=1):
    return record(LIVE, slot, size, GROWTH, stack)


def recording(*segments, sequences=(1, 2, 3, 4), flags=EXITED, version=1):
    if version in (2, 3):
        segments = [difference_coded(segment) for segment in segments]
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


def domains(name=b"tensors"):
    """Domain 1 is sampled, 2 is an arena, and 3 a device."""
    return (
        record(DOMAIN, 1, SMALL_BLOCKS, 0, MIB, tail=b"malloc")
        + record(DOMAIN, 2, ARENA, tail=name)
        + record(DOMAIN, 3, DEVICE, 1, tail=b"gpu")
    )


def other_get(slot, size, domain, stack=1, weight=0, parent=None):
    """It takes no time, so that the routed buffers' times stay as they are without it."""
    inside = 0 if parent is None else parent + 1
    return record(GET, 0, slot, size, 0, stack, *[0] * 6, domain, weight, inside, 0x7F00 + slot)


def other_live(slot, size, domain, stack=1, weight=0, parent=None):
    inside = 0 if parent is None else parent + 1
    return record(LIVE, slot, size, 0, stack, *[0] * 7, domain, weight, inside)


def other_reclaim(slot):
    return record(RECLAIM, 0, slot, 3)


def nested(**how):
    """Two tensors lie in routed buffers. The second buffer ends first, and its slot is reused."""
    return b"".join(
        [
            start(stacks=5, limit=1 << 30),
            domains(**how),
            get(0, 4 * MIB),
            get(1, 4 * MIB),
            other_get(2, MIB, 2, stack=4, parent=0),
            other_get(3, 2 * MIB, 2, stack=5, parent=1),
            record(RETYPE, 0, 2, 1),
            other_get(4, 64, 1, stack=4, weight=MIB),
            other_get(5, 256, 1, stack=5, weight=2 * MIB),
            other_reclaim(4),
            reclaim(1),
            other_get(1, 8 * MIB, 3, stack=4),
            get(4, MIB, route=WORKSPACE_HIT),
        ]
    )


def nested_snapshot(continues):
    """It lists a tensor before its parent."""
    return b"".join(
        [
            start(9000, continues, stacks=5),
            domains(),
            other_live(2, MIB, 2, stack=4, parent=0),
            other_live(3, 2 * MIB, 2, stack=5),
            other_live(5, 256, 1, stack=5, weight=2 * MIB),
            other_live(1, 8 * MIB, 3, stack=4),
            live(0, 4 * MIB) + live(4, MIB) + record(STATE, 9 * MIB),
            other_reclaim(3),
        ]
    )


def many_domains():
    out = start(stacks=50) + get(0, MIB)
    for domain in range(1, 257):
        out += record(DOMAIN, domain, 99, tail=b"%d" % domain + b"n" * 100)
        out += b"".join(other_get(50 * domain + n, MIB, domain, 1 + n) for n in range(50))
    return recording(out, version=3)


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
    "later_event": lambda: recording(
        start() + record(FIRST_LATER_EVENT + 99, 5000, 1) + record(99, 70000) + get(0, MIB),
        version=3,
    ),
    "domains": lambda: recording(nested(), version=3),
    "domains_continued": lambda: recording(nested(), nested_snapshot(1), version=3),
    "domains_window": lambda: recording(nested_snapshot(1), sequences=(5,), version=3),
    "domains_only": lambda: recording(start() + domains() + other_get(0, MIB, 2), version=3),
    "domains_leak": lambda: requests(with_others=True),
    "devices": lambda: recording(
        start()
        + b"".join(record(DOMAIN, n, DEVICE, 4 - n, tail=b"gpu") for n in (1, 2, 3))
        + b"".join(other_get(n, MIB, n) for n in (1, 2, 3)),
        version=3,
    ),
    "odd_domain": lambda: recording(nested(name=b'</script>\x1b[2J"\n\xff'), version=3),
    "many_domains": many_domains,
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
    for domain in result["domains"]:
        assert sum(site["bytes_at_peak"] for site in domain["sites"]) == domain["peak_live_bytes"]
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


def contradictions(tarn):
    """Each of these ends the reading, after the one allocation before it."""
    sound = start() + domains() + other_get(0, MIB, 2)
    for wrong in [
        other_get(1, MIB, 4),
        other_get(1, MIB, 1 << 32 | 1),
        other_get(0, MIB, 1),
        get(0, MIB),
        other_get(1, MIB, 1, stack=9),
        other_get(1, 1 << 60, 1, weight=1),
        other_get(1, 1, 1, weight=2**64 - 1),
        other_get(1, 1, 1, weight=1 << 56),
        other_get(1, MIB, 1, parent=1),
        other_get(1, MIB, 1, parent=1 << 40),
        other_reclaim(0) + other_get(1, MIB, 1, parent=0),
        other_reclaim(0) + other_reclaim(0),
        other_live(1, MIB, 1),
        start() + other_live(1, MIB, 2, parent=5),
        record(DOMAIN, 0),
        record(DOMAIN, 257),
        record(FIRST_LATER_EVENT, 1 << 63),
    ]:
        result = report(tarn, recording(sound + wrong + other_get(9, MIB, 2), version=3))
        assert result["truncated"], wrong
        assert [domain["allocations"] for domain in result["domains"]] == [1], wrong
    whole = recording(nested(), version=3)
    for place in range(HEADER_SIZE, len(whole)):
        report(
            tarn,
            whole[:place] + bytes([whole[place] ^ random.randrange(1, 256)]) + whole[place + 1 :],
        )


def requests(with_others):
    """Twelve requests that leak. Other allocations come in between, and take turns in the slots.

    Some of them become routed buffers through realloc.
    """
    out, free, others = [start(stacks=5), domains()], list(range(60, -1, -1)), []

    def interleave(parent=None):
        if with_others and len(others) < 20:
            others.append(free.pop())
            size = random.randint(1, 8 * MIB)
            out.append(
                other_get(
                    others[-1], size, random.randint(1, 3), random.randint(3, 5), parent=parent
                )
            )
        if others and random.random() < 0.8:
            free.append(others.pop(random.randrange(len(others))))
            out.append(other_reclaim(free[-1]))

    for _ in range(12):
        slots = []
        for size, stack in (3 * MIB, 1), (5 * MIB, 1), (MIB, 2):
            slots.append(free.pop())
            out.append(get(slots[-1], size, stack, resized=others[-1] if others else None))
            interleave(parent=slots[-1])
        for slot in slots[:2]:
            out.append(reclaim(slot))
            free.append(slot)
            interleave()
    return recording(b"".join(out), version=3)


def interleaved(tarn):
    """Whatever speaks of routed buffers says the same with other allocations as without."""

    def outputs(data):
        result = report(tarn, data)
        assert result["cycles"]["count"] == 12
        assert result["findings"][0]["kind"] == "leak"
        found = [len(result.pop("domains")), result]
        for words in [
            "replay",
            "replay --limit 12M",
            "tune",
            "check --max-peak 1G --max-leak 1G",
            "export --format folded --by churn",
            "export --format pprof",
            "export --format csv --table sites",
            "export --format csv --table types",
            "export --format csv",
        ]:
            done = subprocess.run([tarn, *words.split(), "7.tarn"], capture_output=True, check=True)
            # Buffers that are never freed come in the order of their slots.
            found.append(sorted(done.stdout.splitlines()))
        return found

    plain, mixed = outputs(requests(with_others=False)), outputs(requests(with_others=True))
    assert (plain[0], mixed[0]) == (0, 3)
    for alone, beside in zip(plain[1:], mixed[1:], strict=True):
        assert alone == beside, (alone, beside)


CHECKS = {check.__name__: check for check in (mangle, model, contradictions, interleaved)}

if __name__ == "__main__":
    case, path = sys.argv[1:]
    random.seed(path if case in CASES else 1)
    if case in CASES:
        Path(path).parent.mkdir(exist_ok=True)
        Path(path).write_bytes(CASES[case]())
    else:
        CHECKS[case](path)
