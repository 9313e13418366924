"""Writes recordings whose cycles are known: `cycles.py CASE PATH`."""

import random
import struct
import sys
from pathlib import Path

import synthetic
from encoder import MARK, MIB, SOURCE, SOURCES, STACK, THREAD, WORKSPACE_HIT, numbers, record

BEGIN, END, NEXT = range(3)
PROGRAM, ADAPTER, SERVER, MODEL_CALL, PART = range(5)
INPUT, FIRST, SECOND, WEIGHT, COPY, OTHER_INPUT, OTHER_FIRST, OTHER_SECOND = range(1, 9)


def get(slot, size, stack):
    return synthetic.get(slot, size, stack, WORKSPACE_HIT)


def use(slot, size, stack=FIRST):
    return get(slot, size, stack) + synthetic.reclaim(slot)


def mark(edge, origin=PROGRAM, label=b""):
    return record(MARK, 1000, edge, origin, tail=label)


def on(thread, *events):
    return record(THREAD, thread) + b"".join(events)


def loading(weights=40):
    """Each weight is read, copied and kept."""
    sizes = [random.randint(1, 9) * MIB + 7 for _ in range(weights)]
    return b"".join(use(0, size, COPY) + get(100 + n, size, WEIGHT) for n, size in enumerate(sizes))


def request(size=MIB, layers=6, slot=0, sites=(INPUT, FIRST, SECOND)):
    events = [get(slot, size, sites[0])]
    for _ in range(layers):
        events += [use(slot + 1, 2 * size, sites[1]), use(slot + 1, 3 * size, sites[2])]
    return [*events, synthetic.reclaim(slot)]


def serve(count, draw=dict):
    return b"".join(b"".join(request(**draw())) for _ in range(count))


def varied():
    return {"size": random.randint(MIB, 9 * MIB)}


def after_imports(imports, timer):
    """Imports free more than the leaking requests do, and share a site and a timer with them."""
    out = b"".join(use(0, size, COPY) for size in imports[:-3])
    for size in imports[-3:]:
        out += use(0, size, COPY) + use(0, 2 * MIB) + use(0, 5 * MIB, OTHER_FIRST)
    for number in range(100):
        out += use(0, 2 * MIB) * 6 + get(100 + number, 3 * MIB, WEIGHT)
        out += use(0, 5 * MIB, OTHER_FIRST) if number in timer else b""
    return out


TICK = use(0, 5 * MIB, OTHER_FIRST)


def ticking(count):
    """Imports or idle work, with a timer's tick after every hundredth buffer."""
    return b"".join(
        use(0, random.randint(MIB, 2 * MIB), COPY) + (use(0, MIB) + TICK if n % 100 == 0 else b"")
        for n in range(count)
    )


def unticked(count=100, keep=get):
    """Requests that the timer does not interrupt."""
    return b"".join(use(0, MIB) * 6 + keep(100 + n, 3 * MIB, WEIGHT) for n in range(count))


def free_all(first, count):
    return b"".join(synthetic.reclaim(first + n) for n in range(count))


def generation(steps):
    """One request, which holds a buffer from each of its steps."""
    held = b"".join(use(1, 2 * MIB) + get(10 + n, 4 * MIB, SECOND) for n in range(steps))
    return get(0, MIB, INPUT) + held + free_all(10, steps) + synthetic.reclaim(0)


def preloading(folder):
    """A master loads weights and waits, while its worker serves."""
    Path(folder).mkdir()
    for pid, parent, clock, events in (
        (7, 1, 0, loading()),
        (8, 7, 10**9, (mark(NEXT) + serve(1)) * 50),
    ):
        data = bytearray(synthetic.recording(synthetic.start(stacks=8) + events))
        struct.pack_into("<2I2Q", data, 16, pid, parent, clock, clock)
        Path(folder, f"{pid}.tarn").write_bytes(data)


def interleaved():
    queues = [
        [event for _ in range(10) for event in request(slot=10 * thread, **varied())]
        for thread in range(4)
    ]
    out = loading()
    while busy := [thread for thread, queue in enumerate(queues) if queue]:
        thread = random.choice(busy)
        out += on(thread + 1, queues[thread].pop(0))
    return out


def concurrent():
    """Thread 3 makes no marks. Its first get has one open cycle to go to, and its second two."""
    return b"".join(
        [
            on(1, use(0, 64 * MIB), mark(BEGIN, label=b"one\xff"), use(0, MIB)),
            on(3, use(0, 2 * MIB)),
            on(2, mark(BEGIN, label=b"two"), use(0, 4 * MIB), mark(BEGIN), mark(END)),
            on(3, use(0, 8 * MIB)),
            on(1, mark(END), use(0, 16 * MIB), mark(END)),
            on(2, use(0, 32 * MIB), mark(END)),
        ]
    )


def stacks(*files):
    """Stack 9 is a line in each of these files, and stack 10 all but the last."""
    out = b""
    for number, file in enumerate(files, 1):
        out += record(SOURCE, number, number, tail=b"f%d\0%s" % (number, file))
    frames = [numbers(SOURCES, number) for number in range(1, len(files) + 1)]
    out += record(STACK, 9, tail=b"".join(frames)) + record(STACK, 10, tail=b"".join(frames[:-1]))
    return out + get(0, 2 * MIB, 9) + get(1, MIB, 10)


def keeping(requests, kept_in):
    """These requests each keep a buffer."""
    return b"".join(
        mark(NEXT) + serve(1) + (get(100 + n, MIB, WEIGHT) if n in kept_in else b"")
        for n in range(requests)
    )


CALL = mark(BEGIN, ADAPTER, b"Run") + use(0, MIB) + mark(END, ADAPTER)
OTHER_SITES = (OTHER_INPUT, OTHER_FIRST, OTHER_SECOND)
CASES = {
    "fixed": lambda: loading() + serve(20) + use(0, 99 * MIB, COPY),
    "warmed": lambda: loading() + serve(3, lambda: {"sites": OTHER_SITES}) + serve(17),
    "varied": lambda: loading() + serve(20, varied),
    "uneven": lambda: loading() + serve(20, lambda: {**varied(), "layers": random.randint(2, 30)}),
    "long_loading": lambda: loading(500) + serve(20, lambda: {"layers": 1}),
    "interleaved": interleaved,
    "many": lambda: loading() + serve(1) * 45000,
    "once": lambda: b"".join(use(0, MIB + site, site) for site in range(1, 9)),
    "concurrent": concurrent,
    "adapter": lambda: serve(9) + CALL * 4,
    "both": lambda: CALL * 2 + (mark(NEXT) + CALL * 2) * 3,
    "server": lambda: loading() + (mark(NEXT, SERVER) + (mark(NEXT, MODEL_CALL) + CALL) * 2) * 7,
    "after_imports": lambda: after_imports(
        random.sample(range(MIB, 2 * MIB), 1500), (0, 19, 45, 76, 99)
    ),
    "after_even_imports": lambda: after_imports([MIB] * 900, (99,)),
    "between_ticks": lambda: ticking(900) + unticked(keep=use) + TICK,
    "leak_between_ticks": lambda: ticking(900) + unticked() + TICK,
    "leak_in_few": lambda: ticking(3000) + unticked(20),
    "leak_then_ticks": lambda: ticking(900) + unticked() + TICK * 10,
    "leak_then_idle": lambda: ticking(900) + unticked() + ticking(300),
    "leak_freed_at_exit": lambda: ticking(900) + unticked() + free_all(100, 100) + TICK,
    "leak_after_spike": lambda: (
        ticking(300) + use(1, 400 * MIB, SECOND) + ticking(600) + unticked() + TICK
    ),
    "longest_last": lambda: (
        loading() + b"".join(generation(random.randint(4, 10)) for _ in range(29)) + generation(16)
    ),
    "sorted": lambda: loading() + b"".join(generation(4 + n // 2) for n in range(30)),
    "ended_inside": lambda: (
        loading()
        + generation(10) * 20
        + b"".join(use(1, 2 * MIB) + get(10 + n, 4 * MIB, SECOND) for n in range(9))
    ),
    "epilogue": lambda: (
        loading()
        + serve(50)
        + b"".join(get(10 + n, 3 * MIB, OTHER_SECOND) for n in range(8))
        + free_all(10, 8)
    ),
    "overlong_last": lambda: loading() + serve(8) + b"".join(request(layers=40)),
    "calls": lambda: loading() + (mark(NEXT, MODEL_CALL) * 5 + serve(1)) * 4,
    "parts": lambda: loading() + (mark(NEXT, PART) * 3 + serve(1)) * 20,
    "warm_up_calls": lambda: loading() + mark(NEXT, MODEL_CALL) * 3 + serve(20),
    "seldom": lambda: (b"".join(use(0, MIB) for _ in range(50)) + use(0, 9 * MIB, COPY)) * 12,
    "many_threads": lambda: b"".join(on(n, mark(NEXT), use(0, MIB)) for n in range(1, 20001)),
    "now_and_then": lambda: keeping(10, {0, 2, 3, 7}),
    "slowing": lambda: keeping(30, {0, 1, 2, 3, 4, 6, 8, 11, 17, 27}),
    "every_tenth": lambda: keeping(2000, range(0, 2000, 10)),
    "python": lambda: stacks(
        b"/env/lib/python3.12/site-packages/torch/nn/linear.py",
        b"/usr/lib/python3/dist-packages/bert/model.py",
        b"<frozen runpy>",
        b"/usr/lib/python3.12/threading.py",
        b"/env/bin/gunicorn",
        b"/srv/app.py",
    ),
}

if __name__ == "__main__":
    case, path = sys.argv[1:]
    random.seed(1)
    if case == "preloading":
        preloading(path)
    else:
        Path(path).write_bytes(synthetic.recording(synthetic.start(stacks=8) + CASES[case]()))
