#!/usr/bin/env bats
# PyTorch on a GPU: more models, and each verdict with its cure. See ../gpu/programs.py.
# shellcheck disable=SC2016  # jq has variables of its own.

load ../gpu/helper

EXPANDABLE=PYTORCH_CUDA_ALLOC_CONF=expandable_segments:True

need_transformers() {
    need_python transformers
    PYTHONPATH=$(packages_of transformers)
    export PYTHONPATH
}

@test "BERT's figures are PyTorch's own, and the forecast holds" {
    need_transformers
    record "${PROGRAM[@]}" serve bert
    agrees_with_torch 1
    holds 'problems == []'
    forecast_holds serve bert
}

@test "a Llama's figures are PyTorch's own, and the forecast holds across empty_cache" {
    need_transformers
    export EMPTY_CACHE=1
    record "${PROGRAM[@]}" serve llama
    agrees_with_torch 1
    holds 'problems == []'
    forecast_holds serve llama
}

@test "two devices have an account each" {
    need_transformers
    [[ -z ${REAL_GPU:-} ]] || (($(nvidia-smi -L | wc -l) > 1)) || skip "needs two GPUs"
    record "${PROGRAM[@]}" serve bert llama
    agrees_with_torch 2
    holds '.devices | map(.bus) | unique | length == 2'
}

@test "with expandable segments the figures are still PyTorch's own, and there is no forecast" {
    record env "$EXPANDABLE" "${PROGRAM[@]}" serve resnet
    agrees_with_torch 1
    holds '.devices[0].expandable_reserved_bytes == null' 'all(.findings[]; .kind != "gpu_fragmentation")'
}

@test "there is no forecast where streams divide the cache" {
    record "${PROGRAM[@]}" streams
    holds '.devices[0].expandable_reserved_bytes == null' 'all(.findings[]; .kind != "gpu_fragmentation")'
}

@test "a leak is blamed for the failure, and its cure works" {
    record "${PROGRAM[@]}" leak
    holds '$own.failed' 'problems | map(.kind) == ["gpu_out_of_memory", "gpu_leak"]' \
        "problems[0].next | contains(\"Leak\") and contains(\"$(line_of 'the scores')\")" \
        'problems[1].next | contains(".clone()")'
    record "${PROGRAM[@]}" leak clone
    holds '($own.failed | not) and problems == []'
}

@test "a bounded cache on the device is no leak" {
    record "${PROGRAM[@]}" cache
    holds 'problems == []' 'any(.findings[]; .kind == "cache" and (.summary | contains("GPU")))'
}

@test "expandable segments cure the failure by fragmentation" {
    record env "$EXPANDABLE" "${PROGRAM[@]}" fragment
    holds '($own.failed | not) and problems == []'
}

@test "a batch that is too large is told so, and only a smaller one fits" {
    for setting in A=1 "$EXPANDABLE"; do
        record env "$setting" "${PROGRAM[@]}" batch 8
        holds '$own.failed' 'problems | map(.kind) == ["gpu_out_of_memory"]' \
            "problems[0].summary | contains(\"$(line_of 'the output')\")" \
            'problems[0].next | startswith("lower the batch size")'
    done
    record "${PROGRAM[@]}" batch 4
    holds '($own.failed | not) and problems == []'
}

@test "weights that do not fit, and the program's own limit, are not blamed on the batch" {
    record "${PROGRAM[@]}" load
    holds 'problems | length == 1 and (.[0].next | startswith("the weights do not fit"))'
    record "${PROGRAM[@]}" capped
    holds 'problems | length == 1 and (.[0].next | contains("set_per_process_memory_fraction"))'
}

@test "a pinned tensor is in the host's account, with its line" {
    record "${PROGRAM[@]}" pinned
    holds "any(.account.owners[]; .group == \"pinned memory\" and (.bytes / MiB | round) == 64 and
        (.name | contains(\"$(line_of 'the pinned one')\")))"
}

@test "PyTorch's other allocators show as cudaMalloc" {
    for setting in PYTORCH_CUDA_ALLOC_CONF=backend:cudaMallocAsync PYTORCH_NO_CUDA_MEMORY_CACHING=1; do
        record env "$setting" "${PROGRAM[@]}" fixed
        holds '.devices[0] | .cuda_malloc_bytes == 300 * MiB and .reserved_bytes == 0'
    done
}

@test "inspect names the lines of a running server's tensors, and promtool takes its metrics" {
    need promtool
    start_waiting "$TARN" record -o rec -- "${PROGRAM[@]}" wait
    "$TARN" inspect "$PID" --format json >report.json
    holds '.devices[0] | .reserved_bytes == 300 * MiB and .unseen_bytes > 0' \
        "any(.devices[0].owners[]; .type == \"f32[1024,25600]\" and
            (.name | contains(\"$(line_of 'the kept one')\")))"
    "$TARN" top --format prometheus "$(pgrep -P "$PID")" >metrics.txt
    promtool check metrics <metrics.txt
    grep -qE "^tarn_gpu_reserved_bytes\{.*\} $((300 << 20))$" metrics.txt
}

@test "PyTorch's own tools read the snapshot, which has PyTorch's segments and blocks" {
    record env SNAPSHOT=own.pickle "${PROGRAM[@]}" fragment
    "$TARN" export rec --format pytorch -o tarn.pickle
    bounded "$PYTHON" -B "$SOURCES/snapshots.py" own.pickle tarn.pickle
}
