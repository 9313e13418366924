#!/usr/bin/env bats
# What is shipped: the source archive and the installed library.

load helper

in_build() {
    env -u MAKEFLAGS -u MAKELEVEL make --silent -C "$BUILD" "$@" >/dev/null
}

# manual_block LANGUAGE
manual_block() {
    awk -v fence="\`\`\`$1" '/^```/ { inside = $0 == fence; next } inside' "$TOP/docs/library.md"
}

@test "the source archive holds every tracked file and no object" {
    git -C "$TOP" ls-files --error-unmatch configure.ac &>/dev/null || skip "needs a git checkout"
    in_build distdir distdir="$PWD/dist"
    git -C "$TOP" ls-files | grep -v '\.gitignore$' | sort >tracked
    (cd dist && find . ! -type d -printf '%P\n') | sort >shipped
    assert_equal "$(comm -23 tracked shipped)" ''
    assert_equal "$(grep -E '\.(o|lo|so|Po|pyc)$|^tests/bin/' shipped)" ''
}

@test "libtarn exports the functions of tarn.h and nothing else" {
    grep -E '^[a-z]' "$TOP/src/tarn.h" | grep -oE '\btarn_[a-z_]+\(' | tr -d '(' | sort >declared
    nm --dynamic --defined-only "$BUILD/.libs/libtarn.so" |
        awk '$2 != "A" { sub(/@.*/, "", $3); print $3 }' | sort >exported
    [[ -s declared ]]
    diff -u declared exported
}

@test "the manual's example builds against the installed library, as C and as C++" {
    in_build install DESTDIR="$PWD/root"
    export PKG_CONFIG_SYSROOT_DIR=$PWD/root
    PKG_CONFIG_PATH=$(dirname "$(find "$PWD/root" -name tarn.pc)")
    export PKG_CONFIG_PATH PKG_CONFIG_ALLOW_SYSTEM_CFLAGS=1 PKG_CONFIG_ALLOW_SYSTEM_LIBS=1
    read -ra flags < <(pkg-config --cflags --libs tarn)
    manual_block c >example.c
    manual_block text >expected
    for compiler in 'cc -std=c99' 'c++ -std=c++11 -x c++'; do
        $compiler -Wall -Wextra -Wpedantic -Werror example.c "${flags[@]}" -o example
        LD_LIBRARY_PATH=$PKG_CONFIG_PATH/.. ./example | diff -u expected -
    done
}
