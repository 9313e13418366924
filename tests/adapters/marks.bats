#!/usr/bin/env bats
# Cycles that a program marks, and those that an adapter marks in a mock of its runtime.

load ../helper
load ../shipped

SOURCES=$BATS_TEST_DIRNAME/marks
MOCKS=$BATS_FILE_TMPDIR

# Each function of client.cc, and the adapter that it meets.
RUNTIME_CALLS='onnxruntime:onnxruntime openvino:openvino llama:llama.cpp tflite:litert litert:litert'

# Makes NAME.so, which needs a mock of its own, with versioned symbols as ONNX Runtime has.
build_client() {
    echo "VERS_$1 { global: *; };" >"$1.map"
    c++ -std=c++17 "${FLAGS[@]}" -shared "$SOURCES/mock.cc" "${@:2}" "-Wl,--version-script=$1.map" -o "mock-$1.so"
    c++ -shared client.o "$MOCKS/mock-$1.so" -o "$1.so"
}

setup_file() {
    cd "$MOCKS" || return
    FLAGS=(-fPIC -D_GNU_SOURCE -I"$TOP/tests/victims")
    cc "${FLAGS[@]}" "$SOURCES/host.c" -ldl -o host
    cc "${FLAGS[@]}" "$SOURCES/absent.c" -ldl -o absent
    c++ -std=c++17 "${FLAGS[@]}" -c "$SOURCES/client.cc"
    build_client first
    build_client second -DCOPY=2
    build_client stranger -DSTRANGER
}

# build_marked COMPILER [FLAG...]
build_marked() {
    "$@" -Wall -Wextra -Wpedantic -Wshadow -Werror -I"$TOP/src" "$SOURCES/marked.c" -o marked
}

# assert_cycles COUNT SOURCE
assert_cycles() {
    assert_equal "$(jq -r '.cycles | "\(.count) \(.source)"' record/counters.json)" "$1 $2"
}

# assert_adapter NAME ACTIVE PATTERN
assert_adapter() {
    assert_json record/counters.json \
        "any(.processes[].adapters[]; .name == \"$1\" and .active == $2 and (.note | test(\"$3\")))"
}

@test "tarn-mark.h needs no flag in strict C and C++, wherever the program is loaded" {
    local build
    for build in 'cc -std=c89' 'cc -std=c11 -O2 -fno-pie -no-pie' 'cc -fno-pie -no-pie' \
        'cc -O2 -fPIC -no-pie -fvisibility=hidden' 'c++ -std=c++98 -x c++' \
        'c++ -std=c++17 -O2 -Wold-style-cast -fno-pie -no-pie -x c++'; do
        # shellcheck disable=SC2086 # words
        build_marked $build
        behaves --unlimited "$PWD/marked" next
        assert_cycles 5 marks
    done
}

@test "marks do nothing in a static program" {
    build_marked cc -static
    ./marked next
    ./marked bracket
}

@test "a begin and an end bracket a cycle" {
    build_marked cc
    behaves --unlimited "$PWD/marked" bracket
    assert_cycles 5 marks
}

@test "missing, long and malformed labels and a stray end lose no cycle" {
    build_marked cc
    behaves --unlimited "$PWD/marked" odd
    assert_cycles 5 marks
}

@test "the manual's Python lines mark cycles under tarn, and run without it" {
    need python3
    {
        manual_block runtimes python 'From C, .*' >manual.py
        echo 'requests, handle = range(1, 8), lambda request: bytearray(request << 20)'
        cat manual.py
    } >serve.py
    behaves --unlimited "$(python3 -c 'import sys; print(sys.executable)')" "$PWD/serve.py"
    assert_cycles 7 marks
}

@test "each adapter marks one cycle per request, and passes arguments, results and exceptions" {
    local pair
    for pair in $RUNTIME_CALLS; do
        behaves --unlimited "$MOCKS/host" keep "${pair%:*}" "$MOCKS"/{first,first,first}.so
        assert_cycles 6 adapter
        assert_adapter "${pair#*:}" true '^(mock-first.so|1.24.2)$'
    done
}

@test "two copies of a runtime each serve their own callers" {
    local pair
    for pair in $RUNTIME_CALLS; do
        behaves --unlimited "$MOCKS/host" keep "${pair%:*}" "$MOCKS"/{first,second,first}.so
        assert_cycles 6 adapter
    done
}

@test "a runtime can be closed, and another loaded in its place" {
    local pair
    for pair in $RUNTIME_CALLS; do
        behaves --unlimited "$MOCKS/host" close "${pair%:*}" "$MOCKS"/{first,second,first}.so
        assert_cycles 6 adapter
    done
}

@test "an unknown build runs unmarked, and the report says what was missing" {
    local pair
    for pair in $RUNTIME_CALLS; do
        behaves --unlimited "$MOCKS/host" keep "${pair%:*}" "$MOCKS/stranger.so"
        assert_json record/counters.json '.cycles.source != "adapter"'
        assert_adapter "${pair#*:}" false '^mock-stranger.so lacks |^release 2.0.0 is not known$'
    done
}

@test "more copies of ONNX Runtime than tarn can mark still run" {
    local copy
    for copy in 1 2 3 4 5; do
        cp "$MOCKS/mock-first.so" "mock-$copy.so"
        c++ -shared "$MOCKS/client.o" "$PWD/mock-$copy.so" -o "$copy.so"
    done
    behaves --unlimited "$MOCKS/host" keep onnxruntime "$PWD"/{1..5}.so
    assert_cycles 8 adapter
    assert_adapter onnxruntime false 'more than 4 copies'
}

@test "a hook without its runtime fails as the runtime would" {
    run -0 bounded "$TARN" run -- "$MOCKS/absent"
    assert_equal "${lines[*]}" '-1 1 3'
}
