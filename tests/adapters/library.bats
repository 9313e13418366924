#!/usr/bin/env bats
# A program's own pools and workspaces, in recordings, reports and plans.

load ../helper

setup_file() {
    local compile=(cc -g -O1 -pthread -D_GNU_SOURCE -I"$TOP/src" -I"$TOP/tests/victims")
    local shared=(-L"$BUILD/.libs" -ltarn "-Wl,-rpath,$BUILD/.libs")
    cd "$BATS_FILE_TMPDIR" || return
    "${compile[@]}" -fPIC -c "$TOP/tests/adapters/library/program.c"
    "${compile[@]}" program.o -o program "${shared[@]}"
    "${compile[@]}" program.o -shared -o plugin.so "${shared[@]}"
    # The archive is not built by default, so these stand in for it.
    "${compile[@]}" program.o -o static "$BUILD"/src/{api,base}/.libs/libtarn_la-*.o \
        "$BUILD/.libs/libcore.a" -lm
    export PROGRAM=$PWD/program
}

# tuned COMMAND...: writes rec, report.json and plan. The command misses, but not under its plan.
tuned() {
    local plain
    plain=$("$@")
    [[ $plain != '0 0 0' ]]
    assert_equal "$(bounded "$TARN" record -o rec -- "$@")" "$plain"
    "$TARN" report rec --format json >report.json
    "$TARN" tune rec -o plan >explained
    assert_equal "$(bounded "$TARN" run --plan plan -- "$@")" '0 0 0'
}

# has KIND NAME FILTER: the filter is true of that pool or workspace.
has() {
    assert_json report.json "[.$1[] | select(.name == \"$2\")] | length == 1 and (.[0] | $3)"
}

reports_the_server() {
    has pools frames__1 '.created == 1 and .destroyed == 1 and .peak_lent_bytes == 24576 and
        [.types[] | [.name, .gets, .hits, .inline_allocations, .reclaims, .most_lent]] == [
            ["f32[2,1024]", 24, 22, 2, 24, 3],
            ["qu8[3,1024] strides[1,3] align 256 quantised[1036831949,-3]", 16, 14, 2, 16, 2]]'
    has workspaces scratch '.use == "scoped" and .capacity_bytes == 10240 and .cycles == 8 and
        .peak_demand_bytes == 10240 and .growths == 1 and .spills == 2 and .spilled_bytes == 10240'
    has workspaces @1 '.use == "reusing" and .peak_demand_bytes == 20480 and .reclaims == 8'
}

@test "the report has each pool's types and each workspace's growths and spills, with their sites" {
    tuned "$PROGRAM"
    reports_the_server
    has workspaces scratch '.sites[0] | .name == "run_layers" and .spills > 0'
    has pools frames__1 '[.sites[].name] | unique == ["borrow"]'
    assert_json report.json '.gets == 0 and
        ([([.pools[].inline_allocations] | add), ([.workspaces[].growths] | add),
          ([.workspaces[].spills] | add)] | map(tostring) | join(" ")) == "'"$("$PROGRAM")"'"'
    "$TARN" report rec >report.txt
    grep -Eq '^ +24 +22 +2 +24 +3 +f32\[2,1024\]$' report.txt
    grep -Eq '^ +10.0 KiB +10.0 KiB +1 +2 +10.0 KiB +scratch$' report.txt
    grep -q 'run_layers (program.c:' report.txt
    "$TARN" report rec --format html | grep -q '"name":"frames__1"'
}

@test "the plan adds to the program's own reserves, and is the same when recorded under itself" {
    tuned "$PROGRAM"
    grep -qx 'own-pool frames__1 2 f32\[2,1024\]' plan
    grep -qx 'own-workspace scratch 10K' plan
    grep -q 'reserves for 2 pools and 2 workspaces' explained
    "$TARN" record --plan plan -o again "$PROGRAM"
    assert_equal "$("$TARN" tune again | grep '^own-pool\|scratch' | sort)" \
        "$(grep '^own-pool\|scratch' plan | sort)"
}

@test "beside routed buffers, replay stays exact and the report stays on one screen" {
    tuned "$PROGRAM" big
    "$TARN" run --stats stats.json "$PROGRAM" big
    assert_json report.json ".gets > 0 and .gets == $(jq .gets stats.json)"
    "$TARN" replay rec --format json >replay.json
    assert_json replay.json ".exact and .gets == $(jq .gets stats.json)"
    "$TARN" report rec >report.txt
    grep -q "The program's workspaces" report.txt
    (($(wc -l <report.txt) <= 45))
}

@test "libtarn may be linked statically" {
    tuned "$BATS_FILE_TMPDIR/static"
    reports_the_server
    has pools frames__1 '[.sites[].name] | unique == ["borrow"]'
}

@test "libtarn may be opened with dlopen" {
    need python3
    tuned python3 -c 'import ctypes, sys; ctypes.CDLL(sys.argv[1]).run(b"serve")' \
        "$BATS_FILE_TMPDIR/plugin.so"
    reports_the_server
}

@test "objects that come and go by the thousand share their names and reserves" {
    tuned "$PROGRAM" churn
    has pools request '.created == 3000 and .destroyed == 3000 and .types[0].most_lent == 2'
    has workspaces @later '.created == 2936'
    assert_json report.json '.workspaces | length == 65'
    (($("$TARN" report rec | wc -l) <= 45))
}

@test "forked children record, and have reserves in their own pools and in inherited ones" {
    tuned "$PROGRAM" fork
    assert_json report.json '.processes | length == 4'
    has pools worker '.created == 3 and .gets == 6'
    has pools inherited '.gets == 10 and .types[0].most_lent == 4'
    has pools busy '.gets == 1000 and .reclaims == 1000'
}

@test "several processes add up in the report, and need the same reserves as one" {
    "$TARN" record -o rec sh -c "$PROGRAM; $PROGRAM"
    "$TARN" report rec --format json >report.json
    has workspaces scratch '.created == 2 and .spills == 4 and .peak_demand_bytes == 10240'
    "$TARN" tune rec -o plan
    assert_equal "$("$TARN" run --plan plan sh -c "$PROGRAM; $PROGRAM")" $'0 0 0\n0 0 0'
}

@test "a window that has lost the creations still yields the reserves" {
    "$TARN" record --window 256K -o rec "$PROGRAM" long
    "$TARN" report rec --format json >report.json
    has pools frames__1 '.created == 0 and .gets > 0 and .inline_allocations == 0'
    "$TARN" tune rec -o plan
    assert_equal "$("$TARN" run --plan plan "$PROGRAM")" '0 0 0'
}

@test "a plan breaks no promise of a pool or workspace, and makes no call fail" {
    "$PROGRAM" promises
    printf '%s\n' 'tarn-plan 2' 'own-workspace x 1M' 'own-pool x 4 u8[1,1024]' >plan
    "$TARN" run --plan plan "$PROGRAM" promises
    "$TARN" record --plan plan -o rec "$PROGRAM" promises
    "$TARN" report rec --format json >report.json
    assert_json report.json 'all(.pools[]; .takes_reserves | not) and any(.pools[]; .refusals == 1)'
}

@test "reserves beyond the machine, or under a limit on addresses, are passed over" {
    printf '%s\n' 'tarn-plan 2' 'own-workspace scratch 900T' 'own-pool @1 1000000 u8[1073741824]' >plan
    assert_equal "$("$TARN" run --plan plan "$PROGRAM")" "$("$PROGRAM")"
    printf '%s\n' 'tarn-plan 2' 'own-workspace scratch 1M' >plan
    assert_equal "$(ulimit -v 1500000 && "$TARN" run --plan plan "$PROGRAM")" "$("$PROGRAM")"
}

@test "the samples of a recording and of a plan keep their meaning" {
    "$TARN" report "$TOP/tests/samples/objects-version-2.tarn" --format json >report.json
    reports_the_server
    assert_equal "$("$TARN" run --plan "$TOP/tests/samples/version-2.plan" "$PROGRAM")" '0 0 0'
}
