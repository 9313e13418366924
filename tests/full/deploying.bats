#!/usr/bin/env bats
# The gunicorn example of docs/workers.md, as it is written there.

load ../helper
load ../shipped

teardown() {
    [[ -z ${SERVER:-} ]] || kill "$SERVER" 2>/dev/null || true
}

# serve COMMAND-LINE: starts it, sends 20 requests, and stops it.
serve() {
    bash -c "exec $1" 3>&- &
    SERVER=$!
    wait_until test -S socket
    for _ in {1..20}; do
        assert_equal "$(curl --silent --unix-socket socket http://localhost/embed)" 3000000
    done
    kill "$SERVER"
    wait "$SERVER"
    SERVER=
}

@test "gunicorn's requests become cycles, and its workers follow the plan" {
    need curl
    need_python torch gunicorn
    export PATH=$BUILD:$PATH:${PYTHON%/*} PYTHONPATH=$TOP/python PYTHONDONTWRITEBYTECODE=1
    export GUNICORN_CMD_ARGS='--bind unix:socket' HOME=$PWD
    manual_block workers python gunicorn >gunicorn.conf.py
    cp "$TOP/tests/python/app.py" .
    mapfile -t lines < <(manual_block workers sh gunicorn)
    for line in "${lines[@]}"; do
        if [[ $line == *gunicorn* ]]; then serve "$line"; else bash -c "$line"; fi
    done
    "$TARN" report rec --format json >report.json
    assert_json report.json '[.cycles.list[] | select(.label == "/embed")] | length == 20'
    assert_json report.json '.cycles.count == 20'
    # The master loads the weights, and the plan is not for it.
    assert_json stats.json '.gets >= 20 and .growths <= 1'
}
