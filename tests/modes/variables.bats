#!/usr/bin/env bats
# A bare LD_PRELOAD with variables, and what --stats and --summary write.
# shellcheck disable=SC2154  # run sets stderr.

load ../helper

bare() {
    env LD_PRELOAD="$PRELOAD" "$@"
}

@test "variables do what the options do" {
    export TARN_DECAY=never # A tick empties the pool, at a time that differs between runs.
    "$TARN" run --threshold 2M --limit 30M --stats run.json "$BIN/small_server" 5000
    bare TARN_THRESHOLD=2MiB TARN_LIMIT=30m TARN_STATS=bare.json "$BIN/small_server" 5000
    assert_json bare.json '.gets == 17 and .spills == 8'
    diff <(jq 'del(.run)' run.json) <(jq 'del(.run)' bare.json)
}

@test "a bad value warns once for the whole command, which runs with the default" {
    echo nonsense >plan
    for setting in TARN_THRESHOLD=25O TARN_THRESHOLD=1 TARN_LIMIT=-1 TARN_DECAY=soon TARN_SMALL=x \
        TARN_GUARD=maybe TARN_PLAN=none TARN_PLAN=plan; do
        run -0 --separate-stderr bare "$setting" TARN_STATS=stats.json \
            sh -c "$BIN/small_server 5000; $BIN/small_server 5000"
        assert_message "$stderr" 'using the default|without the plan'
        assert_json stats.json '.gets == 50 and .spills == 0'
    done
}

@test "the stats sum a command's processes wherever they move, and start afresh with each command" {
    for _ in 1 2; do
        bare TARN_STATS=stats.json sh -c "$BIN/small_server 5000; cd /; exec $BIN/small_server 5000"
        assert_json stats.json ".gets == 50 and .live_bytes == 2 * $MiB"
    done
}

@test "with %p each process has its own stats" {
    "$TARN" run --stats 'stats-%p.json' sh -c "$BIN/small_server 5000; $BIN/small_server 5000; :"
    assert_equal "$(jq -sc 'map(.gets) | sort' stats-*.json)" '[0,25,25]'
}

@test "the stats can go to a pipe" {
    "$TARN" run --stats /dev/stderr "$BIN/small_server" 5000 2>&1 >/dev/null | cat >stats.json
    assert_json stats.json '.gets == 25'
}

@test "the summary is a few lines on stderr" {
    run -0 --separate-stderr "$TARN" run --summary "$BIN/small_server" 5000
    assert_contains "$stderr" '25 allocations of 333 MiB in all, 24 frees'
    assert_contains "$stderr" 'peak live 45.9 MiB'
    ((${#stderr_lines[@]} <= 4))
}

@test "observing takes no memory, and sees the same buffers" {
    "$TARN" record -o routed "$BIN/random_traffic" 500
    "$TARN" record --observe -o observed "$BIN/random_traffic" 500
    "$TARN" report observed --format json >observed.json
    assert_json observed.json '.peak_footprint_bytes == 0'
    diff <("$TARN" report routed --format json | jq '{gets, reclaims, requested_bytes, live_bytes}') \
        <(jq '{gets, reclaims, requested_bytes, live_bytes}' observed.json)
}

@test "a setuid process ignores the variables" {
    ((EUID == 0)) || skip 'needs root'
    # The loader drops LD_PRELOAD there, so the program is linked against tarn.
    mkdir -m 777 open
    cc -o linked -I"$TOP/tests/victims" -D_GNU_SOURCE "$TOP/tests/victims/modes/small_server.c" \
        -Wl,--no-as-needed "$PRELOAD" -pthread
    export TARN_STATS=open/stats.json TARN_RECORD=open/rec TARN_SUMMARY=1
    ./linked 100
    assert_routed open/stats.json
    rm -r open/*
    chgrp 65534 linked
    chmod g+s linked
    run -0 --separate-stderr ./linked 100
    assert_equal "$stderr$(ls open)" ''
}

@test "emptying the stats file does not harm the program" {
    # shellcheck disable=SC2016  # for the inner shell
    run -0 "$TARN" run --stats stats.json bash -c ': >stats.json; printf -v big %999999s; echo ${#big}'
    assert_contains "$output" 'stats.json was emptied'
    assert_equal "${lines[-1]}" 999999
}
