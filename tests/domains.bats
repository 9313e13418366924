#!/usr/bin/env bats
# A new source of allocations needs only the event interface: see domains/adapter.c.
# shellcheck disable=SC2154  # helper.bash sets the units.

load helper

# records ARGUMENT...: leaves report.json and replay.json. Options come from variables.
records() {
    rm -rf rec
    LD_PRELOAD=$BIN/libtarn-made-up.so TARN_RECORD=rec bounded "$BIN/made_up_runtime" "$@" 2>errors
    assert_equal "$(<errors)" ''
    "$TARN" report rec --format json >report.json
    "$TARN" replay rec --format json >replay.json
    assert_json report.json '.truncated == false'
}

# has NAME FILTER
has() {
    assert_json report.json "any(.domains[]; .name == \"made-up $1\" and ($2))" ||
        fail "$(jq -c '.domains[] | del(.sites[].frames)' report.json)"
}

@test "the adapter includes nothing of the router or the heap" {
    assert_equal "$(grep '#include' "$TOP/tests/domains/adapter.c" | cut -d'"' -f2 | xargs)" \
        'os/sys.h trace/trace.h'
}

@test "the report shows a made-up domain's sites, and counts nothing twice" {
    records 10
    has '<arena>' '.kind == "arena" and .allocations == 11 and .requested_bytes == 1004096 and
        .nested_bytes == 1004096 and .live_bytes == 4096 and .peak_live_bytes == 104096'
    has '<arena>' '[.sites[] | [.name, .allocations, .live_bytes]] | sort ==
        [["carve_activation", 10, 0], ["carve_weights", 1, 4096]]'
    has cache ".estimated and .live_bytes == 512 * $KiB and .sites[0].name == \"fill_cache\""
    has device ".device == 3 and .live_bytes == 1000 * $MiB and .sites[0].name == \"upload\""
    assert_json report.json ".gets == 11 and .live_bytes == $MiB"
    assert_json replay.json '.exact and .gets == 11'
    run -0 "$TARN" report rec
    assert_contains "$output" 'made-up <arena>'
    assert_contains "$output" 'carve_activation (made_up_runtime.c:'
}

@test "a window keeps what other domains had live before it, and replays exactly" {
    TARN_WINDOW=64K records 30000 threads
    has '<arena>' '.live_bytes == 8192 and .nested_live_bytes == 8192 and .allocations < 60000'
    has device ".live_bytes == 1000 * $MiB and .sites[0].name == \"upload\""
    assert_json replay.json '.exact and .gets > 0'
}

@test "a forked child records its own allocations, and not its parent's" {
    records 10 fork
    has '<arena>' '.allocations == 22 and .live_bytes == 8192'
    has device ".allocations == 1 and .live_bytes == 1000 * $MiB"
}

@test "other domains are recorded under every backend" {
    for variable in TARN_OBSERVE TARN_GUARD; do
        (export "$variable=1" && records 10)
        has '<arena>' '.allocations == 11 and .nested_bytes == 1004096'
    done
}

# It is `made_up_runtime 10`, recorded.
@test "the sample of version 3 keeps its domains" {
    "$TARN" report "$TOP/tests/samples/domains-version-3.tarn" --format json >report.json
    has '<arena>' '.allocations == 11 and .nested_bytes == 1004096 and .live_bytes == 4096'
    has cache ".estimated and .live_bytes == 512 * $KiB"
    has device ".device == 3 and .live_bytes == 1000 * $MiB"
}

@test "without a recording, the calls do nothing" {
    LD_PRELOAD=$BIN/libtarn-made-up.so TARN_STATS=stats.json "$BIN/made_up_runtime" 10
    assert_json stats.json '.gets == 11'
}
