#!/usr/bin/env bats
# DistilGPT-2's published file is misaligned. Each cure ends the finding, and keeps the tokens.
# shellcheck disable=SC2034,SC2154  # The helper reads DEADLINE and sets the units.

load ../helper

DEADLINE=600

# generate FOLDER WAY: leaves the program's output in WAY.json, and its findings of this kind in found.
generate() {
    rm -rf rec
    bounded "$TARN" record -o rec "$PYTHON" "$TOP/tests/models/distilgpt2.py" "$@" 12 >"$2.json"
    "$TARN" report rec --format json | jq '.findings | map(select(.kind == "misaligned_weights"))' >found
}

@test "DistilGPT-2 is found misaligned, and not once it is cloned or saved again" {
    need_python transformers
    need_python torch-new transformers
    local model
    model=$(PYTHONPATH=$TOP/tests/models/matrix python3 -B -c 'import cases; print(cases.model("distilgpt2"))')
    export HF_HUB_OFFLINE=1
    generate "$model" mapped
    assert_json found "length == 1 and .[0].bytes > 300 * $MiB and (.[0].evidence | endswith(\"model.safetensors\"))"
    local tokens
    tokens=$(jq -c .tokens mapped.json)
    generate "$model" copied
    assert_json found 'length == 0'
    # The mapping is still there, and resident.
    assert_json copied.json ".RssFile > 300 and .tokens == $tokens"
    bounded "$PYTHON" "$TOP/tests/models/distilgpt2.py" "$model" save
    generate saved mapped
    assert_json found 'length == 0'
    assert_json mapped.json ".RssFile > 300 and .tokens == $tokens"
}
