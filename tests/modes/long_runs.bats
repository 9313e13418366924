#!/usr/bin/env bats
# Recordings of long runs: a window, and starting and stopping.
# shellcheck disable=SC2154  # The helper sets KiB and MiB.

load ../helper

# cue COUNT: has the coprocess use that many buffers.
cue() {
    echo "$1" >&"${COPROC[1]}"
    read -r -t "$DEADLINE" _ <&"${COPROC[0]}"
}

finish() {
    local pid=$COPROC_PID input=${COPROC[1]}
    exec {input}>&-
    wait "$pid"
}

@test "a window bounds the file, keeps the latest events, and knows what was live before" {
    echo 200000 | "$TARN" record --window 256K -o rec "$BIN/on_cue"
    (($(stat -c %s rec/*.tarn) <= 256 * KiB))
    "$TARN" report rec --format json >report.json
    assert_json report.json ".gets > 5000 and .gets < 50000 and .live_bytes == 3 * $MiB and
        .peak_live_bytes == 3 * $MiB + 256 * $KiB"
    assert_site report.json load_weights
}

@test "a window that is never filled holds everything" {
    echo 5000 | "$TARN" record --window 256K -o rec "$BIN/on_cue"
    "$TARN" report rec --format json >report.json
    assert_json report.json '.gets == 5001 and .reclaims == 5000'
}

@test "a window too small for the live buffers says so, and the program runs on" {
    run -0 "$TARN" record --window 64K -o rec "$BIN/many_buffers"
    assert_message "$output" 'the window is too small'
    "$TARN" report rec
}

@test "a recording is started and stopped in a running process" {
    coproc "$TARN" record --paused -o rec "$BIN/on_cue" 3>&-
    cue 1000
    "$TARN" start rec
    cue 20
    "$TARN" stop rec
    cue 1000
    "$TARN" start rec
    cue 3
    finish
    "$TARN" report rec --format json >report.json
    assert_json report.json ".gets == 23 and .reclaims == 23 and .live_bytes == 3 * $MiB"
}

@test "a recording and its control file are private, whatever the umask" {
    umask 0
    TARN_RECORD=rec LD_PRELOAD=$PRELOAD "$BIN/workout"
    assert_equal "$(stat -c %a rec rec/control rec/*.tarn | paste -sd ' ')" '700 600 600'
}
