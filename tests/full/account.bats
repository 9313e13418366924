#!/usr/bin/env bats
# The account of real runtimes and servers, each in a container, against the kernel and memray.
# shellcheck disable=SC2154,SC2016  # helper.bash and bats set these; jq has variables of its own.

load ../helper
load ../cgroup

# shellcheck disable=SC2034 # for the helper
DEADLINE=300
export OMP_WAIT_POLICY=passive

teardown() {
    [[ -z ${SERVER:-} ]] || kill "$SERVER" 2>/dev/null || true
    remove_group
}

# accounts_for KERNEL_BYTES: checks the recording in rec, and prints its figures for the manual.
accounts_for() {
    "$TARN" report rec --format json >report.json
    jq --argjson kernel "$1" '.account | {scope, mib: (.total_bytes / 1048576 | round),
        of_kernel: (.total_bytes / $kernel), unexplained: (.unexplained_bytes / .total_bytes),
        named: (([.owners[] | select(.site or (.name | startswith("/"))).bytes] | add) / .total_bytes)}' \
        report.json >figures.json
    echo "# $(jq -c . figures.json)" >&3
    "$TARN" report rec
    assert_json figures.json '.scope == "container" and (.of_kernel - 1 | fabs) <= 0.02'
    # The rest is mostly what glibc keeps, which varies from run to run.
    assert_json figures.json '.unexplained <= 0.03 and .named >= 0.87'
}

# A container is charged for a file only if it is the first to read it, as it is for its own model.
uncache() {
    find "$1" -type f -exec sync {} \; -exec dd if={} iflag=nocache count=0 status=none \;
}

runs_in_container() {
    need_case "$1"
    "${COMMAND[@]}" 3 >/dev/null 2>&1 # So that Python has compiled what it imports.
    uncache "${COMMAND[-1]}"
    contained $((4 * GiB)) "$TARN" record -o rec -- "${COMMAND[@]}" 12 >/dev/null 2>log
    accounts_for "$(group_peak)"
}

# Sets PYTHONPATH to the packages of these environments.
add_packages() {
    local environment folders=()
    for environment; do
        need_python "$environment"
        folders+=("$RUNTIMES/$environment"/lib/python3*/site-packages)
    done
    PYTHONPATH=$(IFS=: && echo "${folders[*]}")
    export PYTHONPATH
}

answers_from_three_workers() {
    seq 6 | xargs -P 3 -I{} curl --silent --unix-socket socket "http://localhost/embed/12{}" -o answer-{}
    [[ -e answer-1 ]] || kill -0 "$SERVER" || exit 1
    [[ ! -e answer-1 ]] || jq .pid answer-* >>pids || { tail -n 40 log && exit 1; }
    [[ -e pids ]] && (($(sort -u pids | wc -l) == 3))
}

# serves MODULE ARGUMENT...: runs a server until each of its three workers has had requests.
serves() {
    need curl
    need_case embed-pypi
    add_packages serving transformers torch
    # Libraries that the container is the first to read leave page cache that has no name.
    HF_HUB_OFFLINE=1 MODEL=${COMMAND[-1]} PYTHONPATH=$PYTHONPATH:$TOP/tests/models \
        "$PYTHON" -B -c "import $1, uvicorn, fastapi_app" >log 2>&1
    uncache "${COMMAND[-1]}"
    make_group
    echo $((6 * GiB)) >"$GROUP/$LIMIT"
    HF_HUB_OFFLINE=1 MODEL=${COMMAND[-1]} PYTHONPATH=$PYTHONPATH:$TOP/tests/models \
        sh -c 'echo $$ >"$0/cgroup.procs" && exec "$@"' "$GROUP" \
        "$TARN" record -o rec -- "$PYTHON" -B -m "$@" fastapi_app:app --workers 3 >log 2>&1 3>&- &
    SERVER=$!
    wait_until answers_from_three_workers
    answers_from_three_workers
    local peak
    peak=$(group_peak)
    kill "$SERVER"
    wait "$SERVER" || true
    SERVER=
    accounts_for "$peak"
}

@test "PyTorch with transformers" {
    runs_in_container embed-conda
}

@test "ONNX Runtime" {
    runs_in_container ort-python
}

@test "llama.cpp" {
    runs_in_container llama
}

@test "three forked workers of gunicorn" {
    serves gunicorn --no-control-socket --preload --worker-class uvicorn.workers.UvicornWorker --bind unix:socket
    assert_json report.json '.account | .process_count == 4 and .kinds.copied > 1048576'
}

@test "three spawned workers of uvicorn" {
    serves uvicorn --uds socket --timeout-worker-healthcheck 120
    assert_json report.json '.account | .process_count >= 4 and .kinds.copied == 0'
}

@test "the largest lines are memray's" {
    need_case embed-pypi
    add_packages serving transformers torch
    export HF_HUB_OFFLINE=1
    local program=("$TOP/tests/models/matrix/programs.py" embed "${COMMAND[-1]}" 4)
    "$PYTHON" -m memray run --quiet --aggregate --trace-python-allocators -o capture "${program[@]}" &>log
    "$PYTHON" -B "$TOP/tests/full/memray_sites.py" capture programs.py >memray.json
    "$TARN" record -o rec -- "$PYTHON" "${program[@]}" &>log
    # memray hooks a library only once it is loaded, so it misses what the constructors allocate.
    "$TARN" report rec --format json | jq --slurpfile memray memray.json '
        [.sites[], (.domains[] | select(.kind != "mappings").sites[])]
        | map(select((.file // "" | endswith("programs.py")) and all(.frames[]; .module // "" | contains("/ld-linux") | not)))
        | group_by(.line) | map({line: .[0].line, bytes: (map(.bytes_at_peak) | add)})
        | {tarn: sort_by(-.bytes)[:3], memray: $memray[0][:3]}' >lines.json
    echo "# $(jq -c . lines.json)" >&3
    assert_json lines.json 'map(sort_by(.line)) | transpose
        | length == 3 and all(.[0].line == .[1].line and (.[0].bytes / .[1].bytes - 1 | fabs) < 0.25)'
}

@test "a worker of gunicorn is killed by one large request, and the report explains it" {
    need curl
    need_python torch gunicorn
    # Libraries that the group reads from disk itself would be evicted for minutes before a kill.
    "$PYTHON" -B "$TOP/tests/models/gunicorn_app.py" /1/64/64/1 >answer
    make_group
    echo $((1200 * MiB)) >"$GROUP/$LIMIT"
    sh -c 'echo $$ >"$0/cgroup.procs" && exec "$@"' "$GROUP" "$TARN" record -o rec -- \
        "$PYTHON" -B -m gunicorn --no-control-socket --preload --workers 2 --timeout 200 \
        --pythonpath "$TOP/tests/models" --bind unix:socket gunicorn_app:app >log 2>&1 3>&- &
    SERVER=$!
    wait_until test -S socket
    for seed in {1..8}; do
        curl --silent --fail --unix-socket socket "http://localhost/1/64/64/$seed" -o answer
    done
    run ! curl --silent --fail --unix-socket socket http://localhost/16/1024/1024/0
    wait_until grep -q 'was sent SIGKILL' log
    kill "$SERVER"
    wait "$SERVER"
    SERVER=
    local pid
    pid=$(sed -En 's/.*Worker \(pid:([0-9]+)\) was sent SIGKILL.*/\1/p' log)
    grep '^tarn: ' log
    assert_contains "$(<log)" "(pid $pid) was OOM-killed, at a limit of 1.17 GiB, by request"
    "$TARN" report rec --format json >report.json
    assert_json report.json '.findings[0] | .kind == "oom_kill" and .site.name == "answer"
        and (.evidence | startswith("It was filling"))'
}
