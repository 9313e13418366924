#!/usr/bin/env bats
# tarn record --window as a flight recorder: the folder's bounds, restarts, kills and the history.
# shellcheck disable=SC2154,SC2016  # run sets stderr; inner shells expand their own words.

load ../helper
load ../cgroup

SAMPLE=$TOP/tests/samples/history-version-1

teardown() {
    [[ -z ${RECORDER-} ]] || kill -KILL "$RECORDER" 2>/dev/null || true
    remove_group
}

flies() {
    "$TARN" record --window 256K -o rec "$@"
}

count_files() {
    find rec -maxdepth 1 -name '*.tarn' | wc -l
}

@test "the oldest files of ended workers go, but no live process's, and nobody else's" {
    mkdir rec
    echo mine | tee rec/1.tarn >rec/notes.txt
    cp "$TOP/tests/samples/version-3.tarn" rec/kept.tarn
    mv rec/*.tarn .
    flies bash -c 'mv 1.tarn kept.tarn rec; echo $$ >first
        for _ in {1..50}; do "$0" </dev/null & wait; echo $! >>workers; done' "$BIN/on_cue"
    assert_equal "$(count_files)" $((32 + 2))
    [[ -s rec/1.tarn && -s rec/kept.tarn && -s rec/notes.txt ]]
    [[ -e rec/$(tail -1 workers).tarn && ! -e rec/$(head -1 workers).tarn ]]
}

@test "other programs' files with tarn's names are neither overwritten, moved nor dropped" {
    mkdir -p rec/readings
    echo '{"version":1}' >rec/history.json
    echo '["Ann"]' >rec/names.json
    echo '{"time":1}' | gzip >rec/readings/1.json.gz
    cksum rec/*.json rec/readings/* >before
    run -127 "$TARN" record -o rec no-such-command
    run -1 flies true
    assert_message "$output" 'rec/history.json was not made by tarn'
    cksum rec/*.json rec/readings/* | cmp - before
    rm rec/history.json
    for _ in {1..6}; do flies true; done
    assert_equal "$(cksum rec/names.json rec/readings/1.json.gz)" "$(sed 1d before)"
    assert_equal "$(cd rec/earlier && echo ./*)" './2-ended ./3-ended ./4-ended ./5-ended'
}

@test "a link in the folder is not followed" {
    echo mine >precious
    flies sh -c 'ln -s ../precious rec/history.json.new; sleep 1.5'
    assert_equal "$(<precious)" mine
    mv rec other
    mkdir rec
    ln -s ../other/readings rec
    run -127 "$TARN" record -o rec no-such-command
    compgen -G 'other/readings/*.json.gz'
    run -1 flies true
    assert_message "$output" 'rec/readings was not made by tarn'
}

@test "a process that outlives many others keeps its file" {
    flies bash -c 'for _ in {1..50}; do "$0" </dev/null & wait; done
        while (($(ls rec/*.tarn | wc -l) > 40)); do sleep 0.1; done; test -e rec/$$.tarn' "$BIN/on_cue"
}

@test "ended workers take at most four windows" {
    flies bash -c 'for _ in {1..7}; do "$0" <<<100000; done' "$BIN/on_cue" >/dev/null
    (($(cat rec/*.tarn | wc -c) <= 4 * 256 * KiB && $(count_files) >= 3))
}

@test "a restart moves the last run aside, and only four stay" {
    flies true
    run -0 flies true
    assert_message "$output" 'moved .* to rec/earlier/1-ended'
    touch rec/earlier/1-ended/notes.txt
    for _ in {1..5}; do flies true; done
    assert_equal "$(cd rec/earlier && echo ./* 1-ended/*)" \
        './1-ended ./3-ended ./4-ended ./5-ended ./6-ended 1-ended/notes.txt'
    assert_equal "$(count_files)" 1
    "$TARN" report rec/earlier/6-ended
}

@test "a folder in use, or with a recording that has no window, is left alone" {
    "$TARN" record --window 256K -o rec sleep 600 3>&- &
    RECORDER=$!
    wait_until compgen -G 'rec/*.tarn'
    run -1 flies true
    assert_message "$output" 'still being recorded into'
    kill -KILL "$RECORDER"
    wait_until flies true
    [[ -d rec/earlier/1-killed ]]

    rm -r rec
    "$TARN" record -o rec true
    run -1 flies true
    assert_message "$output" 'already holds a recording'
}

@test "the recording of an OOM kill outlasts later workers and restarts" {
    run -0 contained $((128 * MiB)) "$TARN" record --window 256K -o rec -- "$BIN/runs_out" worker
    assert_contains "$output" 'kept the recording of an OOM kill in rec/earlier/1-oom'
    for _ in {1..6}; do flies true; done
    "$TARN" report rec/earlier/1-oom --format json >report.json
    assert_json report.json '.findings[0] | .kind == "oom_kill" and .site.name == "handle"'
}

# simulates FORMULA [PROCESSES]: reports on the sample with a made-up week of history. The jq formula
# gives the MiB in malloc's heap from the days that have passed.
simulates() {
    rm -rf rec
    cp -r "$SAMPLE" rec
    chmod -R u+w rec
    jq ".points = [range(224) | (. / 32) as \$day | (\$day | $1 | . * $MiB | floor) as \$bytes
        | {time: (\$day * 86400e9), total: \$bytes, small_blocks: \$bytes, processes: (\$day | ${2:-1})}]" \
        "$SAMPLE/history.json" | python3 -c 'import json, sys
json.dump(json.load(sys.stdin, parse_float=lambda text: int(float(text))), sys.stdout)' >rec/history.json
    "$TARN" report rec --format json >report.json 2>/dev/null
    jq '[.findings[] | select(.summary | startswith("Slow leak")) | .summary]' report.json >slow.json
}

@test "a simulated week shows a slow leak, also before a shutdown, a late one and under daily load" {
    need python3
    simulates '500 + 10 * .'
    assert_json slow.json '. == ["Slow leak of ~10.0 MiB a day, in malloc'\''s heap"]'
    assert_json report.json '.account.history | length == 224 and .[-1].kinds.small_blocks == .[-1].total_bytes'
    simulates 'if . < 6.93 then 500 + 10 * . else 20 end'
    assert_json slow.json 'length == 1'
    simulates '500 + 50 * ([. - 5, 0] | max)'
    assert_json slow.json 'length == 1'
    simulates '500 + 40 * . + 60 * ([(. * 6.283 | sin), 0] | max)'
    assert_json slow.json 'length == 1'
}

@test "a simulated cache that fills, a step, daily load, more workers or a crawl is no slow leak" {
    need python3
    for formula in '900 - 400 * (-. | exp)' '500 + 100 * ([., 5] | min)' \
        'if . < 6 then 500 else 900 end' '500 + 200 * (. * 6.283 + 1 | sin)' '500 + .'; do
        simulates "$formula"
        assert_json slow.json '. == []' || fail "$formula"
    done
    simulates '100 * (. * 4 + 1 | floor)' '. * 4 + 1 | floor'
    assert_json slow.json '. == []'
}

@test "the sample of a history names its leak's line, and a damaged one is skipped" {
    "$TARN" report "$SAMPLE" --format json >report.json
    assert_json report.json 'any(.findings[]; .summary | test("^Slow leak .*running.py"))'
    cp -r "$SAMPLE" rec
    chmod -R u+w rec
    echo '{"version": 2}' >rec/history.json
    run -0 "$TARN" report rec
    assert_contains "$output" 'history.json: it is from a later release'
}
