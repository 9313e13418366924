#!/usr/bin/env bats
# The library's examples, from the build and against an installed tree.

load helper
load shipped

EXAMPLES=(exchange group pipeline)

# allocations FRAMES
allocations() {
    { LD_PRELOAD=$PWD/count.so "$BIN/example-pipeline" "$1" >/dev/null; } 2>&1
}

@test "the examples print what they should" {
    for name in "${EXAMPLES[@]}"; do
        "$BIN/example-$name" >printed
        assert_same_file "$TOP/tests/examples/$name.txt" printed
    done
}

@test "the image pipeline allocates nothing after its second frame" {
    cc -shared -fPIC "$TOP/tests/examples/count.c" -o count.so
    (($(allocations 1) < $(allocations 2)))
    assert_equal "$(allocations 100)" "$(allocations 2)"
}

@test "the examples build against the installed library, as strict C and as C++" {
    in_build DESTDIR="$PWD/root" install-libLTLIBRARIES install-includeHEADERS install-pkgconfigDATA &>installed ||
        fail "$(<installed)"
    folder=$(dirname "$(find "$PWD/root" -name tarn.pc)")
    read -ra flags < <(PKG_CONFIG_SYSROOT_DIR=$PWD/root PKG_CONFIG_PATH=$folder \
        PKG_CONFIG_ALLOW_SYSTEM_CFLAGS=1 PKG_CONFIG_ALLOW_SYSTEM_LIBS=1 pkg-config --cflags --libs tarn)
    for name in "${EXAMPLES[@]}"; do
        for compiler in 'cc -std=c99' 'c++ -std=c++11 -x c++'; do
            $compiler -Wall -Wextra -Wpedantic -Werror "$TOP/examples/$name.c" "${flags[@]}" -o example
            LD_LIBRARY_PATH=$folder/.. ./example >printed
            assert_same_file "$TOP/tests/examples/$name.txt" printed
        done
    done
}
