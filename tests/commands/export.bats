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

@test "folded stacks of the account add up to the kernel's total, with each byte once" {
    views service rec
    exported --format folded --by account >stacks
    assert_equal "$(awk '{ sum += $NF } END { print sum }' stacks)" $((426 * MiB))
    grep -qxF "small_blocks;remember (app.py:6) $((128 * MiB))" stacks
    grep -qxF "files;weights;/w.gguf $((100 * MiB))" stacks
    grep -qxF "unexplained $((6 * MiB))" stacks
    # The mapping has 64 MiB, of which a tensor is 48.
    grep -qxF "mappings;load (app.py:5) $((16 * MiB))" stacks
}

@test "the account of a real program adds up in each export" {
    "$TARN" record -o rec sh -c 'sleep 1'
    local total
    total=$("$TARN" report rec --format json | jq .account.total_bytes)
    ((total > 0))
    assert_equal "$(exported --format folded --by account | awk '{ sum += $NF } END { print sum }')" "$total"
    assert_equal "$(exported --format csv --table account | python3 -c '
import csv, sys
print(sum(int(row["bytes"]) for row in csv.DictReader(sys.stdin)))')" "$total"
}

@test "--domain chooses allocations that do not overlap, and counts samples by weight" {
    views service rec
    local load='main (app.py:4);load (app.py:5)'
    assert_equal "$(exported --format folded)" "$load $((4 * MiB))"
    assert_equal "$(exported --format folded --domain heap --by live)" "buffers;$load $((4 * MiB))
small_blocks (malloc);main (app.py:4);parse (util.py:7) $((40 * MiB))
small_blocks (malloc);main (app.py:4);split (util.py:8) $((20 * MiB))"
    assert_equal "$(exported --format folded --domain mappings)" "mappings (mmap);$load $((64 * MiB))"
    assert_equal "$(exported --format folded --domain arena)" "arena (tensors);$load $((48 * MiB))"
}

@test "the CSV has the allocations and the sites of every domain, and the account's owners" {
    views service rec
    assert_equal "$(exported --format csv | wc -l)" 2
    exported --format csv --table allocations >table
    assert_equal "$(head -n 1 table)" pid,start_ns,end_ns,reclaimed,size,type,kind,domain,device,label,weight,nested,site,site_name,file,line,operator
    assert_equal "$(grep -c ",1,256,\"\",small_blocks,\"malloc\",,\"\",$MiB,0,6,\"remember\"," table)" 128
    grep -q ",arena,\"tensors\",,\"</script>.*\",$((48 * MiB)),1,5,\"load\"," table
    grep -q ",buffers,\"\",,\"\",$((4 * MiB)),0,5,\"load\"," table
    assert_contains "$(exported --format csv --table domains)" \
        "small_blocks,\"malloc\",,1,524288,$((128 * MiB)),0,$((128 * MiB)),0,0,6,\"remember\""
    assert_contains "$(exported --format csv --table account)" \
        "small_blocks,\"\",\"remember (app.py:6)\",\"\",$((128 * MiB)),56569383,$((32 * MiB)),6,"
}

@test "an allocation has the type that it ended with, and its device" {
    views domains rec
    exported --format csv --table allocations >table
    grep -q ",$MiB,\"f32\[512,512\]\",arena," table
    grep -q ',device,"gpu",1,' table
}

@test "a pprof file has what Parca demands, and the time of its last event" {
    local case
    for case in server service hostile family domains empty; do
        views "$case" "$case"
        bounded "$TARN" export "$case" --format pprof --domain heap -o "$case.pb.gz"
    done
    "$TARN" record -o real "$BIN/named_sites"
    bounded "$TARN" export real --format pprof --domain heap -o real.pb.gz
    python3 "$BATS_TEST_DIRNAME/pprof.py" ./*.pb.gz >moments
    assert_equal "$(wc -l <moments)" 7
    local start
    start=$(od -An -td8 -j24 -N8 service/1.tarn)
    assert_equal "$(awk '$1 == "./service.pb.gz" { print $2 }' moments)" $((start + 8000001000))
}

@test "pprof has only the buffers unless told otherwise, as in the first release" {
    views service rec
    bounded "$TARN" export rec --format pprof >default
    bounded "$TARN" export rec --format pprof --domain buffers | cmp - default
    bounded "$TARN" export rec --format pprof --domain heap >whole
    run -1 cmp whole default
}

@test "an account that was never read cannot be exported" {
    views empty rec
    run -1 exported --format folded --by account
    assert_message "${lines[-1]}" 'no readings'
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
    run -2 exported --format csv --domain heap
    assert_message "$output" '--domain is for'
    run -2 exported --format folded --domain all
    assert_message "$output" '--domain is one of heap,'
    run -2 exported --format folded --domain heap --by account
    assert_message "$output" 'covers every domain'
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
