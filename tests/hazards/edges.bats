#!/usr/bin/env bats
# The edges of the allocation functions.

load ../helper

aborts() {
    behaves --ways 'run record' --status 134 --says "$1" "$BIN/bad_free" "$2"
}

@test "size 0 and null pointers mean what they mean to glibc" {
    behaves --counters '.live_bytes == 0' "$BIN/zero_size"
}

@test "overflowing sizes fail with ENOMEM and keep the old buffer" {
    behaves --counters '.gets == 1 and .live_bytes == 0' "$BIN/impossible_sizes" overflow
}

@test "bad alignments get glibc's answers" {
    behaves "$BIN/bad_alignments"
}

@test "very large alignments are met" {
    behaves --counters '.live_bytes == 0' "$BIN/large_alignments"
}

@test "a failing operator new runs the new_handler, then throws bad_alloc" {
    behaves "$BIN/new_failure"
}

@test "a program that replaces only some operators gets every call" {
    TARN_THRESHOLD=$ABOVE_LIBSTDCXX behaves --counters '.live_bytes == 0' "$BIN/replaced_new"
}

@test "calloc of recycled memory is zero" {
    behaves "$BIN/calloc_recycled"
}

@test "a buffer grown in small steps is moved a linear amount" {
    behaves --counters '.live_bytes == 0' "$BIN/realloc_steps" 1
}

@test "buffers grown in turns are moved a linear amount" {
    behaves --counters '.live_bytes == 0' "$BIN/realloc_steps" 3
}

@test "a spilled buffer grown in small steps is moved a linear amount" {
    TARN_LIMIT=4K behaves --ways run "$BIN/realloc_steps" 3
}

@test "libc resizes and frees routed buffers" {
    behaves --counters '.live_bytes == 0' "$BIN/libc_resizes"
}

@test "a mix of all calls survives the lowest threshold, no decay time and a tight limit" {
    TARN_THRESHOLD=1 TARN_DECAY=0 TARN_LIMIT=2M attempt run "$BIN/workout"
    assert_equal "$(<run/stdout)" 'done'
    assert_routed run/counters.json
    TARN_THRESHOLD=4K TARN_DECAY=0.001 TARN_LIMIT=2M behaves "$BIN/workout"
}

@test "a double free aborts with one line" {
    aborts 'double free' twice
}

@test "a double free of a merged buffer aborts with one line" {
    aborts '(double|invalid) free' merged
}

@test "realloc of a freed buffer aborts with one line" {
    aborts 'double free|invalid' realloc
}

@test "a free inside a buffer aborts with one line" {
    aborts 'invalid free' inside
    aborts 'invalid free' inside-page
}
