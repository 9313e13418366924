#!/usr/bin/env bats
# Recordings of several containers: they stay apart, and the outlier is named only when there is one.
# shellcheck disable=SC2154  # run sets stderr.

load ../helper
load ../cgroup

teardown() {
    remove_group
}

# fleet CONTAINER...: see fleets.py. The folders go into hosts/, and their report into report.json.
fleet() {
    need python3
    rm -rf hosts
    python3 -B "$BATS_TEST_DIRNAME/fleets.py" "${@/#/hosts/}"
    bounded "$TARN" report hosts/* --format json >report.json
}

# assert_outliers NAMES [PART]: the summary has that part.
assert_outliers() {
    assert_equal "$(jq -r '[.fleet.outliers[].container[6:]] | join(" ")' report.json)" "$1"
    assert_contains "$(jq -r .fleet.summary report.json)" "${2:-}"
}

@test "the container that holds more than its peers is named, with the line, in each format" {
    fleet a b,size=104 c,size=300 d,size=98
    assert_outliers c 'hosts/c is the outlier among 4 containers'
    assert_json report.json '.fleet.outliers[0] |
        (.summary | contains("300 MiB, 3.0 times")) and (.evidence | test("load \\(app.py:4.*200 MiB"))'
    assert_json report.json ".account.total_bytes == 350 * $MiB and (.processes | length) == 4 and
        .peak_live_bytes == (602 + 4) * $MiB and all(.processes[]; .ended == \"exit\")"
    run -0 "$TARN" report hosts/*
    assert_equal "${lines[0]}" 'hosts/c is the outlier among 4 containers.'
    assert_contains "$output" 'The rest is about hosts/c alone.'
    assert_contains "$output" '350 MiB of 512 MiB at most'
    "$TARN" report hosts/* --format html -o page.html
    views data page.html >data.json
    assert_json data.json '.report.fleet.outliers[0].container == "hosts/c" and .process_count == 1'
}

@test "each container has the findings that it has alone" {
    fleet a b,leak=4 c,killed=1
    local name
    for name in a b c; do
        assert_equal "$(jq -c ".findings | map(select(.container == \"hosts/$name\") | del(.container))" report.json)" \
            "$("$TARN" report "hosts/$name" --format json | jq -c .findings)"
    done
    assert_json report.json '[.findings[].problem] | . == (sort | reverse)'
    assert_outliers 'c b' '2 of 3'
}

@test "equal containers have no outlier, nor has one that pays for the host's files" {
    fleet a,files=50 b,files=0 c,files=0 d,files=0,size=110
    assert_outliers '' 'None of 4 containers'
}

@test "of two sizes neither is the outlier, but a leak or a kill in one of two is" {
    fleet a b,size=300
    assert_outliers '' 'No outlier can be named'
    fleet a b,leak=4
    assert_outliers b
    fleet a,killed=1 b
    assert_outliers a
}

@test "a leak in every container makes none the outlier, not even the oldest" {
    fleet a,leak=2 b,leak=2 c,leak=2,seconds=160
    assert_outliers ''
    assert_json report.json 'all(.fleet.containers[]; .problems == ["leak"])'
}

@test "a container that is merely younger or older is no outlier" {
    fleet a,load=10 b,load=10 c,load=10,seconds=3
    assert_outliers ''
    # The young ones are slower to load, and have had no time to leak.
    fleet a,leak=1,size=200 b,load=20,size=200,seconds=6 c,load=20,size=200,seconds=6
    assert_outliers '' 'the rest have too few peers'
    fleet a b c,size=300,seconds=10
    assert_outliers c
}

@test "services are compared each with its own, whatever host and port they have" {
    fleet a b c 'd,size=400,command=app --model large'
    assert_outliers '' 'No outlier among 3 of 4'
    fleet {a,b,c},size=400 'd,command=web --port 1' 'e,command=web --port=2' 'f,command=web --port 3,size=200'
    assert_outliers f
}

@test "two sizes of one command, or sizes far apart, have no outlier" {
    fleet a b c d,size=300 e,size=300
    assert_outliers ''
    fleet a b,size=160 c,size=250
    assert_outliers ''
    fleet a b c d e,size=300 f,size=310
    assert_outliers 'f e'
    # One peer that is itself high does not hide it.
    fleet a b c d,size=180 e,size=300
    assert_outliers e
}

@test "runs in one folder stay apart, and each can be named" {
    fleet a,killed=1,size=300 a,start=100 a,start=200,size=104
    assert_outliers 'a#1'
    assert_json report.json '[.fleet.containers[] | [.name, .unreclaimable_bytes / 1048576, .problems]] ==
        [["hosts/a#1", 300, ["oom_kill"]], ["hosts/a#3", 104, []], ["hosts/a#2", 100, []]]'
    "$TARN" report hosts/a#2 --format json >one.json
    assert_json one.json ".fleet == null and .account.total_bytes == 150 * $MiB"
    run -1 "$TARN" report hosts/a#4
    assert_message "$output" 'has no container #4 \(it holds 3\)'
    run -0 --separate-stderr "$TARN" diff hosts/a#2 hosts/a --format json
    assert_message "$stderr" 'only the latest is compared: hosts/a#3'
    assert_equal "$output" "$("$TARN" diff hosts/a#2 hosts/a#3 --format json)"
    run -1 "$TARN" export hosts/a --format folded --by account
    assert_message "$output" 'each container has an account of its own'
}

@test "a run after a reboot stays apart, though its pids and its clock are the same" {
    fleet a a,boot=1,size=200
    assert_json report.json '[.fleet.containers[].unreclaimable_bytes / 1048576] == [200, 100]'
}

@test "a budget holds for each container by itself" {
    fleet a b c,size=200,leak=1 d,size=200
    run -0 "$TARN" check hosts/* --max-peak 250M --max-resident 300M --max-leak 1M
    run -1 "$TARN" check hosts/* --max-resident 200M --no-problems
    assert_contains "$output" 'OVER  memory in all: 289 MiB'
    assert_contains "$output" 'in hosts/c, the worst of 2 of 4 containers that are over'
    assert_contains "$output" 'in hosts/c, the worst of 4 containers'
}

@test "tuning advises the limit of the largest container, and not of their sum" {
    fleet a b c,size=200 c,start=10
    assert_equal "$("$TARN" tune hosts/* | grep 'container limit')" \
        "$("$TARN" tune hosts/c#1 | grep 'container limit')"
    assert_contains "$("$TARN" tune hosts/*)" "One container's processes hold at most 202 MiB"
}

@test "a container that restarts at the same cgroup path is a new one" {
    make_group
    for _ in 1 2; do
        # shellcheck disable=SC2016
        bounded sh -c 'echo $$ >"$0/cgroup.procs" && "$@" && "$@"' "$GROUP" \
            env LD_PRELOAD="$PRELOAD" TARN_RECORD=rec "$BIN/named_sites"
        wait_until rmdir "$GROUP"
        mkdir "$GROUP"
    done
    "$TARN" report rec --format json >report.json
    assert_json report.json '[.fleet.containers[] | .process_count] == [2, 2]'
}

@test "a program that gives a child a cgroup of its own is still one run" {
    need python3
    make_group
    local hold='import time; kept = bytearray(1 << 25); time.sleep(1)'
    # shellcheck disable=SC2016
    bounded "$TARN" record -o rec sh -c 'python3 -c "$1" & echo $$ >"$0/cgroup.procs" && exec python3 -c "$1"' \
        "$GROUP" "$hold"
    "$TARN" report rec --format json >report.json
    assert_json report.json '.fleet == null and (.processes | length) >= 2'
}

@test "a budget for all memory blames no page cache, which it does not count" {
    fleet a,cached=150
    assert_json report.json '[.account.owners[:2][].kind] == ["page_cache", "page_cache"]'
    run -1 "$TARN" check hosts/a --max-resident 50M
    assert_contains "$output" '100 MiB from load (app.py'
}

@test "a switch that is set to 0 is still advised, and one that is on is not" {
    local advised='.findings[] | select(.kind == "library_cache") | .next | contains("FAST_MM=1")'
    fleet a,leak=2,keeper=mkl_blas_sgemm,settings=MKL_DISABLE_FAST_MM=0
    assert_json report.json "[$advised] == [true]"
    fleet a,leak=2,keeper=mkl_blas_sgemm,settings=MKL_DISABLE_FAST_MM=1
    assert_json report.json "[$advised] == [false]"
}
