#!/usr/bin/env bats
# --small jemalloc: the private jemalloc serves the blocks below the threshold too.

load ../helper

@test "small blocks leave glibc only when asked to" {
    assert_equal "$("$TARN" run "$BIN/small_blocks")" glibc
    assert_equal "$("$TARN" run --small jemalloc "$BIN/small_blocks")" elsewhere
}

@test "the private jemalloc is deaf to the host's settings" {
    export MALLOC_CONF=stats_print:true,nonsense:1,abort_conf:true
    run -0 "$TARN" run --small jemalloc --limit 0 "$BIN/small_blocks"
    assert_equal "$output" elsewhere
}

@test "threads, forks, operators and spills work with it" {
    export TARN_SMALL=jemalloc
    for program in 'random_traffic 500' fork_while_busy short_threads handover 'operators aligned' \
        realloc_across libc_resizes zero_size; do
        read -ra words <<<"$program"
        for limit in none 1M; do
            rm -rf plain run record
            TARN_LIMIT=$limit behaves --unlimited "$BIN/${words[0]}" "${words[@]:1}"
        done
    done
}

@test "what a spill's owner did to its pages does not reach the next" {
    for way in wipeonfork readonly; do
        "$TARN" run --small jemalloc --limit 0 "$BIN/last_owner" $way
    done
}
