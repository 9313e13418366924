#!/usr/bin/env bats
# Real runtimes with pretrained models: the matrix of tests/models/matrix/cases.py.

load ../helper

# shellcheck disable=SC2034 # for the helper
DEADLINE=300
export OMP_WAIT_POLICY=passive # Spinning threads crawl on a busy machine.
REQUESTS=6

# Sets the array COMMAND. Runtimes log times and addresses, so stderr goes to a file of its own.
prepare() {
    need_case "$1"
    # shellcheck disable=SC2016 # for the inner shell
    COMMAND=(sh -c 'exec "$@" 2>log' sh "${COMMAND[@]}" "$REQUESTS" "${@:2}")
}

assert_report() {
    assert_json record/counters.json "$1"
}

# serves CASE [OPTION...]: the outputs are the same plain, under run and under record, tarn is
# silent, and the report has sites with names, and with lines of the program's own.
serves() {
    prepare "$@"
    behaves --unlimited "${COMMAND[@]}"
    assert_json plain/stdout '.digest | length > 8'
    assert_equal "$(grep '^tarn: ' run/log record/log)" ''
    assert_report 'any(.sites[]; .name | contains("+0x") | not)'
    assert_report 'any(.sites[].frames[]; .line > 0 and (.file | contains("/models/matrix/")))'
}

# records CASE [OPTION...]: after serves, records again, with the same outputs.
records() {
    prepare "$@"
    attempt record "${COMMAND[@]}"
    assert_same_file plain/stdout record/stdout
}

assert_exact_cycles() {
    assert_report ".cycles.source == \"$1\" and .cycles.count == $REQUESTS"
}

assert_detected_cycles() {
    assert_report ".cycles.source != \"marks\" and .cycles.count == $REQUESTS"
}

# assert_typed SHARE: of the bytes that the requests got, without scratch memory.
assert_typed() {
    assert_report "[.sites[] | select((.scratch | not) and
        any(.frames[]; .function == \"<lambda>\" and (.file | endswith(\"programs.py\"))))] |
        (map(.typed_bytes) | add) >= $1 * (map(.requested_bytes) | add)"
}

# assert_arena RUNTIME: several MiB are shown as its blocks, and nothing as another's.
assert_arena() {
    assert_report "[.sites[] | select(.arena)] |
        all(.arena == \"$1\") and (map(.requested_bytes) | add > $((8 << 20)))"
    assert_report 'any(.findings[]; .kind == "arena")'
}

assert_no_arena() {
    assert_report 'all(.sites[]; .arena == null)'
}

@test "PyTorch from PyPI classifies images" {
    serves torch-pypi
    assert_typed 0.8
    assert_detected_cycles
}

@test "an old PyTorch from conda-forge classifies images" {
    serves torch-old
    assert_typed 0.8
    assert_detected_cycles
}

@test "a new PyTorch from conda-forge classifies images" {
    serves torch-new
    assert_typed 0.8
    assert_detected_cycles
    records torch-new marked
    assert_exact_cycles marks
}

@test "transformers from PyPI embeds text" {
    serves embed-pypi
    assert_typed 0.95
    assert_detected_cycles
}

@test "transformers from conda-forge embeds text" {
    serves embed-conda
    assert_typed 0.95
    assert_detected_cycles
}

@test "transformers runs a language model" {
    serves complete
    assert_typed 0.95
    assert_detected_cycles
}

@test "transformers runs Whisper" {
    serves whisper marked
    assert_typed 0.95
    assert_exact_cycles marks
}

@test "ONNX Runtime embeds text from Python" {
    serves ort-python marked
    assert_exact_cycles marks
    assert_arena 'ONNX Runtime'
    records ort-python no-arena
    assert_detected_cycles
    assert_no_arena
}

@test "ONNX Runtime embeds text from C" {
    serves ort-c
    assert_exact_cycles adapter
    assert_arena 'ONNX Runtime'
    records ort-c no-arena
    assert_exact_cycles adapter
    assert_no_arena
}

@test "OpenVINO embeds text" {
    serves openvino
    assert_exact_cycles adapter
    assert_arena OpenVINO
}

@test "llama.cpp runs a language model" {
    serves llama
    assert_exact_cycles adapter
    assert_arena ggml
}

@test "CTranslate2 runs a language model" {
    prepare ctranslate2
    behaves --unlimited "${COMMAND[@]}"
    assert_detected_cycles
    assert_report 'any(.sites[]; .worker_of == "CTranslate2")'
}

@test "LiteRT classifies images from Python" {
    serves litert-python marked
    assert_exact_cycles marks
    assert_arena LiteRT
}

@test "LiteRT classifies images from C" {
    serves litert-c
    assert_exact_cycles adapter
    records litert-c marked
    assert_exact_cycles marks
}

@test "TensorFlow classifies images" {
    serves tensorflow marked
    assert_exact_cycles marks
    assert_arena TensorFlow
    records tensorflow no-arena
    assert_report 'any(.sites[]; .worker_of == "TensorFlow")'
    assert_detected_cycles
    assert_no_arena
}

@test "NumPy normalises a frame" {
    serves numpy
    assert_detected_cycles
}

@test "OpenCV prepares a frame" {
    serves opencv
    assert_detected_cycles
}

@test "llama.cpp's own program makes a cycle for each token" {
    prepare llama
    bounded "$TARN" record -o rec -- "$RUNTIMES/native/bin/llama-bench" --model "$(tail -n 1 words)" \
        --n-prompt 0 --n-gen 5 --repetitions 1 --no-warmup --threads 2
    "$TARN" report rec --format json >report.json
    assert_json report.json '.cycles.source == "adapter" and .cycles.count == 5'
}
