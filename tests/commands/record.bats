#!/usr/bin/env bats
# tarn record, start and stop: the folder, the signals and the status.
# shellcheck disable=SC2154,SC2016  # run sets stderr; inner shells expand their own words.

load ../helper

@test "it records silently into a private folder, and ends with the command's status" {
    run -7 "$TARN" record -o rec sh -c 'echo $$; exit 7'
    assert_equal "$(stat -c %a rec)" 700
    [[ -s rec/$output.tarn ]]
}

@test "a command that a signal ends gives 128 plus its number" {
    run -137 "$TARN" record -o rec sh -c 'kill -KILL $$'
}

@test "the default folder is fresh, and named in one line" {
    run -0 "$TARN" record true
    folders=(tarn-true-*)
    assert_message "$output" "recorded into ${folders[0]} "
    "$TARN" report "${folders[0]}"
}

@test "an existing recording is never overwritten" {
    mkdir rec
    "$TARN" record -o rec true
    before=$(cksum rec/*)
    run -1 "$TARN" record -o rec touch ran
    assert_message "$output" 'rec already holds a recording'
    assert_equal "$(cksum rec/*)" "$before"
    [[ ! -e ran ]]
}

@test "a folder that cannot be made is a failure" {
    touch file
    run -1 "$TARN" record -o file true
    assert_message "$output" 'cannot record into file: Not a directory'
    run -1 "$TARN" record -o none/rec true
    assert_message "$output" 'cannot create none/rec'
}

@test "a missing command leaves no folder behind" {
    run -127 "$TARN" record no-such-command
    assert_message "$output" 'command not found'
    assert_equal "$(ls)" ''
}

@test "signals go to the command" {
    for signal in TERM HUP USR1 RTMIN; do
        "$TARN" record -o "$signal" bash -c \
            'trap "exit 9" $0; touch $0.ready; while sleep 0.02; do :; done' "$signal" 3>&- &
        wait_until test -e "$signal.ready"
        kill -s "$signal" $!
        wait $! || status=$?
        assert_equal "$status" 9
    done
}

@test "a terminal's interrupt reaches the command once" {
    need python3
    cat >count.py <<'PYTHON'
import signal
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
print("ready", flush=True)
first = signal.sigwaitinfo([signal.SIGINT])
print("sender", first.si_pid, "then", signal.sigtimedwait([signal.SIGINT], 0.3))
PYTHON
    run -0 bounded python3 -c '
import os, pty, sys
def read(fd):
    data = os.read(fd, 1024)
    if b"ready" in data:
        os.write(fd, b"\x03")
    return data
sys.exit(pty.spawn(sys.argv[1:], read) != 0)' "$TARN" record -o rec python3 count.py </dev/null
    assert_contains "$output" 'sender 0 then None'
    assert_contains "$output" 'tarn: recorded into rec'
}

@test "the command inherits ignored signals and the mask unchanged" {
    show=(grep -E '^Sig(Ign|Blk)' /proc/self/status)
    run -0 bounded env --ignore-signal=CHLD,HUP "$TARN" record -o rec "${show[@]}"
    assert_equal "$output" "$(bounded env --ignore-signal=CHLD,HUP "${show[@]}")"
}

@test "start and stop change the control file's first byte in place" {
    "$TARN" record --paused -o rec true
    before=$(stat -c '%i %s' rec/control)
    assert_equal "$(head -c1 rec/control)" 0
    "$TARN" start rec
    assert_equal "$(head -c1 rec/control)" 1
    "$TARN" stop rec
    assert_equal "$(head -c1 rec/control)" 0
    assert_equal "$(stat -c '%i %s' rec/control)" "$before"
}

@test "start leaves a folder that is no recording alone" {
    run -1 "$TARN" start none
    assert_message "$output" "none is not a recording's folder"
    echo 'Source: tarn' >control
    run -1 "$TARN" start .
    assert_equal "$(<control)" 'Source: tarn'
}
