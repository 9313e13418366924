#!/usr/bin/env bats
# tarn tune, and what its plan does to a run.
# shellcheck disable=SC2154  # run sets stderr.

load ../helper

# plan_for ARGUMENT...: records small_server and writes `plan`.
plan_for() {
    "$TARN" record -o rec "$BIN/small_server" "$@"
    "$TARN" tune rec -o plan
}

@test "under its own plan a program neither grows nor spills" {
    plan_for 5000
    grep -qx 'tarn-plan 2' plan
    grep -qx 'reserve 46M' plan
    grep -qx 'match 5000K' plan
    grep -qx 'step 5000K at 0' plan
    "$TARN" run --plan plan --stats stats.json "$BIN/small_server" 5000
    assert_json stats.json '.gets == 25 and .growths == 0 and .spills == 0'
}

@test "the reserve is touched before the first request, but only in a process that matches" {
    plan_for 5000
    (($("$TARN" run --plan plan sh -c "$BIN/small_server 5000") >= 46))
    (($("$TARN" run --plan plan "$BIN/small_server" 6000) < 16))
    "$TARN" run --plan plan --stats stats.json sh -c true
    assert_json stats.json '.peak_footprint_bytes == 0'
}

@test "a sparse buffer is not touched in advance" {
    plan_for 5000 sparse
    grep -q '^touch ' plan
    (($("$TARN" run --plan plan "$BIN/small_server" 5000 sparse) < 46 + 16))
}

@test "with --limit the plan keeps the workspace within it" {
    "$TARN" record -o rec "$BIN/small_server" 5000
    "$TARN" tune rec --limit 32M >plan
    "$TARN" run --plan plan --stats stats.json "$BIN/small_server" 5000
    assert_json stats.json '.spills == 8 and .growths == 0'
    grep -Eq '^# with this plan .* 0 +8$' plan
}

@test "it plans for the biggest of several processes, and from an observed run" {
    "$TARN" record --observe -o rec sh -c "$BIN/workout; $BIN/small_server 5000"
    run -0 "$TARN" tune rec -o plan
    assert_contains "$output" 'matches 1 of 3 recorded processes'
    grep -qx 'match 5000K' plan
}

@test "an edited or foreign plan costs no correctness" {
    printf '\xef\xbb\xbfTARN-PLAN 1\r\n\r\n Reserve = 3 MiB\r\npool 40 200K # mine\r\n' >plan
    TARN_PLAN=$PWD/plan behaves --unlimited "$BIN/random_traffic" 500
}

@test "a file that is no plan is told the first line that tune writes" {
    plan_for 5000
    for line in 'reserve 1M' 'tarn-plan one'; do
        echo "$line" >bad
        run ! "$TARN" run --plan bad true
        assert_message "$output" "(expected \"$(grep '^tarn-plan' plan)\")"
    done
}

@test "the sample plan of version 1 still applies" {
    "$TARN" run --plan "$TOP/tests/samples/version-1.plan" --stats stats.json \
        "$BIN/small_server" 5000
    assert_json stats.json '.growths == 0 and .pool_hits >= 1 and .spills == 0'
}

@test "bad input gives one line, and no plan" {
    run -1 "$TARN" tune none -o plan
    assert_message "$output" none
    "$TARN" record -o rec true
    run -1 "$TARN" tune rec -o plan
    assert_message "$output" 'holds no buffer'
    run -2 "$TARN" tune rec --limit 25O
    assert_message "$output" '"25O" is not a size'
    [[ ! -e plan ]]
}

@test "a truncated recording is tuned from, with one warning of that" {
    "$TARN" record -o rec "$BIN/random_traffic" 500
    truncate -s 4000 rec/*.tarn
    run -0 --separate-stderr "$TARN" tune rec
    assert_message "$(grep -v 'too short' <<<"$stderr")" truncated
    assert_contains "$output" 'reserve '
}

# meanwhile COMMAND ARGUMENT...: tarn, with the command run once it has opened a recording.
meanwhile() {
    cc -shared -fPIC -o meanwhile.so "$BATS_TEST_DIRNAME/meanwhile.c"
    MEANWHILE=$1 LD_PRELOAD=$PWD/meanwhile.so "$TARN" "${@:2}"
}

@test "a recording that vanishes or changes during the work gives one line, and the old file stays" {
    need cc
    "$TARN" record -o rec "$BIN/small_server" 5000
    "$TARN" record -o other "$BIN/small_server" 6000
    echo precious >old
    for words in tune 'report --format html' 'export --format csv'; do
        cp rec/*.tarn 1.tarn
        # shellcheck disable=SC2086 # a list of words
        run -1 meanwhile 'rm 1.tarn' $words 1.tarn -o old
        assert_message "$output" 'cannot read 1.tarn again: No such file'
    done
    cp rec/*.tarn 1.tarn
    run -1 meanwhile 'mv other/*.tarn 1.tarn' tune 1.tarn -o old
    assert_message "$output" '1.tarn changed during tuning'
    assert_equal "$(<old)" precious
}

@test "a recording that grows meanwhile is tuned as it first was" {
    need cc
    "$TARN" record -o rec "$BIN/random_traffic" 500
    head -c "$(($(stat -c %s rec/*.tarn) / 2))" rec/*.tarn >1.tarn
    "$TARN" tune 1.tarn >expected
    meanwhile 'mv rec/*.tarn 1.tarn' tune 1.tarn >plan
    assert_same_file plan expected
}

@test "when the last cycles overturn a layout, the check describes the plan that is written" {
    PYTHONPATH=$BATS_TEST_DIRNAME python3 -B - <<'END'
from encoder import MARK, MARK_NEXT, MIB, record
from synthetic import get, reclaim, recording, start

usual = record(MARK, 1000, MARK_NEXT) + get(0, MIB) + get(1, MIB // 2) + reclaim(0) + reclaim(1)
late = usual + get(0, 3 * MIB // 4) + reclaim(0)
with open("1.tarn", "wb") as file:
    file.write(recording(start() + 8 * usual + 3 * late))
END
    run -0 "$TARN" tune 1.tarn -o plan
    assert_contains "$output" 'no layout did better than best fit'
    assert_contains "$output" '0 spills, and the footprint did not rise'
}

# tune_made_up CASE ARGUMENT...: tunes for a server of servers.py, into `plan` and `output`.
tune_made_up() {
    python3 -B "$BATS_TEST_DIRNAME/servers.py" "$1" "$1"
    run -0 "$TARN" tune "$@" -o plan
}

@test "it says what a plan gains" {
    "$TARN" record -o rec "$BIN/small_server" 5000
    run -0 "$TARN" tune rec -o plan
    assert_contains "$output" 'Gain: 40.0 MiB faulted in ahead'
    assert_contains "$output" 'it does not raise the peak.'
    grep -q '^# Gain: 40.0 MiB' plan
}

@test "it says when a plan gains nothing" {
    for case in only_loads one_buffer; do
        tune_made_up $case
        assert_contains "$output" 'This plan gains nothing'
        [[ $output != *Gain:* ]]
    done
}

@test "workers that take turns get no reserve, which each would keep while idle" {
    tune_made_up take_turns
    grep -qx 'reserve 0' plan
    assert_contains "$output" 'hold at most 64.0 MiB at one time without it, and 64.0 MiB with it'
    assert_contains "$output" 'of 64.0 MiB would raise the peak of all processes together by 128 MiB'
    tune_made_up all_at_once
    grep -qx 'reserve 64M' plan
    assert_contains "$output" 'hold at most 192 MiB at one time without it, and 192 MiB with it'
}

@test "a master that warms the model up is not planned for, and takes no reserve" {
    tune_made_up warm_master
    assert_equal "$(grep -E '^(reserve|match)' plan | xargs)" 'reserve 64M match 64K'
    assert_contains "$output" 'matches 3 of 4 recorded processes'
}

@test "a master that cannot be told from its workers counts as keeping its reserve for good" {
    tune_made_up lookalike_master
    grep -qx 'reserve 0' plan
    assert_contains "$output" 'would raise the peak of all processes together by 64.0 MiB'
}

@test "a plan that raises the peak to spill less says by how much" {
    tune_made_up spill_in_turns --limit 48M
    assert_contains "$output" ' less spilled.'
    assert_contains "$output" 'Cost: it raises the peak of all processes together by 64.0 MiB.'
    assert_contains "$output" 'hold at most 80.0 MiB at one time without it, and 144 MiB with it'
}

@test "scratch memory that requests keep gets no place, so other requests are no worse off" {
    "$TARN" record -o rec "$BIN/scratch_server" 1
    "$TARN" tune rec -o plan
    assert_equal "$(grep -E '^(step|pool)' plan)" 'step 5000K at 0'
    for seed in 2 3; do
        without=$("$TARN" run "$BIN/scratch_server" $seed)
        (($("$TARN" run --plan plan "$BIN/scratch_server" $seed) <= without + 2))
    done
}

@test "buffers that the run hardly touched are not touched in advance, and the risk is named" {
    "$TARN" record -o rec "$BIN/scratch_server" 1 sparse >without
    run -0 "$TARN" tune rec -o plan
    grep -qx 'touch 0' plan
    risk=$(sed -nE 's/^Risk: it may add up to ([0-9]+).* MiB of RSS.*/\1/p' <<<"$output")
    ((risk >= 20 && risk <= 62))
    (($("$TARN" run --plan plan "$BIN/scratch_server" 1 sparse) <= $(<without) + risk))
}

@test "a long recording is checked to its end" {
    tune_made_up late_turn
    grep -qx 'reserve 66M' plan
    assert_contains "$output" 'the footprint rose by 62.0 MiB'
}

# bats test_tags=slow
@test "200,000 live buffers are tuned for, with progress only on a terminal" {
    need script
    tune_made_up many_live
    assert_contains "$output" 'with 30.5 GiB live at the peak'
    [[ $output != *$'\r'* ]]
    TERM=xterm script -qec "'$TARN' tune many_live -o plan" /dev/null </dev/null >shown
    grep -Eq 'tarn: (choosing a layout|sizing the reserve|checking the plan) [0-9]+%' shown
}
