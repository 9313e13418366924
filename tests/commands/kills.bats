#!/usr/bin/env bats
# Processes that the kernel kills for lack of memory, in a real control group.
# shellcheck disable=SC2154  # helper.bash and bats set these.

load ../helper
load ../cgroup

teardown() {
    remove_group
}

# dies STATUS SCENE: leaves the report in report.json, and its kill in kill.json.
dies() {
    run "-$1" --separate-stderr contained $((128 * MiB)) "$TARN" record -o rec -- "$BIN/runs_out" "$2"
    diagnose
}

diagnose() {
    "$TARN" report rec --format json >report.json
    jq '[.findings[] | select(.kind == "oom_kill")][0] // {}' report.json >kill.json
}

@test "a kill names the limit, what was being filled, and who held the rest" {
    dies 137 request
    assert_contains "$stderr" 'was OOM-killed, at a limit of 128 MiB'
    assert_contains "$stderr" 'It was filling 300 MiB from handle'
    assert_contains "$stderr" 'largest other owner was load_weights'
    assert_json kill.json ".problem and .site.name == \"handle\" and .bytes >= 340 * $MiB"
    assert_json report.json 'all(.findings[]; .limit_bytes == null)'
}

@test "a worker's kill is told, and the command's own status comes back" {
    dies 0 worker
    assert_contains "$stderr" "runs_out (pid $output) was OOM-killed"
    assert_json kill.json '.site.name == "handle"'
}

@test "a leak that ends in a kill is blamed for it" {
    dies 137 leak
    assert_json kill.json '.site.name == "remember" and (.next | startswith("fix this before"))'
}

@test "another SIGKILL is not taken for one" {
    dies 137 signal
    assert_equal "$stderr" ''
    assert_json kill.json '. == {}'
}

@test "a container that died whole is explained by what it left" {
    dies 137 request
    # Nothing was left to count the kill, or to see the command end.
    local file
    for file in rec/readings/*; do
        if zcat "$file" | jq -e '.kills or .is_last' >/dev/null; then rm "$file"; fi
    done
    diagnose
    assert_json kill.json '(.summary | contains("probably OOM-killed")) and .site.name == "handle"'
}

@test "a refused allocation is told with its line, and is a problem unless the program went on" {
    local scene
    for scene in refused probe; do
        rm -rf rec
        "$TARN" record -o rec -- "$BIN/runs_out" "$scene"
        diagnose
        assert_json report.json "[.findings[] | select(.kind == \"out_of_memory\")] | length == 1 and (.[0]
            | .bytes == 3 * $GiB and .site.name == \"ask_for_too_much\" and .problem == (\"$scene\" == \"refused\")
            and (.evidence | contains(\"load_weights\")))"
    done
}
