#!/usr/bin/env bats
# Idle memory goes back to the system; memory in use does not.
# shellcheck disable=SC2154  # helper.bash and bats set these.

load ../helper

@test "idle memory decays in a process that makes no further calls" {
    TARN_DECAY=0.05 behaves --counters ".released_bytes >= 80 * $MiB" "$BIN/goes_idle" decay 0
}

@test "idle memory decays in a forked child" {
    TARN_DECAY=0.05 behaves --unlimited "$BIN/goes_idle" child 0
}

@test "decay stops at the reserve" {
    TARN_DECAY=0.05 TARN_RESERVE=24M behaves --ways 'run record' "$BIN/goes_idle" decay 24
}

@test "malloc_trim stops at the reserve" {
    TARN_DECAY=1000 TARN_RESERVE=24M behaves --ways 'run record' "$BIN/goes_idle" trim 24
}

@test "spills are purged when freed" {
    TARN_DECAY=never TARN_LIMIT=4K behaves --ways 'run record' "$BIN/goes_idle" decay 0
}

@test "with no decay, idle memory stays and no thread starts" {
    TARN_DECAY=never behaves --ways 'run record' --counters '.released_bytes == 0' "$BIN/keeps_idle"
}

@test "a steady server takes no new faults while the rest decays" {
    TARN_DECAY=0.2 behaves --ways 'run record' "$BIN/steady"
}

@test "forked workers share the weights and drop idle memory" {
    TARN_DECAY=1000 behaves "$BIN/workers"
    assert_json record/counters.json '[.processes[].gets] | sort == [2, 4, 4]'
}

@test "forked workers drop the reserve that they inherit" {
    TARN_DECAY=never TARN_RESERVE=64M behaves --ways run "$BIN/workers"
}

@test "tarn's own memory stays flat over millions of distinct sizes" {
    behaves --ways run --routed 2000000 "$BIN/distinct_sizes"
}

@test "a buffer that ends in a realloc is not taken for kept scratch" {
    behaves --ways 'run record' "$BIN/resized_scratch"
}

@test "idle memory goes before the exit handlers run" {
    behaves "$BIN/exit_handler"
}

@test "scratch that is kept and barely touched does not hold recycled pages" {
    behaves "$BIN/kept_scratch"
}
