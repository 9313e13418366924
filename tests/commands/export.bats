#!/usr/bin/env bats
# tarn export's text formats and its command line. full/consumers.bats loads the others.
# shellcheck disable=SC2154  # run sets stderr.

load ../helper

# exported OPTION...
exported() {
    bounded "$TARN" export rec "$@"
}

@test "folded stacks run from the outermost frame, and count the chosen bytes" {
    views server rec
    assert_equal "$(exported --format folded)" "main (app.py:4);load (app.py:5) $((8 * MiB))
main (app.py:4);forward (app.py:6) $((4 * MiB))
main (app.py:4);remember (app.py:7) $((40 * MiB))
main (app.py:4);sort (app.py:8) $((16 * MiB))"
    assert_contains "$(exported --format folded --by churn)" "forward (app.py:6) $((160 * MiB))"
    assert_equal "$(exported --format folded --by live | wc -l)" 2
    assert_equal "$(exported --format folded --by spills)" "main (app.py:4);sort (app.py:8) $((16 * MiB))"
}

@test "no name splits a folded stack or its line" {
    views hostile rec
    exported --format folded >stacks
    assert_equal "$(wc -l <stacks)" 7
    run -1 grep ';' stacks
}

@test "the CSV has a row for each buffer, with the type that it ended with" {
    views server rec
    exported --format csv >table
    assert_equal "$(head -n 2 table)" 'pid,start_ns,end_ns,reclaimed,size,type,route,offset,site,site_name,file,line,operator
1,1002000,3003000,1,4194304,"bytes[4194304]",growth,8388608,6,"forward","/srv/app.py",6,""'
    assert_equal "$(wc -l <table)" 83
    grep -q ',0,8388608,"f32\[512,512\]",growth,0,5,"load",' table
    grep -q ',spill,,8,"sort",' table
}

@test "the CSV has the figures of sites and of types" {
    views server rec
    assert_contains "$(exported --format csv --table sites)" "7,\"remember\",\"/srv/app.py\",7,\"\",40,$((40 * MiB)),"
    assert_contains "$(exported --format csv --table types)" "\"bytes[$MiB]\",$MiB,40,$((40 * MiB)),"
}

@test "names stay text in CSV, formulas too" {
    views csv "$TARN"
}

@test "an export warns of a cut file once, though it reads it twice" {
    views server rec
    truncate -s -20 rec/1.tarn
    run -0 --separate-stderr exported --format perfetto -o trace
    assert_equal "$(grep -c truncated <<<"$stderr")" 1
}

@test "a missing format, or an option of another format, is wrong usage" {
    run -2 exported
    assert_message "$output" 'missing --format'
    run -2 exported --format csv --by churn
    assert_message "$output" '--by is for'
    run -2 exported --format pprof --table sites
    assert_message "$output" '--table is for'
}

@test "an export that cannot be written fails, and never replaces a recording" {
    views server rec
    local format
    for format in pprof perfetto folded csv; do
        run -1 exported --format "$format" -o /dev/full
        assert_message "${lines[-1]}" 'No space left'
        run -1 exported --format "$format" -o rec/1.tarn
        assert_message "${lines[-1]}" 'never overwritten'
    done
}
