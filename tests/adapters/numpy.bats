#!/usr/bin/env bats
# Types from the real NumPy. tests/full/types.bats tries other releases.

load ../helper
load helper

@test "NumPy's arrays have their kinds and dims, and nothing else is typed" {
    need_python torch numpy
    check_numpy_types "$PYTHON"
}

@test "an array keeps its type when a window moves past its get" {
    need_python torch numpy
    TARN_WINDOW=256K recorded "$PYTHON" -c 'import numpy
kept = numpy.ones((300, 400))
for _ in range(100_000):
    bytes(70_000)'
    assert_json report.json 'any(.types[]; .name == "f64[300,400]" and .gets == 0)'
}

@test "a window that the types of live arrays fill ends the recording, and marks go on" {
    need_python torch numpy
    TARN_WINDOW=64K recorded "$PYTHON" -c 'import ctypes, numpy
kept = []
for _ in range(3000):
    kept.append(numpy.empty((100, 100)))
    ctypes.CDLL(None).tarn_mark(b"request")' 2>errors
    assert_contains "$(<errors)" 'the window is too small'
}

@test "the samples of small arrays have their types too" {
    need_python torch numpy
    check_array_owners "$PYTHON"
}
