#!/usr/bin/env bats
# The source archive, built without autoconf as its users do: here by clang, with no warning.

load ../helper
load ../shipped

setup_file() {
    need clang clang++
    cd "$BATS_FILE_TMPDIR" || return
    unpack_source
    export SOURCE PREFIX=$PWD/prefix
    export AUTOCONF=false AUTOMAKE=false ACLOCAL=false
    build_source CC=clang CXX=clang++ --enable-werror --prefix="$PREFIX" -- \
        install victims tests/bin/unit
}

@test "installed from the source archive, tarn runs, records, reports and tunes" {
    does_the_main_job "$PREFIX/bin/tarn"
    needs_only_old_glibc "$PREFIX/lib/libtarn-preload.so"
}

@test "built by clang, the engines and the interposer pass their tests" {
    assert_contains "$(readelf -p .comment "$SOURCE/build/libtarn-preload.so")" clang
    passes "$SOURCE/build" unit api hazards/startup hazards/unwinding modes/guard
}
