#!/usr/bin/env bats
# A recording is exact however the program ends, and its troubles are not the program's.
# shellcheck disable=SC2154  # helper.bash and bats set these.

load ../helper

# known WAY STATUS
known() {
    behaves --status "$2" --counters '.gets == 12 and .reclaims == 11 and
        .requested_bytes == 9000000 and .peak_live_bytes == 4000000 and .live_bytes == 1000000' \
        "$BIN/known" "$1"
    assert_json record/counters.json '[.sites[].frames[] | select(.file // "" | endswith("known.c"))
        | .function] | unique == ["load_weights", "main", "serve_request"]'
}

# Checks what `attempt record` left, where the recording may have been cut short with one warning.
ran_on() {
    assert_equal "$(<record/status) $(<record/stdout)" '0 done'
    [[ ! -s record/stderr ]] || assert_message "$(<record/stderr)" .
    assert_routed record/counters.json 10
    [[ -s record/stderr ]] || assert_routed record/counters.json 100010
}

# on_small_disk SIZE COMMAND...: records to a file system of that size, and copies the result to rec.
on_small_disk() {
    need_mount_namespace
    mkdir disk
    # shellcheck disable=SC2016
    run -0 --separate-stderr bounded "${UNSHARE[@]}" sh -c \
        'mount -t tmpfs -o "$0" none disk && "$@" && cp -r disk rec' "$1" \
        env LD_PRELOAD="$PRELOAD" TARN_RECORD=disk "${@:2}"
    assert_equal "$output" 'done'
}

@test "counts are exact when main returns" {
    known return 0
}

@test "counts are exact after _exit" {
    known _exit 3
}

@test "counts are exact after abort" {
    known abort 134
}

@test "counts are exact after SIGKILL" {
    known kill 137
}

@test "counts are exact after SIGKILL, when the file has grown many times" {
    coproc "$TARN" record -o rec "$BIN/on_cue" 3>&-
    recorder=$COPROC_PID
    echo 200000 >&"${COPROC[1]}"
    read -r -t "$DEADLINE" _ <&"${COPROC[0]}"
    kill -KILL "$(basename rec/*.tarn .tarn)"
    wait "$recorder" || assert_equal $? 137
    "$TARN" report rec --format json >report.json
    assert_json report.json '.gets == 200001 and .reclaims == 200000 and .truncated == false'
}

@test "when the disk fills: one warning, the program runs on, and the recording so far reads" {
    on_small_disk size=1m "$BIN/same_size" 500000
    assert_message "$stderr" 'no space left'
    "$TARN" report rec --format json >report.json
    assert_routed report.json
    assert_json report.json '.gets < 500000'
}

@test "when the disk is full from the start: one warning, and the program runs" {
    on_small_disk size=4k "$BIN/same_size" 10000
    assert_message "$stderr" 'no space left'
}

@test "when the folder is read-only: one warning, and the program runs" {
    on_small_disk ro "$BIN/same_size" 10
    assert_message "$stderr" disk
}

@test "when the folder cannot be made: one warning, and the program runs under tarn" {
    touch file
    TARN_RECORD=$PWD/file/rec behaves --ways 'plain run-preloaded' --says file/rec "$BIN/workout"
}

@test "a folder that may not be made is refused for that reason" {
    need strace
    run -0 bounded strace -o calls -e inject=mkdirat:error=EACCES \
        -E LD_PRELOAD="$PRELOAD" -E TARN_RECORD=rec "$BIN/same_size" 10
    assert_contains "$output" 'rec: permission denied; the program runs on'
}

@test "a file size limit stops the recording, not the program" {
    behaves --ways 'plain record' --says . prlimit --fsize="$MiB" "$BIN/same_size" 500000
}

@test "a file size limit of 0 does not end the program" {
    run -0 bounded prlimit --fsize=0 \
        env LD_PRELOAD="$PRELOAD" TARN_RECORD=rec TARN_STATS=stats.json "$BIN/same_size" 10
    assert_equal "${lines[-1]}" 'done'
}

@test "the program may lower its file size limit" {
    attempt record "$BIN/hindered" file-size
    ran_on
}

@test "the program may run out of descriptors" {
    attempt record "$BIN/hindered" descriptors
    ran_on
}

@test "the program may drop its privileges" {
    ((EUID == 0)) || skip "needs root"
    attempt record "$BIN/hindered" nobody
    ran_on
}

@test "the folder may be moved away" {
    run -0 bounded env LD_PRELOAD="$PRELOAD" TARN_RECORD=rec "$BIN/hindered" moved
    assert_equal "${lines[-1]}" 'done'
    "$TARN" report moved --format json >report.json
    assert_routed report.json 10
}

@test "recordings are private to their owner whatever the umask" {
    umask 0
    attempt record "$BIN/family" exit
    assert_routed record/counters.json 5
    assert_equal "$(find record/rec -perm /077)" ''
}

@test "a sample or an mmap needs no lock that may be stuck, and little stack, and sets no flag" {
    for scene in stop-the-world small-stack raw-fork float-flags; do
        TARN_SAMPLE=16K behaves --ways 'plain record' "$BIN/any_call" "$scene"
    done
}

@test "the command runs though no file can be written" {
    # shellcheck disable=SC2016 # for the inner shell
    run -7 bash -c 'ulimit -f 0 && exec "$0" record -o rec -- sh -c "exit 7"' "$TARN"
}
