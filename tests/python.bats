#!/usr/bin/env bats
# The Python module, from the source tree. tests/full/wheel.bats has the installed one.

load helper
load shipped

setup() {
    enter_test_folder
    need python3
    export PYTHONPATH=$TOP/python PYTHONDONTWRITEBYTECODE=1
    PYTHON=$(python3 -c 'import sys; print(sys.executable)')
}

@test "without tarn the marks do nothing and there are no counters" {
    run -0 "$PYTHON" "$TOP/tests/python/marks.py"
    assert_equal "$output" 'False None'
}

@test "each way of marking makes cycles, also past an exception and with any label" {
    run -0 "$TARN" record -o rec -- "$PYTHON" "$TOP/tests/python/marks.py"
    assert_contains "$output" 'True Counters(gets='
    "$TARN" report rec --format json >report.json
    assert_json report.json '.cycles.source == "marks" and .cycles.count == 9'
}

@test "the counters are those of --stats, follow the buffers, and start afresh in a child" {
    "$TARN" run --threshold 4M --decay never --stats 'stats-%p.json' -- \
        "$PYTHON" "$TOP/tests/python/counters.py" >counters.json
    assert_json counters.json '.gets == 2 and .live_bytes == 6000001'
    assert_equal "$(jq -S 'del(.pid)' counters.json)" \
        "$(jq -S 'del(.run)' "stats-$(jq .pid counters.json).json")"
}

@test "the manual's example runs" {
    manual_block runtimes python 'The Python module' >example.py
    run -0 "$PYTHON" example.py
    assert_equal "$output" ''
    run -0 "$TARN" run -- "$PYTHON" example.py
    assert_contains "$output" 'MiB at the peak'
}
