#!/usr/bin/env bats
# Limits, huge pages, and what owners do to their pages.
# shellcheck disable=SC2154  # helper.bash and bats set these.

load ../helper

# last_owner WAY: in the workspace, and spilled.
last_owner() {
    behaves "$BIN/last_owner" "$1"
    TARN_LIMIT=4K behaves --ways run "$BIN/last_owner" "$1"
}

@test "a request far beyond memory fails at once" {
    [[ $(</proc/sys/vm/overcommit_memory) != 1 ]] || skip "needs a kernel that refuses to overcommit"
    behaves "$BIN/impossible_sizes" beyond-memory
    TARN_LIMIT=4K behaves --ways run "$BIN/impossible_sizes" beyond-memory
}

# glibc is left out of these: where huge pages are always on, it fails them.
@test "fresh calloc memory is not touched, and gets small pages" {
    behaves --ways 'run record run-limited' "$BIN/sparse" calloc 8 16 6
    behaves --ways 'run record run-limited' "$BIN/sparse" calloc 1 1024 8
}

@test "a huge buffer that is touched sparsely stays small" {
    behaves --ways 'run record run-limited' "$BIN/sparse" malloc 4 128 8
    behaves --ways 'run record run-limited' "$BIN/sparse" realloc 1 512 8
}

@test "realloc moves a very big buffer's pages, but not what was done to them" {
    behaves --unlimited "$BIN/realloc_moves"
}

@test "realloc keeps the contents when the kernel gives up halfway through a move" {
    TARN_DECAY=never behaves --ways run "$BIN/few_mappings_left"
}

@test "free pages move to a buffer that no hole holds, and no contents are lost" {
    behaves --unlimited --counters '.peak_footprint_bytes <= .peak_live_bytes * 1.15' \
        "$BIN/moved_pages" alone
    behaves "$BIN/moved_pages" threads
}

@test "buffers keep their contents on a machine with several NUMA nodes" {
    need_mount_namespace
    echo 0-1 >online
    # shellcheck disable=SC2016
    run -0 bounded "${UNSHARE[@]}" sh -c 'mount --bind online /sys/devices/system/node/online &&
        exec "$@"' sh "$TARN" run --numa --huge-pages always -- "$BIN/changes_node"
}

@test "many buffers that are touched sparsely get no huge pages" {
    behaves --ways 'run record' "$BIN/sparse" malloc 128 8 8
}

need_huge_pages() {
    grep -qsE '\[(always|madvise)\]' /sys/kernel/mm/transparent_hugepage/enabled ||
        skip "needs huge pages"
}

@test "dense buffers get huge pages when they are reused, or as the option says" {
    need_huge_pages
    behaves --ways 'run record' "$BIN/huge_pages" reused
    TARN_HUGE_PAGES=never behaves --ways 'run record' "$BIN/huge_pages" none
    assert_json record/counters.json 'all(.findings[]; .kind != "huge_pages")'
    TARN_HUGE_PAGES=always behaves --ways run "$BIN/huge_pages" at-once
}

@test "weights get huge pages in the background, and stay shared with a forked worker" {
    need_huge_pages
    behaves --ways run "$BIN/huge_pages" weights
    behaves --ways run "$BIN/huge_pages" forked
}

@test "no huge page goes to what was only read, was advised against, or was moved away" {
    need_huge_pages
    for case in only-read advised moved; do
        behaves --ways run "$BIN/huge_pages" "$case"
    done
}

@test "realloc goes on moving pages after hundreds of moves" {
    behaves --ways run "$BIN/grows_often"
}

@test "under ulimit -v most of the limit can be used, and running out is ENOMEM" {
    behaves --ways 'plain-limited run-limited record-limited' "$BIN/exhaustion"
}

@test "a program runs under a very small ulimit -v" {
    run -0 --separate-stderr bounded prlimit --as=$((48 * MiB)) \
        env LD_PRELOAD="$PRELOAD" "$BIN/allocate" malloc
    [[ -z $stderr ]] || assert_message "$stderr" .
}

@test "a program runs under ulimit -d" {
    behaves --unlimited prlimit --data=$((512 * MiB)) "$BIN/workout"
}

@test "a running program limits its own address space" {
    behaves "$BIN/lowers_limit" address-space
}

@test "a running program limits its own data size" {
    behaves "$BIN/lowers_limit" data
}

@test "a mapping in the workspace's way is left alone, and buffers spill" {
    local call
    for call in malloc realloc threads; do
        behaves --ways 'run record' --counters '.spills > 0 and .live_bytes == 0' \
            "$BIN/blocked_growth" "$call"
    done
}

@test "huge pages may be disabled" {
    behaves "$BIN/without_huge_pages" "$BIN/workout"
    TARN_DECAY=0.02 behaves --ways run "$BIN/without_huge_pages" "$BIN/goes_idle" decay 0
}

@test "/proc and /sys may be missing" {
    need_mount_namespace
    # shellcheck disable=SC2016
    run -0 bounded "${UNSHARE[@]}" sh -c 'mount -t tmpfs none /sys && mount -t tmpfs none /proc &&
        LD_PRELOAD=$0 TARN_RECORD=rec exec "$@"' "$PRELOAD" "$BIN/keeps_errno"
    "$TARN" report rec --format json >report.json
    assert_routed report.json
}

@test "MADV_DONTFORK does not reach the next owner" {
    last_owner dontfork
}

@test "MADV_WIPEONFORK does not reach the next owner" {
    last_owner wipeonfork
}

@test "MADV_FREE does not harm the next owner" {
    last_owner free
}

@test "mprotect does not reach the next owner" {
    last_owner readonly
    last_owner noaccess
}

@test "mlock does not harm the next owner" {
    last_owner mlock
}

@test "a NUMA binding does not harm the next owner" {
    last_owner mbind
}

@test "mlockall locks only what is in use, and moving pages unlocks nothing" {
    prlimit --memlock=unlimited true 2>/dev/null || ((EUID == 0)) ||
        skip "needs the right to lock memory"
    behaves "$BIN/locks_all"
    behaves --unlimited "$BIN/moved_pages" locked
}

@test "thousands of buffers take few mappings" {
    behaves --ways 'plain run' "$BIN/many_buffers"
}

@test "glibc's own mappings are never taken for routed buffers" {
    behaves --counters '.live_bytes == 0' "$BIN/foreign_mappings"
}
