#!/usr/bin/env bats
# Requests of real servers and runtimes are counted right, or not at all.

load ../helper

export PYTHONDONTWRITEBYTECODE=1

teardown() {
    [[ -z ${SERVER-} ]] || kill "$SERVER"
}

# counted FILTER: checks the cycles of the recording.
counted() {
    "$TARN" report rec --format json | jq '.cycles | del(.list)' >cycles.json
    assert_json cycles.json "$1"
}

# calls CASE FILTER [OPTION...]
calls() {
    need_python torch torch
    rm -rf rec
    "$TARN" record "${@:3}" -o rec -- "$PYTHON" "$TOP/tests/models/callers.py" "$1"
    counted "$2" || fail "$1"
}

# serves ARGUMENT...: runs this module of Python, and sends it 42 requests over 6 connections.
serves() {
    need curl
    rm -rf rec socket
    PYTHONPATH=$TOP/tests/models "$TARN" record -o rec -- "$PYTHON" -m "$@" &>log 3>&- &
    SERVER=$!
    local client clients=()
    for client in {1..6}; do
        curl -sSf --retry 60 --retry-delay 1 --retry-all-errors --unix-socket socket \
            'http://app/small/[1-6]' http://app/big &>"answers$client" &
        clients+=($!)
    done
    wait "${clients[@]}"
    kill "$SERVER"
    wait "$SERVER" || true
    SERVER=
    counted '.source == "server" and .count == 42'
}

@test "uvicorn's requests are counted, however little they allocate" {
    need_python serving uvicorn
    serves uvicorn --uds socket ping_app:asgi
    serves uvicorn --uds socket --workers 2 --timeout-worker-healthcheck 120 ping_app:asgi
    "$TARN" report rec | grep -E '^Requests +42 over HTTP'
}

@test "gunicorn's requests are counted, with and without threads" {
    need_python torch gunicorn
    serves gunicorn --bind unix:socket --workers 2 ping_app:wsgi
    serves gunicorn --bind unix:socket --threads 3 --preload ping_app:wsgi
}

@test "top-level calls of a module are counted" {
    for case in keeps_graphs mostly_tiny threads workers compiled; do
        calls "$case" '.source == "calls" and .count == 30'
    done
    "$TARN" report rec | grep -E '^Requests +30 calls of the model'
}

@test "calls that are not one to a request are not counted as such" {
    for case in twice layer_by_layer generates only_warms_up; do
        calls "$case" '.count == 30 or (.count == 0 and .doubtful_count > 0)'
    done
}

@test "where calls are not seen, repetition does not count layers or a growing list" {
    calls keeps_graphs '.source == "repetition" and (.count == 30 or .count == 0)' --sample off
    calls keeps_rows '.source == "repetition" and (.count == 600 or .count == 0)' --sample off
}

@test "runs of ONNX Runtime are counted inside its arena" {
    need_python torch onnxruntime
    "$TARN" record -o rec -- "$PYTHON" - <<'END'
import numpy, onnxruntime, onnxruntime.datasets

session = onnxruntime.InferenceSession(onnxruntime.datasets.get_example("sigmoid.onnx"))
for _ in range(25):
    session.run(None, {"x": numpy.ones((3, 4, 5), numpy.float32)})
END
    counted '.source == "calls" and .count == 25'
}
