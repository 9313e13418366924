#!/usr/bin/env bats
# Cycles and findings on real runtimes.
# shellcheck disable=SC2034,SC2154  # The helper reads DEADLINE and sets the units.

load ../helper
load ../adapters/helper

DEADLINE=600

@test "a PyTorch server that keeps its outputs is diagnosed with its line and bytes per request" {
    need_python torch-cpu torch
    server=$TOP/tests/models/keeps_outputs.py
    line=$(grep -n '# the kept output' "$server" | cut -d: -f1)
    recorded "$PYTHON" "$server"
    assert_json report.json "[.findings[] | select(.problem) |
        [.kind, .bytes_per_cycle, .site.name, .site.line, .site.operator]] ==
        [[\"leak\", $MiB, \"handle\", $line, \"aten::linear\"]] and .cycles.count == 30"
    recorded "$PYTHON" "$server" bounded
    assert_json report.json 'all(.findings[]; .problem | not)'
}

@test "the workloads have their requests as cycles, and no leak" {
    need_python torch torchvision onnxruntime
    for workload in mobilenet resnet50 numpy-pre bert-dyn resnet-dyn threads decode ort-dyn; do
        echo "$workload:"
        recorded "$PYTHON" "$TOP/bench/workload.py" "$workload" --requests 8
        case $workload in
        threads) assert_json report.json '.cycles | .source == "calls" and .count == 80' ;;
        decode) assert_json report.json '.cycles | .count == 0 and .doubtful_count > 0' ;;
        *) assert_json report.json '.cycles.count == 10' ;;
        esac
        assert_json report.json 'all(.findings[]; .kind != "leak" and .kind != "arena")'
        regrows=$(jq 'any(.findings[]; .kind == "regrowth")' report.json)
        [[ $workload == decode ]] && expected=true || expected=false
        assert_equal "$regrows" "$expected"
    done
}
