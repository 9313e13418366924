#!/usr/bin/env bats
# A cross build for aarch64, run under qemu-user with each of that processor's page sizes.
# The host's tarn starts the programs and reads their recordings.

load ../helper
load ../shipped

PAGE_SIZES=(4096 16384 65536)
# shellcheck disable=SC2034  # helper.bash reads it.
DEADLINE=300

setup_file() {
    need aarch64-linux-gnu-gcc qemu-aarch64 apt-get python3
    cd "$BATS_FILE_TMPDIR" || return
    local sysroot loader=lib/ld-linux-aarch64.so.1
    sysroot=$("$TOP/scripts/install-sysroot" aarch64)
    unpack_source
    local names=("${EVERYDAY_VICTIMS[@]%% *}" on_cue misuse)
    build_source --enable-werror --host=aarch64-linux-gnu \
        CC="aarch64-linux-gnu-gcc --sysroot=$sysroot" -- \
        tests/bin/unit "${names[@]/#/tests/bin/}"
    mkdir -p system/lib
    ln -s "$sysroot/usr" system/
    ln -s "$sysroot/lib/aarch64-linux-gnu" system/lib/
    python3 "$TOP/tests/full/pad_loader.py" "$sysroot/$loader" "system/$loader"
    export QEMU_LD_PREFIX=$PWD/system ARM=$SOURCE/build HOST=$PWD/host

    # The host's tarn preloads an empty library, for which emulate puts the real one.
    mkdir host
    cp "$TARN" host
    cc -shared -x c /dev/null -o host/libtarn-preload.so
    for name in "${names[@]}"; do ln -sf "$TOP/tests/full/emulate" "host/$name"; done
}

setup() {
    enter_test_folder
    TARN=$HOST/tarn
}

@test "on aarch64, the unit tests pass" {
    logged qemu-aarch64 "$ARM/tests/bin/unit"
}

@test "on aarch64, the interposer needs only glibc 2.28" {
    needs_only_old_glibc "$ARM/libtarn-preload.so"
}

@test "on aarch64, tarn runs, records, reports and tunes with each page size" {
    for size in "${PAGE_SIZES[@]}"; do
        QEMU_PAGESIZE=$size does_the_main_job "$TARN" load_weights "$HOST/on_cue"
        assert_equal "$(od -An -j40 -N8 -tu8 rec/*.tarn | tr -d ' ')" "$size"
        # Only the emulated command can see libc's names.
        figures='del(.modules, .sites, .reclaim_sites, .findings)'
        qemu-aarch64 "$ARM/tarn" report rec --format json >emulated.json
        assert_site emulated.json load_weights
        assert_equal "$(jq -S "$figures" emulated.json)" "$(jq -S "$figures" report.json)"
        assert_equal "$(qemu-aarch64 "$ARM/tarn" tune rec)" "$(<plan)"
    done
}

@test "on aarch64, allocation, threads, forks and spills behave with small and with big pages" {
    for size in "${PAGE_SIZES[0]}" "${PAGE_SIZES[-1]}"; do
        QEMU_PAGESIZE=$size everyday_victims_behave "$HOST"
    done
}

@test "on aarch64, guard mode names the access and its caller" {
    run -139 "$TARN" run --guard "$HOST/misuse" overrun
    [[ $output == *'accessed at'*' write_byte ('*' main ('*'allocated at'* ]] || fail "$output"
}
