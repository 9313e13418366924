#!/usr/bin/env bats
# Real programs behave as without tarn, with nearly every buffer of a page or more routed.

load ../helper

setup() {
    enter_test_folder
    export TARN_THRESHOLD=4K
    # shellcheck disable=SC2034
    DEADLINE=3600
    PROGRAMS=$TOP/tests/full/programs
}

# cpython_passes MODULE: cases that fail under tarn are tried without it, and must fail there too.
cpython_passes() {
    # The system's, since other builds often lack some of the tests.
    local cpython=/usr/bin/python3 failed name options=()
    "$cpython" -c 'import test.libregrtest, test.test_mmap' 2>/dev/null || skip "needs CPython's tests"
    attempt run "$cpython" -m test --verbose --timeout 1800 "$1"
    assert_routed run/counters.json
    if [[ $(<run/status) == 0 ]]; then
        grep -Eq '^Ran [1-9][0-9]* tests' run/stdout
        return
    fi
    failed=$(failed_cases run)
    [[ -n $failed ]] || fail "the run broke off" "$(tail -n 40 run/stdout run/stderr)"
    for name in $failed; do
        options+=(--match "$name")
    done
    attempt plain "$cpython" -m test --verbose "${options[@]}" "$1"
    assert_equal "$failed" "$(failed_cases plain)"
}

failed_cases() {
    cat "$1/stdout" "$1/stderr" | sed -En 's/^(FAIL|ERROR): (test[^ ]*) .*/\2/p' | sort -u
}

@test "CPython's tests of threading" {
    cpython_passes test_threading
}

@test "CPython's tests of subprocess" {
    cpython_passes test_subprocess
}

@test "CPython's tests of multiprocessing" {
    cpython_passes test_multiprocessing_fork
}

@test "CPython's tests of ctypes" {
    cpython_passes test_ctypes
}

@test "CPython's tests of mmap" {
    cpython_passes test_mmap
}

@test "NumPy's core tests" {
    need_python torch numpy pytest hypothesis
    local core pytest
    core=$("$PYTHON" -c 'import numpy._core as core; print(core.__path__[0])')
    pytest=("$PYTHON" -m pytest -q -rfE --tb=short -m 'not slow' --rootdir "$core"
        -o "cache_dir=$PWD/cache" "$core")
    attempt run "${pytest[@]}" --continue-on-collection-errors
    assert_routed run/counters.json
    tail -n 1 run/stdout | grep -E '[0-9]{4,} passed' || fail "$(tail -n 40 run/stdout run/stderr)"
    [[ $(<run/status) != 0 ]] || return 0
    attempt plain "${pytest[@]}" --continue-on-collection-errors --last-failed
    diff <(awk '/^(FAILED|ERROR) / { print $2 }' plain/stdout | sort) \
        <(awk '/^(FAILED|ERROR) / { print $2 }' run/stdout | sort)
}

@test "gcc builds the same program" {
    need gcc g++
    # shellcheck disable=SC2016
    behaves --unlimited sh -ec 'gcc -O2 -D_GNU_SOURCE -pthread -I"$0" "$0/api/workout.c" -o workout
        g++ -O2 -I"$0" -shared -fPIC "$0/plugins/cxx.cc" -o cxx.so
        ./workout && cksum workout cxx.so' "$TOP/tests/victims"
}

@test "git commits, packs, clones and checks the same history" {
    need git
    behaves --unlimited sh "$PROGRAMS/history.sh"
}

@test "a JVM compiles, collects and uses direct buffers" {
    need java javac
    behaves --unlimited java -Xmx256m "$PROGRAMS/Buffers.java"
}

@test "node compresses buffers in worker threads and children" {
    need node
    behaves --unlimited node "$PROGRAMS/buffers.js"
}

@test "a Go program allocates through cgo" {
    need go gcc
    GOCACHE=$PWD/cache GOFLAGS='' CGO_ENABLED=1 go build -o buffers "$PROGRAMS/buffers.go"
    behaves --unlimited "$PWD/buffers"
}

@test "stress-ng --malloc verifies its buffers" {
    need stress-ng
    local stress=(stress-ng --quiet --verify --malloc 2 --malloc-ops 30000 --malloc-max 1024)
    behaves --unlimited "${stress[@]}"
    behaves --unlimited "${stress[@]}" --malloc-pthreads 4 --malloc-bytes 256K --malloc-touch
}
