#!/usr/bin/env bats
# The verdicts on a corpus of faulty programs, rebuilt from public reports, and of healthy ones that
# look suspicious; and that each cure helps. The expected answers are model-labelled.
# shellcheck disable=SC2154  # helper.bash and bats set these.

load ../helper

# shellcheck disable=SC2034 # for the helper
DEADLINE=180
export OMP_WAIT_POLICY=passive
CORPUS=$BATS_TEST_DIRNAME/verdicts

# diagnose PROGRAM REPORT [ARGUMENT...]
diagnose() {
    local runtime command=(./program)
    if [[ $1 == *.c ]]; then
        need cc
        cc -g -pthread -o program "$1"
    else
        runtime=$(sed -n 's/^# runtime: //p' "$1")
        need_python "${runtime:-engines}"
        command=("$PYTHON" "$1")
    fi
    rm -rf rec
    bounded "$TARN" record -o rec -- "${command[@]}" "${@:3}" >"$2.out"
    "$TARN" report rec --format json -o "$2"
}

# is_right PROGRAM REPORT: or is wrong only in the way that the program gives as a known miss.
is_right() {
    local verdict
    verdict=$("$CORPUS/judge" "$1" "$2")
    [[ $verdict == right ]] || grep -q "known miss: .*$verdict" "$1" ||
        fail "$1: $verdict" "$(jq -c '.findings[]' "$2")"
}

# The MiB that the program printed, or else its peak without files.
memory_of() {
    grep . "$1.out" || jq '.account.timeline | map(.total_bytes - .kinds.files - .kinds.page_cache) |
        max / 1048576 | floor' "$1"
}

# cures NAME MIB [VARIABLE=VALUE...]: the program has one problem, which is rightly told. With the
# argument "cured" and those variables it has none, and its memory falls by that much.
cures() {
    local program=$CORPUS/faulty/$1.py before after
    diagnose "$program" before.json
    is_right "$program" before.json
    assert_json before.json '[.findings[] | select(.problem)] | length == 1'
    (($# == 2)) || export "${@:3}"
    diagnose "$program" after.json cured
    jq -e 'all(.findings[]; .problem | not)' after.json || fail "$(jq -c '.findings[]' after.json)"
    before=$(memory_of before.json)
    after=$(memory_of after.json)
    echo "# $1: $before MiB, and $after MiB when cured" >&3
    ((before - after >= $2))
}

@test "a copy frees the base of a NumPy view" {
    cures numpy_slice 100
}

@test "a clone frees the base of a PyTorch view" {
    cures class_token 80
}

@test "inference_mode ends the autograd graph, whose lines make one finding" {
    cures summed_loss 80
}

@test "without the reference cycle, nothing waits for the collector" {
    cures stored_exception 100
}

@test "forked workers do not copy an array" {
    cures forked_annotations 150
}

@test "two variables bound the primitive caches" {
    cures convolution_shapes 20 ONEDNN_PRIMITIVE_CACHE_CAPACITY=16 LRU_CACHE_CAPACITY=16
}

@test "OpenVINO's runtime cache can be turned off" {
    cures openvino_shapes 60 ONEDNN_PRIMITIVE_CACHE_CAPACITY=16
}

@test "MKL's buffer manager can be turned off" {
    cures mkl_threads 10 MKL_DISABLE_FAST_MM=1
}

@test "a tokenizer's cache can be turned off" {
    cures tokenizer_cache 40
}

@test "a memory zone frees spaCy's strings" {
    cures spacy_strings 10
}

@test "fewer arenas keep less free memory" {
    cures thread_arenas 100 MALLOC_ARENA_MAX=2
}

@test "malloc_trim gives back what is free in the arenas" {
    cures thread_arenas 100
}

@test "without ONNX Runtime's arena, the memory of one large request goes back" {
    TARN_DECAY=0.2 cures onnx_arena 40
}

@test "advice leaves out a variable that is set already" {
    ONEDNN_PRIMITIVE_CACHE_CAPACITY=8 diagnose "$CORPUS/faulty/openvino_shapes.py" report.json
    assert_json report.json '.findings[0].next | contains("CPU_RUNTIME") and (contains("ONEDNN") | not)'
}

# judges FOLDER: every program in it that has no test of its own.
judges() {
    local program name wrong=0
    for program in "$CORPUS/$1"/*; do
        name=$(basename "${program%.*}")
        ! grep -q "cures $name " "$BATS_TEST_FILENAME" || continue
        diagnose "$program" report.json
        is_right "$program" report.json || wrong=$((wrong + 1))
    done
    ((wrong == 0))
}

@test "each other faulty program gets its line and its cure" {
    judges faulty
}

@test "no healthy program gets something to fix" {
    judges healthy
}
