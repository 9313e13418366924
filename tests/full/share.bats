#!/usr/bin/env bats
# --share on a real server.
# shellcheck disable=SC2154  # bats sets these.

load ../helper
load ../cgroup

teardown() {
    remove_group
}

@test "four workers of uvicorn lose nine tenths of their duplicates, and answer the same" {
    [[ $(uname -m) == x86_64 ]] || skip "needs x86-64"
    ((EUID == 0)) || skip "needs root"
    need_case openvino
    need_python serving uvicorn
    need_python torch
    make_group
    DEADLINE=240 TARN_BUILD=$BUILD bounded python3 -B "$TOP/bench/sharing.py" memory \
        --models ort --ways tarn,share >tables
    local duplicates gone
    IFS='|' read -r _ _ duplicates gone _ < <(tail -n 1 tables)
    ((duplicates > 200 && gone * 10 >= duplicates * 9)) || fail "$(<tables)"
}
