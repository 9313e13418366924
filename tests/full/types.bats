#!/usr/bin/env bats
# Types and Python frames across releases and builds, and the typed share of whole models.

load ../helper
load ../adapters/helper

# shellcheck disable=SC2034 # for the helpers
DEADLINE=300

# on_each CHECK RUNTIME...
on_each() {
    local runtime
    for runtime in "${@:2}"; do
        need_python "$runtime"
        echo "on $runtime:"
        "$1" "$PYTHON"
    done
}

# assert_typed_share WORKLOAD REQUESTS LEAST: of the bytes that are not oneDNN's scratch memory.
assert_typed_share() {
    need_python torch-cpu torchvision
    recorded "$PYTHON" "$TOP/bench/workload.py" "$1" --requests "$2"
    assert_json report.json ".typed_share >= $3"
}

@test "Python frames are read from CPython 3.10 to 3.15" {
    on_each check_python_frames torch-old torch torch-cpu torch-new python-3.14 python-3.15
}

@test "Python frames are read from free-threaded builds" {
    on_each check_python_frames python-3.13t python-3.14t
    assert_adapter report.json python true free-threaded
}

@test "Python objects are sampled in CPython 3.10 to 3.15" {
    local check
    for check in check_python_objects check_objects_with_tracemalloc check_delicate_moments; do
        on_each "$check" torch-old torch-cpu torch-new python-3.14 python-3.15
    done
}

@test "a frame is passed over while its code is freed" {
    on_each check_delicate_moments python-3.11.0
}

@test "Python objects are sampled in free-threaded builds" {
    local runtime
    for runtime in python-3.13t python-3.14t; do
        need_python "$runtime"
        check_python_objects "$PYTHON" mimalloc
        check_objects_with_tracemalloc "$PYTHON" mimalloc
        check_python_restarts "$PYTHON" mimalloc
        check_delicate_moments "$PYTHON"
    done
}

@test "Python objects are sampled under each value of PYTHONMALLOC" {
    local runtime allocator
    for runtime in torch-new python-3.14 python-3.15; do
        need_python "$runtime"
        for allocator in {pymalloc,mimalloc,malloc}{,_debug}; do
            PYTHONMALLOC=$allocator check_python_objects "$PYTHON" "$allocator"
        done
    done
}

@test "Python objects are sampled after a restart, also one that resets the allocators" {
    on_each check_python_restarts torch-old torch-cpu torch-new python-3.14
    PYTHONMALLOC=pymalloc on_each check_python_restarts torch-old torch torch-cpu python-3.14
}

@test "Python objects are sampled in interpreters with GILs of their own" {
    need_python python-3.14
    TARN_SAMPLE=16K recorded "$PYTHON" "$PROGRAMS/python/interpreters.py"
    assert_objects
}

@test "NumPy 2.5's arrays are typed without the GIL, under tracemalloc and under the debug hooks" {
    on_each check_numpy_types python-3.14t python-3.15
    PYTHONTRACEMALLOC=1 on_each check_numpy_types torch-cpu torch-new python-3.14t python-3.15
    PYTHONDEVMODE=1 on_each check_numpy_types torch-new python-3.14t
    PYTHONMALLOC=mimalloc on_each check_numpy_types torch-new
}

@test "NumPy 2.5's arrays own their bytes once, also where mimalloc serves them" {
    on_each check_array_owners torch-new python-3.14t python-3.15
    export PYTHONMALLOC=mimalloc
    on_each check_array_owners torch-new python-3.15
    assert_json report.json 'any(.account.owners[]; .kind == "python_objects" and .type == "f32[2000,3000]")'
    PYTHONTRACEMALLOC=1 on_each check_array_owners python-3.15
}

@test "pymalloc's pools are read in CPython 3.10 to 3.15" {
    on_each check_pymalloc_level torch-old torch-cpu torch-new python-3.14 python-3.15
}

@test "arrays are typed in NumPy 1 and 2" {
    on_each check_numpy_types torch-old torch-cpu torch-new
}

@test "tensors are typed in old and new releases of PyTorch" {
    on_each check_torch_types torch-2.1 torch-old torch-cpu torch-new
}

@test "the tensors of a libtorch program are typed" {
    need_python torch torch
    torch=$("$PYTHON" -c 'import importlib.util as u; print(u.find_spec("torch").origin)')
    torch=$(dirname "$torch")
    c++ -std=c++17 "-I$torch/include" "$PROGRAMS/torch/program.cc" -o program \
        "-L$torch/lib" "-Wl,-rpath,$torch/lib" -ltorch_cpu -lc10
    recorded ./program
    assert_listed_types
}

@test "at least 95% of a transformer's bytes are typed" {
    assert_typed_share bert-dyn 10 0.95
}

@test "at least 80% of a convolutional net's bytes are typed, beside oneDNN's scratch memory" {
    assert_typed_share mobilenet 1 0.8
    assert_typed_share resnet50 1 0.8
}
