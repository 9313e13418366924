#!/usr/bin/env bats
# Generated programs peak where they do on glibc. TARN_PROGRAMS sets how many of each family.
# shellcheck disable=SC2154  # helper.bash sets these.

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

@test "programs that also free partly used buffers" {
    stays_near_glibc mixed 1 "$PROGRAMS" 1
    stays_near_glibc mixed 1 $((PROGRAMS / 8)) 10
}

# adds_at_most MIB ARGUMENT...: to the peak of keeps_sparse.
adds_at_most() {
    local plain peak
    read -r plain _ < <(bounded "$BIN/keeps_sparse" "${@:2}")
    read -r peak _ < <(bounded "$TARN" run -- "$BIN/keeps_sparse" "${@:2}")
    ((plain > 0 && peak > 0 && peak <= plain + $1 * 1024)) ||
        fail "keeps_sparse ${*:2}: $peak KiB, and $plain KiB on glibc"
}

@test "a site that keeps sparse buffers between its temporaries loses a few of them, not all" {
    local how
    for how in heads strided calloc realloc overlap masked; do
        adds_at_most 100 "$how" 12 40960 40960 1
    done
    adds_at_most 200 waves 36 40960 40960 1
    adds_at_most 160 random 16 40960 40960 1
    adds_at_most 48 heads 24 40960 10240 1
}

@test "a site that keeps dense buffers between its temporaries goes on reusing their pages" {
    local faults
    read -r _ faults < <(bounded "$TARN" run -- "$BIN/keeps_sparse" dense 200 1024 1024 10)
    # Fresh pages for every temporary would take eleven times what is kept.
    ((faults > 0 && faults < 3 * 200 * MiB / $(getconf PAGESIZE))) || fail "$faults faults"
}
