#!/usr/bin/env bats
# tarn replay: exact with the recorded settings, and a prediction under others.

load ../helper

COUNTERS='{gets, pool_hits, workspace_hits, growths, spills, reclaims, requested_bytes,
    spilled_bytes, released_bytes, live_bytes, peak_live_bytes, peak_footprint_bytes}'

# same_counters FILE FILE
same_counters() {
    assert_routed "$1"
    diff -u <(jq "$COUNTERS" "$1") <(jq "$COUNTERS" "$2")
}

# replays_exactly OPTION...: a run with these options, its report and its replay all agree.
replays_exactly() {
    rm -rf rec
    bounded "$TARN" record -o rec "$@" "$BIN/random_traffic" "${STEPS:-4000}"
    "$TARN" report rec --format json >report.json
    "$TARN" replay rec --format json >replay.json
    assert_json replay.json .exact
    same_counters report.json replay.json
}

@test "it repeats a run of threads, reallocs, trims and decay, counter for counter" {
    replays_exactly --decay 0.02 --stats stats.json
    same_counters stats.json replay.json
    assert_json replay.json '.released_bytes > 0 and .pool_hits > 0'
}

@test "it repeats a run that spills, keeps a reserve, or releases at once" {
    replays_exactly --limit 20M
    assert_json replay.json '.spills > 0'
    replays_exactly --reserve 30M --decay 0.02
    replays_exactly --decay 0
}

@test "it repeats a run that the address space limited" {
    ulimit -v 300000
    replays_exactly
    assert_json replay.json '.spills > 0'
}

@test "it repeats a run under a plan, also from the middle of a window" {
    printf 'tarn-plan 1\nreserve 24M\nmatch 400K\npool 6 400K\npool 3 bytes[819200]\n' >plan
    replays_exactly --plan plan --decay 0.02
    STEPS=12000 replays_exactly --plan plan --decay 0.02 --window 128K
    assert_json replay.json '.gets < 12000'
}

@test "it repeats forked workers" {
    bounded "$TARN" record -o rec --stats stats.json "$BIN/family" exit
    "$TARN" replay rec --format json >replay.json
    same_counters stats.json replay.json
}

@test "it predicts a limit, and what tarn would do for an observed program" {
    export TARN_DECAY=never # A tick empties the pool, at a time that no prediction can know.
    for way in --limit=none --observe; do
        "$TARN" record -o "rec$way" "$way" "$BIN/small_server" 5000
        for limit in none 30M; do
            "$TARN" run --limit $limit --stats real.json "$BIN/small_server" 5000
            "$TARN" replay "rec$way" --limit $limit --format json >replay.json
            same_counters real.json replay.json
        done
    done
    assert_json replay.json '.spills == 8 and (.exact | not)'
}

@test "it can raise the threshold, but not lower it" {
    "$TARN" record -o rec "$BIN/small_server" 5000
    "$TARN" replay rec --threshold 10M --format json >replay.json
    assert_json replay.json '.gets == 16 and .peak_live_bytes == 40 * 1048576'
    run -2 "$TARN" replay rec --threshold 4K
    assert_message "$output" 'holds only buffers from 64.0 KiB'
    run -0 "$TARN" replay rec
    assert_contains "$output" '1 process, exactly as recorded'
}

@test "a missing recording or a bad plan gives one line" {
    run -1 "$TARN" replay none
    assert_message "$output" none
    echo 'reserve 1M' >plan
    run -1 "$TARN" replay "$TOP/tests/samples/version-1.tarn" --plan plan
    assert_message "$output" 'plan:1: '
}

@test "it takes no setting that it would ignore" {
    run -2 "$TARN" replay rec --small jemalloc
    assert_message "$output" 'unknown option "--small"'
}

@test "it repeats a run in which the kernel refused a growth" {
    bounded "$TARN" record -o rec --decay never --stats stats.json "$BIN/refused_realloc"
    "$TARN" replay rec --format json >replay.json
    assert_json replay.json ".exact and .footprint_bytes == $(jq .footprint_bytes stats.json)"
    same_counters stats.json replay.json
}
