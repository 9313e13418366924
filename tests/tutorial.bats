#!/usr/bin/env bats
# The tutorial's commands, as they are written there.

load helper
load shipped

# shellcheck disable=SC2034
DEADLINE=240

@test "the tutorial's commands print what it shows" {
    need curl unshare ip
    need_python tutorial
    local apart=(unshare --net)
    ((EUID == 0)) || apart+=(--map-root-user)
    "${apart[@]}" true 2>/dev/null || skip "needs a network namespace"
    cp "$TOP"/examples/tutorial/* .
    ./with-limit 300M true || skip "needs the right to limit memory"
    manual_block tutorial sh '[0-9]\. .*' >steps
    # Its ports are fixed, so it gets a network of its own.
    PATH=$BUILD:${PYTHON%/*}:$PATH bounded "${apart[@]}" \
        bash -ec 'ip link set lo up; . ./steps' >said 2>&1 3>&- || fail "$(cat said)"

    manual_block tutorial text >shown
    (($(wc -l <shown) > 10))
    assert_equal "$(grep -vxFf <(without_figures said) <(without_figures shown))" ''
    grep -qF "$(manual_block tutorial python | tail -n 1).copy()" server.py
    grep -qF "$(manual_block tutorial python | head -n 1)" <(sed -n 16p server.py)
    grep -q '<!doctype html>' killed.html
}

# Figures differ from run to run, but lines of code do not.
without_figures() {
    sed -E 's/(^|[ "])~?[0-9][0-9.,]*( [KM]iB| m?s|%)?/\1N/g; s/ +/ /g' "$1"
}
