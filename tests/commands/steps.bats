#!/usr/bin/env bats
# Plans with offsets: what tarn tune makes of a cycle, and how a run follows it.
# shellcheck disable=SC2154  # run sets stderr.

load ../helper

SERVER=$BIN/layered_server

# plan_for ARGUMENT...: records layered_server, writes `plan`, and keeps the explanation in `said`.
plan_for() {
    "$TARN" record -o rec "$SERVER" "$@"
    "$TARN" tune rec -o plan >said 2>warned
}

@test "under its own plan every get follows a step, as replay predicts" {
    plan_for 9
    grep -q 'places a repeating sequence of 18 allocations' said
    grep -q 'Checked on the last 3 of 9 requests' said
    grep -q '100% of the bytes followed it, 0 spills, and the footprint did not rise' said
    [[ ! -s warned ]]
    "$TARN" run --plan plan --stats stats.json "$SERVER" 20
    assert_json stats.json '.planned_gets == .gets and .growths == 0 and .stale_plans == 0'
    assert_json stats.json '.peak_footprint_bytes - .peak_live_bytes < 2 * 1048576'
    "$TARN" replay rec --plan plan --format json >replay.json
    assert_equal "$(jq .peak_footprint_bytes replay.json)" "$(jq .peak_footprint_bytes stats.json)"
}

@test "it finds its place after other loading, an unexpected buffer and a different request" {
    plan_for 9
    "$TARN" run --plan plan --stats stats.json "$SERVER" 9 surprises
    assert_json stats.json '.gets - .planned_gets == 2 + 18 and .stale_plans == 0'
}

# bats test_tags=slow
@test "a run under steps is reported and replayed exactly, also from a window" {
    plan_for 9
    for options in "-o whole" "-o window --window 128K"; do
        # shellcheck disable=SC2086 # a list of words
        "$TARN" record $options --plan plan "$SERVER" 1200 varied
    done
    for folder in whole window; do
        "$TARN" report $folder --format json >report.json
        "$TARN" replay $folder --format json >replay.json
        assert_json replay.json '.exact'
        filter='{gets, growths, planned_gets, planned_bytes, stale_plans, peak_footprint_bytes}'
        diff -u <(jq "$filter" report.json) <(jq "$filter" replay.json)
    done
    assert_json report.json '.processes[0] | .has_gaps and .has_plan'
}

@test "where shapes vary, it keeps the long-lived buffers apart" {
    plan_for 30 varied 3
    grep -q 'It keeps 11.7 MiB of long-lived buffers apart' said
    run -1 grep -x cycle plan
    grep -qx 'touch 22M' plan
    "$TARN" run --plan plan --stats stats.json "$SERVER" 30 varied 11
    assert_json stats.json '.planned_gets == 4 and .stale_plans == 0'
}

@test "a stale plan is flagged in the stats and explained in the report" {
    plan_for 9
    "$TARN" record -o varied --plan plan --stats stats.json "$SERVER" 30 varied
    assert_json stats.json '.stale_plans == 1'
    run -0 "$TARN" report varied
    assert_contains "$output" 'The plan is stale'
    assert_contains "$output" 'of the bytes followed it, and it expects 99%'
    "$TARN" record -o rising --plan plan "$SERVER" 9 rising
    assert_contains "$("$TARN" report rising)" 'was live at the peak, and the plan reserves'
    "$TARN" record -o other --plan plan "$BIN/small_server" 6000
    assert_contains "$("$TARN" report other)" 'never asked for the sizes that the plan matches'
}

@test "another program's plan, or one with random offsets, costs no correctness" {
    plan_for 9
    TARN_PLAN=$PWD/plan behaves "$BIN/random_traffic" 500
    awk 'BEGIN { srand(7) } $1 == "step" { $3 = "at"; $4 = int(rand() * 64) * 262144 } 1' plan >random
    TARN_PLAN=$PWD/random behaves --counters '.planned_gets < .gets' "$SERVER" 9
}

@test "it warns of a recording that is too short, and still writes a plan" {
    plan_for 3
    assert_message "$(cat warned)" 'too short to check the plan on: it has [0-3] requests'
    rm -r rec
    plan_for 9 rising
    assert_message "$(cat warned)" 'may be too short: its last requests needed'
    grep -q '^reserve ' plan
}

@test "the curve's knee is the limit from which hardly anything spills" {
    plan_for 9
    grep -Eq 'A container limit of [0-9]+ MiB covers it: .* 15% to spare' said
    knee=$(awk '/the knee$/ { print int($1) }' said)
    "$TARN" run --plan plan --limit "${knee}M" --stats at.json "$SERVER" 9
    "$TARN" run --plan plan --limit "$((knee - 1))M" --stats below.json "$SERVER" 9
    assert_json at.json '.spilled_bytes * 100 <= .requested_bytes'
    assert_json below.json '.spilled_bytes * 100 > .requested_bytes'
}

@test "within a limit that best fit overruns, the plan spills nothing" {
    plan_for 9
    "$TARN" run --limit 32M --stats without.json "$SERVER" 9
    assert_json without.json '.spills > 0'
    "$TARN" tune rec --limit 32M -o plan
    "$TARN" run --plan plan --stats with.json "$SERVER" 9
    assert_json with.json '.spills == 0 and .peak_footprint_bytes <= 32 * 1048576'
}

@test "over several recordings, no process is predicted to be worse off" {
    "$TARN" record -o small "$SERVER" 2 rising
    "$TARN" record -o large sh -c "$SERVER 9 & $SERVER 9 & wait"
    "$TARN" tune small large -o plan >said
    grep -q 'matches 3 of 4 recorded processes' said
    "$TARN" replay small large --decay 10 --reserve 0 --limit 1T --format json >without.json
    "$TARN" replay small large --plan plan --format json >with.json
    assert_json with.json ".growths == 0 and
        .peak_footprint_bytes <= $(jq .peak_footprint_bytes without.json)"
}

@test "the sample plan of version 2 still applies" {
    "$TARN" run --plan "$TOP/tests/samples/version-2.plan" --stats stats.json "$SERVER" 4
    assert_json stats.json '.planned_gets == .gets and .growths == 0'
}
