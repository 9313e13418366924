#!/usr/bin/env bats
# The threads' caches of small blocks must hide nothing that glibc would do.
# shellcheck disable=SC2154  # helper.bash and bats set these.

load ../helper

@test "a small block that is freed twice ends the program, wherever it lay in between" {
    local size way
    for size in 8 200 1016 5000 60000; do
        for way in same thread trimmed merged; do
            echo "$size $way"
            run -134 "$TARN" run -- "$BIN/small_double_free" "$size" "$way"
            [[ $way == merged ]] || assert_contains "$output" 'double free'
        done
    done
}

@test "a block that merely looks free is freed" {
    "$TARN" run -- "$BIN/small_double_free" 200 stale
    "$TARN" run -- "$BIN/small_double_free" 5000 stale
}

@test "no cached block keeps glibc from trimming its heap" {
    local order
    for order in up down scattered late elsewhere; do
        behaves --ways 'plain run' --routed 0 "$BIN/small_teardown" "$order"
    done
}

@test "the caches of waiting threads are emptied by malloc_trim and by decay" {
    behaves --ways 'plain run' --routed 0 "$BIN/small_idlers" trim
    TARN_DECAY=0.05 behaves --ways 'plain run' "$BIN/small_idlers" decay
}

@test "calloc clears all that is usable, and glibc may overwrite what is freed" {
    behaves --ways 'plain run' --routed 0 "$BIN/small_contents" calloc
    behaves --ways 'plain run' --routed 0 "$BIN/small_contents" mallopt
    MALLOC_PERTURB_=165 behaves --ways 'plain run' --routed 0 "$BIN/small_contents" variable
}

@test "a libc in another namespace has its thread keys to itself" {
    behaves --ways 'plain run' --routed 0 "$BIN/other_namespace_key"
}
