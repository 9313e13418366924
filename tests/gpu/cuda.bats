#!/usr/bin/env bats
# A C program on the CUDA runtime: see calls.c.
# shellcheck disable=SC2154,SC2016  # bats sets these; jq has variables of its own.

load helper

@test "each kind of cudaMalloc is put down to its function, and a reset frees them" {
    record "$CALLS" kinds
    holds '.devices | length == 1' \
        '.devices[0] | .cuda_malloc_bytes == 110 * MiB and .reserved_bytes == 0 and .end.cuda_malloc_bytes == 0' \
        '[.devices[0].owners[] | [.kind, .site.name, .bytes / MiB]] ==
            [["cuda_malloc", "load_weights", 96], ["cuda_malloc", "other_kinds", 14]]'
    assert_contains "$(<report.txt)" 'cudaMalloc      load_weights (calls.c:'
}

@test "pinned memory is in the host's account once, and device memory not at all" {
    record "$CALLS" kinds
    holds '[.account.owners[] | select(.group == "pinned memory") | [.site.name, (.bytes / MiB | round)]] ==
            [["stage_input", 48]]' \
        '.account.total_bytes == .account.unexplained_bytes + (.account.owners | map(.bytes) | add)'
    [[ -n ${REAL_GPU:-} ]] || holds '.account.total_bytes < 56 * MiB'
}

@test "what tarn cannot see is one row, from the driver's total" {
    record "$CALLS" unseen
    holds '.devices | length == 1' '.devices[0] | .total_bytes == 0 and .unseen_bytes > 1024 * MiB'
    assert_contains "$(<report.txt)" 'not seen'
}

@test "a leak on the device fails a budget, and is no leak of the host's" {
    record "$CALLS" leak
    holds 'problems | map([.kind, .site.name, .bytes_per_cycle]) == [["gpu_leak", "keep_result", 2 * MiB]]'
    assert_contains "$(<report.txt)" 'covers this run'
    run -1 "$TARN" check rec --max-leak 0
}

@test "a failed allocation is a problem, unless the program goes on with less" {
    record "$CALLS" fail
    holds 'problems | map([.kind, .site.name]) == [["gpu_out_of_memory", "ask_too_much"]]' \
        'problems[0].evidence | contains("was free") and contains("96.0 MiB from load_weights")'
    record "$CALLS" probe
    holds 'problems == [] and .devices[0].failures == 1'
}

@test "a program that could make no context is not given one" {
    [[ -z ${REAL_GPU:-} ]] || skip "needs a device that is full"
    record "$CALLS" full
    holds '.devices[0].failures == 1'
}

@test "a signal handler that frees does not wait for its own thread" {
    [[ -z ${REAL_GPU:-} ]] || skip "the driver has locks of its own"
    DEADLINE=10 bounded "$TARN" run -- "$CALLS" signals
}

@test "threads that allocate at once lose no event" {
    record "$CALLS" threads
    holds '.devices[0] | .requested_bytes == 6096 * MiB and .end.cuda_malloc_bytes == 96 * MiB'
}

@test "a program ends the same way under tarn as without it" {
    for scene in leak fail threads; do
        behaves --unlimited --routed 0 "$CALLS" "$scene"
    done
}

@test "an unknown build of PyTorch runs untouched with a note, and its segments are counted" {
    record "$CALLS-as-torch" leak
    holds '.devices[0] | .cuda_malloc_bytes == 172 * MiB and .reserved_bytes == 0' \
        'any(.processes[].adapters[]; .name == "torch.cuda" and (.active | not))'
    assert_contains "$(<report.txt)" 'this build reports no blocks'
}

@test "inspect and the metrics show the device of a program under tarn run" {
    start_waiting "$TARN" run -- "$CALLS" hold
    "$TARN" inspect "$PID" --format json >report.json
    "$TARN" inspect "$PID" >report.txt
    holds '.devices[0] | .cuda_malloc_bytes == 96 * MiB and .failures == 1 and .unseen_bytes > 0'
    assert_contains "$(<report.txt)" 'GPU 0     96.0 MiB of'
    "$TARN" top --format prometheus "$PID" >metrics
    grep -qE "^tarn_gpu_cuda_malloc_bytes\{pid=\"$PID\",.*device=\"0\",bus=\"[0-9a-f:.]+\"\} $((96 * MiB))$" metrics
    grep -qE '^tarn_gpu_failures_total\{.*\} 1$' metrics
}

@test "inspect gives the driver's total for a program without tarn" {
    start_waiting "$CALLS" hold
    "$TARN" inspect "$PID" --format json >report.json
    holds '.devices[0] | .pid == null and .unseen_bytes > 96 * MiB'
}

@test "a recording that starts late has the device's total, and says what it missed" {
    start_waiting "$TARN" run -- "$CALLS" serve
    bounded "$TARN" record --pid "$PID" --duration 2 -o rec
    "$TARN" report rec --format json >report.json
    holds '.devices[0].owners | map([.site.name // .name, .bytes / MiB]) ==
        [["not in the recording", 96], ["use_scratch", 16]]'
}

@test "a window keeps the owners of what was allocated before it" {
    record --window 256K "$CALLS" threads
    holds '.devices[0].owners[0] | .site.name == "load_weights" and .bytes == 96 * MiB'
}

@test "a forked child has none of its parent's device memory" {
    record "$CALLS" fork
    holds '.devices | map(.total_bytes) == [96 * MiB]'
}
