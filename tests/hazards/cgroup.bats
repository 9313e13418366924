#!/usr/bin/env bats
# Near the limit of a real control group.
# shellcheck disable=SC2153,SC2154  # The helpers and bats set these.

load ../helper
load ../cgroup

setup() {
    enter_test_folder
    make_group
    # Only pressure can release anything within a test's time.
    export TARN_DECAY=1000
}

teardown() {
    remove_group
}

limit() {
    echo $((128 * MiB)) >"$GROUP/${1:-$LIMIT}"
}

# behaves_in GROUP VICTIM ARGUMENT...
behaves_in() {
    # shellcheck disable=SC2016
    behaves --unlimited sh -c 'echo $$ >"$0/cgroup.procs" && exec "$@"' "$1" "$BIN/$2" "${@:3}"
}

@test "idle memory moves, or where it cannot, goes before any growth" {
    limit
    behaves_in "$GROUP" near_limit grow
    assert_json run/counters.json ".peak_footprint_bytes < 96 * $MiB"
    rm -r plain run record
    ulimit -v 8000000
    behaves_in "$GROUP" near_limit grow
    # Either tarn releases it, or the kernel takes what tarn had already offered with MADV_FREE. Only
    # then can the program survive a footprint above the limit.
    assert_json run/counters.json ".released_bytes >= 32 * $MiB or .footprint_bytes > 128 * $MiB"
}

@test "idle memory goes when the program's other memory nears the limit" {
    limit
    behaves_in "$GROUP" near_limit foreign
}

@test "the reserve goes too" {
    limit
    TARN_RESERVE=96M behaves_in "$GROUP" near_limit grow
    TARN_RESERVE=96M behaves_in "$GROUP" near_limit foreign
}

@test "a reserve beyond the limit does not get the program killed" {
    limit
    TARN_RESERVE=1G behaves_in "$GROUP" workout
}

@test "the limit of an outer group counts" {
    limit
    [[ $LIMIT != memory.max ]] || echo +memory >"$GROUP/cgroup.subtree_control"
    mkdir -p "$GROUP/middle/inner"
    behaves_in "$GROUP/middle/inner" near_limit grow
}

@test "the lowest limit counts: memory.high where there is one, else an inner group's" {
    local group=$GROUP
    echo "$GiB" >"$GROUP/$LIMIT"
    if [[ $LIMIT == memory.max ]]; then
        limit memory.high
    else
        group=$GROUP/inner
        mkdir "$group"
        limit "inner/$LIMIT"
    fi
    behaves_in "$group" near_limit grow
}

@test "a worker is not killed over what its sibling keeps idle" {
    limit
    local size
    for size in 73728 1024 300; do
        behaves_in "$GROUP" takes_turns "$size"
    done
}

@test "far from the limit, idle memory stays" {
    echo "$GiB" >"$GROUP/$LIMIT"
    behaves_in "$GROUP" near_limit roomy
    assert_json run/counters.json '.released_bytes == 0'
}
