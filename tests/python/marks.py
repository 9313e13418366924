"""Makes nine cycles, in each of the module's ways."""

from contextlib import suppress

import tarn


def work():
    return bytearray(1 << 20)


@tarn.cycle("decorated")
def decorated():
    return work()


for label in ("naïve", "\ud800", "a\0b", 7):
    with tarn.cycle(label):
        work()
with suppress(KeyError), tarn.cycle():
    work()
    raise KeyError
assert len(decorated()) == len(decorated()) == 1 << 20
tarn.mark_begin("first")
work()
tarn.mark("second")
work()
tarn.mark_end()
print(tarn.active(), tarn.counters())
