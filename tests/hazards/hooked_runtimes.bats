#!/usr/bin/env bats
# The hooks and the PyTorch adapter against mock libraries: every way to open one, and wrong ABIs.

load ../helper
load ../adapters/helper

TYPED='["f32[100,200]", "f32[100,300]"]'

# mock NAME COPY [FLAG...]: builds the library, and NAME.so, a plug-in that uses it.
mock() {
    local here=$BATS_FILE_TMPDIR
    local compile=(c++ -std=c++17 -O1 -shared -fPIC -fno-gnu-unique "-I$TOP/tests/victims" "${@:3}")
    [[ -e $here/$1.so ]] && return
    "${compile[@]}" "-DCOPY=$2" "$PROGRAMS/torch/mock.cc" -o "$here/libtorch_cpu_$1.so"
    "${compile[@]}" "$PROGRAMS/torch/client.cc" "$here/libtorch_cpu_$1.so" -o "$here/$1.so"
}

setup_file() {
    cc -D_GNU_SOURCE "-I$TOP/tests/victims" "$PROGRAMS/torch/host.c" -o "$BATS_FILE_TMPDIR/host"
    mock first 1
    mock second 2
}

setup() {
    enter_test_folder
    MOCKS=$BATS_FILE_TMPDIR
    export TARN_THRESHOLD=76K # above what libstdc++ allocates as it loads
}

# hosts TYPES WORD...: the host behaves, and its recording has exactly these types.
hosts() {
    behaves --unlimited "$MOCKS/host" "${@:2}"
    assert_equal "$(jq -c '[.types[] | select(.kind != "bytes") | .name] | sort' record/counters.json)" \
        "$(jq -c . <<<"$1")"
}

@test "a hooked runtime is opened RTLD_LOCAL; padded tensors and one that threw leave no type" {
    hosts "$TYPED" local "$MOCKS/first.so"
    assert_json record/counters.json '.gets == 4 and ([.types[].gets] | max) == 1'
    assert_types record/counters.json 'bytes[120000]' 'bytes[160000]'
    assert_adapter record/counters.json torch true libtorch_cpu_first
}

@test "the pool keys on types without a recording too" {
    "$TARN" run --stats stats.json -- "$MOCKS/host" local "$MOCKS/first.so"
    # The padded tensor has the size of the dense one before it, but not its type.
    assert_json stats.json '.gets == 4 and .pool_hits == 0'
}

@test "each of two copies of a hooked runtime serves its own callers" {
    hosts "$TYPED" local "$MOCKS/first.so" local "$MOCKS/second.so" again
    assert_equal "$(xargs <record/stdout)" '111 222 111 222'
}

@test "a copy that was opened RTLD_GLOBAL serves later callers, but not earlier ones" {
    hosts "$TYPED" global "$MOCKS/first.so" local "$MOCKS/second.so" again
    assert_equal "$(xargs <record/stdout)" '111 111 111 111'
    hosts "$TYPED" local "$MOCKS/first.so" global "$MOCKS/second.so" again
    assert_equal "$(xargs <record/stdout)" '111 222 111 222'
}

@test "a hooked runtime is closed, and another takes its place" {
    hosts "$TYPED" local "$MOCKS/first.so" close local "$MOCKS/second.so" close local "$MOCKS/first.so"
    assert_equal "$(xargs <record/stdout)" '111 222 111'
}

@test "a call of a hook with no runtime behind it ends as an undefined symbol does" {
    run -127 --separate-stderr "$TARN" run -- "$MOCKS/host" absent
    # shellcheck disable=SC2154 # set by run
    assert_message "$stderr" 'alloc_cpu.*no loaded library defines'
}

@test "a forked child's recording repeats the note" {
    hosts "$TYPED" local "$MOCKS/first.so" fork again
    assert_json record/counters.json '.processes | length == 2'
    assert_adapter record/counters.json torch true libtorch_cpu_first
}

@test "a runtime that does not bind to the hooks is noted" {
    c++ -std=c++17 -O1 -shared -fPIC -Wl,-Bsymbolic -DCOPY=3 "-I$TOP/tests/victims" \
        "$PROGRAMS"/torch/{mock,client}.cc -o libtorch_cpu.so
    hosts '[]' local "$PWD/libtorch_cpu.so"
    assert_adapter record/counters.json torch false 'no call of .*empty_generic reached tarn'
}

@test "a release with other parameters stays untyped, and the note says what was missing" {
    mock other 3 -DOTHER_PARAMETERS
    hosts '[]' local "$MOCKS/other.so"
    assert_adapter record/counters.json torch false 'no known form of at::detail::empty_generic'
}

@test "the same names over another ABI run unharmed, and stay untyped" {
    mock swapped 3 -DSWAPPED_FIELDS
    hosts '[]' local "$MOCKS/swapped.so"
    mock plain 3 -DPLAIN_RESULT
    hosts '[]' local "$MOCKS/plain.so"
}

@test "the tensors of a build that bypasses malloc are routed and typed" {
    mock own 3 -DOWN_ALLOCATOR
    hosts "$TYPED" local "$MOCKS/own.so"
    assert_json run/counters.json '.gets == 4 and .reclaims == 4'
}

@test "a build that bypasses malloc, and frees without the loader, keeps its tensors" {
    mock inlined 3 -DOWN_ALLOCATOR -fno-semantic-interposition
    hosts '[]' local "$MOCKS/inlined.so"
    assert_json run/counters.json '.gets == 1'
}
