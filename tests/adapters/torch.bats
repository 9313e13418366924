#!/usr/bin/env bats
# Types from the real PyTorch. tests/full/types.bats tries other builds, and whole models.

load ../helper
load helper

@test "PyTorch's tensors have their kinds and dims, and nothing else is typed" {
    need_python torch torch
    check_torch_types "$PYTHON"
}

@test "a short script's report names its functions, its file and its tensors" {
    need_python torch torch numpy
    recorded "$PYTHON" "$PROGRAMS/torch/script.py"
    assert_types report.json 'f32[512,384]' 'bf16[512,384]' 'f64[1000,1000]'
    assert_json report.json '[["multiply", 8], ["convert", 12], ["fill", 16]] - [.sites[].frames[]
        | select(.file // "" | endswith("/script.py")) | [.function, .line]] == []'
}
