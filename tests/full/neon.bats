#!/usr/bin/env bats
# Relayout on processors and compilers other than this build's, against the plain walk.
# shellcheck disable=SC2154  # helper.bash and bats set these.

load ../helper

# build_property COMPILER...
build_property() {
    "$@" -std=gnu11 -O2 -static -Wall -Wextra -Wconversion -Werror -D_GNU_SOURCE -I"$TOP/src" \
        "$TOP"/tests/relayout/*.c "$TOP"/src/relayout/{axes,axis_groups,blocks,nest,walk,kernels/*}.c \
        "$TOP"/src/{engine/type,base/{meta,parse,text}}.c -o property
}

# agrees SETS COMMAND...
agrees() {
    run -0 "${@:2}"
    assert_equal "$(sed -n 's/: agrees.*//p' <<<"$output" | xargs)" "$1"
}

@test "the NEON kernels agree with the plain walk under qemu" {
    need aarch64-linux-gnu-gcc qemu-aarch64
    build_property aarch64-linux-gnu-gcc
    agrees 'neon portable' qemu-aarch64 ./property 2000
}

@test "the NEON kernels agree with the plain walk when clang builds them" {
    need clang aarch64-linux-gnu-gcc qemu-aarch64
    build_property clang --target=aarch64-linux-gnu
    agrees 'neon portable' qemu-aarch64 ./property 1000
}

@test "the x86-64 kernels agree with the plain walk when clang builds them, with AVX2 and without" {
    need clang qemu-x86_64
    [[ $(uname -m) == x86_64 ]] || skip "needs an x86-64 machine"
    build_property clang
    agrees 'avx2 sse2 portable' qemu-x86_64 -cpu max ./property 1000
    agrees 'sse2 portable' qemu-x86_64 -cpu qemu64 ./property 300
}
