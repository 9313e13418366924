#!/usr/bin/env bats
# Python frames and objects. tests/full/types.bats tries every series of CPython.
# shellcheck disable=SC2154  # helper.bash sets the units.

load ../helper
load helper

# impostor VERSION [FLAG...]: it runs as without tarn, and keeps its native frames.
impostor() {
    cc -O1 -rdynamic "-DVERSION=$1" "${@:2}" "$PROGRAMS/python/impostor.c" -o impostor
    behaves --unlimited "$PWD/impostor"
    assert_site record/counters.json _PyEval_EvalFrameDefault
    assert_json record/counters.json 'all(.sites[].frames[]; .language != "python")'
}

@test "Python frames are those that the interpreter reports, in their places among native ones" {
    need_python torch
    check_python_frames "$PYTHON"
}

@test "Python frames are read from the system's stripped, static interpreter" {
    need_file /usr/bin/python3
    check_python_frames /usr/bin/python3
}

@test "the guard names Python frames" {
    need_python torch
    run -134 "$TARN" run --guard -- "$PYTHON" -c 'import ctypes
libc = ctypes.CDLL(None)
libc.malloc.restype = ctypes.c_void_p
def load():
    return ctypes.c_void_p(libc.malloc(1 << 20))
buffer = load()
libc.free(buffer)
libc.free(buffer)'
    assert_contains "$output" 'load (<string>:5)'
    assert_contains "$output" '<module> (<string>:7)'
}

@test "an unknown CPython gets native frames and a note" {
    impostor 0x036300f0
    assert_adapter record/counters.json python false 'CPython 3.99.0: its frames are unknown'
    impostor 0x030c00a1
    assert_adapter record/counters.json python false pre-release
}

@test "a known CPython with another layout gets native frames and a note" {
    impostor 0x030c00f0
    assert_adapter record/counters.json python false 'not laid out'
    impostor 0x030e00f0
    assert_adapter record/counters.json python false _Py_DebugOffsets
}

@test "wild and circular pointers in the interpreter's state do no harm" {
    impostor 0x030c00f0 -DPLAUSIBLE
    assert_adapter record/counters.json python true 'CPython 3.12.0'
}

## Objects

@test "Python objects belong to their lines, in pymalloc's sizes, and none counts twice" {
    need_python torch
    check_python_objects "$PYTHON"
    assert_json report.json '[.domains[] | select(.kind == "python_objects").name] == ["pymalloc"]'
}

@test "Python objects are sampled in the system's stripped, static interpreter" {
    need_file /usr/bin/python3
    check_python_objects /usr/bin/python3
}

@test "Python objects are sampled under the debug hooks" {
    need_python torch
    PYTHONDEVMODE=1 check_python_objects "$PYTHON" pymalloc_debug
}

@test "Python objects that malloc serves are only small blocks" {
    need_python torch
    PYTHONMALLOC=malloc check_python_objects "$PYTHON" malloc
    assert_json report.json 'all(.domains[]; .kind != "python_objects")'
}

@test "Python objects are sampled with tracemalloc on, after it, in a fork and in a thread" {
    need_python torch
    check_objects_with_tracemalloc "$PYTHON"
}

@test "Python objects are sampled in an interpreter that is opened late, and started again" {
    need_python torch
    check_python_restarts "$PYTHON"
}

@test "objects are sampled safely while frames die, in collections, and at the interpreter's end" {
    need_python torch
    check_delicate_moments "$PYTHON"
}

@test "the interpreter's allocators are wrapped only while tarn samples" {
    need_python torch
    local name='import ctypes
name = ctypes.pythonapi._PyMem_GetCurrentAllocatorName
name.restype = ctypes.c_char_p
print(name())'
    assert_equal "$("$TARN" run -- "$PYTHON" -c "$name")" "b'pymalloc'"
    TARN_SAMPLE=off recorded "$PYTHON" -c "$name"
    assert_equal "$(<out)" "b'pymalloc'"
    recorded "$PYTHON" -c "$name"
    assert_equal "$(<out)" None
}

@test "pymalloc's pools are read as the interpreter itself counts them" {
    need_python torch
    check_pymalloc_level "$PYTHON"
}

@test "the account tells what pymalloc keeps idle from the objects between" {
    need_python torch
    TARN_SAMPLE=8K recorded "$PYTHON" "$PROGRAMS/python/idle.py"
    assert_json report.json "any(.account.owners[]; .kind == \"python_objects\" and
        .site.line == 7 and (.bytes - 16 * $MiB | fabs) < 2 * $MiB)"
    assert_json report.json "any(.account.owners[]; .kind == \"idle\" and
        (.name | endswith(\"pymalloc\")) and (.bytes - 48 * $MiB | fabs) < 4 * $MiB)"
}
