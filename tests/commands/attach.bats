#!/usr/bin/env bats
# tarn record --pid: recordings that begin and end while a process runs.
# shellcheck disable=SC2154,SC2016  # run sets stderr; inner shells expand their own words.

load ../helper

teardown() {
    local pid
    for pid in ${SERVER:+$(pgrep -P "$SERVER")} ${SERVER-} ${RECORDER-}; do
        kill -KILL "$pid" 2>/dev/null || true
    done
    [[ -z ${OPEN-} ]] || rm -rf "$OPEN"
}

# starts COMMAND...
starts() {
    "$@" >>server.log 2>&1 3>&- &
    SERVER=$!
}

serves() {
    need python3
    starts "$TARN" run python3 -B "$TOP/tests/commands/running.py" "$1"
    wait_until test -s cycles
}

has_cycles() {
    (($(wc -c <cycles) >= $1))
}

has_files() {
    (($(find "$1" -name '*.tarn' 2>/dev/null | wc -l) >= ${2:-1}))
}

is_detached() {
    ! grep -qE '\.tarn$|/control$' "/proc/$SERVER/maps"
}

# attaches FOLDER [OPTION...]
attaches() {
    "$TARN" record --pid "$SERVER" -o "$@" 2>"$1.log" 3>&- &
    RECORDER=$!
    wait_until has_files "$1"
}

detaches() {
    kill "$RECORDER"
    wait "$RECORDER" || fail "$(cat ./*.log)"
    RECORDER=
}

# records CYCLES: leaves the report in report.json.
records() {
    rm -rf rec
    attaches rec
    wait_until has_cycles $(($(wc -c <cycles) + $1))
    detaches
    "$TARN" report rec --format json >report.json
}

# owns KIND NAME_PART LEAST_MIB
owns() {
    assert_json report.json "[.account.owners[] | select(.kind == \"$1\" and (.name | contains(\"$2\")))
        | .bytes] | add >= $3 * $MiB"
}

@test "what was allocated before is shown as such, and a second recording is like the first" {
    serves steady
    for _ in first second; do
        records 30
        owns buffers 'before the recording' 40
        owns small_blocks 'before the recording' 14
        owns mappings 'before the recording' 14
        assert_json report.json '.account.unexplained_bytes < .account.total_bytes / 50
            and all(.findings[]; .problem | not) and .processes[0].attached and .cycles.count >= 20'
        "$TARN" replay rec --format json >replay.json
        assert_json replay.json .exact
        wait_until is_detached
    done
    run -1 "$TARN" tune rec
    assert_message "$output" "a plan needs the program's start"
    assert_equal "$(<server.log)" ''
}

@test "a leak of Python's objects is named by its line" {
    serves leak
    records 150
    line=$(grep -n '# LEAK' "$TOP/tests/commands/running.py" | cut -d: -f1)
    assert_json report.json ".findings[0] | .kind == \"leak\" and (.summary | contains(\"running.py:$line\"))
        and (.evidence | contains(\"Python objects\"))"
}

@test "a full cache that replaces its older entries is no leak" {
    serves full_cache
    records 150
    assert_json report.json 'all(.findings[]; .problem | not)
        and any(.findings[]; .kind == "inconclusive" and (.summary | contains("did not grow")))'
}

@test "a worker's inherited buffers are not taken for free memory, and its idle parent is named" {
    serves worker
    records 30
    owns buffers 'inherited before' 19
    assert_json report.json ".account | .kinds.idle < 8 * $MiB and .unexplained_bytes < .total_bytes / 50"
    assert_contains "$(<rec.log)" "no answer from process $SERVER"
}

@test "processes that are forked or spawned meanwhile are recorded" {
    serves children
    attaches rec
    touch spawn
    wait_until has_files rec 3
    detaches
    "$TARN" report rec --format json >report.json
    assert_json report.json '[.processes[] | [.forked, .command[-1]]] | sort
        == [[false, "child"], [false, "children"], [true, "children"]]'
}

@test "a process lets go when tarn record is killed, and only one records it at a time" {
    serves steady
    attaches first
    run -1 "$TARN" record --pid "$SERVER" -o second
    assert_message "$output" "process $SERVER is already recording"
    [[ ! -e second ]]
    kill -KILL "$RECORDER"
    wait_until is_detached
    "$TARN" report first
    records 5
}

@test "a process with only small blocks answers, and a duration ends the recording" {
    starts "$TARN" run bash -c 'touch ready; while :; do text=$RANDOM; done'
    wait_until test -e ready
    attaches rec
    detaches
    run -0 "$TARN" record --pid "$SERVER" --duration 1.5 -o timed
    assert_message "$output" 'recorded into timed'
}

@test "threads that allocate, realloc and trim throughout are replayed exactly" {
    starts "$TARN" run --decay 0.02 "$BIN/random_traffic" 100000000
    wait_until grep -q libtarn-preload "/proc/$SERVER/maps"
    for folder in first second third; do
        attaches "$folder" --window 1M
        detaches
        "$TARN" replay "$folder" --format json >replay.json
        assert_json replay.json .exact
    done
    kill -0 "$SERVER"
}

@test "one that is without tarn, idle, or recording from its start is refused in a line" {
    starts sleep 600
    wait_until grep -q sleep "/proc/$SERVER/comm"
    run -1 "$TARN" record --pid "$SERVER"
    assert_message "$output" 'does not run under tarn'
    kill "$SERVER"

    starts "$TARN" run sleep 600
    wait_until grep -q libtarn-preload "/proc/$SERVER/maps"
    run -1 "$TARN" record --pid "$SERVER" --duration 0.1
    assert_message "$output" "no answer from process $SERVER: .* idle"
    kill "$SERVER"

    starts "$TARN" record -o own bash -c 'touch ready; while :; do text=$RANDOM; done'
    wait_until test -e ready
    run -1 "$TARN" record --pid "$SERVER"
    assert_message "$output" 'is already recording'
    assert_equal "$(echo tarn-*)" 'tarn-*'
}

@test "bad arguments are refused" {
    run -2 "$TARN" record --pid x
    assert_message "$output" 'not a process id'
    run -2 "$TARN" record --pid $$ --duration 0
    run -2 "$TARN" record --pid $$ true
    run -2 "$TARN" record --duration 1 true
    run -2 "$TARN" record --pid $$ --threshold 1M
    assert_message "$output" 'cannot change in a running process'
    run -1 "$TARN" record --pid 99999999
    assert_message "$output" 'there is no process'
}

@test "a process with other mounts says that it cannot reach the folder" {
    need_mount_namespace
    mkdir hidden
    starts "${UNSHARE[@]}" "$TARN" run bash -c \
        'mount -t tmpfs none hidden; touch ready; while :; do text=$RANDOM; done'
    wait_until test -e ready
    run -1 "$TARN" record --pid "$SERVER" -o hidden/rec
    assert_message "$output" 'cannot reach .* other mounts'
}

@test "root records another user's process, which gets no way into the recording" {
    ((EUID == 0)) || skip "needs root"
    need setpriv
    OPEN=$(mktemp -d /tmp/tarn-test.XXXXXX)
    chmod 755 "$OPEN"
    cd "$OPEN"
    cp "$TARN" "$PRELOAD" .
    mkdir -m 700 closed
    mkdir -m 777 common
    other=(setpriv --reuid 65534 --regid 65534 --clear-groups)
    starts "${other[@]}" ./tarn run bash -c 'echo ready; while :; do text=$RANDOM; done'
    wait_until test -s server.log
    run -1 "$TARN" record --pid "$SERVER" -o closed/rec
    assert_message "$output" 'cannot reach .*Permission denied'
    run -1 "$TARN" record --pid "$SERVER" -o common
    assert_message "$output" 'other users can write'
    run -1 "${other[@]}" ./tarn record --pid $$ -o common/rec
    assert_message "$output" "another user's"

    attaches rec
    run ! "${other[@]}" touch rec/1.tarn
    run ! "${other[@]}" test -w rec/user-65534/control
    "${other[@]}" ln -s "$OPEN/server.log" rec/user-65534/2.tarn
    detaches
    assert_equal "$(stat -c %a rec; cd rec; echo ./*.tarn)" $'700\n'"./$SERVER.tarn"
    "$TARN" report rec --format json | jq -e ".processes[0].pid == $SERVER"
}

@test "a process with more rights than its user refuses" {
    ((EUID == 0)) || skip "needs root"
    need setpriv
    OPEN=$(mktemp -d /tmp/tarn-test.XXXXXX)
    chmod 755 "$OPEN"
    cd "$OPEN"
    cp "$TARN" "$PRELOAD" .
    starts setpriv --reuid 65534 --regid 65534 --clear-groups --inh-caps +dac_override \
        --ambient-caps +dac_override ./tarn run bash -c 'echo ready; while :; do text=$RANDOM; done'
    wait_until test -s server.log
    run -1 "$TARN" record --pid "$SERVER" -o rec
    assert_message "$output" 'has special privileges'
}

@test "a short command takes no shared page" {
    need strace
    strace -f -e trace=shmget -o calls "$TARN" run bash -c 'for ((i = 0; i < 500; i++)); do text=$i; done'
    run ! grep shmget calls
    strace -f -e trace=shmget -o calls "$TARN" run bash -c 'for ((i = 0; i < 50000; i++)); do text=$i; done'
    grep shmget calls
}

@test "under a window, the files of another user's ended workers go too" {
    ((EUID == 0)) || skip "needs root"
    need setpriv
    OPEN=$(mktemp -d /tmp/tarn-test.XXXXXX)
    chmod 755 "$OPEN"
    cd "$OPEN"
    cp "$TARN" "$PRELOAD" .
    starts setpriv --reuid 65534 --regid 65534 --clear-groups ./tarn run bash -c \
        'echo ready; while :; do text=$RANDOM; done'
    wait_until test -s server.log
    attaches rec --window 256K
    wait_until test -s "rec/user-65534/$SERVER.tarn"
    for number in {1..40}; do cp "$TOP/tests/samples/version-3.tarn" "rec/user-65534/$number-1.tarn"; done
    wait_until eval '! has_files rec 34'
    [[ -e rec/user-65534/$SERVER.tarn ]]
}
