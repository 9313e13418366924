#!/usr/bin/env bats
# Cycles from marks and from repetition, and what sites are named after.
# shellcheck disable=SC2154  # The helper sets the units.

load ../helper

# analysed CASE FILTER
analysed() {
    need python3
    python3 -B "$BATS_TEST_DIRNAME/cycles.py" "$1" 7.tarn
    bounded "$TARN" report 7.tarn --format json -o report.json 2>/dev/null
    assert_json report.json "$2" || fail "$1: $(jq -c '.cycles | .list |= .[:4]' report.json)"
}

@test "the outer period is found, and what comes before and after is in no cycle" {
    analysed fixed '.cycles | .count == 20 and .source == "repetition" and
        [.loading, .warm_up, .steady | [.cycles, .gets]] == [[0, 80], [1, 13], [19, 247]]'
    assert_json report.json "all(.cycles.list[]; .gets == 13 and .requested_bytes == 31 * $MiB)"
}

@test "requests count whichever loop makes them" {
    analysed warmed '.cycles.count == 20'
}

@test "requests are found by site where their shapes and lengths vary" {
    analysed varied '.cycles.count == 20'
    analysed uneven '.cycles.count == 20'
}

@test "requests are found where threads interleave" {
    analysed interleaved '.cycles.count == 40'
}

@test "a model that loads weight by weight is neither cycles nor a leak" {
    analysed long_loading '.cycles.count == 20 and all(.findings[]; .kind != "leak")'
}

@test "a library that keeps a buffer now and then, ever more rarely, does not leak" {
    analysed now_and_then 'all(.findings[]; .kind != "leak")'
    analysed slowing 'all(.findings[]; .kind != "leak")'
    analysed every_tenth ".findings[0] | .kind == \"leak\" and (.bytes_per_cycle * 100 / $MiB | round) == 10"
}

@test "cycles beyond the window and the list all count" {
    analysed many '.cycles | .count == 45000 and .steady.gets == 44999 * 13 and (.list | length) == 1000'
}

@test "what does not repeat is all loading" {
    analysed once '.cycles | .count == 0 and .source == "none" and .loading.gets == 8'
}

@test "concurrent cycles stay apart, and a worker's gets go to the only open one" {
    analysed concurrent "[.cycles.list[] | [.thread, .label, .requested_bytes / $MiB]] ==
        [[1, \"one\\\\xff\", 3], [2, \"two\", 36]] and .cycles.loading.requested_bytes == 64 * $MiB"
    analysed many_threads '.cycles | .count == 20000 and .steady.gets == 19999'
}

@test "the program's marks win over an adapter's, and those over repetition" {
    analysed adapter '.cycles | .source == "adapter" and [.list[].label] == ["Run", "Run", "Run", "Run"]'
    analysed both '.cycles | .source == "marks" and [.list[].gets] == [2, 2, 2] and .loading.gets == 2'
}

@test "a server's requests win over calls, and calls count whatever they get" {
    analysed server '.cycles | .source == "server" and .count == 7 and .loading.gets == 80'
    analysed calls '.cycles | .source == "calls" and .count == 20'
}

@test "a doubtful count is withheld, and its cycles stay" {
    for case in parts warm_up_calls; do
        analysed "$case" '.cycles | .count == 0 and .doubtful_count == 20 and (.list | length) == 20'
    done
    "$TARN" report 7.tarn | grep -E '^Requests +not counted'
}

@test "imports that repeat do not hide the leak of the requests after them" {
    analysed after_imports 'any(.findings[]; .kind == "leak" and .bytes > 250 * 1048576)'
    analysed after_even_imports 'any(.findings[]; .kind == "leak" or .kind == "inconclusive")'
}

@test "a timer's ticks neither clear a leak between two of them nor count as requests" {
    for case in leak_{between_ticks,in_few,then_ticks,then_idle,freed_at_exit,after_spike}; do
        analysed "$case" 'any(.findings[]; .kind == "leak" or .kind == "inconclusive")'
    done
    analysed between_ticks '(.cycles.count | . == 0 or . == 100) and
        all(.findings[]; .kind != "leak" and .kind != "inconclusive")'
}

@test "what the last request or the program's end holds for a moment is no pile" {
    for case in longest_last sorted ended_inside epilogue; do
        analysed "$case" 'all(.findings[]; .kind != "leak" and .kind != "inconclusive")'
    done
}

@test "the layers of one long request are not counted as requests" {
    analysed overlong_last '.cycles.count | . == 0 or . == 9'
}

@test "a master that loads the weights for its worker does not leak them" {
    need python3
    python3 -B "$BATS_TEST_DIRNAME/cycles.py" preloading rec
    "$TARN" report rec --format json -o report.json
    assert_json report.json '.cycles.count == 50 and
        all(.findings[]; .kind != "leak" and .kind != "inconclusive")'
}

@test "what happens every few requests is not counted in their place" {
    analysed seldom '.cycles.count | . == 0 or . == 600'
}

@test "a site is named after the user's line of Python, or else the model's" {
    analysed python '[.sites[] | [.name, .line]] == [["f6", 6], ["f2", 2]]'
}

@test "a program's own wrappers are passed over when several functions call them" {
    "$TARN" record -o rec "$BUILD/examples/serve" 2 >/dev/null
    "$TARN" report rec --format json -o report.json
    assert_json report.json '[.sites[].name] | any(. == "pointwise_conv") and all(test("alloc") | not)'
    assert_json report.json '.cycles.count == 3'
}

@test "a decorated async def stays one, and its cycle holds the work" {
    PYTHONPATH=$TOP/python "$TARN" record -o rec -- python3 -B - <<'END'
import asyncio, inspect, tarn

@tarn.cycle("embed")
async def embed(size):
    return len(bytearray(size))

assert inspect.iscoroutinefunction(embed)
assert [asyncio.run(embed(1 << 20)) for _ in range(3)] == 3 * [1 << 20]
END
    "$TARN" report rec --format json >report.json
    assert_json report.json '[.cycles.list[] | [.label, .gets]] == [range(3) | ["embed", 1]]'
}
