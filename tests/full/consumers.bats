#!/usr/bin/env bats
# Each export loads in the tool that it is for, with the recording's figures.
# shellcheck disable=SC2154  # The helper sets the sizes.

load ../helper

# exported FORMAT [OPTION...]: writes a file of the format's name.
exported() {
    bounded "$TARN" export rec --format "$@" -o "$1" 2>/dev/null
}

# pprof OPTION...: its warnings count as output.
pprof() {
    need go
    bounded go tool pprof -unit B "$@" pprof 2>&1
}

# query SQL...: the trace's errors and losses come first, as a count.
query() {
    need node
    need_python perfetto perfetto viztracer
    bounded "$PYTHON" "$BATS_TEST_DIRNAME/query_trace.py" perfetto \
        "select count(*) as errors from stats where severity != 'info' and value != 0" "$@"
}

@test "pprof ranks the sites at the peak, and has the other figures" {
    need go
    views server rec
    exported pprof
    assert_equal "$(pprof -top | awk '/^ +[0-9]/ { print $1, $4, $6 }')" "$((40 * MiB))B $((40 * MiB))B remember
$((16 * MiB))B $((16 * MiB))B sort
$((8 * MiB))B $((8 * MiB))B load
$((4 * MiB))B $((4 * MiB))B forward
0 $((68 * MiB))B main"
    assert_contains "$(pprof -top -alloc_space)" "of $((224 * MiB))B total"
    assert_contains "$(pprof -top -inuse_space)" "of $((48 * MiB))B total"
    exported pprof --by spills
    assert_contains "$(pprof -top)" "of $((16 * MiB))B total"
}

@test "pprof shows a real program's inlined calls and lines, without its binary" {
    need go
    cp "$BIN/named_sites" program
    "$TARN" record -o rec ./program
    exported pprof --by churn
    rm program
    run -0 pprof -top -lines
    [[ ${lines[0]} == 'Type: alloc_space' ]]
    [[ $output =~ 300000B[^$'\n']*net::inlined_scratch[^$'\n']*named_sites.cc:33\ \(inline\) ]]
}

@test "pprof has the account beside the buffers, and the other domains by weight" {
    need go
    views service rec
    exported pprof
    assert_contains "$(pprof -top)" "of $((4 * MiB))B total"
    run -0 pprof -top -sample_index account_space
    assert_contains "$output" "of $((426 * MiB))B total"
    assert_equal "$(awk '$NF == "small_blocks" { print $4 }' <<<"$output")" $((188 * MiB))B
    exported pprof --domain heap --by live
    assert_contains "$(pprof -top)" "of $((64 * MiB))B total"
    assert_contains "$(pprof -top -inuse_objects)" "of $((60 * MiB / 256 + 1))B total"
}

@test "pprof names the lines of Python that hold buffers, small blocks and objects" {
    need go
    need_python torch numpy
    bounded "$TARN" record -o rec "$PYTHON" "$BATS_TEST_DIRNAME/three_heaps.py"
    exported pprof --domain heap --by live
    run -0 pprof -top -lines
    assert_contains "$output" 'Type: inuse_space'
    local name
    for name in arrays blocks objects; do
        awk -v name="$name" '$6 == name && $7 ~ /three_heaps.py:[0-9]+$/ { sum += $4 }
            END { exit !(sum > 24e6 && sum < 45e6) }' <<<"$output" || fail "$name: $output"
    done
    assert_equal "$(awk '$1 + 0 > 24e6 && /three_heaps.py/ { print $6 }' <<<"$output" | sort | xargs)" \
        'blocks objects'
}

@test "pprof keeps odd names as text" {
    need go
    views hostile rec
    exported pprof
    assert_contains "$(pprof -top)" 'a;b 7\x0ac\x1b[2J'
    assert_contains "$(pprof -top)" '</script><img src=x onerror=alert(1)><!--'
}

@test "Perfetto's trace processor finds every buffer, level, release and cycle" {
    views server rec
    exported perfetto
    query "select count(*) as count, sum(extract_arg(arg_set_id, 'debug.size')) >> 20 as size
            from slice where extract_arg(arg_set_id, 'debug.site') is not null" \
        "select name, dur, extract_arg(arg_set_id, 'debug.site') as site from slice
            where extract_arg(arg_set_id, 'debug.route') = 'spill'" \
        "select pid, track.name, cast(max(value) as int) >> 20 as most from counter
            join process_counter_track as track on track_id = track.id join process using (upid)
            group by 2 order by 2" \
        "select name from slice where name in ('trim', 'f32[512,512]') order by ts" \
        "select count(*) as count from slice where name = 'predict'" >rows
    assert_equal "$(<rows)" '0
82|224
bytes[16777216]|100000|sort (app.py:8)
1|footprint|52
1|live|68
1|resident|64
f32[512,512]
trim
40'
}

@test "Perfetto's trace processor finds the account, and each domain's level and allocations" {
    views service rec
    exported perfetto
    query "select name, cast(max(value) as int) >> 20 as most from counter
            join counter_track on track_id = counter_track.id
            where name like 'live%' or name in ('account: total', 'account: limit', 'account: files')
            group by 1 order by 1" \
        "select track.name, count(*) as count, sum(extract_arg(arg_set_id, 'debug.weight')) >> 20 as size
            from slice join track on track_id = track.id where track.name like '%)' group by 1 order by 1" \
        "select sum(extract_arg(arg_set_id, 'debug.size')) >> 20 as size from slice" \
        "select name from slice where extract_arg(arg_set_id, 'debug.nested')" >rows
    assert_equal "$(<rows)" '0
account: files|150
account: limit|1024
account: total|426
live|4
live in arena (tensors)|48
live in mappings (mmap)|64
live in small_blocks (malloc)|188
arena (tensors)|1|48
mappings (mmap)|1|64
small_blocks (malloc)|188|188
4
</script><img src=x onerror=alert(1)><!--'
}

@test "Perfetto's trace processor keeps processes apart, and odd names as text" {
    views family rec
    views hostile odd
    cp odd/1.tarn rec/1.tarn
    exported perfetto
    query "select count(distinct upid) as count from process_track" \
        "select extract_arg(arg_set_id, 'debug.site') as site from slice where site like '=%'" >rows
    assert_equal "$(<rows)" '0
21
=cmd|"/c calc"!A1,x (c calc"!A1,x:5)'
}

@test "flamegraph.pl draws folded stacks" {
    local script=/usr/share/perl5/Devel/NYTProf/flamegraph.pl
    need_file "$script"
    views server rec
    exported folded
    perl "$script" --countname bytes folded >flame.svg 2>warnings
    assert_equal "$(<warnings)" ''
    grep -q 'remember (app.py:7) (41,943,040 bytes, 58.82%)' flame.svg
}
