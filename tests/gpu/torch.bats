#!/usr/bin/env bats
# PyPI's CUDA build of PyTorch, with its own caching allocator: see programs.py.
# full/gpu.bats has more models and verdicts.

load helper

# bats test_tags=slow
@test "ResNet's figures are PyTorch's own, its tensors have types and lines, and the forecast holds" {
    record "${PROGRAM[@]}" serve resnet
    agrees_with_torch 1
    holds 'problems == []' 'any(.findings[]; .kind == "gpu_fragmentation")'
    forecast_holds serve resnet
}

@test "a failure by fragmentation is told from a full device" {
    record "${PROGRAM[@]}" fragment
    # shellcheck disable=SC2016
    holds '$own.failed' 'problems | map(.kind) == ["gpu_fragmentation"]' \
        "problems[0].summary | contains(\"$(line_of 'the large one')\")" \
        'problems[0].next | contains("expandable_segments:True")'
}
