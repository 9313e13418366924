#!/usr/bin/env bats
# --guard: bugs are reported with their history, and correct programs run as before.

load ../helper

# shows HEADING FUNCTION: the output names that function under that heading.
shows() {
    awk -v heading="$1" '/ at$/ { on = $0 ~ heading } on' <<<"$output" | grep -q " $2 (" ||
        fail "no $2 under \"$1\" in:" "$output"
}

@test "an overrun is reported with the access and the allocation" {
    run -139 "$TARN" run --guard "$BIN/misuse" overrun
    assert_contains "${lines[0]}" 'overrun: access at byte 262160 of a buffer of 262160 bytes'
    shows accessed write_byte
    shows accessed main
    shows allocated make_output
}

@test "an overrun into the alignment's padding is reported at the free" {
    run -134 "$TARN" run --guard "$BIN/misuse" padding
    assert_contains "${lines[0]}" 'overrun: write at byte 262147'
    shows allocated make_output
}

@test "a use after free is reported with the allocation and the free" {
    run -139 "$TARN" record --guard -o rec "$BIN/misuse" after-free
    assert_contains "${lines[0]}" 'use after free: access at byte 100'
    shows allocated make_output
    shows freed drop_output
}

@test "a double free is reported with its history" {
    run -134 "$TARN" run --guard "$BIN/misuse" double-free
    assert_contains "$output" 'double free of the buffer'
    shows freed drop_output
}

@test "other faults take their course in silence" {
    for bug in null signal; do
        run -139 "$TARN" run --guard "$BIN/misuse" $bug
        assert_equal "$output" ''
    done
}

@test "correct programs behave as without it" {
    export TARN_GUARD=1
    for program in 'misuse none' 'random_traffic 500' large_alignments calloc_recycled \
        'family exit' realloc_across; do
        read -ra words <<<"$program"
        rm -rf plain run record
        behaves --unlimited "$BIN/${words[0]}" "${words[@]:1}"
    done
}
