#!/usr/bin/env bats
# Reports and plans for a master and its forked workers, whose requests vary.

load ../helper

# workers COUNT SEED ARGUMENT...: runs tarn with these arguments on workers.py.
workers() {
    local python
    python=$(python3 -c 'import sys; print(sys.executable)')
    "$TARN" "${@:3}" -- "$python" "$BATS_TEST_DIRNAME/workers.py" "$1" "$2"
}

@test "a plan matches every worker, also under other requests" {
    for count in 1 3; do
        workers "$count" 1 record -o "rec$count"
        "$TARN" tune "rec$count" -o plan
        assert_equal "$(grep ^match plan)" 'match 65537'
        workers 3 2 run --plan plan --stats stats.json
        assert_json stats.json '.stale_plans == 0 and .gets > 240'
    done
}

@test "what repeats in a master before it forks is not counted among the cycles" {
    workers 2 1 record -o rec
    "$TARN" report rec --format json >report.json
    assert_json report.json '[.processes[] | select(.forked | not) | .cycles.count] | add > 100'
    assert_json report.json '.cycles.count > 0 and
        .cycles.count == ([.processes[] | select(.forked) | .cycles.count] | add)'
}

@test "under a sum, a finding says which of its figures are one process's" {
    workers 2 1 record -o rec
    run -0 "$TARN" report rec
    assert_contains "$output" '  Largest of 3 processes: '
    assert_contains "$output" '  In one process: '
    assert_contains "$output" ' workers.py 2 1'
}

@test "a report says how many processes took a plan that has no steps" {
    printf 'tarn-plan 2\nreserve 32M\nmatch 65537\n' >plan
    workers 2 1 record --plan plan -o rec
    "$TARN" report rec | grep -Ex 'Plan +matched [23] of 3 processes'
    printf 'tarn-plan 2\nreserve 32M\nmatch 1G\n' >plan
    workers 2 1 record --plan plan -o other
    "$TARN" report other | grep -Ex 'Plan +matched 0 of 3 processes'
}

@test "a container's limit counts once what workers share, and each worker's copy of it" {
    for case in 'reads 200' 'writes 800' 'writes-late 800' 'reads 200 --paused'; do
        read -r use least paused <<<"$case"
        rm -rf rec
        "$TARN" record ${paused:+"$paused"} -o rec -- \
            python3 "$BATS_TEST_DIRNAME/shared_weights.py" "$use" "$TARN" start rec
        "$TARN" report rec --format json >report.json
        assert_json report.json ".findings[] | select(.kind == \"limit\") |
            .bytes / 1048576 | . > $least and . < $least + 100"
        [[ $case != 'reads 200' ]] ||
            "$TARN" report rec | grep -E 'If they rewrote it all, they would need (9|10)[0-9]{2} MiB'
    done
}
