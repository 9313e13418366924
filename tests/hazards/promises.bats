#!/usr/bin/env bats
# What glibc promises of a big block, and tarn must too.

load ../helper

@test "a few bytes can be read before and after the workspace's outermost buffers" {
    behaves --unlimited "$BIN/glibc_promises" slack
}

@test "locks, merge advice, NUMA bindings and protection keys end with the buffer" {
    behaves --unlimited "$BIN/glibc_promises" attributes
}

@test "a pipe keeps what was spliced from a buffer that is then freed" {
    behaves "$BIN/glibc_promises" vmsplice
}

@test "mallopt can promise that an address keeps its page" {
    TARN_DECAY=0.02 behaves --unlimited "$BIN/glibc_promises" mallopt
    "$TARN" replay record/rec --format json >replay.json
    assert_json replay.json '.exact'
    TARN_DECAY=0 behaves --ways run "$BIN/glibc_promises" mallopt
    TARN_LIMIT=4K behaves --ways run --routed 0 "$BIN/glibc_promises" mallopt
}

@test "so can its variables and tunables, unless they let glibc give pages back" {
    export TARN_DECAY=0.02
    MALLOC_MMAP_MAX_=0 MALLOC_TRIM_THRESHOLD_=-1 \
        behaves --ways 'plain run' "$BIN/glibc_promises" variables
    GLIBC_TUNABLES=glibc.malloc.mmap_max=0:glibc.malloc.trim_threshold=0xffffffffff \
        behaves --ways 'plain run' "$BIN/glibc_promises" variables
    MALLOC_MMAP_MAX_=0 MALLOC_TRIM_THRESHOLD_=131072 \
        behaves --ways run "$BIN/goes_idle" decay 0
    MALLOC_MMAP_THRESHOLD_=131072 MALLOC_TRIM_THRESHOLD_=-1 \
        behaves --ways run "$BIN/goes_idle" decay 0
}

@test "under mlockall, free memory is not brought in, and still goes back" {
    prlimit --memlock=unlimited true 2>/dev/null || ((EUID == 0)) ||
        skip "needs the right to lock memory"
    behaves --unlimited "$BIN/glibc_promises" mlockall
}

@test "mallinfo2 counts each buffer once, under every backend" {
    behaves "$BIN/glibc_promises" mallinfo
    TARN_OBSERVE=1 behaves --ways record "$BIN/glibc_promises" mallinfo
    TARN_GUARD=1 behaves --ways run "$BIN/glibc_promises" mallinfo
}

@test "free, realloc and malloc_trim work when taken from a handle to libc" {
    behaves "$BIN/glibc_promises" handle
}

@test "a program runs when libc comes before tarn" {
    LD_PRELOAD="libc.so.6 $PRELOAD" run -0 /bin/echo unharmed
    assert_contains "$output" unharmed
}
