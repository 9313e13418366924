# bench/run: its arithmetic, its proofs and its refusals. Nothing here depends on a timing.

load helper

figures() {
    need python3
    bounded python3 -B "$TOP/tests/bench/figures.py" "$@"
}

# pair ARGUMENT...: one request of the lightest workload.
pair() {
    bounded "$TOP/bench/run" --build "$BUILD" --runtime torch --workloads numpy-pre --requests 1 \
        --json results.json "$@"
}

@test "the benchmark's intervals hold the true ratio 95 times in 100" {
    figures Intervals
}

@test "the benchmark takes turns fairly, and measures only what it lacks" {
    figures Schedule
}

@test "the benchmark's verdicts follow the targets" {
    figures Verdicts
}

@test "the benchmark rewrites its part of the manual, and the chart" {
    figures Manual
}

# bats test_tags=slow
@test "the benchmark proves each allocator, and resumes with more rounds" {
    need_python torch numpy
    pair --allocators glibc,tarn --rounds 1
    cp results.json first.json
    run -0 pair --allocators glibc,tarn --rounds 2
    assert_contains "$output" "Mean / glibc"
    assert_json results.json ".runs[:2] == $(jq -c .runs first.json)"
    assert_json results.json '[.runs[].round] == [1, 1, 2, 2]'
    assert_json results.json '.runs[0].evidence.name == "glibc" and .runs[1].evidence.gets > 0'
}

@test "the benchmark refuses a run that tarn did not serve" {
    need_python torch numpy
    run -1 pair --allocators tarn-other --other-set TARN_THRESHOLD=1G --rounds 1
    assert_contains "$output" "numpy-pre: tarn-other: not in effect"
    assert_json results.json '.runs == []'
}

@test "the benchmark leaves a file that is not its own alone" {
    need python3
    echo '{"runs": 1}' | tee results.json >before.json
    run -1 pair --allocators glibc
    assert_equal "$output" "bench: results.json holds no results of bench/run that can be continued"
    assert_same_file before.json results.json
}

@test "the benchmark compares only after it has picked a peer" {
    need python3
    run -1 pair compare
    assert_contains "$output" "numpy-pre: it has no best peer yet"
}
