#!/usr/bin/env bats
# Each interposed function does what glibc's does, and routes exactly the big buffers.
# shellcheck disable=SC2154  # helper.bash and bats set these.

load helper

# allocates FUNCTION [FILTER]
allocates() {
    behaves --counters ".gets == 3 and .live_bytes == 0 and
        ${2:-.requested_bytes == 3400016 and .peak_live_bytes == 3400016}" "$BIN/allocate" "$1"
}

operators() {
    TARN_THRESHOLD=$ABOVE_LIBSTDCXX behaves \
        --counters '.gets == 3 and .requested_bytes == 900000 and .live_bytes == 0' \
        "$BIN/operators" "$1"
}

frees_sized() {
    behaves --ways 'run record' --counters '.gets == 1 and .reclaims == 1 and .live_bytes == 0' \
        "$BIN/free_sized" "$1"
}

@test "malloc, malloc_usable_size and free" {
    allocates malloc
}

@test "calloc" {
    allocates calloc
}

@test "realloc of a null pointer" {
    allocates realloc
}

@test "reallocarray of a null pointer" {
    allocates reallocarray
}

@test "posix_memalign" {
    allocates posix_memalign
}

@test "aligned_alloc" {
    allocates aligned_alloc
}

@test "memalign" {
    allocates memalign
}

@test "valloc" {
    allocates valloc
}

@test "pvalloc rounds up to whole pages" {
    allocates pvalloc '.requested_bytes >= 3400016'
}

@test "free_sized" {
    frees_sized free_sized
}

@test "free_aligned_sized" {
    frees_sized free_aligned_sized
}

@test "operator new and delete: plain, sized and nothrow" {
    operators scalar
}

@test "operator new[] and delete[]: plain, sized and nothrow" {
    operators array
}

@test "aligned operator new and delete: plain, sized and nothrow" {
    operators aligned
}

@test "aligned operator new[] and delete[]: plain, sized and nothrow" {
    operators aligned-array
}

@test "realloc and reallocarray cross the threshold both ways, from any origin" {
    behaves --counters '.live_bytes == 0' "$BIN/realloc_across"
}

@test "malloc_trim releases at once and says so" {
    TARN_DECAY=1000 behaves --counters ".released_bytes >= 80 * $MiB" "$BIN/goes_idle" trim 0
}

@test "routing starts exactly at the threshold" {
    behaves --counters '.gets == 2' "$BIN/threshold" 65536
    TARN_THRESHOLD=4K behaves --counters '.gets == 2' "$BIN/threshold" 4096
}

@test "a loop of one size hits the pool and never spills" {
    behaves --counters '.gets == 100 and .pool_hits >= 98 and .spills == 0' "$BIN/same_size" 100
}

@test "every function works on spilled buffers" {
    local function spilled=(--ways 'plain run record' --counters '.spills == .gets and .live_bytes == 0')
    export TARN_LIMIT=4K
    for function in malloc calloc realloc reallocarray posix_memalign aligned_alloc memalign \
        valloc pvalloc; do
        behaves "${spilled[@]}" "$BIN/allocate" "$function"
    done
    TARN_THRESHOLD=$ABOVE_LIBSTDCXX behaves "${spilled[@]}" "$BIN/operators" aligned
    behaves "${spilled[@]}" "$BIN/realloc_across"
    behaves "${spilled[@]}" "$BIN/calloc_recycled"
    behaves "${spilled[@]}" "$BIN/large_alignments"
}

@test "buffers move between the workspace and spills" {
    TARN_LIMIT=2M behaves --counters '.spills > 0 and .spills < .gets and .live_bytes == 0' \
        "$BIN/realloc_across"
}

@test "observing counts the same buffers" {
    TARN_OBSERVE=1 attempt record "$BIN/allocate" memalign
    assert_equal "$(<record/status)" 0
    assert_json record/counters.json '.gets == 3 and .peak_live_bytes == 3400016'
    TARN_OBSERVE=1 attempt record "$BIN/realloc_across"
    assert_equal "$(<record/status)" 0
    assert_json record/counters.json '.gets > 0 and .live_bytes == 0'
}
