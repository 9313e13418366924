#!/usr/bin/env bats
# The interposer, as built here, in programs that run on glibc 2.28 with its own loader.
# shellcheck disable=SC2154  # helper.bash sets MiB.

load ../helper
load ../shipped

setup_file() {
    need micromamba
    [[ $(uname -m) == x86_64 ]] || skip "needs x86-64"
    cd "$BATS_FILE_TMPDIR" || return
    local prefix sysroot
    prefix=$("$TOP/scripts/install-sysroot" glibc-2.28)
    sysroot=$prefix/x86_64-conda-linux-gnu/sysroot
    # A program's RPATH also serves its preloads, and what they open.
    local compiler="cc --sysroot=$sysroot -B$sysroot/usr/lib64 -L$sysroot/lib64"
    compiler+=" -Wl,--dynamic-linker=$sysroot/lib64/ld-linux-x86-64.so.2"
    compiler+=" -Wl,--disable-new-dtags,-rpath=$sysroot/lib64:$prefix/lib"
    export OLD=$PWD
    for name in "${EVERYDAY_VICTIMS[@]%% *}" on_cue goes_idle; do
        $compiler -g -O1 -fno-builtin -D_GNU_SOURCE -I"$TOP/tests/victims" \
            -include sys/syscall.h '-Dgettid()=syscall(SYS_gettid)' \
            "$TOP"/tests/victims/*/"$name.c" -pthread -ldl -o "$name"
    done
    $compiler -fno-builtin -x c - -o threadless <<'END'
#include <gnu/libc-version.h>
#include <stdio.h>
#include <stdlib.h>
int main(void) { free(malloc(8 << 20)); puts(gnu_get_libc_version()); }
END
}

@test "on glibc 2.28, a program that brings neither libpthread nor libdl is served" {
    assert_equal "$(readelf --dynamic "$OLD/threadless" | grep -E 'libpthread|libdl')" ''
    behaves "$OLD/threadless"
    assert_equal "$(<run/stdout)" 2.28
    assert_site record/counters.json main
}

@test "on glibc 2.28, tarn runs, records, reports and tunes" {
    does_the_main_job "$TARN" load_weights "$OLD/on_cue"
}

@test "on glibc 2.28, allocation, threads, forks and spills behave" {
    everyday_victims_behave "$OLD"
}

@test "on glibc 2.28, the decay thread releases idle memory" {
    TARN_DECAY=0.1 behaves --ways 'run record' --counters ".released_bytes >= 80 * $MiB" \
        "$OLD/goes_idle" decay 0
}
