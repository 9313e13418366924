#!/usr/bin/env bats
# What is shipped: the source archive, the installed tree and the interposer as one file.

load helper
load shipped

@test "the source archive holds every tracked file and no object" {
    git -C "$TOP" ls-files --error-unmatch configure.ac &>/dev/null || skip "needs a git checkout"
    in_build distdir distdir="$PWD/dist"
    git -C "$TOP" ls-files | sort >tracked
    (cd dist && find . ! -type d -printf '%P\n') | sort >shipped
    assert_equal "$(comm -23 tracked shipped)" ''
    assert_equal "$(grep -E '\.(o|lo|so|Po|pyc)$|^tests/bin/' shipped)" ''
}

@test "the interposer works after patchelf has rewritten it" {
    need patchelf
    cp "$BUILD/libtarn-preload.so" .
    patchelf --set-rpath "/$(printf 'folder%.0s' {1..400})" libtarn-preload.so
    TARN_STATS=stats.json LD_PRELOAD=$PWD/libtarn-preload.so "$BIN/small_server" 5000
    assert_routed stats.json
}

@test "libtarn exports the functions of its headers and nothing else" {
    public_functions >declared
    nm --dynamic --defined-only "$BUILD/.libs/libtarn.so" |
        awk '$2 != "A" { sub(/@.*/, "", $3); print $3 }' | sort >exported
    [[ -s declared ]]
    diff -u declared exported
}

@test "the manual's example builds against the installed library, as C and as C++" {
    in_build install DESTDIR="$PWD/root"
    assert_equal "$(find root -name '*.h' -printf '%f\n' | sort)" \
        "$(find "$TOP/src" -maxdepth 1 -name 'tarn*.h' -printf '%f\n' | sort)"
    export PKG_CONFIG_SYSROOT_DIR=$PWD/root
    PKG_CONFIG_PATH=$(dirname "$(find "$PWD/root" -name tarn.pc)")
    export PKG_CONFIG_PATH PKG_CONFIG_ALLOW_SYSTEM_CFLAGS=1 PKG_CONFIG_ALLOW_SYSTEM_LIBS=1
    read -ra flags < <(pkg-config --cflags --libs tarn)
    manual_block library c Example >example.c
    manual_block library text Example >expected
    for compiler in 'cc -std=c99' 'c++ -std=c++11 -x c++'; do
        $compiler -Wall -Wextra -Wpedantic -Werror example.c "${flags[@]}" -o example
        LD_LIBRARY_PATH=$PKG_CONFIG_PATH/.. ./example | diff -u expected -
    done
}

@test "an installed tree works after it is moved to a path with spaces" {
    in_build install DESTDIR="$PWD/root"
    mv "$(dirname "$(dirname "$(find root -path '*/bin/tarn')")")" 'my tools: new'
    ln -s "$PWD/my tools: new/bin/tarn" linked
    export TMPDIR=$PWD
    does_the_main_job "$PWD/my tools: new/bin/tarn"
    assert_contains "$(./linked doctor)" "interposer: $PWD/my tools: new/"
}

@test "the interposer needs only glibc's own libraries, and of those only version 2.28" {
    needs_only_old_glibc "$PRELOAD"
}

@test "the interposer exports only the allocator's calls, the marks and the runtimes' hooks" {
    nm --dynamic --defined-only "$PRELOAD" | awk '{ print $3 }' >exported
    grep -qx malloc exported
    assert_equal "$(grep -iE '^(tarn_|embedded_|for_jemalloc|_Unwind|pthread_|dl[ms])' exported | xargs)" \
        'tarn_link_1 tarn_mark tarn_mark_begin tarn_mark_end'
}
