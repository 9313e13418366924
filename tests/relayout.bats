#!/usr/bin/env bats
# Every relayout kernel against the plain walk. tests/unit/relayout/ has the listed cases.
# shellcheck disable=SC2154  # helper.bash and bats set these.

load helper

@test "every kernel set of this processor agrees with the plain walk, between guard pages" {
    run -0 "$BIN/relayout-property" 3000
    local sets=(portable) set
    [[ $(uname -m) != x86_64 ]] || sets+=(sse2)
    [[ $(uname -m) != aarch64 ]] || sets+=(neon)
    ! grep -qw avx2 /proc/cpuinfo || sets+=(avx2)
    for set in "${sets[@]}"; do
        grep -q "^$set: agrees" <<<"$output" || fail "$output"
    done
    [[ $output != *' 0 '* ]] || fail "a method was never chosen:" "$output"
}
