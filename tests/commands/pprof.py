"""`pprof.py FILE...` holds each profile to what Parca demands of one, and prints its time.

The rules are those of Parca's ValidatePprofProfile, and what its normalizer takes for granted.
The numbers are the fields of pprof's profile.proto.
"""

import gzip
import sys
from collections import defaultdict
from pathlib import Path


def varints(stream):
    value = shift = 0
    for byte in stream:
        value, shift = value | (byte & 127) << shift, shift + 7
        if byte < 128:
            yield value
            value = shift = 0


def message(data):
    fields, stream = defaultdict(list), iter(data)
    numbers = varints(stream)
    for tag in numbers:
        assert tag & 7 in (0, 2)
        value = next(numbers)
        fields[tag >> 3].append(bytes(next(stream) for _ in range(value)) if tag & 7 else value)
    return fields


def check(profile):
    strings = [text.decode() for text in profile[6]]
    assert strings[0] == ""
    samples, mappings, locations, functions = (list(map(message, profile[n])) for n in (2, 3, 4, 5))
    for items in mappings, locations, functions:
        assert [item[1] for item in items] == [[n + 1] for n in range(len(items))]
    for items, texts in (mappings, (5, 6)), (functions, (2, 3, 4)):
        assert all(item[field][0] < len(strings) for item in items for field in texts)
    for location in locations:
        assert location[2][0] <= len(mappings)
        assert location[4], "Parca would look for the binary"
        assert all(1 <= message(line)[1][0] <= len(functions) for line in location[4])

    def types(field):
        return [
            f"{strings[one[1][0]]}/{strings[one[2][0]]}" for one in map(message, profile[field])
        ]

    go = ["alloc_objects/count", "alloc_space/bytes", "inuse_objects/count", "inuse_space/bytes"]
    assert types(1)[:4] == go
    assert types(11) == ["space/bytes"]
    assert profile[12][0] > 0
    assert not profile[10], "with a duration, it would be a difference between two profiles"
    for sample in samples:
        assert len(list(varints(sample[2][0]))) == len(profile[1])
        assert all(1 <= number <= len(locations) for number in varints(sample[1][0]))
    return profile[9][0]


for path in sys.argv[1:]:
    print(path, check(message(gzip.decompress(Path(path).read_bytes()))))
