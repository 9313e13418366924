#!/usr/bin/env bats
# What a rejected record holds must not reach the model through the sound ones after it.
# shellcheck disable=SC2154  # helper.bash sets MiB.

load ../helper

@test "an allocator's level is read after a segment that ends in a refusal from an unknown stack" {
    need python3
    PYTHONPATH=$BATS_TEST_DIRNAME python3 -B - >7-1.tarn <<'END'
import sys
from encoder import FIRST_LATER_EVENT as LEVEL, MIB, record
from synthetic import domains, get, recording, start

REFUSAL = LEVEL + 1
cut = start() + record(REFUSAL, 0, MIB, 2**32 - 1)
sound = start(9000) + domains() + record(LEVEL, 0, 1, MIB, MIB) + get(0, MIB)
sys.stdout.buffer.write(recording(cut, sound))
END
    "$TARN" report 7-1.tarn --format json >report.json
    assert_json report.json ".truncated and .peak_live_bytes == $MiB"
}
