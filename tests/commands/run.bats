#!/usr/bin/env bats
# tarn run: the command's environment and status, and the checks before it starts.
# shellcheck disable=SC2154,SC2016  # run sets stderr; inner shells expand their own words.

load ../helper

@test "the command keeps the pid, the streams and its status" {
    run -7 --separate-stderr bash -c \
        'echo $$; exec "$0" run -- sh -c "echo \$\$; cat; exit 7"' "$TARN" <<<input
    assert_equal "${lines[1]} ${lines[2]}" "${lines[0]} input"
    assert_equal "$stderr" ''
}

@test "options become variables, and those after the command are its own" {
    TARN_DECAY=3 run -0 "$TARN" run --limit=1G --threshold 8K \
        sh -c 'echo "$TARN_LIMIT $TARN_THRESHOLD $TARN_DECAY $0"' --help
    assert_equal "$output" '1G 8K 3 --help'
}

@test "the interposer goes first in LD_PRELOAD, once, and the rest stays" {
    LD_PRELOAD='libm.so.6 libdl.so.2' run -0 "$TARN" run "$TARN" run printenv LD_PRELOAD
    assert_equal "$output" "$PRELOAD:libm.so.6:libdl.so.2"
}

@test "a new command does not inherit another's origin" {
    TARN_ORIGIN=1:/elsewhere run -0 "$TARN" run env
    [[ $output != *elsewhere* ]]
}

@test "an installed tree works from any path, also one with a space or a colon" {
    for prefix in plain 'with space' 'with:colon'; do
        mkdir -p "$prefix/bin" "$prefix/lib"
        cp "$TARN" "$prefix/bin"
        cp "$PRELOAD" "$prefix/lib"
        TMPDIR=$PWD run -0 --separate-stderr "$prefix/bin/tarn" run cat /proc/self/maps
        assert_contains "$output" "/$prefix/lib/libtarn-preload.so"
        assert_equal "$stderr" ''
    done
}

@test "a link to the interposer is never made where others can write" {
    mkdir 'a b'
    mkdir -m 777 "tarn-$EUID"
    cp "$TARN" "$PRELOAD" 'a b'
    TMPDIR=$PWD run -1 'a b/tarn' run true
    assert_message "$output" 'LD_PRELOAD cannot hold'
}

@test "a missing interposer is a failure" {
    cp "$TARN" .
    run -1 ./tarn run true
    assert_message "$output" 'cannot find libtarn-preload.so'
}

@test "a missing command ends with 127, and one that cannot run with 126" {
    run -127 "$TARN" run no-such-command
    assert_message "$output" 'no-such-command: command not found'
    echo '#!/no/such/shell' >script
    run -126 "$TARN" run ./script
    assert_message "$output" 'Permission denied'
    chmod +x script
    run -127 "$TARN" run ./script
    assert_message "$output" 'interpreter is missing'
}

@test "a static command or interpreter gets a warning, and runs" {
    need cc
    cc -static -x c -o static - <<<'int main(void) { return 3; }'
    PATH=$PATH:$PWD run -3 "$TARN" run static
    assert_message "$output" 'static is statically linked'
    for line in "$PWD/static" '/usr/bin/env ./static'; do
        echo "#!$line" >script
        chmod +x script
        run -3 "$TARN" run ./script
        assert_message "$output" 'static, the interpreter of ./script, is statically linked'
    done
}

@test "a setuid or setgid command gets a warning, and runs" {
    cp "$(type -P true)" true
    chmod u+s true
    run -0 "$TARN" run ./true
    assert_message "$output" 'is setuid'
    chmod u-s,g+s true
    run -0 "$TARN" run ./true
    assert_message "$output" 'is setgid'
}

@test "a command of another ELF class gets a warning" {
    { printf '\177ELF\1\1\1'
    head -c 57 /dev/zero; } >narrow
    chmod +x narrow
    "$TARN" run ./narrow 2>stderr || true
    assert_message "$(head -n1 stderr)" 'is a 32-bit program'
}

@test "a plan that is missing or bad stops the command from starting" {
    run -1 "$TARN" run --plan none.plan touch ran
    assert_message "$output" 'none.plan: No such file'
    printf '# a comment\nnonsense\n' >bad.plan
    run -1 "$TARN" run --plan bad.plan touch ran
    assert_message "$output" 'bad.plan:2: '
    [[ ! -e ran ]]
}

@test "stats that cannot be written stop the command from starting" {
    run -1 "$TARN" run --stats none/stats.json touch ran
    assert_message "$output" 'none/stats.json: No such file'
    run -1 "$TARN" run --stats . touch ran
    assert_message "$output" 'Is a directory'
    [[ ! -e ran ]]
}
