#!/usr/bin/env bats
# The finding of misaligned weights, and the programs that must not raise it.
# shellcheck disable=SC2154  # The helper sets the sizes.

load ../helper

# weights USE TYPE REMAINDER: see weights.py. The report is made elsewhere, without the file.
weights() {
    need python3
    mkdir "$1-$2-$3"
    cd "$1-$2-$3" || return
    bounded "$TARN" record -o rec python3 "$BATS_TEST_DIRNAME/weights.py" "$@"
    rm blob
    "$TARN" report rec --format json | jq '.findings | map(select(.kind == "misaligned_weights"))' >found
}

# each_finds COUNT 'USE TYPE REMAINDER'...: they run side by side, since they mostly wait.
each_finds() {
    need python3
    local case
    for case in "${@:2}"; do
        # shellcheck disable=SC2086  # a list of words
        (weights $case) 3>&- &
    done
    wait
    for case in "${@:2}"; do
        assert_equal "$case: $(jq length "${case// /-}/found")" "$case: $1"
    done
}

@test "mapped tensors that are not aligned to their element are a problem" {
    each_finds 1 'mapped F32 2' 'mapped BF16 1' 'mapped F64 4'
    assert_json mapped-F32-2/found \
        ".[0] | .problem and .bytes == 32 * $MiB and (.evidence | endswith(\"/mapped-F32-2/blob\"))"
}

@test "tensors that are aligned to their element raise nothing, nor does a damaged header" {
    each_finds 0 'mapped F32 8' 'mapped F16 2' 'mapped F8_E4M3 1' 'damaged F32 2'
}

# bats test_tags=slow
@test "a misaligned file that is read, copied from or never touched raises nothing" {
    each_finds 0 {read,copied,quantized,unmapped,untouched}' F32 2'
}
