#!/usr/bin/env bats
# Tensors pass to and from the real NumPy and PyTorch without a copy.

load helper

# trips CLASS
trips() {
    LIBTARN=$BUILD/.libs/libtarn.so bounded "$PYTHON" -B "$TOP/tests/dlpack/trips.py" "$1"
}

@test "a tensor goes to NumPy and back at the same address, and is freed once" {
    need_python torch numpy
    trips NumPy
}

@test "a tensor goes to PyTorch and back at the same address, and is freed once" {
    need_python torch torch
    trips PyTorch
}

@test "the versioned struct and the kind codes are those of a newer dlpack.h" {
    need_python torch torch
    mkdir dlpack
    cp "$RUNTIMES"/torch/lib/python*/site-packages/torch/include/ATen/dlpack.h dlpack/
    compile=(cc -D_GNU_SOURCE -Wall -Werror -I"$TOP/src")
    "${compile[@]}" -I. -fsyntax-only "$TOP/src/tensor/dlpack.c"
    "${compile[@]}" -I. -DNEWER "$TOP/tests/dlpack/abi.c" -o newer
    "${compile[@]}" "$TOP/tests/dlpack/abi.c" -o installed
    assert_equal "$(./installed)" "$(./newer)"
}
