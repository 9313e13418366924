#!/usr/bin/env bats
# Each finding is raised by one program and not by its near miss; tarn check and tarn diff.
# shellcheck disable=SC2154  # The helper sets the units.

load ../helper

# diagnose [OPTION...] COMMAND...: writes rec, report.json and report.txt.
diagnose() {
    rm -rf rec
    bounded "$TARN" record -o rec "$@"
    bounded "$TARN" report rec --format json -o report.json
    bounded "$TARN" report rec -o report.txt
    (($(wc -l <report.txt) <= 45 && $(wc -L <report.txt) <= 100))
}

# finds KIND [FILTER]: there is one finding of that kind, and the filter is true of it.
finds() {
    assert_json report.json "[.findings[] | select(.kind == \"$1\")] | length == 1 and (.[0] | ${2:-true})" ||
        fail "$(<report.txt)"
}

finds_no() {
    assert_json report.json "all(.findings[]; .kind != \"$1\")" || fail "$(<report.txt)"
}

@test "a healthy program has nothing to fix, and learns what its peak is made of" {
    diagnose "$BIN/habits" healthy
    assert_contains "$(head -n 1 report.txt)" 'nothing to fix'
    assert_json report.json 'all(.findings[]; .problem | not) and .cycles.count == 24'
    finds peak ".bytes == 1.25 * $MiB and .site.name == \"compute\""
    diagnose true
    finds_no peak
}

@test "a leak has its site and its bytes per cycle, though all is freed at exit" {
    for requests in 8 24 300; do
        diagnose "$BIN/habits" leak "$requests"
        finds leak ".problem and .bytes_per_cycle == 512 * $KiB"
        finds_no retention
    done
    assert_contains "$(head -n 2 report.txt)" 'Leak of 512 KiB per request'
    finds limit '.summary | startswith("No container limit")'
}

@test "a leak in some requests only, and one buffer that keeps growing, are leaks" {
    diagnose "$BIN/habits" rare-leak 60
    finds leak ".bytes_per_cycle > 150 * $KiB and .bytes_per_cycle < 190 * $KiB"
    assert_json report.json '.cycles.count == 60'
    diagnose "$BIN/habits" appends
    finds leak ".bytes_per_cycle == 256 * $KiB"
}

@test "warm-up, varying outputs and batches are neither leak nor cache" {
    for habit in warm-up varied batches; do
        diagnose "$BIN/habits" "$habit"
        finds_no leak
        [[ $habit == batches ]] || finds_no cache
    done
}

@test "a bounded cache is told from a leak, and its filling is warm-up" {
    diagnose "$BIN/habits" cache
    finds_no leak
    finds cache ".problem == false and .bytes == 2.5 * $MiB"
    assert_json report.json '.cycles.warm_up.cycles | . == 6 or . == 7'
}

@test "idle memory between cycles is retention, if it is much" {
    diagnose "$BIN/habits" large 8
    finds retention ".problem == false and .bytes >= 40 * $MiB"
    diagnose "$BIN/habits" healthy
    finds_no retention
}

@test "advice leaves out a setting in effect, and no other variable is recorded" {
    diagnose "$BIN/habits" large 8
    finds retention '.next | contains("--decay 1")'
    SOME_TOKEN=hunter2 diagnose --decay 1 "$BIN/habits" large 8
    finds retention '.next | contains("--decay") | not'
    zcat rec/*/*.json.gz >readings
    grep -q TARN_DECAY= readings
    run -1 grep -q hunter2 readings
}

@test "what tarn gave back by itself is told" {
    need python3
    local program='import time; b"1" * int(1e8); time.sleep(1.5); b"1" * int(1e6)'
    diagnose --decay 0.1 python3 -c "$program"
    finds returned '.problem == false and .bytes >= 95e6 and .bytes < 110e6'
    diagnose python3 -c "${program/1.5/0}"
    finds_no returned
}

@test "spills come with the limit that ends them" {
    diagnose --limit 8M "$BIN/habits" large 3
    finds spills ".bytes == 9 * 40 * $MiB and .limit_bytes < 48 * $MiB"
    diagnose --limit "$(jq '.findings[0].limit_bytes' report.json)" "$BIN/habits" large 3
    finds_no spills
    diagnose --observe "$BIN/habits" large 3
    finds_no spills
}

@test "spills under a plan's limit come with the limit that ends them" {
    printf 'tarn-plan 2\nlimit 8M\n' >plan
    diagnose --plan plan "$BIN/habits" large 3
    finds spills ".limit_bytes >= 40 * $MiB and .limit_bytes < 48 * $MiB"
    diagnose --plan plan --limit "$(jq '.findings[0].limit_bytes' report.json)" "$BIN/habits" large 3
    finds_no spills
}

@test "holes that pinned buffers leave are fragmentation, where their pages cannot move" {
    diagnose "$BIN/habits" holes 0
    finds_no fragmentation
    ulimit -v 8000000
    diagnose "$BIN/habits" holes 0
    finds fragmentation ".bytes > 40 * $MiB"
    diagnose "$BIN/habits" no-holes 0
    finds_no fragmentation
}

@test "a buffer that is copied into a larger one on every step is regrown" {
    diagnose "$BIN/habits" regrowth
    finds regrowth ".bytes > 24 * 11 * $MiB and .bytes < 24 * 12 * $MiB"
    finds_no leak
    diagnose "$BIN/habits" varied
    finds_no regrowth
}

@test "a runtime's arena is shown as such" {
    diagnose "$BIN/habits" arena
    finds arena ".bytes == 8 * $MiB and .site.arena == \"ggml\""
    assert_contains "$(<report.txt)" '[ggml arena]'
    diagnose "$BIN/habits" one-block
    finds_no arena
}

@test "huge pages that are off matter to a large footprint only" {
    diagnose "$BIN/without_huge_pages" "$BIN/habits" large 1
    finds huge_pages .problem
    diagnose "$BIN/without_huge_pages" "$BIN/habits" healthy
    finds_no huge_pages
}

@test "memory that tarn does not route has its site, and without sampling is at least named" {
    diagnose "$BIN/habits" small-blocks
    finds peak ".bytes > 96 * $MiB and .site.name == \"keep_small_blocks\""
    finds_no leak
    diagnose "$BIN/habits" small-leak
    finds leak ".bytes_per_cycle > 2.3 * $MiB and .bytes_per_cycle < 3.7 * $MiB"
    finds_no unrouted
    run -1 "$TARN" check rec --max-leak 0
    export TARN_SAMPLE=off
    diagnose "$BIN/habits" small-blocks
    finds unrouted ".problem == false and .bytes > 90 * $MiB"
    diagnose "$BIN/habits" small-leak
    finds unrouted ".problem and .bytes_per_cycle > 2.5 * $MiB and .bytes_per_cycle < 3.5 * $MiB"
    diagnose "$BIN/habits" few-small-blocks
    finds_no unrouted
}

@test "what rose until an early last reading, and was then freed, is no leak" {
    need python3
    diagnose python3 -c 'import time
kept = []
for _ in range(120):
    kept += [bytes(1000) for _ in range(1000)]
    time.sleep(0.01)
del kept
time.sleep(4)'
    # A busy machine can go that long without a reading. Their names are in nanoseconds.
    rm rec/readings/??????????*.json.gz
    "$TARN" report rec --format json -o report.json
    "$TARN" report rec -o report.txt
    finds_no leak
}

@test "imports that repeat themselves are no rise of unrouted memory" {
    need python3
    for number in {1..60}; do
        printf '%s\n' 'import time' 'bytearray(1 << 20)' \
            'table = [bytearray(1000) for _ in range(2000)]' 'time.sleep(0.02)' >"part$number.py"
    done
    diagnose python3 -B -c 'for number in range(1, 61): __import__(f"part{number}")'
    finds_no unrouted
}

@test "the container's limit covers the resident size, whose parts add up" {
    diagnose "$BIN/habits" large 3
    finds limit ".bytes > 40 * $MiB and .limit_bytes >= .bytes and .limit_bytes >= 1.15 * 40 * $MiB and .limit_bytes <= 80 * $MiB"
    assert_json report.json '.processes[0].resident |
        .peak_bytes == .live_bytes + .idle_bytes + .unrouted_bytes + .file_bytes'
    "$TARN" report "$TOP/tests/samples/version-1.tarn" --format json -o report.json
    finds_no limit
}

@test "colour is for terminals, unless NO_COLOR is set" {
    need script
    diagnose "$BIN/habits" leak
    run -1 grep $'\e' report.txt
    TERM=xterm NO_COLOR='' script -qec "'$TARN' report rec" /dev/null </dev/null >coloured
    grep -q $'\e\\[31m' coloured
    TERM=xterm NO_COLOR=1 script -qec "'$TARN' report rec" /dev/null </dev/null >plain
    run -1 grep $'\e\\[[0-9]*m' plain
}

@test "check passes at its budgets, and beyond them fails and names the site" {
    diagnose --limit 4M "$BIN/habits" leak
    read -r peak spills < <(jq -r '"\(.peak_live_bytes) \(.spills)"' report.json)
    run -0 "$TARN" check rec --max-peak "$peak" --max-spills "$spills" --max-leak 512K
    for budget in "--max-peak=$((peak - 1))" "--max-spills=$((spills - 1))" --max-leak=511K; do
        run -1 "$TARN" check rec "$budget"
        [[ ${lines[0]} == OVER* && ${lines[1]} == *' from '*'.'[ch]* ]] || fail "$output"
    done
}

@test "check holds all the memory to a budget, and fails on anything to fix" {
    diagnose "$BIN/habits" small-blocks
    run -0 "$TARN" check rec --max-resident 128M --no-problems
    run -1 "$TARN" check rec --max-resident 64M
    assert_contains "${lines[1]}" keep_small_blocks
    diagnose "$BIN/habits" leak
    run -1 "$TARN" check rec --no-problems
    assert_contains "${lines[1]}" 'Leak of 512 KiB'
}

@test "a run that is too short gets no all-clear" {
    diagnose "$BIN/habits" one-block 0
    finds inconclusive '.problem == false'
    assert_contains "$(head -n 1 report.txt)" 'cannot rule out a leak'
    run -0 "$TARN" check rec --no-problems
    assert_contains "$output" 'cannot tell'
}

@test "check says what it cannot judge" {
    diagnose --observe "$BIN/habits" one-block 0
    run -0 "$TARN" check rec --max-leak 0
    assert_contains "$output" 'too few requests'
    run -1 "$TARN" check rec --max-spills 0
    assert_message "$output" 'without --observe'
    run -2 "$TARN" check rec
    assert_message "$output" 'missing a budget'
    run -2 "$TARN" check rec --max-spills many
    assert_message "$output" 'not a count'
    run -1 "$TARN" check none --max-peak 1G
}

@test "diff sees no change in a rebuild that moves every line and address" {
    need cc
    { printf '\n\n\nint padding[9999] = {1};\n' && cat "$TOP/tests/victims/commands/habits.c"; } >moved.c
    cc -g -O1 -fno-builtin -D_GNU_SOURCE -no-pie -I "$TOP/tests/victims" -o moved moved.c
    "$TARN" record -o before "$BIN/habits" leak
    "$TARN" record -o after ./moved leak
    run -0 "$TARN" diff before after
    assert_equal "${lines[0]}" 'No call site and no type changed.'
}

@test "diff names the sites and the types that changed" {
    "$TARN" record -o before "$BIN/habits" healthy
    "$TARN" record -o after "$BIN/habits" leak
    run -0 "$TARN" diff before after
    assert_equal "${lines[0]}" 'Big buffers peak 11.5 MiB higher, most of all at keep_output'
    "$TARN" diff before after --format json -o diff.json
    assert_json diff.json "[.before, .after | .leak_bytes_per_cycle] == [0, 512 * $KiB]"
    assert_json diff.json '[.types[] | [.name, .before.gets, .after.gets]] == [["bytes[524288]", 0, 24]]'
    run -2 "$TARN" diff before
    assert_message "$output" 'missing a second recording'
}

# everyday SCENE
everyday() {
    need python3
    diagnose "$(python3 -c 'import sys; print(sys.executable)')" "$BATS_TEST_DIRNAME/everyday.py" "$1"
}

@test "a leak in Python names its callers, where the memory may be kept" {
    everyday queue
    finds leak '.site.name == "decode" and
        (.evidence | test("Called by infer .everyday.py:[0-9]+., from queue"))'
}

@test "a budget does not call a leak one per request where there are no requests" {
    everyday untimed
    finds leak '.summary | contains("a minute")'
    run -1 "$TARN" check rec --max-leak 0
    [[ $output =~ leak\ (in\ all|per\ iteration): ]]
}

@test "what workers copy is still a copy once their master has died" {
    everyday orphans
    finds copied_pages ".bytes > 150 * $MiB"
}

# bats test_tags=slow
@test "so is what they copy of a process that forked their master and exited" {
    everyday daemon
    finds copied_pages ".bytes > 150 * $MiB"
}

@test "one process's requests do not clear another that ended at its peak" {
    everyday late_worker
    finds inconclusive '.summary | contains("ended at its peak")'
}
