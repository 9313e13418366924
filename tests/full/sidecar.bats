#!/usr/bin/env bats
# The sidecar's manifest, as far as it can be checked without a cluster.
# shellcheck disable=SC2154  # The helper sets the sizes.

load ../helper
load ../cgroup

MANIFEST=$TOP/packaging/monitoring/sidecar.yaml

teardown() {
    remove_group
}

@test "the manifest fits Kubernetes' schemas, which a misspelt key does not" {
    need_python kubernetes kubernetes_validate
    local version validate=("${PYTHON%/*}/kubernetes-validate" --strict)
    for version in 1.29 1.37; do
        run -0 "${validate[@]}" -k "$version" "$MANIFEST"
        assert_contains "$output" passed
    done
    sed s/shareProcessNamespace/shareProcesses/ "$MANIFEST" >wrong.yaml
    run ! "${validate[@]}" wrong.yaml
}

@test "laid out as in a pod, the sidecar sees the server's limit and lines, also after a restart" {
    need curl ip unshare setpriv go
    need_file /usr/bin/python3
    need_python kubernetes yaml
    ((EUID == 0)) || skip "needs root"
    make_group
    [[ $LIMIT != memory.max ]] || echo +memory >"$GROUP/cgroup.subtree_control"
    "$PYTHON" -c 'import json, sys, yaml; json.dump(yaml.safe_load(sys.stdin), sys.stdout)' \
        <"$MANIFEST" >manifest.json
    assert_json manifest.json '.spec.template.spec.shareProcessNamespace'
    cp "$TARN" "$PRELOAD" "$BATS_TEST_DIRNAME/sidecar/serve.py" .
    bounded unshare --net --pid --ipc --fork --kill-child --mount-proc \
        "$BATS_TEST_DIRNAME/sidecar/pod" "$PWD/manifest.json" "$GROUP"
    assert_equal "$(awk '/^tarn_cgroup_limit_bytes/ { print $NF }' metrics)" "$GiB"
    run -0 bounded go tool pprof -top -lines -unit MB heap
    [[ $output =~ \ 48(\.[0-9]+)?MB[^$'\n']*load\ /var/image/serve.py:5 ]] || fail "$output"
    views data page.html >data.json
    assert_json data.json "any(.report.findings[]; .kind == \"peak\" and .site.line == 5)"
}
