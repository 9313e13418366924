#!/usr/bin/env bats
# What tarn diff says of accounts and of other domains. findings.bats has the big buffers.
# shellcheck disable=SC2154  # run sets stderr, and the helper the sizes.

load ../helper

# compared BEFORE AFTER: of two cases of views.py. It writes diff.txt and diff.json.
compared() {
    [[ -d before ]] || views "$1" before
    [[ -d after ]] || views "$2" after
    "$TARN" diff before after -o diff.txt 2>warnings
    "$TARN" diff before after --format json -o diff.json 2>/dev/null
}

@test "diff names the owner that changed, though every line has moved" {
    compared service_fixed service
    assert_equal "$(head -n 8 diff.txt)" "Memory rose by 120 MiB, most of all in small blocks: remember (app.py)

    before      after      change  Memory at its highest
   306 MiB    426 MiB    +120 MiB  the container's charge
 ~68.0 MiB   ~188 MiB    +120 MiB  small blocks

    before      after      change  Owners
       0 B   ~128 MiB    +128 MiB  small blocks: remember (app.py)"
    assert_json diff.json ".account | [.before_bytes, .after_bytes] == [306 * $MiB, 426 * $MiB] and
        ([.kinds[].after_bytes] | add) == .after_bytes and
        [.kinds[] | select(.changed).kind] == [\"small_blocks\"] and
        [.owners[] | [.name, .after_bytes]] == [[\"remember (app.py)\", 128 * $MiB]]"
}

@test "a difference within the error of the estimates is no change" {
    compared service service_again
    assert_equal "$(head -n 1 diff.txt)" 'No call site and no type changed.'
    grep -q '~188 MiB   ~196 MiB  about same  small blocks' diff.txt
    assert_json diff.json '.account.owners == [] and all(.account.kinds[]; .changed | not)'
    assert_json diff.json '.domains == {at_peak: [], requested: [], live: []}'
}

@test "without readings on one side, diff compares the domains and says so" {
    views service_fixed before
    rm -r before/readings
    compared service_fixed service
    assert_contains "$(<warnings)" 'the first recording has no readings'
    assert_contains "$(head -n 1 diff.txt)" 'other allocations changed'
    grep -A 1 'at their peaks' diff.txt | grep -qF '+128 MiB  small_blocks (malloc): remember (app.py)'
    assert_json diff.json '.account == null and .domains.live == [] and
        [.domains.at_peak[] | [.kind, .domain, .name]] == [["small_blocks", "malloc", "remember (app.py)"]]'
}

@test "diff compares a device's memory, and keeps names as text" {
    compared hostile domains
    grep -qF '+8.00 MiB  device 1 (gpu): app' diff.txt
    run -1 grep $'\e' diff.txt
}

@test "a container's charge is not held against a sum of processes" {
    compared service crowded
    grep -q "the container's charge, then the processes' PSS" diff.txt
    run -1 grep '^Memory' diff.txt
}
