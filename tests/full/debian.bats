#!/usr/bin/env bats
# The Debian packages, built from the source archive. They are unpacked, not installed on the host.

load ../helper
load ../shipped
load ../commands/running

setup_file() {
    need dpkg-buildpackage dh lintian
    cd "$BATS_FILE_TMPDIR" || return
    unpack_source
    logged env -C "$SOURCE" dpkg-buildpackage --no-sign
    for package in *.deb; do
        [[ $package == *-dbgsym_* ]] || dpkg-deb --extract "$package" root
    done
    export ROOT=$PWD/root
}

@test "the packages are clean under lintian, and carry the release's version" {
    version=$("$TARN" --version | cut -d' ' -f2)
    logged lintian --allow-root --fail-on error,warning "$BATS_FILE_TMPDIR/tarn_${version}_"*.changes
}

@test "the packaged command runs, records, reports, tunes, inspects and serves" {
    does_the_main_job "$ROOT/usr/bin/tarn"
    inspects "$ROOT/usr/bin/tarn"
    serves "$ROOT/usr/bin/tarn"
    assert_contains "$("$ROOT/usr/bin/tarn" doctor)" "interposer: $ROOT/usr/lib/"
    ls "$ROOT"/usr/share/{man/man1/tarn.1.gz,bash-completion/completions/tarn,zsh/vendor-completions/_tarn}
}

@test "the packaged interposer is found by its bare name, and needs only glibc 2.28" {
    libraries=$ROOT/usr/lib/$(cc -print-multiarch)
    LD_LIBRARY_PATH=$libraries LD_PRELOAD=libtarn-preload.so TARN_STATS=stats.json \
        "$BIN/allocate" malloc
    assert_routed stats.json 3
    needs_only_old_glibc "$libraries/libtarn-preload.so"
}

@test "a program builds against the packaged library" {
    libraries=$ROOT/usr/lib/$(cc -print-multiarch)
    printf '#include <stdio.h>\n#include <tarn.h>\nint main(void) { puts(tarn_version()); }\n' >main.c
    cc main.c -I"$ROOT/usr/include" -L"$libraries" -ltarn -o main
    assert_equal "tarn $(LD_LIBRARY_PATH=$libraries ./main)" "$("$TARN" --version)"
}
