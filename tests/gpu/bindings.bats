#!/usr/bin/env bats
# Each CUDA call reaches the library that it would reach without tarn. These need no GPU runtime.

load ../helper

# part MACRO OUTPUT [ARGUMENT...]
part() {
    cc -D_GNU_SOURCE -fPIC "-D$1" -o "$2" "$TOP/tests/gpu/bindings.c" -Wl,-rpath,"$PWD" "${@:3}"
}

setup() {
    enter_test_folder
    need cc jq
    for major in 12 13; do
        echo "libcudart.so.$major { global: *; };" >version.map
        part "RUNTIME=$major" "libcudart.so.$major" -shared \
            -Wl,-soname,"libcudart.so.$major",--version-script,version.map
        part USER "user$major.so" -shared "libcudart.so.$major"
    done
    part PROFILER libc10.so -shared -Wl,-soname,libc10.so
}

@test "dlsym finds no CUDA where none is loaded, and two versions each serve their own callers" {
    part TWO_RUNTIMES program
    run -0 ./program
    assert_equal "$output" $'found: 0\nerrors: 0 2'
    run -0 "$TARN" record -o rec -- ./program
    assert_equal "$output" $'found: 0\nerrors: 0 2'
    "$TARN" report rec --format json >report.json
    assert_json report.json '.devices | map([.bus, .cuda_malloc_bytes]) == [["0000:13:00.0", 1073741824]]'
}

@test "another wrapper of cudaMalloc works before tarn and behind it" {
    part WRAPPER wrapper.so -shared
    part OWN_POOL program libc10.so libcudart.so.12
    for order in "./wrapper.so $PRELOAD" "$PRELOAD ./wrapper.so"; do
        LD_PRELOAD="$order ./libcudart.so.12 ./libcudart.so.13" ./program
    done
}

@test "a pool's own segment counts once, and a forked child is asked nothing" {
    part OWN_POOL program libc10.so libcudart.so.12
    "$TARN" record -o rec -- ./program
    "$TARN" report rec --format json >report.json
    assert_json report.json '.devices | map([.total_bytes, .end.reserved_bytes, .end.cuda_malloc_bytes])
        == [[1073741824, 1073741824, 0]]'
}
