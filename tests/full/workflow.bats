#!/usr/bin/env bats
# The hosted CI workflow.

load ../helper

@test "the workflow passes actionlint, and calls .ci/run" {
    need_python actionlint
    "${PYTHON%/*}/actionlint" "$TOP/.github/workflows/ci.yml"
    grep -qx ' *- run: .ci/run' "$TOP/.github/workflows/ci.yml"
}
