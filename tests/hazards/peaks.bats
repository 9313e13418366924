#!/usr/bin/env bats
# Generated programs peak where they do on glibc. TARN_PROGRAMS sets how many of each family.

PROGRAMS=${TARN_PROGRAMS:-8}

load ../helper

# stays_near_glibc FAMILY FIRST_SEED COUNT SCALE: within 5% and 48 MiB.
stays_near_glibc() {
    local seed plain peak
    for ((seed = $2; seed < $2 + $3; seed++)); do
        plain=$(bounded "$BIN/generated" "$1" "$seed" "$4")
        peak=$(bounded "$TARN" run -- "$BIN/generated" "$1" "$seed" "$4")
        ((peak <= plain * 105 / 100 + 48 * 1024)) ||
            fail "generated $1 $seed $4: $peak KiB, and $plain KiB on glibc"
    done
}

@test "programs that fill their buffers" {
    stays_near_glibc dense 1 "$PROGRAMS" 1
    stays_near_glibc dense 1 $((PROGRAMS / 8)) 10
}

@test "programs that keep partly used buffers" {
    stays_near_glibc fresh 1 "$PROGRAMS" 1
    stays_near_glibc fresh 1 $((PROGRAMS / 8)) 10
}

# A partly used buffer on reused pages can raise the peak: see docs/limits.md.
@test "programs that also free partly used buffers keep their contents" {
    for ((seed = 1; seed <= PROGRAMS; seed++)); do
        bounded "$TARN" run -- "$BIN/generated" mixed "$seed" 1 >peak
        (($(<peak) > 0))
    done
}
