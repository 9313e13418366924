#!/usr/bin/env bats
# The tensors and buffers of a mock of ggml. tests/full/arenas.bats has the real one.
# shellcheck disable=SC2154  # The helper sets the units.

load ../helper
load helper

# runs [FLAG...]: builds the mock and its program, and leaves the report in report.json.
runs() {
    cc -fPIC -shared "$@" "$PROGRAMS/ggml/mock.c" -o mock.so
    cc -D_GNU_SOURCE -I"$TOP/tests/victims" "$@" "$PROGRAMS/ggml/model.c" "$PWD/mock.so" -o model
    behaves --unlimited "$PWD/model"
    cp record/counters.json report.json
}

# assert_domain NAME ALLOCATIONS BYTES NESTED LIVE
assert_domain() {
    assert_equal "$(jq -r --arg name "$1" '.domains[] | select(.name == $name) |
        "\(.allocations) \(.requested_bytes) \(.nested_bytes) \(.live_bytes)"' report.json)" "${*:2}"
}

@test "ggml's tensors in host memory are recorded once each, without views, until their buffer is freed" {
    runs -DLLAMA
    assert_adapter report.json ggml true mock.so
    local read=$((512 * 2048 * 34 / 32 + 2048))
    assert_domain 'llama.cpp weights' 3 $((MiB + read)) $read $((MiB + read))
    assert_domain 'llama.cpp key/value cache' 1 $((2 * MiB)) $((2 * MiB)) 0
    assert_domain 'llama.cpp compute buffers' 1 $((3 * MiB / 2)) $((3 * MiB / 2)) $((3 * MiB / 2))
    assert_domain 'llama.cpp other tensors' 1 $((MiB / 4)) $((MiB / 4)) $((MiB / 4))
}

@test "ggml's tensors have their names, types and shapes" {
    runs -DLLAMA
    assert_equal "$(jq -r '.domains[].labels[] | "\(.name)/\(.type)"' report.json | LC_ALL=C sort)" \
        'CPU, up to scores f32[256,1024]/null
blk.0.norm.weight/f32[512]
blk.0.up.weight q8_0[2048,512]/null
cache_k_l0/f32[4096,128]
embedding/f32[1024,256]
unnamed/f32[128,512]'
    assert_contains "$("$TARN" report record/rec)" 'cache_k_l0 f32[4096,128]'
}

@test "ggml without llama.cpp goes by its own name" {
    runs
    assert_json report.json '[.domains[] | select(.kind == "arena") | .name] |
        length == 4 and all(startswith("ggml "))'
}

@test "an unknown build of ggml runs without its tensors, and the report says why" {
    runs -DOLD
    assert_adapter report.json ggml false 'lacks ggml_backend_dev_type'
    assert_json report.json 'all(.domains[]; .kind != "arena")'
    runs -DMOVED_FIELDS
    assert_adapter report.json ggml false 'layout of ggml_tensor'
    assert_json report.json 'all(.domains[]; .kind != "arena")'
}

@test "a ggml that binds its own calls hides only its compute buffers" {
    runs -DLLAMA -Wl,-Bsymbolic
    assert_json report.json '[.domains[] | select(.kind == "arena") | .name] |
        length == 3 and all(contains("compute") | not)'
}
