#!/usr/bin/env bats
# The Ray Serve recipe of docs/production.md, as it is written there.
# shellcheck disable=SC2034,SC2154  # The helper reads DEADLINE and sets the sizes.

load ../helper
load ../shipped

DEADLINE=400

teardown() {
    [[ -z ${RAY_TMPDIR:-} ]] || rm -rf "$RAY_TMPDIR"
}

@test "Ray Serve runs under tarn by the recipe, and one report covers both replicas" {
    need curl ip unshare
    need_python ray ray
    local apart=(unshare --net --pid --ipc --fork --kill-child --mount-proc) count pid
    ((EUID == 0)) || apart+=(--map-root-user)
    "${apart[@]}" true 2>/dev/null || skip "needs network and pid namespaces"
    manual_block production sh 'Ray Serve' >recipe
    cp "$BATS_TEST_DIRNAME/ray/app.py" .
    # Ray's sockets need a short path.
    RAY_TMPDIR=$(mktemp -d /tmp/ray.XXXXXX)
    export RAY_TMPDIR
    PATH=$BUILD:${PYTHON%/*}:$PATH bounded "${apart[@]}" "$BATS_TEST_DIRNAME/ray/cluster" recipe
    assert_equal "$(cat node-?.log | grep -c 'Usage stats collection is disabled')" 1
    assert_equal "$(wc -l <answers) $(sort -u answers | wc -l)" '200 2'
    assert_equal "$(grep -cE ' rec/(head|node) +! leak' report.txt)" 2

    "$TARN" report rec/* --format json >report.json
    while read -r count pid; do
        assert_json report.json "any(.processes[]; .pid == $pid and .live_bytes >= $count * $MiB)"
    done < <(sort answers | uniq -c)
    assert_json report.json "[.findings[] | select(.kind == \"leak\" and .site.name == \"__call__\") |
        [.container, .site.line]] | sort == [[\"rec/head\", $(line_of_leak)], [\"rec/node\", $(line_of_leak)]]"
    assert_json report.json '.fleet.outliers == []'
}

line_of_leak() {
    grep -n kept.append app.py | cut -d: -f1
}
