#!/usr/bin/env bats
# fork, exec, and the ways in which processes end.
# shellcheck disable=SC2154  # helper.bash and bats set these.

load ../helper

# family WAY: parent and child each count their own buffers, in their own recordings.
family() {
    behaves --counters '.gets == 5' "$BIN/family" "$1"
    assert_json record/counters.json '[.processes[].gets | select(. > 0)] | sort == [2, 3]'
    local files=(record/rec/*.tarn)
    assert_equal "${#files[@]}" 2
    assert_site record/counters.json child_work
}

@test "threads fork while others allocate, and the children use new sites" {
    behaves "$BIN/fork_while_busy"
    assert_json record/counters.json '.processes | length == 33'
}

@test "threads fork while others spill" {
    TARN_LIMIT=4K behaves --unlimited "$BIN/fork_while_busy"
}

@test "parent and child have one thread right after fork" {
    TARN_DECAY=1000 behaves "$BIN/fork_is_single"
}

@test "fork handlers allocate and join threads that free" {
    behaves "$BIN/fork_handlers" late
}

@test "fork handlers older than tarn's allocate and join threads that free" {
    behaves "$BIN/fork_handlers" early
}

@test "a child that ends by exit has its own recording" {
    family exit
    assert_json run/counters.json ".live_bytes == 256 * $KiB"
    assert_json record/counters.json ".live_bytes == 256 * $KiB"
}

@test "a child that ends by _exit has its own recording" {
    family _exit
}

@test "a child that ends by exec has its own recording" {
    family exec
}

@test "a child that ends by SIGKILL has its own recording" {
    family kill
}

@test "a child of vfork has its own recording" {
    family vfork
}

@test "a child of posix_spawn has its own recording" {
    family posix_spawn
}

@test "a daemon has its own recording" {
    family daemon
}

@test "a child of _Fork has its own recording" {
    family _Fork
}

@test "a child of a raw clone has its own recording" {
    family clone
}

@test "relative paths still hold after chdir" {
    local way
    for way in exit posix_spawn; do
        bounded "$TARN" run --stats "$way.json" -- "$BIN/family" "$way"
        assert_json "$way.json" '.gets == 5'
        bounded env LD_PRELOAD="$PRELOAD" TARN_RECORD="$way" "$BIN/family" "$way"
        "$TARN" report "$way" --format json >report.json
        assert_json report.json '.gets == 5'
    done
}

@test "each program of a chain of execs has its own recording" {
    behaves --counters '.gets == 6' "$BIN/exec_chain"
    run -0 ls record/rec
    [[ $output =~ [0-9]+-2\.tarn && $output =~ [0-9]+-3\.tarn ]]
}

@test "a shell's children are covered, and those that route nothing leave no file" {
    # shellcheck disable=SC2016
    behaves --counters '.gets == 30' sh -c '"$0" 10 & /bin/true; "$0" 20; wait' "$BIN/same_size"
    assert_json record/counters.json '.processes | length == 3'
}

@test "the program closes every descriptor and reuses the numbers" {
    behaves --counters '.gets == 20003' "$BIN/reuses_descriptors"
}

@test "a signal handler exits in the middle of an allocation" {
    behaves --unlimited "$BIN/interrupted" exit
}

@test "a signal handler forks in the middle of an allocation" {
    behaves --unlimited "$BIN/interrupted" fork
}

@test "a signal handler asks for a buffer's size in the middle of an allocation" {
    behaves --ways 'plain run' "$BIN/interrupted" size
}

@test "a signal handler that reallocates while tarn's tables grow loses nothing" {
    TARN_DECAY=0 behaves --ways run "$BIN/interrupted" realloc
}

@test "a frequent signal whose handler asks for a size does not stop a thread that marks" {
    behaves --ways record "$BIN/interrupted" marks
}

@test "fork meets a getline and an fflush of every stream" {
    behaves --unlimited "$BIN/fork_meets_stdio"
}

@test "a signal handler forks while the decay thread starts" {
    behaves --ways 'run record' "$BIN/fork_from_timer"
}
