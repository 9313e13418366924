#!/usr/bin/env bats
# tarn top: running processes as a table, JSON and Prometheus text.
# shellcheck disable=SC2016,SC2154  # An inner shell expands its own words; the helper sets MiB.

load ../helper
load ../cgroup

# serve NAME: starts a program under that name, which routes 11 buffers and then waits.
serve() {
    coproc { exec "$TARN" run bash -c 'exec -a "$0" "$1"' "$1" "$BIN/on_cue" 3>&-; }
    PID=$COPROC_PID
    echo 10 >&"${COPROC[1]}"
    read -r -t "$DEADLINE" _ <&"${COPROC[0]}"
}

teardown() {
    [[ -z ${PID:-} ]] || kill -KILL "$PID" 2>/dev/null || true
    remove_group
}

@test "it shows a running process's counters, and nothing is left once that is killed" {
    serve server
    "$TARN" top --format json "$PID" >top.json
    assert_json top.json ".gets == 11 and .live_bytes == 3 * $MiB and
        .processes[0].pid == $PID and .processes[0].resident_bytes > 3 * $MiB"
    run -0 "$TARN" top
    [[ $output =~ $PID\ .*3.00\ MiB\ .*\ 11\ +0\ +server ]]

    kill -KILL "$PID"
    wait "$PID" || true
    run -1 "$TARN" top "$PID"
    assert_message "$output" "process $PID is not running under tarn"
    assert_equal "$(awk -v pid="$PID" '$5 == pid' /proc/sysvipc/shm)" ''
}

@test "a hostile name stays text in every format" {
    serve $'a"b\\c\nd\e[31m\xff'
    "$TARN" top --format prometheus "$PID" >metrics
    grep -q "^tarn_gets_total{pid=\"$PID\",.*} 11$" metrics
    "$TARN" top --format json "$PID" >top.json
    assert_json top.json '.processes[0].command | startswith("a\"b\\c\nd")'
    [[ $("$TARN" top "$PID") != *$'\e'* ]]
}

@test "on a terminal it refreshes until q" {
    need script
    serve server
    (sleep 1.3 && echo q) | bounded script -qec "$TARN top $PID" screen >/dev/null
    grep -q 'allocs/s' screen
    (($(grep -c ' server' screen) >= 1))
}

@test "a word that is no process id is wrong usage" {
    run -2 "$TARN" top 12x
    assert_message "$output" '"12x" is not a process id'
}

@test "the table names the program without its folder, and JSON keeps the path" {
    serve /srv/app/venv/bin/server
    [[ $("$TARN" top "$PID") == *' 0  server' ]]
    "$TARN" top --format json "$PID" >top.json
    assert_json top.json '.processes[0].command == "/srv/app/venv/bin/server"'
}

@test "the table says when a plan is stale" {
    printf 'tarn-plan 2\nreserve 1M\n' >plan
    TARN_PLAN=$PWD/plan serve server
    run -0 "$TARN" top "$PID"
    assert_contains "$output" 'The plan is stale in 1 process;'
}

@test "it shows the resident size, and the headroom under a limit" {
    serve server
    make_group
    echo $((64 * MiB)) >"$GROUP/$LIMIT"
    echo "$PID" >"$GROUP/cgroup.procs"
    "$TARN" top --format json "$PID" >top.json
    assert_json top.json ".processes[0].headroom_bytes | . > 55 * $MiB and . <= 64 * $MiB"
    [[ $("$TARN" top "$PID") =~ headroom.*$PID\ +[0-9.]+\ MiB\ +(5[5-9]|6[0-4])\.[0-9]\ MiB ]]
    "$TARN" top --format prometheus "$PID" >metrics
    grep -q "^tarn_cgroup_limit_bytes{cgroup=.*} $((64 * MiB))$" metrics
    grep -q "^tarn_resident_bytes{pid=.$PID.,.*} [1-9][0-9]*$" metrics
}
