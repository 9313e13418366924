#!/usr/bin/env bats
# Threads that contend for the heap, and what happens outside its lock.
# shellcheck disable=SC2154  # helper.bash and bats set these.

load ../helper

# contend COMMAND...: the counters come at exit, as a file that follows every event would make the
# threads take turns. They are merged with what the program prints, into seen.json.
contend() {
    bounded "$TARN" run --stats /dev/stdout -- "$@" | jq -s add >seen.json
    assert_equal "${PIPESTATUS[0]}" 0
}

@test "contending threads keep their contents, and every get is counted" {
    local limit
    for limit in none 2M; do
        TARN_LIMIT=$limit contend "$BIN/contention"
        # On a fast machine the heap gets hot, and its spares then count as live.
        assert_json seen.json ".gets == .made and .reclaims == .made and .live_bytes == 0 and
            .peak_live_bytes <= .most + .most / 32 + 24 * $MiB and $ROUTES_ADD_UP"
    done
}

@test "contending threads keep their contents while memory decays" {
    TARN_DECAY=0.01 contend "$BIN/contention"
}

@test "what busy threads have freed is used before the workspace grows" {
    contend "$BIN/busy_owners" reuse
    assert_json seen.json ".peak_footprint_bytes == 32 * $MiB and .peak_live_bytes == 32 * $MiB"
}

@test "what busy threads have freed goes back on malloc_trim" {
    contend "$BIN/busy_owners" trim
}

@test "what busy threads have freed decays, and the decay thread ends" {
    TARN_DECAY=0.2 contend "$BIN/busy_owners" decay
}

@test "a buffer that a busy thread has freed cannot be freed again" {
    run -134 bounded "$TARN" run -- "$BIN/busy_owners" twice
    assert_contains "$output" 'tarn: double free'
}

@test "growth, release and spills stall no other thread, and released pages are not lent early" {
    local limit
    for limit in none 64M; do
        run bounded "$TARN" run --decay never --limit "$limit" -- "$BIN/stalled_calls"
        ((status != 77)) || skip "needs seccomp's notifications"
        assert_equal "$status$output" 0
    done
}

@test "spares that a fast loop touches bit by bit stay within the bound against glibc" {
    local plain
    plain=$("$BIN/hot_spares")
    run -0 bounded "$TARN" run -- "$BIN/hot_spares"
    echo "$output MiB against $plain"
    ((output <= plain * 105 / 100 + 48))
}
