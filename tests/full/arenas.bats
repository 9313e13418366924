#!/usr/bin/env bats
# What the report tells of the insides of real runtimes.
# shellcheck disable=SC2154  # The helper sets the units.

load ../helper
load ../adapters/helper

# shellcheck disable=SC2034 # for the helper
DEADLINE=300
export OMP_WAIT_POLICY=passive ORT_DISABLE_TELEMETRY=1

# prepare ENVIRONMENT CASE: sets the array COMMAND and MODEL.
prepare() {
    need python3
    need_python transformers
    need_python "$1"
    python3 "$TOP/tests/models/matrix/cases.py" "$2" >words
    mapfile -t COMMAND <words
    MODEL=${COMMAND[-1]}
}

# owned FILTER: the bytes of the account's owners that pass.
owned() {
    jq "[.account.owners[] | select($1) | .bytes] | add // 0" report.json
}

# assert_near ACTUAL EXPECTED TOLERANCE
assert_near() {
    (($1 >= $2 - $3 && $1 <= $2 + $3)) || fail "$1 is not within $3 of $2"
}

# assert_as_logged DOMAIN PATTERN: its peak is the sum of the sizes on those lines of llama.cpp's log.
assert_as_logged() {
    assert_near "$(jq ".domains[] | select(.name == \"$1\") | .peak_live_bytes" report.json)" \
        "$(awk "/$2 buffer size =/"' { sum += $(NF - 1) } END { printf "%d", sum * 2 ^ 20 }' log)" \
        $((MiB / 50))
}

llama_bench() {
    prepare native llama
    recorded "$RUNTIMES/native/bin/llama-bench" --model "$MODEL" --n-prompt 0 --n-gen 24 \
        --repetitions 1 --threads 2 --verbose "$@" 2>log
    assert_adapter report.json ggml true libggml-base
    assert_as_logged 'llama.cpp weights' model
    assert_as_logged 'llama.cpp key/value cache' KV
    assert_as_logged 'llama.cpp compute buffers' compute
    assert_json report.json '[.domains[] | select(.kind == "arena")] | length == 3 and all(.live_bytes == 0)'
    assert_json report.json '.domains[] | select(.name == "llama.cpp weights") | .labels |
        length == 272 and .[0].name == "token_embd.weight" and .[0].type == "f16[49152,576]"'
}

@test "llama.cpp's mapped weights, cache and compute buffer have the sizes that it logs" {
    llama_bench
    assert_near "$(owned '.group == "llama.cpp weights"')" 0 0
    assert_json report.json 'any(.account.owners[]; .name == "cache_k_l29" and .type == "f16[256,192]")'
    assert_json report.json 'any(.domains[].labels[]; .name | test("^CPU, up to result_output f32"))'
}

@test "llama.cpp's weights that are read are owners, and a quantised cache has its type" {
    llama_bench --mmap 0 --cache-type-k q8_0 --flash-attn 1
    assert_near "$(owned '.group == "llama.cpp weights"')" $((257 * MiB)) "$MiB"
    assert_json report.json 'any(.account.owners[]; .name == "cache_k_l0 q8_0[256,192]")'
}

@test "ONNX Runtime's weights and arena are apart in Python" {
    prepare engines ort-python
    recorded "${COMMAND[@]}" 6
    assert_json report.json '[.sites[] | select(.weights == "ONNX Runtime")] |
        all(.arena == null and .file != null) and (map(.bytes_at_peak) | add > 86 * 1048576)'
    assert_json report.json 'any(.account.owners[]; .group == "ONNX Runtime weights")'
}

@test "ONNX Runtime's arenas are idle but for the outputs, also if shared or released" {
    prepare native ort-c
    local kind root=$RUNTIMES/native/conda
    cc -D_GNU_SOURCE -I"$TOP/tests/victims" -isystem "$root/include" "$TOP/tests/models/matrix/sessions.c" \
        "$root/lib/libonnxruntime.so" "-Wl,-rpath,$root/lib,--allow-shlib-undefined" -o sessions
    for kind in own shared; do
        recorded ./sessions "$MODEL" $kind
        # The arena lends a chunk whole, up to twice the size that was asked for.
        assert_near "$(owned '.group == "ONNX Runtime arena"')" $(($(<out) * 3 / 2)) $(($(<out) * 5 / 9))
        (($(owned '.kind == "idle" and (.name | contains("ONNX Runtime"))') > 16 * MiB))
        assert_near "$(owned '.group == "ONNX Runtime weights"')" $((2 * 86 * MiB)) $((4 * MiB))
    done
}

@test "JAX's buffers have no line and a finding, or their own line with the setting that it names" {
    need_python jax
    local program=$BATS_TEST_DIRNAME/arenas/submits.py
    recorded "$RUNTIMES/jax/bin/python" "$program"
    assert_json report.json "any(.findings[]; .kind == \"asynchronous\" and .bytes >= 60 * $MiB and
        .site.worker_of == \"JAX\" and (.next | contains(\"jax_cpu_enable_async_dispatch\")))"
    assert_contains "$("$TARN" report rec)" '[JAX thread, no line]'

    recorded "$RUNTIMES/jax/bin/python" "$program" inline
    assert_json report.json 'all(.findings[]; .kind != "asynchronous")'
    assert_json report.json "[.sites[] | select(.line == $(grep -n '# submits' "$program" | cut -d: -f1)
        and .worker_of == null) | .bytes_at_peak] | add >= 64 * $MiB"
}
