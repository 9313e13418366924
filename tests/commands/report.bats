#!/usr/bin/env bats
# tarn report: figures and bad input on synthetic recordings, names on real ones.
# shellcheck disable=SC2154  # run sets stderr.

load ../helper

# synthetic CASE [PATH]
synthetic() {
    need python3
    python3 "$BATS_TEST_DIRNAME/synthetic.py" "$1" "${2:-rec/7.tarn}"
}

# report [DIR...]: writes report.json, report.txt and warnings.
report() {
    bounded "$TARN" report "${@:-rec}" --format=json -o report.json 2>warnings
    bounded "$TARN" report "${@:-rec}" >report.txt 2>/dev/null
}

holds() {
    assert_json report.json "$1"
}

# name_of SIZE: of the site that asked for so many bytes.
name_of() {
    jq -r ".sites[] | select(.requested_bytes == $1) | .name" report.json
}

@test "the counters, routes and releases are exact" {
    synthetic story
    report
    holds "[.gets, .pool_hits, .workspace_hits, .growths, .spills, .reclaims] == [4, 0, 1, 2, 1, 2]"
    holds "[.requested_bytes, .spilled_bytes, .released_bytes, .live_bytes, .peak_live_bytes,
        .peak_footprint_bytes, .footprint_bytes, .bytes_by_route.growths | . / $MiB] ==
        [9, 1, 6, 2, 5, 7, 1, 7]"
    holds "any(.releases[]; . == {cause: \"trim\", releases: 1, released_bytes: (6 * $MiB)})"
    holds '.processes[0] | [.pid, .parent_pid, .command, .ended] == [7, 1, ["app", "--fast"], "exit"]'
    assert_contains "$(<report.txt)" '5.00 MiB of big buffers in use, in a footprint of 7.00 MiB (1.40 times)'
}

@test "sites, types and reclaims have their shares" {
    synthetic story
    report
    holds "[.sites[] | [.name, .gets, .spills, .bytes_at_peak / $MiB, .live_bytes / $MiB]] ==
        [[\"app+0x20\", 1, 0, 4, 0], [\"app+0x10\", 3, 1, 1, 2]]"
    holds '[.types[] | [.kind, .shape, .gets]] ==
        [["bytes", [4194304], 1], ["f32", [512, 512], 2], ["bytes", [3145728], 1]]'
    holds "[.reclaim_sites[] | [.name, .reclaims, .reclaimed_bytes, .mean_lifetime_ns]] ==
        [[\"app+0x30\", 2, 7 * $MiB, 1000]]"
}

@test "bytes at the peak agree with a plain model" {
    synthetic model "$TARN"
}

@test "processes add up, their sites merge, and a file named twice counts once" {
    synthetic story
    synthetic story other/7.tarn
    report rec other rec/7.tarn
    holds ".gets == 8 and .peak_live_bytes == 10 * $MiB and (.processes | length) == 2"
    holds "[.sites[].bytes_at_peak / $MiB] == [8, 2]"
}

@test "segments are read by sequence, and a repeated snapshot is passed over" {
    synthetic continued
    report
    holds ".gets == 5 and .live_bytes == 1.5 * $MiB and .footprint_bytes == $MiB"
    holds '.processes[0].has_gaps == false'
}

@test "a window starts from its snapshot" {
    synthetic window
    report
    holds ".gets == 1 and .peak_live_bytes == 2 * $MiB and .live_bytes == 1.5 * $MiB"
    assert_contains "$(<report.txt)" 'only part of the run'
}

@test "a snapshot after a pause replaces the live buffers" {
    synthetic paused
    report
    holds "[.sites[] | [.bytes_at_peak, .live_bytes | . / $MiB]] == [[4, 0.5], [1, 0]]"
}

@test "kinds and fields from a later release are passed over" {
    synthetic extended
    report
    holds '.gets == 5 and .truncated == false'
    holds '.releases[-1] == {cause: "other", releases: 1, released_bytes: 4096}'
}

@test "Python frames, late types and the last word of each adapter are read" {
    synthetic adapted
    report
    holds '.sites[0].frames[0] | [.function, .file, .line, .language] ==
        ["forward", "/srv/model.py", 88, "python"]'
    holds "[.types[] | [.name, .gets, .bytes_at_peak]] == [[\"f32[512,512]\", 1, $MiB]]"
    holds '.processes[0] | .adapters == [{name: "numpy", active: true, note: "v2"}] and
        .last_time_ns == 5000'
}

@test "an observed recording shows no spills" {
    synthetic observed
    report
    assert_contains "$(<report.txt)" 'left to the next allocator'
    run -1 grep -i spill report.txt
}

@test "the text fits on one screen" {
    synthetic crowded
    report
    assert_equal "$(grep -c '(top ' report.txt)" 6
    (($(wc -l <report.txt) <= 45 && $(wc -L <report.txt) <= 100))
}

@test "very many distinct sizes are grouped, and none is lost" {
    synthetic many_sizes
    report
    holds '(.types | length) == 10001 and ([.types[].gets] | add) == 30000'
    holds "any(.types[]; .size == $MiB and .max_size == 2 * $MiB - 1 and .gets == 20000)"
}

@test "names stay text whatever bytes they hold" {
    synthetic odd_names
    report
    python3 -c 'import json; json.load(open("report.json", encoding="utf-8"))'
    assert_contains "$(<report.txt)" '\x1b[2J"\\x0a\xff\xed\xa0\x80\xc2\x9bé+0x10'
    run -1 grep $'\e' report.txt warnings
}

@test "a missing, foreign or newer recording gives one line" {
    mkdir empty foreign
    echo 'some other file' >foreign/1.tarn
    mkfifo fifo.tarn
    synthetic newer
    for case in 'none:No such file' 'empty:holds no recording' 'foreign:not a tarn recording' \
        'fifo.tarn:not a tarn recording' 'rec:newer tarn'; do
        run -1 bounded "$TARN" report "${case%%:*}" -o out
        assert_message "$output" "${case/:/.*}"
    done
    [[ ! -e out ]]
}

@test "one bad file among good ones is a warning" {
    synthetic story
    synthetic newer rec/8.tarn
    report
    holds '.gets == 4 and .skipped_files == 1'
    assert_contains "$(<warnings)" 'tarn: skipped rec/8.tarn'
}

@test "a truncated recording reads up to the cut and says so" {
    synthetic story
    truncate -s -1 rec/7.tarn
    report
    holds '.gets == 3 and .truncated and .processes[0].truncated'
    assert_contains "$(<warnings)" 'rec/7.tarn: truncated at byte'
    assert_contains "$(<report.txt)" '7.tarn: truncated at byte'
}

@test "records that contradict each other end the reading" {
    synthetic double_reclaim
    report
    holds '.gets == 4 and .reclaims == 3 and .truncated'
    assert_contains "$(<warnings)" 'damaged at byte'
}

@test "every cut and flip gives a report that adds up, or one line" {
    synthetic mangle "$TARN"
}

@test "a module that is a FIFO is not opened" {
    mkfifo fifo
    synthetic fifo_module
    report
    holds '.modules[0].problem == "cannot be read"'
}

@test "a report never overwrites a recording" {
    synthetic story
    run -1 "$TARN" report rec -o rec/7.tarn
    assert_contains "$output" 'never overwritten'
    report
    holds '.gets == 4'
}

@test "sites are named past wrappers, with files, lines and inlined calls" {
    source=$TOP/tests/victims/commands/named_sites.cc
    need c++ clang++
    for compiler in 'c++ -O0' 'c++ -O2' 'c++ -O2 -flto -no-pie' 'clang++ -O2'; do
        $compiler -g -o program "$source"
        rm -rf rec
        "$TARN" record -o rec ./program
        report
        assert_equal "$(name_of 100000)" allocate_weights
        assert_equal "$(name_of 200000)" net::Layer::grow
        assert_equal "$(name_of 300000)" net::inlined_scratch
        [[ $(name_of 400000) == main::*'::operator()' ]]
        numbers=$(grep -n '// the .* line' "$source" | cut -d: -f1 | paste -sd,)
        holds ".sites[] | select(.requested_bytes == 300000) | .frames[:2] |
            map(.line) == [$numbers] and map(.inlined) == [true, false] and
            .[1].function == \"net::forward()\" and all(.file | endswith(\"/named_sites.cc\"))"
    done
}

@test "without debug information a frame has its symbol, and without that its offset" {
    cp "$BIN/named_sites" program
    "$TARN" record -o rec ./program
    strip --strip-debug program
    report
    assert_equal "$(name_of 300000)" net::forward
    strip program
    report
    [[ $(name_of 300000) == program+0x* ]]
}

@test "a module that has changed is reported and not read" {
    cp "$BIN/named_sites" program
    "$TARN" record -o rec ./program
    cp "$TARN" program
    report
    assert_message "$(<warnings)" 'program has changed since it was recorded'
    [[ $(name_of 300000) == program+0x* ]]
}

@test "a program that replaces itself is one process in two parts" {
    "$TARN" record -o rec env "$BIN/named_sites"
    report
    holds '[.processes[].ended] == ["exec", "exit"]'
}

# A sample is `tarn record --limit 2M known exit`, and these are the figures of that run's --stats.
sample_keeps_its_figures() {
    report "$TOP/tests/samples/version-$1.tarn"
    holds '[.gets, .pool_hits, .workspace_hits, .growths, .spills, .reclaims] == [12, 9, 0, 2, 1, 11]'
    holds '[.requested_bytes, .spilled_bytes, .live_bytes, .peak_live_bytes, .footprint_bytes,
        .peak_footprint_bytes] == [9000000, 3000000, 1000000, 4000000, 2097152, 5099520]'
    holds '[.sites[] | [.gets, .bytes_at_peak]] == [[1, 3000000], [1, 1000000], [10, 0]]'
    holds '.truncated == false and .processes[0].command == ["./known", "exit"]'
}

@test "a recording of format version 1 keeps its figures" {
    sample_keeps_its_figures 1
}

@test "a recording of format version 2 keeps its figures" {
    sample_keeps_its_figures 2
}

@test "a recording of format version 3 keeps its figures" {
    sample_keeps_its_figures 3
}

@test "an empty recording names its cause: a pause, or the threshold" {
    "$TARN" record --paused -o paused "$BIN/small_server" 5000
    run -0 "$TARN" report paused
    assert_contains "$output" '--paused waits for tarn start'
    "$TARN" record -o small true
    run -0 "$TARN" report small
    assert_contains "$output" 'No buffer of 64.0 KiB or more was recorded'
}

@test "-o replaces neither the control file nor the names of a recording" {
    "$TARN" record -o rec "$BIN/same_size" 10
    "$TARN" resolve rec
    cp -r rec before
    ln -s rec/control link
    for file in rec/control rec/names.json link; do
        run -1 "$TARN" report rec -o $file
        assert_message "$output" 'is part of a recording'
    done
    diff -r before rec
    "$TARN" report rec --format json -o names.json
}

@test "a suggested command can be pasted, whatever the folder is called" {
    for folder in 'my rec' "it's" '-rec' "\$(x)"; do
        "$TARN" record -o "./$folder" "$BIN/same_size" 10
        next=$("$TARN" report --format json -- "$folder" |
            jq -r '.findings[] | select(.kind == "peak") | .next')
        rm -f report.html
        PATH=$BUILD:$PATH bash -c "${next% shows all*}"
        [[ -s report.html ]]
    done
}
