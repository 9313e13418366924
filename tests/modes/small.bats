#!/usr/bin/env bats
# Who serves the blocks below the threshold.

load ../helper

@test "small blocks stay glibc's, and --small is still accepted" {
    assert_equal "$("$TARN" run "$BIN/small_blocks")" glibc
    assert_equal "$("$TARN" run --small jemalloc "$BIN/small_blocks" 2>&1)" glibc
}

@test "the private jemalloc is deaf to the host's settings" {
    export MALLOC_CONF=stats_print:true,nonsense:1,abort_conf:true
    run -0 "$TARN" run --limit 0 "$BIN/small_blocks"
    assert_equal "$output" glibc
}
