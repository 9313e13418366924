#!/usr/bin/env bats
# tarn run --share. Each test has a store of its own, in its folder.
# shellcheck disable=SC2153,SC2154  # The helpers and bats set these.

load ../helper
load ../cgroup

setup() {
    enter_test_folder
    [[ $(uname -m) == x86_64 ]] || skip "needs x86-64"
    mkdir store
    SHARE=("$TARN" run --share-dir store)
}

teardown() {
    exec 7>&-
    remove_group
}

# shares SCENARIO: it ends well, and tarn is silent.
shares() {
    run -0 --separate-stderr bounded "${SHARE[@]}" "$BIN/sharers" "$1"
    assert_equal "$stderr" ''
}

# start NAME COMMAND...: in the background, until `finish` closes its input. Sets PID.
start() {
    [[ -p input ]] || { mkfifo input && exec 7<>input; }
    rm -f "$1.out" "$1.err"
    "${@:2}" <input >"$1.out" 2>"$1.err" 3>&- 4>&- 7>&- &
    PID=$!
}

finish() {
    exec 7>&-
    rm input
    wait "$PID"
}

has_spoken() {
    [[ -s $1 ]] || ! kill -0 "$PID" 2>/dev/null
}

# is_hindered PATTERN COMMAND...: the command shares nothing, and its first process says why.
is_hindered() {
    local status=0
    start it "${@:2}"
    wait_until has_spoken it.err
    finish || status=$?
    ((status != 77)) || skip "the kernel refuses: ${*:2}"
    assert_equal "$status" 0
    assert_message "$(grep -m 1 '' it.err)" "$1"
}

store_pid() {
    ss -xlp | sed -En "s|.*$PWD/store/tarn-share.*pid=([0-9]+).*|\1|p" | grep .
}

store_has_gone() {
    [[ -z $(ls store) ]]
}

copies_of() {
    find "/proc/$1/fd" -lname '/memfd:tarn-share*'
}

has_no_copies() {
    [[ -z $(copies_of "$1") ]]
}

@test "shared weights leave private memory, and can be written, dropped, resized and loaded again" {
    shares lives
    shares is_hot
    TARN_DECAY=never TARN_HUGE_PAGES=always shares overwrites
}

@test "no write is lost or seen elsewhere, while workers read, free, fork and are killed" {
    run -0 --separate-stderr bounded "${SHARE[@]}" "$BIN/share_stress" 1 3 60
    assert_equal "$stderr" ''
}

@test "a stop fails no blocked call, cuts no transfer short, and loses no signal" {
    shares blocks
    shares signals
    shares first_thread_is_signalled
    shares first_thread_ends
}

@test "the rest of a transfer ends as the whole would have" {
    shares passes_file
    shares sends_file
    shares sends_without_copy
    shares peers_leave
}

@test "killing the tracer, or stopping the process meanwhile, harms no byte" {
    run -0 bounded "${SHARE[@]}" "$BIN/sharers" harassed
}

@test "workers that load together fit in a limit that their copies would pass" {
    contained $((256 * MiB)) "${SHARE[@]}" "$BIN/sharers" together
}

@test "nothing that came after the first request is stored, unless --share-late says so" {
    shares serves
    assert_equal "$output" '0 0'
    shares serves_a_word
    TARN_SHARE_LATE=1 shares serves
    assert_equal "$output" '19 19'
}

@test "a file that the program has mapped over a buffer stays" {
    shares maps_file_over
}

@test "a process whose pages may be reached in another way shares nothing, and says why" {
    is_hindered 'locked pages' "${SHARE[@]}" "$BIN/sharers" mlock
    is_hindered 'protected their pages' "${SHARE[@]}" "$BIN/sharers" mprotect
    is_hindered 'uses the same memory' "${SHARE[@]}" "$BIN/sharers" clone
    is_hindered libaio "${SHARE[@]}" "$BIN/sharers" aio
    is_hindered io_uring "${SHARE[@]}" "$BIN/sharers" io_uring
    is_hindered io_uring "${SHARE[@]}" "$BIN/sharers" busy_ring
    is_hindered io_uring "${SHARE[@]}" "$BIN/sharers" ring_seems_idle
    shares idle_ring
}

@test "a filter that refuses ptrace, or kills for it, costs only the saving" {
    is_hindered 'added a system call filter' "${SHARE[@]}" "$BIN/sharers" seccomp
    is_hindered 'kills whoever' "$BIN/sharers" filter kill "${SHARE[@]}" "$BIN/sharers" none
    is_hindered 'may not trace' "$BIN/sharers" filter refuse "${SHARE[@]}" "$BIN/sharers" none
    shares one_thread_is_filtered
}

@test "a bare LD_PRELOAD is told how to get a store, and a missing folder is an error" {
    is_hindered 'start the command with tarn run --share' \
        env "LD_PRELOAD=$PRELOAD" TARN_SHARE_DIR=store "$BIN/sharers" none
    run -1 "$TARN" run --share-dir missing true
    assert_message "$output" 'cannot share through missing: No such file'
}

@test "copies are sealed, and go with their last worker, as the store does" {
    need ss
    start other "${SHARE[@]}" cat
    local other=$PID store copy
    start it "${SHARE[@]}" "$BIN/sharers" holds
    wait_until grep -q shared it.out
    store=$(store_pid)
    assert_equal "$(stat -c %a store/*)" 700
    copy=$(copies_of "$store" | grep -m 1 .)
    run -1 truncate -s 0 "$copy"
    run -1 dd if=/dev/zero of="$copy" count=1 conv=notrunc
    kill -KILL "$PID"
    wait_until has_no_copies "$store"
    kill -KILL "$other"
    wait_until store_has_gone
}

@test "the store's death leaves the workers as they are, and the next command starts another" {
    need ss
    start it "${SHARE[@]}" "$BIN/sharers" holds
    wait_until grep -q shared it.out
    kill -KILL "$(store_pid)"
    shares lives
    finish
}

@test "containers share through a folder, as their first processes, with no /dev/shm" {
    local container=(unshare --pid --fork --kill-child --net --ipc --mount-proc)
    ((EUID == 0)) || container+=(--map-root-user)
    "${container[@]}" true 2>/dev/null || skip "needs namespaces"
    # shellcheck disable=SC2016
    container+=(sh -c 'mount -t tmpfs -o size=4k none /dev/shm && exec "$@"' sh)
    start first "${container[@]}" "${SHARE[@]}" "$BIN/sharers" alone 1
    local first=$PID
    start second "${container[@]}" "${SHARE[@]}" "$BIN/sharers" alone 1
    wait_until grep -q shared first.out
    wait_until grep -q shared second.out
    finish
    wait "$first"
}

@test "a user without privileges shares, by the default socket, under tarn record too" {
    local user=()
    cp "$TARN" "$PRELOAD" "$BIN/sharers" .
    if ((EUID == 0)); then
        need setpriv
        user=(setpriv --reuid 54321 --regid 54321 --clear-groups)
        chmod a+x "$BATS_RUN_TMPDIR"
        chown 54321 .
    fi
    run -0 bounded "${user[@]}" ./tarn record --share -o rec ./sharers overwrites
    assert_equal "$output" ''
}

# has_reading PATTERN
has_reading() {
    zgrep -qs "$1" rec/readings/*
}

@test "a report says what sharing would save" {
    start it "$TARN" record -o rec "$BIN/sharers" duplicates
    wait_until has_reading duplicates
    finish
    "$TARN" report rec --format json >report.json
    assert_json report.json \
        "[.findings[] | select(.kind == \"duplicates\") | .bytes / $MiB | round] == [20]"
    assert_json report.json '.account.sharing_saved_bytes == 0'
}

shows_saving() {
    "$TARN" top --format json "$@" >top.json
    jq -e ".sharing_saved_bytes >= 20 * $MiB - 4 * $KiB" top.json >/dev/null
}

reports_saving() {
    "$TARN" report rec --format json >report.json 2>/dev/null
    jq -e ".account.sharing_saved_bytes / $MiB | round == 20" report.json >/dev/null
}

@test "the account, top and the metrics show the saving" {
    start it "$TARN" record --share-dir store -o rec "$BIN/sharers" holds
    wait_until grep -q shared it.out
    local pids saved=$((20 * MiB - 4 * KiB))
    read -r _ 'pids[0]' 'pids[1]' <it.out
    wait_until shows_saving "${pids[@]}"
    assert_json top.json ".sharing_saved_bytes == $saved and all(.processes[]; .shared_bytes == $saved)"
    assert_contains "$("$TARN" top --once "${pids[@]}")" 'Sharing saves 20.0 MiB.'
    assert_contains "$("$TARN" top --format prometheus "${pids[@]}")" "tarn_sharing_saved_bytes $saved"
    run -0 "$TARN" inspect "${pids[@]}"
    assert_contains "$output" 'Sharing   saves 20.0 MiB'
    assert_contains "$output" "one copy of the workers' buffers"
    wait_until reports_saving
    finish
    assert_json report.json 'all(.findings[]; .kind != "duplicates")'
}
