#!/usr/bin/env bats
# Recording in production: a server under load, a soak of short-lived workers, and a slow leak.
# shellcheck disable=SC2034,SC2154,SC2016  # Variables are shared with helper.bash; inner shells expand their own words.

load ../helper

export PYTHONDONTWRITEBYTECODE=1
DEADLINE=240

teardown() {
    touch stop
    [[ -z ${SERVER-} ]] || kill "$SERVER"
}

# Prints the status of each request.
client() {
    until [[ -e stop ]]; do
        curl -s -w '\nstatus %{http_code}\n' --unix-socket socket 'http://app/small/[1-50]' \
            http://app/big | grep '^status'
    done
}

# survives ARGUMENT...: runs this module of Python with three workers.
survives() {
    need curl
    PYTHONPATH=$TOP/tests/models "$TARN" run -- "$PYTHON" -m "$@" &>log 3>&- &
    SERVER=$!
    wait_until curl -sf --unix-socket socket http://app/big
    local number clients=()
    for number in 1 2 3; do
        client >"statuses$number" 3>&- &
        clients+=($!)
    done
    "$TARN" inspect "$SERVER" --format json >now.json
    assert_json now.json '.account.total_bytes > 0'
    "$TARN" record --pid "$SERVER" --duration 10 -o rec
    "$TARN" inspect "$SERVER"
    touch stop
    wait "${clients[@]}"
    assert_equal "$(sort -u statuses?)" 'status 200'
    "$TARN" report rec --format json >report.json
    assert_json report.json '.cycles.source == "server" and .cycles.count >= 100
        and (.processes | length) >= 3 and all(.findings[]; .problem | not)
        and .account.unexplained_bytes < .account.total_bytes / 50'
    echo "# $(cat statuses? | wc -l) requests, $(jq .cycles.count report.json) recorded" >&3
}

@test "gunicorn is inspected and recorded for ten seconds under load, with no failed request" {
    need_python torch gunicorn
    survives gunicorn --bind unix:socket --workers 3 --max-requests 1500 ping_app:wsgi
}

@test "so is uvicorn" {
    need_python serving uvicorn
    survives uvicorn --uds socket --workers 3 --timeout-worker-healthcheck 120 --no-access-log ping_app:asgi
}

@test "after 1,000 short-lived workers, disk and memory are within their bounds, and the report reads" {
    # A file of each lasts for a second or so after its end, in which at most 50 workers come.
    bounded "$TARN" record --window 64K -o rec bash -c 'for worker in {1..1000}; do
        "$0" <<<3000 >/dev/null
        sleep 0.02
        ((worker % 50)) || echo "$(du -sk rec | cut -f1) $(awk "/VmHWM/ { print \$2 }" /proc/$PPID/status)"
    done' "$BIN/on_cue" >levels
    local disk memory early
    disk=$(sort -n levels | awk 'END { print $1 }')
    memory=$(awk 'END { print $2 }' levels)
    early=$(awk 'NR == 5 { print $2 }' levels)
    echo "# at most $disk KiB on disk; tarn record had $early KiB early on, and $memory KiB at the end" >&3
    ((disk <= (2 + 4 + 100) * 64 + 101 * 8 + 64))
    ((memory <= 32 * KiB && memory <= early + KiB))
    (($(cat rec/*.tarn | wc -c) <= 4 * 64 * KiB && $(find rec/readings -type f | wc -l) <= 100))
    "$TARN" report rec --format json >report.json
    assert_json report.json '.gets > 0 and .skipped_files == 0 and (.account.history | length) >= 10'
}

has_history() {
    sleep 1
    jq -e ".points | length >= $1" rec/history.json >/dev/null
}

@test "a leak that is too slow for the window is found by the history, with its line" {
    need python3
    "$TARN" record --window 128K -o rec python3 "$TOP/tests/commands/running.py" slow 3>&- &
    SERVER=$!
    wait_until has_history 40
    "$TARN" report rec --format json >report.json
    line=$(grep -n '# SLOW' "$TOP/tests/commands/running.py" | cut -d: -f1)
    assert_json report.json ".findings[0].summary | test(\"^Slow leak .*running.py:$line\")" ||
        fail "$(jq '.findings[].summary' report.json)"
}

@test "a process that forks, spawns and opens libraries from many threads survives many recordings" {
    need python3
    for round in {1..8}; do
        rm -f cycles
        "$TARN" run python3 -W ignore "$TOP/tests/commands/running.py" storm 2>>errors 3>&- &
        SERVER=$!
        wait_until test -s cycles
        for folder in "$round"{a,b,c}; do
            "$TARN" record --pid "$SERVER" --duration 0.6 -o "$folder" 2>/dev/null || continue
            "$TARN" replay "$folder" --format json >replay.json
            assert_json replay.json .exact
        done
        size=$(wc -c <cycles)
        wait_until eval '(($(wc -c <cycles) > size + 1))'
        kill "$SERVER"
    done
    SERVER=
    assert_equal "$(<errors)" ''
    (($(find . -name control | wc -l) >= 12))
}
