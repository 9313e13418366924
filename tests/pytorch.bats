#!/usr/bin/env bats
# The main job, on a real model: run, record, report, tune, and run under the plan.

load helper

mobilenet() {
    "$@" "$PYTHON" "$TOP/bench/workload.py" mobilenet --requests 1 | jq -er .digest
}

@test "MobileNetV2 gives the same outputs, a report with its sites, and a plan that holds" {
    need_python torch torchvision
    expected=$(mobilenet env)
    assert_equal "$(mobilenet "$TARN" record -o rec --stats recorded.json)" "$expected"
    "$TARN" report rec --format json >report.json
    assert_routed report.json 900
    assert_json report.json ".peak_live_bytes == $(jq .peak_live_bytes recorded.json)"
    assert_site report.json at::native::batch_norm

    "$TARN" tune rec -o plan
    assert_equal "$(mobilenet "$TARN" run --plan plan --stats planned.json)" "$expected"
    assert_json planned.json '.gets > 900 and .growths == 0 and .spills == 0'
}
